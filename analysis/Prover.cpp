#include "analysis/Prover.h"

#include "analysis/Collectives.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"

namespace gpurace::analysis {
using namespace ir;
using solver::Answer;

namespace {

/// The check for each kind of finding.
constexpr Check *Checks[] = {
#define KIND(Id, Spelling, Severity, Name, ...) checks::Name,
#include "ir/FindingKinds.def"
};

/// Happens-before takes it that no barrier diverges, so that check always runs. Where one of its
/// findings was not asked for, it still stops the proof.
class PremiseSink : public CandidateSink {
public:
  PremiseSink(CandidateSink &Sink, const Settings &Rules) : Sink(Sink), Rules(Rules) {}

  bool cares(SiteId A, SiteId B) override {
    return !Rules.seeks(FindingKind::BarrierDivergence) || Sink.cares(A, B);
  }
  void consider(const Candidate &Found) override {
    const Sync &At = Found.Events[0].as<Sync>();
    if (Rules.seeks(Found.Kind))
      Sink.consider(Found);
    else if (Found.Kind == FindingKind::Deadlock)
      stopped(At.Site, "a barrier that may never complete (--checks=deadlock)");
    // A shuffle, a vote or a matrix instruction orders nothing, but a warpgroup's wait serves all.
    else if (isError(Found.Kind) && At.Is != Sync::Kind::Collective &&
             (At.Is != Sync::Kind::Matrix || At.Count))
      stopped(At.Site, "a sync that may diverge (--checks=divergence)");
  }
  void stopped(SiteId At, const std::string &Reason) override { Sink.stopped(At, Reason); }

private:
  CandidateSink &Sink;
  const Settings &Rules;
};

/// What a layout needs at least: no stride steps into the dense row, or as far as another one.
Expr isPossible(const LayoutFact &Stated) {
  const auto Length = [](Expr Stride) { return maxOf(Stride, -Stride); };
  const LayoutFact::Axis &Row = Stated.Axes.front();
  Expr Holds = Row.Count.context().truth(true);
  for (const auto [I, Each] : llvm::drop_begin(llvm::enumerate(Stated.Axes))) {
    Holds &= implies(ge(Each.Count, 2), ge(Length(Each.Stride), Row.Count));
    for (const LayoutFact::Axis &Other : llvm::drop_begin(Stated.Axes, I + 1))
      Holds &= implies(ge(Each.Count, 2) & ge(Other.Count, 2),
                       ~eq(Length(Each.Stride), Length(Other.Stride)));
  }
  return Holds;
}

} // namespace

std::set<SiteId> Prover::unsafeCollectives() { return analysis::unsafeCollectives(Q); }

bool Prover::launchIsImpossible() {
  return !K.LaunchFacts.empty() && Q.Solver.refutes(allOf(Q.C, K.LaunchFacts) & K.Shape.Legal);
}

std::vector<SiteId> Prover::contradiction() {
  // What is stated holds in every thread, so the first and the last of the grid are both tried.
  Thread Ends[2];
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Ends[0].Index[Axis] = Ends[0].Block[Axis] = Q.C.constant(0);
    Ends[1].Index[Axis] = K.Shape.BlockDim[Axis] - 1;
    Ends[1].Block[Axis] = K.Shape.GridDim[Axis] - 1;
  }
  const Step Start{.Guard = Q.C.truth(true)};
  const Event About[] = {{K, Ends[0], Start, {}}, {K, Ends[1], Start, {}}};
  std::vector<SiteId> Sites;
  for (const Fact &Each : K.Facts)
    if (Each.Stated)
      Sites.push_back(Each.Site);
  Expr Layouts = Start.Guard;
  for (const LayoutFact &Each : K.Layouts)
    Layouts &= About[0](isPossible(Each));
  // A layout has no step, so it is shown at the top of the kernel.
  if (Sites.empty() && !Layouts.isTrue())
    Sites.push_back(0);
  const Expr All = Sites.empty() ? Start.Guard : Q.complete(Layouts, About);
  if (evaluate(All, Model()) != 0 || Q.Solver.check(All) != Answer::Unsatisfiable)
    Sites.clear();
  return Sites;
}

