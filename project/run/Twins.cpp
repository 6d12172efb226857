#include "project/run/Twins.h"

#include "frontend/device/vocabulary/Names.h"
#include "frontend/device/vocabulary/Vocabulary.h"
#include "support/Hash.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gpurace {
namespace {

/// A copy of the debug information would take in that of the whole file.
std::unique_ptr<Module> cloneCode(const Module &Original) {
  ValueToValueMapTy Map;
  const auto Share = [&](Metadata *Node) {
    if (isa_and_nonnull<DINode, DILocation, DIGlobalVariableExpression>(Node))
      Map.MD()[Node].reset(Node);
  };
  for (DICompileUnit *Unit : Original.debug_compile_units())
    Share(Unit);
  for (const GlobalVariable &Variable : Original.globals())
    Share(Variable.getMetadata(LLVMContext::MD_dbg));
  for (const Function &Code : Original) {
    Share(Code.getSubprogram());
    for (const Instruction &Step : instructions(Code)) {
      Share(Step.getDebugLoc().get());
      Share(Step.getMetadata(vocabulary::VariableMetadata));
      if (const MDNode *Loop = Step.getMetadata(LLVMContext::MD_loop))
        for_each(Loop->operands(), Share);
      for (const DbgRecord &Record : Step.getDbgRecordRange()) {
        Share(Record.getDebugLoc().get());
        if (const auto *Named = dyn_cast<DbgVariableRecord>(&Record))
          Share(Named->getVariable());
      }
    }
  }
  return CloneModule(Original, Map);
}

} // namespace

std::string codeKey(const Module &Normalised, const ir::Target &Machine) {
  std::unique_ptr<Module> Copy = cloneCode(Normalised);
  StripDebugInfo(*Copy);
  for (Function &Code : *Copy)
    for (Instruction &Step : instructions(Code))
      Step.setMetadata(vocabulary::VariableMetadata, nullptr);
  Copy->setModuleIdentifier("");
  Copy->setSourceFileName("");
  // A declaration's name is its meaning, and a launch may name a variable in global memory.
  for (GlobalObject &Object : Copy->global_objects()) {
    Object.setComdat(nullptr);
    if (!Object.isDeclaration() && !Object.getName().starts_with(vocabulary::ScratchPrefix) &&
        (isa<Function>(Object) || Object.getAddressSpace() == Machine.Spaces.Shared))
      Object.setName("");
  }
  std::string Text;
  raw_string_ostream(Text) << *Copy;
  return hashText(Text);
}

} // namespace gpurace
