#include "frontend/device/lower/Subscripts.h"

#include "ir/Polynomial.h"
#include "ir/Rewrite.h"
#include "support/Budgets.h"

#include "llvm/IR/GetElementPtrTypeIterator.h"

namespace gpurace::frontend {
using namespace ir;
using llvm::dyn_cast;

namespace {

/// The directions in which a value can move.
enum Direction : unsigned { Up = 1, Down = 2, Both = Up | Down };

unsigned flipped(unsigned Moves) {
  return ((Moves & Up) != 0 ? Down : 0U) | ((Moves & Down) != 0 ? Up : 0U);
}

/// Whether an atom only reads its operand with another signedness.
bool onlyWraps(Expr Atom) {
  const Expr Period = Atom.is(ExprKind::Mod)   ? Atom.operand(1)
                      : Atom.is(ExprKind::Ite) ? Atom.operand(1) - Atom.operand(2)
                                               : Expr();
  return Period && Period.isConst() &&
         (magnitude(Period.value()) == power2(32) || magnitude(Period.value()) == power2(64) ||
          (Atom.is(ExprKind::Ite) && magnitude(Period.value()) >= power2(8) &&
           Atom.operand(1).has(NotFollowed) && Period.value() % power2(8) == 0));
}

/// The value with each change of signedness taken out.
Expr unwrapped(Expr Value) {
  for (const auto &[Atom, Coefficient] : Polynomial(Value).Terms)
    if (Atom.is(ExprKind::Ite) && onlyWraps(Atom))
      Value = Value +
              (Atom.operand(Atom.operand(1).weight() <= Atom.operand(2).weight() ? 1 : 2) - Atom) *
                  Coefficient;
  return Value;
}

using Parts = llvm::SmallDenseMap<Expr, unsigned, 4>;

/// Finds the unknowns that leave a value unbounded, each with the way that the value moves when it
/// rises: `x` is `Up` and `y` is `Down` in `x - y + (z & 7)`.
void addOpenParts(Expr Value, unsigned Moves, Parts &Found) {
  if (!Value.has(NotFollowed))
    return;
  for (const auto &[Monomial, Coefficient] : Polynomial(Value).Terms) {
    const unsigned Own = Coefficient < 0 ? flipped(Moves) : Moves;
    if (Monomial.is(ExprKind::Apply)) {
      if ((Monomial.symbol().Traits & NotFollowed) != 0)
        Found[Monomial] |= Own;
    } else if (onlyWraps(Monomial)) {
      addOpenParts(Monomial.operand(Monomial.is(ExprKind::Ite) ? 1 : 0), Own, Found);
    } else if (Monomial.is(ExprKind::Div)) {
      if (!Monomial.range().within(Range::ofUnsigned(7)))
        addOpenParts(Monomial.operand(0), Monomial.operand(1).range().Lo >= 0 ? Own : Both, Found);
    } else if (Monomial.is(ExprKind::Ite)) {
      for (const Expr Arm : Monomial.operands().drop_front())
        addOpenParts(Arm, Own, Found);
    } else if (Monomial.is(ExprKind::Product) || Monomial.is(ExprKind::BitXor) ||
               Monomial.is(ExprKind::Popcount)) {
      for (const Expr Operand : Monomial.operands())
        addOpenParts(Operand, Both, Found);
    }
  }
}

/// The directions in which a test stops the index from moving.
class Bounds {
public:
  Bounds(Expr Index, Range Dimension)
      : SizesFit(Index.context().truth(true)), Index(Index), Dimension(Dimension) {
    addOpenParts(Index, Up, Open);
  }

  /// Whenever the test holds: `i < 8 && ready` stops `Up`, and `i < 8 || ready` does not.
  unsigned always(Expr Test) {
    if (Open.empty() || Test.isLiteral())
      return Open.empty() ? Both : ofLiteral(Test, /*InLoop=*/false);
    if (!Test.has(NotFollowed))
      return 0;
    unsigned Stopped = Test.is(ExprKind::Or) ? Both : 0U;
    for (const Expr Part : Test.operands()) {
      const auto Known = Done.find(Part);
      const unsigned Own = Known != Done.end() ? Known->second : always(Part);
      Done[Part] = Own;
      Stopped = Test.is(ExprKind::Or) ? Stopped & Own : Stopped | Own;
    }
    return Stopped;
  }

  /// A count that a loop carries is bounded by any test of it that can end the loop.
  unsigned ofLoops(Expr Test) {
    unsigned Stopped = 0;
    walk(Test, [&](Expr Part) {
      if (Part.isLiteral())
        Stopped |= ofLiteral(Part, /*InLoop=*/true);
      return Part.has(NotFollowed) && !Part.isLiteral();
    });
    return Stopped;
  }

  Expr SizesFit;

private:
  unsigned ofLiteral(Expr Literal, bool InLoop) {
    const Expr Margin = Literal.operand(0);
    if (Literal.is(ExprKind::Ne0) && !InLoop && !Margin.has(GrowsWithGridOrLoop))
      return 0;
    Parts Tested;
    addOpenParts(Margin, Literal.is(ExprKind::Ge0) ? Up : Both, Tested);
    unsigned Stopped = 0;
    for (const auto &[Unknown, Moves] : Tested) {
      if (!Open.contains(Unknown)) {
        // A comparison with another value that is not followed bounds nothing.
        if (!Unknown.range().within(Range::ofUnsigned(16)))
          return 0;
        continue;
      }
      // `x >= 0` stops `x` from falling, and so does what rises with `x`.
      if (!InLoop || Unknown.has(GrowsWithGridOrLoop))
        Stopped |= ((Moves & Up) != 0 ? flipped(Open.at(Unknown)) : 0U) |
                   ((Moves & Down) != 0 ? Open.at(Unknown) : 0U);
    }
    const Expr Limit = unwrapped(Margin + Index);
    // In `for (j = i; j < n; ++j)`, the test is about `j`.
    if (Limit.has(VariesByIteration) && !Limit.has(NotFollowed) && Literal.is(ExprKind::Ge0))
      return 0;
    if (Stopped == Up && Limit.has(GrowsWithSize) && !Limit.has(Varying | NotFollowed))
      SizesFit &= le(Limit, Dimension.Hi);
    return Stopped;
  }

