#include "analysis/conditions/HostChoices.h"

#include "ir/Polynomial.h"
#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using solver::Answer;

namespace {

/// An open size that is this round leaves no remainder when the host divides it.
constexpr Int Roundness = 1024;
/// A condition that keeps a size below this is taken to cap it.
constexpr Int LargeSize = 20'000;

bool isOpen(Expr Variable) {
  return isInput(Variable) && !Variable.has(HostRound) && Variable.range().Hi > 1;
}

} // namespace

HostChoices::HostChoices(Queries &Q) : Q(Q), Definitions(Q.K.Definitions), Stated(Q.C.truth(true)) {
  for (const Fact &Each : Q.K.Facts)
    for (const Expr Part : conjuncts(Each.Holds)) {
      if (!Each.Stated || !Each.Guard.isTrue() || Part.has(Varying | NotFollowed))
        continue;
      Stated &= Part;
      for (const Expr Axis : llvm::concat<const Expr>(Q.K.Shape.GridDim, Q.K.Shape.BlockDim))
        if (Part.is(ExprKind::Eq0) && Axis.isVariable() && mentions(Part, Axis))
          Definitions.push_back({Axis, substitute(Part.operand(0), Axis, Q.C.constant(0))});
    }
}

llvm::SmallVector<Expr, 8> HostChoices::sourcesOf(Expr Formula) const {
  llvm::SmallVector<Expr, 8> Sources;
  for (const Expr Variable : variablesIn(Formula)) {
    const auto Given = llvm::find_if(
        Definitions, [&](const Definition &Each) { return mentions(Each.Input, Variable); });
    Sources.push_back(Given == Definitions.end() ? Variable : Given->Value);
  }
  return Sources;
}

/// As `n - 1` does, and a loop over all sizes.
bool HostChoices::breaksRound(const Precondition &Needed, Expr Known) {
  for (const Expr Each : variablesIn(sourcesOf(Needed.Holds))) {
    if (!isOpen(Each))
      continue;
    const Int Unit = std::max<Int>(Needed.Unit, 1);
    const Int Round = Each.range().Hi >= Unit * Roundness ? Unit * Roundness : Unit;
    Known &= Needed.Unit == 0 ? eq(Each, Round) : eq0(mod(Each, Round));
  }
  return Q.Solver.check(Known & ~Needed.Holds) == Answer::Satisfiable;
}

/// Whether an arm of a choice, or a round of a loop, breaks the condition for all open values.
bool HostChoices::choosesAgainst(Expr Holds, Expr Known, Expr Race) {
  llvm::SmallVector<Expr, 8> Cases;
  walk(sourcesOf(Holds), [&](Expr Part) {
    if (Part.is(ExprKind::Ite))
      llvm::append_values(Cases, Part.operand(0), ~Part.operand(0));
    else if (Part.isVariable() && !isOpen(Part) && !Part.has(Varying | NotFollowed) &&
             (Part.has(HostRound) || Part.range().within({0, 1})))
      llvm::append_values(Cases, eq(Part, Part.range().Lo), eq(Part, Part.range().Lo + 1),
                          eq(Part, Part.range().Hi));
    return Cases.size() < budget::HostCases;
  });
  return llvm::any_of(Cases, [&](Expr Case) {
    return Q.Solver.refutes(Known & Case & Holds) && !Q.Solver.refutes(Known & Case) &&
           Q.Solver.check(Race & Known & Case) == Answer::Satisfiable;
  });
}

/// Whether the host computes a stride from nothing but its extent, as in `ld = cols / 32 * 32`.
bool HostChoices::derivesStride(Expr Holds) const {
  if (!Holds.is(ExprKind::Ge0))
    return false;
  Polynomial Stride(Holds.operand(0)), Extent = Stride;
  llvm::erase_if(Stride.Terms, [](const Summand &Term) { return Term.Coefficient < 0; });
  llvm::erase_if(Extent.Terms, [](const Summand &Term) { return Term.Coefficient > 0; });
  const auto Inside = variablesIn(sourcesOf(Extent.build(Q.C)));
  return !Stride.Terms.empty() && llvm::any_of(Inside, isOpen) &&
         llvm::all_of(variablesIn(sourcesOf(Stride.build(Q.C))),
                      [&](Expr Each) { return !isOpen(Each) || llvm::is_contained(Inside, Each); });
}

bool HostChoices::breaks(const Precondition &Needed, Expr Race) {
  const Expr Holds = Needed.Holds;
  if (!Holds)
    return false;
  const auto Sources = sourcesOf(Holds);
  const Expr Launched = Stated & Q.launchFactsOn(Holds & Stated);
  if (Launched.isTrue() && !Holds.has(HostRound))
    return false;
  Expr Known = Launched;
  for (const Expr Each : variablesIn(Sources))
    if (isOpen(Each))
      Known &= ge(Each, 1);
  if (Q.Solver.refutes(Known & ~Holds))
    return false;
  if (Needed.Round)
    return (Sources != variablesIn(Holds) || Holds.has(HostRound)) && breaksRound(Needed, Known);
  // Where a check of the host bounds a stride, `ld >= n` can come down to `n <= 1024`.
  const bool CapsSize = llvm::any_of(variablesIn(Holds), [&](Expr Size) {
    const Expr Large = Launched & ge(Size, LargeSize);
    return isInput(Size) && mentions(Launched, Size) && Q.Solver.refutes(Large & Holds) &&
           !Q.Solver.refutes(Large);
  });
  return CapsSize || choosesAgainst(Holds, Known, Race) ||
         (derivesStride(Holds) && Q.Solver.check(Known & ~Holds) == Answer::Satisfiable);
}

} // namespace gpurace::analysis
