#include "runtime-check/detect/ProxyFences.h"

#include "runtime-check/detect/Grid.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::runtime {

void ProxyFences::add(Timeline &By, bool Shared, bool Global) {
  Fence New{By.Now, By.Sees.Known};
  By.stamp(New.Past);
  if (Global)
    Made[0][By.Self].push_back(New);
  if (Shared)
    Made[1][By.Self].push_back(New);
}

bool ProxyFences::separate(Agent Who, uint32_t Time, const Timeline &Later, bool Shared) const {
  const auto &ByThread = Made[Shared ? 1 : 0];
  const auto Separates = [&](const std::pair<const Agent, std::vector<Fence>> &Own) {
    const auto Unknown = llvm::partition_point(
        Own.second, [&](const Fence &Each) { return Later.follows(Own.first, Each.Time + 1); });
    return Unknown != Own.second.begin() && std::prev(Unknown)->Past.at(Who) >= Time;
  };
  // It is nearly always the fence of one of the two.
  for (const Agent Likely : {Grid::ownerOf(Who), Later.Self})
    if (const auto Own = ByThread.find(Likely); Own != ByThread.end() && Separates(*Own))
      return true;
  return llvm::any_of(ByThread, Separates);
}

} // namespace gpurace::runtime
