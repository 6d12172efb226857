#include "runtime-check/detect/Pending.h"

#include <numeric>

namespace gpurace::runtime {

using ir::Queue;

Agent CommitGroups::agentOf(Agent Thread, Queue Which) {
  // A `wgmma` is one access of its whole warpgroup.
  const Agent Owner = Which == Queue::Matrices ? Thread - Thread % Warpgroup : Thread;
  const auto [Entry, IsNew] = Agents.try_emplace({Owner, Which}, NextAgent);
  NextAgent += IsNew ? 1 : 0;
  return Entry->second;
}

void CommitGroups::enlist(Timeline &By, Queue Which, Access &Does) {
  Does.Cell = agentOf(By.Self, Which);
  Does.Turn = committed(By.Self, Which) + 1;
}

void CommitGroups::commit(Timeline &By, Queue Which) {
  if (Which == Queue::Copies)
    By.commitCopies();
  else
    ++committed(By.Self, Which);
}

void CommitGroups::await(Timeline &By, Queue Which, uint64_t Pending) {
  if (Which == Queue::Copies)
    return By.awaitCopies(Pending);
  if (const uint32_t Groups = committed(By.Self, Which); Pending < Groups) {
    Raise Now{agentOf(By.Self, Which), static_cast<uint32_t>(Groups - Pending), By.Sees.Known};
    if (Now != Latest) {
      Raised = By.Sees.Known;
      Raised.raise(Now.Who, Now.Time);
      Latest = std::move(Now);
    }
    By.Sees.Known = Raised;
  }
  if (Which == Queue::Bulk)
    await(By, Queue::BulkReads, Pending);
}

// No commit group has the queue of phases, so it is free for setups.
void CommitGroups::enlistSetup(Timeline &By, Access &Does) { enlist(By, Queue::Phase, Does); }

void CommitGroups::fenceSetups(Timeline &By) {
  const uint32_t Fences = ++committed(By.Self, Queue::Phase);
  if (Agents.contains({By.Self, Queue::Phase}))
    for (Clock &Fenced : llvm::MutableArrayRef(By.Sees.Fenced).drop_back())
      Fenced.raise(agentOf(By.Self, Queue::Phase), Fences);
}

void Transactions::send(int64_t Bytes, Access &Does, Agent &NextAgent) {
  if (Turns == 0)
    Self = NextAgent++;
  InFlight.push_back(Bytes);
  Does.Cell = Self;
  Does.Turn = ++Turns;
}

bool Transactions::land() {
  for (; Landed < Expected && !InFlight.empty(); InFlight.pop_front())
    Landed += InFlight.front();
  return isSettled();
}

void Transactions::complete(View &Into) {
  Expected = Landed = 0;
  if (Turns > 0)
    Into.Known.raise(Self, Turns - InFlight.size());
}

int64_t Transactions::sent() const {
  return std::accumulate(InFlight.begin(), InFlight.end(), Landed);
}

} // namespace gpurace::runtime
