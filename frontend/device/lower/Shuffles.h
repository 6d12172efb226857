// The values of shuffles, and of the reductions that are built from them.
#pragma once

#include "frontend/device/lower/Votes.h"

namespace gpurace::frontend {

class ShuffleValues {
public:
  ShuffleValues(const KernelInfo &Info, const ir::Geometry &Shape, ValueCache &Values,
                UnknownTable &Unknowns, VoteValues &Votes)
      : Info(Info), Shape(Shape), Values(Values), Unknowns(Unknowns), Votes(Votes) {}

  Number shuffle(const llvm::CallInst &Call, const Frame &F);
  /// For a step of `v += __shfl_xor_sync(mask, v, 1 << i)`: an unknown on which the lanes agree
  /// that the steps so far have combined. Empty for any other instruction.
  std::optional<Number> butterfly(const llvm::Instruction &I, const Frame &F);

private:
  std::optional<Number> fromFirstActive(const llvm::CallInst &Shuffle, const Frame &F);
  unsigned combinedBits(const llvm::Value *V, const Frame &F);

  const KernelInfo &Info;
  const ir::Geometry &Shape;
  ValueCache &Values;
  UnknownTable &Unknowns;
  VoteValues &Votes;
};

} // namespace gpurace::frontend
