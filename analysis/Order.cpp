#include "analysis/Order.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

constexpr unsigned MaxHops = 2;

bool isVolatileRead(const Event &At) { return At.as<Access>().Volatile && !At.as<Access>().Writes; }

/// A non-coherent load may miss any earlier write, so it is safe only where it comes first.
bool seesEarlier(const Event &At) { return !At.as<Access>().NonCoherent; }

/// For two lanes in `wmma` accesses, each of which stands for the whole matrix: they are in one
/// store, and its rows overlap or the lanes give it different addresses.
Expr overlapsItself(const Event &A, const Event &B) {
  Expr Found = A.happens().context().truth(A.step().Site == B.step().Site);
  if (Found.isFalse())
    return Found;
  // The innermost loop runs over the rows.
  for (const auto [X, Y] : llvm::zip(A.counters().drop_back(), B.counters()))
    Found &= eq(X, Y);
  return Found & ~(eq(A.counters().back(), B.counters().back()) &
                   eq(A(A.as<Access>().At.Offset), B(B.as<Access>().At.Offset)));
}

} // namespace

Order::Order(Queries &Q, const Settings &Rules)
    : Q(Q), K(Q.K), Rules(Rules), Groups(Q), Lanes(Q, Groups), Counted(Q), Cells(Q, Groups) {
  Q.RelateAtomics = [this](const Event &A, const Event &B) {
    return Cells.relateTickets(A, B) & Cells.relateClaims(A, B);
  };
  for (const Access &A : K.Accesses)
    if (A.Volatile && !A.Writes)
      VolatileReads.push_back(&A);
  for (const Sync &S : K.Syncs)
    if (S.Is == Sync::Kind::CopyCommit) {
      Commits.push_back(&S);
      Committed.add(S, Q.C.truth(true));
    } else if (S.Is == Sync::Kind::CopyWait) {
      Waits.push_back(&S);
    } else if (S.Is == Sync::Kind::CopyArrive) {
      CopyArrivals.push_back(&S);
    }
}

void Order::checkSyncs(CandidateSink &Sink) {
  Groups.check(Sink);
  Lanes.check(Sink);
  Counted.check(Sink);
}

/// The events by which an access is over: itself, or for a copy the waits that cover it.
llvm::SmallVector<Barriers::Relay, 2> Order::ends(const Event &Access, const Event &Later) {
  if (!Access.as<ir::Access>().Async)
    return {{Q.C.truth(true), Access}};
  llvm::SmallVector<Barriers::Relay, 2> Found;
  const Events Next = following(K, Access, Commits);
  const auto Covers = [&](const Event &Wait) {
    const Expr Pending = Wait(Wait.as<Sync>().Operand);
    if (const Expr Then = Committed.before(Access), Now = Committed.before(Wait); Then && Now)
      return Wait.happens() & lt(Pending, Now - Then);
    Expr Groups = Q.C.constant(0);
    for (const Event &Commit : Next)
      Groups = Groups + toInteger(Commit.happens() & before(Commit, Wait));
    return Wait.happens() & lt(Pending, Groups);
  };
  const auto Add = [&](const Event &Wait) {
    const Expr When = assuming(Access.happens(), Covers(Wait));
    if (!When.isFalse())
      Found.push_back({When, Wait});
    return When.isTrue();
  };
  following(K, Access, Waits, Add);
  unsigned Tried = 0;
  preceding(K, Later.by(Access.thread()), Waits, [&](const Event &Wait) {
    Add(Wait);
    return ++Tried >= 5;
  });
  return Found;
}

Expr Order::ordered(const Event &Earlier, const Event &Later, Relation Placed) {
  Expr Any = Q.C.truth(false);
  if (!seesEarlier(Later))
    return Any;
  // Other lanes move the bytes of a row, so the lane that names it needs a sync like any other.
  const bool OtherLanes =
      (Earlier.as<Access>().Row || Later.as<Access>().Row) && Rules.WarpSync == 0;
  for (const auto &[Over, End] : ends(Earlier, Later)) {
    if (Placed == Relation::SameThread && !OtherLanes) {
      Any |= Over & before(End, Later);
      continue;
    }
    Expr Then = Groups.separate(End, Later, Placed == Relation::OtherBlock, OtherLanes);
    if (!Counted.empty() && Placed != Relation::OtherBlock)
      for (const auto &[Passed, From] : Groups.relays(End, true))
        for (const auto &[Received, To] : Groups.relays(Later, false))
          Then |= Passed & Received & Counted.separate(From, To);
    Any |= Over & Then;
  }
  if (Earlier.as<Access>().Async && Placed != Relation::OtherBlock)
    for (const Event &Arrival : following(K, Earlier, CopyArrivals))
      for (const auto &[Received, To] : Groups.relays(Later, false))
        Any |= Arrival.happens() & Received & Counted.separate(Arrival, To, true);
  return Any;
}

