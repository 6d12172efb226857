#include "solver/Simplex.h"

#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::solver {
using namespace ir;

namespace {

uint64_t bitOf(unsigned Variable) { return uint64_t{1} << (Variable % 64); }

/// Dividing 128 bits is a slow call, and most numbers here are short.
Int quotient(Int A, Int B) {
  if (A == static_cast<int64_t>(A) && B == static_cast<int64_t>(B))
    return static_cast<int64_t>(A) / static_cast<int64_t>(B);
  return A / B;
}

auto placeOf(std::vector<Simplex::Entry> &Terms, unsigned Variable) {
  return llvm::partition_point(
      Terms, [Variable](const Simplex::Entry &Term) { return Term.Variable < Variable; });
}

} // namespace

Simplex::Entry *Simplex::Row::find(unsigned Variable) {
  if ((Uses & bitOf(Variable)) == 0)
    return nullptr;
  const auto Found = placeOf(Terms, Variable);
  return Found != Terms.end() && Found->Variable == Variable ? &*Found : nullptr;
}

void Simplex::Row::shorten() {
  Int Common = Scale;
  for (const Entry &Term : Terms) {
    if (Common == 1)
      return;
    Common = gcd(Common, Term.Factor);
  }
  for (Entry &Term : Terms)
    Term.Factor = quotient(Term.Factor, Common);
  Scale = quotient(Scale, Common);
  Sum = quotient(Sum, Common);
}

void Simplex::addScaled(Row &To, const Row &From, Int Factor) {
  if (From.Scale != 1) {
    const Int Common = gcd(From.Scale, Factor), Wider = quotient(From.Scale, Common);
    Factor = quotient(Factor, Common);
    for (Entry &Term : To.Terms)
      Term.Factor = checkedMul(Wider, Term.Factor);
    To.Scale = checkedMul(Wider, To.Scale);
    To.Sum = checkedMul(Wider, To.Sum);
  }
  To.Sum = checkedAdd(To.Sum, checkedMul(Factor, From.Sum));
  To.Uses = 0;
  Merged.resize(To.Terms.size() + From.Terms.size());
  Work += Merged.size();
  auto End = Merged.begin();
  const auto Keep = [&](unsigned Variable, Int Total) {
    if (Total == 0)
      return;
    *End++ = {Variable, Total};
    To.Uses |= bitOf(Variable);
  };
  auto Own = To.Terms.begin();
  for (const Entry &Term : From.Terms) {
    for (; Own != To.Terms.end() && Own->Variable < Term.Variable; ++Own)
      Keep(Own->Variable, Own->Factor);
    const bool Both = Own != To.Terms.end() && Own->Variable == Term.Variable;
    Keep(Term.Variable, checkedAdd(checkedMul(Factor, Term.Factor), Both ? (Own++)->Factor : 0));
  }
  for (; Own != To.Terms.end(); ++Own)
    Keep(Own->Variable, Own->Factor);
  Merged.erase(End, Merged.end());
  To.Terms.swap(Merged);
  To.shorten();
}

unsigned Simplex::addVariable(Range Bounds) {
  Variables.push_back({Bounds, std::clamp<Int>(0, Bounds.Lo, Bounds.Hi)});
  return Variables.size() - 1;
}

unsigned Simplex::addSum(llvm::ArrayRef<Entry> Terms) {
  Row New{static_cast<unsigned>(Variables.size())}, Single{.Terms = {{0, 1}}};
  for (const Entry &Term : Terms) {
    const State &Part = Variables[Term.Variable];
    Single.Terms.front().Variable = Term.Variable;
    Single.Sum = Part.Value;
    addScaled(New, Part.DefinedBy ? Rows[*Part.DefinedBy] : Single,
              checkedMul(Term.Factor, New.Scale));
  }
  Variables.push_back({.DefinedBy = Rows.size()});
  Rows.push_back(std::move(New));
  return Rows.back().Owner;
}

void Simplex::setBounds(unsigned Variable, Range Bounds) {
  State &Changed = Variables[Variable];
  Changed.Bounds = Bounds;
  if (Changed.DefinedBy || Bounds.contains(Changed.Value))
    return;
  const Int By = std::clamp(Changed.Value, Bounds.Lo, Bounds.Hi) - Changed.Value;
  Changed.Value += By;
  for (Row &Other : Rows)
    if (const Entry *Use = Other.find(Variable))
      Other.Sum = checkedAdd(Other.Sum, checkedMul(Use->Factor, By));
}

std::optional<Int> Simplex::brokenBound(const Row &Of) const {
  const auto [Lo, Hi] = Variables[Of.Owner].Bounds;
  if (Lo > -Infinity && Of.Sum < (Of.Scale == 1 ? Lo : checkedMul(Of.Scale, Lo)))
    return Lo;
  if (Hi < Infinity && Of.Sum > (Of.Scale == 1 ? Hi : checkedMul(Of.Scale, Hi)))
    return Hi;
  return std::nullopt;
}

void Simplex::pivot(Row &Leaving, Int Bound, Entry Entering) {
  State &Out = Variables[Leaving.Owner], &In = Variables[Entering.Variable];
  const auto Remove = [&](Row &From, Entry &Use) {
    From.Sum = checkedAdd(From.Sum, -checkedMul(Use.Factor, In.Value));
    return std::exchange(Use.Factor, 0);
  };
  Remove(Leaving, *Leaving.find(Entering.Variable));
  Leaving.Terms.erase(placeOf(Leaving.Terms, Entering.Variable));
  Leaving.Terms.insert(placeOf(Leaving.Terms, Leaving.Owner), {Leaving.Owner, -Leaving.Scale});
  Leaving.Uses |= bitOf(Leaving.Owner);
  Leaving.Sum = checkedAdd(Leaving.Sum, -checkedMul(Leaving.Scale, Bound));
  if (Entering.Factor > 0) {
    for (Entry &Term : Leaving.Terms)
      Term.Factor = -Term.Factor;
    Leaving.Sum = -Leaving.Sum;
  }
  Leaving.Scale = magnitude(Entering.Factor);
  Leaving.Owner = Entering.Variable;
  for (Row &Other : Rows)
    if (Entry *Use = Other.find(Entering.Variable))
      addScaled(Other, Leaving, Remove(Other, *Use));
  Out.Value = Bound;
  In.DefinedBy = std::exchange(Out.DefinedBy, std::nullopt);
}

// Taking the lowest variable each time is Bland's rule, which cannot cycle.
bool Simplex::feasible() {
  for (unsigned Pivots = 0; Pivots < budget::Pivots; ++Pivots) {
    Row *Broken = nullptr;
    Int Bound = 0;
    for (Row &Each : Rows)
      if (!Broken || Each.Owner < Broken->Owner)
        if (const std::optional<Int> Passed = brokenBound(Each))
          std::tie(Broken, Bound) = std::pair(&Each, *Passed);
    if (!Broken)
      return true;
    const bool Up = Broken->Sum < checkedMul(Broken->Scale, Bound);
    const auto Free = llvm::find_if(Broken->Terms, [&](const Entry &Term) {
      const State &S = Variables[Term.Variable];
      return (Term.Factor > 0) == Up ? S.Value < S.Bounds.Hi : S.Value > S.Bounds.Lo;
    });
    if (Free == Broken->Terms.end())
      return false;
    pivot(*Broken, Bound, *Free);
  }
  return true;
}

} // namespace gpurace::solver
