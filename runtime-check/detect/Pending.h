// When bulk copies and `wgmma`s are over: with a commit group, or with a phase of an mbarrier.
#pragma once

#include "runtime-check/detect/Races.h"

#include <deque>

namespace gpurace::runtime {

/// The commit groups of all threads. A queue's agent stands for its groups, by their numbers.
class CommitGroups {
public:
  /// Takes new agents from `NextAgent`.
  CommitGroups(Agent &NextAgent, const ir::Target &Machine)
      : NextAgent(NextAgent), Warpgroup(Machine.warpgroupSize()) {}

  /// Puts an access into the thread's next group.
  void enlist(Timeline &By, ir::Queue Which, Access &Does);
  void commit(Timeline &By, ir::Queue Which);
  void await(Timeline &By, ir::Queue Which, uint64_t Pending);
  /// Numbers a setup of an mbarrier, and releases those so far, as `fence.mbarrier_init` does.
  void enlistSetup(Timeline &By, Access &Does);
  void fenceSetups(Timeline &By);

private:
  Agent agentOf(Agent Thread, ir::Queue Which);
  uint32_t &committed(Agent Thread, ir::Queue Which) {
    return Committed[{Thread, Which == ir::Queue::BulkReads ? ir::Queue::Bulk : Which}];
  }

  /// The threads of a warpgroup mostly have one clock, and are cheaper while they keep to one.
  struct Raise {
    Agent Who = 0;
    uint32_t Time = 0;
    Clock Before;
    bool operator==(const Raise &) const = default;
  } Latest;
  Clock Raised;
  Agent &NextAgent;
  unsigned Warpgroup;
  std::map<std::pair<Agent, ir::Queue>, Agent> Agents;
  std::map<std::pair<Agent, ir::Queue>, uint32_t> Committed;
};

/// The copies that count on one mbarrier. They land as late as they can, and in order, so that a
/// phase which does not wait for one shows it.
class Transactions {
public:
  void expect(int64_t Bytes) { Expected += Bytes; }
  /// Gives the accesses of a new copy their agent and turn.
  void send(int64_t Bytes, Access &Does, Agent &NextAgent);
  /// Whether the phase needs no more bytes.
  bool isSettled() const { return Expected == Landed; }
  /// Lands copies until the phase has its bytes. False if it cannot get just those.
  bool land();
  /// Ends the phase, and adds the copies that have landed to what it passes on.
  void complete(View &Into);

  int64_t expected() const { return Expected; }
  int64_t sent() const;

private:
  Agent Self = 0;
  uint32_t Turns = 0;
  int64_t Expected = 0, Landed = 0;
  std::deque<int64_t> InFlight;
};

} // namespace gpurace::runtime
