#!/bin/sh
# Fills the current folder with a Python for Windows that has pip, setuptools and ninja.
# Run it through provide.sh.
set -eu
here=$(dirname "$0")
"$here/conda.sh" "$PWD/python" --platform win-64 python=3.12
"$here/windows-wheels.sh" "$PWD/python/Lib/site-packages" pip setuptools ninja
mkdir -p python/Scripts
mv python/Lib/site-packages/bin/*.exe python/Scripts/
rm -r python/Lib/site-packages/bin
find python -name '*.pdb' -delete
# Windows has its own, and Wine must use its own.
find python \( -name 'api-ms-win-*.dll' -o -name ucrtbase.dll \) -delete
# Wine 8 aborts in it, and the platform module does without.
rm python/DLLs/_wmi.pyd
