gpurace_library(runtime
  SOURCES
    cpu/Accesses.cpp cpu/Arithmetic.cpp cpu/CasSeed.cpp cpu/Clock.cpp cpu/Datum.cpp
    cpu/Divergence.cpp cpu/Flow.cpp cpu/Grid.cpp cpu/Library.cpp cpu/Log.cpp cpu/Machine.cpp
    cpu/Memory.cpp cpu/Program.cpp cpu/Races.cpp cpu/Release.cpp cpu/Scheduler.cpp cpu/Syncs.cpp
    cpu/Warps.cpp
  USES gpurace-vocabulary)
