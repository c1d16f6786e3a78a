#!/bin/sh
# Creates a conda-forge environment, and fetches micromamba first where it is missing.
# Usage: conda.sh FOLDER [--platform NAME] SPEC...
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
folder=$1
shift

if ! command -v micromamba >/dev/null; then
    command -v curl >/dev/null || "$root/scripts/install-packages.sh" curl ca-certificates
    programs=$(mktemp -d)
    trap 'rm -rf "$programs"' EXIT
    url=$(sed -n 's/^micromamba = //p' "$root/src/toolchain/downloads.ini")
    url=$url/micromamba-linux-$(uname -m | sed 's/x86_64/64/')
    echo "Fetching $url" >&2
    curl -fsSL --retry 3 -o "$programs/micromamba" "$url"
    sum=$(curl -fsSL --retry 3 "$url.sha256" | cut -c 1-64)
    echo "$sum  $programs/micromamba" | sha256sum --check --quiet
    chmod +x "$programs/micromamba"
    PATH=$programs:$PATH
fi
echo "Installing from conda-forge into $folder: $*" >&2
micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@"
