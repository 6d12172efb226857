#include "frontend/device/lower/Values.h"

namespace gpurace::frontend {

Frame Frame::enter(const KernelInfo &Info, const llvm::Loop &Inner, ir::Int Most, Kind As) const {
  return {&Inner, this,
          Info.C.variable({"k" + std::to_string(Info.Ids.idOf(Inner.getHeader()->front())),
                           {0, std::max<ir::Int>(Most, 1)},
                           ir::VariesByIteration | ir::GrowsWithGridOrLoop}),
          As, Auxiliary || As != Kind::Iteration};
}

const Frame &Frame::around(const llvm::BasicBlock *Block) const {
  return Source && !Source->contains(Block) ? Parent->around(Block) : *this;
}

Number ValueCache::get(const llvm::Value *V, const Frame &F) {
  if (llvm::isa<llvm::Constant>(V))
    return Evaluate(*V, F);
  const auto *I = llvm::dyn_cast<llvm::Instruction>(V);
  if (!I)
    return Info.Roles.withUses(Evaluate(*V, F), V);
  const Frame &Home = F.around(I->getParent());
  if (const auto Found = Known.find({V, &Home}); Found != Known.end())
    return Found->second;
  const Number Result = Info.Roles.withUses(Evaluate(*V, Home), V);
  markNeeded(*I);
  return Known[{V, &Home}] = Result;
}

} // namespace gpurace::frontend
