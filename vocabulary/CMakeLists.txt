gpurace_library(vocabulary SOURCES Names.cpp Sites.cpp Vocabulary.cpp USES gpurace-ir)
