gpurace_library(check HEADERS ir
  SOURCES BlockSizes.cpp Findings.cpp KernelCheck.cpp Provisos.cpp
  USES gpurace-analysis gpurace-lower gpurace-runtime)
