#include "frontend/compile/Finish.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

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

} // namespace

void finishModule(Module &Module) {
  loadHandles(Module);
  stateAxioms(Module);
}

} // namespace gpurace::frontend
