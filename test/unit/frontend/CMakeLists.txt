gpurace_unit_test(frontend
  SOURCES CompileTest.cpp Compiled.cpp LaunchTest.cpp TermsTest.cpp
  USES gpurace-compile)

add_executable(print-launches Compiled.cpp PrintLaunches.cpp)
set_target_properties(print-launches PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
target_link_libraries(print-launches PRIVATE gpurace-compile)
