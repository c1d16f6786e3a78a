# The default job: our own small attention extension, for two Pythons.
extends: _defaults.yml
name: tinyattn
source:
  path: ../examples/tinyattn
patches:
  - ../patches/tinyattn/arch-allowlist.patch
matrix:
  # One toolkit is enough for a first build.
  cuda: 13.0
  exclude: [{torch: ">=2.15"}]
  arch:
    - [8.0, 9.0]
verify:
  modules: [tinyattn._C]
  operators: [tinyattn::forward, tinyattn::backward]
  checks: checks/tinyattn.py
