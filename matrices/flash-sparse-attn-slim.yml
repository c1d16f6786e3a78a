# flash-sparse-attn for head dimension 64, float16, causal, with both a mask and a bias.
extends: flash-sparse-attn.yml
name: flash-sparse-attn-slim
label: cu{cuda_number}.torch{torch}.slim.{revision}
patches:
  - ../patches/flash-sparse-attn/block-loads.patch
  - ../patches/flash-sparse-attn/slim.patch
  # A newer Triton refuses this autotuning key, which names no argument, when it is imported.
  - {path: flash_sparse_attn/flash_sparse_attn_triton.py, replace: '"HAS_INDICE",', with: ""}
  - {path: setup.py, replace: c++17, with: c++20, when: {torch: ">=2.12"}}
matrix:
  arch: 9.0
verify:
  checks: checks/flash_sparse_slim.py
