# FlashAttention 2, cut to what two cores build in minutes: head dimension 64, float16, causal,
# forward and backward. The label says so, since the package's name cannot.
extends: _defaults.yml
name: flash-attn-slim
label: cu{cuda_number}.torch{torch}.slim.{revision}
source:
  pypi: flash-attn==2.8.3
  sha256: 1e71dd64a9e0280e0447b8a0c2541bad4bf6ac65bdeaa2f90e51a9e57de0370d
patches:
  - ../patches/flash-attn/any-target.patch
  - ../patches/flash-attn/optional-features.patch
  - ../patches/flash-attn/slim.patch
  - ../patches/flash-attn/stable-names.patch
  - ../patches/flash-attn/philox-only.patch
  - ../patches/flash-attn/thin-binding.patch
  - {file: ../patches/flash-attn/cxx20.patch, when: {torch: ">=2.12"}}
matrix:
  arch: 9.0
build:
  glibc: 2.28
  ptx-from: 8.0
  requires: [packaging, psutil]
  env:
    # Anything but exactly TRUE, and setup.py downloads a prebuilt wheel.
    FLASH_ATTENTION_FORCE_BUILD: "TRUE"
    FLASH_ATTN_DISABLE: alibi dropout local softcap uneven_k
verify:
  requires: [einops]
  modules: [flash_attn_2_cuda, flash_attn]
  checks: checks/flash_attn_slim.py
