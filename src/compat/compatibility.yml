# What fits with what. docs/matrix.md explains each field, and how to extend this file.
# From PyTorch's RELEASE.md, build scripts and published wheels, and from NVIDIA's release notes,
# GPU lists and nvcc itself.
format: 1

# `known-as` is shown to people. A name that stands under two SMs is ambiguous.
gpus:
  35: {known-as: K40, names: [K20, K20c, K20m, K20Xm, K40, K40c, K40m, Kepler]}
  37: {known-as: K80, names: [K80, Kepler]}
  50: {known-as: GTX 750, names: [GTX 750, M10, Maxwell]}
  52:
    known-as: GTX 900, M40
    names: [GTX 950, GTX 960, GTX 970, GTX 980, GTX Titan X, M4, M6, M40, M60, Quadro M2000,
            Quadro M4000, Quadro M5000, Quadro M6000, Maxwell]
  53: {known-as: Jetson Nano, names: [Jetson Nano, Jetson TX1]}
  60: {known-as: P100, names: [P100, GP100, Quadro GP100, Pascal]}
  61:
    known-as: GTX 10, P40
    names: [GTX 10, GTX 1050, GTX 1060, GTX 1070, GTX 1080, P4, P6, P40, Titan Xp,
            Titan X (Pascal), GT 1030, MX150, MX250, MX330, MX350, Quadro P400, Quadro P600,
            Quadro P620, Quadro P1000, Quadro P2000, Quadro P2200, Quadro P3200, Quadro P4000,
            Quadro P5000, Quadro P6000, Pascal]
  62: {known-as: Jetson TX2, names: [Jetson TX2]}
  70: {known-as: V100, names: [V100, V100S, GV100, Quadro GV100, Titan V, Volta]}
  72: {known-as: Jetson Xavier, names: [Xavier, AGX Xavier, Xavier NX]}
  75:
    known-as: T4, RTX 20
    names: [T4, T4G, RTX 20, RTX 2060, RTX 2070, RTX 2080, GTX 16, GTX 1630, GTX 1650, GTX 1660,
            Titan RTX, Quadro RTX 4000, Quadro RTX 5000, Quadro RTX 6000, Quadro RTX 8000,
            RTX 4000, RTX 5000, RTX 6000, RTX 8000, Quadro RTX 3000, T400, T500, T550, T600, T1000,
            T1200, Quadro T1000, Quadro T2000, MX450, MX550, Turing]
  80: {known-as: "A100, A30", names: [A100, A100X, A800, A30, A30X, PG506-232, Ampere]}
  86:
    known-as: RTX 30, A10, A40
    names: [RTX 30, RTX 3050, RTX 3060, RTX 3070, RTX 3080, RTX 3090, A2, A10, A10G, A16, A40,
            RTX A2000, RTX A4000, RTX A4500, RTX A5000, RTX A5500, RTX A6000, RTX A400,
            RTX A500, RTX A1000, RTX A3000, RTX 2050, MX570, Ampere]
  87: {known-as: Jetson Orin, names: [Orin, AGX Orin, Orin NX, Orin Nano]}
  89:
    known-as: RTX 40, L4, L40S
    names: [RTX 40, RTX 4050, RTX 4060, RTX 4070, RTX 4080, RTX 4090, L4, L20, L40, L40S,
            RTX 2000 Ada, RTX 4000 Ada, RTX 4500 Ada, RTX 5000 Ada, RTX 5880 Ada, RTX 6000 Ada,
            RTX 4000, RTX 5000, RTX 6000, RTX 500 Ada, RTX 1000 Ada, RTX 2000E Ada,
            RTX 3000 Ada, RTX 3500 Ada, L2, Ada, Ada Lovelace]
  90: {known-as: "H100, H200", names: [H100, H200, H800, H20, GH200, Hopper]}
  100: {known-as: B200, names: [B100, B200, GB200, Blackwell]}
  103: {known-as: B300, names: [B300, GB300, Blackwell Ultra]}
  107: {known-as: Rubin, names: [Rubin]}
  110: {known-as: Jetson Thor, names: [Thor, AGX Thor, T4000, T5000]}
  120:
    known-as: RTX 50, RTX PRO
    names: [RTX 50, RTX 5050, RTX 5060, RTX 5070, RTX 5080, RTX 5090, RTX PRO 2000, RTX PRO 4000,
            RTX PRO 4500, RTX PRO 5000, RTX PRO 6000, RTX PRO Blackwell, RTX PRO 2000 Blackwell,
            RTX PRO 4000 Blackwell, RTX PRO 4500 Blackwell, RTX PRO 5000 Blackwell,
            RTX PRO 6000 Blackwell, RTX PRO 500 Blackwell, RTX PRO 1000 Blackwell,
            RTX PRO 3000 Blackwell, RTX 6000, Blackwell]
  121: {known-as: DGX Spark, names: [GB10, DGX Spark]}

