gpurace_library(ir SOURCES Finding.cpp Launch.cpp Source.cpp)
