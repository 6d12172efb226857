#include "analysis/happens-before/Counters.h"

#include "analysis/happens-before/CounterBounds.h"
#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

Counters::Counters(Queries &Q, ReleaseAcquire &Atomics) : ReadsFromRule(Q, Atomics) {
  for (const Step *Read : Atomics.reads()) {
    const auto &Addition = static_cast<const Access &>(*Read);
    if (const Counter *Cell = gainOf(Addition) ? counterOf(Addition) : nullptr)
      Q.Results.addTickets(Addition, *Cell, mayAssumeStart(Addition, *Cell));
  }
}

/// That a read saw the cell gain this much since the launch, counting what the read itself adds.
Expr Counters::sawGain(const Event &Seen, const Counter &Cell, Expr Gain) {
  const Access &Read = Seen.as<Access>();
  const Expr Own = llvm::is_contained(writersOf(K, Read), &Read) ? gainOf(Read) : Q.C.constant(0);
  if (!Gain || !Own || !Cell.Start)
    return Q.C.truth(false);
  // The cell is read as signed. One that grows from zero or above may be compared as unsigned.
  Expr Value = Seen(Read.Result);
  if (*Cell.Start >= 0 && Cell.Sign > 0)
    Value = ite(ge0(Value), Value, Value + power2(8 * Read.Alignment));
  const Expr Enough = ge0((Value + Seen(Own) - Gain - *Cell.Start) * Cell.Sign);
  return Read.At.In->Where == Space::Shared ? Enough & Atomics.pastStart(Seen) : Enough;
}

/// That a thread accesses the cell, though neither it nor a relay has seen that gain before.
Expr Counters::unseenGain(const Event &At, const Counter &Cell, Expr Gain) {
  Expr Early = At.happens();
  for (const Observation &Seen : Atomics.observations(At))
    if (mayOverlap(Seen.Read.as<Access>(), At.as<Access>()))
      Early &= ~(Seen.When & Q.Grid.sameCell(Seen.Read, At) & sawGain(Seen.Read, Cell, Gain));
  return Early;
}

/// Finds a barrier of the grid: `atomicAdd(c, 1); while (atomicAdd(c, 0) < n * gridDim.x) {}` in
/// round n. No thread adds again before it has seen the count of its round. So when the count first
/// reaches that of n rounds, no thread has added more than n times, and each has added n times.
void Counters::findRounds(Counter &Cell) {
  if (Cell.Additions.empty() || !Cell.Resets.empty() ||
      (Cell.Additions.size() == 1 && !Cell.Additions.front()->In) ||
      Q.C.Budgets.exceeds(Cell.Additions.size(), budget::CounterWriters))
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
  const Expr Each = Atomics.observations(Last).empty() ? Expr() : gainedOnce(Q, Cell.Additions);
  if (Each && llvm::all_of(Cell.Additions, [&](const Access *Addition) {
        const Event Now = Q.First.at(*Addition);
        const Expr Done = Cell.Rounds.before(Now);
        return Done &&
               Q.impossible(
                   ge(Done, 1) & unseenGain(Now, Cell, Each * assuming(Now.happens(), Done)), Now);
      }))
    Cell.PerRound = Each;
}

const Counter *Counters::counterOf(const Access &Cell) {
  const Accesses Writers = writersOf(K, Cell);
  const auto [Entry, New] =
      Known.try_emplace({Cell.At.In, Cell.Size.node(), Cell.Alignment, Writers});
  if (New)
    Entry->second = analyse(Cell, Writers);
  return Entry->second ? &*Entry->second : nullptr;
}

