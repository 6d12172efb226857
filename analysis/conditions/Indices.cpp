#include "analysis/conditions/Indices.h"

#include "analysis/Contents.h"
#include "ir/Polynomial.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using Kind = ContentsFact::Kind;

namespace {

Expr offsetOf(Expr Element) { return Element.operands().back(); }

/// The arrays that a value is loaded from, also those that give a subscript of another.
llvm::SmallVector<IndexArray, 2> arraysIn(const Kernel &K, llvm::ArrayRef<Expr> Values) {
  llvm::SmallVector<IndexArray, 2> Found;
  walk(Values, [&](Expr Part) {
    const Unknown *Is = K.unknown(Part);
    if (!Is)
      return Part.has(NotFollowed);
    if (Is->Is != Unknown::Role::Input)
      return false;
    // The field of a struct is as wide as the step between two of them.
    IndexArray Array =
        Is->ElementOf.value_or(IndexArray{.ElementSize = static_cast<unsigned>(std::max<Int>(
                                              Polynomial(offsetOf(Part)).content(), 1))});
    Array.At = {Is->From, llvm::SmallVector<Expr, 1>(Part.operands().drop_back())};
    if (!Is->From->Untraced && !Is->Float && Array.At.buffer() &&
        llvm::none_of(Found, [&](const IndexArray &Old) {
          return Old.At.In == Array.At.In && Old.At.Path == Array.At.Path;
        }))
      Found.push_back(Array);
    return true;
  });
  return Found;
}

/// Whether a loop or the threads add their own positions to a loaded start, on the same scale.
bool walksSegment(const Kernel &K, const IndexArray &Array, const Access &A) {
  const Expr Start = startIn(K, Array, A.At.Offset);
  if (!Start)
    return false;
  const auto [Scale, Rest] = dividePolynomial(asLoaded(K, A.At.Offset), Start);
  const Polynomial Positions = Scale.isConst()
                                   ? Polynomial(Rest).extractMultiples(magnitude(Scale.value()))
                                   : Polynomial(dividePolynomial(Rest, Scale).first);
  return llvm::any_of(Positions.Terms, [&](const Summand &Term) {
    const Unknown *Is = K.unknown(Term.Monomial);
    // In `key[i] + row * bins`, the rows are not on that scale.
    const bool IsScaled = llvm::any_of(factors(Term.Monomial), isInput);
    // A position runs while the start stays.
    return (!Is || !Is->From) && !IsScaled && !mentions(offsetOf(Start), Term.Monomial) &&
           (Term.Monomial.has(VariesByIteration) ||
            (Term.Monomial.has(Varying) && Term.Coefficient == 1));
  });
}

/// As in `p[i] = low; p[i] |= high`, which keeps nothing of another thread's.
bool readsOwnStore(const Kernel &K, const Access &Load) {
  return llvm::any_of(K.Accesses, [&](const Access &Own) {
    return Own.Writes && !Own.isAtomic() && Own.Position < Load.Position &&
           Own.At.Base == Load.At.Base && Own.At.Offset == Load.At.Offset &&
           Own.Guard == Load.Guard && Own.In == Load.In &&
           llvm::none_of(
               K.Syncs,
               [&](const Sync &Between) {
                 return Own.Position < Between.Position && Between.Position < Load.Position;
               });
  });
}

bool accumulates(const Kernel &K, const Access &Store) {
  return llvm::any_of(K.Accesses, [&](const Access &Old) {
    return llvm::is_contained(Store.Updates, Old.Site) && Old.At.Base == Store.At.Base &&
           (Old.At.Offset - Store.At.Offset).range().within({-15, 15}) && !readsOwnStore(K, Old);
  });
}

/// Code that accumulates where an index points is written for indices that repeat.
bool invitesRepeats(const Kernel &K, const IndexArray &Array) {
  return llvm::any_of(K.Accesses, [&](const Access &A) {
    if (!A.Writes || (!A.isAtomic() && !accumulates(K, A)))
      return false;
    bool Picks = false;
    // A subscript of another index picks nothing itself.
    walk(A.At.Offset, [&](Expr Part) {
      const Unknown *Is = K.unknown(Part);
      Picks |= Is && Is->From == Array.At.In;
      return !Is;
    });
    return Picks && !walksSegment(K, Array, A);
  });
}

/// Whether there are more threads than values of an element, which no caller can make distinct.
bool isTooNarrow(Queries &Q, const IndexArray &Array, const Event &At) {
  const Access &A = At.as<Access>();
  const bool IsOpen = A.Guard.has(GrowsWithSize) || !Q.K.Shape.gridSize().isConst() ||
                      llvm::any_of(variablesIn(A.Guard), isInput);
  if (Array.ElementSize > (IsOpen ? 1 : 2))
    return false;
  return llvm::any_of(elementsIn(Q.K, Array, At(A.At.Offset)), [&](Expr Element) {
    const Int Bytes = power2(8 * Array.ElementSize) * Array.ElementSize;
    return !Q.impossible(At.happens() & ge(offsetOf(Element), Bytes), At);
  });
}

/// Whether the host leaves contents that break the fact.
bool hostBreaks(const Kernel &K, const ContentsFact &Fact) {
  const ObjectRef Buffer = *Fact.Of.At.buffer();
  if (Fact.Says != Kind::Sorted && llvm::is_contained(llvm::make_first_range(K.Fills), Buffer))
    return true;
  std::map<int64_t, Int> Known;
  for (const HostCell &Each : K.HostCells)
    if (Each.In == Buffer && Each.Value.isConst())
      Known[Each.Offset] = Each.Value.value();
  // The proof has used these already, so the race is on them unless it is on a later element.
  const auto Values = llvm::to_vector(llvm::make_second_range(Known));
  return Fact.Says == Kind::Sorted
             ? !llvm::is_sorted(Values)
             : std::set<Int>(Values.begin(), Values.end()).size() < Values.size();
}

/// The array that gives the length of the segment at `Start`, by the guard.
std::optional<IndexArray> lengthsOf(const Kernel &K, const IndexArray &Starts, Expr Start,
                                    Expr Guard) {
  for (const IndexArray &Other : arraysIn(K, Guard))
    for (const Expr Length : elementsIn(K, Other, Guard))
      if (Other.At.In != Starts.At.In && K.unknown(Length)->ElementOf &&
          offsetOf(Length) * Starts.ElementSize == offsetOf(Start) * Other.ElementSize &&
          llvm::any_of(conjuncts(unwrapped(Guard)), [&](Expr Test) {
            if (!Test.is(ExprKind::Ge0))
              return false;
            const auto [Scale, Position] = dividePolynomial(Test.operand(0), Length);
            // An end is no length.
            return Scale.range().Hi > 0 && !Scale.has(Varying) && Position.has(Varying) &&
                   !mentions(Position, Start);
          }))
        return Other;
  return std::nullopt;
}

/// Whether the address adds more of the segment's number to its start, as `start[i] - i * gap`
/// does.
bool isMoved(Expr Start, Expr Offset) {
  const Expr Rest = dividePolynomial(unwrapped(Offset), Start).second;
  bool Moves = false;
  walk(Rest, [&](Expr Part) {
    Moves |= Part.isVariable() && Part.has(Varying) && mentions(offsetOf(Start), Part);
    return !Part.is(ExprKind::Apply);
  });
  return Moves;
}

/// The length of the row that an element picks a place in, as `C` is in `g[i * C + label[i]]`.
/// Null where there is no row, or the code bounds the element itself.
Expr rowAround(const Kernel &K, Expr Element, const Access &A) {
  const auto Bounds = [&](Expr Tests) {
    return llvm::any_of(conjuncts(unwrapped(Tests)), [&](Expr Test) {
      return mentions(Test, Element) && !Test.is(ExprKind::Ne0) && Test != ge0(Element);
    });
  };
  const auto [Scale, Rest] = dividePolynomial(unwrapped(A.At.Offset), Element);
  if (Bounds(A.Guard) || mentions(Rest, Element) || Scale.has(Varying) || Scale.isConst(0) ||
      llvm::any_of(K.Facts, [&](const Fact &Each) { return Bounds(Each.Holds); }))
    return {};
  // The rows of other threads, and the planes that the same index goes into.
  Polynomial Steps(Rest);
  llvm::erase_if(Steps.Terms, [](const Summand &Term) { return !Term.Monomial.has(Varying); });
  for (const Access &Other : K.Accesses)
    if (const Expr Gap = unwrapped(Other.At.Offset - A.At.Offset);
        Other.At.Base == A.At.Base && Other.Writes && Gap.has(GrowsWithSize) && !Gap.has(Varying))
      Steps.Terms.append(Polynomial(Gap).Terms);
  Expr Row;
  for (const auto &[Monomial, Coefficient] : Steps.Terms) {
    Expr Step = Scale.context().constant(magnitude(Coefficient));
    for (const Expr Factor : factors(Monomial))
      Step = Factor.has(Varying) ? Step : Step * Factor;
    const Expr Count = !Scale.isConst() ? dividePolynomial(Step, Scale).first
                       : knownMultiple(Step) % Scale.value() == 0 ? div(Step, Scale)
                                                                  : Step * 0;
    const auto Size = [](Expr Each) { return std::pair(Each.weight(), knownMultiple(Each)); };
    if (Count.range().Hi > 1 && !Count.has(NotFollowed) && (!Row || Size(Count) < Size(Row)))
      Row = Count;
  }
  return Row;
}

/// Those that say least come first.
llvm::SmallVector<ContentsFact, 2> conditionsOn(Queries &Q, const IndexArray &Array,
                                                const Event &At) {
  const Kernel &K = Q.K;
  const Access &A = At.as<Access>();
  const auto Used = elementsIn(K, Array, A.At.Offset, /*AnySize=*/true),
             Tested = elementsIn(K, Array, A.Guard, /*AnySize=*/true);
  const bool IsStart = walksSegment(K, Array, A);
  llvm::SmallVector<ContentsFact, 2> Found;
  if (Used.empty()) {
    if (IsStart)
      Found.push_back({Kind::Disjoint, Array});
    return Found;
  }
  const Expr Own = Used.front();
  const bool IsPlain = K.unknown(Own)->ElementOf.has_value();
  std::optional<ContentsFact> ByEnd;
  if (IsPlain && !isMoved(Own, A.At.Offset)) {
    if (llvm::any_of(Tested, [&](Expr Next) {
          const Expr Ahead = offsetOf(Next) - offsetOf(Own);
          return Ahead.isConst() && Ahead.value() > 0;
        }))
      ByEnd = {Kind::Sorted, Array};
    else if (const std::optional<IndexArray> Lengths = lengthsOf(K, Array, Own, A.Guard))
      ByEnd = {Kind::Disjoint, Array, Lengths};
  }
  // Where the code shows the end of a segment, only that is taken not to reach the next.
  if (ByEnd && (IsStart || !startIn(K, Array, A.At.Offset)))
    return {*ByEnd};
  if (const Expr Count = IsStart || ByEnd || Used.size() > 1 ? Expr() : rowAround(K, Own, A))
    Found.push_back({.Says = Kind::Within, .Of = Array, .Count = Count});
  if (!invitesRepeats(K, Array) && !isTooNarrow(Q, Array, At))
    Found.push_back({IsStart                     ? Kind::Disjoint
                     : IsPlain && Tested.empty() ? Kind::Distinct
                                                 : Kind::DistinctIfUsed,
                     Array});
  if (ByEnd)
    Found.push_back(*ByEnd);
  return Found;
}

} // namespace

