// Links what an instrumented kernel calls, and compiles it to PTX.
#pragma once

#include "runtime-check/bundle/Bundle.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace gpurace::runtime {

/// Adds the functions and variables of Probes.cu.
void addProbes(llvm::Module &Into);

/// Changes the kernel's module. The PTX exports the kernel and the bundle's variables.
llvm::Expected<std::string> emitPtx(llvm::Function &Kernel, const Bundle &Launch,
                                    llvm::StringRef Libdevice);

} // namespace gpurace::runtime
