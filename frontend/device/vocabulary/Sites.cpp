#include "frontend/device/vocabulary/Sites.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpurace::vocabulary {

static bool isLibrary(const Module &M, StringRef File) {
  const NamedMDNode *Files = M.getNamedMetadata(LibraryFilesMetadata);
  return Files && any_of(Files->operands(), [&](const MDNode *Node) {
           return cast<MDString>(Node->getOperand(0))->getString() == File;
         });
}

Sites::Sites(const Function &Kernel) {
  for (const Instruction &I : instructions(Kernel)) {
    Ids[&I] = Instructions.size();
    Instructions.push_back(&I);
  }
}

ir::Stack Sites::stack(ir::SiteId Id) const {
  const Instruction &I = instruction(Id);
  ir::Stack Frames;
  for (const DILocation *At = I.getDebugLoc(); At; At = At->getInlinedAt())
    Frames.push_back({{At->getFilename().str(), At->getLine(), At->getColumn()},
                      At->getScope()->getSubprogram()->getName().str(),
                      isLibrary(*I.getModule(), At->getFilename())});
  if (Frames.empty())
    Frames.emplace_back();
  if (const DISubprogram *Kernel = I.getFunction()->getSubprogram();
      Kernel && Frames.back().Where.Line == 0)
    Frames.back() = {{Kernel->getFilename().str(), Kernel->getLine(), 1}, Kernel->getName().str()};
  return Frames;
}

} // namespace gpurace::vocabulary
