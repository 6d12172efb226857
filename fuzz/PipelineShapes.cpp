#include "fuzz/PipelineText.h"

using namespace llvm;

namespace gpurace::fuzz {

Program generatePipeline(uint64_t Seed) {
  Choices Choose(Seed);
  PipelinePlan Plan = planPipeline(Choose);

  // A first draft, with no fault, finds those that this plan has room for.
  Slips Faults;
  Draft Correct(Choose), D(Choose);
  writePipeline(Plan, Faults, Correct);
  for (int Left = Choose.among({0, 0, 0, 0, 1, 1, 1, 2}); Left > 0; --Left)
    Faults.Wanted.push_back(Faults.Possible[Choose.below(Faults.Possible.size())]);
  writePipeline(Plan, Faults, D);

  Program &P = D.Kernel;
  for (StringRef Fault : Faults.Planted)
    D.Body.insert(0, "// Slip: " + Fault.str() + ".\n");
  P.Body = text(D.Body);
  P.Shape = Pipeline;
  P.IsRaceFree = Faults.Planted.empty();
  P.Block.Axes[0] = Plan.Consumers + (Plan.IsSpecialised ? 32 : 0);
  P.Grid.Axes[0] = Plan.Blocks;
  P.Grid.IsOpen = Plan.IsGridOpen;
  P.Cluster[0] = Plan.isClustered() ? 2 : 1;
  // Rounds and tiles. A parity comes back only on the third lap, which four stages reach at 9.
  P.Computed = {{3, 1}, {1, 2}, {0, 2}, {2, 5}, {5, 3}, {9, 1}};
  return P;
}

} // namespace gpurace::fuzz
