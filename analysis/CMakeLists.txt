gpurace_library(analysis SOURCES *.cpp checks/*.cpp happens-before/*.cpp USES gpurace-solver)
