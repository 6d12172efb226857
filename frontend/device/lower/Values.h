// The values of a kernel, each lowered when something first needs it. So the arithmetic on data,
// which is most of a kernel, costs nothing.
#pragma once

#include "frontend/device/lower/Frame.h"

namespace gpurace::frontend {

/// A guard needs values, and a phi's value needs guards. That recursion passes through this class
/// alone, so that the other parts depend on each other in only one direction.
class ValueCache {
public:
  using Evaluator = std::function<Number(const llvm::Value &, const Frame &)>;
  ValueCache(const KernelInfo &Info, const ir::Geometry &Shape, Evaluator Evaluate)
      : Read(Shape), Info(Info), Evaluate(std::move(Evaluate)) {}

  Number get(const llvm::Value *V, const Frame &F);
  ir::Expr asSigned(const llvm::Value *V, const Frame &F) { return Read.asSigned(get(V, F)); }
  ir::Expr asUnsigned(const llvm::Value *V, const Frame &F) { return Read.asUnsigned(get(V, F)); }

  /// Whether anything has relied on the instruction's value, in any frame.
  bool isNeeded(const llvm::Instruction &I) const { return Needed.contains(&I); }
  void markNeeded(const llvm::Instruction &I) { Needed.insert(&I); }
  size_t neededCount() const { return Needed.size(); }

  Reader Read;

private:
  const KernelInfo &Info;
  Evaluator Evaluate;
  llvm::DenseMap<std::pair<const llvm::Value *, const Frame *>, Number> Known;
  llvm::DenseSet<const llvm::Instruction *> Needed;
};

} // namespace gpurace::frontend
