#include "analysis/LaunchFacts.h"

#include "ir/Rewrite.h"
#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

LaunchFacts::LaunchFacts(const Kernel &K) : All(allOf(K.Shape.Rank.context(), K.LaunchFacts)) {
  llvm::SmallDenseSet<Expr, 32> Inputs;
  Inputs.insert_range(llvm::concat<const Expr>(K.Shape.BlockDim, K.Shape.GridDim));
  for (const Parameter &Each : K.Parameters)
    Inputs.insert(Each.Value);
  for (const Expr Part : conjuncts(All)) {
    if (Part.weight() > budget::LaunchFactSize)
      continue;
    Fact &New = Short.emplace_back(Fact{Part, variablesIn(Part)});
    if (!Part.is(ExprKind::Eq0) || Part.weight() <= budget::SideFactSize)
      continue;
    // An input is made after the terms of its value.
    const Expr Newest = *llvm::max_element(New.Variables, older);
    if (Inputs.contains(Newest) && llvm::is_contained(Part.operand(0).operands(), Newest))
      New.Defines = Newest;
  }
}

Expr LaunchFacts::bearingOn(Expr Formula) const {
  llvm::SmallVector<Expr, 16> Parts;
  llvm::SmallDenseSet<Expr, 32> Known;
  if (!Short.empty())
    Known.insert_range(variablesIn(Formula));
  const auto IsKnown = [&](Expr Variable) { return Known.contains(Variable); };
  const auto Bears = [&](const Fact &Each) {
    if (Each.Defines)
      return IsKnown(Each.Defines);
    return Each.Holds.weight() <= budget::SideFactSize ? llvm::any_of(Each.Variables, IsKnown)
                                                       : llvm::all_of(Each.Variables, IsKnown);
  };
  for (bool Grown = true; std::exchange(Grown, false);)
    for (const Fact &Each : Short)
      if (!llvm::is_contained(Parts, Each.Holds) && Bears(Each)) {
        Parts.push_back(Each.Holds);
        Known.insert_range(Each.Variables);
        Grown = true;
      }
  return allOf(Formula.context(), Parts);
}

} // namespace gpurace::analysis
