// Cells that only grow: their tickets differ, and who sees the full count has seen every addition.
#include "analysis/Signals.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

constexpr size_t MaxRoundSites = 4;

} // namespace

Expr gainOf(const Access &Atomic) {
  if (Atomic.Atomic == Update::WrappingIncrement)
    return Atomic.Guard.context().constant(1);
  return Atomic.Atomic == Update::Add ? Atomic.Operand : Expr();
}

/// The most that any one cell gains when each thread that can reach it makes one of the additions.
Expr Signals::gainedOnce(llvm::ArrayRef<const Access *> Additions) {
  Expr Count = gainOf(*Additions.front());
  if (!Count.isConst() || llvm::any_of(Additions, [&](auto *A) { return gainOf(*A) != Count; }))
    return {};
  const Thread &A = Ask.First.thread(), &B = Ask.Stranger.thread();
  const auto Possible = [&](Expr Placed) {
    for (const Access *X : Additions)
      for (const Access *Y : Additions)
        if (const Moment Own = Ask.First.at(*X), Other = Ask.Stranger.at(*Y); !Ask.impossible(
                Own.happens() & Other.happens() & Ask.Grid.sameCell(Own, Other) & Placed,
                {Own, Other}))
          return true;
    return false;
  };
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    if (Possible(~eq(A.Block[Axis], B.Block[Axis])))
      Count = Count * K.Shape.GridDim[Axis];
    if (Possible(Ask.Grid.sameBlock(A, B) & ~eq(A.Index[Axis], B.Index[Axis])))
      Count = Count * K.Shape.BlockDim[Axis];
  }
  return Count;
}

/// That the cell had gained this much since the launch, with what the read itself adds.
Expr Signals::sawGain(const Observation &Seen, Expr Gain) {
  const Access &Read = Seen.Read.as<Access>();
  const Expr Own = Read.Writes ? gainOf(Read) : Ask.C.constant(0);
  if (!Gain || !Own || Read.At.In->Where != Space::Global || !Read.At.In->Initial)
    return Ask.C.truth(false);
  // The cell is read as signed, and compared as either.
  const Expr Value = Seen.Read(Read.Result);
  return ge(ite(ge0(Value), Value, Value + power2(8 * Read.Alignment)) + Seen.Read(Own),
            Gain + *Read.At.In->Initial);
}

/// That an access to the cell is made with no earlier sight of that gain.
Expr Signals::unseenGain(const Moment &At, Expr Gain) {
  Expr Early = At.happens();
  for (const Observation &Seen : observations(At, false))
    if (mayOverlap(Seen.Read.as<Access>(), At.as<Access>()))
      Early &= ~(Seen.When & Ask.Grid.sameCell(Seen.Read, At) & sawGain(Seen, Gain));
  return Early;
}

/// A barrier of the grid that is built from a counter. When the count first reaches that of n
/// rounds, no thread has added more than n times, so each has added just n times.
void Signals::findRounds(Counter &Cell) {
  if (Cell.Additions.empty() || Cell.Additions.size() > MaxRoundSites || !Cell.Resets.empty() ||
      (Cell.Additions.size() == 1 && !Cell.Additions.front()->In))
    return;
  const Expr Offset = Cell.Additions.front()->At.Offset;
  for (const Access *Each : Cell.Additions) {
    // A thread's additions are counted together, so they must all be to one cell.
    if (Each->At.Offset != Offset || Offset.has(VariesByIteration) || !Each->At.Path.empty() ||
        Each->Atomic != Update::Add)
      return;
    Cell.Rounds.add(*Each, Ask.C.truth(true));
  }
  const Moment Last = Ask.First.at(*Cell.Additions.back());
  const Expr Each = observations(Last, false).empty() ? Expr() : gainedOnce(Cell.Additions);
  if (Each && llvm::all_of(Cell.Additions, [&](const Access *Addition) {
        const Moment Now = Ask.First.at(*Addition);
        const Expr Done = Cell.Rounds.before(Now);
        return Done &&
               Ask.impossible(ge(Done, 1) & unseenGain(Now, Each * assuming(Now.happens(), Done)),
                              Now);
      }))
    Cell.PerRound = Each;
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
    const Expr Most = Found.Total && !Write->In ? gainedOnce(Write) : Expr();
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
    Found.ResetsLast = Found.ResetsLast && Ask.impossible(unseenGain(Now, Found.Total), Now);
  }
  findRounds(Found);
  return &(*Entry->second = Found);
}

Expr Signals::byCounter(const Moment &Earlier, const Observation &Seen) {
  const Counter *Cell = counterOf(Seen.Read.as<Access>());
  Expr Any = Ask.C.truth(false);
  if (!Cell || !Cell->ResetsLast || (!Cell->Total && !Cell->PerRound))
    return Any;
  for (const Moment &Write : writesAfter(Earlier, Cell->Additions)) {
    Expr Needed = Cell->Total;
    if (Cell->PerRound)
      Needed = Cell->PerRound * (assuming(Write.happens(), Cell->Rounds.before(Write)) + 1);
    Any |= Write.happens() & Ask.Grid.sameCell(Write, Seen.Read) &
           ge(Write(gainOf(Write.as<Access>())), 1) & handedOver(Earlier, Write, Seen, 0) &
           sawGain(Seen, Needed);
  }
  return Any;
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
