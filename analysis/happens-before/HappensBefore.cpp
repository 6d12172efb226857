#include "analysis/happens-before/HappensBefore.h"

#include "analysis/happens-before/AsyncCopies.h"
#include "analysis/happens-before/ChildOrder.h"
#include "analysis/happens-before/Counters.h"
#include "analysis/happens-before/Flags.h"
#include "analysis/happens-before/Locks.h"
#include "analysis/happens-before/Turns.h"
#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

/// A non-coherent load may miss any earlier write, so it is safe only where it comes first.
bool seesEarlier(const Event &At) { return !At.as<Access>().NonCoherent; }

bool needsProxyFence(const Event &Earlier, const Event &Later) {
  const Access &Write = Earlier.as<Access>();
  return Write.Writes && !Write.AsyncProxy && Later.as<Access>().AsyncProxy;
}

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

HappensBefore::HappensBefore(Queries &Q, unsigned LockStep, SpaceSet Spaces)
    : Q(Q), K(Q.K), LockStep(LockStep), Groups(Q, Spaces), Leaders(Q, Groups),
      Atomics(Q, Groups, Leaders, Spaces) {
  // Counters and locks come first, since the proofs of the others may use their facts.
  Rules.push_back(std::make_unique<Counters>(Q, Atomics));
  Rules.push_back(std::make_unique<Locks>(Q, Atomics));
  Rules.push_back(std::make_unique<Turns>(Q, Atomics));
  Rules.push_back(std::make_unique<Flags>(Q, Atomics));
  Rules.push_back(std::make_unique<AsyncCopies>(Q));
  Rules.push_back(std::make_unique<Phases>(Q, Groups, Leaders));
  Counted = static_cast<const Phases *>(Rules.back().get());
  for (const std::unique_ptr<OrderRule> &Rule : Rules)
    if (Rule->applies())
      Active.push_back(Rule.get());
  for (const Access &A : K.Accesses) {
    if (A.Volatile && !A.Writes)
      VolatileReads.push_back(&A);
    if (A.Completes == Queue::Matrices || (A.Completes == Queue::Phase && A.Writes))
      Pending.push_back(&A);
  }
}

HappensBefore &HappensBefore::within(SpaceSet Spaces) {
  if (!DiffersBySpace || Spaces == AllSpaces)
    return *this;
  std::unique_ptr<HappensBefore> &Narrowed = BySpace[Spaces];
  if (!Narrowed)
    Narrowed = std::make_unique<HappensBefore>(Q, LockStep, Spaces);
  return *Narrowed;
}

llvm::SmallVector<Completion, 2> HappensBefore::completionsOf(const Event &Access,
                                                              const Event &Later) {
  if (!Access.as<ir::Access>().Async)
    return {{{Q.C.truth(true), Access}}};
  llvm::SmallVector<Completion, 2> Over;
  for (OrderRule *Rule : Active)
    Rule->addCompletions(Access, Later, Over);
  return Over;
}

std::vector<const Step *> HappensBefore::proxyFences(const Event &Access,
                                                     const Event &Beside) const {
  std::vector<const Step *> Fences;
  for (const Sync &S : K.Syncs)
    if (S.Is == Sync::Kind::ProxyFence &&
        includes(S.Orders, Access.as<ir::Access>().At.In->spaces()) &&
        (S.Reach >= Scope::Cluster || !Beside.as<ir::Access>().At.Owner))
      Fences.push_back(&S);
  return Fences;
}

/// For an access in the async proxy, a plain write is over only at its thread's next proxy fence.
PathSearch HappensBefore::from(const Event &Access, const Event &Later, unsigned Hops,
                               Expr Collision) {
  const PathSearch::Means With{Q, Groups, Leaders, Active, Hops, Collision};
  const llvm::SmallVector<Completion, 2> Over = completionsOf(Access, Later);
  if (!needsProxyFence(Access, Later))
    return {With, Access, Over};
  llvm::SmallVector<Completion, 2> Fenced;
  for (const Completion &Each : Over)
    if (Each.InProgramOrder)
      following(K, Each.At, proxyFences(Access, Access), [&](const Event &Fence) {
        const Expr When = assuming(Each.At.happens(), Fence.happens());
        Fenced.push_back({{Each.When & When, Fence}});
        return When.isTrue();
      });
  return {With, Access, Fenced};
}

/// A proxy fence may stand at either end of a path.
Expr HappensBefore::across(const Event &Earlier, const Event &Later, unsigned Hops, Expr Collision,
                           llvm::function_ref<Expr(PathSearch &, const Event &)> Reaches) {
  if (!seesEarlier(Later))
    return Q.C.truth(false);
  PathSearch From = from(Earlier, Later, Hops, Collision);
  Expr Any = Reaches(From, Later);
  if (!needsProxyFence(Earlier, Later))
    return Any;
  PathSearch Unfenced({Q, Groups, Leaders, Active, Hops, Collision}, Earlier,
                      completionsOf(Earlier, Later));
  preceding(K, Later, proxyFences(Earlier, Later), [&](const Event &Fence) {
    Any |= Fence.happens() & Reaches(Unfenced, Fence);
    return entails(Later.happens(), Fence.happens());
  });
  return Any;
}

Expr HappensBefore::directly(const Event &Earlier, const Event &Later, Relation Placed) {
  // Other lanes move the bytes of a row, so the lane that names it needs a sync like any other.
  const bool OtherLanes = (Earlier.as<Access>().Row || Later.as<Access>().Row) && LockStep == 0;
  const bool Apart = Placed == Relation::OtherBlock;
  return across(Earlier, Later, 0, {}, [&](PathSearch &From, const Event &To) {
    Expr Near = Placed == Relation::SameThread && !OtherLanes
                    ? From.inProgramOrder(To, /*AnyThread=*/false)
                    : From.byBarrier(To, {Apart, OtherLanes});
    if (llvm::is_contained({Queue::Matrices, Queue::Event}, Earlier.as<Access>().Completes) &&
        !Apart)
      Near |= From.inProgramOrder(To, /*AnyThread=*/true);
    return (Apart && !Counted->spansCluster()) || Near.isTrue() ? Near : Near | From.byRule(To);
  });
}

