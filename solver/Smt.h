// Hands formulas to Z3, as integers or as bit-vectors.
#pragma once

#include "ir/Rewrite.h"

#include <memory>

namespace z3 {
class context;
} // namespace z3

namespace gpurace::solver {

enum class Answer { Unsatisfiable, Satisfiable, Unknown };

/// What a formula holds that makes it hard.
struct Difficulty {
  explicit Difficulty(ir::Expr Formula);

  bool NonLinear = false;
  bool Bitwise = false;
  /// The bits that hold every value in it, with a sign.
  unsigned Width = 2;
};

class Smt {
public:
  Smt();
  ~Smt();

  /// `Work` is in Z3's resource units, which do not depend on the machine or its load. A model
  /// meets as many of the `SoftConstraints` as it can, the first ones first.
  Answer check(ir::Expr Formula, unsigned Work, ir::Model *Values = nullptr,
               llvm::ArrayRef<ir::Expr> SoftConstraints = {});
  /// `check` leaves out what Z3 is slow at. These two give it the exact meaning, on integers. Z3
  /// may then overrun `Work` by minutes, so call this one in a process that can be stopped.
  Answer checkExactly(ir::Expr Formula, unsigned Work, ir::Model &Values);
  std::string toSmtLib(ir::Expr Formula, Answer Status);
  /// Roughly the work that Z3 has done so far.
  uint64_t work() const { return Done; }

private:
  z3::context &context();

  uint64_t Done = 0;
  /// Made on first use, because that takes longer than most kernels need in all.
  std::unique_ptr<z3::context> Z3;
};

} // namespace gpurace::solver
