#include "runtime-check/cpu/Scheduler.h"

#include "runtime-check/detect/Lifetimes.h"

using namespace llvm;

namespace gpurace::runtime {

using State = Thread::State;

Scheduler::Scheduler(const Grid &Shape, Program &Code, Faults &Watched, unsigned LockStep,
                     bool FirstIsSlow)
    : FirstIsSlow(FirstIsSlow), Watched(Watched), Shape(Shape), Code(Code), LockStep(LockStep) {
  startCluster();
  // Where the first thread comes last, the second one's cluster is alone at first.
  if (Shape.clusterOf(Shape.favoured()[0]) < Shape.clusterOf(Shape.favoured()[1]))
    startCluster();
}

bool Scheduler::startCluster() {
  if (Blocks.size() == Shape.blocks())
    return false;
  unsigned Size = Shape.blockThreads(), WarpSize = Shape.Machine.WarpSize;
  for (unsigned Rank = 0; Rank < Shape.clusterBlocks(); ++Rank) {
    Agent Who = Blocks.size() * Timeline::AgentsPerBlock;
    Block &New = Blocks.emplace_back();
    New.Threads.resize(Size);
    New.Warps.resize(divideCeil(Size, WarpSize));
    New.Running.resize(LockStep ? divideCeil(Size, LockStep) : 0);
    New.AtWarpgroup.resize(divideCeil(Size, Shape.Machine.warpgroupSize()));
    New.Live = Size;
    for (Thread &T : New.Threads) {
      T.In = &New;
      T.Time.Self = Who++;
      T.WarpIndex = T.index() / WarpSize;
      T.Lane = T.index() % WarpSize;
      // With independent thread scheduling, `__activemask()` may always be just this lane.
      T.Active = T.laneBit();
      T.Trips.resize(Code.Order.counters());
      New.warpOf(T).Live = New.warpOf(T).Exists |= T.laneBit();
      wake(T);
    }
    if (Shape.clusterBlocks() > 1)
      for (Clock Started = Lifetimes::startOf(Blocks.size() - 1); Thread &T : New.Threads)
        T.Time.Sees.Executed = Started;
  }
  return true;
}

Thread *Scheduler::next() {
  Thread *T = std::exchange(Urgent[Urgent[0] == nullptr], nullptr);
  if (!T && !Ready.empty()) {
    T = Ready.front();
    Ready.pop_front();
  }
  if (!T)
    T = std::exchange(Slow, nullptr);
  if (T && T->Registers.empty()) {
    constexpr unsigned RegistersPerStep = 4;
    if (SpareRegisters.empty()) {
      SpareRegisters.emplace_back(Code.Registers);
      Outcome.Steps += Code.Registers / RegistersPerStep;
    }
    T->Registers = std::move(SpareRegisters.back());
    SpareRegisters.pop_back();
  }
  return T;
}

bool Scheduler::yield(Thread &T) {
  T.Jumps = T.Polls = 0;
  Ready.push_back(&T);
  return true;
}

bool Scheduler::polls(Thread &T) {
  constexpr uint32_t Slice = 32;
  if (++T.Polls < Slice)
    return false;
  startCluster();
  return yield(T);
}

void Scheduler::suspend(Thread &T, State Why) {
  T.Is = Why;
  ++T.Waits;
  if (unsigned *Running = runningBeside(T))
    --*Running;
}

void Scheduler::wake(Thread &T) {
  T.Is = State::Ready;
  T.Awaits = nullptr;
  if (unsigned *Running = runningBeside(T))
    ++*Running;
  if (FirstIsSlow && T.Time.Self == Shape.favoured()[0])
    Slow = &T;
  else if (Shape.isFavoured(T.Time.Self))
    Urgent[T.Time.Self != Shape.favoured()[0]] = &T;
  else if (T.IsNeeded)
    Ready.push_front(&T);
  else
    Ready.push_back(&T);
}

void Scheduler::hurry(const ThreadList &Lanes) {
  bool IsNew = false;
  for (Thread *T : Lanes)
    IsNew |= !std::exchange(T->IsNeeded, true);
  if (IsNew)
    std::ranges::stable_partition(Ready, &Thread::IsNeeded);
}

void Scheduler::retire(Thread &T) {
  suspend(T, State::Exited);
  SpareRegisters.push_back(std::exchange(T.Registers, {}));
  T.Private.reset();
  T.Time.Sees = {.Executed = T.Time.Sees.Executed};
  T.Time.WarpKnows = {};
  T.In->warpOf(T).Live &= ~T.laneBit();
  if (--T.In->Live == 0 && all_of(clusterOf(T), [](const Block &B) { return B.Live == 0; }))
    for (Block &B : clusterOf(T))
      B.Shared.clear();
}

ThreadList Scheduler::keepEarliest(ThreadList &Group) const {
  ThreadList Earliest, Others;
  for (Thread *T : Group) {
    auto Order = Earliest.empty() ? std::strong_ordering::equal
                                  : Code.Order.compare(T->point(), Earliest.front()->point());
    if (Order < 0)
      Others.append(std::exchange(Earliest, {}));
    (Order > 0 ? Others : Earliest).push_back(T);
  }
  Group = std::move(Earliest);
  return Others;
}

/// Under `--warp-sync`, the paused lanes that are furthest behind synchronise and go on. Lanes in
/// two arms of a branch never pause at the same point, so they stay unordered.
void Scheduler::settle(Thread &T) {
  if (!LockStep || *runningBeside(T))
    return;
  ThreadList Paused;
  MutableArrayRef<Thread> All = T.In->Threads;
  for (Thread &Lane : All.drop_front(T.index() - T.index() % LockStep).take_front(LockStep))
    if (Lane.Is == State::Paused)
      Paused.push_back(&Lane);
  keepEarliest(Paused);
  meet(Paused, false);
  SmallDenseMap<unsigned, LaneMask> Together;
  for (Thread *Lane : Paused)
    Together[Lane->WarpIndex] |= Lane->laneBit();
  for (Thread *Lane : Paused) {
    Lane->Active = Together[Lane->WarpIndex];
    wake(*Lane);
  }
}

void Scheduler::end(RunResult::End How, const Twine &Why) {
  Outcome.Ended = How;
  Outcome.Reason = Why.str();
}

void Scheduler::strand(Thread &T, const Twine &Why) {
  T.Is = State::Stranded;
  if (Outcome.Ended == RunResult::End::Finished)
    end(RunResult::End::CannotFollow, Why);
}

void Scheduler::reject(Thread &T, const Twine &Why) {
  if (T.Misled)
    return strand(T, Why + ", after a race");
  T.Is = State::Stranded;
  end(RunResult::End::IllegalInput, Why);
}

bool Scheduler::weigh(Thread &T, uint32_t Doubts) {
  T.Misled |= (Doubts & Raced) != 0;
  if (Doubts & Uninitialised)
    Watched.useUnwritten(T);
  if (Doubts & (Uncomputed | Inexact))
    strand(T, "a value that the run does not compute decides what happens");
  // A guard that an overflow gets past is how it comes to its address.
  else if (Doubts & Poison && !Watched.seeks(ir::FindingKind::IndexOverflow))
    reject(T, "a signed overflow or an oversized shift decides what happens");
  return T.Is == State::Ready;
}

} // namespace gpurace::runtime
