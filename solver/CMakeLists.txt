gpurace_library(solver
  SOURCES
    Arithmetic.cpp
    Circuit.cpp
    Descent.cpp
    Linear.cpp
    Radix.cpp
    Reduce.cpp
    Search.cpp
    Shape.cpp
    Shrink.cpp
    Simplex.cpp
    Smt.cpp
    Solver.cpp
  USES gpurace-expr)
target_link_libraries(gpurace-solver PRIVATE z3::libz3)
