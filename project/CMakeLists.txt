add_custom_command(OUTPUT Flags.inc DEPENDS plan/Flags.td
  COMMAND llvm-tblgen -gen-opt-parser-defs -I ${LLVM_INCLUDE_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/plan/Flags.td -o Flags.inc)
add_custom_target(gpurace-flags DEPENDS Flags.inc)

gpurace_library(project
  SOURCES baseline/*.cpp plan/*.cpp run/*.cpp
  USES gpurace-compile gpurace-normalise gpurace-report gpurace-reproducer gpurace-support
    gpurace-tokens gpurace-verify)
add_dependencies(gpurace-project gpurace-flags)
target_link_libraries(gpurace-project PRIVATE cereal::cereal tomlplusplus::tomlplusplus)
target_include_directories(gpurace-project SYSTEM PRIVATE ${PROJECT_BINARY_DIR})
