// Completes what the embedded headers and the edits to the syntax tree began.
#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace gpurace::frontend {

void finishModule(llvm::Module &Module);

} // namespace gpurace::frontend
