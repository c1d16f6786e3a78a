#!/bin/sh
# Fills the current folder with the headers and libraries of Debian's arm64 packages. Run it through
# provide.sh.
set -eu
packages="libc6-dev libstdc++6 libglib2.0-dev libjansson-dev libssl-dev libzstd-dev libgit2-dev
    libcurl4-openssl-dev libyaml-dev libarchive-dev liblz4-dev libzip-dev libisal-dev"

echo "Unpacking Debian's arm64 packages into $PWD"
"$(dirname "$0")/private-apt.sh" "$PWD/apt" deb arm64
# shellcheck disable=SC2086 # a list of words
APT_CONFIG=$PWD/apt/apt.conf apt-get -qqy --download-only --no-install-recommends install $packages
for package in apt/archives/*.deb; do
    dpkg-deb --extract "$package" .
done
# qemu shows a program these files in place of the machine's own, so only libraries may stay.
rm -rf apt bin etc sbin var usr/bin usr/sbin usr/share/doc usr/share/locale usr/lib/python3*
find . -type l -lname '/*' -exec sh -c 'ln -snf "$PWD$(readlink "$1")" "$1"' sh {} \;
