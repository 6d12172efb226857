// Uninterpreted functions for the values that are not followed. The operands say what such a value
// varies by, so two threads agree on it exactly when they agree on those.
#pragma once

#include "frontend/device/lower/Values.h"

namespace gpurace::frontend {

using Operands = llvm::SmallVector<ir::Expr, 6>;

/// Fills `Kernel::Unknowns`.
class UnknownTable {
public:
  UnknownTable(const KernelInfo &Info, ValueCache &Values, ir::Kernel &Out)
      : Info(Info), Values(Values), Out(Out) {}

  /// A new function, applied. `What` completes "the analysis does not follow".
  ir::Expr create(const llvm::Instruction &At, llvm::StringRef What, ir::Range Bounds,
                  llvm::ArrayRef<ir::Expr> Arguments, unsigned Traits = 0);
  /// A value that may differ in every thread and iteration.
  Number fresh(const llvm::Instruction &I, llvm::StringRef What, const Frame &F);
  /// A function of the instruction's operands. All calls of `expf`, say, share one.
  Number pure(const llvm::Instruction &I, const Frame &F, std::optional<ir::Range> Bounds = {});
  /// The operands of a value on which a block agrees in one iteration: the counters around the
  /// frame and `blockIdx`, followed by `More`.
  Operands perBlock(const Frame &F, llvm::ArrayRef<ir::Expr> More = {}) const;

  ir::Unknown &entry(ir::Expr Application) { return Out.Unknowns[Application.symbol().Id]; }

  /// Puts off working out what is known of an unknown, since most are never used.
  void constrainLater(ir::Expr Value, const Frame &F, std::function<void(ir::Unknown &)> Constrain);
  /// Does that work for the unknowns that the kernel's steps use.
  void constrainUsed();

private:
  const KernelInfo &Info;
  ValueCache &Values;
  ir::Kernel &Out;
  /// By callee, result type, operand type, and opcode with predicate.
  std::map<std::tuple<const llvm::Value *, const llvm::Type *, const llvm::Type *, unsigned>,
           const ir::Symbol *>
      PureFunctions;
  std::map<unsigned, std::function<void(ir::Unknown &)>> Pending;
};

/// The operands for an unknown that is computed from `Inputs`: what they vary by, counters first.
/// The variables in `Bound` are left out.
Operands dependence(llvm::ArrayRef<ir::Expr> Inputs, llvm::ArrayRef<ir::Expr> Bound = {});

} // namespace gpurace::frontend
