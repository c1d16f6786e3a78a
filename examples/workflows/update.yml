# Each night, moves the recipes to upstream's newest releases and opens a pull request.
# Copy this to .github/workflows/, fill in the `uses` line, and let Actions create pull requests in
# the repository's settings.
name: Update

on:
  schedule:
    - cron: "41 2 * * *"
  workflow_dispatch:

permissions: {}

concurrency: update

jobs:
  update:
    name: Update the recipes
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write # to push the branch
      pull-requests: write # to open the pull request
    defaults:
      run:
        shell: bash
    env:
      RECIPES: matrices
      BRANCH: wheelmatrix-update
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: _OWNER_/wheelmatrix@0000000000000000000000000000000000000000
      - name: Update
        run: wheelmatrix update -- "$RECIPES" | tee "$RUNNER_TEMP/update.txt"
      # Also after a failure: the other recipes have moved, and the text names the broken patches.
      - name: Open a pull request
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git diff --quiet && exit
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          gh auth setup-git
          # Somebody may be fixing a patch on the open one, so it is not overwritten.
          open=$(gh pr list --head "$BRANCH" --json number --jq '.[].number')
          if [ -n "$open" ]; then
            echo "Pull request $open is still open."
            exit
          fi
          title="Update the recipes to upstream's newest releases"
          git switch -c "$BRANCH"
          git commit -am "$title"
          git push --force origin "$BRANCH"
          sed -n '1,300s/^/    /p' "$RUNNER_TEMP/update.txt" >"$RUNNER_TEMP/body.md"
          gh pr create --head "$BRANCH" --title "$title" --body-file "$RUNNER_TEMP/body.md"
