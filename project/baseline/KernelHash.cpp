#include "project/baseline/KernelHash.h"

#include "support/Hash.h"

#include "llvm/ADT/UniqueVector.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace gpurace {
namespace {

/// Its constant operands are a part of an `assert`'s or a `printf`'s message.
bool fillsMessage(const Instruction &I) {
  if (const auto *Call = dyn_cast<CallInst>(&I))
    return Call->getCalledOperand()->getName().contains("__assert");
  const auto *Store = dyn_cast<StoreInst>(&I);
  const auto *Field = Store ? dyn_cast<GEPOperator>(Store->getPointerOperand()) : nullptr;
  const auto *Record = Field ? dyn_cast<StructType>(Field->getSourceElementType()) : nullptr;
  return Record && Record->hasName() && Record->getName().starts_with("printf_args");
}

bool isStringLiteral(const GlobalValue &Global) {
  return Global.getName().starts_with(".str") || Global.getName().starts_with("__PRETTY_FUNC");
}

class Writer {
public:
  std::string write(const Function &Kernel) {
    Globals.insert(&Kernel);
    for (unsigned I = 1; I <= Globals.size(); ++I)
      global(*Globals[I]);
    return Code;
  }

private:
  /// By structure, as a struct's name gets a number that depends on the rest of the file.
  void type(const Type *T) {
    bool IsNew = Types.idFor(T) == 0;
    Out << 't' << Types.insert(T);
    if (!IsNew)
      return;
    if (!T->isAggregateType() && !T->isFunctionTy()) {
      Out << *T;
      return;
    }
    const auto *Record = dyn_cast<StructType>(T);
    Out << '{' << (T->isArrayTy() ? T->getArrayNumElements() : Record && Record->isPacked());
    for (const Type *Part : T->subtypes())
      type(Part);
    Out << '}';
  }

  void value(const Value *V) {
    Out << ' ';
    if (const auto *Global = dyn_cast<GlobalValue>(V)) {
      Out << '@' << (isStringLiteral(*Global) ? 0 : Globals.insert(Global));
    } else if (const auto *Asm = dyn_cast<InlineAsm>(V)) {
      Out << Asm->getAsmString() << Asm->getConstraintString();
    } else if (isa<ConstantInt, ConstantFP, ConstantDataSequential>(V)) {
      Out << *V;
    } else if (const auto *Whole = dyn_cast<Constant>(V)) {
      Out << '(' << Whole->getValueID();
      operation(*Whole, /*WithConstants=*/true);
      Out << ')';
    } else if (const auto *Parameter = dyn_cast<Argument>(V)) {
      Out << 'p' << Parameter->getArgNo();
    } else {
      Out << '%' << Locals.lookup(V);
    }
  }

  void operation(const User &Done, bool WithConstants) {
    Out << ' ' << Operator::getOpcode(&Done) << ' ' << Done.getRawSubclassOptionalData();
    type(Done.getType());
    if (const auto *Address = dyn_cast<GEPOperator>(&Done))
      type(Address->getSourceElementType());
    for (const Value *Operand : Done.operands())
      if (WithConstants || !isa<ConstantInt>(Operand))
        value(Operand);
  }

  void instruction(const Instruction &I) {
    operation(I, !fillsMessage(I));
    Out << (I.isVolatile() ? " volatile " : " ");
    if (std::optional<SyncScope::ID> Scope = getAtomicSyncScopeID(&I))
      Out << I.getContext().getSyncScopeName(*Scope).value_or("");
    if (const auto *Load = dyn_cast<LoadInst>(&I))
      Out << toIRString(Load->getOrdering());
    else if (const auto *Store = dyn_cast<StoreInst>(&I))
      Out << toIRString(Store->getOrdering());
    else if (const auto *Fence = dyn_cast<FenceInst>(&I))
      Out << toIRString(Fence->getOrdering());
    else if (const auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
      Out << toIRString(Swap->getSuccessOrdering()) << toIRString(Swap->getFailureOrdering());
    else if (const auto *Update = dyn_cast<AtomicRMWInst>(&I))
      Out << toIRString(Update->getOrdering()) << Update->getOperation();
    else if (const auto *Compare = dyn_cast<CmpInst>(&I))
      Out << Compare->getPredicate();
    else if (const auto *Variable = dyn_cast<AllocaInst>(&I))
      type(Variable->getAllocatedType());
    else if (const auto *Extract = dyn_cast<ExtractValueInst>(&I))
      interleaveComma(Extract->indices(), Out);
    else if (const auto *Insert = dyn_cast<InsertValueInst>(&I))
      interleaveComma(Insert->indices(), Out);
    else if (const auto *Phi = dyn_cast<PHINode>(&I))
      for (const BasicBlock *From : Phi->blocks())
        value(From);
    Out << '\n';
  }

  void global(const GlobalValue &Global) {
    Out << "global " << Global.getAddressSpace();
    type(Global.getValueType());
    // A declaration's name is its meaning.
    if (Global.isDeclaration())
      Out << Global.getName();
    const auto *Body = dyn_cast<Function>(&Global);
    if (!Body) {
      for (const Value *Initial : Global.operands())
        value(Initial);
      return;
    }
    Locals.clear();
    for (const BasicBlock &Block : *Body) {
      Locals.try_emplace(&Block, Locals.size());
      for (const Instruction &I : Block)
        Locals.try_emplace(&I, Locals.size());
    }
    for (const Instruction &I : instructions(*Body))
      instruction(I);
  }

  std::string Code;
  raw_string_ostream Out{Code};
  UniqueVector<const GlobalValue *> Globals;
  UniqueVector<const Type *> Types;
  DenseMap<const Value *, unsigned> Locals;
};

} // namespace

std::string kernelHash(const Function &Kernel) { return hashText(Writer().write(Kernel)); }

} // namespace gpurace
