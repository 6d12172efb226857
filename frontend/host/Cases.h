// From the launches that the host code reaches to the few that a kernel is checked under.
#pragma once

#include "frontend/host/Memory.h"

namespace gpurace::frontend::launch {

/// An integer or a pointer among a kernel's parameters, or a pointer that it may load.
struct Slot {
  unsigned Parameter = 0;
  /// In a struct passed by value, or in memory.
  std::optional<int64_t> Field;
  Shape Form;
  /// In what the parameter points to, or in the device variable `Variable`.
  bool InMemory = false;
  const Object *Variable = nullptr;
};

/// One arrival of the host at a launch.
struct Arrival {
  /// Block, grid and cluster. The cluster's are zero where the launch sets none.
  std::array<Term, 9> Sizes{};
  /// One for each slot.
  std::vector<Value> Arguments;
  std::vector<Term> Facts;
  ir::Stack Site;
};

/// Together the launches cover every arrival that can start the kernel.
std::vector<ir::Launch> casesOf(Terms &Pool, Memory &Host, llvm::ArrayRef<Slot> Slots,
                                llvm::ArrayRef<Arrival> Arrivals, const ir::Launch &Declared,
                                llvm::function_ref<ir::Location(uint64_t)> Locate);

} // namespace gpurace::frontend::launch
