gpurace_library(check HEADERS ir
  SOURCES BlockSizes.cpp Findings.cpp KernelCheck.cpp
  USES gpurace-analysis gpurace-lower gpurace-runtime)
