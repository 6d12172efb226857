name: gpurace
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Compiler and build tools
  - gxx_linux-64
  - cmake
  - ninja
  - ccache
  # Libraries that gpurace links
  - clangdev=22
  - llvmdev=22
  - libz3=5.1
  - zlib
  - zstd
  - libxml2-devel
  - tomlplusplus
  - cereal
  # CUDA headers for the kernels that it checks, and for their host code
  - cuda-version=12.9
  - cuda-cudart-dev
  - cuda-cccl
  - cuda-crt-dev_linux-64
  - cuda-driver-dev
  - cuda-nvvm-tools
  - cuda-nvcc-tools
  - cuda-nvcc-impl
  - cuda-nvtx-dev
  - cuda-profiler-api
  - cuda-nvml-dev
  - libcurand-dev
  - libcublas-dev
  # Tests and lint
  - lit
  - gtest
  - clang-tools=22
  - ruff
  - mypy