Expr Order::inLockStep(const Event &A, const Event &B) const {
  const Access &X = A.as<Access>(), &Y = B.as<Access>();
  Expr Apart = sameInstance(A, B);
  for (const Arm Left : X.Arms)
    for (const Arm Right : Y.Arms) {
      if (Left.Fork != Right.Fork || Left.Taken == Right.Taken)
        continue;
      const Fork &Split = K.Forks[Left.Fork];
      const Event First = A.at(Split), Second = B.at(Split);
      const unsigned Depth = nest(Split.In).size();
      if (!Split.JoinsInIteration || commonDepth(Split, X) < Depth || commonDepth(Split, Y) < Depth)
        Apart |= Q.C.truth(Split.Condition.has(VariesByThread));
      else
        Apart |= sameInstance(First, Second) & First.happens() & Second.happens() &
                 First(Left.Taken ? Split.Condition : ~Split.Condition) &
                 Second(Right.Taken ? Split.Condition : ~Split.Condition);
    }
  return Q.Grid.sameWarp(A.thread(), B.thread(), Rules.WarpSync) & ~Apart;
}

Expr Order::unordered(const Event &A, const Event &B, Relation Placed) {
  const Access &X = A.as<Access>(), &Y = B.as<Access>();
  Expr Free = ~ordered(A, B, Placed);
  if (!Free.isFalse())
    Free &= ~ordered(B, A, Placed);
  if (Placed == Relation::SameBlock && Rules.WarpSync != 0 && !X.Async && !Y.Async)
    Free &= ~(inLockStep(A, B) & (X.NonCoherent ? before(A, B) : Q.C.truth(true)));
  if (Placed == Relation::SameBlock && X.Matrix && Y.Matrix)
    Free &= ~Q.Grid.sameWarp(A.thread(), B.thread()) | overlapsItself(A, B);
  return Free;
}

Expr Order::signalled(Expr Collision, const Event &A, const Event &B, unsigned Hops) {
  Expr Any = Q.C.truth(false);
  for (const auto &[Earlier, Later] : {std::pair(&A, &B), std::pair(&B, &A)})
    for (const auto &[Over, End] : ends(*Earlier, *Later)) {
      if (!seesEarlier(*Later))
        break;
      Any |= Over & Cells.separate(Collision, End, *Later, isVolatileRead(*Later), Hops);
      // A volatile read of the cell that is ordered passes that on to the write that follows it.
      if (Later->as<Access>().Volatile && Later->as<Access>().Writes)
        for (const Event &Read : preceding(K, *Later, VolatileReads))
          if (const Expr Same = Read.happens() & Q.Grid.sameCell(Read, *Later);
              entails(Later->happens(), Same))
            Any |= Over & Cells.separate(Collision, End, Read, true, Hops);
    }
  return Any;
}

// Each means is tried alone first, since one mostly suffices and together they are slow to refute.
Expr Order::unsignalled(Expr Collision, const Event &A, const Event &B) {
  const Expr No = Q.C.truth(false);
  if (Cells.empty())
    return Collision;
  const auto Suffices = [&](Expr Way) {
    return !Way.isFalse() && Q.impossible(Collision & ~Way, {A, B});
  };
  const Expr Locked = A.as<Access>().Async || B.as<Access>().Async || !seesEarlier(A)
                          ? No
                          : Cells.exclude(A, B, isVolatileRead(A), isVolatileRead(B));
  if (Suffices(Locked))
    return No;
  Expr Signalled = No;
  for (unsigned Hops = 0; Hops <= MaxHops; ++Hops)
    if (const Expr Way = signalled(Collision, A, B, Hops);
        std::exchange(Signalled, Way) != Way && Suffices(Way))
      return No;
  return Collision & ~Locked & ~Signalled;
}

} // namespace gpurace::analysis
