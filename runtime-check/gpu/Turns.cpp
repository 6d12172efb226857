#include "runtime-check/gpu/Turns.h"

#include "runtime-check/bundle/Bundle.h"
#include "runtime-check/detect/Grid.h"
#include "support/Budgets.h"

#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace gpurace::runtime {

void TurnRecorder::add(const Event &Next) {
  // The steps of an mbarrier are atomic too, but its probes do their own waiting.
  if (Next.Does != ir::Action::Atomic || !Ids.instruction(Next.Site).isAtomic())
    return;
  Atomic &Own = Atomics[Next.Site];
  Own.Objects.insert(Next.Object);
  if (Own.Runs.size() < budget::SteeredAtomics)
    Own.Runs.emplace_back(Count++, Next.By);
}

Turns TurnRecorder::turns(const ir::Witness &Inputs) const {
  std::set<ir::ObjectRef> Steering;
  for (const auto &[Site, Each] : Atomics)
    if (!Ids.instruction(Site).use_empty())
      Steering.insert(Each.Objects.begin(), Each.Objects.end());
  // What an atomic reads also depends on those that drop their results, such as an unlock.
  Turns Found;
  std::map<uint64_t, ir::ThreadId> Order;
  for (const auto &[Site, Each] : Atomics)
    if (any_of(Each.Objects, [&](const ir::ObjectRef &On) { return Steering.contains(On); })) {
      Found.Sites.insert(Site);
      Order.insert(Each.Runs.begin(), Each.Runs.end());
    }
  if (Order.empty())
    return Found;
  const Grid Shape(Inputs, MaxReplayBlocks, ir::Nvptx);
  std::map<ir::ThreadId, uint32_t> Indices;
  for (uint32_t Index = 0; Index < Shape.blocks() * Shape.blockThreads(); ++Index)
    Indices[Shape.idOf(Shape.launchedAs(Index))] = Index;
  for (const auto &[Place, By] : Order)
    if (Found.Threads.size() < budget::SteeredAtomics)
      Found.Threads.push_back(Indices.at(By));
  return Found;
}

} // namespace gpurace::runtime
