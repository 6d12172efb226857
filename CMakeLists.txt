cmake_minimum_required(VERSION 3.25)
project(gpurace VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Assertions guard soundness arguments, so they stay on in every build.
set(CMAKE_CXX_FLAGS_RELEASE -O2)

find_package(LLVM 22.1 REQUIRED CONFIG)
find_package(Clang REQUIRED CONFIG HINTS ${LLVM_DIR}/../clang)
find_package(Z3 5 REQUIRED CONFIG)
find_package(Threads REQUIRED)
find_package(cereal REQUIRED CONFIG)
find_package(tomlplusplus 3 REQUIRED CONFIG)

include(CTest)
include(cmake/Targets.cmake)

add_subdirectory(support)
add_subdirectory(ir)
add_subdirectory(frontend)
add_subdirectory(solver)
add_subdirectory(analysis)
add_subdirectory(runtime-check)
add_subdirectory(verify)
add_subdirectory(report)
add_subdirectory(project)
add_subdirectory(repair)
add_subdirectory(lsp)
add_subdirectory(tools)
include(cmake/Install.cmake)

# What clang-tidy needs beside the sources.
add_custom_target(gpurace-generated)
add_dependencies(gpurace-generated gpurace-flags gpurace-probes
  gpurace-support-headers gpurace-ir-headers gpurace-clang-headers)

if(BUILD_TESTING)
  add_subdirectory(fuzz)
  add_subdirectory(test)
endif()
