# From a matrix file, or a folder of them, to a release and a pip index. docs/github-actions.md is its manual.
name: Wheels

on:
  workflow_call:
    inputs:
      matrix:
        description: The matrix file, or a folder of them, from the root of the calling repository.
        type: string
        default: matrix.yml
      only:
        description: Globs of the cell ids to build, between spaces or lines.
        type: string
        default: ""
      source:
        description: PATH_OR_URL[@COMMIT], in place of the matrix file's source.
        type: string
        default: ""
      runners:
        description: Lines of OS=LABEL[,LABEL...], in place of GitHub's standard runners.
        type: string
        default: ""
      gpu-runners:
        description: A JSON list of the runners that verify, each as `runs-on` takes it.
        type: string
        default: "[]"
      gpu-hosts:
        description: Machines with a GPU that verify over ssh, as USER@HOST[:PORT] between spaces or lines.
        type: string
        default: ""
      gpu-host-keys:
        description: Their public keys, as the lines of a known_hosts file.
        type: string
        default: ""
      gpu-python:
        description: An existing environment's Python on those machines.
        type: string
        default: ""
      shards:
        description: How many runners compile each job's files, from 1 to 64.
        type: number
        default: 1
      split-torch:
        description: Give each torch version jobs of its own, for CUDA files that must compile anew for each.
        type: boolean
        default: false
      deadline:
        description: When a job stops compiling and hands over to the next.
        type: string
        default: 5h15m
      timeout-minutes:
        description: A job's time limit. Keep it above the deadline, with room for set-up.
        type: number
        default: 360
      cache-size:
        description: How much of the store a run keeps for the next without a remote-cache, or 0.
        type: string
        default: 4G
      remote-cache:
        description: The address of a shared store.
        type: string
        default: ""
      s3-endpoint:
        description: The server of an s3:// store, if not Amazon's.
        type: string
        default: ""
      s3-region:
        description: The region of an s3:// store.
        type: string
        default: ""
      tag:
        description: The release to publish to. By default, the tag that started the run, if any.
        type: string
        default: ""
      prerelease:
        description: Mark a new release as a pre-release.
        type: boolean
        default: false
      require:
        description: The lowest state that is published. It is verified by default, or else tested or audited.
        type: string
        default: ""
      allow-unverified:
        description: Also publish wheels that no GPU ran.
        type: boolean
        default: false
      require-all:
        description: Leave the release a draft while a cell has no wheel.
        type: boolean
        default: true
      attest:
        description: Attest the wheels' provenance. Private repositories need Enterprise Cloud.
        type: boolean
        default: true
      pages:
        description: Deploy the index to GitHub Pages. Otherwise it is the artifact `site`.
        type: boolean
        default: true
      index-url:
        description: Where the index is served, if not by Pages.
        type: string
        default: ""
      skip-published:
        description: Build only the cells that the index lacks for this commit.
        type: boolean
        default: false
      rebuild-index:
        description: Build nothing, and write the index anew from the releases alone.
        type: boolean
        default: false
    secrets:
      git-token:
        description: Reads a private source repository.
      ssh-key:
        description: The private key with which gpu-hosts are reached.
      submodules-token:
        description: Reads the calling repository and its private submodules.
      wheelmatrix-token:
        description: Reads a private copy of wheelmatrix.
      remote-token:
        description: The bearer token of an HTTP store.
      aws-access-key-id:
        description: For an S3 store.
      aws-secret-access-key:
        description: For an S3 store.

permissions: {}

defaults:
  run:
    shell: bash

env:
  TAG: ${{ !inputs.rebuild-index && (inputs.tag || (github.ref_type == 'tag' && github.ref_name)) || '' }}
  MATRIX: ${{ inputs.matrix }}
  ONLY: ${{ inputs.only }}
  SOURCE: ${{ inputs.source }}

