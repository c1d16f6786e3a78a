#!/bin/bash
# Plans the jobs of wheels.yml, which explains the variables.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=scripts/github/flags.sh
. "$here/flags.sh"

# plan FORMAT: leaves the result in $RUNNER_TEMP/plan.FORMAT. A folder gets a plan, and the
# status 2, if only some of its recipes have mistakes.
faulty=false
plan() {
    local status=0
    wheelmatrix plan --format="$1" "${flags[@]}" -- "$MATRIX" >"$RUNNER_TEMP/plan.$1" || status=$?
    [[ $status == 2 && -s $RUNNER_TEMP/plan.$1 ]] || return "$status"
    faulty=true
}

[[ $SHARDS =~ ^[1-9][0-9]?$ && $SHARDS -le 64 ]] || refuse "shards is a whole number from 1 to 64"
jq -e 'type == "array"' <<<"$GPU_RUNNERS" >/dev/null 2>&1 ||
    refuse 'gpu-runners is a JSON list, such as ["h100"] or [["self-hosted", "a100"]]'
[[ ${REQUIRE-} =~ ^(verified|tested|audited)?$ ]] || refuse "require is verified, tested or audited"
if [ "$ALLOW_UNVERIFIED" = true ] && [ "${REQUIRE:-audited}" != audited ]; then
    refuse "allow-unverified contradicts require; leave one of them out"
fi
if [ -n "${GPU_HOSTS-}" ]; then
    [ -n "$GPU_HOST_KEYS" ] || refuse "gpu-hosts needs gpu-host-keys, which ssh-keyscan HOST prints"
    [ "$HAS_SSH_KEY" = true ] || refuse "gpu-hosts needs the secret ssh-key"
elif [ "$PUBLISHING" = true ] && [ "$ALLOW_UNVERIFIED" != true ] && [ "${REQUIRE-}" != audited ] &&
    [ "$(jq length <<<"$GPU_RUNNERS")" = 0 ]; then
    # The build itself verifies where its runner has a GPU, so only the usual runners rule it out.
    [ -n "$RUNNERS" ] || refuse "no GPU would run the wheels: name gpu-runners or gpu-hosts, or set allow-unverified"
fi

flag_each only "$ONLY"
flag source "$SOURCE"
if [ "$SKIP_PUBLISHED" = true ]; then
    [ -n "$INDEX" ] || refuse "skip-published needs the index: publish to Pages, or set index-url"
    flag previous "$INDEX"
fi

echo "::add-matcher::$here/matcher.json"
fenced plan table
echo "::remove-matcher owner=wheelmatrix-errors::"
echo "::remove-matcher owner=wheelmatrix-warnings::"
fenced cat "$RUNNER_TEMP/plan.table"
# Indented, it is a code block whatever it holds. The cut keeps within the summary's 1 MiB.
{
    printf '### Plan\n\n'
    sed -n '1,2000s/^/    /p' "$RUNNER_TEMP/plan.table"
} >>"$GITHUB_STEP_SUMMARY"
if [[ $faulty == true && $PUBLISHING == true && ${REQUIRE_ALL-} == true ]]; then
    refuse "a recipe has a mistake, so the release would stay a draft; mend it, or set require-all to false"
fi

while IFS= read -r line; do
    flag runner "$line"
done <<<"$RUNNERS"
# Each job of the plan becomes its shards, and one more job that assembles.
flag max-jobs $((SHARDS > 1 ? 256 / (SHARDS + 1) : 256))
flag_if split-torch "$SPLIT_TORCH"
fenced plan github
{
    echo "jobs=$(jq -c .include "$RUNNER_TEMP/plan.github")"
    echo "systems=$(jq -c '.include | map(.os) | unique' "$RUNNER_TEMP/plan.github")"
    echo "faulty=$faulty"
    # An attestation takes 1024 wheels.
    echo "batches=$(jq -c '[range([.include[].cells[]] | length / 1000 | ceil)]' "$RUNNER_TEMP/plan.github")"
    echo "shards=$(jq -cn --argjson count "$SHARDS" '[range(1; $count + 1)]')"
} >>"$GITHUB_OUTPUT"
