// Closed forms for the variables of a loop, in the number of its round. A trial round started from
// any values, so what it shows of a step holds in every round.
#pragma once

#include "frontend/host/terms/Terms.h"

namespace gpurace::frontend::host {

struct LoopVariable {
  /// The symbol that stood for it in the trial, its first value, and that in the next round.
  Term Old, First, Next;
  /// For the base of a pointer: its values, of which `Old` is the index.
  llvm::ArrayRef<Term> Bases;
};

struct LoopForms {
  /// For each variable. Null where there is none.
  std::vector<Term> Forms;
  /// What the earlier rounds have passed. The second part is of use only after the loop.
  Term History, AtExit;
};

/// `Checks` are what a round must pass to go on, and `Start` is the time at which the loop began.
LoopForms solveLoop(Terms &Pool, llvm::ArrayRef<LoopVariable> Variables,
                    llvm::ArrayRef<Term> Checks, unsigned Start, const llvm::Value *Where,
                    bool TestsFirst);

/// Whether a term has no symbol, other than `But`, that was made since `Start`.
bool isInvariant(Term T, unsigned Start, Term But = nullptr);
/// `Values[Index]`, and the last one for any other index.
Term pick(Terms &Pool, Term Index, llvm::ArrayRef<Term> Values);

} // namespace gpurace::frontend::host
