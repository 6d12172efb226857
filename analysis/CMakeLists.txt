gpurace_library(analysis SOURCES *.cpp checks/*.cpp conditions/*.cpp happens-before/*.cpp USES gpurace-solver)
