// Formulas laid out flat, to be evaluated again quickly when one input changes. Arithmetic
// saturates at 62 bits, so what it finds true must be checked exactly.
#pragma once

#include "ir/Rewrite.h"

#include <map>

namespace gpurace::solver {

class Circuit {
public:
  struct Gate {
    ir::Expr Is;
    /// For an application of a function, earlier applications of it follow its operands.
    llvm::SmallVector<unsigned, 4> Inputs;
    llvm::SmallVector<int64_t, 3> Coefficients;
    /// A constant part, or the value that is chosen for an application.
    int64_t Own = 0;
    /// An application whose value is not computed from others.
    bool IsFree = false;
  };

  /// Makes a variable follow an expression. False where that would be circular.
  bool define(ir::Expr Variable, ir::Expr Value);
  unsigned add(ir::Expr A);

  const Gate &gate(unsigned Index) const { return Gates[Index]; }
  size_t size() const { return Gates.size(); }
  /// A number; for a formula, how far it is from true.
  int64_t value(unsigned Index) const { return Values[Index]; }
  void set(unsigned Free, int64_t Value);
  /// The free gates that a gate depends on.
  llvm::ArrayRef<unsigned> sources(unsigned Index);
  ir::Model model() const;
  /// How many gates have been evaluated.
  uint64_t work() const { return Work; }

private:
  int64_t compute(const Gate &At) const;
  int64_t application(const Gate &At) const;
  bool reaches(ir::Expr From, ir::Expr Variable) const;

  std::vector<Gate> Gates;
  std::vector<int64_t> Values;
  llvm::DenseMap<ir::Expr, unsigned> Indices;
  llvm::DenseMap<ir::Expr, ir::Expr> Definitions;
  llvm::DenseMap<const ir::Symbol *, llvm::SmallVector<unsigned, 2>> Applications;
  std::vector<std::vector<unsigned>> Cones;
  std::map<unsigned, std::vector<unsigned>> Sources;
  uint64_t Work = 0;
};

int64_t saturated(ir::Int Value);

} // namespace gpurace::solver
