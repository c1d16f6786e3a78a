#!/bin/sh
# Fills the current folder with a MinGW that itself runs on Windows, for builds under Wine.
# Run it through provide.sh.
set -eu
"$(dirname "$0")/conda.sh" "$PWD/mingw" --platform win-64 m2w64-gcc
