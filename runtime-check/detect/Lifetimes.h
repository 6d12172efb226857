// Checks that a block is alive whenever another block of its cluster touches its shared memory.
//
// All blocks of a cluster start together in a run, and their memory stays until the last has ended.
// So both rules are judged by `View::Executed`, and hold for any schedule.
#pragma once

#include "runtime-check/detect/Races.h"

namespace gpurace::runtime {

class Lifetimes {
public:
  Lifetimes(const Grid &Threads, Log &Seen) : Threads(Threads), Seen(Seen) {}

  /// What each thread of a block in a cluster knows at first: that this block has started.
  static Clock startOf(unsigned Block);
  /// A thread touches the shared memory of another block.
  void touch(Timeline &By, const Access &Does, unsigned Owner, const ir::ObjectRef &Object,
             int64_t Offset, unsigned Size);
  /// Call it once a thread has exited. Where its block is undefined by now, nothing is reported.
  void leave(const Timeline &By, bool IsDefined);

private:
  struct Visit {
    Party By;
    uint32_t Time;
    const ir::ObjectRef *Object;
    int64_t Offset;
    unsigned Size;
  };
  struct Life {
    /// The latest access of each thread from each site.
    std::map<std::pair<ir::SiteId, Agent>, Visit> Visits;
    /// The accesses by other blocks that are known to precede the exit of one of its threads.
    Clock Outlives;
    unsigned Exits = 0;
  };
  void report(const Visit &Made, unsigned Owner, ir::Action Missed);

  const Grid &Threads;
  Log &Seen;
  llvm::DenseMap<unsigned, Life> Lives;
};

} // namespace gpurace::runtime
