// Random expressions, each with the values that plain arithmetic gives it at every point of a small
// space. Those values owe nothing to the simplifier, so they are what it is tested against.
#pragma once

#include "ir/Rewrite.h"

#include <random>

namespace gpurace::test {

struct Sample {
  ir::Expr Built;
  /// By point. A truth value is 1 or 0.
  std::vector<ir::Int> Values;
};

class Samples {
public:
  explicit Samples(unsigned Seed);

  ir::Int between(ir::Int Lo, ir::Int Hi);
  Sample number(unsigned Depth);
  Sample formula(unsigned Depth);
  /// A sum of multiples of the variables.
  Sample linear();
  /// Shaped like an index into an array: digits times strides.
  Sample index();
  /// Several formulas at once, of which about half the samples can be satisfied.
  Sample query();

  ir::Context C;
  llvm::SmallVector<Sample, 4> Variables;
  /// Every choice of values for the variables.
  std::vector<ir::Model> Points;

private:
  Sample constant(ir::Int Value);
  ir::Int anyConstant();
  Sample leaf();
  Sample compared(const Sample &A, const Sample &B);

  std::mt19937 Random;
  /// Operands are used again, since many rules need one part in two places.
  std::vector<Sample> Earlier;
};

/// Reads the nodes as they stand, and builds none.
ir::Int interpret(ir::Expr A, const ir::Model &Point);
std::vector<ir::Int> interpret(ir::Expr A, llvm::ArrayRef<ir::Model> Points);

/// Tries every value of every variable in the formula.
bool satisfiable(ir::Expr Formula);

/// Calls `Check` on that many spaces, times `GPURACE_TEST_EFFORT`, and stops at the first that
/// returns a complaint. The result is that complaint with its seed, or empty.
std::string forSeeds(unsigned Count, llvm::function_ref<std::string(Samples &)> Check);

} // namespace gpurace::test
