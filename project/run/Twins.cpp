#include "project/run/Twins.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gpurace {

std::string codeKey(const Module &Normalised) {
  std::unique_ptr<Module> Copy = CloneModule(Normalised);
  StripDebugInfo(*Copy);
  Copy->setModuleIdentifier("");
  Copy->setSourceFileName("");
  // A declaration's name is its meaning, and a launch may name a variable in global memory.
  constexpr unsigned SharedSpace = 3;
  for (GlobalObject &Object : Copy->global_objects()) {
    Object.setComdat(nullptr);
    if (!Object.isDeclaration() &&
        (isa<Function>(Object) || Object.getAddressSpace() == SharedSpace))
      Object.setName("");
  }
  std::string Text;
  raw_string_ostream(Text) << *Copy;
  return toHex(BLAKE3::hash(arrayRefFromStringRef(Text)));
}

} // namespace gpurace
