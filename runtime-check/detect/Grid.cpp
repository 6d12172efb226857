#include "runtime-check/detect/Grid.h"

#include "frontend/device/vocabulary/Vocabulary.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::runtime {

static ir::Dim3 pointAt(uint64_t Index, const ir::Dim3 &Size) {
  return {static_cast<uint32_t>(Index % Size[0]), static_cast<uint32_t>(Index / Size[0] % Size[1]),
          static_cast<uint32_t>(Index / Size[0] / Size[1])};
}

const char *Grid::fault(const ir::Witness &Inputs) {
  constexpr unsigned MaxClusterBlocks = 16;
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    if (Inputs.ClusterDim[Axis] == 0 || Inputs.GridDim[Axis] % Inputs.ClusterDim[Axis])
      return "the grid is not a whole number of clusters";
    if (Inputs.BlockDim[Axis] > MaxRunThreads || Inputs.ClusterDim[Axis] > MaxClusterBlocks)
      return "the launch is larger than a run can hold";
    for (const ir::ThreadId &Id : Inputs.Threads)
      if (Id.Block[Axis] >= Inputs.GridDim[Axis] || Id.Thread[Axis] >= Inputs.BlockDim[Axis])
        return "a thread of the witness lies outside the launch";
  }
  if (volume(Inputs.BlockDim) > MaxRunThreads || volume(Inputs.ClusterDim) > MaxClusterBlocks)
    return "the launch is larger than a run can hold";
  return nullptr;
}

Grid::Grid(const ir::Witness &Inputs, unsigned MaxBlocks, const ir::Target &Machine)
    : Machine(Machine), BlockDim(Inputs.BlockDim), GridDim(Inputs.GridDim),
      ClusterDim(Inputs.ClusterDim), ClusterBlocks(volume(Inputs.ClusterDim)),
      Whole(llvm::all_of(Inputs.GridDim, [&](uint32_t Size) { return Size <= MaxBlocks; }) &&
            volume(Inputs.GridDim) <= MaxBlocks) {
  auto AddClusterOf = [&](const ir::Dim3 &Member) {
    if (llvm::is_contained(Blocks, Member))
      return;
    for (unsigned Rank = 0; Rank < ClusterBlocks; ++Rank) {
      ir::Dim3 Id = pointAt(Rank, Inputs.ClusterDim);
      for (unsigned Axis = 0; Axis < 3; ++Axis)
        Id[Axis] += Member[Axis] - Member[Axis] % Inputs.ClusterDim[Axis];
      Blocks.push_back(Id);
    }
  };
  for (const ir::ThreadId &Id : Inputs.Threads)
    AddClusterOf(Id.Block);
  for (uint64_t Index = 0; Whole && Index < volume(Inputs.GridDim); ++Index)
    AddClusterOf(pointAt(Index, Inputs.GridDim));
  if (Whole && Inputs.FirstComesLast)
    std::ranges::rotate(Blocks, Blocks.begin() + ClusterBlocks);
  for (auto [Id, Who] : llvm::zip(Inputs.Threads, Favoured))
    Who = (llvm::find(Blocks, Id.Block) - Blocks.begin()) * Timeline::AgentsPerBlock +
          (Id.Thread[2] * BlockDim[1] + Id.Thread[1]) * BlockDim[0] + Id.Thread[0];
}

bool Grid::covers(ir::Scope Reach, Agent A, Agent B) const {
  switch (Reach) {
  case ir::Scope::Thread:
    return A == B;
  case ir::Scope::Block:
    return blockOf(A) == blockOf(B);
  case ir::Scope::Cluster:
    return clusterOf(A) == clusterOf(B);
  default:
    return true;
  }
}

uint32_t Grid::special(Agent Who, unsigned Register) const {
  unsigned Axis = Register % 3;
  switch (static_cast<vocabulary::Register>(Register - Axis)) {
  case vocabulary::Register::ThreadIdx:
    return pointAt(threadOf(Who), BlockDim)[Axis];
  case vocabulary::Register::BlockDim:
    return BlockDim[Axis];
  case vocabulary::Register::BlockIdx:
    return Blocks[blockOf(Who)][Axis];
  case vocabulary::Register::GridDim:
    return GridDim[Axis];
  case vocabulary::Register::ClusterDim:
    return ClusterDim[Axis];
  case vocabulary::Register::WarpSize:
    return Machine.WarpSize;
  case vocabulary::Register::Lane:
    break;
  }
  return Who % Machine.WarpSize;
}

ir::Dim3 Grid::launched() const {
  return Whole ? GridDim
               : ir::Dim3{blocks() / ClusterBlocks * ClusterDim[0], ClusterDim[1], ClusterDim[2]};
}

Agent Grid::launchedAs(unsigned Index) const {
  ir::Dim3 Id = pointAt(Index / blockThreads(), launched());
  unsigned Block = Whole ? llvm::find(Blocks, Id) - Blocks.begin()
                         : Id[0] / ClusterDim[0] * ClusterBlocks +
                               (Id[2] * ClusterDim[1] + Id[1]) * ClusterDim[0] +
                               Id[0] % ClusterDim[0];
  return Block * Timeline::AgentsPerBlock + Index % blockThreads();
}

ir::ThreadId Grid::idOf(Agent Who) const {
  return {Blocks[blockOf(Who)], pointAt(threadOf(Who), BlockDim)};
}

} // namespace gpurace::runtime
