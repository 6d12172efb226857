#include "frontend/device/lower/MemoryVersions.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IntrinsicInst.h"

namespace gpurace::frontend {
using namespace llvm;
using vocabulary::Op;

namespace {

/// A new version that no sync makes. A block still shares it, but the lanes of a warp sync do not.
MemoryVersion movedTo(const Value *At, MemoryVersion Before) {
  return {At, Before.SharedBy == MemoryVersion::Group::Block ? Before.SharedBy
                                                             : MemoryVersion::Group::Thread};
}

} // namespace

const Value *changedPointer(const Instruction &I) {
  if (isa<StoreInst>(I))
    return I.getOperand(1);
  const std::optional<Op> Operation = vocabulary::opOf(I);
  // The map stands for its tensor, which no other pointer leads to unless the launch links them.
  if (Operation == Op::TensorCopy)
    return I.getOperand(vocabulary::selector(cast<CallInst>(I), 2) & vocabulary::OnMBarrier ? 0
                                                                                            : 1);
  const bool First = (I.isAtomic() && !isa<FenceInst>(I)) || isa<MemIntrinsic>(I) ||
                     Operation == Op::CopyAsync || Operation == Op::BulkCopy ||
                     Operation == Op::StoreAsync || Operation == Op::MatrixWrite ||
                     Operation == Op::RowWrite || Operation == Op::GroupCopy;
  return First ? I.getOperand(0) : nullptr;
}

AtomicOrdering orderingOf(const Instruction &I) {
  return TypeSwitch<const Instruction *, AtomicOrdering>(&I)
      .Case<LoadInst, StoreInst, AtomicRMWInst, FenceInst>(
          [](const auto *Each) { return Each->getOrdering(); })
      .Case([](const AtomicCmpXchgInst *Swap) { return Swap->getSuccessOrdering(); })
      .Default(AtomicOrdering::NotAtomic);
}

bool syncsBlock(const Instruction &I) {
  const std::optional<Op> Operation = vocabulary::opOf(I);
  if (Operation != Op::Barrier && Operation != Op::BarrierCount)
    return Operation == Op::GridSync;
  const auto *Threads = dyn_cast<ConstantInt>(I.getOperand(1));
  return Threads && Threads->isZero();
}

const BasicBlock *MemoryVersion::block() const {
  const auto *I = dyn_cast<Instruction>(At);
  return I ? I->getParent() : cast<BasicBlock>(At);
}

MemoryVersions::MemoryVersions(const KernelInfo &Info) : Info(Info) {
  // With the distance between two buffers, a pointer into one can reach the other.
  for (const BasicBlock *Block : Info.Control.order())
    for (const Instruction &I : *Block)
      if (I.getOpcode() == Instruction::Sub &&
          all_of(I.operand_values(), IsaPred<PtrToIntOperator>))
        SubtractsBuffers |= aliasClassOf(cast<User>(I.getOperand(0))->getOperand(0)) !=
                            aliasClassOf(cast<User>(I.getOperand(1))->getOperand(0));
  for (const BasicBlock *Block : Info.Control.order())
    for (const Instruction &I : *Block) {
      HasOrdering |= isStrongerThanMonotonic(orderingOf(I));
      if (const Value *Pointer = changedPointer(I))
        Written[&I] = aliasClassOf(Pointer);
      else if (const auto *Load = dyn_cast<LoadInst>(&I))
        Read[Load] = aliasClassOf(Load->getPointerOperand());
    }
}

const void *MemoryVersions::aliasClassOf(const Value *Pointer) const {
  SmallVector<const Value *, 2> Roots;
  getUnderlyingObjects(Pointer, Roots, nullptr, 0);
  if (Roots.size() != 1 || SubtractsBuffers)
    return nullptr;
  const Value *Root = Roots.front();
  if (isShared(Root))
    return cast<GlobalVariable>(Root)->isDeclaration() ? static_cast<const void *>(this) : Root;
  return isa<AllocaInst>(Root) ||
                 (isa<Argument, GlobalVariable>(Root) && Info.Launch.Aliases.empty())
             ? Root
             : nullptr;
}

bool MemoryVersions::isShared(const void *Class) const {
  const auto *Global = Class && Class != this
                           ? dyn_cast<GlobalVariable>(static_cast<const Value *>(Class))
                           : nullptr;
  return Global && Global->getAddressSpace() == Info.Machine.Spaces.Shared;
}

MemoryVersion MemoryVersions::after(const Instruction &I, MemoryVersion Before,
                                    const void *Class) const {
  const std::optional<Op> Operation = vocabulary::opOf(I);
  // With no write on any way from the barrier before, shared memory is as it was there.
  if (const auto *Earlier = dyn_cast<Instruction>(Before.At);
      Earlier && syncsBlock(*Earlier) && syncsBlock(I) && isShared(Class))
    return Before;
  if (syncsBlock(I))
    return {&I, MemoryVersion::Group::Block};
  if (Operation == Op::WarpSync)
    return {&I, MemoryVersion::Group::Warp};
  // After these, a store may happen before one thread's loads and not before another's.
  if ((HasOrdering && I.isAtomic()) ||
      (Operation && is_contained({Op::Barrier, Op::BarrierCount, Op::ClusterWait, Op::MBarrierWait,
                                  Op::MBarrierWaitParity},
                                 *Operation)))
    return {&I, MemoryVersion::Group::Thread};
  const auto Write = Written.find(&I);
  const bool Changes =
      Write != Written.end() && (!Write->second || !Class || Write->second == Class);
  return Changes || Operation == Op::CopyWait || Operation == Op::GroupWait ? movedTo(&I, Before)
                                                                            : Before;
}

void MemoryVersions::solve(const void *Class) {
  DenseMap<const BasicBlock *, MemoryVersion> Entering, Leaving;
  for (bool Changed = true; std::exchange(Changed, false);)
    for (const BasicBlock *Block : Info.Control.order()) {
      MemoryVersion Now = Entering.lookup(Block);
      if (Now.At != Block)
        Now = {};
      for (const BasicBlock *Before : predecessors(Block))
        if (const MemoryVersion Other = Leaving.lookup(Before); Other.At && Other != Now)
          Now = Now.At ? movedTo(Block, Other.SharedBy > Now.SharedBy ? Other : Now) : Other;
      if (!Now.At)
        Now.At = Block;
      if (const Loop *In = Info.Control.loopOf(Now.block()); In && !In->contains(Block))
        Now = movedTo(Block, Now);
      if (std::exchange(Entering[Block], Now) == Now)
        continue;
      for (const Instruction &I : *Block) {
        if (const auto *Load = dyn_cast<LoadInst>(&I);
            Load && !Load->isAtomic() && Read.at(Load) == Class)
          Found[Load] = Now;
        Now = after(I, Now, Class);
      }
      Leaving[Block] = Now;
      Changed = true;
    }
}

MemoryVersion MemoryVersions::of(const LoadInst &Load) {
  if (!Found.contains(&Load))
    solve(Read.at(&Load));
  return Found.at(&Load);
}

} // namespace gpurace::frontend
