// The check for data races. For each pair of accesses of which one writes, it asks whether two
// threads can make them on a common byte, with neither happening before the other.
#include "analysis/Contents.h"
#include "analysis/checks/Peers.h"
#include "analysis/conditions/Separation.h"
#include "analysis/happens-before/ChildOrder.h"
#include "ir/Explanations.h"
#include "ir/Polynomial.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using solver::Answer;
using solver::Effort;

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

/// Accesses with one footprint touch the same bytes, as the cases of a `switch` often do.
using Footprint = llvm::SmallVector<unsigned, 8>;
using Alike = std::vector<const Access *>;
/// For fewer, asking about the group saves nothing.
constexpr size_t LeastGroup = 4;

/// It may race with its own thread.
bool isOutOfOrder(const Access &A) { return A.Async || A.NonCoherent || A.Row; }

/// Null unless one is a bulk copy or a `wgmma`. Where both are, the one that reads is likelier
/// late.
const char *whyPending(const Access &A, const Access &B) {
  for (const Access *Each : {&A, &B})
    if (Each->Completes != Queue::Copies)
      return Each->Completes == Queue::Phase      ? explanation::PendingTransfer
             : Each->Completes == Queue::Event    ? explanation::PendingGroupCopy
             : Each->Completes == Queue::Matrices ? explanation::PendingMatrix
                                                  : explanation::PendingStore;
  return nullptr;
}

Footprint footprintOf(const Access &A) {
  Footprint Parts{A.Alignment, isOutOfOrder(A)};
  const std::array Address{A.At.Base, A.At.Offset, A.At.Owner, A.Size};
  for (const Expr Part : llvm::concat<const Expr>(Address, A.At.Path))
    Parts.push_back(Part ? Part.id() + 1 : 0);
  return Parts;
}

class Races {
public:
  explicit Races(const CheckContext &In);

  void run();

private:
  void checkPairs(bool AcrossBlocks);
  bool isApart(const Alike &Group, const Access &B, bool AcrossBlocks);
  void checkPair(const Access &A, const Access &B, bool AcrossBlocks);
  void check(const Access &A, const Access &B, Relation Placed);
  bool classify(Candidate &Race);
  Expr overlap(const Event &A, const Event &B);
  HappensBefore &orderOf(const Access &A, const Access &B) const {
    return In.Order.within(commonSpaces(A, B));
  }
  const SymbolicThread &second(Relation Placed) const {
    if (Placed == Relation::SameThread)
      return Again;
    return Placed == Relation::SameBlock ? Q.SameBlockThread : Q.AnyThread;
  }

  const CheckContext &In;
  const Kernel &K;
  Queries &Q;
  Preconditions Inferred;
  /// The first thread again, in other iterations.
  const SymbolicThread Again;
  /// By `Relation`: that both threads exist, and are placed so.
  std::array<Expr, 3> Distinct;
  std::map<Int, Expr> Slacks;
};

Races::Races(const CheckContext &In)
    : In(In), K(In.K), Q(In.Q), Inferred(Q), Again(K, false, false) {
  const Thread &Own = Q.First.thread(), &Near = Q.SameBlockThread.thread(),
               &Far = Q.AnyThread.thread();
  Distinct = {K.Shape.Legal, K.Shape.Legal & Q.Grid.exists(Near) & ~Q.Grid.sameThread(Own, Near),
              K.Shape.Legal & Q.Grid.exists(Far) & ~Q.Grid.sameBlock(Own, Far)};
}

