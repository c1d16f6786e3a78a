# xformers 0.0.35 compiles 2:4 sparsity kernels and no attention kernel; 0.0.36 compiles nothing.
# It needs torch 2.10 or later. One wheel serves every Python from 3.9, and every torch of the matrix.
extends: _defaults.yml
name: xformers
source:
  pypi: xformers==0.0.35
  sha256: f7fc183a58e4bf0e2ae339a18fb1b1d4a37854c0f2545b4f360fef001646ab76
patches:
  - {file: ../patches/xformers/cxx20.patch, when: {torch: ">=2.12"}}
matrix:
  python: 3.12
  arch:
    - [8.0, 9.0a]
build:
  glibc: 2.28
  torch-abi: stable
  requires: [numpy]
  env: {XFORMERS_BUILD_TYPE: Release}
  only-for: {xformers/csrc/sparse24/sparse24_gemm_sm90.cu: [9.0a]}
verify:
  requires: [numpy]
  # When its library does not load, xformers only warns. The operators show that it did.
  modules: [xformers, xformers.ops]
  operators:
    - xformers::sparse24_largest_mask_2d
    - xformers::sparse24_sparsify_both_ways
    - xformers::sparse24_apply
    - xformers::sparse24_apply_dense_output
    - xformers::sparseNM_dense
    - xformers::_sparse24_gemm
    - xformers::_sparse24_sm90_cutlass_compress
    - xformers::_sparse24_fp8_sm90_cutlass_gemm
  checks: checks/xformers_sparsity.py
