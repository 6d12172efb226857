// Tells a thread's own memory, which may be optimised away, from the memory that can race.
#pragma once

#include "llvm/IR/IRBuilder.h"

namespace gpurace::frontend {

/// Any value. LLVM would pick a convenient one for `undef`, so until `releaseMemory` this is a
/// load from a constant that it cannot see.
llvm::Value *undefinedValue(llvm::IRBuilderBase &Builder, llvm::Type *Type);

bool isUndefinedValue(const llvm::Value &V);

/// Readies a function as it was written: variables start with undefined values, a struct passed by
/// value gets a copy, and the accesses that the source made volatile are noted.
void prepareMemory(llvm::Function &F);

/// Makes exactly those accesses volatile that may touch memory that can race, so that no pass
/// removes, splits or speculates one. Says whether that changed any.
bool pinAccesses(llvm::Function &F);

/// Makes loads and stores of the short copies between a variable and memory that can race.
void splitCopies(llvm::Function &F);

/// Rewrites what keeps SROA from a kernel's variables: copies from read-only memory, and loads from
/// either a variable or memory that can race.
bool separateVariables(llvm::Function &Kernel);

/// Undoes the pins, and spells undefined values as the vocabulary does.
void releaseMemory(llvm::Function &Kernel);

} // namespace gpurace::frontend
