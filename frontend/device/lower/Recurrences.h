// The value of a loop's variable in any iteration, from its start and from how one iteration
// changes it. That is a closed form where one exists, as `i0 + 4 * k` is for `i += 4`. Otherwise it
// is an unknown function of the counter, with its start, step and bounds as constraints.
#pragma once

#include "frontend/device/lower/Guards.h"
#include "frontend/device/lower/Inputs.h"

namespace gpurace::frontend {

class Recurrences {
public:
  Recurrences(const KernelInfo &Info, Inputs &Given, ValueCache &Values, UnknownTable &Unknowns,
              GuardBuilder &Guards)
      : Info(Info), Given(Given), Values(Values), Unknowns(Unknowns), Guards(Guards) {}

  /// The value of a phi in the header of the frame's loop.
  Number valueOf(const llvm::PHINode &Phi, const Frame &F);
  /// The frame of the same loop in which those phis are placeholders.
  const Frame &probeOf(const Frame &F);

private:
  class Solver;

  const KernelInfo &Info;
  Inputs &Given;
  ValueCache &Values;
  UnknownTable &Unknowns;
  GuardBuilder &Guards;
  std::map<const Frame *, Frame> Probes;
  /// For each probe.
  std::map<const Frame *, llvm::DenseMap<ir::Expr, const llvm::PHINode *>> Placeholders;
  /// The phis that are read as their back edge's value in the iteration before.
  llvm::DenseSet<std::pair<const Frame *, const llvm::PHINode *>> Unwound;
};

/// The value that a header's phi gets over the back edge.
inline const llvm::Value *backValue(const llvm::PHINode &Phi, const llvm::Loop &Of) {
  return Phi.getIncomingValueForBlock(Of.getLoopLatch());
}

} // namespace gpurace::frontend
