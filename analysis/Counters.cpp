// Cells that only grow, or only shrink: their tickets differ, and who sees the full count has seen
// every addition.
#include "analysis/Signals.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

constexpr size_t MaxRoundSites = 4;

/// What the additions of one step come to by the constants in the launch and the code alone. Growth
/// with an input is taken to fit, and so is that with an open grid or loop, but for large gains.
Range plainGain(const Geometry &Shape, const Access &Addition) {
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

/// Whether no thread comes to one cell twice at this step, as with a counter for each tile.
bool oncePerCell(Queries &Q, const Access &Addition) {
  if (!Addition.In)
    return true;
  if (!Addition.At.Offset.has(VariesByIteration))
    return false;
  const Event Now = Q.First.at(Addition), Again = SymbolicThread(Q.K, false, false).at(Addition);
  return Q.impossible(Now.happens() & Again.happens() & Q.Grid.sameCell(Now, Again) &
                          before(Now, Again),
                      {Now, Again});
}

/// An upper bound on the threads of a block of fixed size that can make one of the steps.
Expr threadsAt(Queries &Q, llvm::ArrayRef<const Access *> Steps) {
  Int Count = 0;
  for (Int Rank = 0; Rank < Q.K.Shape.blockSize().value(); ++Rank) {
    const Thread Each = Q.Grid.withRank(Q.First.thread(), Q.C.constant(Rank));
    Count += llvm::any_of(Steps, [&](auto *At) { return !Q.Grid.of(Each, At->Guard).isFalse(); });
  }
  return Q.C.constant(Count);
}

/// How many blocks along an axis can add to one cell: all, or those that agree on a quotient or a
/// remainder in its offset, as the slices of a tile do. `Possible` asks about two that do add.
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

/// Whether anything but a barrier can put a step before an earlier step of another thread.
bool releasesAfter(const Kernel &K, const Step &At) {
  using Kind = Sync::Kind;
  const auto Follows = [&](const Step &Each) {
    return Each.Position > At.Position || commonDepth(Each, At) > 0;
  };
  const bool Fenced =
      llvm::any_of(K.Syncs, [&](const Sync &S) { return S.Is == Kind::Fence && Follows(S); });
  return llvm::any_of(K.Syncs,
                      [&](const Sync &S) {
                        return Follows(S) &&
                               llvm::is_contained(
                                   {Kind::Named, Kind::NamedArrive, Kind::MBarrierArrive}, S.Is);
                      }) ||
         llvm::any_of(K.Accesses, [&](const Access &A) {
           return A.isAtomic() && A.Writes && Follows(A) && (A.Releases || Fenced);
         });
}

} // namespace

Expr gainOf(const Access &Atomic) {
  if (Atomic.Atomic == Update::WrappingIncrement)
    return Atomic.Guard.context().constant(1);
  return Atomic.Atomic == Update::Add ? Atomic.Operand : Expr();
}

