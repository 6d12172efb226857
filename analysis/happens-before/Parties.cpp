// Finds which threads arrive at a barrier, by trying each thread of the block or the cluster.
#include "analysis/happens-before/PhasedBarrier.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using Kind = Sync::Kind;
using Use = PhasedBarrier::Use;

namespace {

Expr amongRanks(llvm::ArrayRef<bool> Chosen, Expr Rank) {
  Expr Any = Rank.context().truth(false);
  for (size_t First = 0, End = 1; First < Chosen.size(); First = End++) {
    while (End < Chosen.size() && Chosen[End] == Chosen[First])
      ++End;
    if (Chosen[First])
      Any |= inRange(Rank, {static_cast<Int>(First), static_cast<Int>(End) - 1});
  }
  return Any;
}

/// The threads that can use a barrier, in a block of known size.
class Roster {
public:
  Roster(Queries &Q, const PhasedBarrier &Barrier)
      : Threads(Q.K.Shape.blockSize().value()), Blocks(Barrier.Owner ? Q.K.Shape.clusterSize() : 1),
        Q(Q), K(Q.K) {}

  Thread at(Int Block, Expr Rank) const {
    const Thread Own = Q.Grid.withRank(Q.First.thread(), Rank);
    return Blocks == 1 ? Own : Q.Grid.inBlock(Own, Q.C.constant(Block));
  }

  /// For the threads of one block: a formula on the index and the elected lane alone, which holds
  /// for each that may make the step.
  Expr mayMake(const Use &Step, Int Block) const {
    const Thread There{K.Shape.ThreadIdx, at(Block, Q.C.constant(0)).Block};
    const Expr Made = Q.Grid.of(There, Step.At->Guard & Step.When);
    if (Made.isFalse())
      return Made;
    llvm::SmallVector<Expr, 8> Fixed, Others;
    for (const Expr Part : conjuncts(Made))
      if (isFixed(Part))
        Fixed.push_back(Part);
      else if (Part.has(VariesByThread))
        Others.push_back(Part);
    const Expr Rest = allOf(Q.C, Others);
    llvm::SmallVector<bool, 0> Possible(Threads, true);
    for (Int Rank = 0; !Rest.isTrue() && Rank < Threads; ++Rank)
      Possible[Rank] = !Q.Grid.of(at(Block, Q.C.constant(Rank)), Rest).isFalse();
    return allOf(Q.C, Fixed) & amongRanks(Possible, K.Shape.Rank);
  }

  bool isFixed(Expr Value) const {
    return !Value.has(NotFollowed) && llvm::all_of(variablesIn(Value), [&](Expr Each) {
      return Each == K.Elected || llvm::is_contained(K.Shape.ThreadIdx, Each);
    });
  }

  Int valueFor(Expr Fixed, Int Rank, Int Elected) const {
    Model Values;
    for (const auto [Index, Own] :
         llvm::zip(K.Shape.ThreadIdx, K.Shape.threadOfRank(Q.C.constant(Rank))))
      Values[Index] = Own.value();
    if (K.Elected)
      Values[K.Elected] = Elected;
    return Fixed.isFalse() ? 0 : evaluate(Fixed, Values);
  }

  bool elects(Expr Fixed) const { return K.Elected && mentions(Fixed, K.Elected); }

