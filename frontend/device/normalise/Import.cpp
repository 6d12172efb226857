#include "frontend/device/normalise/Import.h"

#include "frontend/device/normalise/Overruns.h"
#include "frontend/device/vocabulary/Names.h"
#include "frontend/device/vocabulary/Sites.h"
#include "frontend/device/vocabulary/Vocabulary.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpurace::frontend {

constexpr RemapFlags KeepMetadata = RF_NoModuleLevelChanges;

/// Keeps only what says how a parameter is passed, and on which GPU.
static AttributeList withoutPromises(const Function &F) {
  LLVMContext &Context = F.getContext();
  if (F.isIntrinsic())
    return F.getAttributes();
  AttributeList Kept;
  for (Attribute A : F.getAttributes().getFnAttrs())
    if (A.isStringAttribute() || A.hasAttribute(Attribute::Convergent))
      Kept = Kept.addFnAttribute(Context, A);
  for (const Argument &Parameter : F.args())
    if (Parameter.hasByValAttr())
      Kept = Kept.addParamAttributes(Context, Parameter.getArgNo(),
                                     AttrBuilder(Context)
                                         .addByValAttr(Parameter.getParamByValType())
                                         .addAlignmentAttr(Parameter.getParamAlign()));
  return Kept;
}

Importer::Importer(const Module &Source, Module &Target) : Source(Source), Target(Target) {
  Target.setTargetTriple(Source.getTargetTriple());
  Target.setDataLayout(Source.getDataLayout());
  for (StringRef Name : {"llvm.dbg.cu", "llvm.module.flags", vocabulary::LibraryFilesMetadata,
                         vocabulary::FlagEnumsMetadata})
    if (const NamedMDNode *Nodes = Source.getNamedMetadata(Name))
      for (const MDNode *Node : Nodes->operands())
        Target.getOrInsertNamedMetadata(Name)->addOperand(const_cast<MDNode *>(Node));
}

Value *Importer::materialize(Value *V) {
  if (auto *Alias = dyn_cast<GlobalAlias>(V))
    V = Alias->getAliaseeObject();
  if (const auto *Original = dyn_cast<Function>(V))
    return &declare(*Original);
  const auto *Original = dyn_cast<GlobalVariable>(V);
  if (!Original)
    return nullptr;
  if (GlobalVariable *Copy = Target.getNamedGlobal(Original->getName()))
    return Copy;
  auto *Copy =
      new GlobalVariable(Target, Original->getValueType(), Original->isConstant(),
                         GlobalValue::ExternalLinkage, nullptr, Original->getName(), nullptr,
                         GlobalValue::NotThreadLocal, Original->getAddressSpace());
  Copy->setAlignment(Original->getAlign());
  Copy->copyMetadata(Original, 0);
  if (Original->hasInitializer()) {
    Copy->setExternallyInitialized(Original->isExternallyInitialized());
    Uninitialised.emplace_back(Original, Copy);
  }
  return Copy;
}

void Importer::copyInitialisers() {
  while (!Uninitialised.empty()) {
    auto [Original, Copy] = Uninitialised.pop_back_val();
    Copy->setInitializer(MapValue(Original->getInitializer(), Copies, KeepMetadata, nullptr, this));
    if (Original->hasLocalLinkage())
      Copy->setLinkage(GlobalValue::InternalLinkage);
  }
}

Function &Importer::declare(const Function &Original) {
  Function *Copy = Target.getFunction(Original.getName());
  if (!Copy) {
    Copy = Function::Create(Original.getFunctionType(), GlobalValue::ExternalLinkage,
                            Original.getName(), Target);
    Copy->setCallingConv(Original.getCallingConv());
    Copy->setAttributes(withoutPromises(Original));
  }
  Originals[Copy] = &Original;
  return *Copy;
}

Function &Importer::duplicate(const Function &Declared) {
  Function *Copy = Function::Create(Declared.getFunctionType(), GlobalValue::ExternalLinkage,
                                    Declared.getName() + ".copy", Target);
  Copy->setCallingConv(Declared.getCallingConv());
  Copy->setAttributes(Declared.getAttributes());
  const Function *Original = Originals.at(&Declared);
  Originals[Copy] = Original;
  return *Copy;
}

bool Importer::hasBody(const Function &Declared) const {
  const Function *Original = Originals.lookup(&Declared);
  return Original && !Original->isDeclaration();
}

void Importer::define(Function &Declared) {
  const Function &Original = *Originals.at(&Declared);
  Declared.setSubprogram(Original.getSubprogram());
  for (auto [From, To] : zip(Original.args(), Declared.args()))
    Copies[&From] = &To;
  for (const BasicBlock &From : Original) {
    BasicBlock *To = BasicBlock::Create(Target.getContext(), "", &Declared);
    Copies[&From] = To;
    for (const Instruction &I : From) {
      Instruction *Copy = I.clone();
      Copy->insertInto(To, To->end());
      Copy->dropUnknownNonDebugMetadata();
      // This is how Clang writes `__ldg`.
      if (I.hasMetadata(LLVMContext::MD_invariant_load))
        vocabulary::markNonCoherent(*Copy);
      Copy->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
      if (auto *Call = dyn_cast<CallInst>(Copy);
          Call && !isa<IntrinsicInst>(Call) && !Call->isInlineAsm())
        Call->setAttributes(
            AttributeList::get(Call->getContext(), Call->getAttributes().getFnAttrs(), {}, {}));
      Copies[&I] = Copy;
    }
  }
  ValueMapper Mapper(Copies, KeepMetadata, nullptr, this);
  for (Instruction &I : instructions(Declared))
    Mapper.remapInstruction(I);
  nameVariables(Original, Declared);
  copyInitialisers();
  Copies.clear();
}

SmallVector<Function *> Importer::addressTaken(const FunctionType *Type) {
  SmallVector<Function *> Found;
  for (const Function &F : Source)
    if (F.getFunctionType() == Type && F.getCallingConv() != CallingConv::PTX_Kernel &&
        F.hasAddressTaken(nullptr, false, true, /*IngoreLLVMUsed=*/true))
      Found.push_back(&declare(F));
  return Found;
}

} // namespace gpurace::frontend
