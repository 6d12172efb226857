#include "analysis/happens-before/Flags.h"

#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

/// Whether each write to a cell is a read-modify-write whose scope takes in every other. Such
/// writes form one release sequence: who reads a later one has observed all earlier ones.
bool isOnlyUpdated(const Kernel &K, const Access &Cell) {
  const bool InBlock = Cell.At.In->Where == Space::Shared && !K.MapsToPeers;
  return llvm::all_of(K.Accesses, [&](const Access &A) {
    return !mayOverlap(A, Cell) || (!A.isAtomic() && (!A.Writes || setsUp(K, A))) ||
           (A.isAtomic() && A.Atomic != Update::Store &&
            A.Reach >= (InBlock ? Scope::Block : Scope::Device));
  });
}

} // namespace

bool Flags::isAbout(const Access &Read) {
  const Accesses Writers = writersOf(K, Read);
  return llvm::all_of(Writers,
                      [&](auto *A) { return A->At.In == Read.At.In && A->Size == Read.Size; }) &&
         !Q.C.Budgets.exceeds(Writers.size(), budget::FlagWriters);
}

/// A read observes one write, so all formulas on it can share the variables of that write's thread.
const Flags::Sources &Flags::sourcesOf(const GuardedEvent &Made) {
  const Event &Read = Made.At;
  Event::Key Key = Read.key();
  Key.push_back(Made.When.node());
  const auto [Entry, New] = Traced.try_emplace(std::move(Key));
  Sources &Found = Entry->second;
  if (!New)
    return Found;
  Found.Written = Atomics.pastStart(Read);
  const SymbolicThread Writer(K, true, true);
  for (const Access *Written : writersOf(K, Read.as<Access>())) {
    const Event Write = Writer.at(*Written);
    Expr Observed = Write.happens() & Q.Grid.exists(Writer.thread()) & Q.Grid.sameCell(Write, Read);
    if (const Expr Value = replaces(*Written) ? Written->Operand : Written->Stored)
      Observed &= eq(Write(Value), Read(Read.as<Access>().Result));
    Observed &= ~Atomics.locally(Read).reaches(Write);
    if (!Q.impossible(Observed & Made.When & Found.Written, {Read, Write}))
      Found.Writes.push_back({Observed, Write});
  }
  return Found;
}

/// For `while (atomicAdd(flag, 0) != 1) {} atomicExch(flag, 2);`: who sees the 2 has also observed
/// the write of the 1, since the exchange comes after it in the cell's release sequence.
Expr Flags::continuesRelease(PathSearch &From, const Observation &Seen, const Event &Write) {
  const Access &Cell = Write.as<Access>();
  Expr Any = Q.C.truth(false);
  if (!Cell.isAtomic() || !isOnlyUpdated(K, Cell))
    return Any;
  Events Earlier = Atomics.readsBefore(Write);
  if (Cell.Result)
    Earlier.push_back(Write);
  for (const Event &Read : Earlier)
    if (const Expr When = Read.happens() & Q.Grid.sameCell(Read, Write);
        !When.isFalse() && Read.as<Access>().Size == Cell.Size && isAbout(Read.as<Access>()) &&
        From.spend())
      Any |= When & followsSource(From, Seen, {When & Write.happens(), Read});
  return Any;
}

/// Whichever write `Read` took its value from, that write synchronises the origin with `Seen`.
Expr Flags::followsSource(PathSearch &From, const Observation &Seen, const GuardedEvent &Read) {
  const Sources &Possible = sourcesOf(Read);
  Expr All = Possible.Written, Some = Q.C.truth(false);
  for (const auto &[Observed, Write] : Possible.Writes) {
    const Expr Ordered = Atomics.synchronises(From, Write, Seen) |
                         From.hop([&] { return continuesRelease(From, Seen, Write); });
    All &= implies(Observed, Ordered);
    Some |= Observed & Ordered;
  }
  // Where the collision needs a value that no write gives, as in `if (atomicExch(p, i) == -1)`,
  // the assumed start of the cell must not make it unreachable.
  return Q.Solver.refutes(Some & All & From.origin().happens() & Read.When & From.collision())
             ? Q.C.truth(false)
             : All;
}

} // namespace gpurace::analysis
