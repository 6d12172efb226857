#include "project/run/Twins.h"

#include "support/Hash.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gpurace {

std::string codeKey(const Module &Normalised, const ir::Target &Machine) {
  std::unique_ptr<Module> Copy = CloneModule(Normalised);
  StripDebugInfo(*Copy);
  Copy->setModuleIdentifier("");
  Copy->setSourceFileName("");
  // A declaration's name is its meaning, and a launch may name a variable in global memory.
  for (GlobalObject &Object : Copy->global_objects()) {
    Object.setComdat(nullptr);
    if (!Object.isDeclaration() &&
        (isa<Function>(Object) || Object.getAddressSpace() == Machine.Spaces.Shared))
      Object.setName("");
  }
  std::string Text;
  raw_string_ostream(Text) << *Copy;
  return hashText(Text);
}

} // namespace gpurace
