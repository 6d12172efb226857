#include "analysis/happens-before/Turns.h"

#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

/// A thread that does not exist, in another block or, for a shared cell, in the same one. A scope
/// covers it just when that scope covers all users of the cell.
Thread farthestFrom(const Event &At) {
  Thread Far = At.thread();
  Expr &Index = At.as<Access>().At.In->Where == Space::Shared ? Far.Index[0] : Far.Block[0];
  Index = Index.context().constant(-1);
  return Far;
}

} // namespace

/// The n of a write: the value that its thread last read from the cell, or the cell's first value
/// if it read none. `Fenced` gets the condition that the write releases what that read acquired.
Expr Turns::turnOf(const Event &Write, Expr *Fenced) {
  const Access &Cell = Write.as<Access>();
  const Thread Far = farthestFrom(Write);
  const bool HasStart = Cell.At.In->Where == Space::Global && Cell.At.In->Initial;
  Expr Turn = Q.C.constant(HasStart ? *Cell.At.In->Initial : 0), Passed = Q.C.truth(HasStart);
  for (const Event &Read : llvm::reverse(Atomics.readsBefore(Write))) {
    const Access &Poll = Read.as<Access>();
    if (Poll.At.In != Cell.At.In || Poll.Size != Cell.Size ||
        Read.counters().take_front(commonDepth(Poll, Cell)) !=
            Write.counters().take_front(commonDepth(Poll, Cell)))
      continue;
    const Expr Made = assuming(Write.happens(), Read.happens() & Q.Grid.sameCell(Read, Write));
    Turn = ite(Made, Read(Poll.Result), Turn);
    if (Fenced)
      Passed = ite(
          Made, Q.Grid.within(Poll.Reach, Read.thread(), Far) & Atomics.passesOn(Read, Write, Far),
          Passed);
  }
  if (Fenced)
    *Fenced = Passed & Q.Grid.within(Cell.Reach, Write.thread(), Far);
  return Turn;
}

bool Turns::isAbout(const Access &Cell) {
  const auto [Entry, New] = Known.try_emplace(&Cell, false);
  if (!New)
    return Entry->second;
  Accesses Writers = writersOf(K, Cell);
  if (Cell.At.Owner || Writers.size() > budget::CounterWriters ||
      llvm::any_of(Writers, [&](const Access *Write) {
        return Write->At.In != Cell.At.In || Write->Size != Cell.Size || Write->At.Owner;
      }))
    return false;
  llvm::erase_if(Writers, [&](const Access *Write) { return setsUp(K, *Write); });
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
    // The last writer may reset the cell for the next launch. That turn is over, so nobody takes
    // it.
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
      if (!Chained || !Q.impossible(contend(Q.Grid, A, B) & eq(turnOf(A), turnOf(B)), {A, B}))
        return false;
    }
  Q.Assumed.insert(Assumption::OffsetsFit);
  return Entry->second = Chained;
}

Expr Turns::observes(PathSearch &From, const Observation &Seen) {
  const Access &Read = Seen.Read.as<Access>();
  Expr Any = Q.C.truth(false);
  Accesses Writers = writersOf(K, Read);
  llvm::erase_if(Writers, [](const Access *Write) { return !Write->isAtomic(); });
  const Thread Far = farthestFrom(Seen.Read);
  for (const auto &[Made, Write] : Atomics.writesAfter(From, Writers))
    Any |= Made & Q.Grid.sameCell(Write, Seen.Read) & lt(turnOf(Write), Seen.Read(Read.Result)) &
           Atomics.released(From, Write, Far);
  return Any & Q.Grid.within(Read.Reach, Seen.Read.thread(), Far) & Atomics.acquired(Seen, Far);
}

} // namespace gpurace::analysis
