#include "frontend/lower/Subscripts.h"

#include "ir/Polynomial.h"
#include "ir/Rewrite.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::frontend {
using namespace ir;

namespace {

constexpr unsigned MaxChoiceDepth = 4;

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

using Parts = llvm::SmallDenseMap<Expr, unsigned, 4>;

/// Finds the unknowns that can take a value anywhere, each with the way that the value moves when
/// it rises. One behind a mask or a remainder cannot.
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

/// The directions in which a guard stops the index. A comparison with another value that is not
/// followed bounds nothing.
unsigned boundedBy(Expr Guard, const Parts &Index) {
  unsigned Stopped = 0;
  walk(Guard, [&](Expr Part) {
    if (!Part.isLiteral())
      return Part.has(NotFollowed);
    Parts Tested;
    if (!Part.is(ExprKind::Ne0))
      addOpenParts(Part.operand(0), Part.is(ExprKind::Eq0) ? Both : Up, Tested);
    if (llvm::all_of(Tested, [&](const auto &Each) { return Index.contains(Each.first); }))
      // `x >= 0` stops `x` from falling, and so does what rises with `x`.
      for (const auto &[Unknown, Moves] : Tested)
        Stopped |= ((Moves & Up) != 0 ? flipped(Index.at(Unknown)) : 0U) |
                   ((Moves & Down) != 0 ? Index.at(Unknown) : 0U);
    return false;
  });
  return Stopped;
}

Expr assumedInRange(Expr Index, Range Dimension, Expr Guard, unsigned Depth) {
  Expr Holds = Index.context().truth(true);
  for (const auto &[Choice, Coefficient] : Polynomial(Index).Terms) {
    if (!Choice.is(ExprKind::Ite) || !Choice.has(NotFollowed) || onlyWraps(Choice))
      continue;
    if (Depth == MaxChoiceDepth)
      return Holds;
    const Expr Rest = Index - Choice * Coefficient;
    for (const auto &[When, Arm] : {std::pair(Choice.operand(0), Choice.operand(1)),
                                    std::pair(~Choice.operand(0), Choice.operand(2))})
      Holds &= implies(
          When, assumedInRange(Rest + Arm * Coefficient, Dimension, Guard & When, Depth + 1));
    return Holds;
  }
  Parts Open;
  addOpenParts(Index, Up, Open);
  const unsigned Stopped = Open.empty() ? Both : boundedBy(Guard, Open);
  if ((Stopped & Down) == 0)
    Holds &= ge(Index, Dimension.Lo);
  if ((Stopped & Up) == 0)
    Holds &= le(Index, Dimension.Hi);
  return Holds;
}

} // namespace

Expr assumedInRange(Expr Index, Range Dimension, Expr Guard) {
  return assumedInRange(Index, Dimension, Guard, 0);
}

} // namespace gpurace::frontend