jobs:
  program:
    name: Pack wheelmatrix
    runs-on: ubuntu-24.04
    # An older glibc, so that the archive runs on more GPU hosts.
    container: ubuntu:22.04
    timeout-minutes: 20
    permissions:
      contents: read
    outputs: &packed
      artifact: ${{ steps.upload.outputs.artifact-id }}
    steps:
      - &check-out-wheelmatrix
        name: Check out wheelmatrix
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          # This file's own commit. actionlint does not know these members of `job` by name.
          repository: ${{ fromJSON(toJSON(job)).workflow_repository }}
          ref: ${{ fromJSON(toJSON(job)).workflow_sha }}
          path: wheelmatrix
          token: ${{ secrets.wheelmatrix-token || github.token }}
          persist-credentials: false
      - &pack
        name: Pack
        working-directory: wheelmatrix
        run: |
          command -v make || scripts/install-packages.sh make
          make -j"$(nproc)" dist
      - id: upload
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: wheelmatrix
          path: wheelmatrix/build/wheelmatrix-*.tar.gz
          overwrite: true

  plan:
    name: Plan
    needs: program
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
      pages: read # to learn the index's address
    outputs:
      jobs: ${{ steps.plan.outputs.jobs || '[]' }}
      systems: ${{ steps.plan.outputs.systems || '[]' }}
      shards: ${{ steps.plan.outputs.shards }}
      faulty: ${{ steps.plan.outputs.faulty }}
      batches: ${{ steps.plan.outputs.batches }}
      keeping: ${{ steps.keeping.outputs.keeping || '{}' }}
      index: ${{ inputs.index-url || steps.pages.outputs.base_url }}
      publishing: ${{ env.TAG != '' }}
    steps:
      - &check-out-project
        name: Check out the project
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        env:
          # Git for Windows would change line endings, and with them the digests of sources and patches.
          GIT_CONFIG_COUNT: 2
          GIT_CONFIG_KEY_0: core.autocrlf
          GIT_CONFIG_VALUE_0: "false"
          GIT_CONFIG_KEY_1: core.longpaths
          GIT_CONFIG_VALUE_1: "true"
        with:
          path: project
          submodules: recursive
          token: ${{ secrets.submodules-token || github.token }}
          persist-credentials: false
      - *check-out-wheelmatrix
      - &fetch-program
        name: Fetch the program
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          # By id, since a later job could replace it by name.
          artifact-ids: ${{ needs.program.outputs.artifact }}
          path: archives
      - &install
        uses: ./wheelmatrix # zizmor: ignore[self-repository] actionlint refuses $/
        with:
          archives: archives
      - id: pages
        if: inputs.pages && inputs.index-url == '' && (env.TAG != '' || inputs.skip-published || inputs.rebuild-index)
        uses: actions/configure-pages@45bfe0192ca1faeb007ade9deae92b16b8254a0d # v6.0.0
      - name: Plan
        id: plan
        if: ${{ !inputs.rebuild-index }}
        working-directory: project
        env:
          RUNNERS: ${{ inputs.runners }}
          GPU_RUNNERS: ${{ inputs.gpu-runners }}
          GPU_HOSTS: ${{ inputs.gpu-hosts }}
          GPU_HOST_KEYS: ${{ inputs.gpu-host-keys }}
          HAS_SSH_KEY: ${{ secrets.ssh-key != '' }}
          REQUIRE: ${{ inputs.require }}
          REQUIRE_ALL: ${{ inputs.require-all }}
          SHARDS: ${{ inputs.shards }}
          SPLIT_TORCH: ${{ inputs.split-torch }}
          PUBLISHING: ${{ env.TAG != '' }}
          ALLOW_UNVERIFIED: ${{ inputs.allow-unverified }}
          SKIP_PUBLISHED: ${{ inputs.skip-published }}
          INDEX: ${{ inputs.index-url || steps.pages.outputs.base_url }}
          WHEELMATRIX_GIT_TOKEN: ${{ secrets.git-token }}
        run: '"$GITHUB_WORKSPACE/wheelmatrix/scripts/github/plan.sh"'
      - name: Find the stores of earlier runs
        id: keeping
        if: ${{ !inputs.rebuild-index }}
        env:
          GH_TOKEN: ${{ github.token }}
          PLAN: ${{ runner.temp }}/plan.github
          CACHE_SIZE: ${{ inputs.cache-size }}
          REMOTE_CACHE: ${{ inputs.remote-cache }}
          VISIBILITY: ${{ github.event.repository.visibility }}
        run: wheelmatrix/scripts/github/keeping.sh

  # The other recipes go on, but the run must not pass.
  mistakes:
    name: Report faulty recipes
    needs: plan
    if: needs.plan.outputs.faulty == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions: {}
    steps:
      - run: |
          echo "::error::A recipe has a mistake, and was left out. The job Plan names it."
          exit 1

  preflight:
    name: Try publishing
    needs: [program, plan]
    if: needs.plan.outputs.publishing == 'true' && needs.plan.outputs.jobs != '[]'
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # Another run of the tag must not take this job's draft for its own.
    concurrency: &one-for-each-tag
      group: wheelmatrix-release-${{ inputs.tag || github.ref_name }}
      queue: max
    permissions:
      contents: write # to make a draft and remove it
      id-token: write # to sign
      attestations: write # to store an attestation
      artifact-metadata: write # to store its record
    steps:
      - *check-out-project
      - *check-out-wheelmatrix
      - *fetch-program
      - *install
      - name: Try the release and the index
        working-directory: project
        env:
          GH_TOKEN: ${{ github.token }}
          INDEX: ${{ needs.plan.outputs.index }}
          PAGES: ${{ inputs.pages }}
          WHEELMATRIX_GIT_TOKEN: ${{ secrets.git-token }}
        run: ../wheelmatrix/scripts/github/preflight.sh
      - name: Try the GPU hosts
        if: inputs.gpu-hosts != ''
        env:
          GPU_HOSTS: ${{ inputs.gpu-hosts }}
          GPU_HOST_KEYS: ${{ inputs.gpu-host-keys }}
          SSH_KEY: ${{ secrets.ssh-key }}
        run: wheelmatrix/scripts/github/verify-on.sh --preflight
      # No API tells whether the owner's plan lets a private repository attest.
      - name: Try attesting, on the program
        id: attest
        if: inputs.attest && github.event.repository.private
        uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-path: archives/*.tar.gz
          show-summary: false
      - name: Name the cure
        if: ${{ !cancelled() && steps.attest.outcome == 'failure' }}
        run: echo "::error::A private repository needs Enterprise Cloud to attest. Without it, set the input attest to false."

  arm:
    name: Pack wheelmatrix for aarch64
    needs: plan
    if: contains(fromJSON(needs.plan.outputs.systems), 'linux-aarch64')
    runs-on: ubuntu-24.04-arm
    container: ubuntu:22.04
    timeout-minutes: 20
    permissions:
      contents: read
    outputs: *packed
    steps:
      - *check-out-wheelmatrix
      - *pack
      - id: upload
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: wheelmatrix-aarch64
          path: wheelmatrix/build/wheelmatrix-*.tar.gz
          overwrite: true

  windows:
    name: Pack wheelmatrix for Windows
    needs: plan
    if: contains(fromJSON(needs.plan.outputs.systems), 'windows-x86_64')
    runs-on: ubuntu-24.04
    # Some libraries are built from this system's source packages.
    container: debian:12
    timeout-minutes: 30
    permissions:
      contents: read
    outputs: *packed
    steps:
      - *check-out-wheelmatrix
      - name: Pack
        working-directory: wheelmatrix
        run: |
          command -v make || scripts/install-packages.sh make
          make -j"$(nproc)" windows
      - id: upload
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: wheelmatrix-windows
          path: wheelmatrix/build/windows/wheelmatrix-*.zip
          overwrite: true

  compile:
    name: Compile ${{ matrix.job.name }} (${{ matrix.shard }}/${{ inputs.shards }})
    needs: [program, plan, preflight, arm, windows]
    if: >-
      ${{ !cancelled() && needs.plan.result == 'success'
      && (needs.preflight.result == 'success' || needs.preflight.result == 'skipped')
      && inputs.shards > 1 && needs.plan.outputs.jobs != '[]' }}
    strategy:
      fail-fast: false
      matrix:
        job: ${{ fromJSON(needs.plan.outputs.jobs) }}
        shard: ${{ fromJSON(needs.plan.outputs.shards) }}
    permissions:
      contents: read
    uses: ./.github/workflows/wheels-rounds.yml # zizmor: ignore[self-repository] actionlint refuses $/
    with:
      settings: ${{ toJSON(inputs) }}
      job: ${{ toJSON(matrix.job) }}
      keeping: ${{ needs.plan.outputs.keeping }}
      program: >-
        ${{ matrix.job.os == 'windows-x86_64' && needs.windows.outputs.artifact
        || matrix.job.os == 'linux-aarch64' && needs.arm.outputs.artifact
        || needs.program.outputs.artifact }}
      shard: ${{ matrix.shard }}
    secrets: &secrets
      git-token: ${{ secrets.git-token }}
      submodules-token: ${{ secrets.submodules-token }}
      wheelmatrix-token: ${{ secrets.wheelmatrix-token }}
      remote-token: ${{ secrets.remote-token }}
      aws-access-key-id: ${{ secrets.aws-access-key-id }}
      aws-secret-access-key: ${{ secrets.aws-secret-access-key }}

  # It compiles whatever the shards have not, so it also runs after a shard has failed.
  assemble:
    name: Build ${{ matrix.job.name }}
    needs: [program, plan, preflight, arm, windows, compile]
    if: >-
      ${{ !cancelled() && needs.plan.result == 'success'
      && (needs.preflight.result == 'success' || needs.preflight.result == 'skipped')
      && needs.plan.outputs.jobs != '[]' }}
    strategy:
      fail-fast: false
      matrix:
        job: ${{ fromJSON(needs.plan.outputs.jobs) }}
    permissions:
      contents: read
    uses: ./.github/workflows/wheels-rounds.yml # zizmor: ignore[self-repository] actionlint refuses $/
    with:
      settings: ${{ toJSON(inputs) }}
      job: ${{ toJSON(matrix.job) }}
      keeping: ${{ needs.plan.outputs.keeping }}
      program: >-
        ${{ matrix.job.os == 'windows-x86_64' && needs.windows.outputs.artifact
        || matrix.job.os == 'linux-aarch64' && needs.arm.outputs.artifact
        || needs.program.outputs.artifact }}
    secrets: *secrets

  verify:
    name: Verify
    needs: [program, arm, windows, assemble]
    if: ${{ !cancelled() && needs.assemble.result != 'skipped' && toJSON(fromJSON(inputs.gpu-runners)) != '[]' }}
    strategy:
      fail-fast: false
      matrix:
        runner: ${{ fromJSON(inputs.gpu-runners) }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: ${{ inputs.timeout-minutes }}
    permissions:
      contents: read
    steps:
      # A self-hosted runner keeps its workspace from run to run.
      - name: Clear earlier runs
        run: rm -rf archives wheelhouse verify.txt
      - *check-out-project
      - *check-out-wheelmatrix
      - name: Fetch the program
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          artifact-ids: >-
            ${{ runner.os == 'Windows' && needs.windows.outputs.artifact
            || runner.arch == 'ARM64' && needs.arm.outputs.artifact
            || needs.program.outputs.artifact }}
          path: archives
      - &install-with-room
        uses: ./wheelmatrix # zizmor: ignore[self-repository] actionlint refuses $/
        with:
          archives: archives
          make-room: true
      - &fetch-wheels
        name: Fetch the wheels
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: wheels-*
          merge-multiple: true
          path: wheelhouse
      - name: Verify
        working-directory: project
        env:
          WHEELMATRIX_GIT_TOKEN: ${{ secrets.git-token }}
        run: |
          # shellcheck source=/dev/null
          . ../wheelmatrix/scripts/github/flags.sh
          flag_each only "$ONLY"
          flag source "$SOURCE"
          fenced wheelmatrix verify --out=../wheelhouse "${flags[@]}" -- "$MATRIX" | tee ../verify.txt
      - &sum-up
        name: Sum up
        if: ${{ !cancelled() }}
        run: test ! -f verify.txt || sed -n '/^::/d; 1,2000s/^/    /p' verify.txt >>"$GITHUB_STEP_SUMMARY"
      # Also after a failure: its record is what keeps the wheel out of the release.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: records-${{ strategy.job-index }}-${{ github.run_attempt }}
          path: wheelhouse/records

  verify-on:
    name: Verify over ssh
    needs: [program, assemble]
    if: ${{ !cancelled() && needs.assemble.result != 'skipped' && inputs.gpu-hosts != '' }}
    runs-on: ubuntu-24.04
    timeout-minutes: ${{ inputs.timeout-minutes }}
    permissions:
      contents: read
    steps:
      - *check-out-project
      - *check-out-wheelmatrix
      - *fetch-program
      - *install-with-room
      - *fetch-wheels
      - name: Verify
        working-directory: project
        env:
          GPU_HOSTS: ${{ inputs.gpu-hosts }}
          GPU_HOST_KEYS: ${{ inputs.gpu-host-keys }}
          GPU_PYTHON: ${{ inputs.gpu-python }}
          SSH_KEY: ${{ secrets.ssh-key }}
          WHEELMATRIX_GIT_TOKEN: ${{ secrets.git-token }}
        run: '"$GITHUB_WORKSPACE/wheelmatrix/scripts/github/verify-on.sh" | tee ../verify.txt'
      - *sum-up
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: records-ssh-${{ github.run_attempt }}
          path: wheelhouse/records

  attest:
    name: Attest
    needs: [plan, assemble]
    if: ${{ !cancelled() && inputs.attest && needs.plan.outputs.publishing == 'true' && needs.assemble.result != 'skipped' }}
    strategy:
      fail-fast: false
      matrix:
        batch: ${{ fromJSON(needs.plan.outputs.batches) }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
      id-token: write # to sign
      attestations: write # to store the attestations
      artifact-metadata: write # to store their records
    steps:
      - *check-out-wheelmatrix
      - name: Make room
        run: wheelmatrix/scripts/github/make-room.sh
      - *fetch-wheels
      - name: Keep this job's share
        env:
          BATCH: ${{ matrix.batch }}
          BATCHES: ${{ strategy.job-total }}
        run: |
          place=0
          for wheel in wheelhouse/*.whl; do
            ((place++ % BATCHES == BATCH)) || rm -- "$wheel"
          done
      - uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-path: wheelhouse/*.whl
      # The signer is this file, not the caller's, and gh looks for it in --repo unless it is told.
      - name: Say how to verify
        env:
          SIGNER: ${{ fromJSON(toJSON(job)).workflow_repository }}
        run: echo "    gh attestation verify WHEEL --repo $GITHUB_REPOSITORY --signer-repo $SIGNER" >>"$GITHUB_STEP_SUMMARY"

  publish:
    name: Publish
    needs: [program, plan, assemble, verify, verify-on, attest]
    if: >-
      ${{ !cancelled() && needs.plan.outputs.publishing == 'true' && needs.assemble.result != 'skipped'
      && (needs.attest.result == 'success' || needs.attest.result == 'skipped') }}
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    concurrency: *one-for-each-tag
    permissions:
      contents: write # to make the release
    outputs:
      public: ${{ steps.publish.outputs.public }}
    steps:
      - *check-out-project
      - *check-out-wheelmatrix
      - *fetch-program
      - *install-with-room
      - *fetch-wheels
      - name: Fetch the GPU runs
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: records-*
          merge-multiple: true
          path: wheelhouse/records
      - name: Publish
        id: publish
        working-directory: project
        env:
          GH_TOKEN: ${{ github.token }}
          INDEX: ${{ needs.plan.outputs.index }}
          PRERELEASE: ${{ inputs.prerelease }}
          ALLOW_UNVERIFIED: ${{ inputs.allow-unverified }}
          REQUIRE: ${{ inputs.require }}
          REQUIRE_ALL: ${{ inputs.require-all }}
        run: |
          # shellcheck source=/dev/null
          . ../wheelmatrix/scripts/github/flags.sh
          flag tag "$TAG"
          flag target "$GITHUB_SHA"
          flag_each only "$ONLY"
          flag source "$SOURCE"
          flag previous "$INDEX"
          flag_if prerelease "$PRERELEASE"
          flag require "$REQUIRE"
          flag_if allow-unverified "$ALLOW_UNVERIFIED"
          flag_if require-all "$REQUIRE_ALL"
          status=0
          fenced wheelmatrix publish --out=../wheelhouse "${flags[@]}" -- "$MATRIX" || status=$?
          if [ -f ../wheelhouse/published.json ]; then
            echo "public=true" >>"$GITHUB_OUTPUT"
          fi
          exit "$status"
      - if: ${{ !cancelled() && steps.publish.outputs.public == 'true' }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: published
          path: wheelhouse/published.json
          overwrite: true

  index:
    name: Write the index
    needs: [program, plan, publish]
    if: >-
      ${{ !cancelled() && needs.plan.result == 'success'
      && (needs.publish.outputs.public == 'true' || inputs.rebuild-index) }}
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    # Each index is merged from the one before, so reading and deploying it take turns. Without
    # `queue`, a third job would cancel the second.
    concurrency:
      group: wheelmatrix-index
      queue: max
    environment:
      name: ${{ inputs.pages && 'github-pages' || 'index' }}
      url: ${{ needs.plan.outputs.index }}
    permissions:
      contents: write # to make a commit that names a second deployment
      pages: write # to deploy
      id-token: write # to prove to Pages which workflow deploys
    steps:
      - *check-out-wheelmatrix
      - *fetch-program
      - *install
      - if: ${{ !inputs.rebuild-index }}
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: published
          path: wheelhouse
      - name: Write the index
        env:
          GH_TOKEN: ${{ github.token }}
          REBUILD: ${{ inputs.rebuild-index }}
          INDEX: ${{ needs.plan.outputs.index }}
        run: |
          # shellcheck source=/dev/null
          . wheelmatrix/scripts/github/flags.sh
          if [ "$REBUILD" != true ]; then
            flags+=(wheelhouse --published)
            flag previous "$INDEX"
          fi
          fenced wheelmatrix index --releases="$GITHUB_REPOSITORY" --out=site "${flags[@]}"
      - if: ${{ !inputs.pages }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: site
          path: site
          overwrite: true
      - id: upload
        if: inputs.pages
        uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        with:
          name: pages-${{ github.run_attempt }}
          path: site
      - if: inputs.pages
        uses: actions/deploy-pages@cd2ce8fcbc39b97be8ca5fce6e763baed58fa128 # v5.0.0
        with:
          artifact_name: pages-${{ github.run_attempt }}
      - name: Read the index back
        if: inputs.pages
        env:
          GH_TOKEN: ${{ github.token }}
          INDEX: ${{ needs.plan.outputs.index }}
          ARTIFACT: ${{ steps.upload.outputs.artifact_id }}
        run: wheelmatrix/scripts/github/read-back.sh
