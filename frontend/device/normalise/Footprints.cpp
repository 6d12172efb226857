#include "frontend/device/normalise/Footprints.h"

#include "frontend/device/normalise/Calls.h"
#include "frontend/device/normalise/DeviceRuntime.h"
#include "frontend/device/normalise/Memory.h"
#include "frontend/device/normalise/Passes.h"
#include "frontend/device/vocabulary/ChildGrids.h"
#include "ir/Streams.h"
#include "support/Budgets.h"
#include "support/DescribeBudget.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

using vocabulary::Op;
using vocabulary::opOf;
using vocabulary::Register;

/// The operations that access memory, or that make an address.
constexpr Op FootprintOps[] = {Op::ReadRegister, Op::MapToBlock,  Op::InSpace,    Op::CopyAsync,
                               Op::MatrixRead,   Op::MatrixWrite, Op::RowRead,    Op::RowWrite,
                               Op::SurfaceCell,  Op::SurfaceLast, Op::Unsupported};

Value *anyValue(IRBuilderBase &Builder, Type *Of) {
  const auto *Fields = dyn_cast<StructType>(Of);
  if (!Fields)
    return undefinedValue(Builder, Of);
  Value *Whole = PoisonValue::get(Of);
  for (const auto [Index, Field] : enumerate(Fields->elements()))
    Whole = Builder.CreateInsertValue(Whole, anyValue(Builder, Field), Index);
  return Whole;
}

/// Leaves what one thread may access, whatever the others do: all that it learns from them becomes
/// any value. A trap only ends that thread, so nothing that the child states binds the parent.
void keepAccesses(Function &Child) {
  for (Instruction &I : make_early_inc_range(instructions(Child))) {
    const std::optional<Op> Operation = opOf(I);
    if (IRBuilder<> Builder(&I); Operation >= Op::BulkCopy && Operation <= Op::MatrixOperand)
      vocabulary::emitUnsupported(Builder, "a bulk copy or a 'wgmma' in a child grid");
    const bool Goes = isa<FenceInst>(I) || (Operation && !is_contained(FootprintOps, *Operation));
    if (IRBuilder<> Builder(&I); (Goes || I.isAtomic()) && !I.use_empty())
      I.replaceAllUsesWith(anyValue(Builder, I.getType()));
    if (Goes)
      I.eraseFromParent();
    else if (isa<UnreachableInst>(I))
      ReplaceInstWithInst(&I, ReturnInst::Create(Child.getContext()));
  }
}

/// The parent's code after such a loop would seem to be out of reach.
bool hasEndlessLoop(Function &F) {
  const LoopInfo Loops{DominatorTree(F)};
  return any_of(Loops.getLoopsInPreorder(), [](const Loop *L) { return L->hasNoExitBlocks(); });
}

/// What a parameter may be in the launches that a kernel makes of itself, at any depth.
enum class Drift { Same, SameBuffer, Any };

Drift driftOf(const Value *Passed, const Argument &Parameter) {
  if (Passed == &Parameter)
    return Drift::Same;
  if (!Passed->getType()->isPointerTy())
    return Drift::Any;
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Passed, Objects, nullptr, 0);
  return all_of(Objects, [&](const Value *Each) { return Each == &Parameter; }) ? Drift::SameBuffer
                                                                                : Drift::Any;
}

/// One thread of a child, with all that it launches.
struct Footprint {
  Function *Body = nullptr;
  /// With any sizes and with arguments that have drifted, `Body` also covers those launches.
  bool LaunchesItself = false;
  SmallVector<Drift> Drifts;
};