  const Int Threads, Blocks;

private:
  Queries &Q;
  const Kernel &K;
};

/// With one arrival from each thread of the block, there is nothing to count.
bool takesAllThreads(Queries &Q, PhasedBarrier &Barrier, Expr Expected) {
  Barrier.Party = Q.C.truth(true);
  Barrier.Releases = Q.C.truth(llvm::all_of(Barrier.Arrivals, [](const Use &Each) {
    return Each.At->Releases && Each.At->Is != Kind::CopyArrive;
  }));
  Barrier.Members = {Q.Grid.withRank(Q.First.thread(), Q.C.constant(0))};
  return Expected == Q.K.Shape.blockSize() && Barrier.In && !Barrier.Owner &&
         llvm::all_of(Barrier.Arrivals, [](const Use &Each) { return Each.At->Count.isConst(1); });
}

/// What one phase gets from a block, if each of its parties arrives once. Empty where that is not
/// always the same.
std::optional<Int> arrivalsOf(Queries &Q, const PhasedBarrier &Barrier, const Roster &All,
                              llvm::ArrayRef<Expr> Makes) {
  const Int WarpSize = Q.K.Shape.Machine.WarpSize;
  const bool Elects = llvm::any_of(Makes, [&](Expr Each) { return All.elects(Each); });
  std::set<Int> Sums;
  for (Int Elected = 0; Elected < (Elects ? WarpSize : 1); ++Elected) {
    Int Sum = 0;
    std::set<Int> Warps;
    for (Int Rank = 0; Rank < All.Threads; ++Rank) {
      Int Weight = 0;
      for (const auto [Arrival, Made] : llvm::zip_equal(Barrier.Arrivals, Makes)) {
        if (!All.valueFor(Made, Rank, Elected))
          continue;
        const Expr Count = Barrier.In ? Arrival.At->Count : Q.C.constant(1);
        const Int Own = All.isFixed(Count) ? All.valueFor(Count, Rank, Elected) : 0;
        if (Own < 1 || (Weight != 0 && Weight != Own))
          return std::nullopt;
        Weight = Own;
        Warps.insert(Rank / WarpSize);
      }
      Sum += Weight;
    }
    // A named barrier counts 32 for each warp that arrives, however many lanes that warp has left.
    Sums.insert(Barrier.In ? Sum : std::ssize(Warps) * WarpSize);
  }
  return Sums.size() == 1 ? std::optional(*Sums.begin()) : std::nullopt;
}

} // namespace

llvm::SmallVector<Thread, 2> makersOf(Queries &Q, const PhasedBarrier &Barrier, const Use &Step,
                                      unsigned Most) {
  llvm::SmallVector<Thread, 2> Found;
  if (!Q.K.Shape.blockSize().isConst())
    return Found;
  const Roster All(Q, Barrier);
  for (Int Block = 0; Block < All.Blocks; ++Block) {
    const Expr Made = All.mayMake(Step, Block);
    for (Int Rank = 0, Taken = 0; Rank < All.Threads && Taken < Most; ++Rank) {
      if (!All.valueFor(Made, Rank, 0))
        continue;
      ++Taken;
      const bool IsElected = All.elects(Made) && Rank % Q.K.Shape.Machine.WarpSize == 0;
      Found.push_back(All.at(Block, IsElected ? Q.K.Elected + Rank : Q.C.constant(Rank)));
    }
  }
  return Found;
}

bool countParties(Queries &Q, PhasedBarrier &Barrier) {
  const llvm::ArrayRef<Use> Sized = Barrier.In ? Barrier.Setups : Barrier.Arrivals;
  if (Sized.empty() || llvm::any_of(Sized, [&](const Use &Each) {
        return Each.At->Count != Sized.front().At->Count;
      }))
    return false;
  const Geometry &Shape = Q.K.Shape;
  const Expr Count = Sized.front().At->Count;
  const Expr Expected = Count.isConst(0) && !Barrier.In ? Shape.blockSize() : Count;
  if (!Shape.blockSize().isConst())
    return takesAllThreads(Q, Barrier, Expected);

  for (const auto &[Uses, Into] : {std::pair(&Barrier.Waits, &Barrier.Waiters),
                                   std::pair(&Barrier.Arrivals, &Barrier.Members)})
    for (const Use &Each : *Uses)
      for (const Thread &First : makersOf(Q, Barrier, Each, 1))
        if (!llvm::is_contained(*Into, First))
          Into->push_back(First);
  const Roster All(Q, Barrier);
  Expr Party = Q.C.truth(false), Relaxed = Party;
  Int Most = 0;
  for (Int Block = 0; Block < All.Blocks; ++Block) {
    const Expr Here = Barrier.Owner ? eq(Shape.rankInCluster(), Block) : Q.C.truth(true);
    llvm::SmallVector<Expr, 4> Makes;
    for (const Use &Arrival : Barrier.Arrivals) {
      Makes.push_back(All.mayMake(Arrival, Block));
      Party |= Here & Makes.back();
      if (!Arrival.At->Releases || Arrival.At->Is == Kind::CopyArrive)
        Relaxed |= Here & Makes.back();
    }
    const std::optional<Int> More = arrivalsOf(Q, Barrier, All, Makes);
    if (!More)
      return false;
    Most += *More;
  }
  Barrier.Party = Party;
  Barrier.Releases = ~Relaxed;
  Barrier.Short = Expected.isConst() && Most < Expected.value();
  return Expected.isConst(Most) && Most > 0;
}

} // namespace gpurace::analysis
