#include "frontend/device/lower/Forwarding.h"

#include "ir/Leaders.h"
#include "ir/Polynomial.h"
#include "support/Budgets.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

namespace gpurace::frontend {
using namespace ir;

namespace {

/// A value for each index of the thread, and for each counter of the store's own loops.
using Guess = llvm::SmallMapVector<Expr, Expr, 4>;

/// Puts in a digit of an index: all of it, `index / c` or `index % c`.
void setDigit(Guess &Writer, Expr Digit, Expr Value) {
  if (Writer.contains(Digit)) {
    Writer[Digit] = Value;
    return;
  }
  if ((!Digit.is(ExprKind::Div) && !Digit.is(ExprKind::Mod)) || !Digit.operand(1).isConst() ||
      !Writer.contains(Digit.operand(0)))
    return;
  Expr &Index = Writer[Digit.operand(0)];
  const Expr Base = Digit.operand(1), Low = mod(Index, Base);
  Index = Digit.is(ExprKind::Div) ? Value * Base + Low : Index - Low + Value;
}

/// Who would make the store at `Offset`. It reads the address as digits, the largest first.
Guess writerOf(const Geometry &Shape, const Access &Store, llvm::ArrayRef<const Loop *> Own,
               Expr Offset) {
  Guess Writer;
  const Indices Leader = leadersOf(Shape, Store.Guard).OfBlock;
  for (const auto [Index, Picked] : llvm::zip(Shape.ThreadIdx, Leader))
    if (!Index.isConst())
      Writer[Index] = Picked;
  for (const Loop *Each : Own)
    Writer[Each->Counter] = Offset * 0;
  Polynomial Digits(Store.At.Offset);
  Digits.Constant = 0;
  llvm::erase_if(Digits.Terms, [&](const Summand &Term) {
    return llvm::none_of(Writer,
                         [&](const auto &Each) { return mentions(Term.Monomial, Each.first); });
  });
  Expr Rest = Offset - (Store.At.Offset - Digits.build(Offset.context()));
  llvm::stable_sort(Digits.Terms, [](const Summand &A, const Summand &B) {
    return magnitude(A.Coefficient) > magnitude(B.Coefficient);
  });
  // A digit that counts down is read from its largest value.
  for (const auto &[Digit, Step] : Digits.Terms)
    if (Step < 0 && Digit.range().finite())
      Rest = Rest - checkedMul(Step, Digit.range().Hi);
  for (const auto &[Digit, Step] : Digits.Terms) {
    const Expr Count = div(Rest, magnitude(Step));
    setDigit(Writer, Digit,
             Step > 0 || !Digit.range().finite() ? Count : -Count + Digit.range().Hi);
    Rest = mod(Rest, magnitude(Step));
  }
  return Writer;
}

/// Whether the guard shows that a guess is the index itself, as `tid % 8 == 0` does of `tid / 8 *
/// 8`.
bool isItself(Expr Guard, Expr Guessed, Expr Index) {
  for (const Summand &Term : Polynomial(Guessed).Terms)
    if (const Expr High = Term.Monomial; High.is(ExprKind::Div) && High.operand(0) == Index)
      return entails(Guard, eq(Guessed, High * High.operand(1) + mod(Index, High.operand(1))));
  return entails(Guard, eq(Guessed, Index));
}

bool ordersAside(const Sync &S) {
  using enum Sync::Kind;
  return !llvm::is_contained({Block, Grid, Collective, Matrix, ProxyFence, MBarrierExpect,
                              CopyCommit, CopyWait, Launch, Return},
                             S.Is);
}

} // namespace

bool releasesAside(const Sync &S) { return S.Releases && ordersAside(S); }

std::optional<unsigned> lastHandOver(const Kernel &K, const Sync &Barrier, const Access &Cell) {
  std::optional<unsigned> Last;
  for (const Sync &S : K.Syncs)
    if (S.Position < Barrier.Position && ordersAside(S))
      Last = S.Position;
  for (const Access &A : K.Accesses)
    if (A.Position < Barrier.Position &&
        (A.Releases || A.Acquires || (A.Result && mayOverlap(A, Cell))))
      Last = std::max(Last.value_or(0), A.Position);
  return Last;
}

llvm::SmallVector<Forwarded, 2>
forwardStores(const Kernel &K, const Sync &Barrier, const Access &Cell,
              llvm::function_ref<std::optional<Number>(const Access &)> StoredBy) {
  const Geometry &Shape = K.Shape;
  Context &C = Cell.Size.context();
  llvm::SmallVector<const Access *, 4> Writes;
  for (const Access &A : llvm::reverse(K.Accesses))
    if (A.Writes && A.Position < Barrier.Position && mayOverlap(A, Cell) &&
        (!Barrier.In || contains(*Barrier.In, A)))
      Writes.push_back(&A);
  const std::optional<unsigned> HandedOver = lastHandOver(K, Barrier, Cell);
  llvm::SmallVector<Forwarded, 2> Found;
  for (const Access *Store : Writes) {
    const auto Around = nest(Store->In);
    const llvm::ArrayRef<const Loop *> Own =
        llvm::ArrayRef(Around).drop_front(nest(Barrier.In).size());
    // Within a loop, the order of two stores is not that of the text.
    const bool IsAlone = Own.empty() || llvm::none_of(Writes, [&](const Access *Other) {
                           return Other != Store && contains(*Own.front(), *Other);
                         });
    if (!IsAlone || HandedOver >= (Own.empty() ? Store->Position : Own.front()->Begin) ||
        Store->At.In != Cell.At.In || Store->At.Owner || Store->Size != Cell.Size ||
        std::min(Store->Alignment, Cell.Alignment) < Cell.Size.value() ||
        C.Budgets.exceeds(Found.size() + 1, budget::ForwardedStores))
      break;

    // Where the guess gives back whoever makes the store, no one else can have written the cell.
    bool IsOnlyThread = true, IsOnlyIteration = true;
    for (const auto &[Index, Value] : writerOf(Shape, *Store, Own, Store->At.Offset))
      (Index.has(VariesByThread) ? IsOnlyThread : IsOnlyIteration) &=
          isItself(Store->Guard, Value, Index);
    std::optional<Number> Stored = IsOnlyIteration ? StoredBy(*Store) : std::nullopt;
    if (!Stored || C.Budgets.exceeds(Stored->Value.weight(), budget::ForwardedSize))
      break;

    Substitution There;
    Expr Exists = C.truth(true);
    for (const auto &[Index, Value] : writerOf(Shape, *Store, Own, Cell.At.Offset)) {
      There.set(Index, Value);
      Exists &= inRange(Value, Index.range());
    }
    for (const auto [Index, Size] : llvm::zip(Shape.ThreadIdx, Shape.BlockDim))
      Exists &= lt(There(Index), Size);
    const Expr Wrote = There(Store->Guard & Barrier.Guard) &
                       eq0(recombine(There(Store->At.Offset) - Cell.At.Offset));
    Stored->Value = There(Stored->Value);
    // The reader exists, and has passed the barrier.
    const Expr When = assuming(Barrier.Guard & Shape.Legal, Exists & Wrote);
    if (!When.isFalse())
      Found.push_back({When, *Stored});
    if (When.isTrue() || !IsOnlyThread)
      break;
  }
  return Found;
}

} // namespace gpurace::frontend
