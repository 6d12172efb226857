gpurace_library(host HEADERS ir
  SOURCES *.cpp launches/*.cpp library/*.cpp memory/*.cpp run/*.cpp terms/*.cpp
  USES gpurace-ir gpurace-support)
