// Time as the calling thread has used it, which the machine's load does not change.
#pragma once

#include "llvm/ADT/ScopeExit.h"

#include <chrono>
#include <ctime>

namespace gpurace {

inline std::chrono::duration<double> threadTime() {
  timespec Now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &Now);
  return std::chrono::seconds(Now.tv_sec) + std::chrono::nanoseconds(Now.tv_nsec);
}

/// Adds to `Account` the time until the result goes out of scope.
[[nodiscard]] inline auto charge(std::chrono::duration<double> &Account) {
  return llvm::scope_exit([&Account, Start = threadTime()] { Account += threadTime() - Start; });
}

} // namespace gpurace
