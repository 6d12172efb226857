#include "analysis/happens-before/Relays.h"

#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using Kind = Sync::Kind;

namespace {

void addNew(llvm::SmallVectorImpl<Thread> &To, const Thread &Each) {
  if (!llvm::is_contained(To, Each))
    To.push_back(Each);
}

} // namespace

Relays::Relays(Queries &Q, Barriers &Groups) : Q(Q), Groups(Groups) {
  const auto Add = [&](llvm::SmallVectorImpl<Leader> &To, const Step &At) {
    const Leader &New = leaderOf(At);
    const auto IsNew = [&](const Leader &Old) {
      return Old.InBlock.OfBlock != New.InBlock.OfBlock ||
             Old.InBlock.Nearest != New.InBlock.Nearest || Old.Block != New.Block;
    };
    if (llvm::all_of(To, IsNew) && !Q.C.Budgets.exceeds(To.size() + 1, budget::RelayThreads))
      To.push_back(New);
  };
  // A write can only be observed by an atomic read whose result is used.
  for (const Access &Read : Q.K.Accesses) {
    if (!Read.Result)
      continue;
    Add(Acquirers, Read);
    for (const Access &Write : Q.K.Accesses)
      if (Write.Writes && Write.isAtomic() && mayOverlap(Read, Write))
        Add(Releasers, Write);
  }
  for (const Sync &S : Q.K.Syncs) {
    if (llvm::is_contained({Kind::Named, Kind::NamedArrive, Kind::MBarrierArrive}, S.Is))
      Add(Releasers, S);
    // Where all threads wait, each has acquired for itself.
    if (llvm::is_contained({Kind::Named, Kind::MBarrierWait, Kind::MBarrierWaitParity}, S.Is) &&
        S.Guard.has(VariesByThread))
      Add(Acquirers, S);
  }
}

const Relays::Leader &Relays::leaderOf(const Step &Of) {
  const auto [Entry, New] = ByGuard.try_emplace(Of.Guard.node());
  if (New)
    Entry->second = {leadersOf(Q.K.Shape, Of.Guard), leadingBlock(Q.K.Shape, Of.Guard)};
  return Entry->second;
}

llvm::SmallVector<Thread, 4> Relays::acquirers(const Thread &Beside) const {
  llvm::SmallVector<Thread, 4> Found;
  for (const Leader &Each : Acquirers)
    for (const Indices &Index : {Each.InBlock.OfBlock, Each.InBlock.Nearest})
      addNew(Found, Q.Grid.relativeTo(Beside, {Index, Q.K.Shape.BlockIdx}));
  return Found;
}

llvm::SmallVector<Thread, 2> Relays::makers(const Step &Of, const Thread &Beside) {
  const Leader &Picked = leaderOf(Of);
  llvm::SmallVector<Thread, 2> Found;
  for (const Indices &Index : {Picked.InBlock.OfBlock, Picked.InBlock.Nearest})
    addNew(Found, Q.Grid.relativeTo(Beside, {Index, Picked.Block}));
  return Found;
}

llvm::SmallVector<GuardedEvent, 4> Relays::after(const Event &From) {
  llvm::SmallVector<GuardedEvent, 4> Found{{Q.C.truth(true), From}};
  forEachRelay(From, true, [&](const GuardedEvent &Relay) { Found.push_back(Relay); });
  return Found;
}

llvm::SmallVector<Destination, 4> Relays::before(const Event &To, bool NeedsNoFence) {
  llvm::SmallVector<Destination, 4> Found{{{Q.C.truth(true), To}, To, NeedsNoFence}};
  forEachRelay(To, false, [&](const GuardedEvent &Relay) {
    // Only within a block can one thread's fence, or volatile read, serve another's atomic read.
    const bool Wide = isWide(Relay.At.as<Sync>());
    Found.push_back({Relay, Wide ? Relay.At : To, NeedsNoFence && !Wide});
  });
  return Found;
}

void Relays::forEachRelay(const Event &Near, bool Forward,
                          llvm::function_ref<void(const GuardedEvent &)> Visit) {
  unsigned Tried = 0;
  for (const Event &At : Groups.near(Near, Forward)) {
    if (Q.C.Budgets.exceeds(++Tried, budget::Relays))
      break;
    const Sync &S = At.as<Sync>();
    llvm::SmallVector<Thread, 4> Threads;
    for (const Leader &Each : Forward ? Releasers : Acquirers) {
      const Indices &Block = isWide(S) ? Each.Block : Q.K.Shape.BlockIdx;
      for (const Indices &Index : {Each.InBlock.OfBlock, Each.InBlock.Nearest})
        addNew(Threads, Q.Grid.relativeTo(Near.thread(), {Index, Block}));
    }
    const Event Entry = Groups.entryOf(At);
    const Expr Passed =
        Forward && S.Is == Kind::ClusterWait ? sequencedBefore(Near, Entry) : Q.C.truth(true);
    for (const Thread &Other : Threads)
      if (const Event There = (Forward ? At : Entry).by(Other); Other != Near.thread())
        if (const Expr When = Passed & At.happens() & inGroup(Q, At, Other) & There.happens() &
                              Q.Grid.exists(Other, Near.thread());
            !When.isFalse())
          Visit({When, There});
  }
}

} // namespace gpurace::analysis
