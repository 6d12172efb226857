// The blocks that a run executes, and the numbering of their threads.
#pragma once

#include "ir/Witness.h"
#include "runtime-check/detect/Clock.h"

namespace gpurace::runtime {

inline uint64_t volume(const ir::Dim3 &Size) { return uint64_t{Size[0]} * Size[1] * Size[2]; }

/// Blocks are numbered cluster by cluster, each in the order of its ranks. The witness's come
/// first, unless it asks for one to come last.
class Grid {
public:
  /// Why no run can have this launch, or null.
  static const char *fault(const ir::Witness &Inputs);
  Grid(const ir::Witness &Inputs, unsigned MaxBlocks, const ir::Target &Machine);

  unsigned blocks() const { return Blocks.size(); }
  unsigned blockThreads() const { return volume(BlockDim); }
  unsigned clusterBlocks() const { return ClusterBlocks; }
  /// False when the grid is so large that only the witness's clusters run.
  bool isWhole() const { return Whole; }

  static unsigned blockOf(Agent Who) { return Who / Timeline::AgentsPerBlock; }
  static unsigned threadOf(Agent Who) { return Who % MaxRunThreads; }
  /// The thread that issued a copy, or the thread itself.
  static Agent ownerOf(Agent Who) { return Who & ~MaxRunThreads; }
  unsigned clusterOf(Agent Who) const { return blockOf(Who) / ClusterBlocks; }
  bool covers(ir::Scope Reach, Agent A, Agent B) const;
  ir::ThreadId idOf(Agent Who) const;
  /// The grid to launch on a GPU. Where only some clusters run, they lie side by side along x.
  ir::Dim3 launched() const;
  /// The thread with this linear index in that grid.
  Agent launchedAs(unsigned Index) const;
  /// The value of a `vocabulary::Register`.
  uint32_t special(Agent Who, unsigned Register) const;

  /// The witness's threads, which the scheduler runs first.
  const std::array<Agent, 2> &favoured() const { return Favoured; }
  bool isFavoured(Agent Who) const { return Who == Favoured[0] || Who == Favoured[1]; }

  const ir::Target Machine;

private:
  ir::Dim3 BlockDim, GridDim, ClusterDim;
  unsigned ClusterBlocks;
  bool Whole;
  std::vector<ir::Dim3> Blocks;
  std::array<Agent, 2> Favoured{};
};

} // namespace gpurace::runtime
