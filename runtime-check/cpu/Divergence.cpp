// Judges the threads that are missing at a barrier, and the waits that never end.
#include "runtime-check/cpu/Syncs.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gpurace::runtime {

using State = Thread::State;
using vocabulary::Op;

Thread &Syncs::speakerOf(ArrayRef<Thread *> Group) const {
  const auto *Found = find_if(Group, [&](Thread *T) { return Shape.isFavoured(T->Time.Self); });
  return *(Found == Group.end() ? Group.front() : *Found);
}

bool Syncs::leftInTime(const Thread &Waiter, const Thread &Gone) {
  // A grid sync counts in software, and a matrix instruction needs the registers of every lane.
  if (is_contained({Op::GridSync, Op::MatrixSync, Op::WarpgroupSync}, Waiter.At->operation()))
    return false;
  return Gone.Is == State::Exited && Gone.Returned && !Order.ranOn(Waiter.point(), Gone.point());
}

void Syncs::reportSkip(const Thread &Waiter, const Thread &Other) {
  bool InTime = leftInTime(Waiter, Other);
  const Bytecode &Instead = Other.Is == State::Exited && !Other.Returned ? *Waiter.At : *Other.At;
  Seen.add(
      InTime ? ir::FindingKind::ExitBeforeBarrier : ir::FindingKind::BarrierDivergence,
      {Waiter.At->Site, ir::Action::ReachesBarrier, Waiter.Time.Self},
      {Instead.Site, InTime ? ir::Action::Returns : ir::Action::SkipsBarrier, Other.Time.Self});
}

static bool waitsAtMBarrier(const Thread &T) {
  return is_contained({Op::MBarrierWait, Op::MBarrierWaitParity}, T.At->operation());
}

/// Where `Next` is still this step, the thread waits for an mbarrier to be initialised.
static bool waitsForPhase(const Thread &T) {
  return T.Is == State::Waiting && T.Awaits && T.Next != T.At->Place &&
         (waitsAtMBarrier(T) || (T.At->operation() < Op::WarpSync && T.Awaits != &T.In->AtBarrier));
}

void Syncs::reportDeadlock(const Thread &Waiter, const Thread &Other, const MBarrier *At,
                           std::string Note) {
  Observation *Hang = Seen.add(
      ir::FindingKind::Deadlock, {Waiter.At->Site, ir::Action::ReachesBarrier, Waiter.Time.Self},
      {Other.Is == State::Exited ? Waiter.At->Site : Other.At->Site,
       Other.At == Waiter.At && Other.Is != State::Exited ? ir::Action::ReachesBarrier
                                                          : ir::Action::SkipsBarrier,
       Other.Time.Self});
  if (!Hang)
    return;
  Hang->Note = std::move(Note);
  if (At) {
    Hang->Object = *At->Object;
    Hang->Offset = At->Offset;
    Hang->Size = sizeof(uint64_t);
  }
}

