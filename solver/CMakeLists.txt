gpurace_library(solver SOURCES *.cpp USES gpurace-expr)
target_link_libraries(gpurace-solver PRIVATE z3::libz3)
