// Pointers that travelled as integers, as shared addresses do on their way to inline PTX.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace::frontend {

/// Makes a pointer from an integer an offset from the pointer that the integer came from, where
/// only offsets were added on the way. Says whether it changed any.
bool recoverPointers(llvm::Function &Kernel);

} // namespace gpurace::frontend
