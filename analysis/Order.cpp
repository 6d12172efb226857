#include "analysis/Order.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

constexpr unsigned MaxHops = 2;

bool isVolatileRead(const Moment &At) {
  return At.as<Access>().Volatile && !At.as<Access>().Writes;
}

/// A non-coherent load may miss any earlier write, so it is safe only where it comes first.
bool seesEarlier(const Moment &At) { return !At.as<Access>().NonCoherent; }

/// For two lanes in `wmma` accesses, each of which stands for the whole matrix: they are in one
/// store, and its rows overlap or the lanes give it different addresses.
Expr overlapsItself(const Moment &A, const Moment &B) {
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

Order::Order(Questions &Ask, const Settings &Rules)
    : Ask(Ask), K(Ask.K), Rules(Rules), Groups(Ask), Lanes(Ask, Groups), Counted(Ask),
      Cells(Ask, Groups) {
  Ask.RelateAtomics = [this](const Moment &A, const Moment &B) {
    return Cells.relateTickets(A, B) & Cells.relateClaims(A, B);
  };
  for (const Access &A : K.Accesses)
    if (A.Volatile && !A.Writes)
      VolatileReads.push_back(&A);
  for (const Sync &S : K.Syncs)
    if (S.Is == Sync::Kind::CopyCommit) {
      Commits.push_back(&S);
      Committed.add(S, Ask.C.truth(true));
    } else if (S.Is == Sync::Kind::CopyWait) {
      Waits.push_back(&S);
    } else if (S.Is == Sync::Kind::CopyArrive) {
      CopyArrivals.push_back(&S);
    }
}

void Order::checkSyncs(Listener &Told) {
  Groups.check(Told);
  Lanes.check(Told);
  Counted.check(Told);
}

/// The moments by which an access is over: itself, or for a copy the waits that cover it.
llvm::SmallVector<Barriers::Relay, 2> Order::ends(const Moment &Access, const Moment &Later) {
  if (!Access.as<ir::Access>().Async)
    return {{Ask.C.truth(true), Access}};
  llvm::SmallVector<Barriers::Relay, 2> Found;
  const Moments Next = following(K, Access, Commits);
  const auto Covers = [&](const Moment &Wait) {
    const Expr Pending = Wait(Wait.as<Sync>().Operand);
    if (const Expr Then = Committed.before(Access), Now = Committed.before(Wait); Then && Now)
      return Wait.happens() & lt(Pending, Now - Then);
    Expr Groups = Ask.C.constant(0);
    for (const Moment &Commit : Next)
      Groups = Groups + toInteger(Commit.happens() & before(Commit, Wait));
    return Wait.happens() & lt(Pending, Groups);
  };
  const auto Add = [&](const Moment &Wait) {
    const Expr When = assuming(Access.happens(), Covers(Wait));
    if (!When.isFalse())
      Found.push_back({When, Wait});
    return When.isTrue();
  };
  following(K, Access, Waits, Add);
  unsigned Tried = 0;
  preceding(K, Later.by(Access.thread()), Waits, [&](const Moment &Wait) {
    Add(Wait);
    return ++Tried >= 5;
  });
  return Found;
}

Expr Order::ordered(const Moment &Earlier, const Moment &Later, Relation Placed) {
  Expr Any = Ask.C.truth(false);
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
    for (const Moment &Arrival : following(K, Earlier, CopyArrivals))
      for (const auto &[Received, To] : Groups.relays(Later, false))
        Any |= Arrival.happens() & Received & Counted.separate(Arrival, To, true);
  return Any;
}

Expr Order::inLockStep(const Moment &A, const Moment &B) const {
  const Access &X = A.as<Access>(), &Y = B.as<Access>();
  Expr Apart = sameInstance(A, B);
  for (const Arm Left : X.Arms)
    for (const Arm Right : Y.Arms) {
      if (Left.Fork != Right.Fork || Left.Taken == Right.Taken)
        continue;
      const Fork &Split = K.Forks[Left.Fork];
      const Moment First = A.at(Split), Second = B.at(Split);
      const unsigned Depth = nest(Split.In).size();
      if (!Split.JoinsInIteration || commonDepth(Split, X) < Depth || commonDepth(Split, Y) < Depth)
        Apart |= Ask.C.truth(Split.Condition.has(VariesByThread));
      else
        Apart |= sameInstance(First, Second) & First.happens() & Second.happens() &
                 First(Left.Taken ? Split.Condition : ~Split.Condition) &
                 Second(Right.Taken ? Split.Condition : ~Split.Condition);
    }
  return Ask.Grid.sameWarp(A.thread(), B.thread(), Rules.WarpSync) & ~Apart;
}

Expr Order::unordered(const Moment &A, const Moment &B, Relation Placed) {
  const Access &X = A.as<Access>(), &Y = B.as<Access>();
  Expr Free = ~ordered(A, B, Placed);
  if (!Free.isFalse())
    Free &= ~ordered(B, A, Placed);
  if (Placed == Relation::SameBlock && Rules.WarpSync != 0 && !X.Async && !Y.Async)
    Free &= ~(inLockStep(A, B) & (X.NonCoherent ? before(A, B) : Ask.C.truth(true)));
  if (Placed == Relation::SameBlock && X.Matrix && Y.Matrix)
    Free &= ~Ask.Grid.sameWarp(A.thread(), B.thread()) | overlapsItself(A, B);
  return Free;
}

Expr Order::signalled(Expr Collision, const Moment &A, const Moment &B, unsigned Hops) {
  Expr Any = Ask.C.truth(false);
  for (const auto &[Earlier, Later] : {std::pair(&A, &B), std::pair(&B, &A)})
    for (const auto &[Over, End] : ends(*Earlier, *Later)) {
      if (!seesEarlier(*Later))
        break;
      Any |= Over & Cells.separate(Collision, End, *Later, isVolatileRead(*Later), Hops);
      // A volatile read of the cell that is ordered passes that on to the write that follows it.
      if (Later->as<Access>().Volatile && Later->as<Access>().Writes)
        for (const Moment &Read : preceding(K, *Later, VolatileReads))
          if (const Expr Same = Read.happens() & Ask.Grid.sameCell(Read, *Later);
              entails(Later->happens(), Same))
            Any |= Over & Cells.separate(Collision, End, Read, true, Hops);
    }
  return Any;
}

// Each means is tried alone first, since one mostly suffices and together they are slow to refute.
Expr Order::unsignalled(Expr Collision, const Moment &A, const Moment &B) {
  const Expr No = Ask.C.truth(false);
  if (Cells.empty())
    return Collision;
  const auto Suffices = [&](Expr Way) {
    return !Way.isFalse() && Ask.impossible(Collision & ~Way, {A, B});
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
