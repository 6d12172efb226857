// A function's loops, brought into loop-simplify and LCSSA form.
#pragma once

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

namespace gpurace::frontend {

struct LoopNest {
  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;

  /// LLVM's `simplifyLoop` also merges exits, hoists, and splits one loop into two.
  explicit LoopNest(llvm::Function &F) : Dominators(F), Loops(Dominators) {
    for (llvm::Loop *L : Loops.getLoopsInPreorder()) {
      if (!L->getLoopPreheader())
        InsertPreheaderForLoop(L, &Dominators, &Loops, nullptr, false);
      llvm::SmallVector<llvm::BasicBlock *> Latches;
      L->getLoopLatches(Latches);
      if (Latches.size() > 1)
        SplitBlockPredecessors(L->getHeader(), Latches, "", &Dominators, &Loops);
    }
    for (llvm::Loop *L : innerFirst())
      formDedicatedExitBlocks(L, &Dominators, &Loops, nullptr, false);
    for (llvm::Loop *L : Loops)
      formLCSSARecursively(*L, Dominators, &Loops, nullptr);
  }

  llvm::SmallVector<llvm::Loop *> innerFirst() const {
    return llvm::to_vector(llvm::reverse(Loops.getLoopsInPreorder()));
  }
};

} // namespace gpurace::frontend
