#!/bin/sh
# Fills the current folder with what the Windows programs are built from. Run it through provide.sh.
#   compiler/  MinGW-w64 for the Universal C Runtime, which conda-forge's DLLs use too: a FILE, a
#              descriptor, errno or a block from malloc means nothing to another runtime.
#   conda/     the libraries that conda-forge has for Windows
#   static/    the others, built from Debian's source packages
#   licenses/  a folder for each package
set -eu
here=$(dirname "$0")
sdk=$PWD
conda=$sdk/conda/Library
host=$sdk/compiler/bin/x86_64-w64-mingw32

# Enters the newest source of a package that the mirror holds.
enter_source() {
    echo "Building for Windows from Debian's source: $1"
    mkdir "$sdk/work/$1" "$sdk/licenses/$1"
    cd "$sdk/work/$1"
    for version in $(apt-cache showsrc --only-source "$1" | sed -n 's/^Version: //p' | sort -rV); do
        apt-get -qq source --only-source "$1=$version" >/dev/null && break
    done
    cd ./*/
    cp debian/copyright "$sdk/licenses/$1/"
}

quietly() {
    "$@" >"$sdk/work/log" 2>&1 || {
        tail -n 40 "$sdk/work/log"
        return 1
    }
}

# These sources are older than gcc 14, which made errors of several warnings.
build_with_cmake() {
    quietly cmake -B out -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER="$host-gcc" \
        -DCMAKE_RC_COMPILER="$host-windres" -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_C_FLAGS="-std=gnu11 -fpermissive -w" -DCMAKE_C_FLAGS_RELEASE="-O2 -DNDEBUG" \
        -DCMAKE_FIND_ROOT_PATH="$conda;$sdk/static" -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY \
        -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY -DCMAKE_INSTALL_PREFIX="$sdk/static" \
        -DCMAKE_INSTALL_LIBDIR=lib -DBUILD_SHARED_LIBS=OFF "$@"
    quietly cmake --build out --parallel "$(nproc)" --target install
}

"$here/../install-packages.sh" cmake dpkg-dev nasm pkg-config python3 xz-utils
"$here/conda.sh" "$sdk/compiler" gxx_impl_win-64=15
# Later builds of libcurl bring 35 MB of Unicode tables, for cookies.
"$here/conda.sh" "$sdk/conda" --platform win-64 libglib libcurl=8.18 libarchive yaml openssl=3 \
    zstd lz4-c zlib
mkdir -p licenses static/include/isa-l static/lib
python3 "$here/conda_licenses.py" licenses conda compiler

"$here/private-apt.sh" "$sdk/work/apt" deb-src "$(dpkg --print-architecture)"
export APT_CONFIG="$sdk/work/apt/apt.conf" PKG_CONFIG_LIBDIR=/nonexistent

enter_source jansson
build_with_cmake -DJANSSON_BUILD_DOCS=OFF -DJANSSON_EXAMPLES=OFF -DJANSSON_WITHOUT_TESTS=ON

enter_source libisal
quietly make -f Makefile.unx -j "$(nproc)" arch=mingw host_cpu=x86_64 units="igzip crc" \
    CC="$host-gcc -std=gnu11" AR="$host-ar" AS=nasm DEBUG= DEBUG_nasm= lib_name=libisal.a lib
cp libisal.a "$sdk/static/lib/"
cp include/*.h "$sdk/static/include/isa-l/"

enter_source libzip
build_with_cmake -DENABLE_OPENSSL=OFF -DENABLE_GNUTLS=OFF -DENABLE_MBEDTLS=OFF \
    -DENABLE_WINDOWS_CRYPTO=OFF -DENABLE_BZIP2=OFF -DENABLE_LZMA=OFF -DENABLE_ZSTD=OFF \
    -DBUILD_TOOLS=OFF -DBUILD_REGRESS=OFF -DBUILD_EXAMPLES=OFF -DBUILD_DOC=OFF

enter_source http-parser
"$host-gcc" -O2 -DHTTP_PARSER_STRICT=0 -c http_parser.c
"$host-ar" qcs "$sdk/static/lib/libhttp_parser.a" http_parser.o
cp http_parser.h "$sdk/static/include/"

enter_source libgit2
# Debian removes the copy of WinHTTP's header, which MinGW-w64 has by now.
mkdir -p deps/winhttp
touch deps/winhttp/CMakeLists.txt
build_with_cmake -DBUILD_TESTS=OFF -DBUILD_CLI=OFF -DUSE_HTTP_PARSER=system -DREGEX_BACKEND=pcre2 \
    -DUSE_SSH=ON -DUSE_NTLMCLIENT=OFF

rm -rf "$sdk/work"
