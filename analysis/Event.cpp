#include "analysis/Event.h"

#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

void setThread(Substitution &Into, const Geometry &Shape, const Thread &T) {
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Into.set(Shape.ThreadIdx[Axis], T.Index[Axis]);
    Into.set(Shape.BlockIdx[Axis], T.Block[Axis]);
  }
}

Expr allEqual(llvm::ArrayRef<Expr> A, llvm::ArrayRef<Expr> B, Context &C) {
  Expr Equal = C.truth(true);
  for (const auto [X, Y] : llvm::zip(A, B))
    if (X != Y)
      Equal &= eq(X, Y);
  return Equal;
}

Expr renamed(Expr Variable) {
  if (Variable.isConst())
    return Variable;
  Symbol Copy = Variable.symbol();
  Copy.Name += "'";
  return Variable.context().variable(std::move(Copy));
}

Steps between(Steps Among, unsigned Begin, unsigned End) {
  const auto From = [&](unsigned Position) {
    return llvm::partition_point(Among, [=](const Step *S) { return S->Position < Position; });
  };
  return {From(Begin), From(std::max(Begin, End))};
}

/// Walks away from an event, through the rest of each iteration around it and the next.
class Scan {
public:
  Scan(const Kernel &K, const Event &From, Steps Among, bool Forward,
       llvm::function_ref<bool(const Event &)> Suffices)
      : K(K), From(From), Forward(Forward), Suffices(Suffices) {
    llvm::SmallVector<Expr, 4> Counters(From.counters());
    unsigned Begin = From.step().Position, End = Begin + 1;
    for (const Loop *In = From.step().In;; In = In->Parent) {
      const unsigned First = In ? In->Begin : 0, Last = In ? In->End : ~0U;
      if (take(Forward ? between(Among, End, Last) : between(Among, First, Begin), Counters,
               budget::NearbySyncs) ||
          !In)
        return;
      Counters.back() = Counters.back() + (Forward ? 1 : -1);
      if (take(between(Among, First, Last), Counters, budget::AdjacentSyncs))
        return;
      Counters.pop_back();
      std::tie(Begin, End) = std::pair(First, Last);
    }
  }

  Events Found;

private:
  bool take(Steps Part, llvm::ArrayRef<Expr> Outer, const Budget &Most) {
    for (size_t I = 0; I < Part.size() && !K.Shape.Rank.context().Budgets.exceeds(I + 1, Most);
         ++I) {
      const Step &Next = *Part[Forward ? I : Part.size() - 1 - I];
      // A loop that has ended was last in the iteration that left it, or in the one before.
      const bool Ended = !Forward && nest(Next.In).size() > Outer.size() && Next.In->Last;
      if (Ended ? add(Next, Outer, 0) || add(Next, Outer, 1) : add(Next, Outer, -1))
        return true;
    }
    return false;
  }

  bool add(const Step &Next, llvm::ArrayRef<Expr> Outer, int Back) {
    llvm::SmallVector<Expr, 4> Counters(Outer);
    const auto Loops = nest(Next.In);
    for (const Loop *In : llvm::drop_begin(Loops, Outer.size())) {
      const Step Outside{.In = In->Parent};
      Counters.push_back(Back < 0 || !In->Last
                             ? In->Counter.context().constant(0)
                             : Event(K, From.thread(), Outside, Counters)(In->Last) -
                                   (In == Next.In ? Back : 1));
    }
    Event Near(K, From.thread(), Next, Counters);
    if (Near.happens().isFalse())
      return false;
    Found.push_back(std::move(Near));
    return Suffices && Suffices(Found.back());
  }

  const Kernel &K;
  const Event &From;
  bool Forward;
  llvm::function_ref<bool(const Event &)> Suffices;
};

} // namespace

Event::Event(const Kernel &K, const Thread &By, const Step &At, llvm::ArrayRef<Expr> Counters,
             std::shared_ptr<Substitution> Known)
    : K(&K), By(By), At(&At), Counters(Counters), Own(std::move(Known)) {}

Expr Event::operator()(Expr Value) const {
  if (!Own) {
    Own = std::make_shared<Substitution>();
    setThread(*Own, K->Shape, By);
    for (const auto [In, Counter] : llvm::zip_equal(nest(At->In), Counters))
      Own->set(In->Counter, Counter);
  }
  return (*Own)(Value);
}

Expr Event::happens() const {
  if (Happens)
    return Happens;
  Happens = (*this)(At->Guard);
  for (const auto [In, Counter] : llvm::zip_equal(nest(At->In), Counters))
    if (const Range Made = In->Counter.range(); !Counter.range().within(Made))
      // The widest range only stands for any number.
      Happens &= inRange(Counter, {0, Made.Hi >= power2(64) ? Infinity : Made.Hi});
  return Happens;
}

Event::Key Event::key() const {
  Key Parts{At};
  for (const Expr Part : llvm::concat<const Expr>(By.Index, By.Block, Counters))
    Parts.push_back(Part.node());
  return Parts;
}

Event Event::at(const Step &Other) const {
  llvm::SmallVector<Expr, 4> Same(counters().take_front(commonDepth(*At, Other)));
  Same.resize(nest(Other.In).size(), K->Shape.Rank.context().constant(0));
  return {*K, By, Other, Same};
}

unsigned commonDepth(const Step &A, const Step &B) {
  unsigned Depth = 0;
  for (const Loop *In = A.In; In; In = In->Parent)
    Depth += contains(*In, B) ? 1 : 0;
  return Depth;
}

