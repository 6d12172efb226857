gpurace_library(vocabulary HEADERS ir SOURCES vocabulary/*.cpp USES gpurace-ir)
gpurace_library(normalise HEADERS ir
  SOURCES normalise/*.cpp normalise/ptx/*.cpp
  USES gpurace-vocabulary)
gpurace_library(lower HEADERS ir SOURCES lower/*.cpp USES gpurace-expr gpurace-vocabulary)
