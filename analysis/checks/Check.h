// A check looks for one family of faults in a lowered kernel, and hands each that the solver cannot
// rule out to a sink. A row of ir/FindingKinds.def names it, and it is defined in this folder.
#pragma once

#include "analysis/Candidate.h"
#include "analysis/conditions/Preconditions.h"
#include "analysis/happens-before/HappensBefore.h"
#include "ir/Settings.h"

namespace gpurace::analysis {

/// What the checks leave behind, beside their candidates.
struct Proof {
  /// What the proof needs of the kernel's inputs.
  std::vector<Precondition> Conditions;
  /// Stores whose values it needs. If there are any, it has stopped short, and must be made again
  /// on a kernel that was lowered with them.
  std::set<ir::SiteId> NeededValues;
  /// The buffers whose bounds could not be checked. One is missing where it was not traced.
  std::set<std::optional<ir::ObjectRef>> Unsized;
};

struct CheckContext {
  /// Passes a candidate on, unless the solver refutes it, in which case this returns false. It
  /// needs its kind, events, actions and collision.
  bool offer(Candidate Found) const;

  const ir::Kernel &K;
  Queries &Q;
  HappensBefore &Order;
  const ir::Settings &Rules;
  /// The stores whose values the lowering was asked for.
  const std::set<ir::SiteId> &StoredValues;
  CandidateSink &Sink;
  Proof &Result;
};

using Check = void(const CheckContext &);

namespace checks {
// NOLINTBEGIN(readability-redundant-declaration): a check has a row for each of its kinds.
#define KIND(Id, Spelling, Severity, Name, ...) Check Name;
#include "ir/FindingKinds.def"
// NOLINTEND(readability-redundant-declaration)
} // namespace checks

} // namespace gpurace::analysis
