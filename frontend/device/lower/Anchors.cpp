#include "frontend/device/lower/Anchors.h"

#include "frontend/device/lower/Flow.h"
#include "frontend/device/vocabulary/Vocabulary.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IntrinsicInst.h"

namespace gpurace::frontend {
using namespace llvm;
using vocabulary::Op;

namespace {

const Value *writtenPointer(const Instruction &I) {
  if (isa<StoreInst>(I))
    return I.getOperand(1);
  const std::optional<Op> Operation = vocabulary::opOf(I);
  const bool First = isa<AtomicRMWInst, AtomicCmpXchgInst, MemIntrinsic>(I) ||
                     Operation == Op::CopyAsync || Operation == Op::MatrixWrite ||
                     Operation == Op::RowWrite;
  return First ? I.getOperand(0) : nullptr;
}

bool hasOrdering(const Instruction &I) {
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return isStrongerThanMonotonic(Update->getOrdering());
  if (const auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
    return isStrongerThanMonotonic(Swap->getSuccessOrdering());
  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return isStrongerThanMonotonic(Load->getOrdering());
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    return isStrongerThanMonotonic(Store->getOrdering());
  return isa<FenceInst>(I);
}

/// An anchor that is no sync keeps only the agreement of a whole block.
Anchor movedTo(const Value *At, Anchor Before) {
  return {At, Before.Agree == Anchor::Group::Block ? Before.Agree : Anchor::Group::Thread};
}

} // namespace

bool syncsBlock(const Instruction &I) {
  const std::optional<Op> Operation = vocabulary::opOf(I);
  if (Operation != Op::Barrier && Operation != Op::BarrierCount)
    return Operation == Op::GridSync;
  const auto *Threads = dyn_cast<ConstantInt>(I.getOperand(1));
  return Threads && Threads->isZero();
}

const BasicBlock *Anchor::block() const {
  const auto *I = dyn_cast<Instruction>(At);
  return I ? I->getParent() : cast<BasicBlock>(At);
}

Anchors::Anchors(const Flow &Control, bool Aliased) : Control(Control), Aliased(Aliased) {
  // With the distance between two buffers, a pointer into one can reach the other.
  for (const BasicBlock *Block : Control.order())
    for (const Instruction &I : *Block)
      if (I.getOpcode() == Instruction::Sub &&
          all_of(I.operand_values(), IsaPred<PtrToIntOperator>))
        Crossed |= classOf(cast<User>(I.getOperand(0))->getOperand(0)) !=
                   classOf(cast<User>(I.getOperand(1))->getOperand(0));
  for (const BasicBlock *Block : Control.order())
    for (const Instruction &I : *Block) {
      HasOrdering |= hasOrdering(I);
      if (const Value *Pointer = writtenPointer(I))
        Written[&I] = classOf(Pointer);
      else if (const auto *Load = dyn_cast<LoadInst>(&I))
        Read[Load] = classOf(Load->getPointerOperand());
    }
}

const void *Anchors::classOf(const Value *Pointer) const {
  SmallVector<const Value *, 2> Roots;
  getUnderlyingObjects(Pointer, Roots, nullptr, 0);
  if (Roots.size() != 1 || Crossed)
    return nullptr;
  const Value *Root = Roots.front();
  if (const auto *Global = dyn_cast<GlobalVariable>(Root); Global && Global->getAddressSpace() == 3)
    return Global->isDeclaration() ? static_cast<const void *>(this) : Global;
  return isa<AllocaInst>(Root) || (isa<Argument, GlobalVariable>(Root) && !Aliased) ? Root
                                                                                    : nullptr;
}

bool Anchors::isShared(const void *Class) const {
  const auto *Global = Class && Class != this
                           ? dyn_cast<GlobalVariable>(static_cast<const Value *>(Class))
                           : nullptr;
  return Global && Global->getAddressSpace() == 3;
}

Anchor Anchors::after(const Instruction &I, Anchor Before, const void *Class) const {
  const std::optional<Op> Operation = vocabulary::opOf(I);
  // With no write on any way from the barrier before, shared memory is as it was there.
  if (const auto *Earlier = dyn_cast<Instruction>(Before.At);
      Earlier && syncsBlock(*Earlier) && syncsBlock(I) && isShared(Class))
    return Before;
  if (syncsBlock(I))
    return {&I, Anchor::Group::Block};
  if (Operation == Op::WarpSync)
    return {&I, Anchor::Group::Warp};
  // Past these a thread may be ordered after a store that its neighbours are not.
  if ((HasOrdering && I.isAtomic()) ||
      (Operation && is_contained({Op::Barrier, Op::BarrierCount, Op::ClusterWait, Op::MBarrierWait,
                                  Op::MBarrierWaitParity},
                                 *Operation)))
    return {&I, Anchor::Group::Thread};
  const auto Write = Written.find(&I);
  const bool Changes =
      Write != Written.end() && (!Write->second || !Class || Write->second == Class);
  return Changes || Operation == Op::CopyWait ? movedTo(&I, Before) : Before;
}

void Anchors::solve(const void *Class) {
  DenseMap<const BasicBlock *, Anchor> Entering, Leaving;
  for (bool Changed = true; std::exchange(Changed, false);)
    for (const BasicBlock *Block : Control.order()) {
      Anchor Now = Entering.lookup(Block);
      if (Now.At != Block)
        Now = {};
      for (const BasicBlock *Before : predecessors(Block))
        if (const Anchor Other = Leaving.lookup(Before); Other.At && Other != Now)
          Now = Now.At ? movedTo(Block, Other.Agree > Now.Agree ? Other : Now) : Other;
      if (!Now.At)
        Now.At = Block;
      if (const Loop *In = Control.loopOf(Now.block()); In && !In->contains(Block))
        Now = movedTo(Block, Now);
      if (std::exchange(Entering[Block], Now) == Now)
        continue;
      for (const Instruction &I : *Block) {
        if (const auto *Load = dyn_cast<LoadInst>(&I); Load && Read.at(Load) == Class)
          Found[Load] = Now;
        Now = after(I, Now, Class);
      }
      Leaving[Block] = Now;
      Changed = true;
    }
}

Anchor Anchors::of(const LoadInst &Load) {
  if (!Found.contains(&Load))
    solve(Read.at(&Load));
  return Found.at(&Load);
}

} // namespace gpurace::frontend
