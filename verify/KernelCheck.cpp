#include "verify/KernelCheck.h"

#include "analysis/Prover.h"
#include "frontend/device/lower/Lower.h"
#include "ir/Terms.h"
#include "support/Budgets.h"
#include "support/CpuTime.h"
#include "support/DescribeBudget.h"
#include "verify/BlockSizes.h"
#include "verify/DescribePrecondition.h"
#include "verify/DescribeUnchecked.h"
#include "verify/Findings.h"
#include "verify/TrustedLibrary.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

namespace gpurace {
using namespace ir;

namespace {

/// Only notes where a proof fails, and stops caring after a few such places.
struct Failures : analysis::CandidateSink {
  bool cares(SiteId, SiteId) override { return Races.size() < Most && !Diverges; }
  void consider(const analysis::Candidate &Found) override {
    if (!isError(Found.Kind))
      Warns = true;
    else if (Found.Kind == FindingKind::BarrierDivergence)
      Diverges = true;
    else if (!isRace(Found.Kind))
      Stop = Found.Events.front().step().Site;
    else
      Races.emplace_back(Found.Events.front().step().Site, Found.Events.back().step().Site);
  }
  void stopped(SiteId At, const std::string &) override { Stop = At; }
  bool none() const { return Races.empty() && !Diverges && !Stop; }

  size_t Most = 1;
  std::vector<std::pair<SiteId, SiteId>> Races;
  bool Diverges = false, Warns = false;
  std::optional<SiteId> Stop;
  analysis::Proof Outcome;
};

/// The kernel as it was lowered under one launch, with its prover.
struct Lowered {
  Lowered(ir::Kernel Made, Launch Given, solver::Solver &Solver, const Settings &Rules)
      : K(std::move(Made)), Given(std::move(Given)), Prover(K, Solver, Rules) {}

  const ir::Kernel K;
  const Launch Given;
  analysis::Prover Prover;
  frontend::LowerOptions How;
};
using Subject = std::unique_ptr<Lowered>;

class Verifier {
public:
  Verifier(const llvm::Function &Kernel, const KernelCheckOptions &Options, KernelCosts &Costs)
      : Kernel(Kernel), Options(Options), Costs(Costs), Ids(Kernel), Solver(Options.Solver) {
    C.Watchdog = [this, Deadline = threadTime() + Options.Timeout - Options.Spent] {
      if (threadTime() > Deadline)
        throw LimitReached(timeLimitText(this->Options.Timeout.count()));
    };
  }

  KernelResult run(const Launch &Given) {
    const auto Start = threadTime();
    KernelResult Result;
    try {
      decide(Given, Result);
    } catch (const LimitReached &Limit) {
      Result.Obstacles.push_back(
          {userLocation(Ids.stack(0)), std::string("the proof stopped at ") + Limit.what()});
    }
    Result.Launched = Given;
    settle(Result);
    if (Result.Outcome == Verdict::Possible || Result.Outcome == Verdict::Unknown)
      for (const Budget *Limit : C.Budgets.take())
        Result.Limits.push_back(describe(*Limit));
    Costs.Solver = Solver.timeSpent();
    Costs.Tiers = Solver.tally();
    Costs.Pairs = threadTime() - Start - Costs.Lowering - Costs.Solver - Costs.Runs;
    return Result;
  }

private:
  /// Lowers until no value is followed through a shuffle or vote whose lanes may not meet.
  Subject lower(const Launch &Given, frontend::LowerOptions How) {
    How.Refutes = [this](Expr Formula) { return Solver.refutes(Formula); };
    for (;;) {
      const auto Start = threadTime();
      ir::Kernel Made = frontend::lower(C, Kernel, Ids, Given, How);
      Costs.Lowering += threadTime() - Start;
      auto New = std::make_unique<Lowered>(std::move(Made), Given, Solver, How.Rules);
      const std::set<SiteId> Unsafe = New->Prover.unsafeCollectives();
      if (Unsafe.empty()) {
        New->How = std::move(How);
        return New;
      }
      How.Distrusted.insert(Unsafe.begin(), Unsafe.end());
    }
  }

  /// Lowers the kernel again if a proof stopped for want of stored values. True if it did.
  bool supply(Subject &Of, const analysis::Proof &Partial) {
    if (Partial.NeededValues.empty())
      return false;
    Of->How.StoredValues.insert(Partial.NeededValues.begin(), Partial.NeededValues.end());
    Of = lower(Of->Given, Of->How);
    return true;
  }

  bool trustsLibrary(const Lowered &Of) const {
    return Of.Given.TrustsLibrary && TrustedLibrary::isNeeded(Of.K, Ids);
  }

  analysis::Proof proveInto(Lowered &Of, analysis::CandidateSink &Sink) const {
    TrustedLibrary Filtered(Ids, Sink);
    return Of.Prover.prove(trustsLibrary(Of) ? Filtered : Sink, Of.How.StoredValues);
  }

  void conclude(const Lowered &Of, const analysis::Proof &Made, KernelResult &Result) const {
    for (const analysis::Precondition &Needed : Made.Conditions)
      Result.Conditions.push_back(
          describePrecondition(Kernel, Of.K, Needed, userLocation(Ids.stack(Needed.Site))));
    Result.Unchecked = describeUnchecked(Kernel, Made);
    const std::set<Assumption> Used = Of.Prover.assumptions();
    Result.Assumptions.assign(Used.begin(), Used.end());
    if (trustsLibrary(Of))
      Result.Assumptions.push_back(Assumption::TrustedLibrary);
  }

