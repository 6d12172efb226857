// Finds every pair of sites that race in a run.
//
// Each word of memory keeps a list of accesses for each site. An access is dropped once it happens
// before another from the same site: whatever races with it then races with that one too.
#pragma once

#include "runtime-check/detect/Contents.h"
#include "runtime-check/detect/Log.h"
#include "runtime-check/detect/ProxyFences.h"

#include "llvm/ADT/SmallVector.h"

namespace gpurace::runtime {

/// A row is what one lane names to `ldmatrix` or `stmatrix`.
constexpr unsigned WordBytes = 4, RowBytes = 16;

struct Access {
  /// Traces hold these numbers. `Pending` is a bulk copy, an `st.async` or a `wgmma`, and `Setup`
  /// an `mbarrier.init`.
  enum class Mode : uint8_t {
    Plain,
    Volatile,
    Atomic,
    Async,
    Matrix,
    Row,
    NonCoherent,
    Pending,
    Setup
  };
  ir::SiteId Site = 0;
  bool Writes = false;
  Mode By = Mode::Plain;
  /// A plain read whose value only seeds a compare-and-swap of its cell.
  bool SeedsCas = false;
  /// An atomic's scope.
  ir::Scope Reach = ir::Scope::Thread;
  /// For an atomic write: the agent that stands for its cell, and its place, from 1, in the
  /// cell's modification order. A pending access is over, and a setup fenced, for a thread that
  /// knows its agent's turn.
  Agent Cell = 0;
  uint32_t Turn = 0;
  /// For a pending access.
  bool AsyncProxy = false, Reduces = false, InShared = false;
  /// The threads of a block make it as one.
  bool OfBlock = false;

  ir::Action action() const {
    return By == Mode::Atomic || Reduces ? ir::Action::Atomic
           : Writes                      ? ir::Action::Write
                                         : ir::Action::Read;
  }
};

/// The past accesses to one piece of memory.
class History {
public:
  explicit History(const ir::ObjectRef &Object) : Object(Object) {}
  bool hasRace() const { return HasRace; }

private:
  friend class RaceDetector;

  struct Record {
    Agent Who;
    uint32_t Time;
    /// The word after a store, or an atomic's turn.
    uint32_t Value;
  };
  /// The accesses by one site to the same bytes of a word.
  struct Group {
    Access Does;
    uint32_t Next = 0;
    /// All ones in each byte that they touch.
    uint32_t Bytes = 0;
    bool OneBlock = true, OneValue = true;
    /// A clock that all the records happen before. A thread with this very clock skips the search.
    Clock Settled;
    llvm::SmallVector<Record, 1> Records;
  };
  uint32_t &head(int64_t Word) { return Heads.holding(Word)[(Word & (PageBytes - 1)) / WordBytes]; }

  const ir::ObjectRef &Object;
  /// For each word, the start of its list. A link is 1 more than an index into `Groups`.
  Sparse<std::array<uint32_t, PageBytes / WordBytes>> Heads;
  std::vector<Group> Groups;
  bool HasRace = false;
};

class RaceDetector {
public:
  RaceDetector(const Grid &Threads, const ir::Settings &Rules, Log &Seen)
      : Threads(Threads), Rules(Rules), Seen(Seen) {}

  /// Call it after a write has changed `Bytes`. Returns the work done, in steps.
  uint64_t check(Timeline &By, const Access &Does, Contents &Bytes, History &Past, int64_t Offset,
                 uint64_t Size);

  ProxyFences Fences;

private:
  using Group = History::Group;
  using Record = History::Record;
  struct Current;

  bool mayConflict(const Current &Now, const Group &Earlier) const;
  bool escapesOrder(const Current &Now, const Group &Earlier, const Record &Old) const;
  bool lacksProxyFence(const Current &Now, const Group &Earlier, const Record &Old) const;
  bool isExempt(const Current &Now, const Group &Earlier, const Record &Old) const;
  unsigned search(const Current &Now, Group &Earlier);
  void report(const Current &Now, const Group &Earlier, const Record &Old, bool SameValue,
              bool DespiteOrder);
  static void remember(const Current &Now, Group &Own);

  const Grid &Threads;
  const ir::Settings &Rules;
  Log &Seen;
};

} // namespace gpurace::runtime
