// Lets a thread skip a long loop that only moves data, such as the sum before a block's ticket.
//
// Such a loop must end, has one way out, orders nothing, and has neither of the sites that the run
// looks for. The thread might have run all of it in one go. In place of that, its results and every
// object that it may write become uncomputed, so a thread stops where they would decide a branch or
// an address. What the run then sees also happens in a run that skips nothing.
#pragma once

#include "runtime-check/cpu/Accesses.h"

namespace gpurace::runtime {

class Skips {
public:
  Skips(const Grid &Shape, const RunOptions &Options, const Program &Decoded, Scheduler &Threads,
        Accesses &Touches)
      : Shape(Shape), Options(Options), Decoded(Decoded), Threads(Threads), Touches(Touches) {}

  /// For a thread that is about to enter a loop. True if it skips it, and has stopped for now.
  bool skip(Thread &T, const Bytecode &Entry);
  /// Call it when the run is over. Drops what may owe itself to a skipped loop.
  void finish(RunResult &Outcome) const;

private:
  /// All that a loop does.
  struct Effects {
    const llvm::Loop *Of = nullptr;
    /// Pointers from before the loop, into each object that it writes, and whether with an atomic.
    llvm::SmallVector<std::pair<Slot, bool>> Writes;
    llvm::SmallVector<Slot> Results;
    /// It has a shuffle or a vote.
    bool JoinsLanes = false;
  };
  std::optional<Effects> effectsOf(const llvm::BasicBlock &Header) const;
  bool addStep(Effects &To, const Bytecode &S) const;
  bool addWrite(Effects &To, const llvm::Value &Pointer, bool IsAtomic) const;
  Datum read(const Thread &T, Slot From) const;
  bool isLong(const Thread &T, const llvm::Loop &L);
  void leave(Thread &T, const Effects &Loop);

  const Grid &Shape;
  const RunOptions &Options;
  const Program &Decoded;
  Scheduler &Threads;
  Accesses &Touches;
  std::map<const Bytecode *, std::optional<Effects>> ByEntry;
  /// The lanes that wait for the rest of their warp before a loop.
  std::map<std::pair<const Warp *, const Bytecode *>, ThreadList> Waiting;
  bool SkippedCollectives = false;
};

} // namespace gpurace::runtime
