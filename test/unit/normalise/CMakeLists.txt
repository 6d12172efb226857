gpurace_unit_test(names SOURCES NamesTest.cpp USES gpurace-compile gpurace-normalise)
