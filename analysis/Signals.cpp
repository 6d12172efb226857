// Release and acquire, and the rule for flags.
#include "analysis/Signals.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

constexpr size_t MaxObservations = 8, MaxWriters = 8;

} // namespace

Signals::Signals(Questions &Ask, Barriers &Groups) : Ask(Ask), K(Ask.K), Groups(Groups) {
  for (const Access &A : K.Accesses)
    if (A.Result && !A.At.In->Untraced)
      Reads.push_back(&A);
  for (const Sync &S : K.Syncs)
    if (S.Is == Sync::Kind::Fence)
      Fences.push_back(&S);
}

llvm::SmallVector<const Access *, 4> Signals::writersOf(const Access &Cell) const {
  llvm::SmallVector<const Access *, 4> Writers;
  for (const Access &A : K.Accesses)
    if (A.Writes && mayOverlap(A, Cell) &&
        !(A.Atomic == Update::Add && A.Operand && A.Operand.isConst(0)))
      Writers.push_back(&A);
  return Writers;
}

llvm::SmallVector<Signals::Observation, 4> Signals::observations(const Moment &Later,
                                                                 bool Lenient) {
  llvm::SmallVector<Observation, 4> Found;
  if (Reads.empty())
    return Found;
  for (const auto &[When, At] : Groups.relays(Later, false))
    for (const Moment &Read : preceding(K, At, Reads))
      if (const Expr Made = When & Read.happens();
          !Made.isFalse() && Found.size() < MaxObservations)
        Found.push_back({Read, At, Made, Lenient});
  return Found;
}

Expr Signals::reaches(const Moment &Earlier, const Moment &Later, unsigned Hops) {
  const Expr Near =
      (Ask.Grid.sameThread(Earlier.thread(), Later.thread()) & before(Earlier, Later)) |
      Groups.separate(Earlier, Later, false);
  return Hops == 0 ? Near : Near | separate(Earlier, Later, false, Hops - 1);
}

Expr Signals::released(const Moment &Earlier, const Moment &Write, const Thread &To,
                       unsigned Hops) {
  Expr Any = Write.as<Access>().Releases ? reaches(Earlier, Write, Hops) : Ask.C.truth(false);
  const auto Suffices = [&](const Moment &Fence) {
    return Fence.as<Sync>().Releases && Fence.as<Sync>().Reach >= Scope::Device &&
           entails(Write.happens(), Fence.happens());
  };
  for (const Moment &Fence : preceding(K, Write, Fences, Suffices))
    if (Fence.as<Sync>().Releases)
      Any |= Fence.happens() & Ask.Grid.within(Fence.as<Sync>().Reach, Write.thread(), To) &
             reaches(Earlier, Fence, Hops);
  return Any;
}

Expr Signals::acquired(const Observation &Seen, const Thread &From) {
  Expr Any = Ask.C.truth(Seen.Lenient || Seen.Read.as<Access>().Acquires);
  if (Any.isTrue())
    return Any;
  Moments Near = preceding(K, Seen.Until, Fences);
  if (llvm::is_contained(Fences, &Seen.Until.step()))
    Near.push_back(Seen.Until);
  for (const Moment &Fence : Near)
    if (Fence.as<Sync>().Acquires)
      Any |= Fence.happens() & before(Seen.Read, Fence) &
             Ask.Grid.within(Fence.as<Sync>().Reach, Fence.thread(), From);
  return Any;
}

/// Given that the read observed the write.
Expr Signals::handedOver(const Moment &Earlier, const Moment &Write, const Observation &Seen,
                         unsigned Hops) {
  const Access &Written = Write.as<Access>();
  if (!Written.isAtomic())
    return Ask.C.truth(false);
  const Thread &From = Write.thread(), &To = Seen.Read.thread();
  const Expr Itself = Ask.Grid.sameThread(Earlier.thread(), From) & sameInstance(Earlier, Write);
  const Expr Acquired = acquired(Seen, From);
  return Ask.Grid.within(std::min(Written.Reach, Seen.Read.as<Access>().Reach), From, To) &
         (Itself | (Acquired.isFalse() ? Acquired : Acquired & released(Earlier, Write, To, Hops)));
}

/// That the value which was read is not what the cell held at launch.
Expr Signals::pastStart(const Observation &Seen) {
  const Access &Read = Seen.Read.as<Access>();
  if (Read.At.In->Where == Space::Global)
    return Read.At.In->Initial ? ~eq(Seen.Read(Read.Result), *Read.At.In->Initial)
                               : Ask.C.truth(false);
  // Shared memory starts with any value, so a store must have replaced that.
  Expr Replaced = Ask.C.truth(false);
  for (const Access *Store : writersOf(Read))
    for (const Thread &By :
         {Seen.Read.thread(), Ask.Grid.withRank(Seen.Read.thread(), Ask.C.constant(0))})
      if (const Moment Setup = Seen.Read.at(*Store).by(By); !Store->isAtomic() && !Store->Async)
        Replaced |= Setup.happens() & Ask.Grid.sameCell(Setup, Seen.Read) &
                    Ask.C.truth(Store->Size == Read.Size) & reaches(Setup, Seen.Read, 0);
  return Replaced;
}

/// Whichever write the value came from, the earlier access was released before it.
Expr Signals::byFlag(const Moment &Earlier, const Observation &Seen, unsigned Hops) {
  const Access &Read = Seen.Read.as<Access>();
  const llvm::SmallVector<const Access *, 4> Writers = writersOf(Read);
  const Expr No = Ask.C.truth(false);
  if (Writers.size() > MaxWriters)
    return No;
  const Actor Source(K, true, Read.At.In->Where != Space::Shared);
  Expr All = pastStart(Seen), Some = No;
  for (const Access *Written : Writers) {
    if (Written->At.In != Read.At.In || Written->Size != Read.Size || All.isFalse())
      return No;
    const Moment Write = Source.at(*Written);
    Expr Observed =
        Write.happens() & Ask.Grid.exists(Source.thread()) & Ask.Grid.sameCell(Write, Seen.Read);
    const bool Replaces = llvm::is_contained(
        {Update::Store, Update::Exchange, Update::CompareExchange}, Written->Atomic);
    if (const Expr Value =
            Written->Stored ? Written->Stored(nullptr) : (Replaces ? Written->Operand : Expr()))
      Observed &= eq(Write(Value), Seen.Read(Read.Result));
    Observed &= ~reaches(Seen.Read, Write, 0);
    if (Ask.impossible(Observed & Seen.When & All, {Seen.Read, Write}))
      continue;
    const Expr Handed = handedOver(Earlier, Write, Seen, Hops);
    All &= implies(Observed, Handed);
    Some |= Observed & Handed;
  }
  // A flag that nobody can raise must not make what waits for it unreachable.
  if (Ask.Solver.refutes(Some & All & Earlier.happens() & Seen.When))
    return No;
  return All;
}

Expr Signals::separate(const Moment &Earlier, const Moment &Later, bool Lenient, unsigned Hops) {
  Expr Any = Ask.C.truth(false);
  for (const Observation &Seen : observations(Later, Lenient))
    Any |= Seen.When & (byFlag(Earlier, Seen, Hops) | byCounter(Earlier, Seen));
  if (!Any.isFalse())
    Ask.Assumed.insert(Assumption::CountersStartClear);
  return Any;
}

} // namespace gpurace::analysis
