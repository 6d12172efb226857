// Writes the kernel of a pipeline's plan, with or without faults.
#pragma once

#include "fuzz/PipelinePlan.h"
#include "fuzz/Shapes.h"

#include "llvm/ADT/SetVector.h"

namespace gpurace::fuzz {

/// A fault is known by its description.
class Slips {
public:
  /// Asked at each place that can have this fault.
  bool operator()(llvm::StringRef Fault) {
    Possible.insert(Fault);
    if (!llvm::is_contained(Wanted, Fault))
      return false;
    Planted.insert(Fault);
    return true;
  }

  llvm::SmallVector<llvm::StringRef, 2> Wanted;
  /// One wanted fault can take away the place of the other.
  llvm::SetVector<llvm::StringRef> Possible, Planted;
};

void writePipeline(const PipelinePlan &Plan, Slips &Faults, Draft &D);

} // namespace gpurace::fuzz
