// Order through atomic cells: flags, counters and locks.
//
// Each rule says from a value that a thread read which writes it must have observed. The fences on
// both sides then decide whether that orders other accesses.
#pragma once

#include "analysis/Barriers.h"

namespace gpurace::analysis {

class Signals {
public:
  Signals(Questions &Ask, Barriers &Groups);

  /// Whether a release after `Earlier` is acquired before `Later`. Variables that only this formula
  /// has stand for any third thread, so it may only be used negated. `Lenient` is for a volatile
  /// read, which needs no fence of its own.
  ir::Expr separate(const Moment &Earlier, const Moment &Later, bool Lenient, unsigned Hops = 2);
  /// Whether both moments are inside one lock.
  ir::Expr exclude(const Moment &A, const Moment &B, bool LenientA, bool LenientB);
  /// Two additions to one counter claim ranges that do not overlap.
  ir::Expr relateTickets(const Moment &A, const Moment &B);

private:
  /// One read of a cell, and the way from it to the later access.
  struct Observation {
    Moment Read;
    /// The reading thread where it hands on to the access.
    Moment Until;
    ir::Expr When;
    bool Lenient;
  };
  struct Hold {
    ir::Expr When;
    Moment Taken;
  };

  // Signals.cpp
  llvm::SmallVector<const ir::Access *, 4> writersOf(const ir::Access &Cell) const;
  llvm::SmallVector<Observation, 4> observations(const Moment &Later, bool Lenient);
  ir::Expr reaches(const Moment &Earlier, const Moment &Later, unsigned Hops);
  ir::Expr released(const Moment &Earlier, const Moment &Write, const Thread &To, unsigned Hops);
  ir::Expr acquired(const Observation &Seen, const Thread &From);
  ir::Expr handedOver(const Moment &Earlier, const Moment &Write, const Observation &Seen,
                      unsigned Hops);
  ir::Expr pastStart(const Observation &Seen);
  ir::Expr byFlag(const Moment &Earlier, const Observation &Seen, unsigned Hops);

  // Counters.cpp
  struct Counter {
    llvm::SmallVector<const ir::Access *, 2> Additions, Resets;
    /// The most that one cell can gain. Null when that is not known.
    ir::Expr Total;
    /// No reset can come between two additions.
    bool ResetsLast = true;
  };
  const Counter *counterOf(const ir::Access &Cell);
  ir::Expr mostGained(const ir::Access &Addition);
  ir::Expr sawAll(const Observation &Seen, const Counter &Cell);
  ir::Expr byCounter(const Moment &Earlier, const Observation &Seen);

  // Locks.cpp
  /// The value at which a cell is free, if every write to it keeps to the rules of a lock.
  std::optional<ir::Int> lockOf(const ir::Access &Cell);
  llvm::SmallVector<Hold, 2> holds(const Moment &At, const Thread &Against, bool Lenient);
  ir::Expr notUnlocked(const Moment &Taken, const Moment &At, ir::Int Free);
  ir::Expr unlocksSafely(const Moment &From, const Moment &Taken, const Thread &To);

  Questions &Ask;
  const ir::Kernel &K;
  Barriers &Groups;
  std::vector<const ir::Step *> Reads, Fences;
  std::map<const ir::Access *, std::optional<Counter>> Counters;
  std::map<const ir::Access *, std::optional<ir::Int>> Locks;
};

/// What an atomic operation adds to its cell. Null for any other than an addition.
ir::Expr gainOf(const ir::Access &Atomic);

} // namespace gpurace::analysis
