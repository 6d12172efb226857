// Feasibility of linear bounds over the rationals, by the simplex method for bounded variables.
// The arithmetic is exact, and throws `ir::Overflow` when it cannot be.
#pragma once

#include "ir/Range.h"

#include "llvm/ADT/ArrayRef.h"

#include <optional>
#include <vector>

namespace gpurace::solver {

class Simplex {
public:
  struct Entry {
    unsigned Variable;
    ir::Int Factor;
  };

  unsigned addVariable(ir::Range Bounds);
  /// A new variable that equals a sum of others.
  unsigned addSum(llvm::ArrayRef<Entry> Terms);
  ir::Range bounds(unsigned Variable) const { return Variables[Variable].Bounds; }
  /// The bounds must not be empty.
  void setBounds(unsigned Variable, ir::Range Bounds);
  /// False only when it is certain that no point meets the bounds.
  bool feasible();
  /// How many terms have been merged.
  uint64_t work() const { return Work; }

private:
  /// `Scale` times a basic variable, in terms of the others. Those always hold integers, so one
  /// denominator serves the whole row.
  struct Row {
    unsigned Owner = 0;
    ir::Int Scale = 1;
    /// Of the terms, at their variables' values.
    ir::Int Sum = 0;
    /// A Bloom filter of the variables in the terms.
    uint64_t Uses = 0;
    std::vector<Entry> Terms;

    Entry *find(unsigned Variable);
    void shorten();
  };
  struct State {
    ir::Range Bounds;
    /// While it is not basic.
    ir::Int Value = 0;
    std::optional<unsigned> DefinedBy;
  };

  /// Adds `Factor` times the owner of `From` to the terms.
  void addScaled(Row &To, const Row &From, ir::Int Factor);
  /// The bound that the row's owner is beyond.
  std::optional<ir::Int> brokenBound(const Row &Of) const;
  void pivot(Row &Leaving, ir::Int Bound, Entry Entering);

  std::vector<State> Variables;
  std::vector<Row> Rows;
  /// Kept between merges, to save allocating.
  std::vector<Entry> Merged;
  uint64_t Work = 0;
};

} // namespace gpurace::solver
