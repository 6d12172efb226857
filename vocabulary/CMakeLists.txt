gpurace_library(vocabulary HEADERS ir
  SOURCES Names.cpp Returns.cpp Sites.cpp Vocabulary.cpp
  USES gpurace-ir)
