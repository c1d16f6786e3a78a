# Releases wheelmatrix itself: an archive and a wheel for each platform, on a tag such as v0.1.0.
name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  pack:
    name: Pack
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    # The oldest system that builds it, since the archive needs that system's glibc.
    container: ubuntu:22.04
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Pack
        env: &home
          # What `wheelmatrix init` writes into callers' workflows.
          WHEELMATRIX_HOME: ${{ github.repository }}@${{ github.sha }}
        run: |
          command -v make || scripts/install-packages.sh make
          make -j"$(nproc)" dist wheel
      - name: Check that the tag is the program's version
        run: test "$(build/wheelmatrix --version)" = "wheelmatrix ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: archive-${{ matrix.runner }}
          path: |
            build/wheelmatrix-*.tar.gz
            build/packages/*
          if-no-files-found: error

  windows:
    name: Pack for Windows
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Pack
        env: *home
        run: scripts/install-packages.sh make && make -j"$(nproc)" windows wheel-windows sdist
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: archive-windows
          path: |
            build/windows/wheelmatrix-*.zip
            build/packages/*
          if-no-files-found: error

  release:
    name: Release
    needs: [pack, windows]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write # to make the release
      id-token: write # to sign
      attestations: write # to store the attestations
      artifact-metadata: write # to store their records
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: archive-*
          merge-multiple: true
      # An artifact keeps the folders that tell its files apart.
      - run: mv packages/* windows/* .
      - uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-path: wheelmatrix-*
      - name: Release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum wheelmatrix-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes wheelmatrix-* SHA256SUMS
