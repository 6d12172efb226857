// Unrolls a few short loops.
#include "frontend/device/normalise/LoopNest.h"
#include "frontend/device/normalise/Memory.h"
#include "frontend/device/normalise/Passes.h"
#include "frontend/device/vocabulary/Vocabulary.h"
#include "support/Budgets.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

using vocabulary::Op;

using ValueSet = SmallSetVector<const Value *, 32>;

const AllocaInst *variableOf(const Value *Pointer) {
  return dyn_cast<AllocaInst>(getUnderlyingObject(Pointer, 0));
}

/// Also a shared variable, through which a scan hands its counts on.
const Value *storageOf(const Value *Pointer) {
  const Value *Object = getUnderlyingObject(Pointer, 0);
  return isa<AllocaInst, GlobalVariable>(Object) ? Object : nullptr;
}

/// The variables in memory whose integers or pointers reach an address, a branch or a sync.
SmallVector<const AllocaInst *> relevantVariables(const Function &Kernel) {
  ValueSet Relevant;
  DenseMap<const Value *, SmallVector<const Value *>> Stored;
  for (const Instruction &I : instructions(Kernel)) {
    if (const auto *Store = dyn_cast<StoreInst>(&I))
      Stored[storageOf(Store->getPointerOperand())].push_back(Store->getValueOperand());
    if (const auto *Copy = dyn_cast<MemTransferInst>(&I))
      Stored[variableOf(Copy->getRawDest())].push_back(variableOf(Copy->getRawSource()));
    if (const auto *Branch = dyn_cast<BranchInst>(&I); Branch && Branch->isConditional())
      Relevant.insert(Branch->getCondition());
    if (vocabulary::opOf(I) == Op::GroupWait || vocabulary::opOf(I) == Op::GroupCopy)
      Relevant.insert_range(cast<CallInst>(I).args());
    if (I.mayReadOrWriteMemory() && !vocabulary::valueCallOf(I))
      for (const Value *Operand : I.operands())
        if (Operand->getType()->isPointerTy() && !variableOf(Operand))
          Relevant.insert(Operand);
  }
  SmallVector<const AllocaInst *> Variables;
  for (size_t Next = 0; Next < Relevant.size(); ++Next) {
    const auto *I = dyn_cast_or_null<Instruction>(Relevant[Next]);
    if (!I || I->getType()->isFPOrFPVectorTy())
      continue;
    if (const auto *Variable = dyn_cast<AllocaInst>(I)) {
      Variables.push_back(Variable);
      Relevant.insert_range(Stored.lookup(Variable));
    } else if (const auto *Load = dyn_cast<LoadInst>(I)) {
      const Value *Storage = storageOf(Load->getPointerOperand());
      if (isa_and_nonnull<GlobalVariable>(Storage))
        Relevant.insert_range(std::exchange(Stored[Storage], {}));
      else
        Relevant.insert(Storage);
    } else {
      Relevant.insert_range(I->operand_values());
    }
  }
  return Variables;
}

/// Adds the loops whose counters the values depend on. False when unrolling those would still not
/// make them constants.
bool findCounters(ValueSet Values, const LoopInfo &Loops, SmallPtrSetImpl<const Loop *> &Found) {
  bool Constant = true;
  for (size_t Next = 0; Next < Values.size(); ++Next) {
    const auto *I = dyn_cast<Instruction>(Values[Next]);
    if (!I || (I->mayReadOrWriteMemory() && !isa<IntrinsicInst>(I))) {
      Constant &= isa<llvm::Constant>(Values[Next]);
      continue;
    }
    if (isa<PHINode>(I) && Loops.isLoopHeader(I->getParent()))
      Found.insert(Loops.getLoopFor(I->getParent()));
    Values.insert_range(I->operand_values());
  }
  return Constant;
}

/// Whether the loop's exits depend on nothing but constants and the counters of loops.
bool exitsByCounters(const Loop &L, const LoopInfo &Loops) {
  SmallVector<BasicBlock *> Exiting;
  L.getExitingBlocks(Exiting);
  ValueSet Conditions;
  for (const BasicBlock *Block : Exiting)
    Conditions.insert(cast<BranchInst>(Block->getTerminator())->getCondition());
  SmallPtrSet<const Loop *, 8> Counters;
  return findCounters(Conditions, Loops, Counters);
}

ValueSet pointersInto(const AllocaInst &Variable) {
  ValueSet Pointers;
  Pointers.insert(&Variable);
  for (size_t Next = 0; Next < Pointers.size(); ++Next)
    for (const User *U : Pointers[Next]->users())
      if (isa<GetElementPtrInst, PHINode, SelectInst>(U))
        Pointers.insert(U);
  return Pointers;
}

