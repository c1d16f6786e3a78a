# FlashAttention 2 with a mask and a trainable bias, in 288 CUDA files.
extends: _defaults.yml
name: flash-sparse-attn
source:
  pypi: flash-sparse-attn==1.2.4
  sha256: 3ef5511bf3530479e78cef4209106130bff5ad8a037df9d618fcafdf3978b209
update: "<2"
patches:
  - ../patches/flash-sparse-attn/block-loads.patch
  # A newer Triton refuses this autotuning key, which names no argument, when it is imported.
  - {path: flash_sparse_attn/flash_sparse_attn_triton.py, replace: '"HAS_INDICE",', with: ""}
  - {path: setup.py, replace: c++17, with: c++20, when: {torch: ">=2.12"}}
matrix:
  arch: [8.0, 9.0]
build:
  glibc: 2.28
  env:
    # Anything but exactly TRUE, and setup.py downloads a prebuilt wheel.
    FLASH_SPARSE_ATTENTION_FORCE_BUILD: "TRUE"
    # It skips the targets that it does not know. With none of its own, torch gives the cell's.
    FLASH_SPARSE_ATTENTION_CUDA_ARCHS: none
verify:
  requires: [packaging]
  modules: [flash_sparse_attn_cuda, flash_sparse_attn.flash_sparse_attn_interface]
  checks: checks/flash_sparse_full.py
