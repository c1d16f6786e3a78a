#!/bin/sh
# Fills the current folder with a Python for Windows that has pip, setuptools and ninja.
# Run it through provide.sh.
set -eu
here=$(dirname "$0")
"$here/conda.sh" "$PWD/python" --platform win-64 python=3.12
"$here/windows-wheels.sh" "$PWD/python/Lib/site-packages" pip setuptools ninja
mkdir -p python/Scripts
mv python/Lib/site-packages/bin/*.exe python/Scripts/
rm -r python/Lib/site-packages/bin
find python -name '*.pdb' -delete
# Windows has its own, and Wine must use its own.
find python \( -name 'api-ms-win-*.dll' -o -name ucrtbase.dll \) -delete
# Wine 8 aborts in it, and the platform module does without.
rm python/DLLs/_wmi.pyd

# Builds run Python with -B, so each would compile setuptools anew. This takes a bare copy of the prefix.
"$here/../install-packages.sh" wine wine64
template=$("$here/provide.sh" wine-prefix)/prefix
mkdir -p wine/dosdevices
cp "$template"/*.reg "$template/.update-timestamp" wine/
ln -s "$template/drive_c" wine/drive_c
ln -s ../drive_c wine/dosdevices/c:
ln -s / wine/dosdevices/z:
export WINEPREFIX="$PWD/wine" WINEDEBUG=-all
true | wine python/python.exe -m compileall -q --invalidation-mode unchecked-hash \
    python/Lib/site-packages 2>&1 | cat
wineserver --wait
rm -r wine
ls python/Lib/site-packages/setuptools/__pycache__/dist.*.pyc >/dev/null
