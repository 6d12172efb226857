# It is linked into the generated programs, which have neither LLVM nor this build's sanitizers.
add_library(gpurace-cuda-stub STATIC stub/Runtime.cpp)
target_include_directories(gpurace-cuda-stub PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(gpurace-cuda-stub PRIVATE -Wall -Wextra -fno-sanitize=all)
target_link_libraries(gpurace-cuda-stub PRIVATE cereal::cereal)

file(GLOB sources CONFIGURE_DEPENDS *.cpp generator/*.cpp)
add_executable(gpurace-fuzz-host ${sources})
target_link_libraries(gpurace-fuzz-host PRIVATE gpurace-compile gpurace-solver cereal::cereal)
gpurace_precompiled(gpurace-fuzz-host ir)
add_dependencies(gpurace-fuzz-host gpurace-cuda-stub)

file(GENERATE OUTPUT Paths.inc CONTENT
"constexpr const char *CompilerPath = \"${CMAKE_CXX_COMPILER}\";
constexpr const char *StubFolder = \"${CMAKE_CURRENT_SOURCE_DIR}/stub\";
constexpr const char *StubLibrary = \"$<TARGET_FILE:gpurace-cuda-stub>\";
")
target_include_directories(gpurace-fuzz-host PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