/// Goes on inside `for (i = 0; i < Count; ++i)`, and gives `i`.
Value *enterLoop(IRBuilderBase &Builder, Value *Count) {
  if (PatternMatch::match(Count, PatternMatch::m_One()))
    return Builder.getInt32(0);
  BasicBlock *Before = Builder.GetInsertBlock();
  BasicBlock *Header = Before->splitBasicBlock(Builder.GetInsertPoint());
  BasicBlock *After = Header->splitBasicBlock(Header->begin());
  BasicBlock *Body = BasicBlock::Create(Builder.getContext(), "", Before->getParent(), After);
  Header->getTerminator()->eraseFromParent();
  Builder.SetInsertPoint(Header);
  PHINode *Index = Builder.CreatePHI(Count->getType(), 2);
  Builder.CreateCondBr(Builder.CreateICmpSLT(Index, Count), Body, After);
  Builder.SetInsertPoint(Body);
  auto *Next = cast<Instruction>(Builder.CreateNSWAdd(Index, Builder.getInt32(1)));
  Builder.CreateBr(Header);
  Index->addIncoming(Builder.getInt32(0), Before);
  Index->addIncoming(Next, Body);
  Builder.SetInsertPoint(Next);
  return Index;
}

SmallVector<Value *> argumentsFor(IRBuilderBase &Builder, const PendingLaunch &Launch,
                                  const Footprint &Child) {
  SmallVector<Value *> Arguments = Launch.arguments();
  for (auto [Passed, Parameter, Drifts] : zip(Arguments, Child.Body->args(), Child.Drifts)) {
    if (Drifts == Drift::SameBuffer)
      Passed = Builder.CreatePtrAdd(Passed, undefinedValue(Builder, Builder.getInt64Ty()));
    else if (Drifts == Drift::Any)
      Passed = anyValue(Builder, Passed->getType());
    if (Parameter.hasByValAttr()) {
      auto *Copy = new AllocaInst(Passed->getType(), 0, "",
                                  Launch.call().getFunction()->getEntryBlock().begin());
      Builder.CreateStore(Passed, Copy);
      Passed = Copy;
    }
  }
  return Arguments;
}

SmallPtrSet<CallInst *, 16> registerReads(Function &F) {
  SmallPtrSet<CallInst *, 16> Reads;
  for (Instruction &I : instructions(F))
    if (opOf(I) == Op::ReadRegister)
      Reads.insert(cast<CallInst>(&I));
  return Reads;
}

/// `Indices` and `Sizes` are the grid's and then the block's.
void replaceRegister(CallInst &Read, ArrayRef<Value *> Indices, ArrayRef<Value *> Sizes) {
  const unsigned Axis = vocabulary::selector(Read, 0) % 3;
  IRBuilder<> Builder(&Read);
  switch (static_cast<Register>(vocabulary::selector(Read, 0) - Axis)) {
  case Register::BlockIdx:
    return replaceCall(Read, Indices[Axis]);
  case Register::GridDim:
    return replaceCall(Read, Sizes[Axis]);
  case Register::ThreadIdx:
    return replaceCall(Read, Indices[3 + Axis]);
  case Register::BlockDim:
    return replaceCall(Read, Sizes[3 + Axis]);
  case Register::Lane:
    return replaceCall(
        Read, Builder.CreateAnd(undefinedValue(Builder, Read.getType()), ir::Nvptx.WarpSize - 1));
  case Register::WarpSize:
    return;
  case Register::ClusterDim:
    return replaceWithUnsupported(Read, "a cluster of a child grid");
  }
}

/// Puts each thread of the child before the launch.
void inlineGrid(const PendingLaunch &Launch, const Footprint &Child) {
  Function &Parent = *Launch.call().getFunction();
  IRBuilder<> Builder(&Launch.call());
  const SmallVector<Value *> Arguments = argumentsFor(Builder, Launch, Child);
  SmallVector<Value *> Sizes = Launch.sizes(), Indices;
  if (Child.LaunchesItself)
    for (Value *&Size : Sizes)
      Size = undefinedValue(Builder, Size->getType());
  for (Value *Size : Sizes)
    Indices.push_back(enterLoop(Builder, Size));
  const auto Parents = registerReads(Parent);
  CallInst *Thread = Builder.CreateCall(Child.Body, Arguments);
  if (!inlineCall(*Thread, *Child.Body))
    replaceWithUnsupported(*Thread, "a launch of '" + sourceName(Launch.child()) + "'");
  for (Instruction &I : make_early_inc_range(instructions(Parent)))
    if (opOf(I) == Op::ReadRegister && !Parents.contains(cast<CallInst>(&I)))
      replaceRegister(cast<CallInst>(I), Indices, Sizes);
}

