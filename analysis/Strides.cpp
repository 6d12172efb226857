#include "analysis/Strides.h"

#include "ir/Polynomial.h"
#include "ir/Rewrite.h"
#include "support/Budgets.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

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

bool varies(const Summand &Term) { return Term.Monomial.has(Varying); }
bool byArguments(Expr Value) { return Value.has(GrowsWithSize) && !Value.has(GrowsWithGridOrLoop); }

/// The largest values of indices where a guard holds, in terms of the inputs. Null if none shows.
class Extents {
public:
  /// A bound in other terms than the `Strides` is preferred.
  explicit Extents(Expr Guard, llvm::ArrayRef<Expr> Strides = {}) {
    for (const Expr Part : conjuncts(Guard)) {
      if (!Part.is(ExprKind::Ge0) || !Part.has(Varying))
        continue;
      Polynomial Moving(Part.operand(0));
      llvm::erase_if(Moving.Terms, std::not_fn(varies));
      Bounds.push_back(Part.operand(0));
      Margins.push_back(div(Part.operand(0), Moving.content()));
    }
    std::ranges::stable_partition(Margins, [&](Expr Margin) {
      return llvm::none_of(Strides, [&](Expr Stride) { return mentions(Margin, Stride); });
    });
  }

  Expr largest(Expr Index) const {
    if (!Index.has(Varying))
      return Index;
    Expr Fixed;
    for (const Expr Margin : Margins) {
      const Expr Left = lessMargin(Index, Margin);
      const Expr Most = Left && isShorter(Left, Index, Margin) ? largest(Left) : Expr();
      if (Most && byArguments(Most))
        return Most;
      Fixed = Fixed ? Fixed : Most;
    }
    if (Fixed && !Fixed.has(GrowsWithGridOrLoop))
      return Fixed;
    const Expr Most = byTerms(Index);
    return Fixed ? Fixed : Most;
  }

  /// For an index that shuffles what a guard bounds, as `i / 32 * 32 + i % 32 / 2` does: the bound.
  Expr bound(Expr Index) const {
    for (const Expr Margin : Bounds) {
      Polynomial Uniform(Margin);
      llvm::erase_if(Uniform.Terms, varies);
      const Expr Size = Uniform.build(Index.context()) + 1;
      if (!byArguments(Size))
        continue;
      for (const Summand &Own : Polynomial(Margin).Terms)
        for (const Summand &Term : Polynomial(Index).Terms)
          if (varies(Own) && Own.Monomial == Term.Monomial && Own.Coefficient < 0 &&
              Term.Coefficient > 0)
            return div(Size * Term.Coefficient, -Own.Coefficient);
    }
    return {};
  }

private:
  /// The index plus the multiple of a margin that cancels the margin's first varying term.
  static Expr lessMargin(Expr Index, Expr Margin) {
    const Polynomial Bound(Margin);
    const Summand *Own = llvm::find_if(Bound.Terms, varies);
    const Expr Scale = dividePolynomial(Index, Own->Monomial).first;
    if (Own->Coefficient > 0 || Scale.has(Varying) || Scale.range().Lo < 1 ||
        !mod(Scale, Own->Coefficient).isConst(0))
      return {};
    return Index + Margin * div(Scale, -Own->Coefficient);
  }

  static bool isShorter(Expr Left, Expr Index, Expr Margin) {
    const auto Count = [](Expr Sum) { return llvm::count_if(Polynomial(Sum).Terms, varies); };
    return Count(Left) == Count(Index) - Count(Margin) ||
           (Count(Margin) == 1 && Left.weight() <= Index.weight() + 16);
  }

  Expr byTerms(Expr Index) const {
    const Polynomial Whole(Index);
    Expr Most = Index.context().constant(Whole.Constant);
    for (const auto &[Monomial, Coefficient] : Whole.Terms) {
      const bool Divides = (Monomial.is(ExprKind::Div) || Monomial.is(ExprKind::Mod)) &&
                           !Monomial.operand(1).has(Varying) && Coefficient > 0;
      Expr Own = Monomial.has(Varying) ? Expr() : Monomial;
      if (!Own && Divides && Monomial.is(ExprKind::Mod))
        Own = Monomial.operand(1) - 1;
      else if (const Expr Top = !Own && Divides ? largest(Monomial.operand(0)) : Expr())
        Own = div(Top, Monomial.operand(1));
      const Int Largest = (Monomial * Coefficient).range().Hi;
      if (!Own && Largest >= power2(24))
        return {};
      Most = Own ? Most + Own * Coefficient : Most + Largest;
    }
    return Most;
  }

  /// What the guard keeps from being negative; and the same, rounded to whole steps.
  llvm::SmallVector<Expr, 8> Bounds, Margins;
};

/// Unrolled code and the fields of a struct reach the same row through several accesses.
Int widthOf(const Kernel &K, const Access &Of) {
  const Int Own = std::max<Int>(Polynomial(Of.At.Offset).Constant, 0);
  Int Width = Own + Of.Size.value();
  for (const Access &Other : K.Accesses) {
    if (Other.At.In != Of.At.In || !Other.Size.isConst())
      continue;
    const Expr Gap = Other.At.Offset - Of.At.Offset;
    if (!Gap.range().within({0, power2(12)}) || (Gap.isConst() && Other.Guard != Of.Guard))
      continue;
    if (const Expr Most = Extents(Other.Guard).largest(Gap); Most && Most.isConst())
      Width = std::max(Width, Most.value() + Own + Other.Size.value());
  }
  return Width;
}

