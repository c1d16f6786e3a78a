#!/bin/sh
# Packs the programs, uv and every library but glibc into BUILD/NAME.tar.gz.
# Usage: dist.sh BUILD NAME
set -eu
build=$1
name=$2
top=$build/dist/$name
glibc='^(ld-linux.*|lib(c|m|dl|pthread|rt|resolv|util))\.so'

rm -rf "$top"
mkdir -p "$top/bin" "$top/lib" "$top/licenses"
cp LICENSE "$top/"
cp "$build/uv" "$top/bin/"
find "$build/tools" -path '*/uv-*.dist-info/*' -name 'LICENSE*' -exec cat {} + >"$top/licenses/uv"

for program in "$build"/wheelmatrix "$build"/wheelmatrix-shim; do
    [ -e "$program" ] || continue
    packed=$top/bin/${program##*/}
    strip -o "$packed" "$program"
    # An RPATH, unlike a RUNPATH, also serves the libraries' own needs and wins over the user's
    # LD_LIBRARY_PATH. $ORIGIN is the real file's folder, also when a link is run.
    # shellcheck disable=SC2016
    patchelf --force-rpath --set-rpath '$ORIGIN/../lib' "$packed"
    ldd "$program" | while read -r library arrow path _; do
        if [ "$arrow" != "=>" ] || echo "${library##*/}" | grep -Eq "$glibc"; then
            continue
        fi
        cp -L "$path" "$top/lib/$library"
        package=$(dpkg-query -S "*/$library" 2>/dev/null | sed 's/:.*//;q')
        if [ -f "/usr/share/doc/$package/copyright" ]; then
            cp "/usr/share/doc/$package/copyright" "$top/licenses/$package"
        fi
    done
done

"$top/bin/wheelmatrix" --version >/dev/null
floor=$(objdump -p "$top"/bin/* "$top"/lib/* | sed -n 's/.* GLIBC_\([0-9.]*\)$/\1/p' | sort -V | tail -n 1)
tar -C "$build/dist" --owner=0 --group=0 --sort=name -czf "$build/$name.tar.gz" "$name"
echo "Wrote $build/$name.tar.gz. It needs glibc $floor or later; run bin/wheelmatrix in it."
