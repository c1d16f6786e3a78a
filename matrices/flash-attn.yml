# FlashAttention 2 with all 72 of its CUDA files. docs/catalogue.md has what it costs.
extends: _defaults.yml
name: flash-attn
source:
  pypi: flash-attn==2.8.3.post2
  sha256: d0f9f0b08a986cdeadbffcf5ec8b3a8f514366c68ad1853d3ab061bc83cc340b
patches:
  - ../patches/flash-attn/any-target.patch
  - ../patches/flash-attn/optional-features.patch
  - ../patches/flash-attn/philox-only.patch
  - ../patches/flash-attn/thin-binding.patch
  - {file: ../patches/flash-attn/cxx20.patch, when: {torch: ">=2.12"}}
matrix:
  arch: [8.0, 9.0]
build:
  glibc: 2.28
  ptx-from: 8.0
  requires: [packaging, psutil]
  env:
    # Anything but exactly TRUE, and setup.py downloads a prebuilt wheel.
    FLASH_ATTENTION_FORCE_BUILD: "TRUE"
    # Any of: alibi dropout local softcap uneven_k
    FLASH_ATTN_DISABLE: ""
verify:
  requires: [einops]
  modules: [flash_attn_2_cuda, flash_attn]
  checks: checks/flash_attn_full.py
