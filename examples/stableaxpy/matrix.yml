# One wheel, built against torch 2.11, serves both cells.
name: stableaxpy
source:
  path: .
matrix:
  python: 3.12
  torch: [2.11, 2.12]
  cuda: 13.0
  arch:
    - [8.0, 9.0]
build:
  torch-abi: stable
verify:
  modules: [stableaxpy._C]
  operators: [stableaxpy::axpy]
  checks: checks.py
