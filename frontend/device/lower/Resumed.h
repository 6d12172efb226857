// An inner loop that resumes where it stopped, as the one that fills a pipeline does:
//
//     for (compute = 0, fetch = 0; compute < n; ++compute)
//       for (; fetch < n && fetch < compute + Stages; ++fetch)
//
// Its variables are solved as those of one loop that never stopped, and read at the number of
// iterations that it has run in all.
#pragma once

#include "frontend/device/lower/Recurrences.h"

namespace gpurace::frontend {

class ResumedLoops {
public:
  ResumedLoops(const KernelInfo &Info, ValueCache &Values, UnknownTable &Unknowns,
               GuardBuilder &Guards, Recurrences &Carried)
      : Info(Info), Values(Values), Unknowns(Unknowns), Guards(Guards), Carried(Carried) {}

  /// The value of `fetch` in the header of either loop. Empty for any other phi.
  std::optional<Number> valueOf(const llvm::PHINode &Phi, const Frame &F);
  /// As `ir::Loop::Earlier`.
  ir::Expr earlier(const Frame &F) { return analyse(*F.Source, *F.Parent).Earlier; }

private:
  /// Both are null for a loop that does not resume.
  struct Resumed {
    const Frame *Cumulative = nullptr;
    ir::Expr Earlier;
  };
  Resumed analyse(const llvm::Loop &Inner, const Frame &Outer);

  const KernelInfo &Info;
  ValueCache &Values;
  UnknownTable &Unknowns;
  GuardBuilder &Guards;
  Recurrences &Carried;
  std::deque<Frame> Frames;
  llvm::DenseMap<std::pair<const Frame *, const llvm::Loop *>, Resumed> Known;
};

} // namespace gpurace::frontend
