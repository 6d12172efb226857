#include "verify/KernelCheck.h"

#include "analysis/Prover.h"
#include "frontend/device/lower/Lower.h"
#include "support/CpuTime.h"
#include "verify/BlockSizes.h"
#include "verify/DescribePrecondition.h"
#include "verify/Findings.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

namespace gpurace {
using namespace ir;

namespace {

/// Only notes where a proof fails, and stops caring after a few such places.
class Failures : public analysis::CandidateSink {
public:
  explicit Failures(size_t Most) : Most(Most) {}

  bool cares(SiteId, SiteId) override { return Races.size() < Most && !Diverges; }
  void consider(const analysis::Candidate &Found) override {
    Warns |= !isError(Found.Kind);
    Diverges |= Found.Kind == FindingKind::BarrierDivergence;
    if (isError(Found.Kind) && info(Found.Kind).Check == "race")
      Races.emplace_back(Found.Events[0].step().Site, Found.Events[1].step().Site);
  }
  void stopped(SiteId At, const std::string &) override { Stop = At; }
  bool none() const { return Races.empty() && !Diverges && !Stop; }

  std::vector<std::pair<SiteId, SiteId>> Races;
  bool Diverges = false, Warns = false;
  std::optional<SiteId> Stop;

private:
  size_t Most;
};

class Check {
public:
  Check(const llvm::Function &Kernel, const KernelCheckOptions &Options, KernelCosts &Costs)
      : Kernel(Kernel), Options(Options), Costs(Costs), Ids(Kernel), Solver(Options.Memo) {
    C.Watchdog = [this, Deadline = threadTime() + Options.Timeout] {
      if (threadTime() > Deadline)
        throw LimitReached(llvm::formatv("the time limit of {0} seconds {1}",
                                         llvm::format("%g", this->Options.Timeout.count()),
                                         TimeoutHint));
    };
  }

  KernelResult run(const Launch &Given) {
    const auto Start = threadTime();
    KernelResult Result;
    try {
      for (bool Done = false; !Done;)
        try {
          decide(Given, Result);
          Done = true;
        } catch (const analysis::ValuesNeeded &Needed) {
          StoredValues.insert(Needed.Stores.begin(), Needed.Stores.end());
          Result = {};
        }
    } catch (const LimitReached &Limit) {
      Result.Obstacles.push_back(
          {userLocation(Ids.stack(0)), std::string("the proof stopped at ") + Limit.what()});
    }
    Result.Launched = Given;
    settle(Result);
    Costs.Solver = Solver.timeSpent();
    Costs.Tiers = Solver.tally();
    Costs.Pairs = threadTime() - Start - Costs.Lowering - Costs.Solver - Costs.Runs;
    return Result;
  }

private:
  std::shared_ptr<const ir::Kernel> lower(const Launch &Given) {
    frontend::LowerOptions How{Options.Rules, {}, StoredValues};
    for (;;) {
      const auto Start = threadTime();
      auto Lowered =
          std::make_shared<const ir::Kernel>(frontend::lower(C, Kernel, Ids, Given, How));
      Costs.Lowering += threadTime() - Start;
      const std::set<SiteId> Unsafe =
          analysis::Prover(*Lowered, Solver, Options.Rules, StoredValues).unsafeCollectives();
      if (Unsafe.empty())
        return Lowered;
      How.Distrusted.insert(Unsafe.begin(), Unsafe.end());
    }
  }

  void conclude(analysis::Prover &Proof, KernelResult &Result) const {
    for (const analysis::Precondition &Needed : Proof.conditions())
      Result.Conditions.push_back(describePrecondition(Kernel, Proof.queries().K, Needed,
                                                       userLocation(Ids.stack(Needed.Site))));
    const std::set<Assumption> Used = Proof.assumptions();
    Result.Assumptions.assign(Used.begin(), Used.end());
  }

  void prove(const ir::Kernel &Lowered, KernelResult &Result) {
    analysis::Prover Proof(Lowered, Solver, Options.Rules, StoredValues);
    Findings Sink(Kernel, Ids, Proof.queries(), Options, Costs, Result);
    Proof.prove(Sink);
    Sink.finish();
    conclude(Proof, Result);
  }

