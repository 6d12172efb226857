#include "verify/InvalidLaunch.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace gpurace {
using namespace ir;

bool addFailingInputs(solver::Solver &Solver, const analysis::Candidate &Found, Finding &Made) {
  const RequestedLaunch::Limit &Passed = *Found.Passes;
  Expr HasThreads = Found.Complete;
  for (const Expr Size : llvm::concat<const Expr>(Found.Launch->BlockDim, Found.Launch->GridDim))
    if (Size && Size != Passed.Value)
      HasThreads &= ge(Size, 1);
  const Expr Least = eq(Passed.Value, Passed.Most + 1);
  std::optional<Model> Values = Solver.model(HasThreads, Least);
  if (!Values)
    Values = Solver.model(Found.Complete, Least);
  if (!Values || evaluate(Found.Complete, *Values) == 0)
    return false;
  for (const auto &[Sizes, Into] : {std::pair(Found.Launch->BlockDim, &Made.Replay.BlockDim),
                                    std::pair(Found.Launch->GridDim, &Made.Replay.GridDim)})
    for (const auto [Size, Number] : llvm::zip(Sizes, *Into))
      Number =
          Size ? static_cast<uint32_t>(std::clamp<Int>(evaluate(Size, *Values), 0, UINT32_MAX)) : 1;
  for (const Expr Input : variablesIn(Found.Collision))
    Made.Inputs.push_back({toString(Input), toString(evaluate(Input, *Values))});
  Made.Notes.push_back({{},
                        llvm::formatv("it asks for {0} {1}, and the limit is {2}{3}",
                                      toString(evaluate(Passed.Value, *Values)), Passed.Unit,
                                      toString(evaluate(Passed.Most, *Values)), Passed.Source)});
  return true;
}

} // namespace gpurace
