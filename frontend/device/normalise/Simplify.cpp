// The only optimisations that a kernel gets. None adds, removes or merges an access that can race.
#include "frontend/device/normalise/Memory.h"
#include "frontend/device/normalise/Overruns.h"
#include "frontend/device/normalise/Passes.h"
#include "frontend/device/vocabulary/Vocabulary.h"
#include "support/Budgets.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/Scalarizer.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

using vocabulary::Op;

template <typename Pass> void runPass(Function &F, Pass Transform) {
  FunctionAnalysisManager Analyses;
  Analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  Analyses.registerPass([] { return DominatorTreeAnalysis(); });
  Analyses.registerPass([] { return AssumptionAnalysis(); });
  Analyses.registerPass([] { return TargetIRAnalysis(); });
  Transform.run(F, Analyses);
}

void promoteVariables(Function &F) {
  if (none_of(F.getEntryBlock(), IsaPred<AllocaInst>))
    return;
  keepOverruns(F);
  runPass(F, SROAPass(SROAOptions::PreserveCFG));
  // SROA makes poison of a pointer past a variable's end. That is still the thread's own memory.
  for (Instruction &I : instructions(F))
    if (isa<PHINode, SelectInst, LoadInst, StoreInst>(I))
      for (Use &Operand : I.operands())
        if (isa<PoisonValue>(Operand) &&
            Operand->getType() == PointerType::get(F.getContext(), 0) &&
            (!isa<StoreInst>(I) || Operand.getOperandNo() == 1))
          Operand.set(new AllocaInst(ArrayType::get(Type::getInt64Ty(F.getContext()), 2), 0, "",
                                     F.getEntryBlock().begin()));
}

std::optional<ir::Space> spaceOf(const Value &Object) {
  if (isa<AllocaInst>(Object))
    return ir::Space::Private;
  if (const auto *Parameter = dyn_cast<Argument>(&Object))
    if (Parameter->getParent()->getCallingConv() == CallingConv::PTX_Kernel &&
        !Parameter->hasByValAttr())
      return ir::Space::Global;
  if (!isa<GlobalVariable>(Object))
    return std::nullopt;
  switch (Object.getType()->getPointerAddressSpace()) {
  case NVPTXAS::ADDRESS_SPACE_SHARED:
    return ir::Space::Shared;
  case NVPTXAS::ADDRESS_SPACE_CONST:
    // Clang puts a `const __device__` variable there too, which nvcc leaves in global memory.
    if (cast<GlobalVariable>(Object).isConstant())
      return std::nullopt;
    return ir::Space::Constant;
  default:
    return ir::Space::Global;
  }
}

Value *foldInSpace(const CallInst &Call) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Call.getArgOperand(0), Objects, nullptr, 0);
  auto Asked = static_cast<ir::Space>(vocabulary::selector(Call, 1));
  SmallVector<bool> Answers;
  for (const Value *Object : Objects) {
    std::optional<ir::Space> Space = spaceOf(*Object);
    if (!Space)
      return nullptr;
    Answers.push_back(*Space == Asked);
  }
  if (Answers.empty() || !all_equal(Answers))
    return nullptr;
  return ConstantInt::getBool(Call.getContext(), Answers.front());
}

/// `(c ? a : b).x` becomes `c ? a.x : b.x`, for a `select` or a phi.
Value *foldField(ExtractValueInst &Field) {
  if (Value *Inserted = FindInsertedValue(Field.getAggregateOperand(), Field.getIndices()))
    return Inserted;
  IRBuilder<> Builder(&Field);
  auto FieldOf = [&](Value *Whole) {
    return Builder.CreateExtractValue(Whole, Field.getIndices());
  };
  if (auto *Outer = dyn_cast<ExtractValueInst>(Field.getAggregateOperand()))
    return Builder.CreateExtractValue(
        Outer->getAggregateOperand(),
        to_vector_of<unsigned>(concat<const unsigned>(Outer->indices(), Field.indices())));
  if (auto *Select = dyn_cast<SelectInst>(Field.getAggregateOperand()))
    return Builder.CreateSelect(Select->getCondition(), FieldOf(Select->getTrueValue()),
                                FieldOf(Select->getFalseValue()));
  auto *Phi = dyn_cast<PHINode>(Field.getAggregateOperand());
  if (!Phi || any_of(Phi->incoming_values(), IsaPred<PHINode>))
    return nullptr;
  PHINode *Chosen = PHINode::Create(Field.getType(), 2, "", Phi->getIterator());
  for (auto [From, Whole] : zip(Phi->blocks(), Phi->incoming_values())) {
    Builder.SetInsertPoint(From->getTerminator());
    int Seen = Chosen->getBasicBlockIndex(From);
    Chosen->addIncoming(Seen < 0 ? FieldOf(Whole) : Chosen->getIncomingValue(Seen), From);
  }
  return Chosen;
}

