gpurace_library(vocabulary SOURCES Sites.cpp Vocabulary.cpp USES gpurace-ir)