/// One stuck phase holds up others, so only the likeliest cause is reported: a phase that lacks
/// nothing but bytes, or else the earliest wait.
void Syncs::reportStall(ArrayRef<Block *> Stalled) {
  const auto BarrierOf = [](const Thread &T) {
    return waitsAtMBarrier(T)
               ? static_cast<const MBarrier *>(static_cast<const Rendezvous *>(T.Awaits))
               : nullptr;
  };
  const auto Rank = [&](const Thread *T) {
    const MBarrier *At = BarrierOf(*T);
    return std::tuple(!At || At->Arrived < At->Expected, T->At->Place,
                      !Shape.isFavoured(T->Time.Self));
  };
  ThreadList Waiters;
  for (Block *B : Stalled)
    for (Thread &T : B->Threads)
      if (waitsForPhase(T) && !B->Diverged && (B->AtBarrier.empty() || !B->Named.contains(0)))
        Waiters.push_back(&T);
  if (Waiters.empty())
    return;
  const Thread &Waiter = *std::ranges::min(Waiters, {}, Rank);
  const Thread *Other = &Waiter;
  const MBarrier *At = BarrierOf(Waiter);
  const bool LacksBytes = At && At->Arrived == At->Expected;
  for (const Block &B : Threads.clusterOf(Waiter))
    for (const Thread &T : B.Threads)
      if (!LacksBytes && T.Is == State::Waiting && T.At != Waiter.At &&
          (Other == &Waiter || (waitsForPhase(T) && !waitsForPhase(*Other))))
        Other = &T;
  if (!At) {
    const NamedBarrier &Named = Waiter.In->Named[Waiter.Operands[0].Bits];
    return reportDeadlock(Waiter, *Other, nullptr,
                          formatv("barrier {0} waits for {1} threads, and only {2} come",
                                  Waiter.Operands[0].Bits, Named.Expected, Named.Arrived));
  }
  reportDeadlock(Waiter, *Other, At,
                 LacksBytes ? formatv("phase {0} expects {1} bytes, and {2} are sent", At->Phase,
                                      At->Bytes.expected(), At->Bytes.sent())
                                  .str()
                            : formatv("phase {0} gets {1} of the {2} arrivals that it expects",
                                      At->Phase, At->Arrived, At->Expected)
                                  .str());
}

/// The waiter can never go on. That is a divergence if a thread of its group has passed it by.
void Syncs::reportHang(Thread &Waiter) {
  if (waitsForPhase(Waiter))
    return;
  Op Does = Waiter.At->operation();
  ThreadList Group;
  if (!Waiter.Awaits)
    Group = Waiter.In->lanes(Waiter, Waiter.Lanes);
  else
    for (Block &B : Does == Op::GridSync
                        ? make_range(Threads.blocks().begin(), Threads.blocks().end())
                        : Threads.clusterOf(Waiter))
      if (Does == Op::GridSync || Does == Op::ClusterWait || &B == Waiter.In)
        append_range(Group, make_pointer_range(B.Threads));
  erase_if(Group, [&](const Thread *T) {
    const unsigned Size = Shape.Machine.warpgroupSize();
    if (T->Is == State::Exited ||
        (Does == Op::WarpgroupSync && T->index() / Size != Waiter.index() / Size))
      return true;
    return (T->Awaits == Waiter.Awaits && (Waiter.Awaits || gatherTogether(Waiter, *T))) ||
           Order.compare(T->point(), Waiter.point()) < 0;
  });
  if (!Group.empty())
    reportSkip(Waiter, speakerOf(Group));
}

bool Syncs::resolveStall() {
  auto HasStranded = [](const Block &B) {
    return any_of(B.Threads, [](const Thread &T) { return T.Is == State::Stranded; });
  };
  // A stranded thread might still have come.
  bool GridIsOpen = !GridBarrier.Waiting.empty() && any_of(Threads.blocks(), HasStranded);
  SmallVector<Block *> Stalled;
  bool Woke = false;
  for (Block &B : Threads.blocks())
    if (B.Live && !GridIsOpen && none_of(Threads.clusterOf(B.Threads.front()), HasStranded)) {
      Woke |= releaseNonUniform(B) || forceCollectives(B) || releaseAbandoned(B);
      Stalled.push_back(&B);
    }
  if (Woke)
    return true;
  reportStall(Stalled);
  SmallPtrSet<const Bytecode *, 8> Judged;
  for (Block *B : Stalled)
    for (Thread &T : B->Threads) {
      if (T.Is != State::Waiting || (!Judged.insert(T.At).second && !Shape.isFavoured(T.Time.Self)))
        continue;
      // Where `Next` is still this step, the thread waits for an mbarrier to be initialised.
      if (T.Next != T.At->Place && (B->AtBarrier.empty() || !B->Named.contains(0)))
        reportHang(T);
      if (Threads.Outcome.Ended == RunResult::End::Finished)
        Threads.end(RunResult::End::Deadlock, "threads wait here for ever");
    }
  return false;
}

} // namespace gpurace::runtime
