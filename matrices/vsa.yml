# Video sparse attention, written with ThunderKittens for Hopper alone. 0.0.4 has no source release.
extends: _defaults.yml
name: vsa
source:
  pypi: vsa==0.0.3
  sha256: 3924941c07ef3242ba5b7525483c78d7f5c0c09cc73966a1b2b4a9714b15c5be
patches:
  # Without this flag, torch gives the cell's target.
  - {path: setup.py, replace: "    cuda_flags.append('-arch=sm_90a')\n", with: ""}
  # The package neither uses pytest nor requires it.
  - {path: vsa/block_sparse_attn_triton.py, replace: "import pytest\n", with: ""}
matrix:
  arch: 9.0a
build:
  glibc: 2.28
verify:
  requires: [triton]
  # vsa itself asks for the GPU when it is imported, so only the checks import it.
  modules: [vsa_cuda]
  checks: checks/vsa_kernels.py