/// The most that any one cell gains when each thread that can reach it makes one of the additions.
Expr Signals::gainedOnce(llvm::ArrayRef<const Access *> Additions) {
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

/// That the cell had gained this much since the launch, with what the read itself adds.
Expr Signals::sawGain(const Observation &Seen, const Counter &Cell, Expr Gain) {
  const Access &Read = Seen.Read.as<Access>();
  const Expr Own = llvm::is_contained(writersOf(Read), &Read) ? gainOf(Read) : Q.C.constant(0);
  if (!Gain || !Own || !Cell.Start)
    return Q.C.truth(false);
  // The cell is read as signed. One that grows from zero or above may be compared as unsigned.
  Expr Value = Seen.Read(Read.Result);
  if (*Cell.Start >= 0 && Cell.Sign > 0)
    Value = ite(ge0(Value), Value, Value + power2(8 * Read.Alignment));
  const Expr Enough = ge0((Value + Seen.Read(Own) - Gain - *Cell.Start) * Cell.Sign);
  return Read.At.In->Where == Space::Shared ? Enough & pastStart(Seen) : Enough;
}

/// That an access to the cell is made with no earlier sight of that gain.
Expr Signals::unseenGain(const Event &At, const Counter &Cell, Expr Gain) {
  Expr Early = At.happens();
  for (const Observation &Seen : observations(At, false))
    if (mayOverlap(Seen.Read.as<Access>(), At.as<Access>()))
      Early &= ~(Seen.When & Q.Grid.sameCell(Seen.Read, At) & sawGain(Seen, Cell, Gain));
  return Early;
}

/// A barrier of the grid that is built from a counter. When the count first reaches that of n
/// rounds, no thread has added more than n times, so each has added just n times.
void Signals::findRounds(Counter &Cell) {
  if (Cell.Additions.empty() || Cell.Additions.size() > MaxRoundSites || !Cell.Resets.empty() ||
      (Cell.Additions.size() == 1 && !Cell.Additions.front()->In))
    return;
  const Expr Offset = Cell.Additions.front()->At.Offset;
  for (const Access *Each : Cell.Additions) {
    // A thread's additions are counted together, so they must all be to one cell.
    if (Each->At.Offset != Offset || Offset.has(VariesByIteration) || !Each->At.Path.empty() ||
        Each->Atomic != Update::Add)
      return;
    Cell.Rounds.add(*Each, Q.C.truth(true));
  }
  const Event Last = Q.First.at(*Cell.Additions.back());
  const Expr Each = observations(Last, false).empty() ? Expr() : gainedOnce(Cell.Additions);
  if (Each && llvm::all_of(Cell.Additions, [&](const Access *Addition) {
        const Event Now = Q.First.at(*Addition);
        const Expr Done = Cell.Rounds.before(Now);
        return Done &&
               Q.impossible(
                   ge(Done, 1) & unseenGain(Now, Cell, Each * assuming(Now.happens(), Done)), Now);
      }))
    Cell.PerRound = Each;
}

const Signals::Counter *Signals::counterOf(const Access &Cell) {
  const auto [Entry, New] = Counters.try_emplace(&Cell);
  if (!New)
    return Entry->second ? &*Entry->second : nullptr;
  Counter Found{.Total = Q.C.constant(0)};
  if (Cell.At.In->Where == Space::Global)
    Found.Start = Cell.At.In->Initial;
  unsigned Setups = 0;
  Range Gained = Range::point(0);
  for (const Access *Write : writersOf(Cell)) {
    if (Write->At.In != Cell.At.In)
      return nullptr;
    const Event Now = Q.First.at(*Write);
    const Expr Gain = gainOf(*Write);
    if (setsUp(*Write)) {
      const bool Only = Setups++ == 0 && Write->Stored && Write->Size == Cell.Size;
      const Expr Value = Only ? Write->Stored : Expr();
      Found.Start = Value && Value.isConst() ? std::optional(Value.value()) : std::nullopt;
      continue;
    }
    if (!Gain || Write->Size != Cell.Size) {
      Found.Resets.push_back(Write);
      continue;
    }
    if (Found.Additions.empty() && Gain.range().Hi < 0)
      Found.Sign = -1;
    if (!Q.impossible(Now.happens() & lt(Gain * Found.Sign, 0), Now))
      return nullptr;
    Gained = Gained + plainGain(K.Shape, *Write);
    Found.Additions.push_back(Write);
    const Expr Most = Found.Total && oncePerCell(Q, *Write) ? gainedOnce(Write) : Expr();
    Found.Total = Most ? Found.Total + Most : Most;
  }
  if (!(Gained + Range::point(Found.Start.value_or(0))).within(Range::ofSigned(8 * Cell.Alignment)))
    return nullptr;
  for (const Access *Write : Found.Additions) {
    const Event Now = Q.First.at(*Write);
    const Expr Limit = Write->Operand;
    // `atomicInc` starts over after its limit, which is unsigned.
    if (Write->Atomic == Update::WrappingIncrement && !Limit.isConst(-1) &&
        (!Found.Total || Cell.At.In->Initial != 0 || Cell.At.In->Where != Space::Global ||
         !Q.impossible(Now.happens() & ge0(Limit) & lt(Limit + 1, Found.Total), Now)))
      return nullptr;
  }
  // The first reset is checked while there has been none, so it may lean on the counter.
  Entry->second = Found;
  for (const Access *Reset : Found.Resets) {
    const Event Now = Q.First.at(*Reset);
    Found.ResetsLast = Found.ResetsLast && Q.impossible(unseenGain(Now, Found, Found.Total), Now);
  }
  findRounds(Found);
  return &(*Entry->second = Found);
}

Expr Signals::byCounter(const Event &Earlier, const Observation &Seen) {
  const Counter *Cell = counterOf(Seen.Read.as<Access>());
  Expr Any = Q.C.truth(false);
  if (!Cell || !Cell->ResetsLast || (!Cell->Total && !Cell->PerRound))
    return Any;
  // The rounds that the reader has joined. Comparing those keeps the grid's size out of it.
  Expr Joined = Cell->PerRound ? Cell->Rounds.before(Seen.Read) : Expr();
  if (Joined)
    Joined = assuming(Seen.Read.happens(), Joined) +
             (llvm::is_contained(Cell->Additions, &Seen.Read.step()) ? 1 : 0);
  // The assumed start must not make what waits for a count above the total unreachable.
  if (Cell->Total && Cell->Start && AtStake &&
      Q.Solver.refutes(AtStake & Seen.When & ~sawGain(Seen, *Cell, Cell->Total + Cell->Sign)))
    return Any;
  for (const Event &Write : writesAfter(Earlier, Cell->Additions)) {
    Expr Counted = sawGain(Seen, *Cell, Cell->Total);
    if (Joined)
      Counted |= lt(assuming(Write.happens(), Cell->Rounds.before(Write)), Joined) &
                 sawGain(Seen, *Cell, Cell->PerRound * Joined);
    Any |= Write.happens() & Q.Grid.sameCell(Write, Seen.Read) & Counted &
           ~eq0(Write(gainOf(Write.as<Access>()))) & handedOver(Earlier, Write, Seen, 0);
  }
  return Any;
}

/// That a ticket which is tested against a capacity is not below its counter's start, so that the
/// slots of two buckets differ. It is only said where it makes no step unreachable.
Expr Signals::fromStart(const Event &At) {
  const Access &Addition = At.as<Access>();
  const Expr Ticket = Addition.Result, Yes = Q.C.truth(true);
  const Counter *Cell = counterOf(Addition);
  if (!Cell || Cell->Sign < 0 || !Cell->Resets.empty() || !Ticket.is(ExprKind::Apply) ||
      Addition.At.In->Where != Space::Global || !Cell->Start || !Addition.At.Offset.has(Varying))
    return Yes;
  const auto [Entry, New] = Capped.try_emplace(&Addition, false);
  if (New) {
    const auto Holds = [&](Expr Value) {
      bool Found = false;
      walk(Value, [&](Expr Part) {
        Found |= Part.is(ExprKind::Apply) && &Part.symbol() == &Ticket.symbol();
        return Part.has(NotFollowed);
      });
      return Found;
    };
    const auto Decides = [&](const Step &Each) { return Holds(Each.Guard); };
    const auto Stays = [&](const Access &Each) {
      const Expr First = substitute(Each.Guard, Ticket, Q.C.constant(*Cell->Start));
      return !Holds(First) && Q.Solver.refutes(Each.Guard & lt(Ticket, *Cell->Start) & ~First);
    };
    Entry->second =
        llvm::any_of(K.Accesses, Decides) && llvm::all_of(K.Accesses, Stays) &&
        llvm::none_of(K.Syncs,
                      [&](const Sync &S) { return S.Is != Sync::Kind::Return && Decides(S); }) &&
        llvm::none_of(K.Unsupported, [&](const auto &Each) { return Decides(Each.first); }) &&
        llvm::none_of(K.Unknowns, [&](const auto &Each) {
          return Each.second.Holds && Holds(Each.second.Holds);
        });
  }
  if (!Entry->second)
    return Yes;
  Q.Assumed.insert({Assumption::CountersStartClear, Assumption::OffsetsFit});
  return implies(At.happens(), ge(At(Ticket), *Cell->Start));
}

Expr Signals::relateTickets(const Event &A, const Event &B) {
  const Access &X = A.as<Access>(), &Y = B.as<Access>();
  const Expr Yes = Q.C.truth(true);
  if (!gainOf(X) || !gainOf(Y) || X.At.In->Untraced || !mayOverlap(X, Y) || X.Size != Y.Size)
    return Yes;
  const Counter *Cell = counterOf(X);
  if (!Cell)
    return Yes;
  Expr Related = areRivals(A, B);
  // Only an addition that counts must come before the reset. A poll may come on either side.
  if (!Cell->Resets.empty())
    Related &= ~eq0(A(gainOf(X))) & ~eq0(B(gainOf(Y)));
  // A plain store that is not on one side of both additions races with one of them.
  for (const Access *Reset : Cell->Resets) {
    if (Cell->ResetsLast)
      break;
    const unsigned Depth = commonDepth(*Reset, X);
    if (Reset->isAtomic() || Depth != commonDepth(*Reset, Y) ||
        (Reset->Position < X.Position) != (Reset->Position < Y.Position) ||
        (X.At.In->Where != Space::Shared && !Fences.empty()) ||
        releasesAfter(K, Reset->Position > X.Position ? *Reset
                         : X.Position < Y.Position    ? X
                                                      : Y))
      return Yes;
    for (unsigned Level = 0; Level < Depth; ++Level)
      Related &= eq(A.counters()[Level], B.counters()[Level]);
  }
  if (X.Atomic == Update::WrappingIncrement || !Cell->Resets.empty())
    Q.Assumed.insert(Assumption::CountersStartClear);
  Q.Assumed.insert(Assumption::OffsetsFit);
  const Expr First = A(X.Result) * Cell->Sign, FirstEnd = First + A(gainOf(X)) * Cell->Sign;
  const Expr Second = B(Y.Result) * Cell->Sign, SecondEnd = Second + B(gainOf(Y)) * Cell->Sign;
  const Int Top = power2(8 * X.Alignment - 1);
  Expr Apart =
      (le(FirstEnd, Second) | le(SecondEnd, First)) & le(FirstEnd, Top) & le(SecondEnd, Top);
  // This holds whatever the counter starts at, so it makes no access unreachable.
  if (const Expr Total = Cell->Total; Total && Cell->ResetsLast)
    Apart &= le(FirstEnd - Second, Total * Cell->Sign) & le(SecondEnd - First, Total * Cell->Sign);
  return implies(Related, Apart) & fromStart(A) & fromStart(B);
}

} // namespace gpurace::analysis
