// A map from objects to their contents that is cheap to copy, and to compare with a copy. Every
// branch of host code makes a copy, and every join a comparison.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"

#include <array>
#include <memory>

namespace gpurace::frontend::host {

struct Contents;

class Heap {
public:
  /// Null for an object that has not been written.
  std::shared_ptr<Contents> find(int64_t Id) const;
  /// The entry to assign to. What it points to may still be shared with a copy.
  std::shared_ptr<Contents> &at(int64_t Id);
  void forEachDifference(const Heap &Other, llvm::function_ref<void(int64_t)> Visit) const;

private:
  static constexpr unsigned Bits = 4, Levels = 7;
  using Link = std::shared_ptr<void>;
  using Branch = std::array<Link, 1 << Bits>;
  using Leaf = std::array<std::shared_ptr<Contents>, 1 << Bits>;

  static unsigned digit(int64_t Id, unsigned Level) { return (Id >> Bits * Level) % (1 << Bits); }
  static void compare(const void *A, const void *B, unsigned Level, int64_t Prefix,
                      llvm::function_ref<void(int64_t)> Visit);

  Link Root;
};

} // namespace gpurace::frontend::host
