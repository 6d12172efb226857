add_library(gpurace-samples STATIC Samples.cpp)
target_link_libraries(gpurace-samples PUBLIC gpurace-expr)
gpurace_unit_test(ir SOURCES ExprTest.cpp KernelTest.cpp USES gpurace-samples)
