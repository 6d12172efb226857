#include "analysis/Prover.h"

#include "analysis/Peers.h"
#include "ir/Explanations.h"
#include "ir/Polynomial.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using solver::Answer;

namespace {

/// The size of an access that starts at a multiple of it, and otherwise 0.
Int alignedSize(const Access &A) {
  return A.Size.isConst() && A.Size.value() > 0 && A.Alignment % A.Size.value() == 0
             ? A.Size.value()
             : 0;
}

/// Leaves out the conjuncts on loaded values that `Addresses` do not hold.
Expr withoutData(const Kernel &K, Expr Guards, Expr Addresses) {
  llvm::SmallVector<Expr, 8> Parts = conjuncts(Guards);
  llvm::erase_if(Parts, [&](Expr Guard) {
    bool OnData = false;
    walk(Guard, [&](Expr Part) {
      const Unknown *Is = K.unknown(Part);
      OnData = OnData || (Is && Is->From && !mentions(Addresses, Part));
      return !OnData && Part.has(NotFollowed);
    });
    return OnData;
  });
  return allOf(Guards.context(), Parts);
}

} // namespace

Prover::Prover(const Kernel &K, solver::Solver &Solver, const Settings &Rules)
    : K(K), Rules(Rules), Ask(K, Solver), Ordering(Ask, Rules), Excuses(Ask),
      Again(K, false, false) {
  const Thread &Own = Ask.First.thread(), &Near = Ask.Neighbour.thread(),
               &Far = Ask.Stranger.thread();
  Distinct = {K.Shape.Legal,
              K.Shape.Legal & Ask.Grid.exists(Near) & ~Ask.Grid.sameThread(Own, Near),
              K.Shape.Legal & Ask.Grid.exists(Far) & ~Ask.Grid.sameBlock(Own, Far)};
}

const Actor &Prover::second(Relation Placed) const {
  if (Placed == Relation::SameThread)
    return Again;
  return Placed == Relation::SameBlock ? Ask.Neighbour : Ask.Stranger;
}

bool Prover::launchIsImpossible() {
  return !K.LaunchFacts.empty() && Ask.Solver.refutes(allOf(Ask.C, K.LaunchFacts) & K.Shape.Legal);
}

std::vector<SiteId> Prover::contradiction() {
  // What is stated holds in every thread, so the first and the last of the grid are both tried.
  Thread Ends[2];
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Ends[0].Index[Axis] = Ends[0].Block[Axis] = Ask.C.constant(0);
    Ends[1].Index[Axis] = K.Shape.BlockDim[Axis] - 1;
    Ends[1].Block[Axis] = K.Shape.GridDim[Axis] - 1;
  }
  const Step Start{.Guard = Ask.C.truth(true)};
  const Moment About[] = {{K, Ends[0], Start, {}}, {K, Ends[1], Start, {}}};
  std::vector<SiteId> Sites;
  if (llvm::none_of(K.Facts, [](const Fact &Each) { return Each.Stated; }))
    return Sites;
  const Expr All = Ask.complete(Start.Guard, About);
  if (evaluate(All, Model()) != 0 || Ask.Solver.check(All) != Answer::Unsatisfiable)
    return Sites;
  for (const Fact &Each : K.Facts)
    if (Each.Stated)
      Sites.push_back(Each.Site);
  return Sites;
}

/// As an equation where it can be, since only that splits by radix.
Expr Prover::overlap(const Moment &A, const Moment &B) {
  const Access &X = A.as<Access>(), &Y = B.as<Access>();
  const bool Traced = !X.At.In->Untraced && !Y.At.In->Untraced;
  const Expr Gap = Traced ? A(X.At.Offset) - B(Y.At.Offset)
                          : A(X.At.Base + X.At.Offset) - B(Y.At.Base + Y.At.Offset);
  const Expr Same = Traced ? Ask.Grid.sameBuffer(X.At, A, Y.At, B) : Ask.C.truth(true);
  if (!X.Size.isConst() || !Y.Size.isConst() || Gap.isConst())
    return Same & lt(Gap, B(Y.Size)) & lt(-Gap, A(X.Size));

  const Polynomial Sum(Gap);
  Int Unit = Sum.content(), Phase = Sum.Constant;
  Range Gaps{1 - X.Size.value(), Y.Size.value() - 1};
  if (const Int Least = std::min(alignedSize(X), alignedSize(Y)); Least > 0) {
    Gaps = {Least - X.Size.value(), Y.Size.value() - Least};
    if (Unit < Least)
      std::tie(Unit, Phase) = std::pair(Least, 0);
  }
  const Int First = Gaps.Lo + euclidMod(Phase - Gaps.Lo, Unit);
  if (First > Gaps.Hi)
    return Ask.C.truth(false);
  const Int Steps = (Gaps.Hi - First) / Unit;
  Expr &Slack = Slacks[Steps];
  if (!Slack)
    Slack = Ask.C.variable({"byte", {0, Steps}});
  return Same & eq(Gap, Slack * Unit + First);
}

