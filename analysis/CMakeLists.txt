gpurace_library(analysis
  SOURCES
    Barriers.cpp
    Conditions.cpp
    Counters.cpp
    Divergence.cpp
    Locks.cpp
    Moment.cpp
    Order.cpp
    Phases.cpp
    Prover.cpp
    Questions.cpp
    Signals.cpp
    Strides.cpp
    Tally.cpp
    Turns.cpp
    Witnesses.cpp
  USES gpurace-solver)
