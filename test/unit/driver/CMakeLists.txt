gpurace_unit_test(driver SOURCES DriverTest.cpp USES gpurace-project)
