// One set of vector clocks serves one kind of memory. So a kernel with syncs that order only some
// kinds runs once for each.
#include "frontend/device/vocabulary/Names.h"
#include "runtime-check/cpu/Machine.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace gpurace::runtime {

static SmallVector<ir::SpaceSet, 3> spacesToJudge(const Function &Kernel) {
  if (all_of(instructions(Kernel),
             [](const Instruction &I) { return vocabulary::ordersOf(I) == ir::AllSpaces; }))
    return {ir::AllSpaces};
  SmallVector<ir::SpaceSet, 3> Spaces{ir::setOf(ir::Space::Shared), ir::setOf(ir::Space::Global)};
  if (any_of(Kernel.args(), [&](const Argument &Each) {
        return vocabulary::isImage(Kernel, {.Parameter = Each.getArgNo()});
      }))
    Spaces.push_back(ir::Images);
  return Spaces;
}

RunResult run(const Function &Kernel, const ir::Witness &Inputs, const RunOptions &Options) {
  using End = RunResult::End;
  if (const char *Fault = Grid::fault(Inputs))
    return {End::IllegalInput, Fault};
  if (Inputs.Judged != ir::AllSpaces || !Options.Rules.seeksRaces() || Options.Watch)
    return Machine(Kernel, Inputs, Options).run();
  RunResult All;
  ir::Witness Narrowed = Inputs;
  for (const ir::SpaceSet Spaces : spacesToJudge(Kernel)) {
    Narrowed.Judged = Spaces;
    RunResult Part = Machine(Kernel, Narrowed, Options).run();
    Part.Steps += All.Steps;
    if (Part.Ended == End::IllegalInput)
      return Part;
    // Each run sees the same faults of any other kind.
    for (Observation &Earlier : All.Seen)
      if (none_of(Part.Seen, [&](const Observation &Each) {
            return Each.Kind == Earlier.Kind && Each.Sites[0].Id == Earlier.Sites[0].Id &&
                   Each.Sites[1].Id == Earlier.Sites[1].Id;
          }))
        Part.Seen.push_back(std::move(Earlier));
    All = std::move(Part);
    if (All.Ended == End::Stopped)
      break;
  }
  return All;
}

} // namespace gpurace::runtime
