// Turns the sparse memory of a run on the CPU into buffers that a GPU can hold.
#pragma once

#include "runtime-check/bundle/Bundle.h"
#include "runtime-check/gpu/Turns.h"

#include "llvm/Support/Alignment.h"

namespace gpurace::runtime {

/// A driver pads a parameter with more, such as a tensor map, in a way that depends on the card.
constexpr llvm::Align MostParameterAlign = llvm::Align::Constant<16>();

struct Capture {
  /// Lacks the kernel's name, the places and the hash.
  Bundle Launch;
  /// For each object, the symbol of its variable in the module. Empty for a buffer, and for the
  /// dynamic shared memory.
  std::vector<std::string> Variables;
  Turns Order;
};

/// Runs the whole witness, so that the objects cover all that it touches. Without `Sought`, they
/// also get the outputs to expect.
llvm::Expected<Capture> capture(const llvm::Function &Kernel, const ir::Witness &Inputs,
                                const ir::Settings &Rules, std::optional<Bundle::Defect> Sought);

} // namespace gpurace::runtime
