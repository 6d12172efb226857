// Runs pieces of work in child processes, so that one that crashes or passes a limit costs no
// other its result. A child is a fork: it sees what its parent had built, and may change it freely.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace gpurace::driver {

struct WorkerOptions {
  unsigned Jobs = 1;
  /// A child goes on to further pieces. Otherwise each gets a fresh one.
  bool Reuse = false;
  /// For one piece. CPU time, so that the machine's load changes no result.
  double CpuSeconds = 0;
  /// Where not 0, each piece runs on a stack of this many bytes.
  unsigned Stack = 0;
  /// Where not negative: once this can be read, the children are ended and no more is reported.
  int CancelDescriptor = -1;
};

/// Starts pieces `0` to `Count - 1` in order. `Work` runs in a child. `Done` runs in the caller,
/// with what `Work` returned or with an error such as "crashed (Segmentation fault)". No child
/// outlives the call or the caller.
void runInWorkers(size_t Count, const WorkerOptions &Options,
                  llvm::function_ref<std::string(size_t)> Work,
                  llvm::function_ref<void(size_t, llvm::Expected<std::string>)> Done);

/// Of this process so far.
double cpuSeconds();

} // namespace gpurace::driver
