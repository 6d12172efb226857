// Cells that say whose turn it is, as in a ticket lock or between the slices of a split sum.
//
// A cell is one when each write follows a read of some turn and names the next, and no two writes
// follow the same turn. The cell then counts up, each writer has acquired from the one before, and
// whoever reads a turn comes after the writers of all earlier ones.
#include "analysis/Signals.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

constexpr size_t MaxWriters = 4;

/// A thread that only a scope which takes in all users of the cell can reach.
Thread farthestFrom(const Event &At) {
  Thread Far = At.thread();
  Expr &Index = At.as<Access>().At.In->Where == Space::Shared ? Far.Index[0] : Far.Block[0];
  Index = Index.context().constant(-1);
  return Far;
}

} // namespace

/// The value that the writer last read. With no read it is the first turn. `Fenced` gets the
/// condition that the write releases what the read acquired, or that the first turn is known.
Expr Signals::turnOf(const Event &Write, Expr *Fenced) {
  const Access &Cell = Write.as<Access>();
  const Thread Far = farthestFrom(Write);
  const bool Known = Cell.At.In->Where == Space::Global && Cell.At.In->Initial;
  Expr Turn = Q.C.constant(Known ? *Cell.At.In->Initial : 0), Passed = Q.C.truth(Known);
  for (const Event &Read : llvm::reverse(readsBefore(Write))) {
    const Access &Poll = Read.as<Access>();
    if (Poll.At.In != Cell.At.In || Poll.Size != Cell.Size ||
        Read.counters().take_front(commonDepth(Poll, Cell)) !=
            Write.counters().take_front(commonDepth(Poll, Cell)))
      continue;
    const Expr Made = assuming(Write.happens(), Read.happens() & Q.Grid.sameCell(Read, Write));
    Turn = ite(Made, Read(Poll.Result), Turn);
    if (Fenced)
      Passed = ite(Made, Q.Grid.within(Poll.Reach, Read.thread(), Far) & passesOn(Read, Write, Far),
                   Passed);
  }
  if (Fenced)
    *Fenced = Passed & Q.Grid.within(Cell.Reach, Write.thread(), Far);
  return Turn;
}

bool Signals::takesTurns(const Access &Cell) {
  const auto [Entry, New] = Turns.try_emplace(&Cell, false);
  if (!New)
    return Entry->second;
  llvm::SmallVector<const Access *, 4> Writers = writersOf(Cell);
  if (Writers.size() > MaxWriters || llvm::any_of(Writers, [&](const Access *Write) {
        return Write->At.In != Cell.At.In || Write->Size != Cell.Size || Write->At.Owner;
      }))
    return false;
  llvm::erase_if(Writers, [&](const Access *Write) { return setsUp(*Write); });
  bool Chained = false;
  for (const Access *Write : Writers) {
    const Event Now = Q.First.at(*Write);
    const bool Replaces = Write->Atomic == Update::Store || Write->Atomic == Update::Exchange;
    if (!Write->Operand ||
        (!Replaces && (Write->Atomic != Update::Add || !Write->Operand.isConst(1))))
      return false;
    Expr Right;
    const Expr Turn = turnOf(Now, &Right);
    Chained |= !Turn.isConst();
    // The last one may put the first turn back, which has been taken.
    if (const std::optional<Int> First = Cell.At.In->Initial; Replaces)
      Right &= eq(Write->Operand, Turn + 1) |
               (First && Cell.At.In->Where == Space::Global ? eq(Write->Operand, *First)
                                                            : Q.C.truth(false));
    if (!Q.impossible(Now.happens() & ~Right, Now))
      return false;
  }
  for (const Access *X : Writers)
    for (const Access *Y : Writers) {
      const Event A = Q.First.at(*X), B = Q.AnyThread.at(*Y);
      if (!Chained || !Q.impossible(areRivals(A, B) & eq(turnOf(A), turnOf(B)), {A, B}))
        return false;
    }
  Q.Assumed.insert(Assumption::OffsetsFit);
  return Entry->second = Chained;
}

Expr Signals::byTurn(const Event &Earlier, const Observation &Seen) {
  const Access &Read = Seen.Read.as<Access>();
  Expr Any = Q.C.truth(false);
  if (Read.At.Owner || !takesTurns(Read))
    return Any;
  llvm::SmallVector<const Access *, 4> Writers = writersOf(Read);
  llvm::erase_if(Writers, [](const Access *Write) { return !Write->isAtomic(); });
  const Thread Far = farthestFrom(Seen.Read);
  for (const Event &Write : writesAfter(Earlier, Writers))
    Any |= Write.happens() & Q.Grid.sameCell(Write, Seen.Read) &
           lt(turnOf(Write), Seen.Read(Read.Result)) & released(Earlier, Write, Far, 0);
  return Any & Q.Grid.within(Read.Reach, Seen.Read.thread(), Far) & acquired(Seen, Far);
}

} // namespace gpurace::analysis
