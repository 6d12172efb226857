// The choices that change what counts as a defect. The prover and a run obey the same ones.
#pragma once

#include "ir/FindingKind.h"
#include "ir/Target.h"

namespace gpurace::ir {

struct Settings {
  Target Machine = Nvptx;
  /// What the checks that run look for.
  KindSet Sought = kindsOf("default");
  /// Lanes of a lock-step warp, or 0 for independent thread scheduling.
  unsigned WarpSync = 0;
  bool OnlyIntraGroup = false;
  /// Two plain stores of one value are a warning, and not an error.
  bool BenignTolerance = true;

  bool seeks(FindingKind Kind) const { return (Sought & setOf(Kind)) != 0; }
  bool seeksRaces() const { return seeks(FindingKind::ReadWriteRace); }
};

} // namespace gpurace::ir
