#include "ir/Rewrite.h"

#include "ir/Polynomial.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::ir {

/// The same operation on other operands, simplified.
static Expr rebuild(Expr A, llvm::ArrayRef<Expr> Operands) {
  Context &C = A.context();
  switch (A.kind()) {
  case ExprKind::Const:
  case ExprKind::True:
  case ExprKind::False:
    return A;
  case ExprKind::Sum: {
    Polynomial Sum;
    Sum.Constant = A.value();
    for (const auto [Operand, Coefficient] : llvm::zip(Operands, A.node()->Coefficients))
      Sum.add(Operand, Coefficient);
    return Sum.build(C);
  }
  case ExprKind::Product: {
    Expr Product = Operands.front();
    for (const Expr Factor : Operands.drop_front())
      Product = Product * Factor;
    return Product;
  }
  case ExprKind::Apply:
    return C.apply(A.symbol(), Operands);
  case ExprKind::Div:
    return div(Operands[0], Operands[1]);
  case ExprKind::Mod:
    return mod(Operands[0], Operands[1]);
  case ExprKind::Ite:
    return ite(Operands[0], Operands[1], Operands[2]);
  case ExprKind::BitAnd:
    return bitAnd(Operands[0], Operands[1]);
  case ExprKind::BitXor:
    return bitXor(Operands[0], Operands[1]);
  case ExprKind::Popcount:
    return popcount(Operands[0]);
  case ExprKind::Ge0:
    return ge0(Operands[0]);
  case ExprKind::Eq0:
    return eq0(Operands[0]);
  case ExprKind::Ne0:
    return ~eq0(Operands[0]);
  case ExprKind::And:
    return allOf(C, Operands);
  case ExprKind::Or:
    return anyOf(C, Operands);
  }
  llvm_unreachable("every kind is listed");
}

Expr mapOperands(Expr A, llvm::function_ref<Expr(Expr)> Change) {
  llvm::SmallVector<Expr, 8> Operands;
  for (const Expr Operand : A.operands()) {
    const Expr Changed = Change(Operand);
    if (Operands.empty() && A.is(ExprKind::Ite) && (Changed.isTrue() || Changed.isFalse()))
      return Change(A.operand(Changed.isTrue() ? 1 : 2));
    Operands.push_back(Changed);
  }
  return llvm::equal(Operands, A.operands()) ? A : rebuild(A, Operands);
}

void walk(llvm::ArrayRef<Expr> Roots, llvm::function_ref<bool(Expr)> Enter) {
  llvm::SmallDenseSet<Expr, 32> Seen;
  llvm::SmallVector<Expr, 32> Pending(llvm::reverse(Roots));
  while (!Pending.empty()) {
    const Expr Next = Pending.pop_back_val();
    if (Seen.insert(Next).second && Enter(Next))
      llvm::append_range(Pending, llvm::reverse(Next.operands()));
  }
}

llvm::SmallVector<Expr, 8> variablesIn(llvm::ArrayRef<Expr> Roots) {
  llvm::SmallVector<Expr, 8> Found;
  walk(Roots, [&](Expr Part) {
    if (Part.isVariable())
      Found.push_back(Part);
    return true;
  });
  return Found;
}

bool mentions(Expr A, Expr Part) {
  const uint64_t Needed = Part.node()->Symbols;
  bool Found = false;
  walk(A, [&](Expr Inner) {
    Found |= Inner == Part;
    return !Found && older(Part, Inner) && (Needed & ~Inner.node()->Symbols) == 0;
  });
  return Found;
}

void Substitution::set(Expr From, Expr To) {
  if (From == To || From.isConst())
    return;
  Done[From] = To;
  Symbols |= From.node()->Symbols;
}

Expr Substitution::operator()(Expr A) {
  if ((A.node()->Symbols & Symbols) == 0)
    return A;
  if (const Expr Known = Done.lookup(A))
    return Known;
  const Expr Changed = mapOperands(A, [this](Expr Operand) { return (*this)(Operand); });
  return Done[A] = Changed;
}

Expr Assuming::inside(Expr A) {
  return mapOperands(A, [this](Expr Operand) { return (*this)(Operand); });
}

Expr Assuming::operator()(Expr A) {
  if (!A.isBool() && !A.has(HasChoice))
    return A;
  if (const Expr Earlier = Done.lookup(A))
    return Earlier;
  const auto Settled = [this](Expr Part) {
    const std::optional<bool> Answer = Part.isBool() ? decidedBy(Known, Part) : std::nullopt;
    return Answer ? Part.context().truth(*Answer) : Part;
  };
  Expr Result = Settled(A);
  if (Result == A)
    if (Result = inside(A); Result != A)
      Result = Settled(Result);
  return Done[A] = Result;
}

Int evaluate(Expr A, const Model &Values) {
  Context &C = A.context();
  Substitution Fixed;
  walk(A, [&](Expr Part) {
    if (!Part.is(ExprKind::Apply))
      return true;
    const auto Found = Values.find(Part);
    Fixed.set(Part, C.constant(Found != Values.end()
                                   ? Found->second
                                   : std::clamp<Int>(0, Part.range().Lo, Part.range().Hi)));
    return false;
  });
  const Expr Value = Fixed(A);
  return Value.isBool() ? Value.isTrue() : Value.value();
}

} // namespace gpurace::ir
