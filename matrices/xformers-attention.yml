# xformers 0.0.34, the last release that compiles FlashAttention 3 for memory_efficient_attention.
# Its wheel serves every Python from 3.9, and it needs torch 2.10 or later.
extends: _defaults.yml
name: xformers-attention
source:
  pypi: xformers==0.0.34
  sha256: 716bd9ffe61f46c2cc0536abf8b8c43ec594bea47a49394ea5cfa417e9de6a6f
update: false
patches:
  - ../patches/xformers/flash3-features.patch
  - {path: setup.py, replace: c++17, with: c++20, when: {torch: ">=2.12"}}
matrix:
  python: 3.12
  arch: 9.0a
build:
  glibc: 2.28
  requires: [numpy]
  env: {XFORMERS_BUILD_TYPE: Release}
verify:
  requires: [numpy]
  modules: [xformers.flash_attn_3._C, xformers.ops]
  operators: [flash_attn_3::fwd, flash_attn_3::bwd]
  checks: checks/xformers_attention_full.py
