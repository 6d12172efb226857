gpurace_library(vocabulary HEADERS ir SOURCES Names.cpp Sites.cpp Vocabulary.cpp USES gpurace-ir)
