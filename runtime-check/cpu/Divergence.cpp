// Judges the threads that are missing at a barrier.
#include "runtime-check/cpu/Syncs.h"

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
  if (is_contained({Op::GridSync, Op::MatrixSync}, Waiter.At->operation()))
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

/// The waiter can never go on. That is a divergence if a thread of its group has passed it by.
void Syncs::reportHang(Thread &Waiter) {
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
  // Only a named barrier or an mbarrier, which count arrivals, can hang on a thread that has
  // exited.
  bool IsCounted = Waiter.Awaits && Waiter.Awaits != &Waiter.In->AtBarrier &&
                   Does != Op::GridSync && Does != Op::ClusterWait;
  erase_if(Group, [&](const Thread *T) {
    if (T->Is == State::Exited)
      return !IsCounted || leftInTime(Waiter, *T);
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
      Woke |= forceCollectives(B) || releaseAbandoned(B);
      Stalled.push_back(&B);
    }
  if (Woke)
    return true;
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
