gpurace_unit_test(solver SOURCES SolverTest.cpp USES gpurace-samples gpurace-solver)
