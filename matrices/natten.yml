# Neighbourhood attention in one to three dimensions. setup.py generates the kernels and runs CMake.
extends: _defaults.yml
name: natten
source:
  pypi: natten==0.21.7
  sha256: 8417236b74db079b2d23899ec8f77514fb2dc73d4bbd6b346a45b6967fc05ffb
patches:
  # It reads 9.0 and compiles for 9.0a, which is how the cell must name that target.
  - {path: setup.py, replace: float(arch), with: float(arch.rstrip("a"))}
  - {path: setup.py, replace: multiprocessing.cpu_count() // 4, with: 'int(os.environ["MAX_JOBS"])'}
  - {path: csrc/CMakeLists.txt, replace: CXX_STD "17", with: CXX_STD "20", when: {torch: ">=2.12"}}
matrix:
  arch: [8.0, 9.0a]
build:
  glibc: 2.28
  requires: [cmake]
  env:
    NATTEN_CUDA_ARCH: "{arch_list}"
    CMAKE_GENERATOR: Ninja
verify:
  modules: [natten.libnatten]
  checks: checks/natten_full.py
