gpurace_library(ir SOURCES Finding.cpp Launch.cpp Source.cpp)

gpurace_library(expr
  SOURCES
    Expr.cpp
    ExprBits.cpp
    ExprDivision.cpp
    ExprLogic.cpp
    ExprPrint.cpp
    Kernel.cpp
    KernelPrint.cpp
    Polynomial.cpp
    Range.cpp
    Rewrite.cpp
  USES gpurace-ir)
