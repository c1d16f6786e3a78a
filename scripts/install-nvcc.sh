#!/bin/sh
# Installs NVIDIA's CUDA 13.0 compiler from PyPI, laid out as a toolkit, for the tests.
# Usage: install-nvcc.sh PIP FOLDER
set -eu
pip=$1
folder=$2
set -- nvidia-cuda-nvcc nvidia-nvvm nvidia-cuda-crt nvidia-cuda-runtime nvidia-cuda-cccl

echo "No nvcc is installed. Installing with pip into $folder: $*"
rm -rf "$folder" "$folder.part"
for package in "$@"; do
    echo "$package==13.0.*"
done | "$pip" install -q --disable-pip-version-check --target "$folder.part" -r /dev/stdin
toolkit=$folder.part/nvidia/cu13
# A wheel cannot hold links.
ln -s lib "$toolkit/lib64"
ln -s libcudart.so.13 "$toolkit/lib/libcudart.so"
mv "$toolkit" "$folder"
rm -rf "$folder.part"
