gpurace_library(verify HEADERS ir
  SOURCES *.cpp
  USES gpurace-analysis gpurace-lower gpurace-runtime)
