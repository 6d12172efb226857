gpurace_unit_test(project SOURCES OneSiteTest.cpp OptionsTest.cpp USES gpurace-lsp-server)
