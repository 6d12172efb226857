// Numbers the instructions of a normalised kernel, and says where each came from.
#pragma once

#include "ir/Source.h"

#include "llvm/ADT/DenseMap.h"

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace gpurace::vocabulary {

/// An instruction's id is its place in the function, so a copy of a kernel has the same ids.
class Sites {
public:
  explicit Sites(const llvm::Function &Kernel);

  ir::SiteId idOf(const llvm::Instruction &I) const { return Ids.at(&I); }
  const llvm::Instruction &instruction(ir::SiteId Id) const { return *Instructions[Id]; }
  /// Never empty: an instruction with no line of its own gets the kernel's.
  ir::Stack stack(ir::SiteId Id) const;

private:
  std::vector<const llvm::Instruction *> Instructions;
  llvm::DenseMap<const llvm::Instruction *, ir::SiteId> Ids;
};

/// Named metadata of the module: one string for each system or toolkit header, spelt as the debug
/// information spells its file name.
constexpr const char *LibraryFilesMetadata = "gpurace.library.files";

} // namespace gpurace::vocabulary
