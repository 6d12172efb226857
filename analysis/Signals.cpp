// Release and acquire, and the rule for flags.
#include "analysis/Signals.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

constexpr size_t MaxObservations = 8, MaxWriters = 8, MaxFollowed = 24;

std::vector<const void *> keyOf(const Event &At) {
  std::vector<const void *> Key{&At.step()};
  for (const Expr Part :
       llvm::concat<const Expr>(At.thread().Index, At.thread().Block, At.counters()))
    Key.push_back(Part.node());
  return Key;
}

/// Only such a fence serves an atomic that another thread makes, on the far side of a barrier.
bool isFull(const Sync &Fence) { return Fence.Acquires && Fence.Releases; }

} // namespace

Signals::Signals(Queries &Q, Barriers &Groups) : Q(Q), K(Q.K), Groups(Groups) {
  for (const Access &A : K.Accesses)
    if (A.Result && !A.At.In->Untraced)
      Reads.push_back(&A);
  for (const Sync &S : K.Syncs)
    if (S.Is == Sync::Kind::Fence)
      Fences.push_back(&S);
}

llvm::SmallVector<const Access *, 4> Signals::writersOf(const Access &Cell) const {
  const auto OnlyPolls = [](const Access &A) {
    return A.Operand && (A.Atomic == Update::Add ? A.Operand.isConst(0) : A.Operand == A.Expected);
  };
  llvm::SmallVector<const Access *, 4> Writers;
  for (const Access &A : K.Accesses)
    if (A.Writes && mayOverlap(A, Cell) && !OnlyPolls(A))
      Writers.push_back(&A);
  return Writers;
}

/// That two different atomic operations are made on one cell, each within the other's scope.
Expr Signals::areRivals(const Event &A, const Event &B) const {
  const Scope Reach = std::min(A.as<Access>().Reach, B.as<Access>().Reach);
  return A.happens() & B.happens() & Q.Grid.sameCell(A, B) &
         Q.Grid.within(Reach, A.thread(), B.thread()) &
         ~(Q.Grid.sameThread(A.thread(), B.thread()) & sameInstance(A, B));
}

/// A plain store before all uses of a shared cell is ordered before them, or it races with them.
bool Signals::setsUp(const Access &Write) const {
  return !Write.isAtomic() && Write.At.In->Where == Space::Shared &&
         llvm::all_of(K.Accesses, [&](const Access &Use) {
           return !Use.isAtomic() || !mayOverlap(Use, Write) ||
                  (Write.Position < Use.Position && commonDepth(Write, Use) == 0);
         });
}

/// The nearest of these writes that can release an access, by its own thread or a leader.
Events Signals::writesAfter(const Event &From, llvm::ArrayRef<const Access *> Writers) {
  const std::vector<const Step *> Among(Writers.begin(), Writers.end());
  Events Found;
  if (llvm::is_contained(Among, &From.step()))
    Found.push_back(From);
  for (const auto &[When, At] : Groups.relays(From, true))
    for (const Event &Write : following(K, At, Among))
      if (llvm::none_of(Found, [&](const Event &Old) { return keyOf(Old) == keyOf(Write); }))
        Found.push_back(Write);
  return Found;
}

/// Of a loop that polls, only the last read says anything.
const Events &Signals::readsBefore(const Event &At) {
  const auto [Entry, New] = NearReads.try_emplace(keyOf(At));
  Events &Found = Entry->second;
  if (!New)
    return Found;
  for (const Event &Read : preceding(K, At, Reads)) {
    const Loop *In = Read.step().In;
    const bool Earlier = !Found.empty() && &Found.back().step() == &Read.step() &&
                         !contains(*In, At.step()) &&
                         Found.back().counters().drop_back() == Read.counters().drop_back();
    if (!Earlier || !Q.impossible(Read.happens() & ~Found.back().happens(), Read))
      Found.push_back(Read);
  }
  return Found;
}

