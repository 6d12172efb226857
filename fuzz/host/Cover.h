// Whether a launch that gpurace found covers one that a run recorded.
#pragma once

#include "fuzz/host/Recorded.h"
#include "solver/Solver.h"

namespace gpurace::fuzz::host {

/// What a launch says, in the order in which it is compared.
enum class Claim {
  /// Facts, sizes and arguments.
  Values,
  /// Each alias is one, at that offset.
  Aliases,
  /// The contents and sizes of buffers.
  Memory,
  /// No other pointers share an allocation.
  Separation,
};

/// For one launch, with any number of records.
class Cover {
public:
  Cover(const ir::Launch &Found, ir::Context &C, solver::Solver &Solver)
      : Found(Found), C(C), Solver(Solver) {}

  /// Whether some values of the launch's symbols make all claims up to `Last` true.
  solver::Answer check(const Recorded &Run, Claim Last);
  /// Whether its facts contradict each other, so that it says nothing of any run.
  bool isVacuous();
  /// Whether it says that two pointers may overlap, where in this run they do not.
  bool hasNeedlessAlias(const Recorded &Run) const;

  const ir::Launch &Found;

private:
  ir::Expr value(const ir::Term &Of);
  /// A null term agrees with any number.
  ir::Expr equals(const ir::Term &Of, int64_t Number);
  ir::Expr hasBits(const ir::Term &Of, uint64_t Bits, unsigned Bytes);

  ir::Expr facts();
  ir::Expr values(const Recorded &Run);
  ir::Expr aliases(const Recorded &Run);
  ir::Expr memory(const Recorded &Run);
  ir::Expr separation(const Recorded &Run);

  ir::Context &C;
  solver::Solver &Solver;
  llvm::DenseMap<const ir::TermNode *, ir::Expr> Values;
};

} // namespace gpurace::fuzz::host
