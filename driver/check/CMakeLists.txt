gpurace_library(check
  SOURCES BlockSizes.cpp Findings.cpp KernelCheck.cpp
  USES gpurace-analysis gpurace-lower gpurace-runtime)
