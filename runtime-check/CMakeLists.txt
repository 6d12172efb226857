# The rules of order, by which a run on the CPU and a trace from a GPU are both judged.
gpurace_library(detect
  SOURCES detect/Clock.cpp detect/Grid.cpp detect/Log.cpp detect/Races.cpp detect/Release.cpp)

gpurace_library(runtime
  SOURCES
    cpu/Accesses.cpp
    cpu/Arithmetic.cpp
    cpu/CasSeed.cpp
    cpu/Divergence.cpp
    cpu/Flow.cpp
    cpu/Library.cpp
    cpu/Machine.cpp
    cpu/Memory.cpp
    cpu/Program.cpp
    cpu/Scalar.cpp
    cpu/Scheduler.cpp
    cpu/Syncs.cpp
    cpu/Warps.cpp
  USES gpurace-detect gpurace-vocabulary)
