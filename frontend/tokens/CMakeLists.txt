gpurace_library(tokens SOURCES Tokens.cpp USES clang-cpp)
