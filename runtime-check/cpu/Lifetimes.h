// Checks that a block is alive whenever another block of its cluster touches its shared memory.
//
// All blocks of a cluster start together in a run, and their memory stays until the last has ended.
// So both rules are judged by `View::Executed`, and hold for any schedule.
#pragma once

#include "runtime-check/cpu/Threads.h"

namespace gpurace::runtime {

class Lifetimes {
public:
  explicit Lifetimes(Log &Seen) : Seen(Seen) {}

  /// What each thread of a block in a cluster knows at first: that this block has started.
  static Clock startOf(const Block &B);
  /// `T` touches the shared memory of another block.
  void touch(Thread &T, const Access &Does, const Buffer &In, int64_t Offset, unsigned Size);
  /// Call it once `T` has exited.
  void leave(const Thread &T);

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
  };
  void report(const Visit &Made, const Block &Owner, ir::Action Missed);

  Log &Seen;
  llvm::DenseMap<const Block *, Life> Lives;
};

} // namespace gpurace::runtime
