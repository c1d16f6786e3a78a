#!/bin/sh
# Prints the C table behind asset_text() for the given files under src/.
set -eu
echo '#include "base/asset.h"'
echo 'const Asset asset_table[] = {'
for file in "$@"; do
    echo "{\"${file#src/}\", (const char *)(const unsigned char[]){"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0}},'
done
echo '{0, 0}};'
