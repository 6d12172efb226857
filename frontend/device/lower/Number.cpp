#include "frontend/device/lower/Number.h"

#include "ir/Polynomial.h"
#include "ir/Rewrite.h"

namespace gpurace::frontend {
using namespace ir;

namespace {

constexpr unsigned Growing = GrowsWithSize | GrowsWithGridOrLoop | Placeholder;

/// Whether every size is subtracted, as in `250 * (loaded - n)`.
bool onlyShrinks(Expr Value) {
  return llvm::all_of(Polynomial(Value).Terms, [&](const Summand &Term) {
    return llvm::all_of(factors(Term.Monomial), [&](Expr Size) {
      const auto At = [&](Int Is) { return substitute(Value, Size, Value.context().constant(Is)); };
      return !Size.has(Growing) || recombine(At(1) - At(0)).range().Hi <= 0;
    });
  });
}

/// Whether the part that does not grow overflows by itself, as `tid << 30` does.
bool wrapsAnyway(const Number &N) {
  const Polynomial Sum(N.Value);
  if (magnitude(Sum.Constant) >= power2(N.Width - 2))
    return true;
  return llvm::any_of(Sum.Terms, [&](const Summand &Term) {
    if (Term.Monomial.has(Growing))
      return false;
    const bool Overflows =
        !(Term.Monomial * Term.Coefficient).range().within(Range::ofSigned(N.Width));
    const bool IsScaled = magnitude(Term.Coefficient) > 1;
    if (!Term.Monomial.has(NotFollowed))
      return IsScaled && Overflows;
    // Beside a size, an unknown overflows only if it was truncated from a wider type.
    return (Term.Monomial.is(ExprKind::Apply) &&
            !Term.Monomial.range().within({-power2(N.Width - 1), power2(N.Width) - 1})) ||
           ((IsScaled || Term.Monomial.is(ExprKind::Product)) && Overflows && onlyShrinks(N.Value));
  });
}

bool holdsOnlySharedAddresses(Expr Value) {
  bool Narrow = true;
  walk(Value, [&](Expr Part) {
    if (Part.is(ExprKind::Apply) && Part.has(HoldsAddress))
      Narrow &= Part.range().within(Range::ofSigned(32));
    return Part.has(HoldsAddress);
  });
  return Narrow;
}

} // namespace

bool Number::readsSigned() const {
  return IsSigned || Width > 64 || Value.range().within(Range::ofSigned(Width));
}

bool Number::readsUnsigned() const {
  return IsUnsigned || Width > 64 || (IsSigned && Value.range().Lo >= 0) ||
         Value.range().within(Range::ofUnsigned(Width));
}

bool isHash(Expr Value) {
  bool Found = false;
  walk(Value, [&](Expr Part) {
    for (const Int Coefficient : Part.node()->Coefficients)
      Found |= magnitude(Coefficient / (Coefficient & -Coefficient)) >= power2(16);
    return !Found && !Part.isBool() && !Part.is(ExprKind::Apply) && !Part.is(ExprKind::Mod);
  });
  return Found;
}

bool Reader::countsThreads(Expr Value) const {
  constexpr unsigned Grows = GrowsWithSize | GrowsWithGridOrLoop;
  return llvm::all_of(Polynomial(Value).Terms, [&](const Summand &Term) {
    if (!Term.Monomial.has(Grows) ||
        (Term.Monomial.range() * Range::point(Term.Coefficient)).within(Range::ofSigned(24)))
      return true;
    const llvm::SmallVector<Expr, 4> Atoms = factors(Term.Monomial);
    const bool Alone = Atoms.size() == 1 && magnitude(Term.Coefficient) == 1;
    if (Alone)
      return Term.Monomial.is(ExprKind::Apply) ||
             llvm::all_of(Term.Monomial.operands(),
                          [&](Expr Part) { return Part.isBool() || countsThreads(Part); });
    // Each axis of the block and of the grid may be a factor once.
    llvm::SmallVector<Expr, 3> Axes(Shape.BlockDim.begin(), Shape.BlockDim.end());
    llvm::SmallVector<unsigned, 3> GridAxes{0, 1, 2};
    for (const Expr Atom : Atoms) {
      auto *OfBlock = llvm::find(Axes, Atom.is(ExprKind::Div) ? Atom.operand(0) : Atom);
      auto *OfGrid = llvm::find_if(GridAxes, [&](unsigned Axis) {
        return Atom == Shape.BlockIdx[Axis] || Atom == Shape.GridDim[Axis];
      });
      if (OfBlock != Axes.end())
        Axes.erase(OfBlock);
      else if (OfGrid != GridAxes.end())
        GridAxes.erase(OfGrid);
      else
        return false;
    }
    Int Threads = 1;
    for (const Expr Axis : Axes)
      Threads *= Axis.range().Lo;
    return magnitude(Term.Coefficient) <= Threads;
  });
}

bool Reader::assumedToFit(const Number &N, Use How) {
  if (N.Value.has(HoldsAddress))
    return N.Width == 64 || (N.Width == 32 && holdsOnlySharedAddresses(N.Value));
  const bool Grows =
      N.Value.has(GrowsWithGridOrLoop | (N.IsOffset ? GrowsWithSize : 0U)) &&
      ((N.IsLinear && (N.IsOffset || N.Scaled != Scale::Any)) || countsThreads(N.Value));
  const Scale Most = How == Use::Plain     ? Scale::Any
                     : How == Use::Divided ? Scale::Tile
                                           : Scale::None;
  if (!Grows || N.Width < 32 || N.Scaled > Most || isHash(N.Value) || wrapsAnyway(N) ||
      N.Value.range().meet(Range::ofSigned(N.Width)).empty())
    return false;
  return Assumed = true;
}

Expr Reader::asSigned(const Number &N, Use How) {
  if (N.Width == 1)
    return -toInteger(N.Value);
  // An unsigned choice may hold a negative number that has wrapped.
  if (N.readsSigned() || (!(N.IsUnsigned && N.Value.is(ExprKind::Ite)) && assumedToFit(N, How)))
    return N.Value;
  if (N.IsUnsigned)
    return ite(lt(N.Value, power2(N.Width - 1)), N.Value, N.Value - power2(N.Width));
  return wrapInto(N.Value, Range::ofSigned(N.Width));
}

Expr Reader::asUnsigned(const Number &N, Use How) {
  if (N.Width == 1)
    return toInteger(N.Value);
  if (N.readsUnsigned())
    return N.Value;
  if (isSmallChoice(N.Value))
    return mod(N.Value, power2(N.Width));
  if (N.readsSigned() || assumedToFit(N, How))
    return N.Value.has(HoldsAddress) ? N.Value
                                     : ite(ge0(N.Value), N.Value, N.Value + power2(N.Width));
  return wrapInto(N.Value, Range::ofUnsigned(N.Width));
}

Number Reader::settled(const Number &N, Use How) {
  if (N.Width == 1)
    return N;
  if (N.readsUnsigned() || (!N.readsSigned() && !assumedToFit(N, How)))
    return {asUnsigned(N, How), N.Width, N.readsSigned(), true};
  return signedNumber(N.Value, N.Width);
}

Expr Reader::equal(const Number &A, const Number &B, Use How) {
  if (A.Width == 1)
    return iff(A.Value, B.Value);
  const Number X = settled(A, How), Y = settled(B, How);
  if (X.readsUnsigned() && (Y.readsUnsigned() || Y.Value.isConst()) && !X.readsSigned())
    return eq(X.Value, asUnsigned(Y, How));
  if (X.readsUnsigned() && Y.readsUnsigned())
    return eq(X.Value, Y.Value);
  return eq(asSigned(X.readsSigned() ? X : A, How), asSigned(Y.readsSigned() ? Y : B, How));
}

// A value that wraps at most once becomes an `ite`, which solvers like better than a remainder.
Expr wrapInto(Expr Value, Range Bounds) {
  const Int Period = Bounds.Hi - Bounds.Lo + 1;
  const Range Periods = floorDiv(Value.range() + Range::point(-Bounds.Lo), Period);
  if (!Periods.finite() || Periods.Hi - Periods.Lo > 1)
    return mod(Value - Bounds.Lo, Period) + Bounds.Lo;
  const Expr Low = Value - Periods.Lo * Period;
  return Periods.Lo == Periods.Hi ? Low : ite(le(Low, Bounds.Hi), Low, Low - Period);
}

Expr truncated(Expr Value, unsigned Width) {
  const Int Period = power2(Width);
  const Polynomial Whole(Value);
  Polynomial Simpler;
  Simpler.Constant = Whole.Constant % Period;
  for (auto [Monomial, Coefficient] : Whole.Terms) {
    if (Monomial.is(ExprKind::Mod) && Monomial.operand(1).isConst() &&
        Monomial.operand(1).value() % Period == 0) {
      Monomial = truncated(Monomial.operand(0), Width);
    } else if (Monomial.is(ExprKind::Ite)) {
      const Expr Gap = Monomial.operand(1) - Monomial.operand(2);
      if (Gap.isConst() && Gap.value() % Period == 0)
        Monomial = truncated(Monomial.operand(1), Width);
    }
    Simpler.add(Monomial, Coefficient % Period);
  }
  return Simpler.build(Value.context());
}

Number wrapped(const Number &N) {
  if (N.Width == 1 || N.readsSigned() || N.readsUnsigned() || N.Value.has(HoldsAddress))
    return N;
  return unsignedNumber(wrapInto(N.Value, Range::ofUnsigned(N.Width)), N.Width);
}

Number choose(Expr Condition, const Number &Then, const Number &Else) {
  if (Condition.isTrue() || Condition.isFalse())
    return Condition.isTrue() ? Then : Else;
  Expr Value = ite(Condition, Then.Value, Else.Value);
  if (Then.Width == 1)
    return truthValue(Value);
  // `c ? x + a : x + b` becomes `x + (c ? a : b)`, unless that widens its range.
  const Polynomial Other(Else.Value);
  Polynomial Common(Then.Value);
  Common.Constant = 0;
  llvm::erase_if(Common.Terms, [&](const Summand &Term) {
    return llvm::none_of(Other.Terms, [&](const Summand &Twin) {
      return Twin.Monomial == Term.Monomial && Twin.Coefficient == Term.Coefficient;
    });
  });
  if (!Common.Terms.empty()) {
    const Expr Shared = Common.build(Value.context());
    const Expr Factored = Shared + ite(Condition, Then.Value - Shared, Else.Value - Shared);
    if (Shared.has(HoldsAddress) || Factored.range().within(Value.range()))
      Value = Factored;
  }
  return {Value, Then.Width, Then.readsSigned() && Else.readsSigned(),
          Then.readsUnsigned() && Else.readsUnsigned(), std::max(Then.Scaled, Else.Scaled)};
}

Expr shifted(Expr Factor, Expr Exponent, unsigned Most) {
  Context &C = Factor.context();
  const Int First = std::clamp<Int>(Exponent.range().Lo, 0, Most);
  llvm::SmallVector<Expr, 32> Powers;
  for (Int Bit = First; Bit <= std::clamp<Int>(Exponent.range().Hi, 0, Most); ++Bit)
    Powers.push_back((Factor.isConst() ? Factor : C.constant(1)) * power2(Bit));
  const Expr Power = lookUp(Exponent - First, Powers);
  return Factor.isConst() ? Power : Factor * Power;
}

unsigned widthOf(const llvm::Value *V) {
  const llvm::Type *Type = V->getType();
  if (Type->isPointerTy())
    return 64;
  // An aggregate is an opaque whole, which only has to differ where its parts do.
  return Type->isIntegerTy() || Type->isFloatingPointTy() ? Type->getScalarSizeInBits() : 128;
}

Range boundsOf(const llvm::Value *V) {
  if (const auto *Swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(V))
    V = Swap->getCompareOperand();
  const unsigned Width = widthOf(V);
  if (Width > 64)
    return {};
  // Narrow data is mostly read as unsigned.
  return Width < 32 || V->getType()->isPointerTy() ? Range::ofUnsigned(Width)
                                                   : Range::ofSigned(Width);
}

Number ofType(const llvm::Value *V, Expr Bits) {
  if (const auto *Swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(V))
    V = Swap->getCompareOperand();
  const bool IsPointer = V->getType()->isPointerTy();
  return widthOf(V) == 1 ? truthValue(ge(Bits, 1)) : Number{Bits, widthOf(V), IsPointer, IsPointer};
}

} // namespace gpurace::frontend
