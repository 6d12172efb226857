add_executable(gpurace-fuzz
  AssumptionShapes.cpp CrossCheck.cpp Generated.cpp Languages.cpp Generator.cpp IndexShapes.cpp
  LimitShapes.cpp Main.cpp Mutants.cpp Patterns.cpp PipelinePlan.cpp PipelineShapes.cpp
  PipelineText.cpp Program.cpp Shapes.cpp SyncShapes.cpp Trial.cpp ValueShapes.cpp)
target_link_libraries(gpurace-fuzz PRIVATE gpurace-project gpurace-runtime cereal::cereal)
gpurace_precompiled(gpurace-fuzz)

file(GLOB ptx_sources ${PROJECT_SOURCE_DIR}/frontend/device/normalise/ptx/*.cpp)
gpurace_fuzzer(ptx SOURCES PtxFuzzer.cpp ${ptx_sources} USES gpurace-normalise)

add_subdirectory(host)
