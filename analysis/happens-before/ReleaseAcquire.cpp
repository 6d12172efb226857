#include "analysis/happens-before/ReleaseAcquire.h"

#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

/// Only such a fence serves an atomic that another thread makes, on the far side of a barrier.
bool isFull(const Sync &Fence) { return Fence.Acquires && Fence.Releases; }

} // namespace

ReleaseAcquire::ReleaseAcquire(Queries &Q, Barriers &Groups, Relays &Leaders, SpaceSet Spaces)
    : Q(Q), K(Q.K), Groups(Groups), Leaders(Leaders), Spaces(Spaces) {
  // A fence serves an atomic in other memory only if it orders that too.
  SpaceSet Needed = Spaces;
  for (const Access &A : K.Accesses)
    if (A.Result && !A.At.In->Untraced) {
      Reads.push_back(&A);
      Needed |= A.At.In->spaces();
    }
  for (const Sync &S : K.Syncs)
    if (S.Is == Sync::Kind::Fence && includes(S.Orders, Needed))
      Fences.push_back(&S);
}

bool ReleaseAcquire::releases(const Event &Write) const {
  return Write.as<Access>().Releases && includes(Write.as<Access>().Orders, Spaces);
}

Expr ReleaseAcquire::acquires(const Event &Read) const {
  const Access &A = Read.as<Access>();
  const bool May = A.Acquires && includes(A.Orders, Spaces);
  if (!May || !A.OnlyIfSwapped)
    return Q.C.truth(May);
  return A.Result && A.Expected ? Read(eq(A.Result, A.Expected)) : Q.C.truth(false);
}

Accesses writersOf(const Kernel &K, const Access &Cell) {
  const auto OnlyPolls = [](const Access &A) {
    return A.Operand && (A.Atomic == Update::Add ? A.Operand.isConst(0) : A.Operand == A.Expected);
  };
  Accesses Writers;
  for (const Access &A : K.Accesses)
    if (A.Writes && mayOverlap(A, Cell) && !OnlyPolls(A))
      Writers.push_back(&A);
  return Writers;
}

bool setsUp(const Kernel &K, const Access &Write) {
  return !Write.isAtomic() && Write.At.In->Where == Space::Shared &&
         llvm::all_of(K.Accesses, [&](const Access &Use) {
           return !Use.isAtomic() || !mayOverlap(Use, Write) ||
                  (Write.Position < Use.Position && commonDepth(Write, Use) == 0);
         });
}

bool needsNoFence(const Event &Later, const Event &Earlier) {
  const Access &A = Later.as<Access>(), &Before = Earlier.as<Access>();
  if (!A.Writes)
    return A.Volatile;
  return A.isAtomic() && A.Atomic != Update::Store && Before.isAtomic() && Before.Writes;
}

llvm::SmallVector<GuardedEvent, 4> ReleaseAcquire::writesAfter(PathSearch &From,
                                                               const Accesses &Writers) {
  const std::vector<const Step *> Among(Writers.begin(), Writers.end());
  const Event &Origin = From.origin();
  llvm::SmallVector<GuardedEvent, 4> Found;
  const auto Add = [&](llvm::ArrayRef<Event> Writes) {
    for (const Event &Write : Writes)
      if (!Write.happens().isFalse() &&
          llvm::none_of(Found, [&](auto &Old) { return Old.At.key() == Write.key(); }))
        Found.push_back({Write.happens() & Q.Grid.exists(Write.thread(), Origin.thread()), Write});
  };
  if (llvm::is_contained(Among, &Origin.step()))
    Add(Origin);
  for (const GuardedEvent &Each : From.frontier())
    Add(following(K, Each.At, Among));
  // Another rule may lead to a thread that runs other code, as a producer warp does.
  for (const Step *Write : From.canChain() ? Steps(Among) : Steps())
    for (const Thread &By : Leaders.makers(*Write, Origin.thread()))
      Add(Origin.by(By).at(*Write));
  return Found;
}