class Expander {
public:
  explicit Expander(KernelCopier Copy) : Copy(Copy) {}

  /// Replaces a launch with the child's footprint.
  Error expand(const PendingLaunch &Launch) {
    Expected<Footprint> Child = footprintOf(Launch.child());
    if (!Child)
      return Child.takeError();
    if (!Child->Body || hasEndlessLoop(*Child->Body)) {
      replaceWithUnsupported(Launch.call(), "a launch of '" + sourceName(Launch.child()) +
                                                (Child->Body ? "', which has an endless loop"
                                                             : "', which has no body here"));
      return Error::success();
    }
    if (Launch.call().getFunction()->getInstructionCount() + Child->Body->getInstructionCount() >
        budget::Instructions)
      return createStringError(describe(budget::Instructions));
    inlineGrid(Launch, *Child);
    Launch.call().eraseFromParent();
    Child->Body->deleteBody();
    return Error::success();
  }

private:
  Expected<Footprint> footprintOf(Function &Kernel) {
    Expected<Function *> Body = Copy(Kernel);
    if (!Body)
      return Body.takeError();
    Footprint Made{*Body, false, SmallVector<Drift>(Kernel.arg_size(), Drift::Same)};
    if (!Made.Body)
      return Made;
    keepAccesses(*Made.Body);
    // The launch of an ancestor stays, until it is inlined into that ancestor.
    Ancestors.insert(&Kernel);
    for (const PendingLaunch &Launch : pendingLaunches(*Made.Body))
      if (!Ancestors.contains(&Launch.child()))
        if (Error Failure = expand(Launch))
          return Failure;
    Ancestors.erase(&Kernel);
    simplify(*Made.Body);
    for (const PendingLaunch &Launch : pendingLaunches(*Made.Body)) {
      if (&Launch.child() != &Kernel)
        continue;
      Made.LaunchesItself = true;
      for (auto [Most, Passed, Parameter] : zip(Made.Drifts, Launch.arguments(), Made.Body->args()))
        Most = std::max(Most, driftOf(Passed, Parameter));
      Launch.call().eraseFromParent();
    }
    return Made;
  }

  KernelCopier Copy;
  SmallPtrSet<const Function *, 4> Ancestors;
};

bool copiesAsynchronously(const Function &Kernel) {
  return any_of(instructions(Kernel), [](const Instruction &I) {
    return opOf(I) >= Op::CopyAsync && opOf(I) <= Op::CopyArrive;
  });
}

/// Moves a launch into the branch that only the prover takes.
void putAside(const PendingLaunch &Launch, bool PerThreadStreams) {
  IRBuilder<> Builder(&Launch.call());
  Value *Stream = Launch.stream();
  if (PerThreadStreams)
    Stream = Builder.CreateSelect(Builder.CreateICmpEQ(Stream, Builder.getInt64(ir::stream::Null)),
                                  Builder.getInt64(ir::stream::PerThread), Stream);
  Instruction *Inside = SplitBlockAndInsertIfThen(vocabulary::emitChildStart(Builder, Stream),
                                                  Launch.call().getIterator(), false);
  Launch.call().moveBefore(Inside->getIterator());
}

} // namespace

Error expandLaunches(Function &Kernel, KernelCopier Copy, bool PerThreadStreams) {
  const SmallVector<PendingLaunch> Launches = pendingLaunches(Kernel);
  const bool Copies = !Launches.empty() && copiesAsynchronously(Kernel);
  for (const PendingLaunch &Launch : Launches) {
    // Such a grid runs alone, so its own verdict says all.
    if (PatternMatch::match(Launch.stream(), PatternMatch::m_SpecificInt(ir::stream::TailLaunch))) {
      Launch.call().eraseFromParent();
    } else if (Copies) {
      replaceWithUnsupported(Launch.call(), "a launch beside asynchronous copies");
    } else {
      putAside(Launch, PerThreadStreams);
      if (Error Failure = Expander(Copy).expand(Launch))
        return Failure;
    }
  }
  return Error::success();
}

} // namespace gpurace::frontend