llvm::SmallVector<Signals::Observation, 4> Signals::observations(const Event &Later, bool Lenient) {
  llvm::SmallVector<Observation, 4> Found;
  for (const auto &[When, At] : Groups.relays(Later, false))
    for (const Event &Read : readsBefore(At))
      if (const Expr Made = When & Read.happens();
          !(Made & Later.happens()).isFalse() && Found.size() < MaxObservations)
        Found.push_back({Read, At, Later, Made, Lenient});
  return Found;
}

Expr Signals::reaches(const Event &Earlier, const Event &Later, unsigned Hops) {
  const Expr Near = (Q.Grid.sameThread(Earlier.thread(), Later.thread()) & before(Earlier, Later)) |
                    Groups.separate(Earlier, Later, false);
  return Hops == 0 ? Near : Near | observed(Earlier, Later, false, Hops - 1);
}

Expr Signals::released(const Event &Earlier, const Event &Write, const Thread &To, unsigned Hops) {
  Expr Any = Write.as<Access>().Releases ? reaches(Earlier, Write, Hops) : Q.C.truth(false);
  const auto Suffices = [](const Event &From) {
    return [&From](const Event &Fence) {
      return Fence.as<Sync>().Releases && Fence.as<Sync>().Reach >= Scope::Device &&
             entails(From.happens(), Fence.happens());
    };
  };
  for (const Event &Fence : preceding(K, Write, Fences, Suffices(Write)))
    if (Fence.as<Sync>().Releases)
      Any |= covers(Fence, To) & reaches(Earlier, Fence, Hops);
  for (const Event &Fence : following(K, Earlier, Fences, Suffices(Earlier)))
    if (isFull(Fence.as<Sync>()))
      Any |= covers(Fence, To) & Groups.separate(Fence, Write, false);
  return Any;
}

Expr Signals::covers(const Event &Fence, const Thread &Other) const {
  return Fence.happens() & Q.Grid.within(Fence.as<Sync>().Reach, Fence.thread(), Other);
}

Expr Signals::acquired(const Observation &Seen, const Thread &From) {
  Expr Any = Q.C.truth(Seen.Lenient || Seen.Read.as<Access>().Acquires);
  if (Any.isTrue())
    return Any;
  Events Near = preceding(K, Seen.Until, Fences);
  if (llvm::is_contained(Fences, &Seen.Until.step()))
    Near.push_back(Seen.Until);
  for (const Event &Fence : Near)
    if (Fence.as<Sync>().Acquires)
      Any |= covers(Fence, From) & before(Seen.Read, Fence);
  if (&Seen.Until.step() != &Seen.Later.step())
    for (const Event &Fence : preceding(K, Seen.Later, Fences))
      if (isFull(Fence.as<Sync>()))
        Any |= covers(Fence, From) & before(Seen.Until, Fence);
  return Any;
}

/// Whether a thread's write releases what its own earlier read acquired.
Expr Signals::passesOn(const Event &Read, const Event &Write, const Thread &To) {
  Expr Any = Read.as<Access>().Acquires ? released(Read, Write, To, 0) : Q.C.truth(false);
  for (const Event &Fence : preceding(K, Write, Fences))
    if (const Sync &Is = Fence.as<Sync>(); Is.Acquires)
      Any |= covers(Fence, To) & before(Read, Fence) &
             (Is.Releases ? Q.C.truth(true) : released(Fence, Write, To, 0));
  return Any;
}

/// Given that the read observed the write.
Expr Signals::handedOver(const Event &Earlier, const Event &Write, const Observation &Seen,
                         unsigned Hops) {
  const Access &Written = Write.as<Access>();
  if (!Written.isAtomic())
    return Q.C.truth(false);
  const Thread &From = Write.thread(), &To = Seen.Read.thread();
  const Expr Itself = Q.Grid.sameThread(Earlier.thread(), From) & sameInstance(Earlier, Write);
  const Expr Acquired = acquired(Seen, From);
  return Q.Grid.within(std::min(Written.Reach, Seen.Read.as<Access>().Reach), From, To) &
         (Itself | (Acquired.isFalse() ? Acquired : Acquired & released(Earlier, Write, To, Hops)));
}

