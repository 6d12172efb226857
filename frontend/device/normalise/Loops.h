// Unrolls a few short loops, and turns a loop that polls an mbarrier into one wait.
#pragma once

#include "llvm/ADT/ArrayRef.h"

namespace llvm {
class Function;
class IRBuilderBase;
class Value;
} // namespace llvm

namespace gpurace::frontend {

/// Brings every loop into loop-simplify and LCSSA form.
void canonicaliseLoops(llvm::Function &Kernel);

/// Unrolls the short loops that index a private array which feeds an address or a branch, or that
/// choose a shuffle's lane. Says whether it did; `simplify` then removes what is left of them.
bool unrollLoops(llvm::Function &Kernel);

/// One test of an mbarrier, with the operands of the vocabulary's wait: an `i64` token or an `i32`
/// parity. It stands in until `resolvePolling`.
llvm::Value *emitPoll(llvm::IRBuilderBase &Builder, llvm::ArrayRef<llvm::Value *> Operands);

/// Makes a loop that does nothing but poll one blocking wait, and any other poll unsupported.
bool resolvePolling(llvm::Function &Kernel);

} // namespace gpurace::frontend