# Jetson parts share a major number with desktop GPUs, but need SASS of their own.
jetson-targets: [53, 62, 72, 87, 101]

compression-drivers:
  zstd: 550.54.14

# CUDA X.Y writes PTX ISA (X - 4).Y, with these exceptions.
ptx-isa: {10.2: 6.5, 12.6: 8.5, 12.8: 8.7, 12.9: 8.8}

cuda:
  10.2:
    targets: [30, 32, 35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75]
    sass-driver: 440.33
    sass-driver-windows: 441.22
    ptx-driver: 440.33
  11.3: &cuda11-3
    targets: [35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86]
    sass-driver: 450.80.02
    sass-driver-windows: 452.39
    ptx-driver: 465.19.01
  11.4: &cuda11-4
    <<: *cuda11-3
    targets: [35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87]
    ptx-driver: 470.42.01
    redistrib: 11.4.4
  11.5: {<<: *cuda11-4, ptx-driver: 495.29.05, redistrib: 11.5.2}
  11.6: {<<: *cuda11-4, ptx-driver: 510.39.01, redistrib: 11.6.2}
  11.7: {<<: *cuda11-4, ptx-driver: 515.43.04, redistrib: 11.7.1}
  11.8:
    <<: *cuda11-4
    targets: [35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90]
    ptx-driver: 520.61.05
    redistrib: 11.8.0
  12.0: &cuda12-0
    targets: [50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 90a]
    sass-driver: 525.60.13
    sass-driver-windows: 528.33
    ptx-driver: 525.60.13
    redistrib: 12.0.1
  12.1: {<<: *cuda12-0, ptx-driver: 530.30.02, redistrib: 12.1.1}
  12.2: {<<: *cuda12-0, ptx-driver: 535.54.03, redistrib: 12.2.2}
  12.3: {<<: *cuda12-0, ptx-driver: 545.23.06, redistrib: 12.3.2}
  12.4: {<<: *cuda12-0, ptx-driver: 550.54.14, redistrib: 12.4.1}
  12.5: {<<: *cuda12-0, ptx-driver: 555.42.02, redistrib: 12.5.1}
  12.6: {<<: *cuda12-0, ptx-driver: 560.28.03, redistrib: 12.6.3}
  12.8:
    <<: *cuda12-0
    targets: [50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 90a, 100, 100a, 101, 101a,
              120, 120a]
    ptx-driver: 570.26
    redistrib: 12.8.2
  12.9:
    <<: *cuda12-0
    targets: [50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 90a, 100, 100a, 100f,
              101, 101a, 101f, 103, 103a, 103f, 120, 120a, 120f, 121, 121a, 121f]
    ptx-driver: 575.51.03
    redistrib: 12.9.2
  13.0: &cuda13-0
    targets: [75, 80, 86, 87, 88, 89, 90, 90a, 100, 100a, 100f, 103, 103a, 103f, 110, 110a, 110f,
              120, 120a, 120f, 121, 121a, 121f]
    sass-driver: 580
    sass-driver-windows: 580
    ptx-driver: 580.65.06
    redistrib: 13.0.3
  13.1: {<<: *cuda13-0, ptx-driver: 590.44.01, redistrib: 13.1.2}
  13.2: {<<: *cuda13-0, ptx-driver: 595, redistrib: 13.2.2}
  13.3: {<<: *cuda13-0, ptx-driver: 610, redistrib: 13.3.1}
  13.4: &cuda13-4
    <<: *cuda13-0
    targets: [75, 80, 86, 87, 88, 89, 90, 90a, 100, 100a, 100f, 103, 103a, 103f, 107, 107a, 107f,
              110, 110a, 110f, 120, 120a, 120f, 121, 121a, 121f]
    ptx-driver: 615
    redistrib: 13.4.3
  # Its targets are taken to be those of 13.4.
  13.5: {<<: *cuda13-4, ptx-driver: 620, redistrib: 13.5.0}

# The first torch whose headers need C++20.
cxx20-from-torch: 2.12

# The first torch whose stable ABI an extension can target.
stable-abi-from-torch: 2.9

