# Gaussian splatting. Upstream's own wheel on PyPI has no kernels, and compiles them on first use.
extends: _defaults.yml
name: gsplat
source:
  pypi: gsplat==1.5.3
  sha256: 343f080c470e891ba3c697c03bdf0952cb982d1d535fdc24adb23c2cb4fba906
patches:
  - {path: setup.py, replace: -std=c++17, with: -std=c++20, when: {torch: ">=2.12"}}
matrix:
  arch: [8.0, 9.0]
build:
  glibc: 2.28
wheel:
  # The sources are only for compiling on first use.
  exclude: [gsplat/cuda/csrc, gsplat/cuda/include, gsplat/cuda/ext.cpp]
verify:
  requires: [numpy, packaging, rich]
  modules: [gsplat.csrc, gsplat.cuda._backend]
  checks: checks/gsplat_kernels.py
