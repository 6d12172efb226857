// The syncs at which a whole group meets: of a block, of lanes, of a cluster and of the grid.
// Checks that the group does meet, and says what that orders.
#pragma once

#include "analysis/Candidate.h"
#include "analysis/Questions.h"
#include "analysis/Tally.h"

namespace gpurace::analysis {

class Barriers {
public:
  explicit Barriers(Questions &Ask);

  /// Reports divergence. The rest of this class takes it that there is none, which is sound since
  /// a kernel that may diverge is never verified.
  void check(Listener &Told);

  /// Whether a sync waits for another thread.
  ir::Expr inGroup(const Moment &At, const Thread &Other) const;
  /// One thread is at a sync, and another of its group is not, or names another group there.
  ir::Expr mismatch(const Moment &Here, const Moment &There) const;
  /// One thread is at the sync `Waits`, which cannot end while another has got only to `Behind`.
  ir::Expr holdsUp(const Moment &Waits, const Moment &Behind) const;

  /// Whether a barrier lies between two moments that happen, with both threads in its group.
  /// With `WholeWarps`, it must also hold every other lane of their warps.
  ir::Expr separate(const Moment &Earlier, const Moment &Later, bool AcrossBlocks,
                    bool WholeWarps = false);
  /// For threads of one block: true when barriers separate the steps in every iteration.
  bool alwaysSeparate(const ir::Step &Earlier, const ir::Step &Later);

  /// A moment of another thread that is ordered with a given one, if a condition holds.
  struct Relay {
    ir::Expr When;
    Moment At;
  };
  /// The moment itself, and the nearest syncs of the first thread of its warp and of its block.
  llvm::SmallVector<Relay, 4> relays(const Moment &From, bool Forward);

private:
  ir::Expr meet(const Moment &At, const Thread &Earlier, const Thread &Later) const;
  const Moments &near(const Moment &From, bool Forward, bool AcrossBlocks);
  void checkOperands(const ir::Sync &S, Listener &Told);
  void checkGroup(const ir::Sync &S, Listener &Told);
  void checkClusterPhases(Listener &Told);
  bool lanesMeetByCount();
  const ir::Sync *arrivalFor(const ir::Sync &Wait) const;

  Questions &Ask;
  const ir::Kernel &K;
  /// Those that order, within a block and across blocks.
  std::vector<const ir::Step *> Local, Wide;
  /// Some threads may have returned before these.
  llvm::DenseSet<const ir::Step *> MissedByExits;
  /// Set when lanes meet at different calls of `__syncwarp`.
  std::optional<Tally> WarpSyncs;
  using NearKey = std::tuple<const ir::Step *, bool, bool, std::vector<const ir::Node *>>;
  std::map<NearKey, Moments> Near;
  llvm::DenseMap<const ir::Step *, std::pair<unsigned, unsigned>> Fenced;
};

} // namespace gpurace::analysis
