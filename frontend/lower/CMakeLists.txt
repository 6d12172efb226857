gpurace_library(lower HEADERS ir
  SOURCES
    Anchors.cpp
    Arms.cpp
    Flow.cpp
    Geometry.cpp
    Guards.cpp
    HostValues.cpp
    Inputs.cpp
    Iterations.cpp
    Lower.cpp
    Memory.cpp
    Number.cpp
    Operators.cpp
    Recurrences.cpp
    Resumed.cpp
    Steps.cpp
    Subscripts.cpp
    Uses.cpp
    Unknowns.cpp
    Values.cpp
    Votes.cpp
    Warps.cpp
  USES gpurace-expr gpurace-vocabulary)
