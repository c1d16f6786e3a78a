#!/bin/bash
# The action's build step. action.yml explains the variables.
set -euo pipefail
# shellcheck source=scripts/github/flags.sh
. "$(dirname "$0")/flags.sh"

shopt -s nullglob
# The build needs no earlier run's store, so one that cannot be read does not fail it.
if [ -n "$KEPT_STORES" ]; then
    for store in "$KEPT_STORES"/{,*/}*.store; do
        fenced wheelmatrix cache import -- "$store" || echo "::warning::An earlier run's store cannot be read."
        rm -- "$store"
    done
fi
stores=("$IMPORT_STORES"/*.store)
if [ -n "$IMPORT_STORES" ] && [ "${#stores[@]}" -gt 0 ]; then
    fenced wheelmatrix cache import -- "${stores[@]}"
    rm -- "${stores[@]}"
fi

flag out "$OUT"
flag_each only "$ONLY"
flag source "$SOURCE"
flag shard "$SHARD"
flag memory "$MEMORY"
flag deadline "$DEADLINE"
flag remote-cache "$REMOTE_CACHE"
unshared=$SHARD # set while a shard's work stays on this runner
if [ -n "$REMOTE_CACHE" ] && [[ $GITHUB_EVENT_NAME == pull_request* ]]; then
    flags+=(--remote-read-only)
elif [ -n "$REMOTE_CACHE" ]; then
    unshared=
fi
# A hosted runner's disk holds one torch at a time, and is thrown away afterwards.
if [ "${RUNNER_ENVIRONMENT:-}" = github-hosted ]; then
    flags+=(--drop-environments)
fi

status=0
wheelmatrix build "${flags[@]}" -- "$MATRIX" || status=$?

if [[ -n $SHARD && $(wheelmatrix cache stats --format=json) == *'"unsent"'* ]]; then
    unshared=$SHARD
fi
# A failed job exports too, so that running it again does not start from nothing.
if [[ -n $EXPORT_STORE && $status != 2 && ($status != 0 || -n $unshared) ]]; then
    wheelmatrix cache export -- "$EXPORT_STORE"
    echo "exported=true" >>"$GITHUB_OUTPUT"
fi
if [[ -n $KEPT_STORES && -n $KEEP_SIZE && $status != 2 && ! ($status == 75 && $ALLOW_STOP == true) ]]; then
    if wheelmatrix cache prune --store-size="$KEEP_SIZE" &&
        wheelmatrix cache export -- "$KEPT_STORES/kept.store"; then
        echo "kept=true" >>"$GITHUB_OUTPUT"
    else
        echo "::warning::The store cannot be kept for the next run."
    fi
fi
if [ "$status" = 75 ]; then
    echo "stopped=true" >>"$GITHUB_OUTPUT"
    if [ "$ALLOW_STOP" = true ]; then
        exit 0
    fi
    echo "::error::The build reached its deadline. Run the job again, or spread it with shards or split-torch."
fi
exit "$status"
