// Lanes of a lock-step warp that part at a branch meet again where all paths from it join.
#include "frontend/device/lower/Lowering.h"

#include "llvm/Analysis/PostDominators.h"

namespace gpurace::frontend {

void findArms(const llvm::Function &Source, const vocabulary::Sites &Ids, const Flow &Control,
              ir::Kernel &Out) {
  const llvm::PostDominatorTree Joins(const_cast<llvm::Function &>(Source));
  llvm::DenseMap<const llvm::BasicBlock *, llvm::SmallVector<ir::Arm, 0>> Arms;
  for (const auto [Index, Each] : llvm::enumerate(Out.Forks)) {
    const llvm::BasicBlock *Start = Ids.instruction(Each.Site).getParent();
    const llvm::DomTreeNode *Above = Joins.getNode(Start)->getIDom();
    llvm::DenseSet<const llvm::BasicBlock *> Seen;
    for (const auto [Side, First] : llvm::enumerate(llvm::successors(Start))) {
      Seen = {Above ? Above->getBlock() : nullptr};
      for (llvm::SmallVector<const llvm::BasicBlock *, 8> Pending{First}; !Pending.empty();) {
        const llvm::BasicBlock *Block = Pending.pop_back_val();
        if (!Seen.insert(Block).second)
          continue;
        Arms[Block].push_back({static_cast<unsigned>(Index), Side == 0});
        if (const llvm::Loop *In = Control.loopOf(Block); In && In->getHeader() == Block)
          Each.JoinsInIteration &= !In->contains(Start);
        llvm::append_range(Pending, llvm::successors(Block));
      }
    }
  }
  for (ir::Access &A : Out.Accesses)
    A.Arms = Arms.lookup(Ids.instruction(A.Site).getParent());
}

} // namespace gpurace::frontend
