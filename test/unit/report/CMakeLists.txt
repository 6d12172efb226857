gpurace_unit_test(report SOURCES SourcesTest.cpp USES gpurace-report)
