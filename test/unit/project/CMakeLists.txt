gpurace_unit_test(project SOURCES OptionsTest.cpp USES gpurace-project)
