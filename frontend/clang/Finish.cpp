#include "frontend/clang/Dialect.h"
#include "frontend/clang/Emit.h"
#include "frontend/device/vocabulary/Primitives.h"
#include "frontend/device/vocabulary/Vocabulary.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

SmallVector<CallInst *> callsOf(Module &Module, StringRef Name) {
  SmallVector<CallInst *> Calls;
  if (Function *Callee = Module.getFunction(Name))
    for (User *Call : Callee->users())
      Calls.push_back(cast<CallInst>(Call));
  return Calls;
}

/// A texture or surface reference becomes a plain variable in which the host left a handle.
void loadHandles(Module &Module) {
  for (CallInst *Call : callsOf(Module, "llvm.nvvm.texsurf.handle.internal.p1")) {
    auto *Reference = cast<GlobalVariable>(Call->getArgOperand(0));
    Reference->setConstant(false);
    Reference->setExternallyInitialized(true);
    Reference->setInitializer(Constant::getNullValue(Reference->getValueType()));
    Call->replaceAllUsesWith(IRBuilder<>(Call).CreateLoad(Call->getType(), Reference));
    Call->eraseFromParent();
  }
}

/// `__axiom` defines a function that states its fact.
void stateAxioms(Module &Module) {
  for (Function &Axiom : Module) {
    if (!Axiom.getName().contains("__gpurace_axiom"))
      continue;
    for (Function &Kernel : Module) {
      DISubprogram *Scope = Kernel.getSubprogram();
      if (Kernel.getCallingConv() != CallingConv::PTX_Kernel || !Scope)
        continue;
      IRBuilder<> Builder(&*Kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
      Builder.SetCurrentDebugLocation(
          DILocation::get(Module.getContext(), Scope->getLine(), 0, Scope));
      Builder.CreateCall(&Axiom, ConstantPointerNull::get(Builder.getPtrTy()));
    }
  }
}

/// Adjacent bit-fields are one memory location. Where Clang accesses only a part of it, this adds
/// an access to the whole.
void widenBitFieldAccesses(Module &Module) {
  for (CallInst *Marker : callsOf(Module, BitFieldMarker)) {
    uint64_t Offset = vocabulary::selector(*Marker, 1), Size = vocabulary::selector(*Marker, 2);
    for (SmallVector<User *> Work(Marker->users()); !Work.empty();) {
      auto *Access = cast<Instruction>(Work.pop_back_val());
      if (!isa<LoadInst, StoreInst>(Access)) {
        append_range(Work, Access->users());
        continue;
      }
      if (Module.getDataLayout().getTypeStoreSize(getLoadStoreType(Access)) >= Size)
        continue;
      IRBuilder<> Builder(&Access->getFunction()->getEntryBlock().front());
      Value *Copy = Builder.CreateAlloca(ArrayType::get(Builder.getInt8Ty(), Size));
      Builder.SetInsertPoint(Access);
      Value *Fields =
          Builder.CreateInBoundsPtrAdd(Marker->getArgOperand(0), Builder.getInt64(Offset));
      Builder.CreateMemCpy(Copy, Align(), Fields, Align(), Size);
      if (isa<StoreInst>(Access))
        Builder.CreateMemCpy(Fields, Align(), Copy, Align(), Size);
    }
    Marker->replaceAllUsesWith(Marker->getArgOperand(0));
    Marker->eraseFromParent();
  }
}

void refuseUnknownObjects(Module &Module) {
  for (Function &Each : Module)
    if (Each.getName().contains(UnknownObject) && !Each.isDeclaration())
      markUnsupported(Each, "an expression that only nvcc takes for a constant");
}

void restoreRegisterSigils(Module &Module) {
  for (Function &Defined : Module)
    for (Instruction &I : instructions(Defined)) {
      auto *Call = dyn_cast<CallInst>(&I);
      auto *Old = Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
      if (!Old || !Old->getAsmString().contains(RegisterSigil))
        continue;
      std::string Text = Old->getAsmString().str();
      replace(Text, RegisterSigil, '%');
      Call->setCalledOperand(InlineAsm::get(Old->getFunctionType(), Text,
                                            Old->getConstraintString(), Old->hasSideEffects()));
    }
}

} // namespace

void markUnsupported(Function &Function, StringRef Reason) {
  if (Function.isDeclaration()) {
    Type *Result = Function.getReturnType();
    Function.deleteBody();
    ReturnInst::Create(Function.getContext(),
                       Result->isVoidTy() ? nullptr : PoisonValue::get(Result),
                       BasicBlock::Create(Function.getContext(), "", &Function));
  }
  IRBuilder<> Builder(&*Function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  if (DISubprogram *Scope = Function.getSubprogram())
    Builder.SetCurrentDebugLocation(
        DILocation::get(Function.getContext(), Scope->getLine(), 0, Scope));
  vocabulary::emitUnsupported(Builder, Reason);
}

void namePrimitives(Module &Module) {
  Module.addModuleFlag(Module::Warning, vocabulary::PrimitivesFlag, 1);
  const Regex IsPrimitive(
      "^_Z[0-9]+__gpurace_(atomic|fence|barrier|barrier_count|grid_sync|sync_lanes|"
      "shuffle|ballot|match|active_mask|new_event|unsupported)[^_]");
  for (Function &Each : Module)
    if (Each.isDeclaration() && IsPrimitive.match(Each.getName()))
      Each.setName(vocabulary::PrimitivePrefix + Each.getName());
}

void addStub(Module &Module, const KernelInfo &Kernel) {
  IRBuilder<> Builder(Module.getContext());
  Function *Stub = Function::Create(FunctionType::get(Builder.getVoidTy(), false),
                                    Function::ExternalLinkage, Kernel.Symbol, Module);
  Stub->setCallingConv(CallingConv::PTX_Kernel);
  Builder.SetInsertPoint(BasicBlock::Create(Module.getContext(), "", Stub));
  vocabulary::emitUnsupported(Builder, Kernel.Obstacles.front().Message);
  Builder.CreateRetVoid();
}

void finishModule(Module &Module, const std::vector<KernelInfo> &Kernels) {
  for (const KernelInfo &Kernel : Kernels)
    if (!Kernel.Obstacles.empty())
      addStub(Module, Kernel);
  readBuiltinVariables(Module);
  widenBitFieldAccesses(Module);
  refuseUnknownObjects(Module);
  restoreRegisterSigils(Module);
  loadHandles(Module);
  stateAxioms(Module);
}

} // namespace gpurace::frontend
