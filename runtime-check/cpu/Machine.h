// One run of a kernel on the CPU.
#pragma once

#include "runtime-check/cpu/Skips.h"
#include "runtime-check/cpu/Syncs.h"

namespace gpurace::runtime {

class Machine {
public:
  /// The launch has no `Grid::fault`. With `KeepLaunch`, buffers keep what the host supplied.
  Machine(const llvm::Function &Kernel, const ir::Witness &Inputs, const RunOptions &Options,
          bool KeepLaunch = false);

  RunResult run();

  Memory &memory() { return Space; }
  const Buffers &globals() const { return Touches.globals(); }

private:
  /// Until the thread stops or its time slice ends.
  void execute(Thread &T);
  /// Performs `T.At`, and says whether the thread runs on.
  bool operate(Thread &T);
  void transfer(Thread &T);
  /// For a branch on a value that the run does not compute, as in `if (j0f(x) > 0) y = 1;`: where
  /// the arms meet again, with their results uncomputed. Null if an arm writes memory or syncs.
  const Bytecode *skipArms(Thread &T, const Bytecode &Branch);
  Datum anyValue(const Bytecode &S, uint64_t Index) const;

  const ir::Witness &Inputs;
  const RunOptions &Options;
  Grid Shape;
  Memory Space;
  Program Decoded;
  Log Seen;
  Faults Watched;
  Scheduler Threads;
  Accesses Touches;
  Syncs Barriers;
  Skips LongLoops;
  uint64_t FreshValues = 0;
};

} // namespace gpurace::runtime
