// The passes that Normalise.cpp runs over a function. None adds, removes or merges an access that
// can race. Those that return a `bool` say whether they changed anything.
#pragma once

#include "llvm/IR/IRBuilder.h"

namespace gpurace::frontend {

/// Turns variables into values, folds, and removes dead pure code, until nothing more comes of it.
void simplify(llvm::Function &F);

/// Turns a `switch` into branches.
void lowerSwitch(llvm::SwitchInst &Switch);

/// Makes arithmetic on vectors, and choices between them, work on each element.
void scalarise(llvm::Function &F);

/// Rewrites `(T *)((size_t)p + offset)` to an offset from `p`.
bool recoverPointers(llvm::Function &Kernel);

/// Gives each field that is read from an integer a value of its own, through branches and loops.
/// Otherwise a counter in a bit-field would hide among its neighbours and their undefined padding.
bool separateFields(llvm::Function &Kernel);

/// Rewrites a loop's step that stops at its bound to a plain addition.
bool straightenSaturatingSteps(llvm::Function &Kernel);

/// Brings every loop into loop-simplify and LCSSA form.
void canonicaliseLoops(llvm::Function &Kernel);

/// Unrolls the short loops that index a private array which feeds an address or a branch, or that
/// choose a shuffle's lane. `simplify` then removes what is left of them.
bool unrollLoops(llvm::Function &Kernel);

/// One test of an mbarrier, with the operands of the vocabulary's wait: an `i64` token or an `i32`
/// parity. It stands in until `resolvePolling`.
llvm::Value *emitPoll(llvm::IRBuilderBase &Builder, llvm::ArrayRef<llvm::Value *> Operands);

/// Turns `while (!try_wait(bar, phase));` into one blocking wait, and drops a single test that
/// only serves to skip such a wait. Any other poll is unsupported.
bool resolvePolling(llvm::Function &Kernel);

/// Rewrites the stage and the phase of a ring in terms of how often it has advanced.
bool countRings(llvm::Function &Kernel);

/// Replaces the body of a kernel that has an irreducible loop with one `Op::Unsupported`.
bool replaceIrreducible(llvm::Function &Kernel);

/// Gives a kernel the shape that the vocabulary promises, and removes the rest of its module.
void finishKernel(llvm::Function &Kernel);

} // namespace gpurace::frontend
