#!/bin/sh
# Fills the current folder with a Wine prefix that poses as Windows 10. Run it through provide.sh.
set -eu
echo "Creating a Wine prefix in $PWD"
export WINEPREFIX="$PWD/prefix" WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe="
unset DISPLAY
wine wineboot --init
wine winecfg -v win10
wineserver --wait
# Copies share this prefix's system files, so none of them may update those.
echo disable >prefix/.update-timestamp
# These lead into the real home folder.
find prefix/drive_c/users -type l -exec sh -c 'rm "$1" && mkdir "$1"' sh {} \;

here=$(dirname "$0")
dll=prefix/drive_c/windows/system32/bcryptprimitives.dll
[ -e $dll ] || "$("$here/provide.sh" windows-sdk)/compiler/bin/x86_64-w64-mingw32-gcc" -shared \
    "$here/bcryptprimitives.c" -o $dll