  /// A result that is not `Final` may still give way to that for another block size.
  void prove(Subject &Of, KernelResult &Result, bool Final) {
    analysis::Proof Made;
    do {
      Result = {};
      Findings Sink(Kernel, Ids, Of->Prover.queries(), Options, Costs, Result);
      Sink.OnDefect = Final ? Options.OnDefect : nullptr;
      Made = proveInto(*Of, Sink);
      Sink.finish();
    } while (supply(Of, Made));
    conclude(*Of, Made, Result);
  }

  /// A proof that runs no witness.
  Failures tryProof(Subject &Of, size_t MostRaces) {
    Failures Sink;
    do {
      Sink = {};
      Sink.Most = MostRaces;
      Sink.Outcome = proveInto(*Of, Sink);
    } while (supply(Of, Sink.Outcome));
    return Sink;
  }

  /// Whether the kernel's premises leave anything to prove.
  bool isMeaningful(Lowered &Of, KernelResult &Result) {
    if (Of.Prover.launchIsImpossible())
      Result.Skipped = "its launch cannot run";
    else if (Of.K.AlwaysTraps)
      Result.Skipped = "it always traps";
    if (Result.Skipped)
      return false;
    for (const SiteId Stated : Of.Prover.contradiction())
      Result.Obstacles.push_back({userLocation(Ids.stack(Stated)),
                                  "the proof stopped at preconditions that cannot all hold"});
    return Result.Obstacles.empty();
  }

  /// With nothing to settle the block size, a race may only need one that the kernel was never
  /// written for. True when the result is complete.
  bool trySuggestedSizes(Subject &Open, KernelResult &Result) {
    Launch Sized = Open->Given;
    const std::vector<Dim3> Sizes = suggestedBlockSizes(Kernel, Open->K, Sized);
    if (Sizes.empty())
      return false;
    const Failures Before = tryProof(Open, budget::RacesBeforeSizes);
    if (Before.none() && !Before.Warns)
      conclude(*Open, Before.Outcome, Result);
    if (Before.none() || Before.Diverges)
      return Before.none() && !Before.Warns;

    std::optional<KernelResult> Best;
    for (const Dim3 &Size : Sizes) {
      Sized = withBlockSize(Open->Given, Size);
      Subject Fixed = lower(Sized, {Options.Rules, {}, Open->How.StoredValues});
      KernelResult Here;
      if (!isMeaningful(*Fixed, Here) || !llvm::all_of(Before.Races, [&](const auto &Sites) {
            // A library that is made for one warp has no use for its code between warps.
            return (Ids.stack(Sites.first).front().InLibrary &&
                    Ids.stack(Sites.second).front().InLibrary) ||
                   (Fixed->Prover.bothReachable(Sites.first, Sites.second) &&
                    suitsArray(Fixed->Prover, Sites.first));
          }))
        continue;
      const bool Holds = tryProof(Fixed, 1).none();
      if (!Holds && Best)
        continue;
      prove(Fixed, Here, /*Final=*/false);
      const Terms &Words = termsOf(Options.Rules.Machine.Speaks);
      std::string Text = Words.along(Words.BlockDim, 0) + " == " + std::to_string(Size[0]);
      for (const unsigned Axis : {1, 2})
        if (const Expr Side = Open->K.Shape.BlockDim[Axis]; !Side.isConst())
          Text += " && " + toString(Side) + " == " + std::to_string(Size[Axis]);
      const SiteId Cause = Before.Races.empty() ? *Before.Stop : Before.Races.front().first;
      Here.Conditions.insert(
          Here.Conditions.begin(),
          {Text, statementOf(Text, Options.Rules.Machine), userLocation(Ids.stack(Cause))});
      Best = std::move(Here);
      if (Holds)
        break;
    }
    // A race at the size that was meant says more than one at any other.
    if (Best)
      Result = std::move(*Best);
    return Best.has_value();
  }

  /// A launch that cannot run has no other fault, but may be one.
  void checkOnlyLaunch(const Launch &Given, KernelResult &Result) {
    if (!Options.Rules.seeks(FindingKind::InvalidLaunch) || !Result.Obstacles.empty())
      return;
    Subject Of = lower(Given, {Options.Rules.toShow(FindingKind::InvalidLaunch)});
    KernelResult Alone;
    prove(Of, Alone, /*Final=*/true);
    if (!Alone.Findings.empty())
      Result = std::move(Alone);
    else if (!Result.Skipped)
      Result.Skipped = "its launch cannot run";
  }

  void decide(const Launch &Given, KernelResult &Result) {
    Subject Of = lower(Given, {Options.Rules});
    if (Options.Dump)
      *Options.Dump << Of->K;
    if (Given.CannotStart || !isMeaningful(*Of, Result))
      return checkOnlyLaunch(Given, Result);
    const Expr Threads = Of->K.Shape.blockSize();
    const bool Open =
        !Threads.isConst() && (Given.Block.Origin == SizeOrigin::Open || Threads.has(HostOpaque));
    if (!Open || !trySuggestedSizes(Of, Result))
      prove(Of, Result, /*Final=*/true);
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
  Context C;
  solver::Solver Solver;
};

} // namespace

std::string timeLimitText(double Seconds) {
  return llvm::formatv("the time limit of {0} seconds {1}", llvm::format("%g", Seconds),
                       TimeoutHint);
}

KernelResult checkKernel(const llvm::Function &Kernel, const Launch &Launch,
                         const KernelCheckOptions &Options, KernelCosts &Costs) {
  return Verifier(Kernel, Options, Costs).run(Launch);
}

} // namespace gpurace
