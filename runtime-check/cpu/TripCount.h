// Shows that a loop ends, and estimates its work, without running it.
#pragma once

#include "llvm/ADT/APInt.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>

namespace llvm {
class Loop;
class Value;
} // namespace llvm

namespace gpurace::runtime {

/// The value of an integer that no trip of a loop changes, where a thread knows it for certain.
using Invariants = llvm::function_ref<std::optional<llvm::APInt>(const llvm::Value &)>;

/// About how often the innermost body of the nest runs. Nothing unless each of its loops must end.
/// Adds the instructions that it evaluated to `Steps`.
std::optional<uint64_t> countTrips(const llvm::Loop &Nest, Invariants Known, uint64_t &Steps);

} // namespace gpurace::runtime
