#!/bin/bash
# Sees that $INDEX serves the folder `site`, which Pages was just given as the artifact $ARTIFACT.
set -euo pipefail
# shellcheck source=scripts/github/flags.sh
. "$(dirname "$0")/flags.sh"
# shellcheck source=scripts/github/api.sh
. "$(dirname "$0")/api.sh"

manifest=wheelmatrix-index.json
root=$(sed -E "s/[?#].*//; s,(/(index\.html|$manifest))?/*\$,," <<<"$INDEX")

# is_served TRIES: with 15 seconds between them.
is_served() {
    local try
    for ((try = 1; try <= $1; try++)); do
        if curl --fail --silent --location --max-time 60 --header "Cache-Control: no-cache" \
            --url "$root/$manifest" | cmp --silent - "site/$manifest"; then
            echo "The new index is served."
            return 0
        fi
        sleep 15
    done
    return 1
}

# Pages names a deployment by a commit, and may report success for a second one of that commit while
# it serves the first. It takes no other name, so this makes a commit that no branch or tag leads to.
deploy_as_new_commit() {
    local fields commit proof
    fields=$(api "git/commits/$GITHUB_SHA" | jq -c --arg run "$GITHUB_RUN_ID.$GITHUB_RUN_ATTEMPT" \
        '{message: "Deploy the index of run \($run)", tree: .tree.sha, parents: [.sha]}') &&
        commit=$(api git/commits --data "$fields" | jq -er .sha) &&
        proof=$(with_token "$ACTIONS_ID_TOKEN_REQUEST_TOKEN" "$ACTIONS_ID_TOKEN_REQUEST_URL") &&
        api pages/deployments --output /dev/null --data @<(
            jq --arg commit "$commit" --argjson artifact "$ARTIFACT" \
                '{artifact_id: $artifact, pages_build_version: $commit, oidc_token: .value}' <<<"$proof"
        )
}

is_served 8 && exit 0
echo "Pages does not serve the new index. Deploying it under a commit of its own."
deploy_as_new_commit || echo "::warning::GitHub refused that deployment."
# Its caches keep a file for ten minutes.
is_served 44 ||
    refuse "The release is published, but Pages does not serve the new index. Start the workflow by hand, with rebuild-index or on this tag. The next release also adds what is missing."