/// Puts copies of the body in front of the loop. That is exact whatever the trip count.
void peel(Loop &L, unsigned Count) {
  BasicBlock *Header = L.getHeader(), *Latch = L.getLoopLatch(), *Before = L.getLoopPreheader();
  SmallVector<Loop::Edge> Exits;
  L.getExitEdges(Exits);
  while (Count--) {
    ValueToValueMapTy Copies;
    SmallVector<BasicBlock *> Blocks;
    for (BasicBlock *Block : L.blocks()) {
      Blocks.push_back(CloneBasicBlock(Block, Copies));
      Blocks.back()->insertInto(Header->getParent(), Header);
      Copies[Block] = Blocks.back();
    }
    for (PHINode &Phi : Header->phis()) {
      auto *Copy = cast<PHINode>(Copies[&Phi]);
      Copies[&Phi] = Phi.getIncomingValueForBlock(Before);
      Copy->eraseFromParent();
    }
    remapInstructionsInBlocks(Blocks, Copies);
    auto CopyOf = [&](Value *V) { return Copies.count(V) ? static_cast<Value *>(Copies[V]) : V; };
    for (auto [From, To] : Exits)
      for (PHINode &Phi : To->phis())
        Phi.addIncoming(CopyOf(Phi.getIncomingValueForBlock(From)), cast<BasicBlock>(CopyOf(From)));
    auto *NewHeader = cast<BasicBlock>(CopyOf(Header)), *NewLatch = cast<BasicBlock>(CopyOf(Latch));
    for (PHINode &Phi : Header->phis()) {
      Phi.setIncomingValueForBlock(Before, CopyOf(Phi.getIncomingValueForBlock(Latch)));
      Phi.replaceIncomingBlockWith(Before, NewLatch);
    }
    Before->getTerminator()->replaceSuccessorWith(Header, NewHeader);
    NewLatch->getTerminator()->replaceSuccessorWith(NewHeader, Header);
    Before = NewLatch;
  }
}

} // namespace

void canonicaliseLoops(Function &Kernel) { LoopNest Canonical(Kernel); }

bool unrollLoops(Function &Kernel) {
  LoopNest Nest(Kernel);
  TargetLibraryInfoImpl Libraries(Kernel.getParent()->getTargetTriple());
  TargetLibraryInfo Library(Libraries);
  AssumptionCache Assumptions(Kernel);
  ScalarEvolution Evolution(Kernel, Library, Assumptions, Nest.Dominators, Nest.Loops);
  auto TripsOf = [&](const Loop *L) {
    unsigned Trips = Evolution.getSmallConstantMaxTripCount(L);
    return Trips <= budget::UnrolledTrips ? Trips : 0;
  };

  SmallPtrSet<const Loop *, 8> Wanted;
  for (const AllocaInst *Variable : relevantVariables(Kernel)) {
    SmallPtrSet<const Loop *, 8> Counters;
    // In a tree, the inner loop steps by the outer one's counter, and is counted once that is
    // known.
    const auto CanCount = [&](const Loop *L) {
      return TripsOf(L) ||
             (Counters.contains(L->getParentLoop()) && exitsByCounters(*L, Nest.Loops));
    };
    if (findCounters(pointersInto(*Variable), Nest.Loops, Counters) && all_of(Counters, CanCount))
      Wanted.insert_range(make_filter_range(Counters, TripsOf));
  }
  for (const Instruction &I : instructions(Kernel)) {
    if (vocabulary::opOf(I) != Op::Shuffle)
      continue;
    ValueSet Lane;
    Lane.insert(I.getOperand(2));
    SmallPtrSet<const Loop *, 8> Counters;
    findCounters(Lane, Nest.Loops, Counters);
    if (const Loop *L = Nest.Loops.getLoopFor(I.getParent()); Counters.contains(L) && TripsOf(L))
      Wanted.insert(L);
  }

  // The mask of a multicast is often built bit by bit.
  if (any_of(instructions(Kernel),
             [](const Instruction &I) { return vocabulary::opOf(I) == Op::MapToBlock; }))
    for (const Loop *L : Nest.Loops.getLoopsInPreorder())
      if (TripsOf(L) && all_of(L->blocks(), [](const BasicBlock *Block) {
            return none_of(*Block, [](const Instruction &I) { return I.mayReadOrWriteMemory(); });
          }))
        Wanted.insert(L);

  // Inner loops go first. The loops around them wait for the next call, which sees them folded.
  SmallVector<std::pair<Loop *, unsigned>> Chosen;
  uint64_t Size = Kernel.getInstructionCount();
  for (Loop *L : Nest.innerFirst()) {
    if (!Wanted.contains(L) || any_of(Chosen, [&](auto Inner) { return L->contains(Inner.first); }))
      continue;
    uint64_t Growth = 0;
    for (const BasicBlock *Block : L->blocks())
      Growth += Block->size() * TripsOf(L);
    if (Size + Growth > budget::UnrolledInstructions)
      continue;
    Size += Growth;
    Chosen.emplace_back(L, TripsOf(L));
  }
  for (auto [L, Trips] : Chosen)
    peel(*L, Trips);
  return !Chosen.empty();
}

} // namespace gpurace::frontend
