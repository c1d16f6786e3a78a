# FlashAttention 2, cut to what two cores build in minutes: head dimension 64, float16, causal,
# forward and backward. The label says so, since the package's name cannot.
extends: _defaults.yml
name: flash-attn-slim
label: cu{cuda_number}.torch{torch}.slim.{revision}
source:
  pypi: flash-attn==2.8.3.post2
  sha256: d0f9f0b08a986cdeadbffcf5ec8b3a8f514366c68ad1853d3ab061bc83cc340b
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
