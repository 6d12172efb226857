#include "solver/Simplex.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::solver {
using namespace ir;

namespace {

constexpr unsigned MaxPivots = 300;

Rational reduced(Int Top, Int Bottom) {
  const Int Common = Bottom == 1 ? 1 : gcd(Top, Bottom);
  return Common == 1 ? Rational{Top, Bottom} : Rational{Top / Common, Bottom / Common};
}

Rational operator+(Rational A, Rational B) {
  if (A.Bottom == B.Bottom)
    return reduced(checkedAdd(A.Top, B.Top), A.Bottom);
  return reduced(checkedAdd(checkedMul(A.Top, B.Bottom), checkedMul(B.Top, A.Bottom)),
                 checkedMul(A.Bottom, B.Bottom));
}

Rational operator*(Rational A, Rational B) {
  return reduced(checkedMul(A.Top, B.Top), checkedMul(A.Bottom, B.Bottom));
}

Rational operator-(Rational A) { return {-A.Top, A.Bottom}; }
Rational inverse(Rational A) { return {A.Top < 0 ? -A.Bottom : A.Bottom, magnitude(A.Top)}; }

/// The sign of `A - Bound`.
int compare(Rational A, Int Bound) {
  if (magnitude(Bound) >= Infinity)
    return Bound < 0 ? 1 : -1;
  const Int Scaled = A.Bottom == 1 ? Bound : checkedMul(A.Bottom, Bound);
  return A.Top < Scaled ? -1 : static_cast<int>(A.Top > Scaled);
}

/// How far a value must go to be within its bounds.
Rational shortfall(Rational Value, Range Bounds) {
  if (compare(Value, Bounds.Lo) < 0)
    return Rational{Bounds.Lo} + -Value;
  return compare(Value, Bounds.Hi) > 0 ? Rational{Bounds.Hi} + -Value : Rational{};
}

template <typename Row> auto *findEntry(Row &Entries, unsigned Variable) {
  auto *Found = llvm::partition_point(
      Entries, [Variable](const Simplex::Entry &Term) { return Term.Variable < Variable; });
  return Found != Entries.end() && Found->Variable == Variable ? Found : nullptr;
}

} // namespace

void Simplex::addScaled(Row &To, llvm::ArrayRef<Entry> From, Rational Factor) {
  Row Merged;
  Merged.reserve(To.size() + From.size());
  Entry *Own = To.begin();
  for (const Entry &Term : From) {
    while (Own != To.end() && Own->Variable < Term.Variable)
      Merged.push_back(*Own++);
    Rational Sum = Term.Factor * Factor;
    if (Own != To.end() && Own->Variable == Term.Variable)
      Sum = Sum + (Own++)->Factor;
    if (Sum.Top != 0)
      Merged.push_back({Term.Variable, Sum});
  }
  Merged.append(Own, To.end());
  To = std::move(Merged);
}

unsigned Simplex::addVariable(Range Bounds) {
  Variables.push_back({Bounds, {std::clamp<Int>(0, Bounds.Lo, Bounds.Hi)}});
  return Variables.size() - 1;
}

unsigned Simplex::addSum(llvm::ArrayRef<Entry> Terms) {
  State Sum{.Basic = true};
  for (const Entry &Term : Terms) {
    const State &Part = Variables[Term.Variable];
    if (Part.Basic)
      addScaled(Sum.Definition, Part.Definition, Term.Factor);
    else
      addScaled(Sum.Definition, Term, {1});
    Sum.Value = Sum.Value + Part.Value * Term.Factor;
  }
  Variables.push_back(std::move(Sum));
  return Variables.size() - 1;
}

void Simplex::move(unsigned Variable, Rational By) {
  Variables[Variable].Value = Variables[Variable].Value + By;
  for (State &Other : Variables)
    if (const Entry *Use = findEntry(Other.Definition, Variable))
      Other.Value = Other.Value + Use->Factor * By;
}

void Simplex::setBounds(unsigned Variable, Range Bounds) {
  State &Changed = Variables[Variable];
  Changed.Bounds = Bounds;
  if (const Rational By = shortfall(Changed.Value, Bounds); !Changed.Basic && By.Top != 0)
    move(Variable, By);
}

void Simplex::pivot(unsigned Leaving, Entry Entering) {
  Row Old = std::exchange(Variables[Leaving].Definition, {});
  Variables[Leaving].Basic = false;
  Old.erase(findEntry(Old, Entering.Variable));
  Row Solved{{Leaving, inverse(Entering.Factor)}};
  addScaled(Solved, Old, -inverse(Entering.Factor));
  for (State &Other : Variables)
    if (Entry *Use = findEntry(Other.Definition, Entering.Variable)) {
      const Rational Factor = Use->Factor;
      Other.Definition.erase(Use);
      addScaled(Other.Definition, Solved, Factor);
    }
  Variables[Entering.Variable].Definition = std::move(Solved);
  Variables[Entering.Variable].Basic = true;
}

// Taking the lowest variable each time is Bland's rule, which cannot cycle.
bool Simplex::feasible() {
  for (unsigned Pivots = 0; Pivots < MaxPivots; ++Pivots) {
    const auto Broken = llvm::find_if(Variables, [](const State &S) {
      return S.Basic && (compare(S.Value, S.Bounds.Lo) < 0 || compare(S.Value, S.Bounds.Hi) > 0);
    });
    if (Broken == Variables.end())
      return true;
    const Rational Needed = shortfall(Broken->Value, Broken->Bounds);
    const Entry *Free = llvm::find_if(Broken->Definition, [&](const Entry &Term) {
      const State &S = Variables[Term.Variable];
      return (Term.Factor.Top > 0) == (Needed.Top > 0) ? compare(S.Value, S.Bounds.Hi) < 0
                                                       : compare(S.Value, S.Bounds.Lo) > 0;
    });
    if (Free == Broken->Definition.end())
      return false;
    move(Free->Variable, Needed * inverse(Free->Factor));
    pivot(Broken - Variables.begin(), *Free);
  }
  return true;
}

} // namespace gpurace::solver
