# The conda package, which ./dev package builds with rattler-build.
package:
  name: gpurace
  version: ${{ env.get("GPURACE_VERSION") }}

source:
  path: ..

build:
  script:
    - cmake -S . -B build -G Ninja -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_PREFIX_PATH="$PREFIX"
      -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DBUILD_TESTING=OFF -DGPURACE_BUNDLE=OFF
    - cmake --build build -j "${{ env.get("GPURACE_JOBS") }}" --target gpurace gpurace-lsp
    - cmake --install build

requirements:
  build:
    - gxx_linux-64 14.*
    - clangxx 22.*
    - cmake
    - ninja
  host:
    - clangdev 22.*
    - llvmdev 22.*
    - libz3 5.1.*
    - zlib
    - zstd
    - libxml2-devel
    - tomlplusplus
    - cereal
    - cuda-version 12.9.*
    - cuda-driver-dev
    - cuda-cudart-dev
  run:
    - libllvm22
    - libclang-cpp22.1
    - libz3 5.1.*
    # Kernels are compiled against the headers of Clang, of the C and C++ libraries and of CUDA.
    - clang-22
    - libstdcxx-devel_linux-64 14.*
    - libgcc-devel_linux-64 14.*
    - sysroot_linux-64
    - cuda-version 12.9.*
    - cuda-cudart-dev
    - cuda-cccl
    - cuda-crt-dev_linux-64
    - cuda-driver-dev
    - cuda-nvvm-tools
    - cuda-nvtx-dev
    - cuda-profiler-api
    - libcurand-dev
    - libcublas-dev

tests:
  - script:
      - gpurace "$PREFIX/share/gpurace/examples/reduce.cu" --blockDim=96
      - gpurace "$PREFIX/share/gpurace/examples/blur.cu" --blockDim=96 | grep read-write-race
      - gpurace "$PREFIX/share/gpurace/examples/reverse.cl" | grep read-write-race
      - gpurace "$PREFIX/share/gpurace/examples/warp_sums.hip" | grep write-write-race

about:
  summary: Proves CUDA, HIP and OpenCL kernels free of data races and barrier divergence
  license: Apache-2.0
  license_file: LICENSE
