#!/bin/sh
# Installs PyPI's Windows wheels into FOLDER. Their programs arrive in FOLDER/bin.
# Usage: windows-wheels.sh FOLDER REQUIREMENT...
set -eu
folder=$1
shift
python3 -m pip --version >/dev/null 2>&1 || "$(dirname "$0")/../install-packages.sh" python3-pip
echo "Installing with pip into $folder: $*" >&2
PIP_ROOT_USER_ACTION=ignore python3 -m pip install -q --disable-pip-version-check --no-compile \
    --target "$folder" --platform win_amd64 --python-version 3.12 --only-binary :all: "$@"
