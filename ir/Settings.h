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
  /// Whether a check runs that is off by default.
  bool seeksFurther() const { return (Sought & ~kindsOf("default")) != 0; }
  /// For a run that is to show one kind. Such a check drops an assumption that the others keep.
  Settings toShow(FindingKind Kind) const {
    Settings Narrowed = *this;
    Narrowed.Sought = info(Kind).ByDefault ? Sought & kindsOf("default") : setOf(Kind);
    return Narrowed;
  }
};

} // namespace gpurace::ir
