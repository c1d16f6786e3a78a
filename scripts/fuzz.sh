#!/bin/sh
# Usage: fuzz.sh FOLDER SECONDS|brief NAME...
# Runs the libFuzzer targets in FOLDER/bin, one after another. Under tests/fuzz, each may have:
#   seeds/NAME/    inputs to start from
#   NAME.dict      a dictionary
#   NAME.options   one a line: libFuzzer's flags, and globs of further seeds in this repository.
#                  -runs counts for the brief run only.
# A long run keeps its corpus in FOLDER/corpus. A brief one starts from the seeds alone.
set -eu
folder=$1
length=$2
shift 2

export G_SLICE=always-malloc G_DEBUG=fatal-warnings UBSAN_OPTIONS=print_stacktrace=1
# The sanitizer's own store of freed memory counts against the memory limit.
export ASAN_OPTIONS=quarantine_size_mb=64

options() {
    [ ! -f "tests/fuzz/$name.options" ] || grep "$1" "tests/fuzz/$name.options" || true
}

run_target() {
    seeds=$folder/seeds/$name
    rm -rf "$seeds"
    mkdir -p "$seeds" "$folder/corpus/$name" "$folder/findings"
    for file in "tests/fuzz/seeds/$name"/* $(options '^[^-#]'); do
        [ ! -f "$file" ] || cp "$file" "$seeds/$(echo "$file" | tr / -)"
    done
    # shellcheck disable=SC2046 # a list of words
    set -- -max_len=8192 -timeout=25 -rss_limit_mb=1024 -malloc_limit_mb=512 -runs=10000 \
        -print_final_stats=1 "-artifact_prefix=$folder/findings/$name-" $(options '^-')
    [ ! -f "tests/fuzz/$name.dict" ] || set -- "$@" "-dict=tests/fuzz/$name.dict"
    if [ "$length" = brief ]; then
        set -- "$@" -seed=1
    else
        set -- "$@" -runs=-1 "-max_total_time=$length" "$folder/corpus/$name"
    fi
    status=0
    "$folder/bin/$name" "$@" "$seeds" || status=$?
    times
    return "$status"
}

passed=0
failed=0
for name in "$@"; do
    log=$folder/$name.log
    if (run_target) >"$log" 2>&1; then
        passed=$((passed + 1))
        runs=$(sed -n 's/^stat::number_of_executed_units: *//p' "$log")
        seconds=$(tail -n 1 "$log" | awk -F '[ms ]+' '{ print int(($1 + $3) * 60 + $2 + $4) }')
        echo "$name: nothing found in $runs runs and $seconds s of CPU time"
    else
        failed=$((failed + 1))
        grep -v '^#[0-9]' "$log" | tail -n 70
        echo "$name: FAILED; to see it again, run $folder/bin/$name on the input named above"
    fi
done
echo "$passed passed, $failed failed"
[ "$failed" = 0 ]
