#include "ir/Leaders.h"

#include "ir/Polynomial.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::ir {
namespace {

/// Solves the conjuncts `x == v`, `x % c == v` and `x >= (the largest x)` for each of `Axes`.
/// `v` may not have any of the `Foreign` traits.
Indices solve(const Indices &Axes, Expr Guard, unsigned Foreign) {
  Indices Solved = Axes;
  for (const Expr Part : conjuncts(Guard)) {
    if (!Part.is(ExprKind::Eq0) && !Part.is(ExprKind::Ge0))
      continue;
    for (const auto &[Atom, Sign] : Polynomial(Part.operand(0)).Terms) {
      const Expr Value = Atom - Part.operand(0) * Sign;
      if (magnitude(Sign) != 1 || Value.has(Foreign) ||
          (Part.is(ExprKind::Ge0) && !Value.isConst(Sign > 0 ? Atom.range().Hi : Atom.range().Lo)))
        continue;
      for (const auto [Axis, Index] : llvm::zip(Axes, Solved))
        if (Atom == Axis || (Atom.is(ExprKind::Mod) && Atom.operand(0) == Axis && Index == Axis))
          Index = Axis - Atom + Value;
    }
  }
  return Solved;
}

} // namespace

Substitution inThread(const Geometry &Shape, const Indices &Thread) {
  Substitution There;
  for (const auto [Axis, Index] : llvm::zip(Shape.ThreadIdx, Thread))
    There.set(Axis, Index);
  return There;
}

Leaders leadersOf(const Geometry &Shape, Expr Guard) {
  Context &C = Guard.context();
  const Indices First = Shape.threadOfRank(C.constant(0));
  Leaders Found{First, solve(Shape.ThreadIdx, Guard, VariesByThread | VariesByIteration)};
  for (const auto [Fixed, Near] : llvm::zip(Found.OfBlock, Found.Nearest))
    Fixed = inThread(Shape, First)(Near);

  // Other guards on the indices alone, such as `rank / 32 == 1 && rank % 32 == 0`, are tried out.
  llvm::SmallVector<Expr, 8> Parts = conjuncts(Guard);
  llvm::erase_if(Parts, [](Expr Part) {
    return !Part.has(VariesByThread) ||
           Part.has(VariesByBlock | VariesByIteration | NotFollowed | GrowsWithSize);
  });
  const Expr Picks = allOf(C, Parts);
  const Int Threads =
      std::min<Int>(Shape.blockSize().range().Hi, Shape.Machine.Limits.BlockThreads);
  Expr Rank = inThread(Shape, Found.OfBlock)(Shape.Rank);
  if (inThread(Shape, Found.OfBlock)(Picks).isFalse())
    for (Int Each = 1; Each < Threads; ++Each)
      if (!inThread(Shape, Shape.threadOfRank(C.constant(Each)))(Picks).isFalse()) {
        Found.OfBlock = Shape.threadOfRank(Rank = C.constant(Each));
        break;
      }
  if (Found.Nearest == Shape.ThreadIdx && !Picks.isTrue())
    Found.Nearest =
        Shape.threadOfRank(Shape.Rank - Shape.lane() + mod(Rank, Shape.Machine.WarpSize));
  return Found;
}

Indices leadingBlock(const Geometry &Shape, Expr Guard) {
  return solve(Shape.BlockIdx, Guard, VariesByThread | VariesByBlock | VariesByIteration);
}

} // namespace gpurace::ir
