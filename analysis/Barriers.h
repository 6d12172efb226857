// The syncs at which a whole group meets: of a block, of lanes, of a cluster and of the grid.
// Checks that the group does meet, and says what that orders.
#pragma once

#include "analysis/Candidate.h"
#include "analysis/ExecutionCount.h"
#include "analysis/Queries.h"

namespace gpurace::analysis {

class Barriers {
public:
  explicit Barriers(Queries &Q);

  /// Reports divergence. The rest of this class takes it that there is none, which is sound since
  /// a kernel that may diverge is never verified.
  void check(CandidateSink &Sink);

  /// Whether a sync waits for another thread.
  ir::Expr inGroup(const Event &At, const Thread &Other) const;
  /// One thread is at a sync, and another of its group is not, or names another group there.
  ir::Expr mismatch(const Event &Here, const Event &There) const;
  /// One thread is at the sync `Waits`, which cannot end while another has got only to `Behind`.
  ir::Expr holdsUp(const Event &Waits, const Event &Behind) const;

  /// Whether a barrier lies between two events that happen, with both threads in its group.
  /// With `WholeWarps`, it must also hold every other lane of their warps.
  ir::Expr separate(const Event &Earlier, const Event &Later, bool AcrossBlocks,
                    bool WholeWarps = false);
  /// For threads of one block: true when barriers separate the steps in every iteration.
  bool alwaysSeparate(const ir::Step &Earlier, const ir::Step &Later);

  /// An event of another thread that is ordered with a given one, if a condition holds.
  struct Relay {
    ir::Expr When;
    Event At;
  };
  /// The event itself, and the nearest syncs of the first thread of its warp and of its block.
  llvm::SmallVector<Relay, 4> relays(const Event &From, bool Forward);

private:
  ir::Expr meet(const Event &At, const Thread &Earlier, const Thread &Later) const;
  const Events &near(const Event &From, bool Forward, bool AcrossBlocks);
  void checkOperands(const ir::Sync &S, CandidateSink &Sink);
  void checkGroup(const ir::Sync &S, CandidateSink &Sink);
  void checkClusterPhases(CandidateSink &Sink);
  bool lanesMeetByCount();
  const ir::Sync *arrivalFor(const ir::Sync &Wait) const;

  Queries &Q;
  const ir::Kernel &K;
  /// Those that order, within a block and across blocks.
  std::vector<const ir::Step *> Local, Wide;
  /// Some threads may have returned before these.
  llvm::DenseSet<const ir::Step *> MissedByExits;
  /// Set when lanes meet at different calls of `__syncwarp`.
  std::optional<ExecutionCount> WarpSyncs;
  using NearKey = std::tuple<const ir::Step *, bool, bool, std::vector<const ir::Node *>>;
  std::map<NearKey, Events> Near;
  llvm::DenseMap<const ir::Step *, std::pair<unsigned, unsigned>> Fenced;
};

} // namespace gpurace::analysis
