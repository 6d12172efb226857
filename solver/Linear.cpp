#include "solver/Linear.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::solver {
using namespace ir;

namespace {

/// A wider bound decides nothing in practice, and makes the tableau overflow.
constexpr Int WidestBound = power2(66);

Range loosened(Range Bounds) {
  return {Bounds.Lo < -WidestBound ? -Infinity : Bounds.Lo,
          Bounds.Hi > WidestBound ? Infinity : Bounds.Hi};
}

} // namespace

void Constraint::normalise() {
  Bounds = Bounds + Range::point(-std::exchange(Value.Constant, 0));
  if (Value.Terms.empty())
    return;
  const Int Content = Value.content();
  const bool Negative = Value.Terms[0].Coefficient < 0;
  if (Content != 1)
    Bounds = floorDiv({Bounds.Lo == -Infinity ? Bounds.Lo : Bounds.Lo + Content - 1, Bounds.Hi},
                      Content);
  Value.divide(Negative ? -Content : Content);
  if (Negative)
    Bounds = {-Bounds.Hi, -Bounds.Lo};
}

unsigned Linear::variableOf(const Polynomial &Sum) {
  const Expr Key = Sum.build(C);
  if (const auto Found = Variables.find(Key); Found != Variables.end())
    return Found->second;
  if (!Key.is(ExprKind::Sum))
    return Variables[Key] = Tableau.addVariable(loosened(Key.range()));
  llvm::SmallVector<Simplex::Entry, 8> Terms;
  for (const Summand &Term : Sum.Terms)
    Terms.push_back({variableOf(Polynomial(Term.Monomial)), Term.Coefficient});
  const unsigned Variable = Tableau.addSum(Terms);
  return Variables[Key] = Variable;
}

void Linear::assume(Constraint New) {
  if (Contradicted || Abandoned)
    return;
  New.normalise();
  const Range Plain = New.Value.range();
  Contradicted = Plain.meet(New.Bounds).empty();
  if (Contradicted || Plain.within(New.Bounds))
    return;
  try {
    const unsigned Variable = variableOf(New.Value);
    const Range Bounds = Tableau.bounds(Variable).meet(loosened(New.Bounds));
    Contradicted = Bounds.empty();
    if (!Contradicted)
      Tableau.setBounds(Variable, Bounds);
  } catch (const Overflow &) {
    Abandoned = true;
  }
}

bool Linear::feasible() {
  try {
    Contradicted = Contradicted || (!Abandoned && !Tableau.feasible());
  } catch (const Overflow &) {
    Abandoned = true;
  }
  return !Contradicted;
}

bool Linear::allows(Constraint Tried) {
  Tried.normalise();
  const Range Plain = Tried.Value.range();
  if (Contradicted || Plain.meet(Tried.Bounds).empty())
    return false;
  if (Abandoned || Plain.within(Tried.Bounds))
    return true;
  try {
    const unsigned Variable = variableOf(Tried.Value);
    const Range Old = Tableau.bounds(Variable);
    if (Old.meet(Tried.Bounds).empty())
      return false;
    Tableau.setBounds(Variable, Old.meet(Tried.Bounds));
    const bool Feasible = Tableau.feasible();
    Tableau.setBounds(Variable, Old);
    return Feasible;
  } catch (const Overflow &) {
    Abandoned = true;
    return true;
  }
}

bool feasibleInIntegers(Context &C, std::vector<Constraint> Constraints) {
  bool Solved = false;
  for (bool Changed = true; std::exchange(Changed, false);)
    for (size_t I = 0; I < Constraints.size(); ++I) {
      Constraints[I].normalise();
      const Range Bounds = Constraints[I].Bounds.meet(Constraints[I].Value.range());
      if (Bounds.empty())
        return false;
      if (Bounds.Lo != Bounds.Hi)
        continue;
      Polynomial Zero = Constraints[I].Value;
      Zero.Constant = -Bounds.Lo;
      const Summand *Unit = llvm::find_if(
          Zero.Terms, [](const Summand &Term) { return magnitude(Term.Coefficient) == 1; });
      if (Unit == Zero.Terms.end())
        continue;
      // The monomial's own range stays, as a constraint on what replaces it.
      Constraints[I] = {Polynomial(Unit->Monomial), Unit->Monomial.range()};
      for (Constraint &Other : Constraints)
        if (const Summand *Use = llvm::find_if(
                Other.Value.Terms, [&](const Summand &T) { return T.Monomial == Unit->Monomial; });
            Use != Other.Value.Terms.end())
          Other.Value.add(Zero, -Use->Coefficient * Unit->Coefficient);
      Changed = Solved = true;
    }
  if (!Solved)
    return true;
  Linear Rest(C);
  for (Constraint &Each : Constraints)
    Rest.assume(std::move(Each));
  return Rest.feasible();
}

} // namespace gpurace::solver
