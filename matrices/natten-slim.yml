# natten's kernels for Hopper in two dimensions: bfloat16, head dimension 64, not causal.
extends: natten.yml
name: natten-slim
label: cu{cuda_number}.torch{torch}.slim.{revision}
patches:
  - ../patches/natten/slim.patch
  - {path: setup.py, replace: float(arch), with: float(arch.rstrip("a"))}
  - {path: setup.py, replace: multiprocessing.cpu_count() // 4, with: 'int(os.environ["MAX_JOBS"])'}
  - {path: csrc/CMakeLists.txt, replace: CXX_STD "17", with: CXX_STD "20", when: {torch: ">=2.12"}}
matrix:
  arch: 9.0a
verify:
  checks: checks/natten_slim.py
