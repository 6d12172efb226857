// Order through atomic cells: flags, counters and locks.
//
// Each rule says from a value that a thread read which writes it must have observed. The fences on
// both sides then decide whether that orders other accesses.
#pragma once

#include "analysis/Barriers.h"

namespace gpurace::analysis {

class Signals {
public:
  Signals(Queries &Q, Barriers &Groups);

  bool empty() const { return Reads.empty(); }
  /// Whether a release after `Earlier` is acquired before `Later`. Variables that only this formula
  /// has stand for any third thread, so it may only be used negated. `Lenient` is for a volatile
  /// read, which needs no fence of its own. The way may lead through `Hops` third threads.
  /// `Collision` is what the order is to rule out.
  ir::Expr separate(ir::Expr Collision, const Event &Earlier, const Event &Later, bool Lenient,
                    unsigned Hops);
  /// Whether both events are inside one lock.
  ir::Expr exclude(const Event &A, const Event &B, bool LenientA, bool LenientB);
  /// Two additions to one counter claim ranges that do not overlap.
  ir::Expr relateTickets(const Event &A, const Event &B);
  /// Of two exchanges, only one can find a value that nothing ever writes.
  ir::Expr relateClaims(const Event &A, const Event &B);

private:
  /// One read of a cell, and the way from it to the later access.
  struct Observation {
    Event Read;
    /// The reading thread where it hands on to the access, and the access.
    Event Until, Later;
    ir::Expr When;
    bool Lenient;
  };
  /// The writes that a read may have observed, each with the condition that it did.
  struct Origins {
    /// That the value came from a write at all.
    ir::Expr Written;
    llvm::SmallVector<Barriers::Relay, 2> Writes;
  };
  struct Hold {
    ir::Expr When;
    Event Taken;
  };

  // Signals.cpp
  llvm::SmallVector<const ir::Access *, 4> writersOf(const ir::Access &Cell) const;
  bool setsUp(const ir::Access &Write) const;
  Events writesAfter(const Event &From, llvm::ArrayRef<const ir::Access *> Writers);
  const Events &readsBefore(const Event &At);
  llvm::SmallVector<Observation, 4> observations(const Event &Later, bool Lenient);
  ir::Expr observed(const Event &Earlier, const Event &Later, bool Lenient, unsigned Hops);
  ir::Expr reaches(const Event &Earlier, const Event &Later, unsigned Hops);
  ir::Expr released(const Event &Earlier, const Event &Write, const Thread &To, unsigned Hops);
  ir::Expr covers(const Event &Fence, const Thread &Other) const;
  ir::Expr acquired(const Observation &Seen, const Thread &From);
  ir::Expr handedOver(const Event &Earlier, const Event &Write, const Observation &Seen,
                      unsigned Hops);
  ir::Expr areRivals(const Event &A, const Event &B) const;
  ir::Expr passesOn(const Event &Read, const Event &Write, const Thread &To);
  ir::Expr pastStart(const Observation &Seen);
  const Origins &originsOf(const Observation &Seen);
  ir::Expr byFlag(const Event &Earlier, const Observation &Seen, unsigned Hops);

  // Counters.cpp
  struct Counter {
    llvm::SmallVector<const ir::Access *, 2> Additions, Resets;
    /// What it holds before any addition, where that is known, and -1 if it counts down.
    std::optional<ir::Int> Start;
    ir::Int Sign = 1;
    /// The most that one cell can gain. Null when that is not known.
    ir::Expr Total;
    /// No reset can come between two additions.
    bool ResetsLast = true;
    /// What it gains when each of its threads adds once, if none adds again before it has seen
    /// that. `Rounds` counts a thread's additions.
    ir::Expr PerRound;
    ExecutionCount Rounds;
  };
  const Counter *counterOf(const ir::Access &Cell);
  ir::Expr gainedOnce(llvm::ArrayRef<const ir::Access *> Additions);
  ir::Expr sawGain(const Observation &Seen, const Counter &Cell, ir::Expr Gain);
  ir::Expr unseenGain(const Event &At, const Counter &Cell, ir::Expr Gain);
  ir::Expr fromStart(const Event &At);
  void findRounds(Counter &Cell);
  ir::Expr byCounter(const Event &Earlier, const Observation &Seen);

  // Turns.cpp
  ir::Expr turnOf(const Event &Write, ir::Expr *Fenced = nullptr);
  bool takesTurns(const ir::Access &Cell);
  ir::Expr byTurn(const Event &Earlier, const Observation &Seen);

  // Locks.cpp
  /// The value at which a cell is free, if every write to it keeps to the rules of a lock.
  std::optional<ir::Int> lockOf(const ir::Access &Cell);
  bool neverWritten(const ir::Access &Cell, ir::Int Value);
  llvm::SmallVector<Hold, 2> holds(const Event &At, const Thread &Against, bool Lenient);
  ir::Expr notUnlocked(const Event &Taken, const Event &At, ir::Int Free);
  ir::Expr unlocksSafely(const Event &From, const Event &Taken, const Thread &To);

  Queries &Q;
  const ir::Kernel &K;
  Barriers &Groups;
  std::vector<const ir::Step *> Reads, Fences;
  std::map<const ir::Access *, std::optional<Counter>> Counters;
  std::map<const ir::Access *, std::optional<ir::Int>> Locks;
  std::map<const ir::Access *, bool> Turns, Capped;
  std::map<std::pair<const ir::Access *, ir::Int>, bool> Unwritten;
  std::map<std::vector<const void *>, Events> NearReads;
  std::map<std::vector<const void *>, Origins> Traced;
  /// How many more reads one question may follow.
  unsigned Budget = 0;
  /// The collision of that question.
  ir::Expr AtStake;
};

/// What an atomic operation adds to its cell. Null for any other than an addition.
ir::Expr gainOf(const ir::Access &Atomic);
/// Whether an access is an atomic one that puts its operand in the cell.
bool replaces(const ir::Access &Write);

} // namespace gpurace::analysis
