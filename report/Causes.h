// Puts together the findings that one cause explains, or that one repair removes.
#pragma once

#include "report/Report.h"

namespace gpurace::report {

struct CauseGroup {
  enum class Kind { Alone, LockStep, RepeatedIndex, Return, Repair };
  Kind Is = Kind::Alone;
  /// In the order of the source, all of one severity. The first is shown in full.
  std::vector<FindingGroup> Members;
  /// Beside a defect: `possible` findings of the kernel's other instantiations and launches, on
  /// the same object and at one of its lines.
  std::vector<FindingGroup> Echoes;

  const Finding &first() const { return *Members.front().Shown; }
};

/// Defects come first, with those in shared memory ahead, then `possible` findings, then warnings.
/// A finding that is not active stays alone.
std::vector<CauseGroup> groupByCause(const Report &Run);

/// Why the findings are shown as one. Empty for one that is alone.
std::string causeText(const CauseGroup &Group);

/// Names every pair of lines but the first, in one note for each line that a finding starts at.
std::vector<ir::Note> otherPlaces(const CauseGroup &Group);

/// Each once. None where they would repair only a part of a lock-step run.
std::vector<const Repair *> repairsOf(const CauseGroup &Group);

} // namespace gpurace::report
