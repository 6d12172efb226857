// Feasibility of linear bounds over the rationals, by the simplex method for bounded variables.
// The arithmetic is exact, and throws `ir::Overflow` when it cannot be.
#pragma once

#include "ir/Range.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <vector>

namespace gpurace::solver {

struct Rational {
  ir::Int Top = 0;
  /// Positive, and with no factor in common with `Top`.
  ir::Int Bottom = 1;
};

class Simplex {
public:
  struct Entry {
    unsigned Variable;
    Rational Factor;
  };

  unsigned addVariable(ir::Range Bounds);
  /// A new variable that equals a sum of others.
  unsigned addSum(llvm::ArrayRef<Entry> Terms);
  ir::Range bounds(unsigned Variable) const { return Variables[Variable].Bounds; }
  /// The bounds must not be empty.
  void setBounds(unsigned Variable, ir::Range Bounds);
  /// False only when it is certain that no point meets the bounds.
  bool feasible();

private:
  using Row = llvm::SmallVector<Entry, 6>;
  struct State {
    ir::Range Bounds;
    Rational Value;
    /// Set while the variable is basic: its value in terms of those that are not.
    bool Basic = false;
    Row Definition;
  };

  static void addScaled(Row &To, llvm::ArrayRef<Entry> From, Rational Factor);
  void move(unsigned Variable, Rational By);
  void pivot(unsigned Leaving, Entry Entering);

  std::vector<State> Variables;
};

} // namespace gpurace::solver