/// SROA casts between an integer and a vector when a variable is used as both.
Value *foldElement(ExtractElementInst &Element) {
  const auto *Cast = dyn_cast<BitCastInst>(Element.getVectorOperand());
  const auto *Index = dyn_cast<ConstantInt>(Element.getIndexOperand());
  if (!Cast || !Index || !Cast->getSrcTy()->isIntegerTy())
    return nullptr;
  IRBuilder<> Builder(&Element);
  unsigned Bits = Element.getType()->getScalarSizeInBits();
  Value *Shifted = Builder.CreateLShr(Cast->getOperand(0), Index->getZExtValue() * Bits);
  return Builder.CreateBitCast(Builder.CreateTrunc(Shifted, Builder.getIntNTy(Bits)),
                               Element.getType());
}

Value *foldPacking(BitCastInst &Cast) {
  const auto *Vector = dyn_cast<FixedVectorType>(Cast.getSrcTy());
  if (!Vector || !Cast.getType()->isIntegerTy())
    return nullptr;
  IRBuilder<> Builder(&Cast);
  unsigned Bits = Vector->getScalarSizeInBits();
  Value *Packed = Constant::getNullValue(Cast.getType());
  for (uint64_t Index = 0; Index < Vector->getNumElements(); ++Index) {
    Value *Part = Builder.CreateBitCast(Builder.CreateExtractElement(Cast.getOperand(0), Index),
                                        Builder.getIntNTy(Bits));
    Packed = Builder.CreateOr(
        Builder.CreateShl(Builder.CreateZExt(Part, Cast.getType()), Index * Bits), Packed);
  }
  return Packed;
}

Value *fold(Instruction &I, const SimplifyQuery &Query) {
  if (vocabulary::opOf(I) == Op::InSpace)
    return foldInSpace(cast<CallInst>(I));
  if (Value *Simpler = simplifyInstruction(&I, Query))
    return Simpler;
  if (auto *Field = dyn_cast<ExtractValueInst>(&I))
    return foldField(*Field);
  if (auto *Element = dyn_cast<ExtractElementInst>(&I))
    return foldElement(*Element);
  if (auto *Cast = dyn_cast<BitCastInst>(&I))
    return foldPacking(*Cast);
  // Known bits settle the range checks of a full-width shuffle.
  if (auto *Compare = dyn_cast<ICmpInst>(&I); Compare && I.getOperand(0)->getType()->isIntegerTy())
    if (std::optional<bool> Holds =
            ICmpInst::compare(computeKnownBits(I.getOperand(0), Query),
                              computeKnownBits(I.getOperand(1), Query), Compare->getPredicate()))
      return ConstantInt::getBool(I.getContext(), *Holds);
  return nullptr;
}

/// Poison would spread to branches and addresses, and take accesses with it.
void hideUndefinedOperands(Instruction &I) {
  for (Use &Operand : I.operands()) {
    bool IsFilledIn = isa<InsertValueInst, InsertElementInst>(I) && Operand.getOperandNo() == 0;
    if (!isa<UndefValue>(Operand) || IsFilledIn || isa<ShuffleVectorInst>(I))
      continue;
    auto *Phi = dyn_cast<PHINode>(&I);
    IRBuilder<> Builder(Phi ? Phi->getIncomingBlock(Operand)->getTerminator() : &I);
    Value *Undefined = undefinedValue(Builder, Operand->getType());
    if (Phi)
      Phi->setIncomingValueForBlock(Phi->getIncomingBlock(Operand), Undefined);
    else
      Operand.set(Undefined);
  }
}

