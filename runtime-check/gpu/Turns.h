// Notes the order in which a run on the CPU performed the atomics that steer the kernel, such as
// the drawing of tickets. A replay that keeps to it has the same winners as that run.
#pragma once

#include "frontend/device/vocabulary/Sites.h"
#include "runtime-check/Run.h"

#include <map>
#include <set>

namespace gpurace::runtime {

struct Turns {
  /// The atomics that wait for their turn.
  std::set<ir::SiteId> Sites;
  /// Whose turn each is, as an index in the launch on the GPU. It may end before the launch does.
  std::vector<uint32_t> Threads;
};

class TurnRecorder {
public:
  explicit TurnRecorder(const llvm::Function &Kernel) : Ids(Kernel) {}

  void add(const Event &Next);
  /// Empty if no order of the atomics could change what the kernel does.
  Turns turns(const ir::Witness &Inputs) const;

private:
  struct Atomic {
    std::set<ir::ObjectRef> Objects;
    /// Its first executions, each with its place among those of all atomics.
    std::vector<std::pair<uint64_t, ir::ThreadId>> Runs;
  };
  vocabulary::Sites Ids;
  std::map<ir::SiteId, Atomic> Atomics;
  uint64_t Count = 0;
};

} // namespace gpurace::runtime
