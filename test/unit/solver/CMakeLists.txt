gpurace_unit_test(solver SOURCES ModelTest.cpp SolverTest.cpp USES gpurace-samples gpurace-solver)
