// A loop that ends after a few rounds is unrolled. Any other is summarised.
#include "frontend/host/run/LoopSummary.h"

#include "support/Budgets.h"

#include "llvm/Support/SaveAndRestore.h"

namespace gpurace::frontend::host {
namespace {

using Gaps = llvm::SmallVector<int64_t, 2>;

bool mayLaunch(Interpreter &Run, const llvm::Loop &Code) {
  if (!Run.frame().Body->MayLaunch)
    return false;
  for (const llvm::BasicBlock *Block : Code.blocks())
    for (const llvm::Instruction &Step : *Block)
      if (const auto *Site = llvm::dyn_cast<llvm::CallBase>(&Step)) {
        const Routine *Callee = Run.Program.callee(*Site);
        if (Callee ? Callee->MayLaunch
                   : llvm::any_of(Run.Program.candidates(*Site), std::mem_fn(&Routine::MayLaunch)))
          return true;
      }
  return false;
}

/// A guess from the gaps in the tests of the rounds so far: some test must be closing in on its
/// bound, and not by equal steps that take more than `Left` rounds.
bool mayEndSoon(llvm::ArrayRef<Gaps> Rounds, uint64_t Left) {
  const Gaps &Last = Rounds.back();
  if (Rounds.size() == 1 || Rounds.end()[-2].size() != Last.size())
    return !Last.empty();
  for (const auto [Index, Gap] : llvm::enumerate(Last)) {
    const __int128 Before = Rounds.end()[-2][Index], Step = Gap - Before;
    const bool IsSteady = Rounds.size() > 2 && Rounds.end()[-3].size() == Last.size() &&
                          Before - Rounds.end()[-3][Index] == Step;
    if (Step != 0 && (!IsSteady || (-Gap / Step >= 0 && -Gap / Step <= Left)))
      return true;
  }
  return false;
}

std::optional<Edges> unroll(Interpreter &Run, const llvm::Loop &Code, llvm::ArrayRef<Value> First,
                            bool Launches) {
  const uint64_t Limit = Launches ? std::clamp<uint64_t>(budget::HostLoopCopies / Run.Copies, 1,
                                                         budget::HostLaunchingRounds)
                         : Code.isInnermost() ? budget::HostPlainRounds
                                              : budget::HostLaunchingRounds;
  const uint64_t Start = Run.steps();
  Edges Leaving;
  llvm::SmallVector<Gaps> Rounds;
  llvm::SmallVector<Value, 2> Phis(First);
  for (unsigned Round = 0;; ++Round) {
    llvm::SaveAndRestore Nested(Run.Copies, Run.Copies * (Launches ? Round + 1 : 1));
    Run.Compute.Gap.reset();
    Edges Back = takeBackEdges(Code, Run.runRegion(&Code, Phis, &Rounds.emplace_back()), Leaving);
    if (Back.empty())
      return Leaving;
    if (Round >= Limit || !mayEndSoon(Rounds, Limit - Round) || Run.isInHurry() ||
        (!Launches && Run.steps() > Start + budget::HostSideSteps / 2))
      return std::nullopt;
    Phis = Run.arriveBy(Back);
  }
}

} // namespace

Edges takeBackEdges(const llvm::Loop &Code, Edges All, Edges &Leaving) {
  Edges Back;
  for (Edge &Each : All)
    (Each.To == Code.getHeader() ? Back : Leaving).push_back(std::move(Each));
  return Back;
}

Edges runLoop(Interpreter &Run, const llvm::Loop &Code, llvm::ArrayRef<Value> Phis) {
  const bool Launches = mayLaunch(Run, Code);
  LoopSummary Summary(Run, Code, Phis, Launches);
  if (!Run.LongLoops.contains(&Code))
    if (std::optional<Edges> Leaving = unroll(Run, Code, Phis, Launches))
      return std::move(*Leaving);
  return Summary.run();
}

} // namespace gpurace::frontend::host