/// Folds in reverse post-order and drops dead edges on the way, so that one sweep follows a chain
/// of constant branches to its end.
bool foldInstructions(Function &F) {
  SimplifyQuery Query = SimplifyQuery(F.getDataLayout()).getWithoutUndef();
  bool Changed = false;
  SmallPtrSet<BasicBlock *, 32> Reached = {&F.getEntryBlock()};
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
    // A dead loop is left to the clean-up below.
    if (!Reached.contains(Block)) {
      if (pred_empty(Block))
        detachDeadBlocks(Block, nullptr, /*KeepOneInputPHIs=*/true);
      continue;
    }
    for (Instruction &I : make_early_inc_range(*Block)) {
      hideUndefinedOperands(I);
      Value *Simpler = I.use_empty() ? nullptr : fold(I, Query);
      if (!Simpler || Simpler == &I)
        continue;
      if (isa<UndefValue>(Simpler) && !I.getType()->isAggregateType()) {
        IRBuilder<> Builder(Block,
                            isa<PHINode>(I) ? Block->getFirstInsertionPt() : I.getIterator());
        Simpler = undefinedValue(Builder, I.getType());
      }
      I.replaceAllUsesWith(Simpler);
      Changed = true;
    }
    if (auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
        Branch && Branch->isConditional() && isa<ConstantInt>(Branch->getCondition())) {
      bool Taken = cast<ConstantInt>(Branch->getCondition())->isOne();
      Branch->getSuccessor(Taken)->removePredecessor(Block, /*KeepOneInputPHIs=*/true);
      ReplaceInstWithInst(Branch, BranchInst::Create(Branch->getSuccessor(!Taken)));
      Changed = true;
    }
    Reached.insert_range(successors(Block));
  }
  Changed |= EliminateUnreachableBlocks(F, nullptr, /*KeepOneInputPHIs=*/true);
  return Changed;
}

bool isPure(const Instruction &I) {
  if (std::optional<Op> Operation = vocabulary::opOf(I))
    return is_contained({Op::ReadRegister, Op::ActiveMask, Op::MapToBlock, Op::InSpace,
                         Op::SurfaceCell, Op::SurfaceLast, Op::InOtherThread},
                        *Operation);
  if (isa<CallInst>(I))
    return vocabulary::valueCallOf(I) == vocabulary::ValueCall::Pure;
  return !I.isTerminator() && !I.mayHaveSideEffects();
}

/// Removes the pure instructions that no effect and no branch needs.
void removeDeadCode(Function &F) {
  SmallPtrSet<Instruction *, 32> Live;
  SmallVector<Instruction *> Work;
  for (Instruction &I : instructions(F))
    if (!isPure(I) && Live.insert(&I).second)
      Work.push_back(&I);
  while (!Work.empty())
    for (Value *Operand : Work.pop_back_val()->operands())
      if (auto *I = dyn_cast<Instruction>(Operand); I && Live.insert(I).second)
        Work.push_back(I);
  for (Instruction &I : instructions(F))
    if (!Live.contains(&I)) {
      I.dropAllReferences();
      Work.push_back(&I);
    }
  for (Instruction *Dead : Work)
    Dead->eraseFromParent();
}

} // namespace

void scalarise(Function &F) {
  // By default this leaves each load and store whole.
  if (any_of(instructions(F), [](const Instruction &I) {
        return I.getType()->isVectorTy() && !isa<LoadInst, InsertElementInst, CallInst>(I);
      }))
    runPass(F, ScalarizerPass());
}

void simplify(Function &F) {
  EliminateUnreachableBlocks(F, nullptr, /*KeepOneInputPHIs=*/true);
  splitCopies(F);
  pinAccesses(F);
  // Each round sees through one more level of pointers to variables.
  for (unsigned Round = 0; Round < budget::SimplifyRounds; ++Round) {
    unsigned Before = F.getInstructionCount();
    promoteVariables(F);
    bool Folded = foldInstructions(F);
    splitCopies(F);
    bool Repinned = pinAccesses(F);
    removeDeadCode(F);
    for (BasicBlock &Block : make_early_inc_range(F))
      MergeBlockIntoPredecessor(&Block);
    // SROA rewrites a variable that it cannot promote each time anew, so only shrinking counts.
    if (!Repinned && (!Folded || F.getInstructionCount() == Before))
      break;
  }
}

} // namespace gpurace::frontend
