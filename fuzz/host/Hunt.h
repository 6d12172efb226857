// The hunt for faults of the host reader.
#pragma once

#include "fuzz/host/Trial.h"

namespace gpurace::fuzz::host {

struct HuntOptions {
  uint64_t Seed = 1;
  unsigned Count = 100;
  /// Shrink and show this many faults of each kind.
  unsigned Shrink = 0;
  /// Unless it is zero, also name the programs that take gpurace more seconds.
  double Slow = 0;
  Workplace At;
};

/// The seeds count up from `Seed`.
Summary huntGenerated(const HuntOptions &Options, llvm::raw_ostream &Out);

/// Prints the programs of a hunt, without checking them.
void printGenerated(const HuntOptions &Options, llvm::raw_ostream &Out);

/// Each file holds one program, as `bundle` writes it.
Summary huntInFiles(llvm::ArrayRef<std::string> Paths, const Workplace &At, llvm::raw_ostream &Out);

} // namespace gpurace::fuzz::host
