// Named barriers and mbarriers, at which threads meet by phase.
//
// When a barrier expects one arrival from each of its parties, and none arrives twice in a phase,
// a party's n-th arrival is in phase n. A thread that has waited n times then knows of all that the
// parties did before their n-th arrivals. Each barrier is checked for that, by induction on time.
#pragma once

#include "analysis/Barriers.h"

namespace gpurace::analysis {

class Phases {
public:
  explicit Phases(Queries &Q) : Q(Q), K(Q.K) {}

  /// Reports each barrier that is not used in that way. None orders anything then.
  void check(CandidateSink &Sink);
  bool empty() const { return Cells.empty(); }
  /// Whether a phase that `Earlier` comes before has been waited for at `Later`. With `Copy`, the
  /// earlier event is an arrival of its thread's copies.
  ir::Expr separate(const Event &Earlier, const Event &Later, bool Copy = false) {
    return separate(Cells, Earlier, Later, Copy);
  }
  /// The same for barriers that failed the check. It proves nothing, but shows where to look.
  ir::Expr separateAtBest(const Event &Earlier, const Event &Later) {
    return separate(Doubted, Earlier, Later, false);
  }

private:
  struct Use {
    const ir::Sync *At;
    /// That the step is about this barrier.
    ir::Expr When;
  };
  struct Cell {
    /// Null for a named barrier.
    const ir::Object *In = nullptr;
    ir::Int Key = 0;
    llvm::SmallVector<Use, 2> Arrivals, Waits, Setups, Copies;
    ExecutionCount Arrived, Waited;
    /// One, where the first wait is for the phase before the first and returns at once.
    ir::Int Skipped = 0;
    /// Of the kernel's own thread: that it is a party, and that all its arrivals release.
    ir::Expr Party, Releases;
    /// The first thread of each wait.
    llvm::SmallVector<Thread, 2> Waiters;
    bool Acquires = true;
    /// It expects more arrivals than it has parties.
    bool Short = false;
    /// A barrier at which one of its waiters answers: by that thread's arrival n there, counted
    /// from 0, it has waited for n + `Lead` phases here.
    const Cell *Answer = nullptr;
    ir::Int Lead = 0;
  };

  bool collect(const ir::Sync &S);
  bool keepsItsId(const Cell &Barrier, const Use &Arrival);
  const ir::Access *overwrites(const Cell &Barrier);
  bool countParties(Cell &Barrier);
  void checkWarps(const Cell &Barrier, CandidateSink &Sink);
  bool waitsInOrder(Cell &Barrier);
  bool arrivesOnce(const Cell &Barrier, const Use &Arrival);
  void findAnswer(Cell &Barrier);
  bool completes(const Cell &Barrier, CandidateSink &Sink);
  ir::Expr separate(const std::deque<Cell> &Among, const Event &Earlier, const Event &Later,
                    bool Copy) const;
  ir::Expr completed(const Cell &Barrier, const Event &At) const;
  llvm::SmallVector<Thread, 0> threads() const;

  Queries &Q;
  const ir::Kernel &K;
  std::deque<Cell> Cells, Doubted;
};

} // namespace gpurace::analysis
