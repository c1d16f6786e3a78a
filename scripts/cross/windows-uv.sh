#!/bin/sh
# Fills the current folder with uv's Windows wheel. Run it through provide.sh.
set -eu
"$(dirname "$0")/windows-wheels.sh" "$PWD" uv
