// The two ways to look for a wrong verdict.
#pragma once

#include "fuzz/Trial.h"

namespace gpurace::fuzz {

struct HuntOptions {
  uint64_t Seed = 1;
  unsigned Count = 100;
  Limits Within;
  bool Modern = false;
  /// Also name the kernels that got no decision.
  bool Undecided = false;
  /// Shrink and show this many of each kind that are named.
  unsigned Shrink = 0;
  /// Where there are any, the seeds of other shapes are passed over. Each is one of `shapeNames`.
  std::vector<std::string> Shapes;
  /// Also those that are off by default. Every other seed then has a shape for them.
  bool AllChecks = false;
  /// Only kernels that HIP and OpenCL C can say too, each in every `Spelling`.
  bool Languages = false;

  bool names(const Trial &Result) const {
    return Result.Wrong != Fault::None || (Undecided && !Result.isDecided());
  }
};

/// The seeds count up from `Seed`. Prints the first faults as test files, shrunk.
Summary huntGenerated(const HuntOptions &Options, llvm::raw_ostream &Out);

/// Prints the kernels of a hunt as test files, without checking them.
void printGenerated(const HuntOptions &Options, llvm::raw_ostream &Out);

/// Takes a barrier out of the kernels in these files, or shifts an index. `Flags` are gpurace's.
Summary huntMutants(llvm::ArrayRef<std::string> Files, llvm::ArrayRef<std::string> Flags,
                    const HuntOptions &Options, llvm::raw_ostream &Out);

} // namespace gpurace::fuzz
