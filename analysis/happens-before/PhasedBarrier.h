// A named barrier, an mbarrier, or a ring of either, with the steps that use it.
//
// The phases of a ring are numbered through all its stages: phase n is lap `n / Stages` of stage
// `n % Stages`. A thread that goes round in order is then counted as if there were one barrier.
#pragma once

#include "analysis/ExecutionCount.h"
#include "analysis/Queries.h"
#include "analysis/happens-before/Barriers.h"

#include <list>

namespace gpurace::analysis {

struct PhasedBarrier {
  struct Use {
    const ir::Sync *At;
    /// That the step is about this barrier.
    ir::Expr When;
    /// The phase that it acts in or waits for, in the kernel's own terms, once that is worked out.
    ir::Expr Phase;
  };

  /// How many phases the event's thread has waited for. Null when that has no closed form.
  ir::Expr completed(const Event &At) const {
    const ir::Expr Count = Waited.before(At);
    return Count ? Count - Skipped : Count;
  }
  /// That a step names the stage of this phase.
  ir::Expr isInStage(const ir::Sync &Step, ir::Expr Phase) const;

  /// Null for a named barrier.
  const ir::Object *In = nullptr;
  /// The id or the offset of the first stage, and the distance to the next.
  ir::Int Key = 0, Stride = 0, Stages = 1;
  /// Where blocks signal each other, each has its own barriers, and this is the rank of the block.
  std::optional<ir::Int> Owner;
  llvm::SmallVector<Use, 2> Arrivals, Waits, Setups, Copies, Expects, Transfers;
  ExecutionCount Arrived, Waited;
  /// One lap, where the first waits are for the lap before the first and return at once.
  ir::Int Skipped = 0;
  /// Of the kernel's own thread: that it is a party, and that all its arrivals release.
  ir::Expr Party, Releases;
  /// The first thread of each wait and of each arrival, as seen from the kernel's own.
  llvm::SmallVector<Thread, 2> Waiters, Members;
  /// Threads for some of whose bytes each phase waits.
  llvm::SmallVector<Thread, 1> Senders;
  bool Acquires = true;
  /// It expects more arrivals than it has parties.
  bool Short = false;
};

/// Sorts a kernel's steps by the barriers that they use. `Lost` gets those that name no few ones.
std::list<PhasedBarrier> findBarriers(Queries &Q, std::vector<const ir::Sync *> &Lost);

/// Sets the parties and members. False unless their arrivals are just those that a phase expects.
bool countParties(Queries &Q, PhasedBarrier &Barrier);

/// The threads that may make a step, as seen from the kernel's own. Of several, only the first few.
llvm::SmallVector<Thread, 2> makersOf(Queries &Q, const PhasedBarrier &Barrier,
                                      const PhasedBarrier::Use &Step, unsigned Most);

/// A use of an mbarrier that may have no setup, or a setup that may come after a use.
std::optional<GuardedEvent> missesSetup(Queries &Q, Barriers &Groups, const PhasedBarrier &Barrier);
/// A write to its bytes, such as `mbarrier.inval`, between its setup and its last use. Or null.
const ir::Access *overwrites(Queries &Q, Barriers &Groups, const PhasedBarrier &Barrier);

/// Sets the phases of expectations and transfers. Where their bytes may differ, returns the event
/// and the condition for that.
std::optional<GuardedEvent> balanceBytes(Queries &Q, PhasedBarrier &Barrier);

} // namespace gpurace::analysis
