gpurace_unit_test(runtime
  SOURCES MemoryModelTest.cpp RunTest.cpp TestKernel.cpp
  USES gpurace-compile gpurace-normalise gpurace-runtime)