const Events &ReleaseAcquire::readsBefore(const Event &At) {
  const auto [Entry, New] = NearReads.try_emplace(At.key());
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

llvm::SmallVector<Observation, 4> ReleaseAcquire::observations(const Destination &To) {
  llvm::SmallVector<Observation, 4> Found;
  for (const Event &Read : readsBefore(To.At))
    if (const Expr Made = To.When & Read.happens();
        !(Made & To.Final.happens()).isFalse() &&
        !Q.C.Budgets.exceeds(Found.size() + 1, budget::Acquires))
      Found.push_back({{{Made, To.At}, To.Final, To.NeedsNoFence}, Read});
  return Found;
}

llvm::SmallVector<Observation, 4> ReleaseAcquire::observations(const Event &Later,
                                                               bool NeedsNoFence) {
  llvm::SmallVector<Observation, 4> Found;
  for (const Destination &To : Leaders.before(Later, NeedsNoFence))
    if (!Q.C.Budgets.exceeds(Found.size() + 1, budget::Acquires))
      Found.append(observations(To));
  return Found;
}

Expr ReleaseAcquire::released(PathSearch &From, const Event &Write, const Thread &To) {
  Expr Any = releases(Write) ? From.reaches(Write) : Q.C.truth(false);
  const auto Suffices = [](const Event &Near) {
    return [&Near](const Event &Fence) {
      return Fence.as<Sync>().Releases && Fence.as<Sync>().Reach >= Scope::Device &&
             entails(Near.happens(), Fence.happens());
    };
  };
  for (const Event &Fence : preceding(K, Write, Fences, Suffices(Write)))
    if (Fence.as<Sync>().Releases)
      Any |= covers(Fence, To) & From.reaches(Fence);
  // `data = 1; __threadfence(); __syncthreads(); if (t == 0) write(cell);`
  for (const auto &[When, Over] : From.frontier())
    if (Over.thread() == From.origin().thread())
      for (const Event &Fence : following(K, Over, Fences, Suffices(Over)))
        if (isFull(Fence.as<Sync>()))
          Any |= From.inProgramOrder(Fence, /*AnyThread=*/false) & covers(Fence, To) &
                 Groups.orders(Fence, Write);
  return Any;
}

Expr ReleaseAcquire::covers(const Event &Fence, const Thread &Other) const {
  return Fence.happens() & Q.Grid.within(Fence.as<Sync>().Reach, Fence.thread(), Other);
}

Expr ReleaseAcquire::acquired(const Observation &Seen, const Thread &From) {
  Expr Any = Q.C.truth(Seen.NeedsNoFence) | acquires(Seen.Read);
  if (Any.isTrue())
    return Any;
  Events Near = preceding(K, Seen.At, Fences);
  if (llvm::is_contained(Fences, &Seen.At.step()))
    Near.push_back(Seen.At);
  for (const Event &Fence : Near)
    if (Fence.as<Sync>().Acquires)
      Any |= covers(Fence, From) & sequencedBefore(Seen.Read, Fence);
  // `if (t == 0) read(cell); __syncthreads(); __threadfence(); use(data);`
  if (&Seen.At.step() != &Seen.Final.step())
    for (const Event &Fence : preceding(K, Seen.Final, Fences))
      if (isFull(Fence.as<Sync>()))
        Any |= covers(Fence, From) & sequencedBefore(Seen.At, Fence);
  return Any;
}

Expr ReleaseAcquire::acquiredFor(PathSearch &Access, const Event &Read, const Thread &From) {
  const auto Reaches = [&](const Event &Acquire) {
    return Access.from(Acquire).byRule(Access.origin());
  };
  if (const Expr Itself = acquires(Read); !Itself.isFalse())
    return Itself & Reaches(Read);
  Expr Any = Q.C.truth(false);
  following(K, Read, Fences, [&](const Event &Fence) {
    if (Fence.as<Sync>().Acquires)
      Any |= covers(Fence, From) & Reaches(Fence);
    return !Any.isFalse();
  });
  return Any;
}

Expr ReleaseAcquire::passesOn(const Event &Read, const Event &Write, const Thread &To) {
  const auto Releases = [&](const Event &Acquire) {
    PathSearch From = locally(Acquire);
    return released(From, Write, To);
  };
  Expr Any = acquires(Read);
  if (!Any.isFalse())
    Any &= Releases(Read);
  for (const Event &Fence : preceding(K, Write, Fences))
    if (const Sync &Is = Fence.as<Sync>(); Is.Acquires)
      Any |= covers(Fence, To) & sequencedBefore(Read, Fence) &
             (Is.Releases ? Q.C.truth(true) : Releases(Fence));
  return Any;
}

Expr ReleaseAcquire::synchronises(PathSearch &From, const Event &Write, const Observation &Seen) {
  const Access &Written = Write.as<Access>();
  if (!Written.isAtomic())
    return Q.C.truth(false);
  const Thread &Writer = Write.thread(), &Reader = Seen.Read.thread();
  // The write itself precedes what its observer does next, with no fence.
  const Expr Itself =
      Q.Grid.sameThread(From.origin().thread(), Writer) & sameInstance(From.origin(), Write);
  const Expr Acquired = acquired(Seen, Writer);
  return Q.Grid.within(std::min(Written.Reach, Seen.Read.as<Access>().Reach), Writer, Reader) &
         (Itself | (Acquired.isFalse() ? Acquired : Acquired & released(From, Write, Reader)));
}

Expr ReleaseAcquire::pastStart(const Event &Read) {
  const Access &Cell = Read.as<Access>();
  if (Cell.At.In->Where == Space::Global)
    return Cell.At.In->Initial ? ~eq(Read(Cell.Result), *Cell.At.In->Initial) : Q.C.truth(false);
  // Shared memory starts with any value, so a store must have replaced that.
  Expr Replaced = Q.C.truth(false);
  if (!SetupGroups && Spaces != AllSpaces)
    SetupGroups.emplace(Q, setOf(Space::Shared));
  for (const Access *Store : writersOf(K, Cell)) {
    if (Store->isAtomic() || Store->Async || Store->Size != Cell.Size)
      continue;
    auto Threads = Leaders.makers(*Store, Read.thread());
    Threads.push_back(Read.thread());
    for (const Thread &By : Threads) {
      const Event Setup = Read.at(*Store).by(By);
      Replaced |=
          Setup.happens() & Q.Grid.exists(By, Read.thread()) & Q.Grid.sameCell(Setup, Read) &
          PathSearch({Q, SetupGroups ? *SetupGroups : Groups, Leaders}, Setup).reaches(Read);
    }
  }
  return Replaced;
}

Expr ReadsFromRule::orders(PathSearch &From, const Destination &To) {
  return From.hop([&] {
    Expr Any = Q.C.truth(false);
    for (const Observation &Seen : Atomics.observations(To))
      if (isAbout(Seen.Read.as<Access>()) && From.spend())
        Any |= Seen.When & observes(From, Seen);
    if (!Any.isFalse())
      Q.Assumed.insert(Assumption::CountersStartClear);
    return Any;
  });
}

} // namespace gpurace::analysis
