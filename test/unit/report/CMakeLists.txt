gpurace_unit_test(report SOURCES ShortNamesTest.cpp SourcesTest.cpp USES gpurace-report)
