// Performs the steps that touch memory, and has each checked for races.
#pragma once

#include "runtime-check/cpu/Scheduler.h"
#include "runtime-check/detect/Lifetimes.h"

namespace gpurace::runtime {

class Accesses {
public:
  Accesses(const Grid &Shape, const RunOptions &Options, Memory &Space, Scheduler &Threads,
           Log &Seen, ir::SpaceSet Judged)
      : Judged(Judged), Shape(Shape), Options(Options), Space(Space), Threads(Threads), Seen(Seen),
        Races(Shape, Options.Rules, Seen), Lives(Shape, Seen),
        NextCell(Shape.blocks() * Timeline::AgentsPerBlock), Queues(NextCell, Shape.Machine) {}

  /// A load, a store or an atomic. `Values` is what it writes, and `Expected` what it compares
  /// with.
  void transfer(Thread &T, const Bytecode &S, const Transfer &What, Datum Pointer,
                const Datum *Values, const Datum *Expected);

  /// Each of these performs the operation `T.At`.
  void copy(Thread &T);
  void fill(Thread &T);
  void matrix(Thread &T);
  void stateContents(Thread &T);
  void computeAddress(Thread &T);
  /// Null if the thread has stopped.
  MBarrier *mbarrier(Thread &T, Datum Pointer);

  // Pipelines.cpp

  /// A bulk copy, a tensor copy or an `st.async`. `More` are its operands past the fourth.
  void bulkCopy(Thread &T, llvm::ArrayRef<Datum> More, MBarrier *Signalled);
  void matrixOperand(Thread &T);
  void groupCopy(Thread &T);
  void groupWait(Thread &T);
  /// A commit, a wait for groups, or a fence of proxies or setups.
  void order(Thread &T);

  /// Whether a loop that writes the pointer's object may be skipped.
  bool claimForSkip(Thread &T, Datum Pointer, bool IsAtomic);
  /// Makes all of such an object uncomputed.
  void forget(Thread &T, Datum Pointer);
  /// Whether the site has stored an uncomputed value since a loop was skipped.
  bool storedUncomputed(ir::SiteId Site) const { return UncomputedStores.contains(Site); }

  /// Call it once `T` has exited.
  void leave(const Thread &T) { Lives.leave(T.Time, !T.In->Diverged); }

  const Buffers &globals() const { return Global; }

private:
  /// Private memory has no buffer.
  struct Place {
    Buffer *In;
    int64_t Offset;
    Place operator+(uint64_t Bytes) const { return {In, Offset + static_cast<int64_t>(Bytes)}; }
  };
  std::optional<Place> locate(Thread &T, Datum Pointer, uint64_t Size, bool Writes);
  Datum read(Thread &T, Place From, Scalar Type);
  /// Shared memory then gets no values but those that are written.
  bool seeksUnwritten(Place At) const {
    return At.In->Owner && Options.Rules.seeks(ir::FindingKind::UninitialisedRead);
  }
  void write(Thread &T, Place To, unsigned Size, Datum Value);
  void check(Thread &T, const Access &Does, Place At, uint64_t Size);
  void checkStride(const Thread &T, Place SecondRow, uint64_t Size, int64_t Stride);
  void moveValues(Thread &T, const Bytecode &S, const Transfer &What, Place At, const Datum *Values,
                  const Datum *Expected);
  /// Charges the steps of a range. False if the run cannot afford them.
  bool affords(uint64_t Bytes);
  void moveBytes(Thread &T, Place From, Place To, uint64_t Size);
  void moveBox(Thread &T, llvm::ArrayRef<Datum> Corner, MBarrier *Signalled);
  Agent agentOf(const Thread &T, uint64_t Event);
  Access pending(Thread &T, uint64_t Bytes, MBarrier *Signalled);
  void checkSide(Thread &T, Access Copy, Place At, uint64_t Size, bool Writes);
  void writeRange(Thread &T, Place To, uint64_t Size, Datum Word);

  /// The memory in which races are sought.
  ir::SpaceSet Judged;
  const Grid &Shape;
  const RunOptions &Options;
  Memory &Space;
  Scheduler &Threads;
  Log &Seen;
  RaceDetector Races;
  Lifetimes Lives;
  Buffers Global;
  Agent NextCell;
  CommitGroups Queues;
  /// By a block and the number of one of its events.
  llvm::DenseMap<std::pair<unsigned, uint64_t>, Agent> Events;
  llvm::DenseSet<ir::SiteId> UncomputedStores;
};

} // namespace gpurace::runtime
