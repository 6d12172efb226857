// The rule for named barriers and mbarriers, at which threads meet by phase.
//
// A party's n-th arrival is in phase n (PhaseCounts.h). So a thread that has waited for n phases
// comes after all that the parties did before their n-th arrivals.
#pragma once

#include "analysis/happens-before/PathSearch.h"
#include "analysis/happens-before/PhaseCounts.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {

class Phases : public OrderRule {
public:
  Phases(Queries &Q, Barriers &Groups, Relays &Leaders)
      : Q(Q), Leaders(Leaders), Counts(countPhases(Q, Groups)) {}

  bool applies() const override { return !Counts.Counted.empty(); }
  bool isCheap() const override { return true; }
  ir::Expr orders(PathSearch &From, const Destination &To) override;

  /// Whether the barriers that could not be counted would order two events, if they were used as
  /// meant. It proves nothing, but steers a witness to where a run can show the race.
  ir::Expr mayOrder(const Event &A, const Event &B) const;
  /// Whether some barrier gets signals from other blocks.
  bool spansCluster() const {
    return llvm::any_of(Counts.Counted,
                        [](const PhasedBarrier &Each) { return Each.Owner.has_value(); });
  }
  const PhaseCounts &counts() const { return Counts; }

private:
  ir::Expr arrivesInTime(const PhasedBarrier &Barrier, const Event &Earlier, const Event &Later,
                         bool OfMemory = true) const;
  ir::Expr passesOn(const PhasedBarrier &Barrier, const Event &Origin, const Thread &From,
                    const Thread &To) const;
  ir::Expr throughParty(const PhasedBarrier &Barrier, PathSearch &From, const Event &Later);

  Queries &Q;
  Relays &Leaders;
  PhaseCounts Counts;
};

} // namespace gpurace::analysis
