// The state of the threads and blocks of a run.
#pragma once

#include "runtime-check/cpu/Program.h"
#include "runtime-check/detect/Pending.h"
#include "runtime-check/detect/Release.h"

#include "llvm/ADT/DenseSet.h"

namespace gpurace::runtime {

struct Block;
struct Thread;
using ThreadList = llvm::SmallVector<Thread *, 32>;
/// One bit for each lane of a warp.
using LaneMask = uint64_t;

/// A barrier that threads can arrive at without waiting, phase after phase.
struct Rendezvous {
  Meeting Arrivals;
  /// The past of all who arrived in the phases that are complete.
  View Completed;
  uint32_t Phase = 0, Arrived = 0;
  std::vector<Thread *> Waiting;
  /// What the last thread that acquired in this phase saw and knew before and after. The next one
  /// is likely to be the same.
  struct Acquired {
    uint32_t Phase;
    View Before, After;
    Clock WarpBefore, WarpAfter;
  };
  std::optional<Acquired> Last;
};

struct MBarrier : Rendezvous {
  bool IsInitialised = false;
  uint32_t Expected = 0;
  Transactions Bytes;
  /// Where it lies, for a report.
  const ir::ObjectRef *Object = nullptr;
  int64_t Offset = 0;
};

struct NamedBarrier : Rendezvous {
  /// The warps that have arrived.
  llvm::DenseSet<unsigned> Warps;
  /// The threads that they wait for.
  uint64_t Expected = 0;
};

/// The bytes behind a region, with all that a run knows about them.
struct Buffer {
  Buffer(const Region &Of, const Block *Owner) : Owner(Owner), Past(Of.Object) {}
  /// Of shared memory.
  const Block *Owner;
  Store Bytes;
  History Past;
  std::map<int64_t, AtomicCell> Cells;
  std::map<int64_t, MBarrier> MBarriers;
  /// `Cells` lacks the atomics of a skipped loop.
  bool SkippedAtomics = false;
};
/// By the id of the region.
using Buffers = std::vector<std::unique_ptr<Buffer>>;

struct Thread {
  /// A thread is stranded where the interpreter cannot tell what it does next. It never runs
  /// again, so the run is still the start of a legal execution.
  enum class State : uint8_t { Ready, Waiting, Paused, Stranded, Exited };
  State Is = State::Ready;
  /// Has left by a `return` statement, which is then `At`.
  bool Returned = false;
  /// A value read in a race has decided one of its branches or addresses.
  bool Misled = false;
  /// One of the witness's threads has waited for it within their warp.
  bool IsNeeded = false;
  Block *In = nullptr;
  uint16_t WarpIndex = 0, Lane = 0;
  uint32_t Next = 0;
  /// The last operation or pause that it came to, and its operands.
  const Bytecode *At = nullptr;
  std::array<Datum, 4> Operands;
  /// What it waits at. Null while it waits for lanes of its warp, which are then `Lanes`.
  const void *Awaits = nullptr;
  LaneMask Lanes = 0;
  /// Its `__activemask()`: the lanes that are certain to run beside it.
  LaneMask Active = 0;
  uint32_t Waits = 0, ClusterArrivals = 0, GroupCopies = 0;
  /// Since it last let other threads run.
  uint32_t Jumps = 0, Polls = 0;
  Timeline Time;
  std::vector<Datum> Registers;
  llvm::SmallVector<uint32_t, 4> Trips;
  std::unique_ptr<Contents> Private;

  unsigned index() const { return Grid::threadOf(Time.Self); }
  LaneMask laneBit() const { return LaneMask{1} << Lane; }
  ProgramPoint point() const { return {At->Source, At->Place, Trips}; }
  void give(Datum Result) { Registers[At->To] = Result; }
};

struct Warp {
  /// `Gathering` are the lanes that wait at a sync or a collective for others of this warp.
  LaneMask Exists = 0, Live = 0, Gathering = 0;
  /// Lanes that left a skipped loop early would have met the shuffles that were still in it.
  bool SkippedCollectives = false;
};

struct Block {
  std::vector<Thread> Threads;
  std::vector<Warp> Warps;
  /// For each lock-step warp, its lanes that are ready or stranded.
  std::vector<unsigned> Running;
  unsigned Live = 0;
  /// The threads that wait at a `__syncthreads`.
  ThreadList AtBarrier;
  /// For each warpgroup, those that wait at one of its instructions.
  std::vector<ThreadList> AtWarpgroup;
  std::map<unsigned, NamedBarrier> Named;
  /// One exited thread for each way in which threads have left.
  ThreadList Departed;
  Buffers Shared;
  /// A barrier has split it. What its threads do next is undefined, and shows no race.
  bool Diverged = false;

  Warp &warpOf(const Thread &T) { return Warps[T.WarpIndex]; }
  /// The lanes of `Mask` in the warp of `T`.
  ThreadList lanes(const Thread &T, LaneMask Mask) {
    ThreadList Found;
    for (Mask &= warpOf(T).Exists; Mask; Mask &= Mask - 1)
      Found.push_back(&Threads[T.index() - T.Lane + llvm::countr_zero(Mask)]);
    return Found;
  }
};

/// A barrier's effect: all that each has done happens before all that any does next.
inline void meet(llvm::ArrayRef<Thread *> Group, bool HasWholeWarps) {
  Meeting All;
  for (Thread *T : Group)
    All.add(T->Time);
  for (Thread *T : Group) {
    T->Time.Sees = All.sum();
    if (HasWholeWarps)
      T->Time.WarpKnows = All.sum().Known;
  }
}

} // namespace gpurace::runtime
