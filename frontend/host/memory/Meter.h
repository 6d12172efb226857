// Counts the work of following host code, so that no part of it can run away.
#pragma once

#include <cstdint>

namespace gpurace::frontend::host {

/// Thrown where a function cannot be followed to its end.
struct Abandoned {};

/// A unit is about the cost of one instruction.
struct Meter {
  void add(uint64_t Units) {
    Spent += Units;
    if (Spent > Limit)
      throw Abandoned();
  }

  uint64_t Spent = 0, Limit = UINT64_MAX;
};

} // namespace gpurace::frontend::host
