// Cells that only grow: their tickets differ, and who sees the full count has seen every addition.
#include "analysis/Signals.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

Expr gainOf(const Access &Atomic) {
  if (Atomic.Atomic == Update::WrappingIncrement)
    return Atomic.Guard.context().constant(1);
  return Atomic.Atomic == Update::Add ? Atomic.Operand : Expr();
}

/// By all threads, to any one cell.
Expr Signals::mostGained(const Access &Addition) {
  const Geometry &Shape = K.Shape;
  const Expr Gain = gainOf(Addition);
  if (Addition.In || !Gain.isConst())
    return {};
  const Moment Own = Ask.First.at(Addition), Other = Ask.Stranger.at(Addition);
  const Expr Both = Own.happens() & Other.happens() & Ask.Grid.sameCell(Own, Other);
  const Thread &A = Own.thread(), &B = Other.thread();
  Expr Count = Gain;
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    if (!Ask.impossible(Both & ~eq(A.Block[Axis], B.Block[Axis]), {Own, Other}))
      Count = Count * Shape.GridDim[Axis];
    if (!Ask.impossible(Both & Ask.Grid.sameBlock(A, B) & ~eq(A.Index[Axis], B.Index[Axis]),
                        {Own, Other}))
      Count = Count * Shape.BlockDim[Axis];
  }
  return Count;
}

Expr Signals::sawAll(const Observation &Seen, const Counter &Cell) {
  const Access &Read = Seen.Read.as<Access>();
  const Expr Own = Read.Writes ? gainOf(Read) : Ask.C.constant(0);
  if (!Cell.Total || !Own || Read.At.In->Where != Space::Global || !Read.At.In->Initial)
    return Ask.C.truth(false);
  // The cell is read as signed, and compared as either.
  const Expr Value = Seen.Read(Read.Result);
  return ge(ite(ge0(Value), Value, Value + power2(8 * Read.Alignment)) + Seen.Read(Own),
            Cell.Total + *Read.At.In->Initial);
}

const Signals::Counter *Signals::counterOf(const Access &Cell) {
  const auto [Entry, New] = Counters.try_emplace(&Cell);
  if (!New)
    return Entry->second ? &*Entry->second : nullptr;
  Counter Found{.Total = Ask.C.constant(0)};
  for (const Access *Write : writersOf(Cell)) {
    if (Write->At.In != Cell.At.In)
      return nullptr;
    const Moment Now = Ask.First.at(*Write);
    const Expr Gain = gainOf(*Write);
    if (!Gain || Write->Size != Cell.Size) {
      Found.Resets.push_back(Write);
      continue;
    }
    if (!Ask.impossible(Now.happens() & lt(Gain, 0), Now))
      return nullptr;
    Found.Additions.push_back(Write);
    const Expr Most = Found.Total ? mostGained(*Write) : Expr();
    Found.Total = Most ? Found.Total + Most : Most;
  }
  for (const Access *Write : Found.Additions) {
    const Moment Now = Ask.First.at(*Write);
    const Expr Limit = Write->Operand;
    // `atomicInc` starts over after its limit, which is unsigned.
    if (Write->Atomic == Update::WrappingIncrement && !Limit.isConst(-1) &&
        (!Found.Total || Cell.At.In->Initial != 0 || Cell.At.In->Where != Space::Global ||
         !Ask.impossible(Now.happens() & ge0(Limit) & lt(Limit + 1, Found.Total), Now)))
      return nullptr;
  }
  // The first reset is checked while there has been none, so it may lean on the counter.
  Entry->second = Found;
  for (const Access *Reset : Found.Resets) {
    const Moment Now = Ask.First.at(*Reset);
    Expr Early = Now.happens();
    for (const Observation &Seen : observations(Now, false))
      if (mayOverlap(Seen.Read.as<Access>(), Cell))
        Early &= ~(Seen.When & Ask.Grid.sameCell(Seen.Read, Now) & sawAll(Seen, Found));
    Found.ResetsLast = Found.ResetsLast && Ask.impossible(Early, Now);
  }
  return &(*Entry->second = Found);
}

Expr Signals::byCounter(const Moment &Earlier, const Observation &Seen) {
  const Counter *Cell = counterOf(Seen.Read.as<Access>());
  Expr Any = Ask.C.truth(false);
  if (!Cell || !Cell->ResetsLast || !Cell->Total)
    return Any;
  for (const Access *Addition : Cell->Additions)
    for (const auto &[When, At] : Groups.relays(Earlier, true)) {
      const Moment Write = At.at(*Addition);
      Any |= Write.happens() & Ask.Grid.sameCell(Write, Seen.Read) &
             ge(Write(gainOf(*Addition)), 1) & handedOver(Earlier, Write, Seen, 0);
    }
  return Any & sawAll(Seen, *Cell);
}

Expr Signals::relateTickets(const Moment &A, const Moment &B) {
  const Access &X = A.as<Access>(), &Y = B.as<Access>();
  const Expr Yes = Ask.C.truth(true);
  if (!gainOf(X) || !gainOf(Y) || X.At.In->Untraced || !mayOverlap(X, Y) || X.Size != Y.Size)
    return Yes;
  const Counter *Cell = counterOf(X);
  if (!Cell)
    return Yes;
  Expr Related = A.happens() & B.happens() & Ask.Grid.sameCell(A, B) &
                 Ask.Grid.within(std::min(X.Reach, Y.Reach), A.thread(), B.thread()) &
                 ~(Ask.Grid.sameThread(A.thread(), B.thread()) & sameInstance(A, B));
  // A plain store that is not on one side of both additions races with one of them.
  for (const Access *Reset : Cell->Resets) {
    if (Cell->ResetsLast)
      break;
    const unsigned Depth = commonDepth(*Reset, X);
    if (Reset->isAtomic() || Depth != commonDepth(*Reset, Y) ||
        (Reset->Position < X.Position) != (Reset->Position < Y.Position) ||
        (X.At.In->Where != Space::Shared && !Fences.empty()))
      return Yes;
    for (unsigned Level = 0; Level < Depth; ++Level)
      Related &= eq(A.counters()[Level], B.counters()[Level]);
  }
  if (X.Atomic == Update::WrappingIncrement || !Cell->Resets.empty())
    Ask.Assumed.insert(Assumption::CountersStartClear);
  Ask.Assumed.insert(Assumption::OffsetsFit);
  const Expr First = A(X.Result), Second = B(Y.Result);
  return implies(Related, le(First + A(gainOf(X)), Second) | le(Second + B(gainOf(Y)), First));
}

} // namespace gpurace::analysis
