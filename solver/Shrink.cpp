#include "solver/Shrink.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace gpurace::solver {
using namespace ir;

namespace {

/// A thread index or a byte is small whatever its value.
constexpr Int MaxSmallRange = 1024;
/// Leaves a pointer room to be aligned and not null.
constexpr Int AddressRoom = 8192;

} // namespace

const Symbol &Shrinking::narrowed(const Symbol &Wide, Context &C) {
  if (Limit == Infinity || Wide.Bounds.Hi - Wide.Bounds.Lo <= MaxSmallRange)
    return Wide; // NOLINT(bugprone-return-const-ref-from-parameter): the context owns it.
  const Symbol *&Narrow = Symbols[&Wide];
  if (!Narrow) {
    const Int Centre = std::clamp<Int>(0, Wide.Bounds.Lo, Wide.Bounds.Hi);
    const Int Room = Limit + ((Wide.Traits & HoldsAddress) != 0 ? AddressRoom : 0);
    Symbol Copy = Wide;
    Copy.Bounds = Wide.Bounds.meet({Centre - Room, Centre + Room});
    Narrow = &C.declare(std::move(Copy));
  }
  return *Narrow;
}

Expr Shrinking::operator()(Expr A) {
  if (const Expr Known = Done.lookup(A))
    return Known;
  const auto Inner = [this](Expr Operand) { return (*this)(Operand); };
  Context &C = A.context();
  const Expr Small = A.is(ExprKind::Apply) ? C.apply(narrowed(A.symbol(), C),
                                                     llvm::map_to_vector(A.operands(), Inner))
                                           : mapOperands(A, Inner);
  return Done[A] = Small;
}

Model Shrinking::restore(const Model &Small) const {
  Model Values;
  for (const auto &[Wide, Narrow] : Done)
    if (Wide.is(ExprKind::Apply))
      Values[Wide] = Small.contains(Narrow)
                         ? Small.at(Narrow)
                         : std::clamp<Int>(0, Narrow.range().Lo, Narrow.range().Hi);
  return Values;
}

} // namespace gpurace::solver
