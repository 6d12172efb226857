#include "analysis/happens-before/CounterBounds.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

/// An upper bound on the threads of a block of fixed size that can make one of the steps.
Expr threadsAt(Queries &Q, llvm::ArrayRef<const Access *> Steps) {
  Int Count = 0;
  for (Int Rank = 0; Rank < Q.K.Shape.blockSize().value(); ++Rank) {
    const Thread Each = Q.Grid.withRank(Q.First.thread(), Q.C.constant(Rank));
    Count += llvm::any_of(Steps, [&](auto *At) { return !Q.Grid.of(Each, At->Guard).isFalse(); });
  }
  return Q.C.constant(Count);
}

/// How many blocks along an axis can add to one cell. For `count[blockIdx.x / c]` that is c, for
/// `count[blockIdx.x % c]` it is ceil(gridDim.x / c), and otherwise all. `Possible` says whether a
/// formula can hold of two blocks, `Own` and `Other`, that add to one cell.
Expr blocksAlong(Expr Offset, Expr Own, Expr Other, Expr All,
                 llvm::function_ref<bool(Expr)> Possible) {
  // The first or the last of a run of blocks often collects, and does not add.
  const auto Adding = [&](Expr Place, Expr Run) {
    return Run - (Possible(eq0(Place)) && Possible(eq(Place, Run - 1)) ? 0 : 1);
  };
  Expr Most;
  walk(Offset, [&](Expr Part) {
    if (Most || (!Part.is(ExprKind::Div) && !Part.is(ExprKind::Mod)) || Part.operand(0) != Own)
      return !Most;
    const Expr By = Part.operand(1);
    if (!By.has(Varying | NotFollowed) &&
        !Possible(lt(By, 1) | ~eq(Part, substitute(Part, Own, Other))))
      Most = Part.is(ExprKind::Div) ? Adding(mod(Own, By), By) : div(All + By - 1, By);
    return false;
  });
  return Most ? maxOf(Most, All.context().constant(0)) : Adding(Own, All);
}

} // namespace

Expr gainedOnce(Queries &Q, llvm::ArrayRef<const Access *> Additions) {
  const Kernel &K = Q.K;
  Expr Count = gainOf(*Additions.front());
  if (!Count.isConst() || llvm::any_of(Additions, [&](auto *A) { return gainOf(*A) != Count; }))
    return {};
  const Thread &A = Q.First.thread(), &B = Q.AnyThread.thread();
  const auto Possible = [&](Expr Placed) {
    for (const Access *X : Additions)
      for (const Access *Y : Additions)
        if (const Event Own = Q.First.at(*X), Other = Q.AnyThread.at(*Y);
            !Q.impossible(Own.happens() & Other.happens() & Q.Grid.sameCell(Own, Other) & Placed,
                          {Own, Other}))
          return true;
    return false;
  };
  Expr Threads = Q.C.constant(1);
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    if (Possible(~eq(A.Block[Axis], B.Block[Axis])))
      Count = Count * blocksAlong(Additions.front()->At.Offset, A.Block[Axis], B.Block[Axis],
                                  K.Shape.GridDim[Axis], Possible);
    if (Possible(Q.Grid.sameBlock(A, B) & ~eq(A.Index[Axis], B.Index[Axis])))
      Threads = Threads * K.Shape.BlockDim[Axis];
  }
  if (Threads.isConst() && Threads.value() > 1 && K.Shape.blockSize().isConst())
    Threads = minOf(Threads, threadsAt(Q, Additions));
  return Count * Threads;
}

bool oncePerCell(Queries &Q, const Access &Addition) {
  if (!Addition.In)
    return true;
  if (!Addition.At.Offset.has(VariesByIteration))
    return false;
  const Event Now = Q.First.at(Addition), Again = SymbolicThread(Q.K, false, false).at(Addition);
  return Q.impossible(Now.happens() & Again.happens() & Q.Grid.sameCell(Now, Again) &
                          sequencedBefore(Now, Again),
                      {Now, Again});
}

Range constantGain(const Geometry &Shape, const Access &Addition) {
  constexpr Int OpenCount = power2(15), LongestFixedLoop = power2(24);
  const Expr Gain = gainOf(Addition);
  const bool Shared = Addition.At.In->Where == Space::Shared;
  Range Times{0, Shape.blockSize().range().Hi * (Shared ? 1 : Shape.gridSize().range().Lo)};
  bool Open = !Shared && !Shape.gridSize().isConst();
  for (const Loop *In : nest(Addition.In))
    if (const Int Last = In->Counter.range().Hi; Last < LongestFixedLoop)
      Times = Times * Range{0, Last + 1};
    else
      Open = true;
  if (Open)
    Times = Times.join(Range::point(OpenCount));
  const bool IsSize = Gain.has(GrowsWithSize | GrowsWithGridOrLoop) ||
                      (Gain.has(NotFollowed) && Gain.range().Hi >= Range::ofSigned(32).Hi);
  return IsSize ? Times : Times * Gain.range();
}

} // namespace gpurace::analysis
