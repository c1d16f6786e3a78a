# gsplat without its rasterizers for more than 33 channels.
extends: gsplat.yml
name: gsplat-slim
label: cu{cuda_number}.torch{torch}.slim.{revision}
patches:
  - ../patches/gsplat/slim.patch
  - {path: setup.py, replace: -std=c++17, with: -std=c++20, when: {torch: ">=2.12"}}
matrix:
  arch: 9.0
