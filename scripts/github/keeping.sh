#!/bin/bash
# Decides how the jobs in the file $PLAN keep their stores between runs. The output `keeping` is JSON:
#   key       begins the names of this matrix's caches and artifacts; absent if nothing is kept
#   size      what each job may keep; absent if this run must not write
#   artifact  whether the store is also kept as an artifact, which a later tag can read
#   run       the earlier run whose artifacts this one may read, if any
set -euo pipefail
# shellcheck source=scripts/github/flags.sh
. "$(dirname "$0")/flags.sh"
# shellcheck source=scripts/github/api.sh
. "$(dirname "$0")/api.sh"

# Only someone who may write to the repository starts these, and on code that is in it.
is_trusted() {
    [[ $1 =~ ^(push|workflow_dispatch|schedule|release)$ ]]
}

# Any run can upload an artifact of any name, so the run's origin decides.
is_run_of_a_tag() {
    local run tag
    run=$(api "actions/runs/$1") &&
        is_trusted "$(jq -r .event <<<"$run")" &&
        jq -e '.head_repository.id == .repository.id' <<<"$run" >/dev/null &&
        tag=$(jq -r '.head_branch | split("/") | map(@uri) | join("/")' <<<"$run") &&
        [ "$(api "commits/tags/$tag" | jq -r .sha)" = "$(jq -r .head_sha <<<"$run")" ]
}

# A job that is new to the matrix has left nothing, so several are tried.
find_earlier_run() {
    local name id
    for name in $(jq -r '.include[:10][].store | @uri' "$PLAN"); do
        for id in $(api "actions/artifacts?per_page=10&name=$key-$name" |
            jq -r '.artifacts[] | select(.expired | not) | .workflow_run.id'); do
            if is_run_of_a_tag "$id"; then
                echo "$id"
                return
            fi
        done
    done
}

[[ $CACHE_SIZE =~ ^(0|[1-9][0-9]{0,5}[MG])$ ]] || refuse "cache-size is a size such as 500M or 4G, or 0"
count=$(jq '.include | length' "$PLAN")
if [[ $CACHE_SIZE == 0 || -n $REMOTE_CACHE || $count == 0 ]]; then
    exit 0
fi

key=kept-$(sha256sum <<<"$MATRIX" | cut -c 1-8)
size='' artifact=false run=''
if is_trusted "$GITHUB_EVENT_NAME"; then
    size=$(($(numfmt --from=iec "$CACHE_SIZE") / count / 1024))K
fi
# In a private repository, artifacts are billed, and another run's need `actions: read`.
if [ "$VISIBILITY" = public ]; then
    run=$(find_earlier_run)
    [[ -z $size || $GITHUB_REF_TYPE != tag ]] || artifact=true
fi
echo "keeping=$(jq -cn --arg key "$key" --arg size "$size" --arg run "$run" \
    --argjson artifact "$artifact" '{$key, $size, $artifact, $run} | del(.[] | select(. == ""))')" \
    >>"$GITHUB_OUTPUT"
