// What the lanes of one warp do together.
#include "runtime-check/cpu/Arithmetic.h"
#include "runtime-check/cpu/Syncs.h"

using namespace llvm;

namespace gpurace::runtime {

using vocabulary::Op;

static bool isNamedBarrier(const Thread &T) { return T.At->operation() < Op::WarpSync; }
static bool onlyComputes(const Thread &T) { return T.At->operation() > Op::WarpSync; }

static bool isMatrix(const Thread &T) { return T.At->operation() == Op::MatrixSync; }

static bool isNonUniform(const Thread &T) { return vocabulary::isNonUniform(*T.At->Source); }

static StringRef instructionOf(const Thread &T) {
  return vocabulary::instructionOf(*cast<CallInst>(T.At->Source));
}

bool Syncs::gatherTogether(const Thread &A, const Thread &B) const {
  if (Shape.Machine.LanesMeetByCall || isMatrix(A) || isMatrix(B) || isNonUniform(A) ||
      isNonUniform(B))
    return A.At == B.At && Order.compare(A.point(), B.point()) == 0;
  if (isNamedBarrier(A) && isNamedBarrier(B))
    return A.Operands[0].Bits == B.Operands[0].Bits;
  return A.Lanes == B.Lanes && (A.At == B.At || (A.At->operation() == B.At->operation() &&
                                                 instructionOf(A) == instructionOf(B)));
}

void Syncs::matrixSync(Thread &T) {
  // The lanes that a partial warp lacks would hold a part of the matrix.
  if (T.In->warpOf(T).Exists != Shape.Machine.fullMask())
    reportSkip(T, T);
  gather(T, Shape.Machine.fullMask());
}

void Syncs::warpgroupSync(Thread &T) {
  const unsigned Size = Shape.Machine.warpgroupSize(), Number = T.index() / Size;
  if ((Number + 1) * Size > T.In->Threads.size())
    reportSkip(T, T);
  Threads.suspend(T, Thread::State::Waiting);
  T.Awaits = &T.In->AtWarpgroup[Number];
  T.In->AtWarpgroup[Number].push_back(&T);
  tryWarpgroup(T);
}

/// Where threads wait at different instructions, only the earliest go on.
void Syncs::tryWarpgroup(const Thread &Member) {
  Block &B = *Member.In;
  const unsigned Size = Shape.Machine.warpgroupSize(), Warps = Size / Shape.Machine.WarpSize;
  const unsigned Number = Member.index() / Size;
  ThreadList &Waiting = B.AtWarpgroup[Number];
  size_t Live = 0;
  for (const Warp &W : ArrayRef(B.Warps).drop_front(Number * Warps).take_front(Warps))
    Live += popcount(W.Live);
  if (Waiting.empty() || Waiting.size() < Live)
    return;
  ThreadList Group = std::exchange(Waiting, {});
  Waiting = Threads.keepEarliest(Group);
  const Thread &Speaker = speakerOf(Group);
  if (!Waiting.empty())
    reportSkip(Speaker, speakerOf(Waiting));
  for (const Thread &Each : ArrayRef(B.Threads).drop_front(Number * Size).take_front(Size))
    if (Live < Size && Each.Is == Thread::State::Exited)
      reportSkip(Speaker, Each);
  // Their groups of `wgmma`s no longer match.
  B.Diverged |= Group.size() < Size;
  for (Thread *T : Group)
    Threads.wake(*T);
}

static Datum reduce(ArrayRef<Thread *> Lanes) {
  using Rmw = AtomicRMWInst;
  /// In the order of `vocabulary::Reduction`.
  constexpr Rmw::BinOp Operations[] = {Rmw::Add,  Rmw::Min, Rmw::Max, Rmw::UMin,
                                       Rmw::UMax, Rmw::And, Rmw::Or,  Rmw::Xor};
  Datum Sum = Lanes.front()->Operands[2];
  for (const Thread *T : Lanes.drop_front())
    Sum = updated(Operations[T->Operands[1].Bits], {}, Sum, T->Operands[2]);
  return Sum;
}

/// The lanes whose operand is `Wanted`.
static Datum lanesHolding(ArrayRef<Thread *> Lanes, uint64_t Wanted) {
  Datum Mask;
  for (const Thread *T : Lanes) {
    Mask.Bits |= T->Operands[1].Bits == Wanted ? T->laneBit() : 0;
    Mask.Doubts |= T->Operands[1].Doubts;
  }
  return Mask;
}

static void exchangeValues(ArrayRef<Thread *> Lanes, unsigned WarpSize) {
  Op Does = Lanes.front()->At->operation();
  Datum Common = Does == Op::WarpReduce ? reduce(Lanes) : lanesHolding(Lanes, 1);
  SmallVector<const Thread *, 32> ByLane(WarpSize);
  for (const Thread *T : Lanes)
    ByLane[T->Lane] = T;
  for (Thread *T : Lanes) {
    Datum Result = Does == Op::Match ? lanesHolding(Lanes, T->Operands[1].Bits) : Common;
    if (Does == Op::Elect)
      Result = {Lanes.front()->Lane};
    if (Does == Op::Shuffle) {
      const Thread *Source = ByLane[T->Operands[2].Bits % WarpSize];
      Result = Source ? Source->Operands[1] : Datum{T->Operands[1].Bits, Uncomputed};
      Result.Doubts |= T->Operands[2].Doubts;
    }
    if (T->In->warpOf(*T).SkippedCollectives)
      Result.Doubts |= Uncomputed;
    T->give(Result);
  }
}

void Syncs::warpCollective(Thread &T) {
  if (T.Operands[0].Bits & T.laneBit())
    return gather(T, T.Operands[0].Bits);
  reportSkip(T, T);
  // A shuffle or a vote orders nothing anyway, so races after a divergent one are still real.
  if (onlyComputes(T))
    return T.give({0, Uncomputed});
  T.In->Diverged = true;
}

void Syncs::gather(Thread &T, LaneMask Lanes) {
  Warp &W = T.In->warpOf(T);
  Threads.suspend(T, Thread::State::Waiting);
  T.Lanes = Lanes & W.Exists;
  W.Gathering |= T.laneBit();
  if (Shape.isFavoured(T.Time.Self))
    Threads.hurry(T.In->lanes(T, T.Lanes));
  tryWarp(T);
}

void Syncs::tryWarp(Thread &T) {
  const Warp &W = T.In->warpOf(T);
  if (T.Lanes & W.Live & ~W.Gathering)
    return;
  ThreadList Lanes = T.In->lanes(T, T.Lanes & W.Live);
  if (all_of(Lanes, [&](const Thread *Lane) { return gatherTogether(T, *Lane); }))
    completeWarp(Lanes);
}

void Syncs::completeWarp(const ThreadList &Lanes) {
  const Thread &Speaker = speakerOf(Lanes);
  Warp &W = Speaker.In->warpOf(Speaker);
  for (const Thread *T : Lanes)
    W.Gathering &= ~T->laneBit();
  if ((!onlyComputes(Speaker) || isMatrix(Speaker)) && !isNonUniform(Speaker))
    for (const Thread *Gone : Speaker.In->lanes(Speaker, Speaker.Lanes & ~W.Live))
      reportSkip(Speaker, *Gone);
  if (isNamedBarrier(Speaker))
    return arriveAtNamed(Lanes);
  if (!onlyComputes(Speaker) && any_of(Lanes, [&](const Thread *T) { return orders(*T); }))
    meet(Lanes, popcount(W.Live) == std::ssize(Lanes));
  else if (onlyComputes(Speaker) && !isMatrix(Speaker))
    exchangeValues(Lanes, Shape.Machine.WarpSize);
  for (Thread *T : Lanes)
    Threads.wake(*T);
}

/// The waiter's collective names lanes that wait for ever at another sync.
void Syncs::reportAbsentLanes(Thread &Waiter) {
  const Warp &W = Waiter.In->warpOf(Waiter);
  ThreadList Absent = Waiter.In->lanes(Waiter, Waiter.Lanes & W.Live);
  erase_if(Absent, [&](const Thread *T) {
    return (W.Gathering & T->laneBit()) && gatherTogether(Waiter, *T);
  });
  if (Absent.empty())
    return;
  Thread &Other = speakerOf(Absent);
  // If the absent lane waits at an earlier barrier, which the waiter skipped, report that first.
  if (!(W.Gathering & Other.laneBit() && onlyComputes(Other)) && Other.Next != Other.At->Place &&
      Order.compare(Other.point(), Waiter.point()) < 0)
    reportHang(Other);
  reportSkip(Waiter, Other);
}

/// No other lane can still come to the earliest of these calls.
bool Syncs::releaseNonUniform(Block &B) {
  bool Released = false;
  for (auto [Index, W] : enumerate(B.Warps)) {
    ThreadList Lanes = B.lanes(B.Threads[Index * Shape.Machine.WarpSize], W.Gathering);
    erase_if(Lanes, [](const Thread *T) { return !isNonUniform(*T); });
    if (Lanes.empty())
      continue;
    Threads.keepEarliest(Lanes);
    completeWarp(Lanes);
    Released = true;
  }
  return Released;
}

/// A collective orders nothing, so the run can go on past one that diverges, with unknown results.
bool Syncs::forceCollectives(Block &B) {
  bool Forced = false;
  for (auto [Index, W] : enumerate(B.Warps)) {
    ThreadList Lanes = B.lanes(B.Threads[Index * Shape.Machine.WarpSize], W.Gathering);
    erase_if(Lanes, [](const Thread *T) { return !onlyComputes(*T); });
    if (Lanes.empty())
      continue;
    ThreadList Later = Threads.keepEarliest(Lanes);
    for (Thread *T : concat<Thread *>(Lanes, Later))
      reportAbsentLanes(*T);
    completeWarp(Lanes);
    for (Thread *T : Lanes)
      if (T->At->operation() != Op::Shuffle && !isMatrix(*T))
        T->give({0, Uncomputed});
    Forced = true;
  }
  return Forced;
}

} // namespace gpurace::runtime