Proof Prover::prove(CandidateSink &Sink, const std::set<SiteId> &StoredValues) {
  if (!Order)
    Order.emplace(Q, Rules.WarpSync);
  for (const auto &[At, Reason] : K.Unsupported)
    if (Rules.Sought != setOf(FindingKind::InvalidLaunch) && reachable(At))
      Sink.stopped(At.Site, Reason);
  llvm::SmallSetVector<Check *, 4> Wanted;
  if (Rules.Sought != setOf(FindingKind::InvalidLaunch))
    Wanted.insert(checks::divergence);
  // A hang at an mbarrier is cheap to find, and the races beside it are mostly its echoes.
  if (Rules.seeks(FindingKind::Deadlock) &&
      llvm::any_of(K.Syncs, [](const Sync &S) { return S.At.In != nullptr; }))
    Wanted.insert(checks::deadlock);
  for (const auto [Kind, Run] : llvm::zip_equal(FindingKinds, Checks))
    if (Rules.seeks(Kind.Kind))
      Wanted.insert(Run);
  PremiseSink Premise(Sink, Rules);
  Proof Result;
  for (const GuessedBox &Box : K.GuessedBoxes)
    Result.Conditions.push_back({.Box = &Box, .Site = Box.Site});
  for (Check *Run : Wanted)
    if (Result.NeededValues.empty())
      Run({K, Q, *Order, Rules, StoredValues, Run == checks::divergence ? Premise : Sink, Result});
  // The cap that keeps an index inside its array mostly keeps it from overflowing too.
  Expr Others = Q.C.truth(true);
  for (const Precondition &Each : Result.Conditions)
    if (Each.Holds && Each.Averts == FindingKind::OutOfBounds)
      Others &= Each.Holds;
  llvm::erase_if(Result.Conditions, [&](const Precondition &Each) {
    return Each.Holds && Each.Averts == FindingKind::IndexOverflow && !Others.isTrue() &&
           Q.Solver.refutes(Others & ~Each.Holds, solver::Effort::Brief);
  });
  return Result;
}

bool Prover::reachable(const Step &At) {
  const Event Then = Q.First.at(At);
  return !Q.Solver.refutes(Q.complete(Then.happens(), Then));
}

bool Prover::bothReachable(SiteId A, SiteId B) {
  for (const Access &X : K.Accesses)
    for (const Access &Y : K.Accesses) {
      if (X.Site != A)
        break;
      if (Y.Site != B)
        continue;
      const Event First = Q.First.at(X), Second = Q.AnyThread.at(Y);
      const Expr Near = X.At.In->Where == Space::Shared
                            ? Q.Grid.sameBlock(First.thread(), Second.thread())
                            : Q.C.truth(true);
      if (!Q.Solver.refutes(First.happens() & Second.happens() & Near &
                            ~Q.Grid.sameThread(First.thread(), Second.thread())))
        return true;
    }
  return false;
}

bool Prover::fillsMost(const Object &Array, Int Bytes) {
  return llvm::any_of(K.Accesses, [&](const Access &A) {
    const Event Then = Q.First.at(A);
    return A.Writes && A.At.In == &Array &&
           !Q.impossible(Then.happens() & ge(A.At.Offset, Bytes / 2), Then);
  });
}

std::set<Assumption> Prover::assumptions() const {
  std::set<Assumption> All = K.Assumed;
  All.insert(Q.Assumed.begin(), Q.Assumed.end());
  llvm::DenseSet<Expr> Buffers;
  bool Written = false;
  for (const Access &A : K.Accesses)
    if (A.At.In->Where == Space::Global) {
      Buffers.insert(A.At.Base);
      Written |= A.Writes;
    }
  if (Written && (Buffers.size() > 1 || Buffers.begin()->has(VariesByThread | VariesByBlock)))
    All.insert(Assumption::DistinctPointers);
  return All;
}

} // namespace gpurace::analysis
