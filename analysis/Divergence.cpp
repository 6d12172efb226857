// Whether all threads of a group come to each of its barriers.
#include "analysis/Barriers.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using Kind = Sync::Kind;
using solver::Answer;

namespace {

bool isWide(const Sync &S) {
  return S.Is == Kind::Grid || S.Is == Kind::ClusterArrive || S.Is == Kind::ClusterWait;
}

bool isBarrier(const Sync &S) { return S.Is == Kind::Block || S.Is == Kind::Warp || isWide(S); }

} // namespace

/// One thread is at the sync, and another of its group is not, or names another group there.
Expr Barriers::mismatch(const Moment &Here, const Moment &There) const {
  const Sync &S = Here.as<Sync>();
  Expr Agrees = There.happens();
  if (S.Operand)
    Agrees &= eq(Here(S.Operand), There(S.Operand));
  const Expr Absent = Here.happens() & ~Agrees;
  return Absent.isFalse() ? Absent : Absent & inGroup(Here, There.thread());
}

void Barriers::checkGroup(const Sync &S, Listener &Told) {
  const Actor &Other = isWide(S) ? Ask.Stranger : Ask.Neighbour;
  const Moment Here = Ask.First.at(S), There = Here.by(Other.thread());
  const auto Report = [&](FindingKind Is, Expr Collision, const Moment &Instead, Action Does) {
    Answer Result = Ask.ask(Collision, {Here, Instead});
    if (Result != Answer::Unsatisfiable &&
        Ask.excludedAtLast(Ask.complete(Collision, {Here, Instead})))
      Result = Answer::Unsatisfiable;
    if (Result != Answer::Unsatisfiable && Told.cares(S.Site, S.Site))
      Told.consider({Is,
                     {Here, Instead},
                     {Action::ReachesBarrier, Does},
                     Collision,
                     Ask.complete(Collision, {Here, Instead}),
                     Result == Answer::Unknown});
    return Result != Answer::Unsatisfiable;
  };
  if (S.Is == Kind::Warp &&
      Report(FindingKind::BarrierDivergence, Here.happens() & ~inGroup(Here, Here.thread()), Here,
             Action::SkipsBarrier))
    return;
  const Expr Apart = mismatch(Here, There);
  if (Ask.impossible(Apart, {Here, There}))
    return;

  MissedByExits.insert(&S);
  if (Report(FindingKind::BarrierDivergence, Apart & (There.happens() | ~There(S.Left())), There,
             Action::SkipsBarrier))
    return;
  // A thread that skips this barrier and waits at another has not left, even if it returns later.
  for (const Sync &Else : K.Syncs)
    if (isBarrier(Else) && (Else.Is != Kind::Warp || S.Is == Kind::Warp)) {
      const Moment Waits = Other.at(Else);
      if (Report(FindingKind::BarrierDivergence,
                 Apart & before(Here, Waits) & Waits.happens() & inGroup(Waits, Here.thread()),
                 Waits, Action::SkipsBarrier))
        return;
    }
  for (const Sync &Exit : K.Syncs)
    if (Exit.Is == Kind::Return && !Exit.In &&
        Report(FindingKind::ExitBeforeBarrier, Apart & Other.at(Exit).happens(), Other.at(Exit),
               Action::Returns))
      return;
}

/// Syncs of a whole warp meet in the order that they come, from whichever call.
bool Barriers::lanesMeetByCount() {
  Tally Count;
  bool ByCall = true;
  for (const Sync &S : K.Syncs) {
    if (S.Is != Kind::Warp)
      continue;
    if (!S.Operand.isConst(power2(WarpSize) - 1))
      return false;
    const Moment Here = Ask.First.at(S), There = Here.by(Ask.Neighbour.thread());
    ByCall = ByCall && Ask.impossible(mismatch(Here, There), {Here, There});
    Count.add(S, Ask.C.truth(true));
  }
  if (ByCall)
    return false;
  // The counts must agree at the end, and wherever the lanes wait for the block.
  const Thread &A = Ask.First.thread(), &B = Ask.Neighbour.thread();
  const Step End{.Position = ~0U, .Guard = Ask.C.truth(true)};
  llvm::SmallVector<const Step *, 8> Points{&End};
  for (const Sync &S : K.Syncs)
    if (isBarrier(S) && S.Is != Kind::Warp)
      Points.push_back(&S);
  for (const Step *At : Points) {
    const Moment Here = Ask.First.at(*At), There = Here.by(B);
    const Expr Own = Count.before(Here);
    if (!Own ||
        !Ask.impossible(Here.happens() & Ask.Grid.sameWarp(A, B) & ~eq(Own, Count.before(There)),
                        {Here, There}))
      return false;
  }
  WarpSyncs = std::move(Count);
  llvm::erase_if(Local,
                 [](const Step *S) { return static_cast<const Sync *>(S)->Is == Kind::Warp; });
  return true;
}

void Barriers::check(Listener &Told) {
  const bool Counted = lanesMeetByCount();
  for (const Sync &S : K.Syncs)
    if (isBarrier(S) && (S.Is != Kind::Warp || !Counted))
      checkGroup(S, Told);
}

llvm::ArrayRef<const Sync *> Barriers::skippableCollectives() {
  if (Skippable)
    return *Skippable;
  Skippable.emplace();
  for (const Sync &S : K.Syncs) {
    const Moment Here = Ask.First.at(S), There = Here.by(Ask.Neighbour.thread());
    if (S.Is == Kind::Collective && !S.Acquires &&
        !Ask.impossible(mismatch(Here, There), {Here, There}))
      Skippable->push_back(&S);
  }
  return *Skippable;
}

bool Barriers::lanesMeet(const Sync &Collective) {
  const Moment Here = Ask.First.at(Collective);
  Expr Sound = inGroup(Here, Here.thread());
  if (Collective.Count) {
    const Expr Rank = K.Shape.warp() * WarpSize + Collective.Count;
    const Moment Source = Here.by(Ask.Grid.withRank(Here.thread(), Rank));
    Sound &= lt(Rank, K.Shape.blockSize()) & Source.happens() &
             inMask(Collective.Operand, Here, Source.thread());
  }
  if (!Ask.impossible(Here.happens() & ~Sound, Here))
    return false;
  // Lanes meet by mask, so one that has skipped an earlier call would answer that call from here.
  return llvm::none_of(skippableCollectives(), [&](const Sync *Earlier) {
    const Moment Waits = Ask.Neighbour.at(*Earlier), Skipped = Waits.by(Here.thread());
    return !Ask.impossible(mismatch(Waits, Skipped) & before(Skipped, Here) & Here.happens() &
                               eq(Waits(Earlier->Operand), Here(Collective.Operand)),
                           {Here, Waits});
  });
}

std::set<SiteId> Barriers::unsafeCollectives() {
  std::set<SiteId> Unsafe;
  for (const Sync &S : K.Syncs)
    if (S.Is == Kind::Collective && S.Acquires && !lanesMeet(S))
      Unsafe.insert(S.Site);
  return Unsafe;
}

} // namespace gpurace::analysis
