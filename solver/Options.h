// What a caller can choose about the solver. docs/solver.md describes the tiers.
#pragma once

#include "llvm/ADT/STLExtras.h"

#include <functional>
#include <vector>

namespace llvm {
class raw_ostream;
} // namespace llvm

namespace gpurace::ir {
class Expr;
} // namespace gpurace::ir

namespace gpurace::solver {

struct Memo;

/// Those up to `Z3` settle queries, from cheap to dear, and the rest only help them. The simplifier
/// works as expressions are built, and is always on. `--no-tier` lists the others in this order.
enum class Tier {
  Simplifier = -1,
  Ranges,
  Arithmetic,
  Cases,
  LocalSearch,
  Z3,
  Radix,
  Lemmas,
  Memo
};

struct Options {
  std::vector<Tier> Disabled;
  /// Shared by the checks of one file, to save time.
  Memo *Shared = nullptr;
  /// Where `--dump-smt` prints.
  llvm::raw_ostream *Dump = nullptr;
  /// Hears of each formula that was found unsatisfiable.
  std::function<void(ir::Expr)> OnRefuted;

  bool uses(Tier Which) const { return !llvm::is_contained(Disabled, Which); }
};

} // namespace gpurace::solver
