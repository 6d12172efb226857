// A launch in the reader's terms, as a table. Launches that say the same are merged entry by entry.
#pragma once

#include "frontend/host/launches/Arrival.h"

namespace gpurace::frontend::host {

struct Item {
  enum class Kind {
    Axis,
    Argument,
    Alias,
    Content,
    TensorMap,
    // Two launches that differ only in those that follow are checked as one.
    PossibleAlias,
    Rest,
    Before,
    Bytes,
    SharedBytes,
    SharedLimit,
  };
  Kind Is = Kind::Axis;
  ir::Pointers First, Second;
  /// An offset, or the number of an axis.
  int64_t Offset = 0;
  /// A size in bytes, or the number of a tensor map's word.
  unsigned Size = 0;

  bool isSize() const { return Is >= Kind::Before; }
  bool isEssential() const { return Is < Kind::PossibleAlias; }
  auto operator<=>(const Item &) const = default;
};

struct Case {
  std::map<Item, Term> Items;
  std::vector<Term> Facts, SizeFacts;
  /// For an alias, the lines that made it, and for any other buffer its allocation.
  std::map<ir::ObjectRef, std::vector<const llvm::Instruction *>> Made;
  std::vector<const llvm::Instruction *> Site;
  bool IsCertain = false, IsLost = false, CannotStart = false;
  /// What a library tests on its way to its kernel picks the launch's shape, and rules out no
  /// input.
  bool IsLibrarys = false;
};

/// Splits an arrival by its block size and by which of its pointers share a buffer.
void split(Interpreter &Run, const Arrival &Reached, std::vector<Case> &Cases);

/// The few launches that a kernel is checked under. Together they cover all the cases.
std::vector<ir::Launch> launchesOf(Terms &Pool, Code &Program, std::vector<Case> Cases);

} // namespace gpurace::frontend::host
