// Tidies the conditions under which the host reaches a launch.
#pragma once

#include "frontend/host/terms/Terms.h"

namespace gpurace::frontend::host {

/// Rewrites the facts, and the values, with what the facts say of ranges. False if they cannot all
/// hold; true promises nothing.
bool simplifyUnder(Terms &Pool, std::vector<Term> &Facts, llvm::MutableArrayRef<Term> Values);

/// `T`, rewritten with what the facts say of ranges.
Term underFacts(Terms &Pool, llvm::ArrayRef<Term> Facts, Term T);

/// Puts a symbol in the place of each long condition that only chooses between values, and says
/// nothing of them.
void hideChoices(Terms &Pool, std::vector<Term> &Facts, llvm::MutableArrayRef<Term> Values);

/// What the facts say about the symbols of `Values`. The result follows from the facts.
std::vector<Term> factsAbout(Terms &Pool, llvm::ArrayRef<Term> Facts, llvm::ArrayRef<Term> Values);

/// The symbols of which a witness may not choose the value: those that were computed, or checked,
/// by code that was not followed. An opaque symbol that only chooses between values is not among
/// them, as either arm of any branch is taken to be possible.
TermSet doubtfulSymbols(llvm::ArrayRef<Term> Facts, llvm::ArrayRef<Term> Values);

} // namespace gpurace::frontend::host
