#!/bin/bash
# Puts wheelmatrix on the job's PATH: from an archive in $ARCHIVES that runs here, else from source.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
home=$RUNNER_TEMP/wheelmatrix-program

if [ "$RUNNER_OS" != Linux ]; then
    echo "::error::wheelmatrix runs on Linux runners, not on $RUNNER_OS"
    exit 2
fi

unpack_from() {
    local archive
    for archive in "$1"/wheelmatrix-*-linux-"$(uname -m)".tar.gz; do
        [ -f "$archive" ] || continue
        rm -rf "$home"
        mkdir -p "$home"
        tar -xzf - -C "$home" --strip-components=1 <"$archive" &&
            "$home/bin/wheelmatrix" --version && return 0
    done
    return 1
}

if [ ! -x "$home/bin/wheelmatrix" ] && ! { [ -n "$ARCHIVES" ] && unpack_from "$ARCHIVES"; }; then
    echo "::group::Compile wheelmatrix"
    command -v make >/dev/null || "$root/scripts/install-packages.sh" make
    make -C "$root" -j"$(nproc)" dist
    echo "::endgroup::"
    unpack_from "$root/build"
fi
echo "$home/bin" >>"$GITHUB_PATH"
