#include "runtime-check/detect/Lifetimes.h"

namespace gpurace::runtime {

static Agent firstOf(unsigned Block) { return Block * Timeline::AgentsPerBlock; }

/// The agent that stands for a block's start in `View::Executed`. No copy uses that clock, so it
/// borrows the one of the first thread's copies.
static Agent starterOf(unsigned Block) { return firstOf(Block) + MaxRunThreads; }

Clock Lifetimes::startOf(unsigned Block) {
  Clock Started;
  Started.raise(starterOf(Block), 1);
  return Started;
}

void Lifetimes::touch(Timeline &By, const Access &Does, unsigned Owner, const ir::ObjectRef &Object,
                      int64_t Offset, unsigned Size) {
  Clock &Executed = By.Sees.Executed;
  Visit Made{{Does.Site, Does.action(), By.Self}, Executed.at(By.Self) + 1, &Object, Offset, Size};
  if (Made.By.Does == ir::Action::Atomic && !Does.Writes)
    Made.By.Does = ir::Action::Read;
  Executed.raise(By.Self, Made.Time);
  if (!Executed.at(starterOf(Owner)))
    report(Made, Owner, ir::Action::StartsBlock);
  if (Life &Theirs = Lives[Owner]; Theirs.Exits < Threads.blockThreads())
    Theirs.Visits.insert_or_assign({Does.Site, By.Self}, Made);
  else
    report(Made, Owner, ir::Action::LeavesBlock);
}

void Lifetimes::leave(const Timeline &By, bool IsDefined) {
  if (!By.Sees.Executed)
    return;
  const unsigned Block = Grid::blockOf(By.Self);
  Life &Own = Lives[Block];
  Own.Outlives.join(By.Sees.Executed);
  if (!IsDefined || ++Own.Exits < Threads.blockThreads())
    return;
  for (const auto &[Key, Made] : std::exchange(Own.Visits, {}))
    if (Own.Outlives.at(Made.By.Who) < Made.Time)
      report(Made, Block, ir::Action::LeavesBlock);
}

void Lifetimes::report(const Visit &Made, unsigned Owner, ir::Action Missed) {
  Observation *Race = Seen.add(Made.By.Does == ir::Action::Read ? ir::FindingKind::ReadWriteRace
                                                                : ir::FindingKind::WriteWriteRace,
                               Made.By, {Made.By.Site, Missed, firstOf(Owner)});
  if (!Race)
    return;
  Race->Object = *Made.Object;
  Race->Offset = Made.Offset;
  Race->Size = Made.Size;
}

} // namespace gpurace::runtime
