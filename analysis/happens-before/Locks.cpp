#include "analysis/happens-before/Locks.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

bool frees(const Access &Write, Int Free) { return replaces(Write) && Write.Operand.isConst(Free); }

/// Leaves the cell taken whenever it reads it as free.
bool takes(const Access &Write, Int Free) {
  return replaces(Write) && !Write.Operand.range().contains(Free) &&
         Write.Atomic != Update::Store &&
         (Write.Atomic == Update::Exchange || Write.Expected.isConst(Free));
}

} // namespace

Locks::Locks(Queries &Q, ReleaseAcquire &Atomics) : Q(Q), K(Q.K), Atomics(Atomics) {
  Accesses Exchanges;
  for (const Step *Read : Atomics.reads())
    if (const auto *Each = static_cast<const Access *>(Read); replaces(*Each))
      Exchanges.push_back(Each);
  for (const Access *Each : Exchanges)
    findClaims(*Each);
  for (const Access *Each : Exchanges)
    if (const std::optional<Int> Free = lockOf(*Each); Free && takes(*Each, *Free))
      FreeValues[Each] = *Free;
  for (const Access &Write : K.Accesses)
    if (llvm::any_of(FreeValues, [&](const auto &Lock) {
          return frees(Write, Lock.second) &&
                 mayOverlap(Write, *static_cast<const Access *>(Lock.first));
        }))
      Unlocks.push_back(&Write);
}

/// For `if (atomicCAS(&slot[i], -1, key) == -1)`: if nothing stores -1, one thread wins each slot.
void Locks::findClaims(const Access &Exchange) {
  // One that only looks puts back what it found.
  if (Exchange.Operand == Exchange.Expected || (Exchange.Expected && !Exchange.Expected.isConst()))
    return;
  // An exchange does not say which value stands for a free cell, so the usual ones are tried.
  using Values = llvm::SmallVector<Int, 2>;
  for (const Int Free : Exchange.Expected ? Values{Exchange.Expected.value()} : Values{0, -1})
    if (llvm::all_of(writersOf(K, Exchange), [&](const Access *Write) {
          const Event Now = Q.First.at(*Write);
          return setsUp(K, *Write) ||
                 (Write->At.In == Exchange.At.In && Write->Size == Exchange.Size &&
                  replaces(*Write) && Q.impossible(Now.happens() & eq(Write->Operand, Free), Now));
        }))
      Q.Results.addClaim(Exchange, Free);
}

/// No step between the two events frees the cell that the first one took.
Expr Locks::notUnlocked(const Event &Taken, const Event &At, Int Free) {
  const Step &From = Taken.step(), &To = At.step();
  const unsigned Shared = commonDepth(From, To);
  Expr Held = Q.C.truth(From.Position < To.Position &&
                        Taken.counters().take_front(Shared) == At.counters().take_front(Shared));
  for (const Access *Write : writersOf(K, Taken.as<Access>())) {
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

std::optional<Int> Locks::lockOf(const Access &Cell) {
  const Accesses Writers = writersOf(K, Cell);
  // A semaphore is taken by exchanging its 1 for 0.
  const Int Free = Cell.Expected && Cell.Expected.isConst() ? Cell.Expected.value()
                                                            : Int{Cell.Operand.isConst(0)};
  for (const Access *Write : Writers) {
    if (Write->At.In != Cell.At.In || Write->Size != Cell.Size)
      return std::nullopt;
    if (setsUp(K, *Write) || takes(*Write, Free))
      continue;
    if (!frees(*Write, Free))
      return std::nullopt;
    const Event Unlock = Q.First.at(*Write);
    Expr Unheld = Unlock.happens();
    for (const Event &Taken : Atomics.readsBefore(Unlock)) {
      if (!takes(Taken.as<Access>(), Free))
        continue;
      Expr Held = Taken.happens() & eq(Taken(Taken.as<Access>().Result), Free) &
                  Q.Grid.sameCell(Taken, Unlock) & notUnlocked(Taken, Unlock, Free);
      // An exchange passes on what earlier holders released. A store does so only with fences.
      if (Write->Atomic == Update::Store) {
        const Thread &Any =
            Write->Reach >= Scope::Device ? Q.AnyThread.thread() : Q.SameBlockThread.thread();
        Held &= Atomics.passesOn(Taken, Unlock, Any);
      }
      Unheld &= ~Held;
    }
    if (!Q.impossible(Unheld, Unlock))
      return std::nullopt;
  }
  return Free;
}

/// That a step takes a lock, and the first one that frees it again releases the search's origin.
Expr Locks::heldFrom(const Event &Taken, PathSearch &Inside, const Thread &Against) {
  const Access &Take = Taken.as<Access>();
  const Int Free = FreeValues.at(&Take);
  Expr Freed = Q.C.truth(false);
  for (const auto &[Made, Unlock] : Atomics.writesAfter(Inside, Unlocks))
    if (const Access &Write = Unlock.as<Access>();
        Unlock.thread() == Taken.thread() && frees(Write, Free) && mayOverlap(Write, Take))
      Freed |= Made & Q.Grid.sameCell(Unlock, Taken) & notUnlocked(Taken, Unlock, Free) &
               Q.Grid.within(Write.Reach, Unlock.thread(), Against) &
               Atomics.released(Inside, Unlock, Against);
  return Freed & Taken.happens() & eq(Taken(Take.Result), Free) &
         Q.Grid.within(Take.Reach, Taken.thread(), Against);
}

llvm::SmallVector<Locks::Hold, 2> Locks::holds(PathSearch &Inside, const Event &Other) {
  llvm::SmallVector<Hold, 2> Found;
  const auto Add = [&](const Event &Taken, const auto &Acquired) {
    if (FreeValues.contains(&Taken.step()))
      Found.push_back({Taken, [this, &Inside, Taken, Acquired](const Thread &Against) {
                         const Expr Held = heldFrom(Taken, Inside, Against);
                         return Held.isFalse() ? Held : Held & Acquired(Against);
                       }});
  };
  const Event &At = Inside.origin();
  for (const Observation &Seen : Atomics.observations(At, needsNoFence(At, Other)))
    Add(Seen.Read,
        [this, Seen](const Thread &From) { return Seen.When & Atomics.acquired(Seen, From); });
  for (const GuardedEvent &Unlock : Atomics.writesAfter(Inside, Unlocks))
    if (Inside.canChain() && Unlock.At.thread() != At.thread())
      for (const Event &Taken : Atomics.readsBefore(Unlock.At))
        Add(Taken, [this, &Inside, Taken](const Thread &From) {
          return Atomics.acquiredFor(Inside, Taken, From);
        });
  return Found;
}

Expr Locks::excludes(PathSearch &A, PathSearch &B) {
  Expr Any = Q.C.truth(false);
  const llvm::SmallVector<Hold, 2> Others = holds(B, A.origin());
  for (const auto &[First, HeldByFirst] : holds(A, B.origin()))
    for (const auto &[Second, HeldBySecond] : Others)
      if (const Expr One =
              Q.Grid.sameCell(First, Second) & ~Q.Grid.sameThread(First.thread(), Second.thread());
          !One.isFalse())
        if (const Expr Held = HeldByFirst(Second.thread()); !Held.isFalse())
          Any |= One & Held & HeldBySecond(First.thread());
  return Any;
}

} // namespace gpurace::analysis
