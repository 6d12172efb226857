// Sorts a kernel's steps by the named barriers and mbarriers that they use, and finds the rings.
#include "analysis/happens-before/PhasedBarrier.h"
#include "ir/Polynomial.h"
#include "support/Budgets.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using Kind = Sync::Kind;

namespace {

using Keys = llvm::SmallVector<int64_t, 4>;
using Users = std::vector<std::pair<const Sync *, Keys>>;

bool isNamed(const Sync &S) { return S.Is == Kind::Named || S.Is == Kind::NamedArrive; }
Expr keyOf(const Sync &S) { return isNamed(S) ? S.Operand : S.At.Offset; }

/// The ids or offsets that a step can name. Empty unless they are few.
std::optional<Keys> keysOf(Queries &Q, const Sync &S) {
  const Expr Key = keyOf(S);
  const Int Stride = std::max<Int>(Polynomial(Key).content(), 1);
  const Int Widest = Stride * Int{budget::BarriersOfSite.Value};
  Range Span = assuming(S.Guard, Key).range();
  // A barrier that a thread sets up by its own index has the bounds of its guard.
  while (Span.finite() && Span.Hi - Span.Lo > Widest &&
         Q.Solver.refutes(S.Guard & ge(Key, (Span.Lo + Span.Hi) / 2)))
    Span.Hi = (Span.Lo + Span.Hi) / 2;
  if (!Span.finite() || Q.C.Budgets.exceeds((Span.Hi - Span.Lo) / Stride, budget::BarriersOfSite) ||
      (S.At.In && S.At.In->Where != Space::Shared) || (S.Adjusts && S.Is != Kind::CopyArrive))
    return std::nullopt;
  Keys Found;
  for (Int Value = Span.Lo + euclidMod(Polynomial(Key).Constant - Span.Lo, Stride);
       Value <= Span.Hi; Value += Stride)
    if (!Q.Solver.refutes(eq(Key, Value) & S.Guard, solver::Effort::Brief))
      Found.push_back(Value);
  return Found;
}

void file(PhasedBarrier &Barrier, const Sync &S, Expr When) {
  const PhasedBarrier::Use New{&S, When};
  if (S.Is == Kind::MBarrierInit)
    Barrier.Setups.push_back(New);
  if (S.Is == Kind::CopyArrive)
    Barrier.Copies.push_back(New);
  if (S.Is == Kind::MBarrierExpect)
    Barrier.Expects.push_back(New);
  if (S.Is == Kind::Transfer)
    Barrier.Transfers.push_back(New);
  if (isNamed(S) || S.Is == Kind::MBarrierArrive || (S.Is == Kind::CopyArrive && !S.Adjusts)) {
    Barrier.Arrivals.push_back(New);
    Barrier.Arrived.add(S, When);
  }
  if (S.Is == Kind::Named || S.Is == Kind::MBarrierWait || S.Is == Kind::MBarrierWaitParity) {
    Barrier.Waits.push_back(New);
    Barrier.Waited.add(S, When);
    Barrier.Acquires &= S.Acquires && S.Orders == AllSpaces;
  }
}

PhasedBarrier gather(Queries &Q, const Users &Steps, llvm::ArrayRef<int64_t> Stages,
                     std::optional<Int> Owner) {
  PhasedBarrier Made{Steps.front().first->At.In, Stages.front(),
                     Stages.size() > 1 ? Stages[1] - Stages[0] : 0, std::ssize(Stages), Owner};
  for (const auto &[S, Named] : Steps) {
    const auto IsStage = [&](int64_t Key) { return llvm::is_contained(Stages, Key); };
    Expr When = Q.C.truth(llvm::all_of(Named, IsStage));
    for (const int64_t Key : llvm::make_filter_range(Named, IsStage))
      When |= eq(keyOf(*S), Key);
    if (Owner)
      When &= eq(S->At.Owner ? S->At.Owner : Q.K.Shape.rankInCluster(), *Owner);
    if (!Named.empty() && !(When & S->Guard).isFalse())
      file(Made, *S, When);
  }
  return Made;
}

/// Whether each stage is set up, and each thread arrives at the stages and waits at them in turn.
bool goesRound(Queries &Q, const PhasedBarrier &Ring) {
  const auto InTurn = [&](llvm::ArrayRef<PhasedBarrier::Use> Uses, const ExecutionCount &Count) {
    return llvm::all_of(Uses, [&](const PhasedBarrier::Use &Each) {
      const Event Now = Q.First.at(*Each.At);
      const Expr Before = Count.before(Now);
      return Before &&
             Q.impossible(Now.happens() & Each.When & ~Ring.isInStage(*Each.At, Before), Now);
    });
  };
  for (Int Stage = 0; Ring.In && Stage < Ring.Stages; ++Stage)
    if (llvm::all_of(Ring.Setups, [&](const PhasedBarrier::Use &Each) {
          return Q.Solver.refutes(Each.At->Guard & Ring.isInStage(*Each.At, Q.C.constant(Stage)));
        }))
      return false;
  return InTurn(Ring.Arrivals, Ring.Arrived) && InTurn(Ring.Waits, Ring.Waited) &&
         InTurn(Ring.Copies, Ring.Arrived);
}

/// Keys that one step names, other than a setup, may be the stages of a ring.
std::vector<Keys> groupsOf(const Users &Steps) {
  llvm::EquivalenceClasses<int64_t> Linked;
  for (const auto &[S, Named] : Steps)
    for (const int64_t Key : Named)
      if (S->Is != Kind::MBarrierInit)
        Linked.unionSets(Named.front(), Key);
  std::vector<Keys> Groups;
  for (const auto *Class : Linked)
    if (Class->isLeader())
      llvm::sort(Groups.emplace_back(Linked.members(*Class)));
  return Groups;
}

} // namespace

Expr PhasedBarrier::isInStage(const Sync &Step, Expr Phase) const {
  return Stages == 1 ? Phase.context().truth(true)
                     : eq(keyOf(Step), mod(Phase, Stages) * Stride + Key);
}

std::list<PhasedBarrier> findBarriers(Queries &Q, std::vector<const Sync *> &Lost) {
  llvm::MapVector<const Object *, Users> ByObject;
  bool SignalsPeers = false;
  for (const Sync &S : Q.K.Syncs) {
    if (!isNamed(S) && !S.At.In)
      continue;
    if (std::optional<Keys> Named = keysOf(Q, S))
      ByObject[S.At.In].emplace_back(&S, std::move(*Named));
    else
      Lost.push_back(&S);
    SignalsPeers |= S.At.Owner && S.At.Owner != Q.K.Shape.rankInCluster();
  }
  std::list<PhasedBarrier> Found;
  for (const auto &[In, Steps] : ByObject)
    for (const Keys &Group : groupsOf(Steps))
      for (Int Rank = 0; Rank < (In && SignalsPeers ? Q.K.Shape.clusterSize() : 1); ++Rank) {
        const std::optional<Int> Owner = In && SignalsPeers ? std::optional(Rank) : std::nullopt;
        PhasedBarrier Ring = gather(Q, Steps, Group, Owner);
        const bool IsEven = llvm::all_of(llvm::enumerate(Group), [&](const auto &Each) {
          return Each.value() == Ring.Key + Ring.Stride * Int(Each.index());
        });
        if (Ring.Stages == 1 || (IsEven && goesRound(Q, Ring)))
          Found.push_back(std::move(Ring));
        else
          for (const int64_t Key : Group)
            Found.push_back(gather(Q, Steps, Key, Owner));
      }
  return Found;
}

} // namespace gpurace::analysis
