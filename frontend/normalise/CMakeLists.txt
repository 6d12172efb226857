gpurace_library(normalise HEADERS ir
  SOURCES
    Addresses.cpp
    Calls.cpp
    Fields.cpp
    FinalForm.cpp
    Import.cpp
    Intrinsics.cpp
    Loops.cpp
    Matrix.cpp
    Memory.cpp
    Normalise.cpp
    Simplify.cpp
    ptx/Accesses.cpp
    ptx/Arithmetic.cpp
    ptx/Parser.cpp
    ptx/Step.cpp
    ptx/Syncs.cpp
    ptx/Translate.cpp
  USES gpurace-vocabulary)
