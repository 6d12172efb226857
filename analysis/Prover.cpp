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

Prover::Prover(const Kernel &K, solver::Solver &Solver, const Settings &Rules,
               const std::set<SiteId> &Lowered)
    : Lowered(Lowered), K(K), Rules(Rules), Q(K, Solver), Ordering(Q, Rules), Inferred(Q),
      Again(K, false, false) {
  const Thread &Own = Q.First.thread(), &Near = Q.SameBlockThread.thread(),
               &Far = Q.AnyThread.thread();
  Distinct = {K.Shape.Legal, K.Shape.Legal & Q.Grid.exists(Near) & ~Q.Grid.sameThread(Own, Near),
              K.Shape.Legal & Q.Grid.exists(Far) & ~Q.Grid.sameBlock(Own, Far)};
}

const SymbolicThread &Prover::second(Relation Placed) const {
  if (Placed == Relation::SameThread)
    return Again;
  return Placed == Relation::SameBlock ? Q.SameBlockThread : Q.AnyThread;
}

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
  if (llvm::none_of(K.Facts, [](const Fact &Each) { return Each.Stated; }))
    return Sites;
  const Expr All = Q.complete(Start.Guard, About);
  if (evaluate(All, Model()) != 0 || Q.Solver.check(All) != Answer::Unsatisfiable)
    return Sites;
  for (const Fact &Each : K.Facts)
    if (Each.Stated)
      Sites.push_back(Each.Site);
  return Sites;
}

/// As an equation where it can be, since only that splits by radix.
Expr Prover::overlap(const Event &A, const Event &B) {
  const Access &X = A.as<Access>(), &Y = B.as<Access>();
  const bool Traced = !X.At.In->Untraced && !Y.At.In->Untraced;
  const Expr Gap = Traced ? A(X.At.Offset) - B(Y.At.Offset)
                          : A(X.At.Base + X.At.Offset) - B(Y.At.Base + Y.At.Offset);
  const Expr Same = Traced ? Q.Grid.sameBuffer(X.At, A, Y.At, B) : Q.C.truth(true);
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
    return Q.C.truth(false);
  const Int Steps = (Gaps.Hi - First) / Unit;
  Expr &Slack = Slacks[Steps];
  if (!Slack)
    Slack = Q.C.variable({"byte", {0, Steps}});
  return Same & eq(Gap, Slack * Unit + First);
}

/// Tells the two warnings apart from the errors.
void Prover::classify(Candidate &Race) {
  const Event &A = Race.Events[0], &B = Race.Events[1];
  const Access &X = A.as<Access>(), &Y = B.as<Access>();
  if (X.SeedsCas && Y.isAtomic() && Y.Atomic == Update::CompareExchange) {
    Race.Kind = FindingKind::PlainReadSeedsCas;
    return;
  }
  if (!Rules.BenignTolerance || !X.Writes || X.isAtomic() || Y.isAtomic() || X.Size != Y.Size ||
      alignedSize(X) == 0 || alignedSize(Y) == 0)
    return;
  if (!X.Stored || !Y.Stored) {
    for (const Access &Each : K.Accesses)
      if (Each.Writes && (Each.At.In == X.At.In || Each.At.In == Y.At.In) &&
          !Lowered.contains(Each.Site))
        Requested.insert(Each.Site);
    return;
  }
  const Expr Differs = Race.Collision & ~eq(A(X.Stored), B(Y.Stored));
  if (Q.impossible(Differs, Race.Events)) {
    Race.Kind = FindingKind::SameValueWrite;
    return;
  }
  Race.Complete = Q.complete(Differs, Race.Events);
}

void Prover::check(const Access &A, const Access &B, Relation Placed, CandidateSink &Sink) {
  const Expr Apart = Distinct[static_cast<unsigned>(Placed)];
  const Event First = Q.First.at(A), Second = second(Placed).at(B);
  Expr Meet = overlap(First, Second);
  if (A.isAtomic() && B.isAtomic())
    Meet &= ~Q.Grid.within(std::min(A.Reach, B.Reach), First.thread(), Second.thread());
  if (Placed == Relation::SameThread)
    Meet &= ~sameInstance(First, Second);
  if (Meet.isFalse() || Q.Solver.dismisses(Meet & Apart))
    return;
  const Expr Free = Ordering.unordered(First, Second, Placed);
  if (Free.isFalse())
    return;
  const Expr Reached =
      allOf(Q.C, {Apart, First.happens(), Second.happens(), First(A.InBounds), Second(B.InBounds)});
  // Branches on data seldom matter, and without them many pairs ask the same question.
  if (Q.Solver.refutes(allOf(Q.C, {withoutData(K, Reached, Meet), Meet, Free})))
    return;
  Expr Collision = allOf(Q.C, {Reached, Meet, Free});
  if (Q.Solver.refutes(Collision))
    return;
  if (Placed != Relation::SameThread)
    Collision = Ordering.unsignalled(Collision, First, Second);
  Candidate Race{A.Writes && B.Writes ? FindingKind::WriteWriteRace : FindingKind::ReadWriteRace,
                 {First, Second},
                 {A.action(), B.action()},
                 Collision,
                 Q.complete(Collision, {First, Second})};
  // The verdict is no better than conditional by now, and a proof under conditions is quicker.
  if (Inferred.excused(Race, Reached))
    return;
  const Answer Result = Q.ask(Collision, {First, Second});
  if (Result == Answer::Unsatisfiable)
    return;
  Race.Undecided = Result == Answer::Unknown;
  const FindingKind Plain = Race.Kind;
  classify(Race);
  if (!Requested.empty())
    throw ValuesNeeded{Requested};
  if (Race.Kind == Plain && Inferred.excuse(Race, Reached))
    return;
  if (Q.excludedAtLast(Race.Complete))
    return;
  Race.Natural.push_back(Ordering.unorderedAtBest(First, Second));
  Race.WithinWarp =
      Placed == Relation::SameBlock &&
      Q.Solver.refutes(Race.Complete & ~Q.Grid.sameWarp(First.thread(), Second.thread()));
  if (A.NonCoherent)
    Race.Explanation = explanation::NonCoherent;
  else if (A.Row && A.Site == B.Site && Race.WithinWarp && !A.In)
    Race.Explanation = explanation::RowsCollide;
  else if ((A.Row || B.Row) && Placed == Relation::SameThread && !A.Async && !B.Async)
    Race.Explanation = explanation::MatrixRow;
  Sink.consider(Race);
}

/// `A` is not after `B`.
void Prover::checkPair(const Access &A, const Access &B, bool AcrossBlocks, CandidateSink &Sink) {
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
    if (Wanted && Sink.cares(A.Site, B.Site))
      check(First, Second, Placed, Sink);
}

void Prover::prove(CandidateSink &Sink) {
  for (const auto &[At, Reason] : K.Unsupported)
    if (reachable(At))
      Sink.stopped(At.Site, Reason);
  Ordering.checkSyncs(Sink);
  if (!Rules.seeksRaces())
    return;
  // The search stops after some findings. Those within a block rest least on how the host lays out
  // its buffers, so they come first.
  checkPairs(/*AcrossBlocks=*/false, Sink);
  if (Rules.OnlyIntraGroup || Distinct[2].isFalse())
    return;
  checkPeersAreRunning(Q, Sink);
  checkPairs(/*AcrossBlocks=*/true, Sink);
}

void Prover::checkPairs(bool AcrossBlocks, CandidateSink &Sink) {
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
          checkPair(*A, B, AcrossBlocks, Sink);
  }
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
