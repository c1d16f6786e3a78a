# llama.cpp's Python bindings with CUDA on: CMake through scikit-build-core, and no torch.
# One wheel serves every Python.
extends: _defaults.yml
name: llama-cpp-python
source:
  pypi: llama-cpp-python==0.3.38
  sha256: 0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f
patches:
  # The package never loads the library that llama.cpp's command-line tools share.
  - {path: CMakeLists.txt, replace: LLAMA_BUILD_COMMON ON, with: LLAMA_BUILD_COMMON OFF}
  - ../patches/llama-cpp-python/no-mmq.patch
label: cu{cuda_number}.{arch_label}.core.{revision}
matrix:
  python: 3.12
  torch: none
  cuda: 13.0
  exclude:
  arch: 9.0
build:
  glibc: 2.28
  requires: ["nvidia-nvml-dev=={cuda}.*"]  # nvml.h, which a small toolkit lacks
  config-settings:
    cmake.define.GGML_CUDA: "ON"
    cmake.define.GGML_NATIVE: "OFF"  # AVX2, and not the build machine's processor
    cmake.define.GGML_CUDA_NCCL: "OFF"
    # For the whole library, remove these three, no-mmq.patch and the label's "core".
    cmake.define.GGML_CUDA_FA: "OFF"
    cmake.define.GGML_CUDA_FA_QUANTS: f16-f16
    cmake.define.LLAVA_BUILD: "OFF"
wheel:
  # Upstream installs each library in two folders, under three names.
  exclude: [include, "lib*", "llama_cpp/lib/*.so.*.*", "llama_cpp/lib/libggml-*.so"]
verify:
  requires: [numpy, diskcache, jinja2, typing-extensions]
  modules: [llama_cpp]
  script: checks/llama_cpp_logits.py
