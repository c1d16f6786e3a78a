# The default job: our own small attention extension, for two Pythons.
name: tinyattn
source:
  path: ../examples/tinyattn
patches:
  - ../patches/tinyattn/arch-allowlist.patch
matrix:
  python: [3.11, 3.12]
  torch: 2.11
  cuda: 13.0
  arch:
    - [8.0, 9.0]
verify:
  modules: [tinyattn._C]
  operators: [tinyattn::forward, tinyattn::backward]
  checks: checks/tinyattn.py
