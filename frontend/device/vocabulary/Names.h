// Names a kernel's parameters and memory in source terms, from its debug information.
#pragma once

#include "ir/Machine.h"
#include "ir/Source.h"

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace::vocabulary {

/// A module's list of the enums whose values the user's code treats as flags, by name.
constexpr const char *FlagEnumsMetadata = "gpurace.flag.enums";

/// On an `alloca`, its variable. It is set only where bounds are checked.
constexpr const char *VariableMetadata = "gpurace.variable";

struct Named {
  enum class Type { Signed, Unsigned, Boolean, Float, Pointer, Other };
  std::string Name;
  Type Holds = Type::Other;
  /// For an enum that is no set of flags.
  std::vector<int64_t> Enumerators;
};

/// A parameter of the normalised kernel, such as `n`.
Named nameParameter(const llvm::Function &Kernel, unsigned Parameter);

bool isImage(const llvm::Function &Kernel, const ir::ObjectRef &Object);

/// A whole object, such as `tile`, `out` or `params.data`.
std::string nameObject(const llvm::Function &Kernel, const ir::ObjectRef &Object);

/// Where a variable is declared. Line 0 for any other object.
ir::Location declarationOf(const llvm::Function &Kernel, const ir::ObjectRef &Object);

/// The smallest element or field that holds `Size` bytes at `Offset`: `tile[1][2]`, `head.last`,
/// `out[-1].x`, `params.n`.
Named nameCell(const llvm::Function &Kernel, const ir::ObjectRef &Object, int64_t Offset,
               unsigned Size);

} // namespace gpurace::vocabulary
