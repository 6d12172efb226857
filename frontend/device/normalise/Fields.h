// Integers that hold several fields: bit-fields, and small structs that SROA made one value of.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace::frontend {

/// Gives each field that is read a value of its own, through branches and loops. Otherwise a
/// counter in a bit-field would hide among its neighbours and their undefined padding.
bool separateFields(llvm::Function &Kernel);

} // namespace gpurace::frontend
