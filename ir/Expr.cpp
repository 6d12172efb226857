// Interning of nodes, and what each inherits from its operands.
#include "ir/Expr.h"
#include "support/Budgets.h"
#include "support/DescribeBudget.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::ir {
namespace {

constexpr unsigned MaxWeight = 1U << 20;
constexpr unsigned ValueTraits = GrowsWithSize | GrowsWithGridOrLoop | HoldsAddress;

/// Whether the node's value grows with that of an operand.
bool carriesValue(const Node &N, unsigned Operand) {
  switch (N.Kind) {
  case ExprKind::Sum:
  case ExprKind::Product:
  case ExprKind::BitXor:
  case ExprKind::BitAnd:
    return true;
  case ExprKind::Div:
    return Operand == 0;
  case ExprKind::Mod:
    return Operand == 1;
  case ExprKind::Ite:
    return Operand != 0;
  default:
    return false;
  }
}

unsigned hashOf(const Node &N) {
  uint64_t Hash = static_cast<uint64_t>(N.Kind) + (N.Sym ? N.Sym->Id * 32 : 0);
  const auto Mix = [&Hash](uint64_t Word) {
    Hash = (Hash ^ Word) * 0x9e3779b97f4a7c15;
    Hash ^= Hash >> 29;
  };
  Mix(0);
  Mix(static_cast<uint64_t>(N.Value));
  for (const Expr Operand : N.Operands)
    Mix(Operand.id());
  for (const Int Coefficient : N.Coefficients)
    Mix(static_cast<uint64_t>(Coefficient));
  return Hash >> 16;
}

} // namespace

bool Context::ByShape::isEqual(const Node *A, const Node *B) {
  if (A == B)
    return true;
  for (const Node *Special : {getEmptyKey(), getTombstoneKey()})
    if (A == Special || B == Special)
      return false;
  return A->Hash == B->Hash && A->Kind == B->Kind && A->Sym == B->Sym && A->Value == B->Value &&
         A->Operands == B->Operands && A->Coefficients == B->Coefficients;
}

Context::Context() {
  True = make(ExprKind::True, {});
  False = make(ExprKind::False, {});
  rememberNegation(True, False);
}

Expr Context::make(Node Shape) {
  if (++Work % 4096 == 0 && Watchdog)
    Watchdog();
  Shape.Hash = hashOf(Shape);
  if (const auto Found = Table.find(&Shape); Found != Table.end())
    return Expr(*Found);
  if (Nodes.size() >= budget::Expressions)
    throw LimitReached(describe(budget::Expressions));

  Shape.Owner = this;
  Shape.Id = Nodes.size();
  if (Shape.Sym) {
    Shape.Traits = Shape.Sym->Traits;
    Shape.Symbols = uint64_t{1} << (Shape.Sym->Id % 64);
  }
  if (Shape.Kind == ExprKind::Ite)
    Shape.Traits |= HasChoice;
  for (const auto [Index, Operand] : llvm::enumerate(Shape.Operands)) {
    const Node &Child = *Operand.node();
    Shape.Traits |= carriesValue(Shape, Index) ? Child.Traits : Child.Traits & ~ValueTraits;
    Shape.Symbols |= Child.Symbols;
    Shape.Weight = std::min(MaxWeight, Shape.Weight + Child.Weight);
  }
  const Node *Stored = &Nodes.emplace_back(std::move(Shape));
  Table.insert(Stored);
  return Expr(Stored);
}

Expr Context::make(ExprKind Kind, llvm::ArrayRef<Expr> Operands, Range Bounds) {
  if (Bounds.Lo == Bounds.Hi)
    return constant(Bounds.Lo);
  return make({.Bounds = Bounds, .Operands = llvm::SmallVector<Expr, 3>(Operands), .Kind = Kind});
}

Expr Context::constant(Int Value) { return make({.Value = Value, .Bounds = Range::point(Value)}); }

const Symbol &Context::declare(Symbol New) {
  New.Id = Symbols.size();
  return Symbols.emplace_back(std::move(New));
}

Expr Context::apply(const Symbol &Function, llvm::ArrayRef<Expr> Operands) {
  if (Function.Bounds.Lo == Function.Bounds.Hi)
    return constant(Function.Bounds.Lo);
  return make({.Bounds = Function.Bounds,
               .Sym = &Function,
               .Operands = llvm::SmallVector<Expr, 3>(Operands),
               .Kind = ExprKind::Apply});
}

void Context::rememberNegation(Expr A, Expr B) {
  for (const auto &[From, To] : {std::pair(A, B), std::pair(B, A)})
    if (!From.node()->Negation) {
      From.node()->Negation = To.node();
      Negated.push_back(From.node());
    }
}

Context::Scratch::Scratch(Context &Owner)
    : Owner(Owner), Nodes(Owner.Nodes.size()), Symbols(Owner.Symbols.size()),
      Negations(Owner.Negated.size()) {}

Context::Scratch::~Scratch() {
  for (; Owner.Negated.size() > Negations; Owner.Negated.pop_back())
    Owner.Negated.back()->Negation = nullptr;
  for (; Owner.Nodes.size() > Nodes; Owner.Nodes.pop_back())
    Owner.Table.erase(&Owner.Nodes.back());
  while (Owner.Symbols.size() > Symbols)
    Owner.Symbols.pop_back();
}

} // namespace gpurace::ir
