// Words a condition in the kernel's own names, with the line that would state it.
#pragma once

#include "analysis/conditions/Precondition.h"

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace {

/// The statement is empty when the condition is on a value that only the host code has.
ir::Condition describePrecondition(const llvm::Function &Source, const ir::Kernel &Lowered,
                                   const analysis::Precondition &Needed, const ir::Location &Where);

/// The code that states a condition which loads nothing.
std::string statementOf(const std::string &Condition, const ir::Target &Machine);

} // namespace gpurace
