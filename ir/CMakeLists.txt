gpurace_library(ir SOURCES Finding.cpp Launch.cpp Source.cpp Terms.cpp)
gpurace_library(expr
  SOURCES Expr*.cpp Intervals.cpp Kernel*.cpp Leaders.cpp Polynomial.cpp Range.cpp Rewrite.cpp
  USES gpurace-ir)
