gpurace_unit_test(analysis SOURCES KernelBuilder.cpp HappensBeforeTest.cpp USES gpurace-analysis)
