gpurace_library(check HEADERS ir
  SOURCES BlockSizes.cpp FindingKeys.cpp Findings.cpp KernelCheck.cpp Provisos.cpp
  USES gpurace-analysis gpurace-lower gpurace-runtime)
