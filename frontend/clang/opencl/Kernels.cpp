#include "frontend/clang/opencl/Kernels.h"

#include "frontend/clang/opencl/Library.h"
#include "frontend/clang/opencl/Swizzles.h"
#include "frontend/device/vocabulary/Vocabulary.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gpurace::frontend::opencl {
namespace {

constexpr StringRef BodyPrefix = "__clang_ocl_kern_imp_";

const DILocalVariable *sourceOf(const Argument &Parameter) {
  if (const DISubprogram *Kernel = Parameter.getParent()->getSubprogram())
    for (const DINode *Node : Kernel->getRetainedNodes())
      if (const auto *Variable = dyn_cast<DILocalVariable>(Node);
          Variable && Variable->getArg() == Parameter.getArgNo() + 1)
        return Variable;
  return nullptr;
}

/// The host gives such a parameter only a size, so it is an array of its own, of any length.
void declareAsVariable(Argument &Parameter) {
  Function &Kernel = *Parameter.getParent();
  Type *Bytes = ArrayType::get(Type::getInt8Ty(Kernel.getContext()), 0);
  auto *Array = new GlobalVariable(*Kernel.getParent(), Bytes, false, GlobalValue::InternalLinkage,
                                   UndefValue::get(Bytes),
                                   Kernel.getName() + ".local" + Twine(Parameter.getArgNo()),
                                   nullptr, GlobalValue::NotThreadLocal, ir::Nvptx.Spaces.Shared);
  Array->setAlignment(Parameter.getParamAlign().valueOrOne());
  Parameter.replaceAllUsesWith(Array);
  const DILocalVariable *Source = sourceOf(Parameter);
  DIType *Element = Source ? Source->getType() : nullptr;
  for (bool IsPointee = false; isa_and_nonnull<DIDerivedType>(Element) && !IsPointee;) {
    IsPointee = Element->getTag() == dwarf::DW_TAG_pointer_type;
    Element = cast<DIDerivedType>(Element)->getBaseType();
  }
  if (!Source)
    return;
  DIBuilder Describe(*Kernel.getParent());
  DIType *Type = Describe.createArrayType(
      0, 0, Element, Describe.getOrCreateArray(Describe.getOrCreateSubrange(0, int64_t{0})));
  Array->addDebugInfo(Describe.createGlobalVariableExpression(
      Kernel.getSubprogram(), Source->getName(), "", Source->getFile(), Source->getLine(), Type,
      /*IsLocalToUnit=*/true));
}

bool usesSubGroups(const Function &Kernel) {
  SetVector<const Function *> Reached;
  Reached.insert(&Kernel);
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    for (const Instruction &I : instructions(*Reached[Next])) {
      if (vocabulary::opOf(I) == vocabulary::Op::ReadRegister &&
          vocabulary::selector(cast<CallInst>(I), 0) >=
              static_cast<unsigned>(vocabulary::Register::Lane))
        return true;
      for (const Value *Operand : I.operands())
        if (const auto *Callee = dyn_cast<Function>(Operand))
          Reached.insert(Callee);
    }
  return false;
}

void chooseMachines(KernelInfo &Info, const Function &Kernel, unsigned Given) {
  constexpr unsigned MostLanes = 64;
  if (const MDNode *Required = Kernel.getMetadata("intel_reqd_sub_group_size"); Required && !Given)
    Given = mdconst::extract<ConstantInt>(Required->getOperand(0))->getZExtValue();
  if (!usesSubGroups(Kernel))
    Given = ir::Nvptx.WarpSize;
  if (Given > MostLanes || (Given && !has_single_bit(Given))) {
    Info.Obstacles.push_back({Info.Where, "a sub-group size that is no power of two up to 64"});
    Given = MostLanes;
  }
  Info.Machines.clear();
  // A finding is shown for the first size that has it, and a GPU can replay this one.
  for (const unsigned Lanes : {32U, MostLanes, 16U, 8U, 4U, 2U, 1U})
    if (!Given || Lanes == Given)
      Info.Machines.push_back(ir::wideTarget(ir::Dialect::OpenCl, Lanes, UINT32_MAX));
}

} // namespace

void unwrapKernels(Module &Module) {
  for (Function *Kernel : to_vector(make_pointer_range(Module))) {
    Function *Body = Module.getFunction((BodyPrefix + Kernel->getName()).str());
    if (!Body || Body->isDeclaration() || Body->getFunctionType() != Kernel->getFunctionType())
      continue;
    MDNode *SubGroups = Kernel->getMetadata("intel_reqd_sub_group_size");
    Kernel->deleteBody();
    Kernel->setMetadata("intel_reqd_sub_group_size", SubGroups);
    if (ValueToValueMapTy Copies; !Body->use_empty())
      Body = CloneFunction(Body, Copies);
    Kernel->splice(Kernel->end(), Body);
    for (auto [From, To] : zip(Body->args(), Kernel->args()))
      From.replaceAllUsesWith(&To);
    Kernel->setSubprogram(Body->getSubprogram());
    Body->deleteBody();
  }
}

void complete(Module &Module, std::vector<KernelInfo> &Kernels, const OpenClOptions &Options) {
  for (Function &Each : Module)
    narrowSwizzles(Each);
  defineLibrary(Module, Options);
  for (KernelInfo &Info : Kernels) {
    Function *Kernel = Module.getFunction(Info.Symbol);
    if (!Kernel)
      continue;
    for (Argument &Parameter : Kernel->args())
      if (Parameter.getType() == PointerType::get(Module.getContext(), ir::Nvptx.Spaces.Shared))
        declareAsVariable(Parameter);
    chooseMachines(Info, *Kernel, Options.SubGroupSize);
  }
}

} // namespace gpurace::frontend::opencl
