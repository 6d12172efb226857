// Functions are simplified and inlined from the leaves up. What needs the whole kernel in sight
// (indirect calls, unrolling, wait loops) comes after that.
#include "frontend/device/normalise/Normalise.h"

#include "frontend/device/normalise/Calls.h"
#include "frontend/device/normalise/DeviceRuntime.h"
#include "frontend/device/normalise/Footprints.h"
#include "frontend/device/normalise/Import.h"
#include "frontend/device/normalise/Memory.h"
#include "frontend/device/normalise/Overruns.h"
#include "frontend/device/normalise/Passes.h"
#include "frontend/device/normalise/Primitives.h"
#include "frontend/device/normalise/WideTiles.h"
#include "frontend/device/vocabulary/Primitives.h"
#include "support/Budgets.h"
#include "support/DescribeBudget.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

/// The calls that are not in the vocabulary yet.
SmallVector<CallInst *> openCalls(Function &F) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && !isa<MemIntrinsic>(Call) && !vocabulary::valueCallOf(I) &&
        !Call->getCalledOperand()->getName().starts_with("gpurace."))
      Calls.push_back(Call);
  return Calls;
}

class Normaliser {
public:
  Normaliser(const Module &Source, Module &Target, const NormaliseOptions &Options)
      : Source(Source), Imports(Source, Target), Calls(Options) {}

  Error run(const Function &Original) {
    Function &Kernel = Imports.declare(Original);
    if (Error Failure = prepare(Kernel))
      return Failure;
    if (Error Failure = expandLaunches(
            Kernel, [this](Function &Child) { return preparedCopy(Child); },
            hasPerThreadStreams(Source)))
      return Failure;
    finishKernel(Kernel);
    protectTileSlots(Kernel);
    return Error::success();
  }

private:
  /// Gives a declared kernel its body, in the vocabulary but for its launches.
  Error prepare(Function &Kernel) {
    if (Error Failure = flatten(Kernel))
      return Failure;
    for (unsigned Depth = 0; Depth < budget::IndirectCallDepth; ++Depth) {
      if (!replaceIrreducible(Kernel))
        exposeValues(Kernel);
      SmallVector<CallInst *> Open = openCalls(Kernel);
      if (Open.empty())
        break;
      for (CallInst *Call : Open)
        if (!isa<Function>(Call->getCalledOperand()))
          branchOverTargets(*Call);
      if (Error Failure = inlineCalls(Kernel))
        return Failure;
    }
    for (CallInst *Call : openCalls(Kernel))
      replaceWithUnsupported(*Call, "a deep chain of calls through pointers");
    if (HasPrimitives && !replaceIrreducible(Kernel)) {
      finishPrimitives(Kernel);
      simplify(Kernel);
      exposeValues(Kernel);
    }
    if (!replaceIrreducible(Kernel) && resolvePolling(Kernel)) {
      simplify(Kernel);
      for (unsigned Ring = 0; Ring < budget::Rings && countRings(Kernel); ++Ring)
        simplify(Kernel);
    }
    for (const PendingLaunch &Launch : pendingLaunches(Kernel))
      if (hasOwnBlockSize(Source, Launch.child().getName()))
        replaceWithUnsupported(Launch.call(), "a launch of a kernel with '__block_size__'");
    return Error::success();
  }

  Expected<Function *> preparedCopy(const Function &Kernel) {
    if (!Imports.hasBody(Kernel))
      return nullptr;
    Function &Copy = Imports.duplicate(Kernel);
    if (Error Failure = prepare(Copy))
      return Failure;
    return &Copy;
  }

  /// Gives a declared function its body, with every direct call inlined.
  Error flatten(Function &F) {
    Imports.define(F);
    for (BasicBlock *Block : to_vector(make_pointer_range(F))) {
      Instruction *Last = Block->getTerminator();
      if (auto *Switch = dyn_cast<SwitchInst>(Last))
        lowerSwitch(*Switch);
      else if (isa<UnreachableInst>(Last))
        trapAt(*Last);
      else if (!isa<BranchInst, ReturnInst>(Last))
        return createStringError("an '" + Twine(Last->getOpcodeName()) + "' instruction in '" +
                                 sourceName(F) + "'");
    }
    prepareMemory(F);
    return inlineCalls(F);
  }

