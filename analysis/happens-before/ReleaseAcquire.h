// Synchronises-with through an atomic cell, which the rules for flags, counters, turns and locks
// share. Each rule shows which write a read must have observed. This part then asks whether the
// write releases and the read acquires, by their own orderings or by fences, in scopes that cover
// both threads:
//
//     data = 1; fence; write(cell);      ...      read(cell); fence; use(data);
#pragma once

#include "analysis/happens-before/PathSearch.h"

namespace gpurace::analysis {

/// An atomic read that comes before a destination. `When` includes that the read happens.
struct Observation : Destination {
  Event Read;
};

using Accesses = llvm::SmallVector<const ir::Access *, 4>;

class ReleaseAcquire {
public:
  ReleaseAcquire(Queries &Q, Barriers &Groups, Relays &Leaders, ir::SpaceSet Spaces);

  /// The atomic operations whose results are used.
  Steps reads() const { return Reads; }
  /// The nearest of those in an event's own thread. Of a loop that polls, only the last one.
  const Events &readsBefore(const Event &At);
  llvm::SmallVector<Observation, 4> observations(const Destination &To);
  /// The same for an event and for its relays.
  llvm::SmallVector<Observation, 4> observations(const Event &Later, bool NeedsNoFence = false);
  /// Executions of these writes that may release a search's origin. They are only guesses.
  llvm::SmallVector<GuardedEvent, 4> writesAfter(PathSearch &From, const Accesses &Writers);

  /// That a write releases the search's origin to the thread `To`.
  ir::Expr released(PathSearch &From, const Event &Write, const Thread &To);
  /// That a read acquires, for its destination, what the thread `From` released.
  ir::Expr acquired(const Observation &Seen, const Thread &From);
  /// The same where the way from the read to the search's origin leads through another rule.
  ir::Expr acquiredFor(PathSearch &Access, const Event &Read, const Thread &From);
  /// That the origin happens before the destination, given that the read observed the write.
  ir::Expr synchronises(PathSearch &From, const Event &Write, const Observation &Seen);
  /// That a thread's write releases what its own earlier read acquired.
  ir::Expr passesOn(const Event &Read, const Event &Write, const Thread &To);
  /// That the value which was read is not what the cell held at launch.
  ir::Expr pastStart(const Event &Read);
  /// A search that only follows program order and barriers.
  PathSearch locally(const Event &Origin) { return {{Q, Groups, Leaders}, Origin}; }

private:
  bool releases(const Event &Write) const;
  ir::Expr acquires(const Event &Read) const;
  ir::Expr covers(const Event &Fence, const Thread &Other) const;

  Queries &Q;
  const ir::Kernel &K;
  Barriers &Groups;
  Relays &Leaders;
  /// The memory whose accesses are to be ordered.
  ir::SpaceSet Spaces;
  /// Unless that is all memory: the barriers that order the setup of a cell there.
  std::optional<Barriers> SetupGroups;
  std::vector<const ir::Step *> Reads, Fences;
  std::map<Event::Key, Events> NearReads;
};

/// A rule whose edge leads from a write to an atomic read that observed it.
class ReadsFromRule : public OrderRule {
public:
  ReadsFromRule(Queries &Q, ReleaseAcquire &Atomics) : Q(Q), K(Q.K), Atomics(Atomics) {}

  bool applies() const override { return !Atomics.reads().empty(); }
  ir::Expr orders(PathSearch &From, const Destination &To) final;

protected:
  /// Whether the cell of a read is one that the rule knows.
  virtual bool isAbout(const ir::Access &Read) = 0;
  /// That the origin happens before the destination, by what this read observed.
  virtual ir::Expr observes(PathSearch &From, const Observation &Seen) = 0;

  Queries &Q;
  const ir::Kernel &K;
  ReleaseAcquire &Atomics;
};

/// The writes that may change the cell of an access. A poll such as `atomicAdd(p, 0)` is none.
Accesses writersOf(const ir::Kernel &K, const ir::Access &Cell);
/// Whether a write gives a shared cell its first value: a plain store before all its atomics. That
/// is ordered before them, or else it races with them.
bool setsUp(const ir::Kernel &K, const ir::Access &Write);
/// Whether an access finds what `Earlier` left in memory once its release has been observed, with
/// no acquire fence. That is so for a volatile read, and for an atomic update after another atomic.
bool needsNoFence(const Event &Later, const Event &Earlier);

} // namespace gpurace::analysis
