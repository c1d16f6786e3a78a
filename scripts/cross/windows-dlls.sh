#!/bin/sh
# Copies into FOLDER the DLLs of windows.pc and those that they load, with their licences and those
# of what is linked statically.
# Usage: windows-dlls.sh SDK FOLDER
set -eu
sdk=$1
folder=$2

imports() {
    "$sdk/compiler/bin/x86_64-w64-mingw32-objdump" -p "$1" | sed -n 's/.*DLL Name: //p' |
        tr '[:upper:]' '[:lower:]' | grep -v '^api-ms-win-'
}

# A DLL that conda-forge does not have is part of Windows.
copy_dll() {
    if [ -e "$sdk/conda/Library/bin/$1" ] && [ ! -e "$folder/$1" ]; then
        cp "$sdk/conda/Library/bin/$1" "$folder/"
        package=$(basename "$(grep -lF "\"Library/bin/$1\"" "$sdk"/conda/conda-meta/*.json)")
        cp -r "$sdk/licenses/${package%-*-*}" "$folder/licenses/"
        for import in $(imports "$folder/$1"); do
            copy_dll "$import"
        done
    fi
}

rm -rf "$folder"/*.dll "$folder/licenses"
mkdir -p "$folder/licenses"
for package in jansson libisal libzip http-parser libgit2 libgcc-devel_win-64 \
    libstdcxx-devel_win-64 mingw-w64-ucrt-x86_64-crt-git mingw-w64-ucrt-x86_64-winpthreads-git; do
    cp -r "$sdk/licenses/$package" "$folder/licenses/"
done
for dll in glib-2.0-0 libcurl libcrypto-3-x64 libssh2 archive yaml zstd lz4 zlib pcre2-8; do
    copy_dll "$dll.dll"
done