/// That the value which was read is not what the cell held at launch.
Expr Signals::pastStart(const Observation &Seen) {
  const Access &Read = Seen.Read.as<Access>();
  if (Read.At.In->Where == Space::Global)
    return Read.At.In->Initial ? ~eq(Seen.Read(Read.Result), *Read.At.In->Initial)
                               : Q.C.truth(false);
  // Shared memory starts with any value, so a store must have replaced that.
  Expr Replaced = Q.C.truth(false);
  for (const Access *Store : writersOf(Read))
    for (const Thread &By :
         {Seen.Read.thread(), Q.Grid.withRank(Seen.Read.thread(), Q.C.constant(0))})
      if (const Event Setup = Seen.Read.at(*Store).by(By); !Store->isAtomic() && !Store->Async)
        Replaced |= Setup.happens() & Q.Grid.sameCell(Setup, Seen.Read) &
                    Q.C.truth(Store->Size == Read.Size) & reaches(Setup, Seen.Read, 0);
  return Replaced;
}

/// A read observes one write, so all questions on it can share the variables of that write's
/// thread.
const Signals::Origins &Signals::originsOf(const Observation &Seen) {
  std::vector<const void *> Key = keyOf(Seen.Read);
  Key.push_back(Seen.When.node());
  const auto [Entry, New] = Traced.try_emplace(std::move(Key), Origins{Q.C.truth(false)});
  Origins &Found = Entry->second;
  const Access &Read = Seen.Read.as<Access>();
  const llvm::SmallVector<const Access *, 4> Writers = writersOf(Read);
  if (!New || Writers.size() > MaxWriters || llvm::any_of(Writers, [&](const Access *Each) {
        return Each->At.In != Read.At.In || Each->Size != Read.Size;
      }))
    return Found;
  Found.Written = pastStart(Seen);
  const SymbolicThread Source(K, true, true);
  for (const Access *Written : Writers) {
    const Event Write = Source.at(*Written);
    Expr Observed =
        Write.happens() & Q.Grid.exists(Source.thread()) & Q.Grid.sameCell(Write, Seen.Read);
    const bool Replaces = llvm::is_contained(
        {Update::Store, Update::Exchange, Update::CompareExchange}, Written->Atomic);
    if (const Expr Value =
            Written->Stored ? Written->Stored : (Replaces ? Written->Operand : Expr()))
      Observed &= eq(Write(Value), Seen.Read(Read.Result));
    Observed &= ~reaches(Seen.Read, Write, 0);
    if (!Q.impossible(Observed & Seen.When & Found.Written, {Seen.Read, Write}))
      Found.Writes.push_back({Observed, Write});
  }
  return Found;
}

/// Whichever write the value came from, the earlier access was released before it.
Expr Signals::byFlag(const Event &Earlier, const Observation &Seen, unsigned Hops) {
  const Origins &From = originsOf(Seen);
  const Expr No = Q.C.truth(false);
  Expr All = From.Written, Some = No;
  for (const auto &[Observed, Write] : From.Writes) {
    const Expr Handed = handedOver(Earlier, Write, Seen, Hops);
    All &= implies(Observed, Handed);
    Some |= Observed & Handed;
  }
  // Where the collision needs a value that no write gives, as in `if (atomicExch(p, i) == -1)`,
  // the assumed start of the cell must not make it unreachable.
  return Q.Solver.refutes(Some & All & Earlier.happens() & Seen.When & AtStake) ? No : All;
}

Expr Signals::observed(const Event &Earlier, const Event &Later, bool Lenient, unsigned Hops) {
  Expr Any = Q.C.truth(false);
  for (const Observation &Seen : observations(Later, Lenient)) {
    if (Budget == 0)
      break;
    --Budget;
    Any |= Seen.When &
           (byFlag(Earlier, Seen, Hops) | byCounter(Earlier, Seen) | byTurn(Earlier, Seen));
  }
  return Any;
}

Expr Signals::separate(Expr Collision, const Event &Earlier, const Event &Later, bool Lenient,
                       unsigned Hops) {
  AtStake = Collision;
  Budget = MaxFollowed;
  const Expr Any = observed(Earlier, Later, Lenient, Hops);
  if (!Any.isFalse())
    Q.Assumed.insert(Assumption::CountersStartClear);
  return Any;
}

} // namespace gpurace::analysis
