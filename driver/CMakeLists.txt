add_subdirectory(check)

add_custom_command(OUTPUT Flags.inc DEPENDS Flags.td
  COMMAND llvm-tblgen -gen-opt-parser-defs -I ${LLVM_INCLUDE_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/Flags.td -o Flags.inc)
add_custom_target(gpurace-flags DEPENDS Flags.inc)

file(GLOB sources CONFIGURE_DEPENDS *.cpp gpu/*.cpp project/*.cpp repair/*.cpp)
gpurace_library(driver
  SOURCES ${sources}
  USES gpurace-check gpurace-compile gpurace-normalise gpurace-report
    gpurace-reproducer gpurace-runtime gpurace-tokens)
add_dependencies(gpurace-driver gpurace-flags)
target_link_libraries(gpurace-driver PRIVATE cereal::cereal tomlplusplus::tomlplusplus)
target_include_directories(gpurace-driver SYSTEM PRIVATE ${PROJECT_BINARY_DIR})

gpurace_library(server
  SOURCES lsp/Connection.cpp lsp/Document.cpp lsp/Server.cpp lsp/Watch.cpp
  USES gpurace-driver)
