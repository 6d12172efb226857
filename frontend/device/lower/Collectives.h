// The values of votes (Votes.cpp) and of shuffles (Shuffles.cpp). The set of lanes that a ballot, a
// match or `__activemask` gives is an unknown, constrained by what warp-aggregated code relies on:
// lane `__ffs(set) - 1` belongs to it, and `__popc(set & lanemask_lt)` differs between its lanes.
#pragma once

#include "frontend/device/lower/Guards.h"
#include "ir/Leaders.h"

namespace gpurace::frontend {

class CollectiveValues {
public:
  CollectiveValues(const KernelInfo &Info, const ir::Kernel &Lowered, ValueCache &Values,
                   UnknownTable &Unknowns, GuardBuilder &Guards)
      : Info(Info), Lowered(Lowered), Shape(Lowered.Shape), Values(Values), Unknowns(Unknowns),
        Guards(Guards) {}

  /// A ballot, `match` or `redux`.
  Number vote(const llvm::CallInst &Call, const Frame &F);
  Number elect(const llvm::CallInst &Call, const Frame &F);
  /// As `ir::Kernel::Elected`.
  ir::Expr electedLane() const { return Elected; }
  Number activeMask(const llvm::CallInst &Call, const Frame &F);
  Number countAtBarrier(const llvm::CallInst &Call, const Frame &F);
  /// For a `ctpop` of the form `__popc(set & lanemask_lt)`.
  std::optional<Number> lanesBelow(const llvm::CallInst &Count, const Frame &F);
  Number shuffle(const llvm::CallInst &Call, const Frame &F);
  /// For a step of `v += __shfl_xor_sync(mask, v, 1 << i)`: an unknown on which the lanes agree
  /// that the steps so far have combined. Empty for any other instruction.
  std::optional<Number> butterfly(const llvm::Instruction &I, const Frame &F);

  /// The call that gave `V`, if that is a set of lanes from this very iteration. Otherwise null.
  const llvm::CallInst *laneSet(const llvm::Value *V, const Frame &F);
  ir::Expr firstLane(const llvm::CallInst &Lanes, const Frame &F);
  /// As `ir::Sync::Converged`.
  bool isConverged(const llvm::CallInst &Call, const Frame &F);

private:
  /// Whether a shuffle's or vote's value may be followed. If so it is marked as needed, and the
  /// analysis then checks that its lanes meet.
  bool follow(const llvm::CallInst &Collective);
  /// Rewrites a value to that of the set's first lane, at the time when that lane got the set.
  ir::Substitution inFirstLane(const llvm::CallInst &Lanes, const Frame &F);
  ir::Expr belongs(const llvm::CallInst &Lanes, const Frame &F);
  ir::Expr ofFirstLane(const llvm::CallInst &Lanes, const Frame &F, const Frame *Loop = nullptr);
  std::optional<Number> fromFirstActive(const llvm::CallInst &Shuffle, const Frame &F);
  /// The number of the thread's warp, or 0 where every warp gives the call the same `Inputs`.
  ir::Expr warpUnlessAlike(const llvm::Instruction &Call,
                           llvm::ArrayRef<const llvm::Value *> Inputs, const Frame &F);
  unsigned combinedBits(const llvm::Value *&V, const Frame &F);

  const KernelInfo &Info;
  const ir::Kernel &Lowered;
  const ir::Geometry &Shape;
  ValueCache &Values;
  UnknownTable &Unknowns;
  GuardBuilder &Guards;
  ir::Expr Elected;
  /// The functions behind `ofFirstLane` and `lanesBelow`, by their arguments.
  std::map<std::tuple<const llvm::CallInst *, const Frame *, const Frame *>, const ir::Symbol *>
      FirstLanes;
  std::map<std::pair<const llvm::CallInst *, const Frame *>, const ir::Symbol *> Counts;
};

} // namespace gpurace::frontend