Expr HappensBefore::precedes(const Event &Earlier, const Event &Later) {
  return ite(Q.Grid.sameThread(Earlier.thread(), Later.thread()),
             directly(Earlier, Later, Relation::SameThread),
             directly(Earlier, Later, Relation::SameBlock));
}

// A `wgmma` ends only after all its threads have issued it, and a copy only after its own has.
Expr HappensBefore::hasPassed(const Event &Wait, const Event &Later, unsigned Hops) {
  llvm::SmallVector<Completion, 2> Over{{{Q.C.truth(true), Wait}}};
  following(K, Wait, Pending, [&](const Event &Read) {
    const Expr Made = assuming(Wait.happens(), Read.happens());
    for (const Completion &Each : completionsOf(Read, Later))
      Over.push_back({{Made & Each.When, Each.At}, Each.InProgramOrder});
    return Made.isTrue() && Read.as<Access>().Completes == Queue::Matrices;
  });
  return PathSearch({Q, Groups, Leaders, Active, Hops}, Wait, Over).reaches(Later);
}

Expr HappensBefore::isAwaited(const Event &Access, Expr Rank) {
  Expr Any = Q.C.truth(false);
  for (const PhasedBarrier &Barrier : Counted->counts().Counted)
    for (const Thread &Waiter : Barrier.Waiters) {
      const Event Exit(K, Waiter, End, {});
      const Expr There = eq(Q.Grid.of(Waiter, K.Shape.rankInCluster()), Rank);
      if (!There.isFalse())
        Any |= There & PathSearch({Q, Groups, Leaders, Active}, Access, completionsOf(Access, Exit))
                           .byRule(Exit);
    }
  return Any;
}

Expr HappensBefore::inLockStep(const Event &A, const Event &B) const {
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
  return Q.Grid.sameWarp(A.thread(), B.thread(), LockStep) & ~Apart;
}

Expr HappensBefore::unordered(const Event &A, const Event &B, Relation Placed) {
  const Access &X = A.as<Access>(), &Y = B.as<Access>();
  Expr Free = ~directly(A, B, Placed) & ~inOneStream(Q, A, B);
  if (!Free.isFalse())
    Free &= ~directly(B, A, Placed);
  if (Placed == Relation::SameBlock && LockStep != 0 && !X.Async && !Y.Async)
    Free &= ~(inLockStep(A, B) & (X.NonCoherent ? sequencedBefore(A, B) : Q.C.truth(true)));
  if (Placed == Relation::SameBlock && X.Matrix && Y.Matrix)
    Free &= ~Q.Grid.sameWarp(A.thread(), B.thread()) | overlapsItself(A, B);
  // The threads of a block make such a copy as one.
  if (Placed == Relation::SameBlock && X.Event && X.Site == Y.Site)
    Free &= ~sameInstance(A, B);
  return Free;
}

Expr HappensBefore::chained(const Event &Earlier, const Event &Later, unsigned Hops,
                            Expr Collision) {
  return across(Earlier, Later, Hops, Collision, [&](PathSearch &From, const Event &To) {
    Expr Any = From.byRule(To, needsNoFence(Later, Earlier));
    // In `*cell += 1` on a volatile cell, the read needs no fence, and the write follows the read.
    if (Later.as<Access>().Volatile && Later.as<Access>().Writes)
      for (const Event &Read : preceding(K, Later, VolatileReads))
        if (entails(Later.happens(), Read.happens() & Q.Grid.sameCell(Read, Later)))
          Any |= From.byRule(Read, /*NeedsNoFence=*/true);
    return Any;
  });
}

// Each way is tried alone first, since one mostly suffices and together they are slow to refute.
Expr HappensBefore::narrow(Expr Collision, const Event &A, const Event &B) {
  const Expr No = Q.C.truth(false);
  Expr Excluded = No, Ordered = No;
  bool TooHard = false;
  const auto Suffices = [&](Expr &Known, Expr Way) {
    if (Known == Way)
      return false;
    const solver::Answer Left = Q.ask(Collision & ~Way, {A, B});
    // A way that the solver cannot decide would only stand between the collision and its witness.
    TooHard = Left == solver::Answer::Unknown && !Known.isFalse();
    Known = TooHard ? Known : Way;
    return Left == solver::Answer::Unsatisfiable;
  };
  for (unsigned Hops = 0; !Active.empty() && !TooHard && Hops <= budget::Hops; ++Hops) {
    PathSearch FromA = from(A, B, Hops, Collision), FromB = from(B, A, Hops, Collision);
    const Expr Shorter = Ordered;
    if (Hops > 0 &&
        Suffices(Ordered, chained(A, B, Hops, Collision) | chained(B, A, Hops, Collision)))
      return No;
    if (Hops == budget::Hops && Ordered != Shorter)
      Q.C.Budgets.note(budget::Hops);
    Expr Either = No;
    for (OrderRule *Rule : Active)
      if (const Expr Way = seesEarlier(A) && Hops <= 1 ? Rule->excludes(FromA, FromB) : Expr())
        Either |= Way;
    if (Hops <= 1 && Suffices(Excluded, Either))
      return No;
  }
  return Collision & ~Excluded & ~Ordered;
}

} // namespace gpurace::analysis
