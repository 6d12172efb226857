gpurace_unit_test(support SOURCES WorkersTest.cpp USES gpurace-support)
