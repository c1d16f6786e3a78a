#!/bin/bash
# Puts wheelmatrix on the job's PATH: from an archive in $ARCHIVES that runs here, else on Linux from
# source, and on Windows, which cannot compile it, from this version's release in $REPOSITORY.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
temp=$RUNNER_TEMP
[ "$RUNNER_OS" != Windows ] || temp=${temp//\\//}
home=$temp/wheelmatrix-program

refuse() {
    echo "::error::$1"
    exit 2
}

# unpack_from FOLDER: takes the first archive for this platform whose program runs.
unpack_from() {
    local archive
    for archive in "$1"/wheelmatrix-*-"$platform.$suffix"; do
        [ -f "$archive" ] || continue
        rm -rf "$home"
        mkdir -p "$home"
        if [ "$suffix" = zip ]; then
            # unzip takes a file's name for a pattern.
            cp -- "$archive" "$home/packed.zip"
            (cd "$home" && unzip -q packed.zip && mv wheelmatrix-* bin) || continue
        else
            tar -xzf - -C "$home" --strip-components=1 <"$archive" || continue
        fi
        (cd "$home/bin" && PATH=$PWD:$PATH wheelmatrix --version) && touch "$home/works" && return 0
    done
    return 1
}

compile() {
    echo "::group::Compile wheelmatrix"
    command -v make >/dev/null || "$root/scripts/install-packages.sh" make
    make -C "$root" -j"$(nproc)" dist
    echo "::endgroup::"
    unpack_from "$root/build"
}

download() {
    local version release name
    version=$(sed -n 's/.*VERSION "\(.*\)".*/\1/p' "$root/src/base/version.h")
    release=$GITHUB_SERVER_URL/$REPOSITORY/releases/download/v$version
    name=wheelmatrix-$version-$platform.zip
    mkdir -p "$home-release"
    cd "$home-release"
    if [ -z "$REPOSITORY" ] || ! curl -fsSL --retry 3 -O "$release/$name" -O "$release/SHA256SUMS"; then
        refuse "found no release v$version of wheelmatrix: give the zip of 'make windows' in 'archives'"
    fi
    grep -F "  $name" SHA256SUMS | sha256sum --check --quiet ||
        refuse "$name does not match the release's SHA256SUMS"
    unpack_from .
}

case $RUNNER_OS-$RUNNER_ARCH in
Linux-X64) platform=linux-x86_64 suffix=tar.gz otherwise=compile ;;
Linux-ARM64) platform=linux-aarch64 suffix=tar.gz otherwise=compile ;;
Windows-X64) platform=windows-x86_64 suffix=zip otherwise=download ;;
*) refuse "wheelmatrix runs on Linux X64, Linux ARM64 and Windows X64, not on $RUNNER_OS $RUNNER_ARCH" ;;
esac

if [ ! -e "$home/works" ] && ! { [ -n "$ARCHIVES" ] && unpack_from "$ARCHIVES"; }; then
    "$otherwise"
fi
echo "$home/bin" >>"$GITHUB_PATH"

# These paths are short, and on the hosted runner's larger, faster disk.
if [ "$RUNNER_OS" = Windows ] && [ "$RUNNER_ENVIRONMENT" = github-hosted ]; then
    {
        [ -n "${WHEELMATRIX_CACHE:-}" ] || echo "WHEELMATRIX_CACHE=$temp/wm"
        [ -n "${WHEELMATRIX_WORK:-}" ] || echo "WHEELMATRIX_WORK=$temp/w"
    } >>"$GITHUB_ENV"
fi
