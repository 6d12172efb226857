gpurace_unit_test(frontend
  SOURCES CompileTest.cpp Compiled.cpp LaunchTest.cpp TermsTest.cpp
  USES gpurace-compile)
