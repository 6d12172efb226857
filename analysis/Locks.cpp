// Spin locks. A cell is one when every write to it takes it, or frees it for the thread that took
// it. Two holders then come one after the other, and their fences order what they do.
#include "analysis/Signals.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

bool replaces(const Access &Write) {
  return Write.Operand &&
         llvm::is_contained({Update::Store, Update::Exchange, Update::CompareExchange},
                            Write.Atomic);
}

namespace {

bool frees(const Access &Write, Int Free) { return replaces(Write) && Write.Operand.isConst(Free); }

/// Leaves the cell taken whenever it reads it as free.
bool takes(const Access &Write, Int Free) {
  return replaces(Write) && !Write.Operand.range().contains(Free) &&
         Write.Atomic != Update::Store &&
         (Write.Atomic == Update::Exchange || Write.Expected.isConst(Free));
}

} // namespace

/// No step between the two events frees the cell that the first one took.
Expr Signals::notUnlocked(const Event &Taken, const Event &At, Int Free) {
  const Step &From = Taken.step(), &To = At.step();
  const unsigned Shared = commonDepth(From, To);
  Expr Held = Q.C.truth(From.Position < To.Position &&
                        Taken.counters().take_front(Shared) == At.counters().take_front(Shared));
  for (const Access *Write : writersOf(Taken.as<Access>())) {
    const bool InBetween = From.Position < Write->Position && Write->Position < To.Position;
    const bool Repeats = commonDepth(*Write, To) > Shared || commonDepth(*Write, From) > Shared;
    if (!frees(*Write, Free) || (!InBetween && !Repeats))
      continue;
    if (nest(Write->In).size() > Shared)
      return Q.C.truth(false);
    const Event Unlock = At.at(*Write);
    Held &= ~(Unlock.happens() & Q.Grid.sameCell(Unlock, Taken));
  }
  return Held;
}

std::optional<Int> Signals::lockOf(const Access &Cell) {
  const auto [Entry, New] = Locks.try_emplace(&Cell);
  if (!New || !replaces(Cell))
    return Entry->second;
  const llvm::SmallVector<const Access *, 4> Writers = writersOf(Cell);
  // A semaphore is taken by exchanging its 1 for 0.
  const Int Free = Cell.Expected && Cell.Expected.isConst() ? Cell.Expected.value()
                                                            : Int{Cell.Operand.isConst(0)};
  for (const Access *Write : Writers) {
    if (Write->At.In != Cell.At.In || Write->Size != Cell.Size)
      return std::nullopt;
    if (setsUp(*Write) || takes(*Write, Free))
      continue;
    if (!frees(*Write, Free))
      return std::nullopt;
    const Event Unlock = Q.First.at(*Write);
    Expr Unheld = Unlock.happens();
    for (const Event &Taken : readsBefore(Unlock)) {
      if (!takes(Taken.as<Access>(), Free))
        continue;
      Expr Held = Taken.happens() & eq(Taken(Taken.as<Access>().Result), Free) &
                  Q.Grid.sameCell(Taken, Unlock) & notUnlocked(Taken, Unlock, Free);
      // An exchange passes on what earlier holders released. A store does so only with fences.
      if (Write->Atomic == Update::Store) {
        const Thread &Any =
            Write->Reach >= Scope::Device ? Q.AnyThread.thread() : Q.SameBlockThread.thread();
        Held &= passesOn(Taken, Unlock, Any);
      }
      Unheld &= ~Held;
    }
    if (!Q.impossible(Unheld, Unlock))
      return std::nullopt;
  }
  return Entry->second = Free;
}

/// The first step after `From` that frees the lock releases what came before.
Expr Signals::unlocksSafely(const Event &From, const Event &Taken, const Thread &To) {
  const Int Free = *lockOf(Taken.as<Access>());
  std::vector<const Step *> Unlocks;
  llvm::copy_if(writersOf(Taken.as<Access>()), std::back_inserter(Unlocks),
                [Free](const Access *Write) { return frees(*Write, Free); });
  Expr Any = Q.C.truth(false);
  for (const Event &Unlock : following(K, From, Unlocks))
    Any |= Unlock.happens() & Q.Grid.sameCell(Unlock, Taken) & notUnlocked(Taken, Unlock, Free) &
           Q.Grid.within(Unlock.as<Access>().Reach, Unlock.thread(), To) &
           released(From, Unlock, To, 0);
  return Any;
}

llvm::SmallVector<Signals::Hold, 2> Signals::holds(const Event &At, const Thread &Against,
                                                   bool Lenient) {
  llvm::SmallVector<Hold, 2> Found;
  for (const Observation &Seen : observations(At, Lenient)) {
    const Access &Take = Seen.Read.as<Access>();
    const std::optional<Int> Free = lockOf(Take);
    if (!Free || !takes(Take, *Free))
      continue;
    Expr Freed = Q.C.truth(false);
    for (const auto &[When, Next] : Groups.relays(At, true))
      if (Next.thread() == Seen.Read.thread())
        Freed |= When & unlocksSafely(Next, Seen.Read, Against);
    const Expr When = Seen.When & eq(Seen.Read(Take.Result), *Free) & Freed &
                      Q.Grid.within(Take.Reach, Seen.Read.thread(), Against) &
                      acquired(Seen, Against);
    if (!When.isFalse())
      Found.push_back({When, Seen.Read});
  }
  return Found;
}

Expr Signals::exclude(const Event &A, const Event &B, bool LenientA, bool LenientB) {
  Expr Any = Q.C.truth(false);
  const llvm::SmallVector<Hold, 2> Own = holds(A, B.thread(), LenientA);
  if (Own.empty())
    return Any;
  for (const Hold &Second : holds(B, A.thread(), LenientB))
    for (const Hold &First : Own)
      Any |= First.When & Second.When & Q.Grid.sameCell(First.Taken, Second.Taken) &
             ~Q.Grid.sameThread(First.Taken.thread(), Second.Taken.thread());
  return Any;
}

bool Signals::neverWritten(const Access &Cell, Int Value) {
  // The questions below can lead back here, and then get no help.
  const auto [Entry, New] = Unwritten.try_emplace({&Cell, Value}, false);
  if (!New)
    return Entry->second;
  return Entry->second = llvm::all_of(writersOf(Cell), [&](const Access *Write) {
           const Event Now = Q.First.at(*Write);
           return setsUp(*Write) ||
                  (Write->At.In == Cell.At.In && Write->Size == Cell.Size && replaces(*Write) &&
                   Q.impossible(Now.happens() & eq(Write->Operand, Value), Now));
         });
}

Expr Signals::relateClaims(const Event &A, const Event &B) {
  const Access &X = A.as<Access>(), &Y = B.as<Access>();
  Expr Holds = Q.C.truth(true);
  // One that only looks puts back what it found.
  const auto Claims = [](const Access &Each) {
    return replaces(Each) && Each.Operand != Each.Expected;
  };
  if (!Claims(X) || !Claims(Y) || X.At.In->Untraced || X.At.In != Y.At.In || X.Size != Y.Size ||
      X.Expected != Y.Expected || (X.Expected && !X.Expected.isConst()))
    return Holds;
  // An exchange does not say which value stands for a free cell, so the usual ones are tried.
  using Values = llvm::SmallVector<Int, 2>;
  for (const Int Free : X.Expected ? Values{X.Expected.value()} : Values{0, -1})
    if (neverWritten(X, Free))
      Holds &= ~(areRivals(A, B) & eq(A(X.Result), Free) & eq(B(Y.Result), Free));
  return Holds;
}

} // namespace gpurace::analysis
