# The rules of order, by which a run on the CPU and a trace from a GPU are both judged.
gpurace_library(detect SOURCES detect/*.cpp)
gpurace_library(runtime HEADERS ir SOURCES cpu/*.cpp USES gpurace-detect gpurace-vocabulary)
gpurace_library(bundle SOURCES bundle/*.cpp USES gpurace-detect gpurace-ir)

add_custom_command(OUTPUT Probes.inc
  COMMAND clang -x c++ -std=c++20 --target=nvptx64-nvidia-cuda -march=sm_70 --no-default-config
          -ffreestanding -nogpulib -O1 -Wall -I ${PROJECT_SOURCE_DIR} -emit-llvm -c -o Probes.bc
          ${CMAKE_CURRENT_SOURCE_DIR}/gpu/Probes.cu
  COMMAND ${CMAKE_COMMAND} -DINPUT=Probes.bc -DOUTPUT=Probes.inc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/gpu/Bytes.cmake
  DEPENDS gpu/Probes.cu gpu/Bytes.cmake bundle/Trace.h detect/MatrixDescriptor.h
          ${PROJECT_SOURCE_DIR}/frontend/device/vocabulary/TensorMap.h)
add_custom_target(gpurace-probes DEPENDS Probes.inc)

gpurace_library(reproducer HEADERS ir SOURCES gpu/*.cpp USES gpurace-bundle gpurace-runtime)
add_dependencies(gpurace-reproducer gpurace-probes)
target_include_directories(gpurace-reproducer SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

find_path(CUDA_DRIVER_INCLUDE_DIR cuda.h REQUIRED
  PATHS /usr/local/cuda ENV CUDA_PATH
  PATH_SUFFIXES targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include targets/sbsa-linux/include include)
gpurace_library(launch SOURCES launch/*.cpp USES gpurace-bundle ${CMAKE_DL_LIBS})
target_include_directories(gpurace-launch SYSTEM PUBLIC ${CUDA_DRIVER_INCLUDE_DIR})