  Expr Index;
  Range Dimension;
  Parts Open, Done;
};

/// Where the code may bound a subscript itself.
struct SubscriptTests {
  /// The guard of the access, with the assertions that hold there.
  Expr Passed;
  /// The conditions on which the loops around it continue.
  Expr OfLoops;
};

/// As `Access::InBounds` and `Access::SizesFit`.
struct SubscriptRange {
  Expr Assumed, SizesFit;
};

SubscriptRange assumedRange(Expr Index, Range Dimension, const SubscriptTests &Tests,
                            unsigned Depth = 0) {
  const Expr Yes = Index.context().truth(true);
  SubscriptRange Found{Yes, Yes};
  for (const auto &[Choice, Coefficient] : Polynomial(Index).Terms) {
    if (!Choice.is(ExprKind::Ite) || !Choice.has(NotFollowed) || onlyWraps(Choice))
      continue;
    if (Index.context().Budgets.exceeds(Depth + 1, budget::SubscriptChoices))
      return Found;
    const Expr Rest = Index - Choice * Coefficient;
    for (const auto &[When, Arm] : {std::pair(Choice.operand(0), Choice.operand(1)),
                                    std::pair(~Choice.operand(0), Choice.operand(2))}) {
      const SubscriptRange Own = assumedRange(Rest + Arm * Coefficient, Dimension,
                                              {Tests.Passed & When, Tests.OfLoops}, Depth + 1);
      Found = {Found.Assumed & implies(When, Own.Assumed), Found.SizesFit & Own.SizesFit};
    }
    return Found;
  }
  Bounds Set(Index, Dimension);
  const unsigned Stopped = Set.always(Tests.Passed) | Set.ofLoops(Tests.OfLoops);
  return {((Stopped & Down) == 0 ? ge(Index, Dimension.Lo) : Yes) &
              ((Stopped & Up) == 0 ? le(Index, Dimension.Hi) : Yes),
          Set.SizesFit};
}

} // namespace

void assumeInnerSubscripts(Access &To, const llvm::Value *Pointer, const Frame &F,
                           const KernelInfo &Info, ValueCache &Values, GuardBuilder &Guards,
                           Kernel &Out) {
  Expr &Holds = To.InBounds;
  const auto Assume = [&](Expr Index, Int Elements) {
    if (!Index.has(NotFollowed))
      return;
    SubscriptTests Tests{To.Guard, Info.C.truth(true)};
    for (const Fact &Stated : Out.Facts)
      if (Stated.Stated && entails(To.Guard, Stated.Guard))
        Tests.Passed &= Stated.Holds;
    for (const Frame *Around = &F; Around->Source; Around = Around->Parent)
      Tests.OfLoops &= Guards.continues(*Around);
    const SubscriptRange Found = assumedRange(Index, {0, Elements - 1}, Tests);
    Holds &= Found.Assumed;
    To.SizesFit = To.SizesFit ? To.SizesFit & Found.SizesFit : Found.SizesFit;
  };
  while (const auto *Element = dyn_cast<llvm::GEPOperator>(Pointer->stripPointerCasts())) {
    Pointer = Element->getPointerOperand();
    if (const auto *I = dyn_cast<llvm::Instruction>(Element);
        I && F.around(I->getParent()).Source != Info.Control.loopOf(I->getParent()))
      break;
    const llvm::Value *Outer = Pointer;
    while (const auto *Cast = dyn_cast<llvm::AddrSpaceCastOperator>(Outer))
      Outer = Cast->getPointerOperand();
    bool Inner = llvm::isa<llvm::GEPOperator>(Outer);
    const llvm::Type *Indexed = nullptr;
    for (auto Step = llvm::gep_type_begin(Element); Step != llvm::gep_type_end(Element); ++Step) {
      const auto *Fixed = dyn_cast<llvm::ConstantInt>(Step.getOperand());
      if (Inner && !Fixed && Indexed && Indexed->isArrayTy() && Indexed->getArrayNumElements() > 1)
        Assume(Values.asSigned(Step.getOperand(), F), Indexed->getArrayNumElements());
      Inner |= Indexed || !Fixed || !Fixed->isZero();
      Indexed = Step.getIndexedType();
    }
  }
  if (!Holds.isTrue())
    Out.Assumed.insert(Assumption::InnerSubscripts);
  // No surface is so large that a coordinate runs into the next.
  if (vocabulary::opOf(*Pointer) == vocabulary::Op::SurfaceCell) {
    const auto Axis = [&](unsigned I) {
      return Values.asSigned(llvm::cast<llvm::CallInst>(Pointer)->getArgOperand(I), F);
    };
    Holds &= inRange(Axis(1), Range::ofSigned(32)) &
             (Axis(3).isConst(0) ? Info.C.truth(true) : inRange(Axis(2), Range::ofSigned(16)));
  }
}

} // namespace gpurace::frontend
