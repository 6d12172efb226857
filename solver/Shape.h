// A formula apart from its names and its context. The launches and instantiations of one kernel ask
// many questions of one shape, which are then decided once.
#pragma once

#include "ir/Expr.h"

#include <vector>

namespace gpurace::solver {

class Shape {
public:
  using Key = std::pair<uint64_t, uint64_t>;

  explicit Shape(ir::Expr Formula);

  /// A hash of all that `copyInto` reads.
  Key key() const;
  /// What a search makes of the copy depends on the key alone, and so on no earlier question.
  ir::Expr copyInto(ir::Context &C) const;

private:
  /// Operands come before their users, and the formula is last.
  std::vector<ir::Expr> Nodes;
  std::vector<const ir::Symbol *> Symbols;
  llvm::DenseMap<const void *, unsigned> Places;
};

} // namespace gpurace::solver
