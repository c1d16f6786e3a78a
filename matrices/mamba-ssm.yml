# Mamba's selective scan. Mamba-2 and Mamba-3 are written in Triton and TileLang, and need no build.
extends: _defaults.yml
name: mamba-ssm
needs: [causal-conv1d]
source:
  pypi: mamba-ssm==2.3.2.post1
  sha256: 104cc47e9101e5401a675fa2b784f2952b9b037f3b1dd83b5ac544394e95d028
patches:
  - ../patches/mamba-ssm/any-target.patch
  - {path: setup.py, replace: -std=c++17, with: -std=c++20, when: {torch: ">=2.12"}}
matrix:
  arch: [8.0, 9.0]
build:
  glibc: 2.28
  env:
    # Anything but exactly TRUE, and setup.py downloads a prebuilt wheel.
    MAMBA_FORCE_BUILD: "TRUE"
verify:
  requires: [einops, packaging, transformers, triton]
  modules: [selective_scan_cuda, mamba_ssm]
  checks: checks/mamba_full.py