Expr sequencedBefore(const Event &A, const Event &B) {
  Expr Earlier = A.thread().Index[0].context().truth(A.step().Position < B.step().Position);
  for (unsigned Depth = commonDepth(A.step(), B.step()); Depth-- > 0;) {
    const Expr X = A.counters()[Depth], Y = B.counters()[Depth];
    Earlier = Earlier.isTrue() ? le(X, Y) : le(X, Y) & (lt(X, Y) | Earlier);
  }
  return Earlier;
}

Expr sameInstance(const Event &A, const Event &B) {
  Context &C = A.thread().Index[0].context();
  return A.step().Site == B.step().Site ? allEqual(A.counters(), B.counters(), C) : C.truth(false);
}

Events following(const Kernel &K, const Event &From, Steps Among,
                 llvm::function_ref<bool(const Event &)> Suffices) {
  return Scan(K, From, Among, true, Suffices).Found;
}

Events preceding(const Kernel &K, const Event &From, Steps Among,
                 llvm::function_ref<bool(const Event &)> Suffices) {
  return Scan(K, From, Among, false, Suffices).Found;
}

SymbolicThread::SymbolicThread(const Kernel &K)
    : K(K), Self{K.Shape.ThreadIdx, K.Shape.BlockIdx}, Own(std::make_shared<Substitution>()) {}

SymbolicThread::SymbolicThread(const Kernel &K, bool OwnIndex, bool OwnBlock) : SymbolicThread(K) {
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    if (OwnIndex)
      Self.Index[Axis] = renamed(Self.Index[Axis]);
    if (OwnBlock)
      Self.Block[Axis] = renamed(Self.Block[Axis]);
  }
  setThread(*Own, K.Shape, Self);
  for (const Loop &Each : K.Loops)
    Own->set(Each.Counter, renamed(Each.Counter));
}

Event SymbolicThread::at(const Step &Step) const {
  llvm::SmallVector<Expr, 4> Counters;
  for (const Loop *In : nest(Step.In))
    Counters.push_back((*Own)(In->Counter));
  return {K, Self, Step, Counters, Own};
}

Expr Layout::of(const Thread &T, Expr Value) const {
  Substitution Own;
  setThread(Own, Shape, T);
  return Own(Value);
}

Expr Layout::exists(const Thread &T) const {
  // `Legal` leaves out what the ranges of the kernel's own indices say.
  Expr Inside = of(T, Shape.Legal);
  for (const auto [Index, Own] : llvm::zip(T.Index, Shape.ThreadIdx))
    Inside &= inRange(Index, Own.range());
  for (const auto [Index, Own] : llvm::zip(T.Block, Shape.BlockIdx))
    Inside &= inRange(Index, Own.range());
  return Inside;
}

Expr Layout::exists(const Thread &T, const Thread &Known) const {
  return assuming(exists(Known), exists(T));
}

Thread Layout::relativeTo(const Thread &Beside, const Thread &Named) const {
  Thread Seen = Named;
  for (Expr &Index : llvm::concat<Expr>(Seen.Index, Seen.Block))
    Index = of(Beside, Index);
  return Seen;
}

Thread Layout::withRank(const Thread &Beside, Expr Rank) const {
  return {Shape.threadOfRank(Rank), Beside.Block};
}

Thread Layout::inBlock(Thread Beside, Expr Rank) const {
  for (const auto [Index, Size] : llvm::zip(Beside.Block, Shape.Cluster)) {
    Index = div(Index, Size) * Size + mod(Rank, Size);
    Rank = div(Rank, Size);
  }
  return Beside;
}

Expr Layout::sameThread(const Thread &A, const Thread &B) const {
  return sameBlock(A, B) & allEqual(A.Index, B.Index, Shape.Rank.context());
}

Expr Layout::sameWarp(const Thread &A, const Thread &B, unsigned Lanes) const {
  return sameBlock(A, B) & eq(div(rank(A), Lanes), div(rank(B), Lanes));
}

Expr Layout::sameBlock(const Thread &A, const Thread &B) const {
  return allEqual(A.Block, B.Block, Shape.Rank.context());
}

Expr Layout::sameCluster(const Thread &A, const Thread &B) const {
  Expr Same = Shape.Rank.context().truth(true);
  for (const auto [X, Y, Size] : llvm::zip(A.Block, B.Block, Shape.Cluster))
    Same &= eq(div(X, Size), div(Y, Size));
  return Same;
}

Expr Layout::within(Scope Reach, const Thread &A, const Thread &B) const {
  if (Reach >= Scope::Device)
    return Shape.Rank.context().truth(true);
  if (Reach == Scope::Cluster)
    return sameCluster(A, B);
  return Reach == Scope::Block ? sameBlock(A, B) : sameThread(A, B);
}

Expr Layout::sameBuffer(const Place &A, const Event &AtA, const Place &B, const Event &AtB) const {
  Expr Same = Shape.Rank.context().truth(A.In == B.In);
  for (const auto [X, Y] : llvm::zip(A.Path, B.Path))
    Same &= eq(AtA(X), AtB(Y));
  if (A.In->Where != Space::Shared)
    return Same;
  if (!A.Owner && !B.Owner)
    return Same & sameBlock(AtA.thread(), AtB.thread());
  const Expr Own = Shape.rankInCluster();
  return Same & sameCluster(AtA.thread(), AtB.thread()) &
         eq(AtA(A.Owner ? A.Owner : Own), AtB(B.Owner ? B.Owner : Own));
}

Expr Layout::sameCell(const Event &A, const Event &B) const {
  const Place &X = A.as<Access>().At, &Y = B.as<Access>().At;
  return sameBuffer(X, A, Y, B) & eq(A(X.Offset), B(Y.Offset));
}

} // namespace gpurace::analysis
