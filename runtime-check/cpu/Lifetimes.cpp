#include "runtime-check/cpu/Lifetimes.h"

namespace gpurace::runtime {

/// The agent that stands for a block's start in `View::Executed`. No copy uses that clock, so it
/// borrows the one of the first thread's copies.
static Agent starterOf(const Block &B) { return B.Threads.front().Time.copier(); }

Clock Lifetimes::startOf(const Block &B) {
  Clock Started;
  Started.raise(starterOf(B), 1);
  return Started;
}

void Lifetimes::touch(Thread &T, const Access &Does, const Buffer &In, int64_t Offset,
                      unsigned Size) {
  Agent Self = T.Time.Self;
  Clock &Executed = T.Time.Sees.Executed;
  Visit Made{
      {Does.Site, Does.action(), Self}, Executed.at(Self) + 1, &In.Bytes.Of->Object, Offset, Size};
  if (Made.By.Does == ir::Action::Atomic && !Does.Writes)
    Made.By.Does = ir::Action::Read;
  Executed.raise(Self, Made.Time);
  if (!Executed.at(starterOf(*In.Owner)))
    report(Made, *In.Owner, ir::Action::StartsBlock);
  if (In.Owner->Live)
    Lives[In.Owner].Visits.insert_or_assign({Does.Site, Self}, Made);
  else
    report(Made, *In.Owner, ir::Action::LeavesBlock);
}

void Lifetimes::leave(const Thread &T) {
  if (!T.Time.Sees.Executed)
    return;
  Life &Own = Lives[T.In];
  Own.Outlives.join(T.Time.Sees.Executed);
  if (T.In->Live)
    return;
  for (const auto &[Key, Made] : Own.Visits)
    if (Own.Outlives.at(Made.By.Who) < Made.Time)
      report(Made, *T.In, ir::Action::LeavesBlock);
  Lives.erase(T.In);
}

void Lifetimes::report(const Visit &Made, const Block &Owner, ir::Action Missed) {
  if (Owner.Diverged)
    return;
  Observation *Race = Seen.add(Made.By.Does == ir::Action::Read ? ir::FindingKind::ReadWriteRace
                                                                : ir::FindingKind::WriteWriteRace,
                               Made.By, {Made.By.Site, Missed, Owner.Threads.front().Time.Self});
  if (!Race)
    return;
  Race->Object = *Made.Object;
  Race->Offset = Made.Offset;
  Race->Size = Made.Size;
}

} // namespace gpurace::runtime
