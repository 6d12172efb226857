// Shuffles, votes, `match` and `redux`. Each waits until the lanes of its mask have exited or come
// to the same instruction with the same mask, from whichever call. None orders memory.
#pragma once

#include "analysis/Barriers.h"

namespace gpurace::analysis {

class Collectives {
public:
  Collectives(Queries &Q, Barriers &Groups) : Q(Q), K(Q.K), Groups(Groups) {}

  /// Reports a mask that lacks the caller, or names a lane which waits at another sync instead.
  /// The barriers must have been checked.
  void check(CandidateSink &Sink);
  /// Whether the lanes whose values it needs are all at this very call.
  bool lanesMeet(const ir::Sync &Collective);
  /// Those whose values the lowering follows, though their lanes may not meet.
  std::set<ir::SiteId> unsafe();

private:
  llvm::ArrayRef<const ir::Sync *> skippable();
  ir::Expr waitsInstead(const Event &Here, const Event &Waits) const;
  bool meetByCount(const ir::Sync &Like);
  void reportStuck(const ir::Sync &S, CandidateSink &Sink);

  Queries &Q;
  const ir::Kernel &K;
  Barriers &Groups;
  std::optional<std::vector<const ir::Sync *>> Skippable;
  std::map<llvm::StringRef, bool> Counted;
};

} // namespace gpurace::analysis
