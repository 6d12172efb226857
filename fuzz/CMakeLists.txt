if(TARGET gpurace-check)
  add_executable(gpurace-fuzz
    Generated.cpp Generator.cpp Main.cpp Mutants.cpp Patterns.cpp Program.cpp Trial.cpp)
  target_link_libraries(gpurace-fuzz PRIVATE gpurace-driver gpurace-runtime cereal::cereal)
endif()

# libFuzzer needs its own build of the code that it explores.
file(GLOB ptx_sources ${PROJECT_SOURCE_DIR}/frontend/normalise/ptx/*.cpp)
add_executable(ptx-fuzzer EXCLUDE_FROM_ALL PtxFuzzer.cpp ${ptx_sources})
target_compile_options(ptx-fuzzer PRIVATE -fsanitize=fuzzer,undefined -fno-sanitize=vptr
  -fno-sanitize-recover=all)
target_link_options(ptx-fuzzer PRIVATE -fsanitize=fuzzer,undefined)
target_link_libraries(ptx-fuzzer PRIVATE gpurace-normalise)
