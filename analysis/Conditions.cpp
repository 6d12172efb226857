#include "analysis/Conditions.h"

#include "ir/Polynomial.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SetVector.h"

namespace gpurace::analysis {
using namespace ir;
using solver::Answer;

namespace {

constexpr unsigned Varying = VariesByThread | VariesByBlock | VariesByIteration;
constexpr size_t MaxStrides = 4, MaxOrders = 6;
constexpr Int MaxMultiple = 4096;
constexpr unsigned MaxUnwrappedWeight = 20'000;

llvm::SmallSetVector<Expr, 8> variablesIn(llvm::ArrayRef<Expr> Formulas) {
  llvm::SmallSetVector<Expr, 8> Found;
  walk(Formulas, [&](Expr Part) {
    if (Part.isVariable())
      Found.insert(Part);
    return true;
  });
  return Found;
}

/// Reads each unsigned number as if it were never negative, which shows the strides in it. This
/// only guides the guess at a condition, which is then proved on the real formula.
Expr unwrapped(Expr Value) {
  if (!Value.has(HasChoice) || Value.weight() > MaxUnwrappedWeight)
    return Value;
  if (Value.is(ExprKind::Ite))
    if (const Expr Gap = Value.operand(2) - Value.operand(1);
        Gap.isConst() && Gap.value() % power2(32) == 0)
      return unwrapped(Value.operand(1));
  if (Value.is(ExprKind::Ite) && Value.operand(0).is(ExprKind::Ge0))
    if (const Expr Then = Value.operand(1); Then.is(ExprKind::Div) || Then.is(ExprKind::Mod))
      if (ge0(Then.operand(0)) == Value.operand(0))
        return unwrapped(Then);
  return mapOperands(Value, unwrapped);
}

/// An offset as the sum of each stride times its index. The stride 1 comes first.
llvm::SmallMapVector<Expr, Expr, 4> byStride(Expr Offset) {
  Context &C = Offset.context();
  llvm::SmallMapVector<Expr, Expr, 4> Indices;
  Indices[C.constant(1)] = C.constant(0);
  for (const auto &[Monomial, Coefficient] : Polynomial(Offset).Terms) {
    if (!Monomial.has(Varying))
      continue;
    Expr Stride = C.constant(1), Index = C.constant(Coefficient);
    for (const Expr Atom : factors(Monomial)) {
      Expr &Part = !Atom.has(Varying) && Atom.has(GrowsWithSize) ? Stride : Index;
      Part = Part * Atom;
    }
    Expr &Sum = Indices[Stride];
    Sum = Sum ? Sum + Index : Index;
  }
  return Indices;
}

} // namespace

Conditions::Conditions(Questions &Ask) : Ask(Ask), K(Ask.K) {
  std::vector<Expr> Guards;
  for (const Access &A : K.Accesses)
    Guards.push_back(unwrapped(A.Guard));
  for (const Sync &S : K.Syncs)
    Guards.push_back(S.Guard);
  // An argument that is only added to an index is an offset, also where that index is compared.
  walk(Guards, [&](Expr Part) {
    if (Part.is(ExprKind::Ge0))
      for (const auto &[Monomial, Coefficient] : Polynomial(Part.operand(0)).Terms)
        if ((Coefficient > 0 && !Monomial.has(Varying)) || !Monomial.isVariable())
          for (const Expr Variable : variablesIn(Monomial))
            if (isInput(Variable))
              Sizes.insert(Variable);
    return true;
  });
}

bool Conditions::isInput(Expr Value) const {
  return Value.isVariable() && Value.has(GrowsWithSize);
}

Conditions::Provisos Conditions::positiveSizes(const Candidate &Race) const {
  Provisos Found;
  for (const Expr Variable : variablesIn(Race.Collision))
    if (Sizes.contains(Variable) && Variable.range().Lo < 1 && Variable.range().Hi > 1)
      Found.push_back({ge(Variable, 1)});
  return Found;
}

/// The largest value of an index where a guard holds, in terms of the inputs. Null if none shows.
Expr Conditions::extentOf(Expr Index, Expr Guard) const {
  if (!Index.has(Varying))
    return Index;
  const Polynomial Whole(Index);
  Expr Fixed;
  for (const Expr Part : conjuncts(Guard & K.Shape.Legal)) {
    if (!Part.is(ExprKind::Ge0))
      continue;
    // A bound on a sum of the index's terms, scaled as they are in the index.
    const Polynomial Bound(Part.operand(0));
    const Summand *Own =
        llvm::find_if(Bound.Terms, [](auto &T) { return T.Monomial.has(Varying); });
    if (Own == Bound.Terms.end() || Own->Coefficient > 0)
      continue;
    const auto [Scale, Unused] = dividePolynomial(Index, Own->Monomial);
    if (Scale.has(Varying) || Scale.range().Lo < 1 || !mod(Scale, Own->Coefficient).isConst(0))
      continue;
    const Expr Left = Index + Part.operand(0) * div(Scale, -Own->Coefficient);
    const auto Count = [](const Polynomial &Sum) {
      return llvm::count_if(Sum.Terms, [](auto &T) { return T.Monomial.has(Varying); });
    };
    if (Count(Polynomial(Left)) != Count(Whole) - Count(Bound) &&
        (Count(Bound) != 1 || Left.weight() > Index.weight() + 16))
      continue;
    const Expr Most = extentOf(Left, Guard);
    const auto ByArguments = [](Expr Value) {
      return Value.has(GrowsWithSize) && !Value.has(GrowsWithGridOrLoop);
    };
    if (Most && ByArguments(Most))
      return Most;
    Fixed = Fixed ? Fixed : Most;
  }
  if (Fixed)
    return Fixed;
  Polynomial Most;
  Most.Constant = Whole.Constant;
  for (const auto &[Monomial, Coefficient] : Whole.Terms) {
    const Int Largest = (Monomial * Coefficient).range().Hi;
    if (!Monomial.has(Varying))
      Most.add(Monomial, Coefficient);
    else if (Monomial.is(ExprKind::Mod) && !Monomial.operand(1).has(Varying) && Coefficient > 0)
      Most.add(Monomial.operand(1) - 1, Coefficient);
    else if (Largest < power2(24))
      Most.Constant += Largest;
    else
      return {};
  }
  return Most.build(Ask.C);
}

/// For each order of the open strides: that each is at least the extent of those inside it.
llvm::SmallVector<Conditions::Provisos, 2> Conditions::strides(const Access &Of) const {
  const auto Indices = byStride(unwrapped(Of.At.Offset));
  const Expr Guard = unwrapped(Of.Guard);
  llvm::SmallVector<Provisos, 2> Orders;
  if (Indices.size() < 2 || Indices.size() > MaxStrides + 1 || !Of.Size.isConst())
    return Orders;
  // Unrolled code reaches the same row through several accesses.
  Int Width = Of.Size.value();
  const Int Own = Polynomial(Of.At.Offset).Constant;
  for (const Access &Other : K.Accesses)
    if (const Expr Gap = Other.At.In == Of.At.In ? Other.At.Offset - Of.At.Offset : Expr();
        Gap && Gap.isConst() && Other.Guard == Of.Guard && Other.Size.isConst())
      Width = std::max(Width, Gap.value() + std::max<Int>(Own, 0) + Other.Size.value());
  const Expr Inner = extentOf(Indices.front().second, Guard);
  if (!Inner)
    return Orders;

  auto Order = llvm::to_vector<4>(llvm::seq<unsigned>(1, Indices.size()));
  const auto StrideAt = [&](unsigned I) { return Indices.begin()[I].first; };
  // Strides are mostly passed from the innermost out, or the other way round.
  llvm::sort(Order, [&](unsigned A, unsigned B) { return older(StrideAt(A), StrideAt(B)); });
  llvm::SmallVector<llvm::SmallVector<unsigned, 4>, 6> Tried{Order, {Order.rbegin(), Order.rend()}};
  for (llvm::sort(Order); Tried.size() < MaxOrders + 2;) {
    Tried.push_back(Order);
    if (!std::ranges::next_permutation(Order).found)
      break;
  }
  for (const auto [Number, Inside] : llvm::enumerate(Tried)) {
    if (llvm::is_contained(llvm::ArrayRef(Tried).take_front(Number), Inside))
      continue;
    Provisos Chain;
    Expr Extent = Inner + Width;
    for (const unsigned I : Inside) {
      const Expr Index = Indices.begin()[I].second;
      const Int Unit = Polynomial(Index).content();
      if (!Extent) {
        Chain.clear();
        break;
      }
      const Expr Stride = StrideAt(I) * Unit, Wide = ge(Stride, Extent);
      // A stride that is also in the extent would cap a size instead.
      if (llvm::all_of(factors(StrideAt(I)), [&](Expr Atom) { return !mentions(Extent, Atom); }) ||
          factors(StrideAt(I)).size() > 1)
        Chain.push_back({Wide});
      const Expr Most = extentOf(div(Index, Unit), Guard);
      Extent = Most ? Stride * (Most + 1) : Most;
    }
    if (!Chain.empty())
      Orders.push_back(std::move(Chain));
  }
  return Orders;
}

bool Conditions::isRoundedUp(Expr Size) const {
  std::vector<Expr> All(K.LaunchFacts);
  for (const Access &A : K.Accesses)
    llvm::append_range(All, llvm::ArrayRef{A.Guard, A.At.Offset});
  bool Found = false;
  walk(All, [&](Expr Part) {
    // `(n + c - 1) / c`, in whichever form the simplifier left it.
    if (Part.is(ExprKind::Div) && mentions(Part.operand(0), Size))
      Found |= Polynomial(Part.operand(0)).Constant != 0;
    return !Found;
  });
  return Found;
}

llvm::SmallVector<Conditions::Provisos, 2> Conditions::multiples(const Candidate &Race) const {
  llvm::SmallVector<Provisos, 2> Choices;
  if (Race.Moments[0].as<Access>().At.In->Where != Space::Global)
    return Choices;
  llvm::SmallVector<Expr, 4> Open;
  for (const Expr Variable : variablesIn(Race.Collision))
    if (isInput(Variable) && !isRoundedUp(Variable) &&
        (Sizes.contains(Variable) || llvm::any_of(K.LaunchFacts, [&](Expr Holds) {
           return Holds.has(GrowsWithGridOrLoop) && mentions(Holds, Variable);
         })))
      Open.push_back(Variable);
  if (Open.empty())
    return Choices;
  std::set<Int> Units;
  bool Bitwise = false;
  walk(Race.Collision, [&](Expr Part) {
    Bitwise |= Part.is(ExprKind::BitAnd) || Part.is(ExprKind::BitXor) || Part.is(ExprKind::Ite);
    if (Part.is(ExprKind::Div) && Part.operand(1).isConst())
      Units.insert(Part.operand(1).value());
    if (Part.is(ExprKind::Ge0))
      for (const Int Coefficient : Part.operand(0).node()->Coefficients)
        Units.insert(magnitude(Coefficient));
    return true;
  });
  for (const Int Unit : Units) {
    if (Unit < 2 || Unit > MaxMultiple || Choices.size() >= 4)
      continue;
    Provisos &Each = Choices.emplace_back();
    for (const Expr Size : Open)
      Each.push_back({eq0(mod(Size, Unit))});
  }
  for (const Expr Size : Open) {
    if (!Bitwise)
      break;
    llvm::SmallVector<Expr, 32> Powers;
    for (unsigned Bit = 0; Bit < std::min(32U, bitLength(Size.range().Hi)); ++Bit)
      Powers.push_back(eq(Size, power2(Bit)));
    Choices.push_back({{anyOf(Ask.C, Powers), {}, Size}});
  }
  return Choices;
}

Conditions::Provisos Conditions::distinctIndices(const Candidate &Race) const {
  const Access &Store = Race.Moments[0].as<Access>();
  Provisos Found;
  if (llvm::any_of(K.Accesses, [&](const Access &A) {
        return mayOverlap(A, Store) && (!A.Writes || A.isAtomic());
      }))
    return Found;
  walk(Store.At.Offset, [&](Expr Part) {
    const Unknown *Is = K.unknown(Part);
    if (Is && Is->Is == Unknown::Role::Input && !Is->From->Untraced &&
        llvm::all_of(Part.operands().drop_back(), [](Expr Step) { return Step.isConst(); }))
      Found.push_back(
          {{},
           ContentsFact{{Is->From, llvm::SmallVector<Expr, 1>(Part.operands().drop_back())},
                        Is->Size}});
    return !Is;
  });
  return Found;
}

Expr Conditions::under(Expr Formula, llvm::ArrayRef<Proviso> More) const {
  const Expr Plain = Formula;
  for (const Proviso &Each : llvm::concat<const Proviso>(Needed, More))
    Formula &= Each.Holds ? Each.Holds : contentsIn(K, *Each.Distinct, Plain);
  return Formula;
}

bool Conditions::excuse(Candidate &Race, Expr Reached) {
  const auto Removes = [&](llvm::ArrayRef<Proviso> More) {
    const Expr Rest = under(Race.Complete, More);
    return Rest != Race.Complete && Ask.Solver.check(Rest) == Answer::Unsatisfiable;
  };
  const auto LeavesBoth = [&](llvm::ArrayRef<Proviso> More) {
    return Ask.Solver.check(under(Ask.complete(Reached, Race.Moments), More)) !=
           Answer::Unsatisfiable;
  };
  if (Removes({}))
    return LeavesBoth({});

  llvm::SmallVector<Provisos, 2> Layouts = strides(Race.Moments[0].as<Access>());
  const llvm::SmallVector<Provisos, 2> Others = strides(Race.Moments[1].as<Access>());
  for (const auto [Own, Other] : llvm::zip(Layouts, Others))
    Own.append(Other);
  if (Layouts.empty())
    Layouts = Others;
  for (Provisos &Each : Layouts)
    // A grid that the launch rounds up from a size is no extent that a caller chooses.
    llvm::erase_if(Each, [&](const Proviso &Wide) {
      const auto Variables = variablesIn(Wide.Holds);
      return Wide.Holds.isTrue() || Wide.Holds.isFalse() ||
             (llvm::any_of(K.Shape.GridDim, [&](Expr Size) { return Variables.contains(Size); }) &&
              llvm::any_of(Variables, [&](Expr Size) {
                return isInput(Size) && llvm::any_of(K.LaunchFacts, [&](Expr Holds) {
                         return mentions(Holds, Size) &&
                                llvm::any_of(K.Shape.GridDim, [&](Expr Blocks) {
                                  return Variables.contains(Blocks) && mentions(Holds, Blocks);
                                });
                       });
              }));
    });
  if (Layouts.empty())
    Layouts.emplace_back();
  Provisos Basic = positiveSizes(Race);
  for (const Proviso &Each : llvm::concat<const Proviso>(Needed, Basic, Layouts.front()))
    if (Each.Holds)
      Race.Natural.push_back(Each.Holds);
  Basic.append(distinctIndices(Race));

  llvm::SmallVector<Provisos, 8> Choices(Layouts.begin(), Layouts.end());
  for (const Provisos &Each : multiples(Race))
    Choices.emplace_back(Layouts.front()).append(Each);
  for (Provisos &Chosen : Choices) {
    Chosen.insert(Chosen.begin(), Basic.begin(), Basic.end());
    if (Chosen.empty() || !Removes(Chosen))
      continue;
    for (size_t I = Chosen.size(); I-- > 0;) {
      Provisos Fewer = Chosen;
      Fewer.erase(Fewer.begin() + I);
      const Expr Rest = under(Race.Complete, Fewer);
      if (Ask.Solver.refutes(Rest))
        Chosen = std::move(Fewer);
    }
    if (!LeavesBoth(Chosen))
      continue;
    for (Proviso &Each : Chosen)
      Each.Site = Race.Moments[0].step().Site;
    Needed.append(Chosen);
    return true;
  }
  return false;
}

} // namespace gpurace::analysis
