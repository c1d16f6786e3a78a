#!/bin/sh
# Packs the programs, uv and every library but glibc into BUILD/NAME.tar.gz.
# Usage: dist.sh BUILD NAME
set -eu
build=$1
name=$2
top=$build/dist/$name

rm -rf "$top"
scripts/install.sh "" "$top" "$build" "$build/uv"
cp LICENSE "$top/"
floor=$(scripts/bundle.sh "$top")
tar -C "$build/dist" --owner=0 --group=0 --sort=name -czf "$build/$name.tar.gz" "$name"
echo "Wrote $build/$name.tar.gz. It needs glibc $floor or later; run bin/wheelmatrix in it."
