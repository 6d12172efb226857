#include "runtime-check/detect/Release.h"

using namespace llvm;

namespace gpurace::runtime {

/// How many of block, cluster and device a scope takes in. Two threads synchronise at a level that
/// the scopes of both atomics and both fences reach, if they are in one group of that level.
static unsigned levelsOf(ir::Scope Reach) {
  return static_cast<unsigned>(std::min(Reach, ir::Scope::Device));
}

static std::pair<unsigned, unsigned> groupOf(Agent Who, const Grid &Threads, unsigned Level) {
  return {Level, Level == 0 ? Grid::blockOf(Who) : Level == 1 ? Threads.clusterOf(Who) : 0};
}

static Clock pastOf(Timeline &By) {
  Clock Past = By.Sees.Known;
  By.stamp(Past);
  return Past;
}

void fence(Timeline &By, ir::Scope Reach, AtomicOrdering Order) {
  if (isAcquireOrStronger(Order))
    for (unsigned Level = 0; Level < levelsOf(Reach); ++Level)
      By.Sees.Known.join(std::exchange(By.Sees.Observed[Level], {}));
  if (isReleaseOrStronger(Order))
    std::fill_n(By.Sees.Fenced.begin(), levelsOf(Reach), pastOf(By));
}

void AtomicCell::read(Timeline &By, const Grid &Threads, ir::Scope Reach, AtomicOrdering Order,
                      bool Looks) {
  if (Looks && Threads.covers(Reach, By.Self, LastWriter))
    By.Sees.Known.raise(Self, Turns);
  for (unsigned Level = 0; !Released.empty() && Level < levelsOf(Reach); ++Level)
    (isAcquireOrStronger(Order) ? By.Sees.Known : By.Sees.Observed[Level])
        .join(Released.lookup(groupOf(By.Self, Threads, Level)));
}

void AtomicCell::write(Timeline &By, const Grid &Threads, ir::Scope Reach, AtomicOrdering Order,
                       bool Updates) {
  if (!Updates && LastWriter != By.Self)
    Released.clear();
  LastWriter = By.Self;
  ++Turns;
  Clock Past = isReleaseOrStronger(Order) ? pastOf(By) : Clock();
  for (unsigned Level = 0; Level < levelsOf(Reach); ++Level)
    if (const Clock &Passed = Past ? Past : By.Sees.Fenced[Level])
      Released[groupOf(By.Self, Threads, Level)].join(Passed);
}

} // namespace gpurace::runtime