/// How far the other half of a row lies, for a thread that stores to both `i` and `i + n / 2`,
/// or the row's last element.
Expr secondHalf(const Kernel &K, const Access &Of, llvm::ArrayRef<Expr> Strides) {
  for (const Access &Other : K.Accesses) {
    if (Other.At.In != Of.At.In || Other.Guard != Of.Guard)
      continue;
    const Expr Gap = unwrapped(Other.At.Offset - Of.At.Offset);
    if (byArguments(Gap) && !Gap.has(Varying) &&
        llvm::none_of(Strides, [&](Expr Stride) { return mentions(Gap, Stride); }))
      return Polynomial(Gap).Terms.front().Coefficient > 0 ? Gap : -Gap;
  }
  // An element at a fixed place, past those that threads pick, as a padding is.
  for (const Access &Other : K.Accesses) {
    if (Other.At.In != Of.At.In || !Other.At.Offset.has(VariesByThread) ||
        Of.At.Offset.has(VariesByThread | VariesByIteration))
      continue;
    Polynomial Fixed(unwrapped(Of.At.Offset) - unwrapped(Other.At.Offset));
    llvm::erase_if(Fixed.Terms, varies);
    if (Fixed.Terms.size() == 1 && Fixed.Terms.front().Coefficient > 0 &&
        mentions(Other.Guard, Fixed.Terms.front().Monomial))
      return Fixed.build(Of.Size.context());
  }
  return Of.Size * 0;
}

/// Strides are mostly passed from the innermost out, or the other way round.
llvm::SmallVector<llvm::SmallVector<unsigned, 4>, 6> likelyOrders(const Kernel &K,
                                                                  llvm::ArrayRef<Expr> Strides) {
  const auto PlaceOf = [&](unsigned I) {
    std::pair<unsigned, int64_t> Last{};
    for (const Parameter &Each : K.Parameters)
      if ((Each.Value.node()->Symbols & Strides[I].node()->Symbols) != 0 &&
          mentions(Strides[I], Polynomial(Each.Value).Terms.front().Monomial))
        Last = std::max(Last, {Each.Of.Parameter, Each.Offset});
    return std::tuple(factors(Strides[I]).size(), Last, I);
  };
  auto Order = llvm::to_vector<4>(llvm::seq<unsigned>(Strides.size()));
  llvm::sort(Order, [&](unsigned A, unsigned B) { return PlaceOf(A) < PlaceOf(B); });
  llvm::SmallVector<llvm::SmallVector<unsigned, 4>, 6> Orders{Order};
  const auto Add = [&] {
    if (Orders.size() < budget::StrideOrders && !llvm::is_contained(Orders, Order))
      Orders.push_back(Order);
  };
  std::ranges::reverse(Order);
  Add();
  llvm::sort(Order);
  do
    Add();
  while (std::ranges::next_permutation(Order).found);
  return Orders;
}

} // namespace

Expr unwrapped(Expr Value) {
  if (!Value.has(HasChoice) || Value.weight() > budget::WalkedSize)
    return Value;
  if (Value.is(ExprKind::Ite)) {
    const Expr Then = Value.operand(1), Gap = Value.operand(2) - Then;
    const bool Divides = Then.is(ExprKind::Div) || Then.is(ExprKind::Mod);
    if ((Gap.isConst() && Gap.value() % power2(32) == 0) ||
        (Divides && ge0(Then.operand(0)) == Value.operand(0)))
      return unwrapped(Then);
  }
  return mapOperands(Value, unwrapped);
}

llvm::SmallVector<StrideChain, 2> guessStrides(const Kernel &K, const Access &Of,
                                               llvm::ArrayRef<Expr> Sizes) {
  Substitution Positive, Back;
  for (const Expr Size : Sizes) {
    Symbol Copy = Size.symbol();
    Copy.Bounds.Lo = 1;
    const Expr Twin = Size.context().variable(std::move(Copy));
    Positive.set(Size, Twin);
    Back.set(Twin, Size);
  }
  const auto Plain = [&](Expr Value) { return Back(unwrapped(Positive(Value))); };
  const auto Indices = byStride(Plain(Of.At.Offset));
  llvm::SmallVector<StrideChain, 2> Chains;
  if (Indices.size() < 2 || !Of.Size.isConst() ||
      Of.Size.context().Budgets.exceeds(Indices.size() - 1, budget::Strides))
    return Chains;
  const auto Strides = llvm::to_vector<4>(llvm::drop_begin(llvm::make_first_range(Indices)));
  const Extents Within(Plain(Of.Guard) & K.Shape.Legal, Strides);
  Expr Inner = Within.largest(Indices.front().second);
  if (Inner)
    Inner = Inner + widthOf(K, Of) + Plain(secondHalf(K, Of, Strides));
  if (const Expr Bound = Within.bound(Indices.front().second);
      Bound && (!Inner || Inner.has(GrowsWithGridOrLoop)))
    Inner = Bound;
  if (!Inner)
    return Chains;

  for (const llvm::ArrayRef<unsigned> Order : likelyOrders(K, Strides)) {
    StrideChain Chain;
    Expr Extent = Inner;
    for (const unsigned I : Order) {
      if (!Extent) {
        Chain.clear();
        break;
      }
      const Expr Index = Indices.lookup(Strides[I]);
      const Int Unit = Polynomial(Index).content();
      const Expr Stride = Strides[I] * Unit;
      // A stride that is also in the extent would cap a size instead.
      if (factors(Strides[I]).size() > 1 || !mentions(Extent, Strides[I]))
        Chain.push_back(ge(Stride, Extent));
      const Expr Most = Within.largest(div(Index, Unit));
      Extent = Most ? Stride * (Most + 1) : Most;
    }
    if (!Chain.empty())
      Chains.push_back(std::move(Chain));
  }
  return Chains;
}

} // namespace gpurace::analysis