std::optional<Counter> Counters::analyse(const Access &Cell, const Accesses &Writers) {
  Counter Found{.Total = Q.C.constant(0)};
  if (Cell.At.In->Where == Space::Global)
    Found.Start = Cell.At.In->Initial;
  unsigned Setups = 0;
  Range Gained = Range::point(0);
  for (const Access *Write : Writers) {
    if (Write->At.In != Cell.At.In)
      return std::nullopt;
    const Event Now = Q.First.at(*Write);
    const Expr Gain = gainOf(*Write);
    if (setsUp(K, *Write)) {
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
      return std::nullopt;
    Gained = Gained + constantGain(K.Shape, *Write);
    Found.Additions.push_back(Write);
    const Expr Most = Found.Total && oncePerCell(Q, *Write) ? gainedOnce(Q, Write) : Expr();
    Found.Total = Most ? Found.Total + Most : Most;
  }
  if (!(Gained + Range::point(Found.Start.value_or(0))).within(Range::ofSigned(8 * Cell.Alignment)))
    return std::nullopt;
  for (const Access *Write : Found.Additions) {
    const Event Now = Q.First.at(*Write);
    const Expr Limit = Write->Operand;
    // `atomicInc` starts over after its limit, which is unsigned.
    if (Write->Atomic == Update::WrappingIncrement && !Limit.isConst(-1) &&
        (!Found.Total || Cell.At.In->Initial != 0 || Cell.At.In->Where != Space::Global ||
         !Q.impossible(Now.happens() & ge0(Limit) & lt(Limit + 1, Found.Total), Now)))
      return std::nullopt;
  }
  // A reset comes last if its thread has seen the full count.
  for (const Access *Reset : Found.Resets) {
    const Event Now = Q.First.at(*Reset);
    Found.ResetsLast = Found.ResetsLast && Q.impossible(unseenGain(Now, Found, Found.Total), Now);
  }
  findRounds(Found);
  return Found;
}

bool Counters::isAbout(const Access &Read) {
  const Counter *Cell = counterOf(Read);
  return Cell && !Cell->Additions.empty() && Cell->ResetsLast && (Cell->Total || Cell->PerRound);
}

Expr Counters::observes(PathSearch &From, const Observation &Seen) {
  const Counter *Cell = counterOf(Seen.Read.as<Access>());
  Expr Any = Q.C.truth(false);
  // The rounds that the reader has joined. Comparing those keeps the grid's size out of it.
  Expr Joined = Cell->PerRound ? Cell->Rounds.before(Seen.Read) : Expr();
  if (Joined)
    Joined = assuming(Seen.Read.happens(), Joined) +
             (llvm::is_contained(Cell->Additions, &Seen.Read.step()) ? 1 : 0);
  // The assumed start must not make what waits for a count above the total unreachable.
  if (Cell->Total && Cell->Start &&
      Q.Solver.refutes(From.collision() & Seen.When &
                       ~sawGain(Seen.Read, *Cell, Cell->Total + Cell->Sign)))
    return Any;
  for (const auto &[Made, Write] : Atomics.writesAfter(From, Cell->Additions)) {
    Expr Counted = sawGain(Seen.Read, *Cell, Cell->Total);
    if (Joined)
      Counted |= lt(assuming(Write.happens(), Cell->Rounds.before(Write)), Joined) &
                 sawGain(Seen.Read, *Cell, Cell->PerRound * Joined);
    Any |= Made & Q.Grid.sameCell(Write, Seen.Read) & Counted &
           ~eq0(Write(gainOf(Write.as<Access>()))) & Atomics.synchronises(From, Write, Seen);
  }
  return Any;
}

/// For `slot = atomicAdd(&size[bucket], 1); if (slot < capacity) table[bucket * capacity + slot]`:
/// the slots of two buckets differ only if `slot` is no less than the counter's start. That may be
/// assumed where it makes no step unreachable: each guard that holds below the start holds at it.
bool Counters::mayAssumeStart(const Access &Addition, const Counter &Cell) {
  const Expr Ticket = Addition.Result;
  if (Cell.Sign < 0 || !Cell.Resets.empty() || !Ticket.is(ExprKind::Apply) ||
      Addition.At.In->Where != Space::Global || !Cell.Start || !Addition.At.Offset.has(Varying))
    return false;
  const auto HasTicket = [&](Expr Value) {
    bool Found = false;
    walk(Value, [&](Expr Part) {
      Found |= Part.is(ExprKind::Apply) && &Part.symbol() == &Ticket.symbol();
      return Part.has(NotFollowed);
    });
    return Found;
  };
  const auto Decides = [&](const Step &Each) { return HasTicket(Each.Guard); };
  const auto Stays = [&](const Access &Each) {
    if (!Decides(Each))
      return true;
    const Expr First = substitute(Each.Guard, Ticket, Q.C.constant(*Cell.Start));
    return !HasTicket(First) && Q.Solver.refutes(Each.Guard & lt(Ticket, *Cell.Start) & ~First);
  };
  return llvm::any_of(K.Accesses, Decides) && llvm::all_of(K.Accesses, Stays) &&
         llvm::none_of(K.Syncs,
                       [&](const Sync &S) { return S.Is != Sync::Kind::Return && Decides(S); }) &&
         llvm::none_of(K.Unsupported, [&](const auto &Each) { return Decides(Each.first); }) &&
         llvm::none_of(K.Unknowns, [&](const auto &Each) {
           return Each.second.Holds && HasTicket(Each.second.Holds);
         });
}

} // namespace gpurace::analysis
