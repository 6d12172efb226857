gpurace_unit_test(solver
  SOURCES CrossCheckTest.cpp ModelTest.cpp SolverTest.cpp ${PROJECT_SOURCE_DIR}/fuzz/CrossCheck.cpp
  USES gpurace-samples gpurace-solver gpurace-support)
