// Walking and rebuilding expressions.
#pragma once

#include "ir/Expr.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace gpurace::ir {

/// Rebuilds `A` on what `Change` makes of each operand.
Expr mapOperands(Expr A, llvm::function_ref<Expr(Expr)> Change);

/// Calls `Enter` once on each node, parents first, and goes below those where it returns true.
void walk(llvm::ArrayRef<Expr> Roots, llvm::function_ref<bool(Expr)> Enter);

bool mentions(Expr A, Expr Part);
/// Each once, in the order of a walk.
llvm::SmallVector<Expr, 8> variablesIn(llvm::ArrayRef<Expr> Roots);

/// Replaces expressions, all at once, and remembers its work between calls.
class Substitution {
public:
  Substitution() = default;
  Substitution(Expr From, Expr To) { set(From, To); }

  /// Only before the first use. What was simplified with the range of `From` stays so: the result
  /// means something only where `To` is in that range.
  void set(Expr From, Expr To);
  bool empty() const { return Symbols == 0; }
  Expr operator()(Expr A);

private:
  llvm::DenseMap<Expr, Expr> Done;
  uint64_t Symbols = 0;
};

inline Expr substitute(Expr A, Expr From, Expr To) { return Substitution(From, To)(A); }

/// Removes the choices and comparisons that some formulas settle.
class Assuming {
public:
  explicit Assuming(llvm::ArrayRef<Expr> Known) : Known(Known) {}

  Expr operator()(Expr A);
  /// Leaves the top of `A` alone, so that one of the formulas does not prove itself.
  Expr inside(Expr A);

private:
  llvm::SmallVector<Expr, 16> Known;
  llvm::DenseMap<Expr, Expr> Done;
};

/// `A` as it is wherever `Known` holds.
inline Expr assuming(Expr Known, Expr A) { return Assuming(conjuncts(Known))(A); }

/// Values of variables and of functions where they are applied.
using Model = llvm::DenseMap<Expr, Int>;

/// A truth value is 1 or 0. What the model leaves out is as near to zero as its range allows.
Int evaluate(Expr A, const Model &Values);

} // namespace gpurace::ir
