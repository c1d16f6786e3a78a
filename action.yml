name: wheelmatrix
description: Puts wheelmatrix on the PATH and, given a matrix file, builds its wheels.

inputs:
  matrix:
    description: The matrix file, or a folder of them. Without it, the action only installs.
    default: ""
  working-directory:
    description: The folder that relative paths start from.
    default: .
  out:
    description: The folder for the wheels, their records and their logs.
    default: wheelhouse
  only:
    description: Globs of the cell ids to build, between spaces or lines.
    default: ""
  source:
    description: PATH_OR_URL[@COMMIT], in place of the matrix file's source.
    default: ""
  shard:
    description: I/N, to compile a share of the files and make no wheel.
    default: ""
  memory:
    description: The memory budget, such as 12G. By default, what the runner has free.
    default: ""
  deadline:
    description: When to stop cleanly, such as 5h15m.
    default: ""
  allow-stop:
    description: With "true", reaching the deadline sets the output `stopped` and does not fail.
    default: "false"
  remote-cache:
    description: The address of a shared store. Pull requests only read it.
    default: ""
  import-stores:
    description: A folder of exported stores to start from. They are removed once imported.
    default: ""
  export-store:
    description: Where to export the store if another job must go on from it.
    default: ""
  kept-stores:
    description: A folder of stores from earlier runs. They are removed, and a damaged one is skipped.
    default: ""
  keep-size:
    description: With kept-stores, prunes the store to this size in the end and exports it there as kept.store.
    default: ""
  make-room:
    description: With "true", removes SDKs from GitHub's own Linux runners until 40 GiB are free.
    default: "false"
  archives:
    description: >-
      A folder with archives from `make dist` or `make windows`. Where none runs on this machine,
      the action compiles wheelmatrix from its own source or, on Windows, downloads its release.
    default: ""

outputs:
  stopped:
    description: Is "true" when the build reached its deadline.
    value: ${{ steps.build.outputs.stopped }}
  exported:
    description: Is "true" when the store was exported.
    value: ${{ steps.build.outputs.exported }}
  kept:
    description: Is "true" when kept.store was written.
    value: ${{ steps.build.outputs.kept }}

runs:
  using: composite
  steps:
    - name: Make room
      if: inputs.make-room == 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/github/make-room.sh"'
    - name: Install wheelmatrix
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARCHIVES: ${{ inputs.archives }}
        REPOSITORY: ${{ github.action_repository }}
      run: '"$GITHUB_ACTION_PATH/scripts/github/install.sh"'
    - name: Build
      id: build
      if: inputs.matrix != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        MATRIX: ${{ inputs.matrix }}
        OUT: ${{ inputs.out }}
        ONLY: ${{ inputs.only }}
        SOURCE: ${{ inputs.source }}
        SHARD: ${{ inputs.shard }}
        MEMORY: ${{ inputs.memory }}
        DEADLINE: ${{ inputs.deadline }}
        ALLOW_STOP: ${{ inputs.allow-stop }}
        REMOTE_CACHE: ${{ inputs.remote-cache }}
        IMPORT_STORES: ${{ inputs.import-stores }}
        EXPORT_STORE: ${{ inputs.export-store }}
        KEPT_STORES: ${{ inputs.kept-stores }}
        KEEP_SIZE: ${{ inputs.keep-size }}
      run: '"$GITHUB_ACTION_PATH/scripts/github/build.sh"'
