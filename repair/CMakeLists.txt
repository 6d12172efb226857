gpurace_library(repair SOURCES *.cpp USES gpurace-project)