# `old-abi` lists the variants built with _GLIBCXX_USE_CXX11_ABI=0 against glibc 2.17, for every OS
# or for each. The others use the C++11 ABI and need glibc 2.28.
torch:
  1.12:
    python: [3.7, 3.8, 3.9, 3.10]
    cuda: {linux-x86_64: [10.2, 11.3, 11.6], windows-x86_64: [11.3, 11.6]}
    pypi: {linux-x86_64: 10.2}
    old-abi: [10.2, 11.3, 11.6]
  1.13:
    python: [3.7, 3.8, 3.9, 3.10, 3.11]
    linux-only-python: [3.11]
    cuda: {linux-x86_64: [11.6, 11.7], windows-x86_64: [11.6, 11.7]}
    pypi: {linux-x86_64: 11.7}
    old-abi: [11.6, 11.7]
  2.0:
    python: [3.8, 3.9, 3.10, 3.11]
    cuda: {linux-x86_64: [11.7, 11.8], windows-x86_64: [11.7, 11.8]}
    pypi: {linux-x86_64: 11.7}
    old-abi: [11.7, 11.8]
  2.1: &torch2-1
    python: [3.8, 3.9, 3.10, 3.11]
    cuda: {linux-x86_64: [11.8, 12.1], windows-x86_64: [11.8, 12.1]}
    pypi: {linux-x86_64: 12.1}
    old-abi: [11.8, 12.1]
  2.2: &torch2-2 {<<: *torch2-1, python: [3.8, 3.9, 3.10, 3.11, 3.12]}
  2.3: *torch2-2
  2.4: &torch2-4
    <<: *torch2-2
    cuda:
      linux-x86_64: [11.8, 12.1, 12.4]
      linux-aarch64: [12.4]
      windows-x86_64: [11.8, 12.1, 12.4]
    old-abi: {linux-x86_64: [11.8, 12.1, 12.4], windows-x86_64: [11.8, 12.1, 12.4]}
  2.5:
    <<: *torch2-4
    python: [3.9, 3.10, 3.11, 3.12, 3.13]
    linux-only-python: [3.13]
    pypi: {linux-x86_64: 12.4}
  2.6:
    python: [3.9, 3.10, 3.11, 3.12, 3.13, 3.13t]
    linux-only-python: [3.13t]
    cuda:
      linux-x86_64: [11.8, 12.4, 12.6]
      linux-aarch64: [12.6]
      windows-x86_64: [11.8, 12.4, 12.6]
    pypi: {linux-x86_64: 12.4}
    old-abi: [11.8, 12.4]
  2.7:
    python: [3.9, 3.10, 3.11, 3.12, 3.13, 3.13t]
    cuda:
      linux-x86_64: [11.8, 12.6, 12.8]
      linux-aarch64: [12.8]
      windows-x86_64: [11.8, 12.6, 12.8]
    pypi: {linux-x86_64: 12.6}
  2.8:
    python: [3.9, 3.10, 3.11, 3.12, 3.13, 3.13t]
    cuda:
      linux-x86_64: [12.6, 12.8, 12.9]
      linux-aarch64: [12.9]
      windows-x86_64: [12.6, 12.8, 12.9]
    pypi: {linux-x86_64: 12.8}
  2.9: &torch2-9
    python: [3.10, 3.11, 3.12, 3.13, 3.13t, 3.14, 3.14t]
    cuda:
      linux-x86_64: [12.6, 12.8, 12.9, 13.0]
      linux-aarch64: [12.6, 12.8, 12.9, 13.0]
      windows-x86_64: [12.6, 12.8, 13.0]
    pypi: {linux-x86_64: 12.8}
    lowest-sm: {12.8: 70}
  2.10: *torch2-9
  2.11:
    <<: *torch2-9
    pypi: {linux-x86_64: 13.0, linux-aarch64: 13.0}
    lowest-sm: {12.8: 75}
  2.12: &torch2-12
    python: [3.10, 3.11, 3.12, 3.13, 3.14, 3.14t]
    cuda:
      linux-x86_64: [12.6, 12.9, 13.0, 13.2]
      linux-aarch64: [12.6, 12.9, 13.0, 13.2]
      windows-x86_64: [12.6, 13.0, 13.2]
    pypi: {linux-x86_64: 13.0, linux-aarch64: 13.0}
  2.12.0:
    <<: *torch2-12
    python: [3.10, 3.11, 3.12, 3.13, 3.13t, 3.14, 3.14t]
    cuda: &without-cuda12-9
      linux-x86_64: [12.6, 13.0, 13.2]
      linux-aarch64: [12.6, 13.0, 13.2]
      windows-x86_64: [12.6, 13.0, 13.2]
  2.13: &torch2-13
    <<: *torch2-12
    python: [3.10, 3.11, 3.12, 3.13, 3.14, 3.14t, 3.15, 3.15t]
    linux-only-python: [3.15, 3.15t]
    index-only-python: [3.15, 3.15t]
  2.14: {<<: *torch2-13, cuda: *without-cuda12-9}
  2.15: &torch2-15
    python: [3.11, 3.12, 3.13, 3.14, 3.14t, 3.15, 3.15t]
    cuda: {linux-x86_64: [13.2, 13.4], linux-aarch64: [13.2, 13.4], windows-x86_64: [13.2, 13.4]}
    pypi: {linux-x86_64: 13.2, linux-aarch64: 13.2}
  # Its Pythons and its PyPI variant are those of its wheels; the other variants are taken from 2.15.
  2.16: *torch2-15
