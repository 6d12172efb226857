// The words in which each language speaks of a launch.
#pragma once

#include "ir/Target.h"

#include <string>

namespace gpurace::ir {

struct Terms {
  const char *Thread, *Block, *Warp, *SharedMemory;
  /// As their flags are named.
  const char *BlockSize, *GridSize;
  /// The statement that orders the lanes of a warp.
  const char *WarpSync;
  /// What a kernel reads, without the axis.
  const char *ThreadIdx, *BlockIdx, *BlockDim, *GridDim;
  std::array<const char *, 3> Axes;

  std::string along(const char *Variable, unsigned Axis) const {
    return std::string(Variable) + Axes[Axis];
  }
};

const Terms &termsOf(Dialect Speaks);

} // namespace gpurace::ir
