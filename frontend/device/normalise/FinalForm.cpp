// The last steps, which give a kernel the shape that the vocabulary promises.
#include "frontend/device/normalise/Memory.h"
#include "frontend/device/normalise/Passes.h"
#include "frontend/device/vocabulary/Vocabulary.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

using vocabulary::Op;

/// Reads each special register once, at the start.
void mergeRegisterReads(Function &Kernel) {
  DenseMap<unsigned, Instruction *> Reads;
  for (Instruction &I : make_early_inc_range(instructions(Kernel))) {
    if (vocabulary::opOf(I) != Op::ReadRegister)
      continue;
    auto [First, IsNew] = Reads.try_emplace(vocabulary::selector(cast<CallInst>(I), 0), &I);
    if (IsNew) {
      I.moveBefore(Kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    } else {
      I.replaceAllUsesWith(First->second);
      I.eraseFromParent();
    }
  }
}

/// PTX's `exit` becomes a `ret` only now, since in a callee that would have returned to the caller.
void returnAfterExits(Function &Kernel) {
  for (BasicBlock &Block : Kernel)
    if (Instruction *Last = Block.getTerminator();
        isa<UnreachableInst>(Last) && Last->getPrevNode() &&
        vocabulary::opOf(*Last->getPrevNode()) == Op::Return)
      ReplaceInstWithInst(Last, ReturnInst::Create(Kernel.getContext()));
}

void removeUnusedGlobals(Function &Kernel) {
  Module &M = *Kernel.getParent();
  for (Function &F : M)
    if (&F != &Kernel && !F.isDeclaration())
      F.deleteBody();
  for (bool Changed = true; std::exchange(Changed, false);)
    for (GlobalObject &Global : make_early_inc_range(M.global_objects())) {
      Global.removeDeadConstantUsers();
      if (&Global != &Kernel && Global.use_empty()) {
        Global.eraseFromParent();
        Changed = true;
      }
    }
}

void numberFunctions(Module &M) {
  uint64_t Address = 0;
  for (Function &F : M) {
    if (!F.hasAddressTaken())
      continue;
    Constant *Number = ConstantInt::get(Type::getInt64Ty(M.getContext()), ++Address);
    F.replaceUsesWithIf(ConstantExpr::getIntToPtr(Number, F.getType()), [](Use &U) {
      const auto *Call = dyn_cast<CallInst>(U.getUser());
      return !Call || !Call->isCallee(&U);
    });
  }
}

bool isOffsetFromGlobal(const Value *V) {
  while (isa<GEPOperator, AddrSpaceCastOperator>(V)) {
    if (const auto *Step = dyn_cast<GEPOperator>(V); Step && !Step->hasAllConstantIndices())
      return false;
    V = cast<User>(V)->getOperand(0);
  }
  return isa<GlobalVariable>(V);
}

/// Makes instructions of constant expressions, and of undefined operands.
void spellOutConstants(Instruction &I) {
  for (Use &Operand : I.operands()) {
    Instruction *Spelt = nullptr;
    if (auto *Expression = dyn_cast<ConstantExpr>(Operand);
        Expression && !isOffsetFromGlobal(Expression))
      Spelt = Expression->getAsInstruction();
    else if (isa<UndefValue>(Operand) && !isa<FreezeInst>(I))
      Spelt = new FreezeInst(PoisonValue::get(Operand->getType()));
    else
      continue;
    Spelt->setDebugLoc(I.getDebugLoc());
    if (auto *Phi = dyn_cast<PHINode>(&I)) {
      Spelt->insertBefore(Phi->getIncomingBlock(Operand)->getTerminator()->getIterator());
      Phi->setIncomingValueForBlock(Phi->getIncomingBlock(Operand), Spelt);
    } else {
      Spelt->insertBefore(I.getIterator());
      Operand.set(Spelt);
    }
    spellOutConstants(*Spelt);
  }
}

} // namespace

bool replaceIrreducible(Function &Kernel) {
  DominatorTree Dominators(Kernel);
  SmallPtrSet<const BasicBlock *, 32> Seen;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Kernel)) {
    Seen.insert(Block);
    if (none_of(successors(Block), [&](const BasicBlock *To) {
          return Seen.contains(To) && !Dominators.dominates(To, Block);
        }))
      continue;
    IRBuilder<> Builder(
        BasicBlock::Create(Kernel.getContext(), "", &Kernel, &Kernel.getEntryBlock()));
    Builder.SetCurrentDebugLocation(Block->getTerminator()->getDebugLoc());
    vocabulary::emitUnsupported(Builder, "a loop with more than one entry");
    Builder.CreateRetVoid();
    EliminateUnreachableBlocks(Kernel);
    return true;
  }
  return false;
}

void finishKernel(Function &Kernel) {
  mergeRegisterReads(Kernel);
  scalarise(Kernel);
  simplify(Kernel);
  returnAfterExits(Kernel);
  releaseMemory(Kernel);
  removeUnusedGlobals(Kernel);
  numberFunctions(*Kernel.getParent());
  for (Instruction &I : instructions(Kernel))
    spellOutConstants(I);
  canonicaliseLoops(Kernel);
  removeUnusedGlobals(Kernel);
  // Readers meet a value's definition before its uses, and site numbers follow the program.
  BasicBlock *Previous = nullptr;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Kernel))
    if (BasicBlock *After = std::exchange(Previous, Block))
      Block->moveAfter(After);
}

} // namespace gpurace::frontend