  Error inlineCalls(Function &F) {
    Active.insert(&F);
    uint64_t Size = F.getInstructionCount();
    // A call in dead code is no call.
    EliminateUnreachableBlocks(F, nullptr, /*KeepOneInputPHIs=*/true);
    SmallVector<CallInst *> Open = openCalls(F);
    for (CallInst *Call : reverse(Open)) {
      Function *Callee = Call->getCalledFunction();
      if (!Callee && !Call->isInlineAsm())
        continue;
      Function *Body = Calls.rewrite(*Call, Callee && Imports.hasBody(*Callee));
      if (!Body)
        continue;
      if (isRecursive(*Call, *Body)) {
        replaceWithUnsupported(*Call, "a recursive call of '" + sourceName(*Body) + "'");
        continue;
      }
      if (Body->isDeclaration())
        if (Error Failure = flatten(*Body))
          return Failure;
      Size += Body->getInstructionCount();
      if (Size > budget::Instructions)
        return createStringError(describe(budget::Instructions));
      if (!inlineCall(*Call, *Body))
        replaceWithUnsupported(*Call, "a call of '" + sourceName(*Body) + "'");
    }
    simplify(F);
    if (HasPrimitives && resolvePrimitives(F))
      simplify(F);
    Active.erase(&F);
    return Error::success();
  }

  /// For a call through a pointer, the callers are already inlined. Its debug location lists them.
  bool isRecursive(const CallInst &Call, const Function &Callee) const {
    for (const DILocation *At = Call.getDebugLoc(); At; At = At->getInlinedAt())
      if (At->getScope()->getSubprogram() == Callee.getSubprogram())
        return true;
    return Active.contains(&Callee);
  }

  static void exposeValues(Function &Kernel) {
    // Each round frees some variables, or unrolls one level of a loop nest.
    for (unsigned Round = 0; Round < budget::UnrollRounds; ++Round) {
      if (separateFields(Kernel))
        simplify(Kernel);
      scalarise(Kernel);
      bool Recovered = recoverPointers(Kernel);
      if (!separateVariables(Kernel) && !Recovered && !unrollLoops(Kernel))
        break;
      simplify(Kernel);
    }
    if (straightenSaturatingSteps(Kernel))
      simplify(Kernel);
  }

  /// A device function's address can only come from its own module.
  void branchOverTargets(CallInst &Call) {
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(Call.getCalledOperand(), Objects, nullptr, 0);
    SmallVector<Function *> Targets = Imports.addressTaken(Call.getFunctionType());
    bool IsTraced = all_of(Objects, IsaPred<Function, ConstantPointerNull>);
    if (IsTraced)
      erase_if(Targets, [&](const Function *F) { return !is_contained(Objects, F); });
    if (Targets.empty() ||
        (IsTraced && count_if(Objects, IsaPred<Function>) != std::ssize(Targets)))
      return replaceWithUnsupported(Call, "a call through a pointer to an unknown function");
    for (Function *Target : Targets)
      promoteCallWithIfThenElse(Call, Target);
    trapAt(Call);
  }

  const Module &Source;
  const bool HasPrimitives = Source.getModuleFlag(vocabulary::PrimitivesFlag) != nullptr;
  Importer Imports;
  CallRewriter Calls;
  SmallPtrSet<const Function *, 16> Active;
};

} // namespace

Expected<std::unique_ptr<Module>> normalise(const Module &Source, StringRef Symbol,
                                            const NormaliseOptions &Options) {
  const Function *Kernel = Source.getFunction(Symbol);
  if (!Kernel || Kernel->isDeclaration())
    return createStringError("the kernel '" + Symbol + "', which has no body");
  auto Target = std::make_unique<Module>(Symbol, Source.getContext());
  if (Options.ChecksBounds)
    markBoundsChecked(*Target);
  if (Error Failure = Normaliser(Source, *Target, Options).run(*Kernel))
    return Failure;
  return Target;
}

} // namespace gpurace::frontend
