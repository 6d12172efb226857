// Vector clocks, and what one thread knows to have happened before it.
#pragma once

#include "ir/Machine.h"

#include "llvm/ADT/IntrusiveRefCntPtr.h"

namespace gpurace::runtime {

/// An index into a vector clock: a thread, its asynchronous copies, or the atomic writes to a cell.
using Agent = uint32_t;

/// Threads in a block of a run. A power of two, and more than any GPU allows, as a user may ask.
constexpr unsigned MaxRunThreads = 1 << 14;

/// A trie with 32 agents in a leaf. Copies share their nodes, so the threads that leave a barrier
/// hold one clock between them, and a warp sync costs one path.
class Clock {
public:
  uint32_t at(Agent Who) const;
  void raise(Agent Who, uint32_t Time);
  void join(const Clock &Other) {
    if (Other.Root && Root != Other.Root)
      Root = merged(Root, Other.Root);
  }
  explicit operator bool() const { return Root != nullptr; }
  /// Identity, which implies equality.
  bool operator==(const Clock &) const = default;

private:
  static constexpr unsigned DigitBits = 5, Fanout = 1 << DigitBits;
  struct Node : llvm::RefCountedBase<Node> {
    virtual ~Node() = default;
    /// Holds the agents below `Fanout << Shift`. A leaf has no shift.
    unsigned Shift = 0;
  };
  using Link = llvm::IntrusiveRefCntPtr<Node>;
  struct Leaf : Node {
    std::array<uint32_t, Fanout> Times{};
  };
  struct Branch : Node {
    std::array<Link, Fanout> Children;
  };
  static Link merged(const Link &A, const Link &B);

  Link Root;
};

/// One for each of block, cluster and device scope.
using ScopedClocks = std::array<Clock, 3>;

/// The vector clocks that threads pass on to each other when they synchronise.
struct View {
  /// What happens before the holder's next access.
  Clock Known;
  /// `Known` at the last fence of at least that scope. The next atomic write releases it.
  ScopedClocks Fenced;
  /// The releases that relaxed atomic reads have seen. A fence of that scope adds them to `Known`.
  ScopedClocks Observed;
  /// What has happened, be it visible or not: the starts of a cluster's blocks, and accesses to
  /// another block's memory. Relaxed syncs and atomics pass it on too.
  Clock Executed;

  void join(const View &Other);
  bool operator==(const View &) const = default;
};

/// One thread's logical time, and what happens before its next step.
struct Timeline {
  static constexpr unsigned AgentsPerBlock = 2 * MaxRunThreads;

  Agent Self = 0;
  uint32_t Now = 1;
  /// Copies finish in order as far as any wait can tell, so their number serves as their time.
  uint32_t CopiesIssued = 0, CopiesDone = 0;
  /// For each committed group of copies, how many had been issued by then.
  std::vector<uint32_t> CopyGroups;
  View Sees;
  /// What it knew after its last sync that included its warp.
  Clock WarpKnows;

  /// The agent that performs this thread's asynchronous copies.
  Agent copier() const { return Self + MaxRunThreads; }
  /// Whether what `Who` did at `Time` happens before this thread's next step.
  bool follows(Agent Who, uint32_t Time) const {
    return Who == Self || (Who == copier() && Time <= CopiesDone) || Sees.Known.at(Who) >= Time;
  }
  /// Adds the thread's own past to a clock, and advances the thread's time.
  void stamp(Clock &Into);
  /// Ends a wait. After a relaxed one, a fence can still acquire what it saw.
  void acquire(const View &From, bool Acquires);
  void commitCopies() { CopyGroups.push_back(CopiesIssued); }
  void awaitCopies(uint64_t Pending) {
    if (Pending < CopyGroups.size())
      CopiesDone = std::max(CopiesDone, CopyGroups.rbegin()[Pending]);
  }
};

/// The joined pasts of the threads that have come to a sync.
class Meeting {
public:
  /// A relaxed arrival releases only what came before the last fence.
  void add(Timeline &Arriving, bool Releases = true);
  void addCopies(const Timeline &Of) { Sum.Known.raise(Of.copier(), Of.CopiesIssued); }
  void addExit(const Timeline &Of) { Sum.Executed.join(Of.Sees.Executed); }
  View &sum() { return Sum; }

private:
  View Sum, LastAdded;
};

} // namespace gpurace::runtime
