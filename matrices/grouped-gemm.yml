# The products of a mixture of experts, each expert with its own number of tokens.
extends: _defaults.yml
name: grouped-gemm
source:
  pypi: grouped-gemm==0.3.0
  sha256: f0555da33a975610e9160f52449082c5e699525524581a0e5f990b14b02676a3
patches:
  # It builds with the setuptools of the other recipes.
  - {path: pyproject.toml, replace: setuptools < 81.0.0, with: setuptools}
  - {path: setup.py, replace: '"-std=c++17"', with: '"-std=c++20"', when: {torch: ">=2.12"}}
matrix:
  arch: [8.0, 9.0]
build:
  glibc: 2.28
  env:
    # Without it, the package calls cuBLAS once for each expert and has no kernel of its own.
    GROUPED_GEMM_CUTLASS: "1"
verify:
  modules: [grouped_gemm_backend, grouped_gemm]
  checks: checks/grouped_gemm_kernels.py