/// Tells the two warnings apart from the errors.
void Prover::classify(Candidate &Race) {
  const Moment &A = Race.Moments[0], &B = Race.Moments[1];
  const Access &X = A.as<Access>(), &Y = B.as<Access>();
  if (X.SeedsCas && Y.isAtomic() && Y.Atomic == Update::CompareExchange) {
    Race.Kind = FindingKind::PlainReadSeedsCas;
    return;
  }
  if (!Rules.BenignTolerance || !X.Stored || !Y.Stored || X.Size != Y.Size || alignedSize(X) == 0 ||
      alignedSize(Y) == 0)
    return;
  const auto Meet = [this](const Sync &S) { return Ordering.collectives().lanesMeet(S); };
  const Expr Differs = Race.Collision & ~eq(A(X.Stored(Meet)), B(Y.Stored(Meet)));
  if (Ask.impossible(Differs, Race.Moments)) {
    Race.Kind = FindingKind::SameValueWrite;
    return;
  }
  Race.Complete = Ask.complete(Differs, Race.Moments);
}

void Prover::check(const Access &A, const Access &B, Relation Placed, Listener &Told) {
  const Expr Apart = Distinct[static_cast<unsigned>(Placed)];
  const Moment First = Ask.First.at(A), Second = second(Placed).at(B);
  Expr Meet = overlap(First, Second);
  if (A.isAtomic() && B.isAtomic())
    Meet &= ~Ask.Grid.within(std::min(A.Reach, B.Reach), First.thread(), Second.thread());
  if (Placed == Relation::SameThread)
    Meet &= ~sameInstance(First, Second);
  if (Meet.isFalse() || Ask.Solver.dismisses(Meet & Apart))
    return;
  const Expr Free = Ordering.unordered(First, Second, Placed);
  if (Free.isFalse())
    return;
  const Expr Reached = allOf(
      Ask.C, {Apart, First.happens(), Second.happens(), First(A.InBounds), Second(B.InBounds)});
  // Branches on data seldom matter, and without them many pairs ask the same question.
  if (Ask.Solver.refutes(allOf(Ask.C, {withoutData(K, Reached, Meet), Meet, Free})))
    return;
  Expr Collision = allOf(Ask.C, {Reached, Meet, Free});
  if (Ask.Solver.refutes(Collision))
    return;
  if (Placed != Relation::SameThread)
    Collision = Ordering.unsignalled(Collision, First, Second);
  Candidate Race{A.Writes && B.Writes ? FindingKind::WriteWriteRace : FindingKind::ReadWriteRace,
                 {First, Second},
                 {A.action(), B.action()},
                 Collision,
                 Ask.complete(Collision, {First, Second})};
  // The verdict is no better than conditional by now, and a proof under conditions is quicker.
  if (Excuses.excused(Race, Reached))
    return;
  const Answer Result = Ask.ask(Collision, {First, Second});
  if (Result == Answer::Unsatisfiable)
    return;
  Race.Undecided = Result == Answer::Unknown;
  const FindingKind Plain = Race.Kind;
  classify(Race);
  if (Race.Kind == Plain && Excuses.excuse(Race, Reached))
    return;
  if (Ask.excludedAtLast(Race.Complete))
    return;
  Race.Natural.push_back(Ordering.unorderedAtBest(First, Second));
  Race.WithinWarp =
      Placed == Relation::SameBlock &&
      Ask.Solver.refutes(Race.Complete & ~Ask.Grid.sameWarp(First.thread(), Second.thread()));
  if (A.NonCoherent)
    Race.Explanation = explanation::NonCoherent;
  else if (A.Row && A.Site == B.Site && Race.WithinWarp && !A.In)
    Race.Explanation = explanation::RowsCollide;
  else if ((A.Row || B.Row) && Placed == Relation::SameThread && !A.Async && !B.Async)
    Race.Explanation = explanation::MatrixRow;
  Told.consider(Race);
}

