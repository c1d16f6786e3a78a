#!/bin/bash
# The action's build step. action.yml explains the variables.
set -euo pipefail
# shellcheck source=scripts/github/flags.sh
. "$(dirname "$0")/flags.sh"

shopt -s nullglob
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

# A failed job exports too, so that running it again does not start from nothing.
if [[ -n $EXPORT_STORE && $status != 2 && ($status != 0 || -n $unshared) ]]; then
    wheelmatrix cache export -- "$EXPORT_STORE"
    echo "exported=true" >>"$GITHUB_OUTPUT"
fi
if [ "$status" = 75 ]; then
    echo "stopped=true" >>"$GITHUB_OUTPUT"
    if [ "$ALLOW_STOP" = true ]; then
        exit 0
    fi
    echo "::error::The build reached its deadline. Run the job again or, on Linux, use more shards."
fi
exit "$status"
