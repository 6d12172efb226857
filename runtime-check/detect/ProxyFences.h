// The `fence.proxy.async`s of a run. A plain write is ordered before an access in the async proxy
// only if it happens before such a fence, of any thread, that happens before the access.
#pragma once

#include "runtime-check/detect/Clock.h"

#include <map>

namespace gpurace::runtime {

class ProxyFences {
public:
  void add(Timeline &By, bool Shared, bool Global);
  /// Whether a fence lies between what `Who` did at `Time` and the next step of `Later`.
  bool separate(Agent Who, uint32_t Time, const Timeline &Later, bool Shared) const;

private:
  struct Fence {
    uint32_t Time;
    Clock Past;
  };
  /// For global and for shared memory, by thread, in order.
  std::array<std::map<Agent, std::vector<Fence>>, 2> Made;
};

} // namespace gpurace::runtime
