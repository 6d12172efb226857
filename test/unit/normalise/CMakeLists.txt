set_source_files_properties(Inputs/host.cu PROPERTIES LANGUAGE CXX)
gpurace_unit_test(normalise SOURCES Inputs/host.cu MeaningTest.cpp NamesTest.cpp
  USES gpurace-compile gpurace-normalise gpurace-runtime)
target_compile_definitions(normalise-test PRIVATE INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/Inputs")
