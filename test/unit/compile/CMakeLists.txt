gpurace_unit_test(compile
  SOURCES CompileTest.cpp Compiled.cpp LaunchTest.cpp TermsTest.cpp
  USES gpurace-compile)
