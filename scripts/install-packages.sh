#!/bin/sh
# Installs those of the named Debian or Ubuntu packages that are missing, and says so.
set -eu

find_missing() {
    missing=
    for package in "$@"; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing="$missing $package"
    done
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

if ! command -v apt-get >/dev/null; then
    echo "Please install what your system calls: $*" >&2
    exit 1
fi
find_missing "$@"
[ -n "$missing" ] || exit 0

# apt gives up at once when another apt runs, so callers take turns.
exec 9<"$(command -v apt-get)"
flock 9
find_missing "$@"
[ -n "$missing" ] || exit 0

if [ "$(id -u)" != 0 ] && ! command -v sudo >/dev/null; then
    echo "Please run this as root first: apt-get install$missing" >&2
    exit 1
fi
echo "Installing with apt:$missing" >&2
log=$(mktemp)
trap 'rm -f "$log"' EXIT
# One unreachable repository fails the update, though the others may have all that is needed.
as_root apt-get -q update >"$log" 2>&1 9<&- || true
# shellcheck disable=SC2086 # a list of words
as_root env DEBIAN_FRONTEND=noninteractive apt-get -qy -o DPkg::Lock::Timeout=600 \
    --no-install-recommends install $missing >>"$log" 2>&1 9<&- || {
    tail -n 30 "$log" >&2
    exit 1
}