/// That two accesses share a byte. It is an equation where it can be, since the solver can split
/// `a * n + i == b * n + j` into `a == b && i == j`.
Expr Races::overlap(const Event &A, const Event &B) {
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

/// Tells the two warnings apart from the errors. False when that needs the stored values first.
bool Races::classify(Candidate &Race) {
  const Event &A = Race.Events[0], &B = Race.Events[1];
  const Access &X = A.as<Access>(), &Y = B.as<Access>();
  if (X.SeedsCas && Y.Atomic == Update::CompareExchange) {
    Race.Kind = FindingKind::PlainReadSeedsCas;
    return true;
  }
  if (!In.Rules.BenignTolerance || !X.Writes || X.isAtomic() || Y.isAtomic() || X.Size != Y.Size ||
      alignedSize(X) == 0 || alignedSize(Y) == 0)
    return true;
  if (!X.Stored || !Y.Stored) {
    // The other stores to these objects are likely to be needed next.
    for (const Access &Each : K.Accesses)
      if (Each.Writes && llvm::is_contained({X.At.In, Y.At.In}, Each.At.In) &&
          !In.StoredValues.contains(Each.Site))
        In.Result.NeededValues.insert(Each.Site);
    return In.Result.NeededValues.empty();
  }
  const Expr Differs = Race.Collision & ~eq(A(X.Stored), B(Y.Stored));
  if (Q.impossible(Differs, Race.Events))
    Race.Kind = FindingKind::SameValueWrite;
  else
    Race.Complete = Q.complete(Differs, Race.Events);
  return true;
}

void Races::check(const Access &A, const Access &B, Relation Placed) {
  const Expr Apart = Distinct[static_cast<unsigned>(Placed)];
  const Event First = Q.First.at(A), Second = second(Placed).at(B);
  Expr Meet = overlap(First, Second);
  // A child grid is in no block or cluster of the thread that launches it.
  if (const Scope Reach = std::min(A.Reach, B.Reach);
      A.isAtomic() && B.isAtomic() && A.AsyncProxy == B.AsyncProxy &&
      (Reach >= Scope::Device || (!A.Async && !B.Async)))
    Meet &= ~Q.Grid.within(Reach, First.thread(), Second.thread());
  if (Placed == Relation::SameThread)
    Meet &= ~sameInstance(First, Second);
  if (Meet.isFalse() || Q.Solver.dismisses(Meet & Apart))
    return;
  const Expr Stated = statedOfPair(Q, First, Second);
  Meet &= Stated;
  const Expr Unordered = orderOf(A, B).unordered(First, Second, Placed);
  if (Unordered.isFalse())
    return;
  const Expr Reached =
      allOf(Q.C, {Apart, First.happens(), Second.happens(), First(A.InBounds), Second(B.InBounds)});
  // Branches on data seldom matter, and without them many pairs ask the same question.
  if (Q.Solver.refutes(allOf(Q.C, {withoutData(K, Reached, Meet), Meet, Unordered}), Effort::Brief))
    return;
  Expr Collision = allOf(Q.C, {Reached, Meet, Unordered});
  if (Q.Solver.refutes(Collision, Effort::Brief))
    return;
  // A thread may learn from others that its own copy is over.
  if (Placed != Relation::SameThread || A.Async || B.Async)
    Collision = orderOf(A, B).narrow(Collision, First, Second);
  Candidate Race{A.Writes && B.Writes ? FindingKind::WriteWriteRace : FindingKind::ReadWriteRace,
                 {First, Second},
                 {A.action(), B.action()},
                 Collision,
                 Q.complete(Collision, {First, Second})};
  Race.NeedsOwnThreads = !Stated.isTrue() || llvm::any_of(K.Contents, [](const ContentsFact &Each) {
    return Each.Lengths || Each.Says == ContentsFact::Kind::Bounded;
  });
  // The verdict is no better than conditional by now, and a proof under conditions is quicker.
  if (Inferred.alreadyRemove(Race, Reached))
    return;
  const Answer Result = Q.ask(Collision, {First, Second});
  if (Result == Answer::Unsatisfiable)
    return;
  Race.Undecided = Result == Answer::Unknown;
  const FindingKind Plain = Race.Kind;
  if (!classify(Race) || (Race.Kind == Plain && Inferred.infer(Race, Reached)))
    return;
  if (Q.excludedAtLast(Race.Complete))
    return;
  Race.InPipeline = In.Order.phases().applies();
  Race.IsGuess = !In.Order.phases().counts().Obstacles.empty();
  Race.Preferred.push_back(~In.Order.phases().mayOrder(First, Second));
  Race.WithinWarp =
      Placed == Relation::SameBlock &&
      Q.Solver.refutes(Race.Complete & ~Q.Grid.sameWarp(First.thread(), Second.thread()),
                       Effort::Brief);
  if (launchOf(K, A) || launchOf(K, B))
    Race.Explanation = explanation::ChildGrid;
  else if (const char *Pending = whyPending(A, B))
    Race.Explanation = Pending;
  else if (A.NonCoherent)
    Race.Explanation = explanation::NonCoherent;
  else if (A.Row && A.Site == B.Site && Race.WithinWarp && !A.In)
    Race.Explanation = explanation::RowsCollide;
  else if ((A.Row || B.Row) && Placed == Relation::SameThread && !A.Async && !B.Async)
    Race.Explanation = explanation::MatrixRow;
  In.Sink.consider(Race);
}

/// `A` is not after `B`.
void Races::checkPair(const Access &A, const Access &B, bool AcrossBlocks) {
  if (commonSpaces(A, B) == 0)
    return;
  // A barrier between the two need not order these, nor does program order.
  const bool OutOfOrder = A.Async || B.Async || A.NonCoherent || B.NonCoherent;
  const bool InBlock = !AcrossBlocks && (OutOfOrder || !orderOf(A, B).barriers().alwaysOrder(A, B));
  const bool InThread = InBlock && (OutOfOrder || A.Row || B.Row);
  const bool Clustered = K.Shape.Cluster != Dim3{1, 1, 1};
  const bool InShared = A.At.In->Where == Space::Shared || B.At.In->Where == Space::Shared;
  const bool InGrid = AcrossBlocks && (!InShared || Clustered);
  if ((!InBlock && !InGrid) || !mayOverlap(A, B))
    return;
  // A finding is shown at the read.
  const Access &First = B.Writes ? A : B, &Second = B.Writes ? B : A;
  for (const auto &[Placed, Wanted] :
       {std::pair(Relation::SameBlock, InBlock), std::pair(Relation::OtherBlock, InGrid),
        std::pair(Relation::SameThread, InThread)})
    if (Wanted && In.Result.NeededValues.empty() && In.Sink.cares(A.Site, B.Site))
      check(First, Second, Placed);
}

/// Whether no access of the group can share a byte with `B`, wherever the two are in the kernel.
bool Races::isApart(const Alike &Group, const Access &B, bool AcrossBlocks) {
  const Access &A = *Group.front();
  const Relation Placed = AcrossBlocks ? Relation::OtherBlock : Relation::SameBlock;
  if (!mayOverlap(A, B))
    return true;
  if (Group.size() < LeastGroup || isOutOfOrder(A) || isOutOfOrder(B))
    return false;
  const Expr Meet = overlap(Q.First.at(A), second(Placed).at(B));
  return Q.Solver.refutes(Meet & Distinct[static_cast<unsigned>(Placed)], Effort::Brief);
}

void Races::checkPairs(bool AcrossBlocks) {
  struct Seen {
    llvm::MapVector<Footprint, Alike, std::map<Footprint, unsigned>> Reads, Writes;
  };
  llvm::MapVector<const Object *, Seen> Earlier;
  std::vector<const Access *> Partners;
  for (const Access &B : K.Accesses) {
    if (B.At.In->Where == Space::Constant && !B.Writes)
      continue;
    Seen &Own = Earlier[B.At.In];
    (B.Writes ? Own.Writes : Own.Reads)[footprintOf(B)].push_back(&B);
    for (const auto &[In, Before] : Earlier) {
      if (In != B.At.In && !In->Untraced && !B.At.In->Untraced)
        continue;
      Partners.clear();
      for (const auto *Groups : {&Before.Writes, &Before.Reads})
        if (B.Writes || Groups == &Before.Writes)
          for (const Alike &Group : llvm::make_second_range(*Groups))
            if (!isApart(Group, B, AcrossBlocks))
              llvm::append_range(Partners, Group);
      llvm::sort(Partners);
      for (const Access *A : Partners)
        checkPair(*A, B, AcrossBlocks);
    }
  }
}

void Races::run() {
  // The search stops after some findings. Those within a block rest least on how the host lays out
  // its buffers, so they come first.
  checkPairs(/*AcrossBlocks=*/false);
  if (!In.Rules.OnlyIntraGroup && !Distinct[2].isFalse() && In.Result.NeededValues.empty()) {
    checkPeersAreRunning(In);
    checkPairs(/*AcrossBlocks=*/true);
  }
  llvm::append_range(In.Result.Conditions, Inferred.simplest());
  llvm::append_range(In.Result.Conditions, separations(Q, In.Sink));
}

} // namespace

void checks::race(const CheckContext &In) { Races(In).run(); }

} // namespace gpurace::analysis