  /// Whether the kernel's premises leave anything to prove.
  bool isMeaningful(const ir::Kernel &Lowered, KernelResult &Result) {
    analysis::Prover Premises(Lowered, Solver, Options.Rules, StoredValues);
    if (Premises.launchIsImpossible())
      Result.Skipped = "its launch cannot run";
    else if (Lowered.AlwaysTraps)
      Result.Skipped = "it always traps";
    if (Result.Skipped)
      return false;
    for (const SiteId Stated : Premises.contradiction())
      Result.Obstacles.push_back({userLocation(Ids.stack(Stated)),
                                  "the proof stopped at preconditions that cannot all hold"});
    return Result.Obstacles.empty();
  }

  /// With nothing to settle the block size, a race may only need one that the kernel was never
  /// written for. True when the result is complete.
  bool trySuggestedSizes(const ir::Kernel &Open, Launch Sized, KernelResult &Result) {
    const std::vector<Dim3> Sizes = suggestedBlockSizes(Kernel, Open, Sized);
    if (Sizes.empty())
      return false;
    analysis::Prover AnySize(Open, Solver, Options.Rules, StoredValues);
    Failures Before(4);
    AnySize.prove(Before);
    if (Before.none() && !Before.Warns)
      conclude(AnySize, Result);
    if (Before.none() || Before.Diverges)
      return Before.none() && !Before.Warns;

    std::optional<KernelResult> Racy;
    for (const Dim3 &Size : Sizes) {
      llvm::transform(Size, Sized.Block.Axes.begin(), constantTerm);
      const std::shared_ptr<const ir::Kernel> Lowered = lower(Sized);
      analysis::Prover Proof(*Lowered, Solver, Options.Rules, StoredValues);
      KernelResult Here;
      if (!isMeaningful(*Lowered, Here) || !llvm::all_of(Before.Races, [&](const auto &Sites) {
            return Proof.bothReachable(Sites.first, Sites.second) &&
                   suitsArray(Kernel, Proof, Sites.first);
          }))
        continue;
      Failures After(1);
      Proof.prove(After);
      if (!After.none() && Racy)
        continue;
      prove(*Lowered, Here);
      std::string Text = "blockDim.x == " + std::to_string(Size[0]);
      for (const unsigned Axis : {1, 2})
        if (!Open.Shape.BlockDim[Axis].isConst())
          Text +=
              " && " + toString(Open.Shape.BlockDim[Axis]) + " == " + std::to_string(Size[Axis]);
      const SiteId Cause = Before.Races.empty() ? *Before.Stop : Before.Races.front().first;
      Here.Conditions.insert(Here.Conditions.begin(),
                             {Text, "assert(" + Text + ");", userLocation(Ids.stack(Cause))});
      if (!After.none()) {
        Racy = std::move(Here);
        continue;
      }
      Result = std::move(Here);
      return true;
    }
    // A race at the size that was meant says more than one at any other.
    if (Racy)
      Result = std::move(*Racy);
    return Racy.has_value();
  }

  void decide(const Launch &Given, KernelResult &Result) {
    const std::shared_ptr<const ir::Kernel> Lowered = lower(Given);
    if (Options.Dump && StoredValues.empty())
      *Options.Dump << *Lowered;
    if (!isMeaningful(*Lowered, Result))
      return;
    const bool Open =
        Given.Block.Origin == SizeOrigin::Open && !Lowered->Shape.blockSize().isConst();
    if (!Open || !trySuggestedSizes(*Lowered, Given, Result))
      prove(*Lowered, Result);
  }

  void settle(KernelResult &Result) const {
    const auto Has = [&](Severity Level) {
      return llvm::any_of(Result.Findings, [=](const Finding &F) { return F.Level == Level; });
    };
    if (Has(Severity::Error))
      Result.Outcome = Verdict::Defect;
    else if (Has(Severity::Possible))
      Result.Outcome = Verdict::Possible;
    else if (Result.Obstacles.empty())
      Result.Outcome = Result.Conditions.empty() ? Verdict::Verified : Verdict::Conditional;
    // Where the user has accepted every race, the conditions are all that is left to say.
    if (!Result.Obstacles.empty() || llvm::any_of(Result.Findings, [&](const Finding &F) {
          return F.Level != Severity::Warning && !(Options.User && Options.User->accepts(F));
        }))
      Result.Conditions.clear();
  }

  const llvm::Function &Kernel;
  const KernelCheckOptions &Options;
  KernelCosts &Costs;
  const vocabulary::Sites Ids;
  std::set<SiteId> StoredValues;
  Context C;
  solver::Solver Solver;
};

} // namespace

KernelResult checkKernel(const llvm::Function &Kernel, const Launch &Launch,
                         const KernelCheckOptions &Options, KernelCosts &Costs) {
  return Check(Kernel, Options, Costs).run(Launch);
}

} // namespace gpurace
