gpurace_library(support SOURCES *.cpp)
