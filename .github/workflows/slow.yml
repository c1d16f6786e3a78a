name: Slow suites

on:
  schedule:
    - cron: "17 3 * * 0"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: slow-${{ github.ref }}

jobs:
  suite:
    name: make ${{ matrix.target }}
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    strategy:
      fail-fast: false
      matrix:
        target:
          - test-slow
          - test-guides
          - test-install
          - test-windows
          - test-aarch64
          - fuzz
          - test-sanitized
          - test-threads
          - test-faults
          - test-edits
          - test-toolchain-faults
          - test-limits
          - test-published
          - test-doctor
          - test-llama
          - test-farm
          - test-reuse
          - test-release
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Make room for torch and the CUDA toolkits
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/local/.ghcup
      # The cross builds take Debian's source and arm64 packages.
      - name: The suite on Debian
        env:
          TARGET: ${{ matrix.target }}
        run: |
          docker run --rm --init --privileged -e TARGET -v "$PWD:/checkout:ro" debian:12 sh -ec '
            cp -r /checkout /project
            cd /project
            scripts/install-packages.sh make
            make -j4 WERROR=-Werror all unit-tests
            make -j4 WERROR=-Werror "$TARGET"'
