# One job of wheels.yml, in up to four rounds. A round runs only if the one before it reached its
# deadline, and goes on from that round's store.
name: Wheels in rounds

on:
  workflow_call:
    inputs:
      settings:
        description: The inputs of wheels.yml, as JSON.
        type: string
        required: true
      job:
        description: One job from `wheelmatrix plan --format github`, as JSON.
        type: string
        required: true
      program:
        description: The id of the artifact that holds wheelmatrix for the job's OS.
        type: string
        required: true
      keeping:
        description: How the store is kept between runs, as scripts/github/keeping.sh has decided.
        type: string
        required: true
      shard:
        description: Which share of the files to compile. 0 builds the wheels.
        type: number
        default: 0
    secrets:
      git-token:
        description: Reads a private source repository.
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

permissions:
  contents: read

env:
  NAME: ${{ fromJSON(inputs.job).name }}
  STORE: ${{ fromJSON(inputs.job).store }}
  KEPT: ${{ fromJSON(inputs.keeping).key }}

jobs:
  first:
    name: Round 1
    runs-on: &runner ${{ fromJSON(inputs.job).runner }}
    timeout-minutes: &timeout ${{ fromJSON(inputs.settings).timeout-minutes }}
    outputs: &outputs
      stopped: ${{ steps.build.outputs.stopped }}
    steps: &steps
      # A self-hosted runner keeps its workspace from run to run.
      - name: Clear earlier runs
        shell: bash
        run: rm -rf archives kept stores wheelhouse
      - name: Check out the project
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
      - name: Check out wheelmatrix
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          # This file's own commit. actionlint does not know these members of `job` by name.
          repository: ${{ fromJSON(toJSON(job)).workflow_repository }}
          ref: ${{ fromJSON(toJSON(job)).workflow_sha }}
          path: wheelmatrix
          token: ${{ secrets.wheelmatrix-token || github.token }}
          persist-credentials: false
      - name: Fetch the program
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          artifact-ids: ${{ inputs.program }}
          path: archives
      # A shard takes its own store. The job that builds the wheels takes every shard's.
      - name: Fetch the work so far
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: store-${{ env.NAME }}.${{ inputs.shard || '*' }}
          merge-multiple: true
          path: stores
      # Later rounds have it in the first one's store. A self-hosted runner keeps its own.
      - name: Fetch the store of this branch or the default one
        if: env.KEPT != '' && runner.environment == 'github-hosted' && github.job == 'first'
        uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: kept/kept.store
          key: &key ${{ env.KEPT }}:${{ env.STORE }}:${{ github.run_id }}.${{ github.run_attempt }}
          restore-keys: "${{ env.KEPT }}:${{ env.STORE }}:"
      - name: Fetch the store of the last tag
        if: fromJSON(inputs.keeping).run && runner.environment == 'github-hosted' && github.job == 'first'
        continue-on-error: true
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: ${{ env.KEPT }}-${{ env.STORE }}
          merge-multiple: true
          run-id: ${{ fromJSON(inputs.keeping).run }}
          github-token: ${{ github.token }}
          path: kept/tag
      - id: build
        uses: ./wheelmatrix # zizmor: ignore[self-repository] actionlint refuses $/
        env:
          WHEELMATRIX_GIT_TOKEN: ${{ secrets.git-token }}
          WHEELMATRIX_REMOTE_TOKEN: ${{ secrets.remote-token }}
          AWS_ENDPOINT_URL: ${{ fromJSON(inputs.settings).s3-endpoint }}
          AWS_REGION: ${{ fromJSON(inputs.settings).s3-region }}
          AWS_ACCESS_KEY_ID: ${{ secrets.aws-access-key-id }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.aws-secret-access-key }}
        with:
          working-directory: project
          archives: ../archives
          out: ../wheelhouse
          matrix: ${{ fromJSON(inputs.settings).matrix }}
          source: ${{ fromJSON(inputs.settings).source }}
          only: ${{ join(fromJSON(inputs.job).cells, ' ') }}
          shard: ${{ inputs.shard && format('{0}/{1}', inputs.shard, fromJSON(inputs.settings).shards) || '' }}
          deadline: ${{ fromJSON(inputs.settings).deadline }}
          allow-stop: ${{ github.job != 'fourth' }}
          remote-cache: ${{ fromJSON(inputs.settings).remote-cache }}
          import-stores: ../stores
          export-store: ../stores/${{ inputs.shard }}.store
          kept-stores: ../kept
          keep-size: ${{ inputs.shard == 0 && runner.environment == 'github-hosted' && fromJSON(inputs.keeping).size || '' }}
          make-room: true
      - name: Hand over the store
        if: ${{ !cancelled() && steps.build.outputs.exported == 'true' }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: store-${{ env.NAME }}.${{ inputs.shard }}
          path: stores/${{ inputs.shard }}.store
          compression-level: 0
          retention-days: 7
          overwrite: true
      - name: Keep the wheels and the logs
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ inputs.shard && format('logs-{0}.{1}', env.NAME, inputs.shard) || format('wheels-{0}', env.NAME) }}
          path: wheelhouse
          compression-level: 0
          overwrite: true
      - name: Keep the store for the next run
        if: ${{ !cancelled() && steps.build.outputs.kept == 'true' }}
        uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: kept/kept.store
          key: *key
      # A tag cannot read another tag's cache.
      - name: Keep the store for the next tag
        if: ${{ !cancelled() && steps.build.outputs.kept == 'true' && fromJSON(inputs.keeping).artifact }}
        continue-on-error: true
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ env.KEPT }}-${{ env.STORE }}
          path: kept/kept.store
          compression-level: 0
          overwrite: true

  second:
    name: Round 2
    needs: first
    if: ${{ !cancelled() && needs.first.outputs.stopped == 'true' }}
    runs-on: *runner
    timeout-minutes: *timeout
    outputs: *outputs
    steps: *steps

  third:
    name: Round 3
    needs: second
    if: ${{ !cancelled() && needs.second.outputs.stopped == 'true' }}
    runs-on: *runner
    timeout-minutes: *timeout
    outputs: *outputs
    steps: *steps

  fourth:
    name: Round 4
    needs: third
    if: ${{ !cancelled() && needs.third.outputs.stopped == 'true' }}
    runs-on: *runner
    timeout-minutes: *timeout
    outputs: *outputs
    steps: *steps
