#!/bin/sh
# Gives what install.sh laid out under TOP a copy of every library but glibc, with its licence.
# Prints the oldest glibc that the whole runs on.
# Usage: bundle.sh TOP
set -eu
top=$1
lib=$top/lib/wheelmatrix
licenses=$top/share/doc/wheelmatrix/licenses
program=$top/bin/wheelmatrix
shim=$top/libexec/wheelmatrix/wheelmatrix-shim
glibc='^(ld-linux.*|lib(c|m|dl|pthread|rt|resolv|util))\.so'

# Prints "NAME PATH" for each.
list_libraries() {
    needs=$(ldd "$program" "$shim")
    if echo "$needs" | grep '=> not found' >&2; then
        exit 1
    fi
    echo "$needs" | sed -n 's/^[[:space:]]*\([^ /]*\) => \(.*\) (0x[0-9a-f]*)$/\1 \2/p' |
        grep -Ev "$glibc" | sort -u
}

copy_libraries() {
    while read -r name path; do
        install -m 644 -- "$path" "$lib/$name"
    done
}

# dpkg-query is slow to start and slower to match a pattern, so it gets exact paths, all at once.
# It knows a library under /lib or under /usr/lib, which are one folder.
copy_licences() {
    set --
    while read -r _ path; do
        set -- "$@" "${path#/usr}" "/usr${path#/usr}"
    done
    dpkg-query -S "$@" 2>/dev/null | sed 's/[:,].*//' | sort -u | while read -r package; do
        if [ -f "/usr/share/doc/$package/copyright" ]; then
            cp "/usr/share/doc/$package/copyright" "$licenses/$package"
        fi
    done
    # Debian's notices refer to these for the full texts.
    [ ! -d /usr/share/common-licenses ] || cp -RL /usr/share/common-licenses "$licenses/"
}

# An RPATH, unlike a RUNPATH, also serves the libraries' own needs and wins over the user's
# LD_LIBRARY_PATH. $ORIGIN is the real file's folder, also when a link is run.
point_at() {
    strip "$1"
    patchelf --force-rpath --set-rpath "\$ORIGIN/$2" "$1"
}

# A need without a number, such as GLIBC_ABI_DT_RELR, is known only to be met by this glibc.
print_floor() {
    ours=$(getconf GNU_LIBC_VERSION)
    objdump -p "$top"/bin/* "$top"/libexec/wheelmatrix/* "$lib"/* |
        sed -n "s/.* GLIBC_\([0-9.]*\)$/\1/p; s/.* GLIBC_[A-Z].*/${ours#glibc }/p" |
        sort -V | tail -n 1 | cut -d . -f 1,2
}

mkdir -p "$lib" "$licenses"
libraries=$(list_libraries)
echo "$libraries" | copy_libraries
echo "$libraries" | copy_licences
point_at "$program" ../lib/wheelmatrix
point_at "$shim" ../../lib/wheelmatrix
"$program" --version >/dev/null
print_floor