/// `A` is not after `B`.
void Prover::checkPair(const Access &A, const Access &B, bool AcrossBlocks, Listener &Told) {
  // A barrier between the two need not order these.
  const bool Unruly = A.Async || B.Async || A.NonCoherent || B.NonCoherent;
  const bool Near = !AcrossBlocks && (Unruly || !Ordering.barriers().alwaysSeparate(A, B));
  const bool Alone = Near && (Unruly || A.Row || B.Row);
  const bool Clustered = K.Shape.Cluster != Dim3{1, 1, 1};
  const bool InShared = A.At.In->Where == Space::Shared || B.At.In->Where == Space::Shared;
  const bool Far = AcrossBlocks && (!InShared || Clustered);
  if ((!Near && !Far) || !mayOverlap(A, B))
    return;
  // A finding is shown at the read.
  const Access &First = B.Writes ? A : B, &Second = B.Writes ? B : A;
  for (const auto &[Placed, Wanted] :
       {std::pair(Relation::SameBlock, Near), std::pair(Relation::OtherBlock, Far),
        std::pair(Relation::SameThread, Alone)})
    if (Wanted && Told.cares(A.Site, B.Site))
      check(First, Second, Placed, Told);
}

void Prover::prove(Listener &Told) {
  for (const auto &[At, Reason] : K.Unsupported)
    if (reachable(At))
      Told.stopped(At.Site, Reason);
  Ordering.checkSyncs(Told);
  if (Rules.OnlyDivergence)
    return;
  // The search stops after some findings. Those within a block rest least on how the host lays out
  // its buffers, so they come first.
  checkPairs(/*AcrossBlocks=*/false, Told);
  if (Rules.OnlyIntraGroup || Distinct[2].isFalse())
    return;
  checkPeersAreRunning(Ask, Told);
  checkPairs(/*AcrossBlocks=*/true, Told);
}

void Prover::checkPairs(bool AcrossBlocks, Listener &Told) {
  struct Seen {
    std::vector<const Access *> All, Writes;
  };
  llvm::MapVector<const Object *, Seen> Earlier;
  for (const Access &B : K.Accesses) {
    if (B.At.In->Where == Space::Constant && !B.Writes)
      continue;
    Seen &Own = Earlier[B.At.In];
    Own.All.push_back(&B);
    if (B.Writes)
      Own.Writes.push_back(&B);
    for (const auto &[In, Before] : Earlier)
      if (In == B.At.In || In->Untraced || B.At.In->Untraced)
        for (const Access *A : B.Writes ? Before.All : Before.Writes)
          checkPair(*A, B, AcrossBlocks, Told);
  }
}

bool Prover::reachable(const Step &At) {
  const Moment Then = Ask.First.at(At);
  return !Ask.Solver.refutes(Ask.complete(Then.happens(), Then));
}

bool Prover::bothReachable(SiteId A, SiteId B) {
  for (const Access &X : K.Accesses)
    for (const Access &Y : K.Accesses) {
      if (X.Site != A)
        break;
      if (Y.Site != B)
        continue;
      const Moment First = Ask.First.at(X), Second = Ask.Stranger.at(Y);
      const Expr Near = X.At.In->Where == Space::Shared
                            ? Ask.Grid.sameBlock(First.thread(), Second.thread())
                            : Ask.C.truth(true);
      if (!Ask.Solver.refutes(First.happens() & Second.happens() & Near &
                              ~Ask.Grid.sameThread(First.thread(), Second.thread())))
        return true;
    }
  return false;
}

bool Prover::fillsMost(const Object &Array, Int Bytes) {
  return llvm::any_of(K.Accesses, [&](const Access &A) {
    const Moment Then = Ask.First.at(A);
    return A.Writes && A.At.In == &Array &&
           !Ask.impossible(Then.happens() & ge(A.At.Offset, Bytes / 2), Then);
  });
}

std::set<Assumption> Prover::assumptions() const {
  std::set<Assumption> All = K.Assumed;
  All.insert(Ask.Assumed.begin(), Ask.Assumed.end());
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