bool isNameable(const Kernel &K, Expr Element) {
  const Unknown *Is = K.unknown(Element);
  bool IsPlain = Is && Is->ElementOf && !Element.has(VariesByIteration) &&
                 knownMultiple(offsetOf(Element)) % Is->Size == 0;
  if (IsPlain)
    walk(offsetOf(Element), [&](Expr Part) {
      IsPlain &= !K.unknown(Part) && !Part.is(ExprKind::Ite);
      return IsPlain;
    });
  return IsPlain;
}

std::optional<ContentsFact> asRowCount(const Kernel &K, Expr Wide) {
  for (const IndexArray &Array : arraysIn(K, Wide))
    for (const Expr Row : elementsIn(K, Array, Wide)) {
      const auto [Step, Rest] = dividePolynomial(Wide.operand(0), Row);
      if (const Expr Plane = Rest - Step;
          Wide.is(ExprKind::Ge0) && isInput(-Step) && isInput(Plane))
        return ContentsFact{.Says = Kind::Within, .Of = Array, .Count = div(Plane, -Step)};
    }
  return std::nullopt;
}

std::optional<Fill> contentsForScatter(const Kernel &K, const Candidate &Race) {
  bool IsStaged = false, AddsStart = false;
  for (const Event &Each : Race.Events) {
    const Access &A = Each.as<Access>();
    if (!A.Writes || A.isAtomic() || accumulates(K, A))
      return std::nullopt;
    walk(A.At.Offset, [&](Expr Part) {
      const Unknown *Is = K.unknown(Part);
      IsStaged |= Is && Is->From && Is->From->Where == Space::Shared;
      return Part.has(NotFollowed);
    });
    walk(A.At.Offset, [&](Expr Part) {
      const Unknown *Is = K.unknown(Part);
      AddsStart |= Is && Is->ElementOf && offsetOf(Part).has(NotFollowed);
      return !Is && Part.has(NotFollowed);
    });
  }
  // A table that a loaded key looks up holds starts, from which the staged value counts.
  return IsStaged ? std::optional(AddsStart ? Fill::Starts : Fill::Index) : std::nullopt;
}

PreconditionSet indexConditions(Queries &Q, const Candidate &Race) {
  const Event &A = Race.Events[0], &B = Race.Events[1];
  PreconditionSet Found;
  for (const IndexArray &Array : arraysIn(Q.K, {asLoaded(Q.K, A.as<Access>().At.Offset),
                                                asLoaded(Q.K, B.as<Access>().At.Offset)})) {
    auto Facts = conditionsOn(Q, Array, B);
    if (Facts.empty())
      Facts = conditionsOn(Q, Array, A);
    for (const ContentsFact &Fact : Facts) {
      if (Fact.Says == Kind::Within || !hostBreaks(Q.K, Fact))
        Found.push_back({.Contents = Fact});
      // A segment lies inside its array.
      for (const Expr Element : elementsIn(Q.K, Array, B.as<Access>().At.Offset))
        if (Fact.Lengths && isNameable(Q.K, Element) && !Array.Unsigned)
          Found.push_back({ge0(Element)});
    }
  }
  return Found;
}

} // namespace gpurace::analysis
