#!/bin/sh
# Prints the folder that scripts/cross/NAME.sh fills, after running it if no checkout has yet.
# A change to the script gives a new folder. With --name, nothing is run.
# Usage: provide.sh NAME [--name]
set -eu
here=$(cd "$(dirname "$0")" && pwd)
cache=${WHEELMATRIX_TEST_CACHE:-$HOME/.cache/wheelmatrix-tests}/cross
folder=$cache/$1-$(grep -v '^ *#' "$here/$1.sh" | sha256sum | cut -c 1-12)

if [ $# = 1 ] && [ ! -e "$folder/.complete" ]; then
    mkdir -p "$cache"
    exec 8>"$folder.lock"
    flock 8
    if [ ! -e "$folder/.complete" ]; then
        rm -rf "$folder"
        mkdir "$folder"
        (cd "$folder" && env -u MAKEFLAGS -u CC -u CFLAGS -u LDFLAGS "$here/$1.sh") >&2 8>&-
        touch "$folder/.complete"
    fi
fi
echo "$folder"
