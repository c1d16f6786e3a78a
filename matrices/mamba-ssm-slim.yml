# mamba-ssm without its kernels for complex states, which its own modules do not use.
extends: mamba-ssm.yml
name: mamba-ssm-slim
label: cu{cuda_number}.torch{torch}.slim.{revision}
patches:
  - ../patches/mamba-ssm/any-target.patch
  - ../patches/mamba-ssm/slim.patch
  - {path: setup.py, replace: -std=c++17, with: -std=c++20, when: {torch: ">=2.12"}}
matrix:
  arch: 9.0
verify:
  checks: checks/mamba_slim.py
