// Program order: which of two points in a kernel comes first, loops included.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"

namespace gpurace::runtime {

/// Where a thread is. `Trips` has the iteration number of each counted loop.
struct ProgramPoint {
  const llvm::Instruction *At;
  /// Ascends through the blocks in the order of `Flow::blocks`.
  unsigned Place;
  llvm::ArrayRef<uint32_t> Trips;
};

class Flow {
public:
  Flow(const llvm::Function &Kernel, bool CountsAllLoops);

  /// The reachable blocks, each after its predecessors, with each loop in one piece. Lanes that
  /// always take their lowest block next therefore meet again as early as they can.
  llvm::ArrayRef<const llvm::BasicBlock *> blocks() const { return Order; }

  /// Loops around a sync are always counted. The counters of a loop's inner loops follow its own.
  struct Counter {
    unsigned Index, InnerEnd;
  };
  unsigned counters() const { return Counters.size(); }
  std::optional<Counter> counterAt(const llvm::BasicBlock &Header) const;

  const llvm::Loop *loopAround(const llvm::BasicBlock &Block) const {
    return Loops.getLoopFor(&Block);
  }

  std::strong_ordering compare(const ProgramPoint &A, const ProgramPoint &B) const;
  /// Whether the `return` lies after the barrier, so that a thread there has skipped it.
  bool ranOn(const ProgramPoint &Barrier, const ProgramPoint &Return);
  /// Where the arms of a branch meet again, if they only read and compute until then.
  const llvm::BasicBlock *idleUntil(const llvm::BasicBlock &Branching);

private:
  void layOut(const llvm::Loop *Within, llvm::ArrayRef<const llvm::BasicBlock *> Sorted);
  void count(const llvm::Loop &Outer, bool All);
  std::strong_ordering compareTrips(const llvm::Loop *Within, const ProgramPoint &A,
                                    const ProgramPoint &B) const;

  llvm::LoopInfo Loops;
  std::vector<const llvm::BasicBlock *> Order;
  llvm::DenseMap<const llvm::Loop *, Counter> Counters;
  llvm::DenseMap<std::pair<const llvm::Instruction *, const llvm::Instruction *>, bool> Reaches;
  /// Few runs need these.
  std::optional<llvm::PostDominatorTree> Joins;
  llvm::DenseMap<const llvm::BasicBlock *, const llvm::BasicBlock *> IdleUntil;
};

} // namespace gpurace::runtime
