// The choices that change what counts as a defect. The prover and a run obey the same ones.
#pragma once

namespace gpurace::ir {

struct Settings {
  /// Lanes of a lock-step warp, or 0 for independent thread scheduling.
  unsigned WarpSync = 0;
  bool OnlyIntraGroup = false;
  bool OnlyDivergence = false;
  /// Two plain stores of one value are a warning, and not an error.
  bool BenignTolerance = true;
};

} // namespace gpurace::ir
