#!/bin/sh
# Lays wheelmatrix out under PREFIX, as `make install`, the archive and the wheel all have it.
# Usage: install.sh DESTDIR PREFIX BUILD [UV]     UV is a uv program to put in as well
#        install.sh DESTDIR PREFIX --remove
set -eu
prefix=$2
build=$3
uv=${4-}
# Only bash expands the tilde in `make install PREFIX=~/.local`.
case $prefix in "~" | "~"/*) prefix=$HOME${prefix#"~"} ;; esac
root=$1$prefix
doc=share/doc/wheelmatrix

# Calls a function with each file's mode, source and place.
each_file() {
    $1 755 "$build/wheelmatrix" bin/wheelmatrix
    $1 755 "$build/wheelmatrix-shim" libexec/wheelmatrix/wheelmatrix-shim
    $1 644 "$scratch/manual" share/man/man1/wheelmatrix.1
    $1 644 src/cli/completion.bash share/bash-completion/completions/wheelmatrix
    $1 644 src/cli/completion.zsh share/zsh/site-functions/_wheelmatrix
    $1 644 src/cli/completion.fish share/fish/vendor_completions.d/wheelmatrix.fish
    $1 644 schema/matrix.schema.json share/wheelmatrix/matrix.schema.json
    for page in LICENSE README.md CONTRIBUTING.md docs/*.md docs/*/*; do
        $1 644 "$page" "$doc/$page"
    done
}

each_file_of_uv() {
    $1 755 "$uv" libexec/wheelmatrix/uv
    $1 644 "$scratch/uv" $doc/licenses/uv
}

put() {
    install -D -m "$1" -- "$2" "$root/$3"
}

remove() {
    rm -f -- "$root/$3"
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if [ "$build" = --remove ]; then
    each_file remove
    each_file_of_uv remove
    for folder in libexec/wheelmatrix share/wheelmatrix $doc/docs/guides $doc/docs/pictures \
        $doc/docs $doc/licenses $doc; do
        [ ! -d "$root/$folder" ] || rmdir --ignore-fail-on-non-empty -- "$root/$folder"
    done
    exit 0
fi

"$build/wheelmatrix" help --format man >"$scratch/manual"
each_file put
if [ -n "$uv" ]; then
    find "${TOOLS:-$build/tools}/" -path '*/uv-*.dist-info/*' -name 'LICENSE*' \
        -exec cat {} + >"$scratch/uv"
    each_file_of_uv put
fi
