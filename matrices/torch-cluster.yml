# Neighbour searches, sampling and clustering for graph networks, in nine libraries.
extends: _defaults.yml
name: torch-cluster
source:
  pypi: torch-cluster==1.6.3
  sha256: 78d5a930a5bbd0d8788df8c6d66addd68d6dd292fe3edb401e3dacba26308152
patches:
  - ../patches/torch-cluster/parallel.patch
matrix:
  arch: [8.0, 9.0]
build:
  glibc: 2.28
  env:
    # Its CUDA libraries hold the CPU code too, and are the ones that it loads.
    FORCE_ONLY_CUDA: "1"
verify:
  requires: [scipy]
  modules: [torch_cluster]
  checks: checks/torch_cluster_kernels.py
