// The value of a loop's variable in any iteration, from its start and from how one iteration
// changes it. It is a closed form where one exists, and otherwise an unknown with what is known.
#include "frontend/device/lower/Lowering.h"
#include "ir/Polynomial.h"

#include "llvm/ADT/SetVector.h"

namespace gpurace::frontend {
using namespace ir;

namespace {

constexpr unsigned MaxStates = 67, MaxStateWeight = 80, MaxLinkedVariables = 6, ByteValues = 256;
constexpr unsigned MaxTests = 8;
constexpr Int MaxPlainStep = power2(16);

/// `A - Base`, taken inside each choice between values that hold `Base`.
Expr gainOver(Expr A, Expr Base) {
  for (const Summand &Term : Polynomial(A).Terms)
    if (const Expr Choice = Term.Monomial; Choice.is(ExprKind::Ite) && Term.Coefficient == 1 &&
                                           Choice.weight() < 4000 &&
                                           mentions(Choice.operand(1) + Choice.operand(2), Base))
      return A - Choice +
             ite(Choice.operand(0), gainOver(Choice.operand(1), Base),
                 gainOver(Choice.operand(2), Base));
  return A - Base;
}

/// `A / Unit`, also inside choices. Null unless it is exact.
Expr inUnits(Expr A, Expr Unit) {
  Polynomial Whole(A);
  Expr Quotient = A.context().constant(0);
  for (const Summand &Term : Polynomial(A).Terms)
    if (const Expr Choice = Term.Monomial; Choice.is(ExprKind::Ite) && Choice.weight() < 4000) {
      const Expr Then = inUnits(Choice.operand(1) * Term.Coefficient, Unit);
      const Expr Else = Then ? inUnits(Choice.operand(2) * Term.Coefficient, Unit) : Then;
      if (!Else)
        return {};
      Quotient = Quotient + ite(Choice.operand(0), Then, Else);
      Whole.add(Choice, -Term.Coefficient);
    }
  const Expr Rest = Whole.build(A.context());
  if (Unit.isConst())
    return mod(Rest, Unit).isConst(0) ? Quotient + div(Rest, Unit) : Expr();
  const auto [Part, Left] = dividePolynomial(Rest, Unit);
  return Left.isConst(0) ? Quotient + Part : Expr();
}

/// `Table / 2^Times`, for a choice between constants that are not negative. Where each entry is
/// half the next, that is the same table, further back.
Expr halveTable(Expr Table, Expr Times) {
  Context &C = Table.context();
  Expr Place;
  llvm::SmallVector<Expr, 33> Entries;
  Expr Rest = Table;
  for (; Rest.is(ExprKind::Ite) && Rest.operand(0).is(ExprKind::Ge0); Rest = Rest.operand(2)) {
    const Expr Index = -Rest.operand(0).operand(0) + Entries.size();
    if (Place && (Index != Place || div(Rest.operand(1), 2) != Entries.back()))
      break;
    Place = Index;
    Entries.push_back(Rest.operand(1));
  }
  if (Entries.size() < 2 || Place.range().Lo < 0)
    return div(Table, shifted(C.constant(1), Times, 32));
  const bool Whole = Rest.isConst() && div(Rest, 2) == Entries.back();
  if (Whole)
    Entries.push_back(Rest);
  const Int Last = static_cast<Int>(Entries.size()) - 1;
  Expr Index = Whole ? minOf(Place, C.constant(Last)) : Place;
  for (; !Entries.front().isConst(0); Index = Index + 1)
    Entries.insert(Entries.begin(), div(Entries.front(), 2));
  const Expr Moved = lookUp(Index - Times, Entries);
  return Whole ? Moved : ite(le(Place, Last), Moved, div(Rest, shifted(C.constant(1), Times, 32)));
}

/// Visits the atoms whose values, and not only whose signs, make up a value.
void forEachPart(Expr Value, llvm::function_ref<void(Expr)> Visit) {
  walk(Value, [&](Expr Part) {
    if (Part.is(ExprKind::Apply))
      Visit(Part);
    return !Part.isBool() && !Part.is(ExprKind::Apply);
  });
}

} // namespace

class Lowering::Recurrence {
public:
  Recurrence(Lowering &L, const llvm::PHINode &Phi, Frame &F)
      : L(L), C(L.C), Phi(Phi), F(F), Probe(*F.Probe), Counter(F.Counter), Own(placeholder(Phi)),
        Start(startOf(Phi)), Next(L.value(backValue(Phi), Probe)) {}

  Number solve() {
    if (Start.Width > 1 && Start.Width <= 64)
      if (const std::optional<Number> Closed = regular())
        return *Closed;
    link();
    if (const Expr Listed = Linked.size() <= MaxLinkedVariables ? list() : Expr())
      return fromState(Listed);
    // A step can need its own variable in a part that simplifies away.
    if (!Cyclic && F.Unwound.insert(&Phi).second) {
      Number Earlier = L.value(backValue(Phi), F);
      Earlier.Value = substitute(Earlier.Value, Counter, Counter - 1);
      return choose(le(Counter, 0), Start, Earlier);
    }
    if (const std::optional<Number> Sum = accumulated())
      return *Sum;
    return Phi.getType()->isPointerTy() ? wandering() : bounded();
  }

private:
  const llvm::Value *backValue(const llvm::PHINode &Of) const {
    return Of.getIncomingValueForBlock(F.Source->getLoopLatch());
  }

  Number startOf(const llvm::PHINode &Of) {
    const llvm::Value *First = Of.getIncomingValueForBlock(F.Source->getLoopPredecessor());
    if (F.Unbroken)
      First = llvm::cast<llvm::PHINode>(First)->getIncomingValueForBlock(
          F.Parent->Source->getLoopPredecessor());
    return llvm::isa<llvm::UndefValue>(First) ? L.fresh(Of, "this undefined value", *F.Parent)
                                              : L.value(First, *F.Parent);
  }

  Expr placeholder(const llvm::PHINode &Of) { return stateOf(L.value(&Of, Probe)); }
  /// What a placeholder stands for.
  Expr stateOf(const Number &N) { return N.Width == 1 ? toInteger(N.Value) : L.Read.asSigned(N); }
  Number fromState(Expr State) const {
    Number N = L.ofType(&Phi, State);
    N.IsSigned = true;
    return N;
  }

  bool isInvariant(Expr Value) const {
    bool Found = false;
    walk(Value, [&](Expr Part) {
      Found |= Part == Probe.Counter || Probe.Placeholders.contains(Part);
      return !Found && Part.has(Placeholder | VariesByIteration);
    });
    return !Found;
  }

  /// A value that is exact if no step of it overflows, and congruent otherwise.
  Number startingFrom(llvm::function_ref<Expr(Expr)> Form) {
    if (Next.IsSigned)
      return fromState(Form(L.Read.asSigned(Start)));
    return L.Shared->Roles.inRole(
        {Form(Start.Value), Start.Width, false, false, std::max(Start.Scaled, Next.Scaled)}, &Phi);
  }

  std::optional<Number> regular() {
    if (const Expr Step = Next.Value - Own; isInvariant(Step))
      return startingFrom([&](Expr First) { return First + Step * Counter; });
    for (unsigned Bits = 1; Bits <= 5 && !Start.Value.isConst(); ++Bits)
      if (Next.Value == Own * power2(Bits) && Start.Width <= 32) {
        llvm::SmallVector<Expr, 33> Powers;
        for (unsigned Shift = 0; Shift < Start.Width + Bits; Shift += Bits)
          Powers.push_back(C.constant(power2(Shift)));
        return startingFrom([&](Expr First) { return First * lookUp(Counter, Powers); });
      }
    return Start.Value.has(HasChoice | VariesByIteration) ? halved() : std::nullopt;
  }

  /// A listing of each value would copy the start's own table that many times.
  std::optional<Number> halved() {
    const Expr AsUnsigned = L.Read.asUnsigned(fromState(Own));
    const bool Unsigned = Next.Value == div(AsUnsigned, 2), Floors = Next.Value == div(Own, 2);
    if (Start.Width > 32 || (!Unsigned && !Floors && Next.Value != truncDiv(Own, C.constant(2))))
      return std::nullopt;
    const Expr First = Unsigned ? L.Read.asUnsigned(Start) : L.Read.asSigned(Start);
    if (!isSmallChoice(First) || First.range().Lo < 0)
      return std::nullopt;
    return Number{halveTable(First, Counter), Start.Width, !Unsigned, true};
  }

  /// Finds the loop's variables that this one depends on, with their starts and steps.
  void link() {
    Goes = L.continues(Probe);
    Linked.insert(Own);
    for (size_t I = 0; I < Linked.size(); ++I) {
      const llvm::PHINode &Each = *Probe.Placeholders.at(Linked[I]);
      Starts.push_back(stateOf(startOf(Each)));
      Steps.push_back(assuming(Goes, stateOf(L.value(backValue(Each), Probe))));
      walk(Steps.back(), [&](Expr Part) {
        if (Probe.Placeholders.contains(Part))
          Linked.insert(Part);
        Cyclic |= Part == Own;
        return Part.has(Placeholder);
      });
    }
    llvm::SmallVector<Expr, 8> All(Starts.begin(), Starts.end());
    All.append(Steps);
    Operands = L.dependence(All, &Probe);
    Operands.insert(Operands.begin(), Counter);
  }

  /// A test of the variables without which none of them changes, so that they stay for good once
  /// it fails. True where there is none.
  Expr movesOnlyIf() const {
    llvm::SmallVector<Expr, 4> Tests;
    walk(Steps.front(), [&](Expr Part) {
      if (Part.is(ExprKind::Ite) && Part.operand(0).has(VariesByThread))
        Tests.append({Part.operand(0), ~Part.operand(0)});
      return Tests.size() < MaxTests && Part.has(HasChoice);
    });
    for (const Expr Test : Tests)
      if (llvm::all_of(llvm::zip_equal(Linked, Steps), [&](const auto &Pair) {
            return assuming(~Test, std::get<1>(Pair)) == std::get<0>(Pair);
          }))
        return Test;
    return C.truth(true);
  }

  /// Runs the loop on its variables alone, until they repeat or it must stop.
  Expr list() {
    bool Opaque = false;
    walk(Steps, [&](Expr Part) {
      Opaque |=
          Part.is(ExprKind::Apply) && !Probe.Placeholders.contains(Part) && !isInvariant(Part);
      return !Opaque;
    });
    std::vector<llvm::SmallVector<Expr, 4>> States{Starts};
    llvm::SmallVector<Expr, 16> Values;
    // The states are those of a thread that has moved in every iteration so far.
    const Expr Moves = movesOnlyIf();
    Expr Moved = C.truth(true);
    llvm::SmallVector<Expr, 16> Moving;
    while (!Opaque && States.size() <= (Start.Width == 8 ? ByteValues : MaxStates)) {
      Values.push_back(Values.empty() ? Starts.front()
                                      : ite(Moved, States.back().front(), Values.back()));
      Moving.push_back(States.back().front());
      Substitution Now;
      for (const auto [Variable, Value] : llvm::zip(Linked, States.back()))
        Now.set(Variable, Value);
      const bool Overflowed = Values.back().range().meet(Own.range()).empty();
      Moved &= Now(Moves);
      if (Overflowed || Moved.isFalse() || (Moves.isTrue() && Now(Goes).isFalse()))
        return Values.size() <= MaxStates ? lookUp(Counter, Values) : Expr();
      llvm::SmallVector<Expr, 4> Later;
      for (const Expr Step : Steps)
        Later.push_back(Now(Moves.isTrue() ? Step : assuming(Moves, Step)));
      if (const auto Seen = llvm::find(States, Later); Seen != States.end()) {
        // Only a thread that has moved all the way round goes round again.
        if (Values.size() <= MaxStates)
          return isInvariant(Moves)
                     ? cycle(Values, Seen - States.begin())
                     : ite(Moved, cycle(Moving, Seen - States.begin()), lookUp(Counter, Values));
        const Expr Byte = countingByte(Moving, Seen == States.begin());
        return Byte && isInvariant(Moves) ? ite(Moves, Byte, Starts.front()) : Expr();
      }
      Opaque = llvm::any_of(Later, [](Expr Value) { return Value.weight() > MaxStateWeight; });
      States.push_back(std::move(Later));
    }
    return {};
  }

  /// A byte that steps through all its values, like the head and the tail of a `cuda::pipeline`.
  Expr countingByte(llvm::ArrayRef<Expr> Values, bool Closed) const {
    const auto At = [&](Expr Iteration) {
      return mod(Values[0] + (Values[1] - Values[0]) * Iteration + 128, ByteValues) - 128;
    };
    const bool Even = llvm::all_of(llvm::enumerate(Values), [&](auto Each) {
      return Each.value().isConst() && Each.value() == At(C.constant(Each.index()));
    });
    return Even && Closed && Values.size() == ByteValues ? At(Counter) : Expr();
  }

  Expr cycle(llvm::ArrayRef<Expr> Values, size_t LeadIn) const {
    const llvm::ArrayRef<Expr> Period = Values.drop_front(LeadIn);
    if (Period.size() == 1)
      return lookUp(Counter, Values);
    const Expr Phase = mod(Counter - LeadIn, Period.size()), Step = Period[1] - Period[0];
    const bool Even =
        !Step.has(HoldsAddress) && llvm::all_of(llvm::enumerate(Period), [&](auto At) {
          return At.value() == Period[0] + Step * At.index();
        });
    const Expr Repeated = Even ? Period[0] + Step * Phase : lookUp(Phase, Period);
    return LeadIn == 0
               ? Repeated
               : ite(lt(Counter, LeadIn), lookUp(Counter, Values.take_front(LeadIn)), Repeated);
  }

  Expr newUnknown(Range Bounds, unsigned Traits = 0) {
    return L.unknown(*F.Source->getHeader()->getTerminator(), "a variable that this loop changes",
                     Bounds, Operands, Traits);
  }

  /// Notes the start and the step of a value, which hold wherever the iteration is reached.
  void explain(Expr Symbol, const Number &Value, std::function<void(Unknown &)> More = {}) {
    L.explainLater(Symbol, F,
                   [&L = L, &F = F, Value, Start = Start, Back = backValue(Phi),
                    More = std::move(More)](Unknown &Known) {
                     Number Earlier = L.value(Back, F);
                     Earlier.Value = substitute(Earlier.Value, F.Counter, F.Counter - 1);
                     Expr Stepped = L.Read.equal(Value, Earlier);
                     if (Stepped.weight() > 400)
                       Stepped = L.C.truth(true);
                     Known.Holds = ite(le(F.Counter, 0), L.Read.equal(Value, Start), Stepped);
                     if (More)
                       More(Known);
                     Known.Holds = implies(L.guard(0, F), Known.Holds);
                   });
  }

  /// What all gains share: a constant, times the loop's invariants that are in each.
  Expr unitOf(Expr Gain) const {
    Expr Sample = Gain;
    while (!Sample.isConst()) {
      const Summand Term = Polynomial(Sample).Terms.front();
      if (!Term.Monomial.is(ExprKind::Ite)) {
        Expr Unit = C.constant(std::max<Int>(knownMultiple(Gain), 1));
        for (const Expr Atom : factors(Term.Monomial))
          if (isInvariant(Atom))
            Unit = Unit * Atom;
        if (inUnits(Gain, Unit))
          return Unit;
        break;
      }
      Sample = Term.Monomial.operand(Term.Monomial.operand(1).isConst() ? 2 : 1);
    }
    return C.constant(std::max<Int>(knownMultiple(Gain), 1));
  }

  /// A variable that gains something in each iteration is its start plus a sum of such gains.
  std::optional<Number> accumulated() {
    if (Start.Width < 32 || Start.Width > 64 || Phi.getType()->isFloatingPointTy())
      return std::nullopt;
    const Expr Gain = assuming(Goes, gainOver(Next.Value, Own));
    bool Compounds = Gain.has(HoldsAddress);
    forEachPart(Gain, [&](Expr Part) { Compounds |= Part == Own; });
    Expr Unit = unitOf(Gain), Count = inUnits(Gain, Unit);
    const bool Linear = L.Shared->Roles.isLinear(&Phi);
    const Int Step = Linear ? MaxPlainStep : Nvptx.Limits.BlockThreads;
    const bool Modest = Gain.range().within({-Step, Step}) ||
                        (Linear && Gain.has(GrowsWithSize | GrowsWithGridOrLoop) && !isHash(Gain));
    if (Compounds || !Count || (!Next.IsSigned && !Modest))
      return std::nullopt;
    if (Count.range().Hi <= 0) {
      Unit = -Unit;
      Count = -Count;
    }
    const Range Each = Count.range();
    // What grows is taken to fit even where it is narrowed, and one gain may be too wide for that.
    const bool Fits = Modest || Start.Width == 32 || Phi.getType()->isPointerTy() ||
                      Gain.range().within(Range::ofSigned(32));
    const Range Any = Range::ofSigned(66);
    const Expr Sum = Fits ? newUnknown((Each * Counter.range()).meet(Any), GrowsWithGridOrLoop)
                          : newUnknown(Any);
    const Number Value = startingFrom([&](Expr First) { return First + Unit * Sum; });
    explain(Sum, Value,
            [&L = L, &F = F, Sum, Each, Unit, Value, Back = backValue(Phi)](Unknown &U) {
              if (Each.Lo > 0)
                U.Holds &= ge(Sum, F.Counter * std::min(Each.Lo, MaxPlainStep));
              if (magnitude(Each.Hi) <= MaxPlainStep)
                U.Holds &= le(Sum, F.Counter * Each.Hi);
              if (Each.Lo < 0)
                return;
              const Expr Gained = inUnits(gainOver(L.value(Back, F).Value, Value.Value), Unit);
              U.Next =
                  Gained ? Sum + ite(L.guard(0, F) & L.continues(F), Gained, L.C.constant(0)) : Sum;
            });
    return Value;
  }

  /// A range that holds the start, and that no step leaves.
  Range inductiveRange() {
    const auto After = [&](Range Before) {
      Substitution Within(Own, C.variable({"before", Before}));
      return Before.join(assuming(Within(Goes), Within(Steps.front())).range());
    };
    const Range First = Starts.front().range().meet(Own.range());
    if (First.empty())
      return Own.range();
    Range Bounds = First;
    for (unsigned Round = 0; Round < 5; ++Round) {
      Range Wider = After(Bounds).meet(Own.range());
      if (Wider == Bounds)
        return Bounds;
      if (Round >= 2 && Wider.Lo < Bounds.Lo)
        Wider.Lo = Wider.Lo >= 0 ? 0 : Own.range().Lo;
      if (Round >= 2 && Wider.Hi > Bounds.Hi)
        Wider.Hi = Own.range().Hi;
      Bounds = Wider;
    }
    return Own.range();
  }

  Number bounded() {
    const bool Integer = Phi.getType()->isIntegerTy() && Start.Width <= 64;
    const Expr State = newUnknown(Integer ? inductiveRange() : Own.range());
    if (Integer)
      explain(State, fromState(State));
    return fromState(State);
  }

  /// A pointer stays in the buffers that its starts and steps name.
  Number wandering() {
    llvm::SmallSetVector<Expr, 4> Bases;
    bool Lost = false;
    for (const auto [Variable, First, Step] : llvm::zip(Linked, Starts, Steps)) {
      if (!Variable.has(HoldsAddress))
        continue;
      for (const Expr Address : {First, Step})
        for (const Target &Each : L.targets(Address)) {
          unsigned Pointers = 0;
          bool Carried = false;
          forEachPart(Each.At.Offset, [&](Expr Part) {
            Pointers += Part.has(HoldsAddress) ? 1 : 0;
            Carried |= Part.has(HoldsAddress) && Linked.contains(Part);
          });
          if (!Each.At.In->Untraced && isInvariant(Each.At.Base) && !Each.At.Owner)
            Bases.insert(Each.At.Base);
          else
            Lost |= !Each.At.In->Untraced || Pointers != 1 || !Carried;
        }
    }
    if (Lost || Bases.empty())
      return fromState(newUnknown(Own.range()));
    const Expr Offset = newUnknown(Range::ofSigned(64));
    const Number Value = fromState(
        lookUp(newUnknown({0, static_cast<Int>(Bases.size()) - 1}), Bases.getArrayRef()) + Offset);
    if (Bases.size() == 1)
      explain(Offset, Value);
    return Value;
  }

  Lowering &L;
  Context &C;
  const llvm::PHINode &Phi;
  Frame &F, &Probe;
  const Expr Counter, Own;
  const Number Start, Next;
  /// In the probe's terms: the condition to go on, and the variables that this one depends on.
  Expr Goes;
  llvm::SmallSetVector<Expr, 4> Linked;
  llvm::SmallVector<Expr, 4> Starts, Steps;
  bool Cyclic = false;
  llvm::SmallVector<Expr, 6> Operands;
};

Number Lowering::carried(const llvm::PHINode &Phi, Frame &F) {
  if (F.IsProbe) {
    const unsigned Width = widthOf(&Phi);
    const Range Bounds = Width == 1 ? Range{0, 1} : (Width > 64 ? Range{} : Range::ofSigned(Width));
    const Expr Variable = C.variable(
        {"now", Bounds, Placeholder | (Phi.getType()->isPointerTy() ? HoldsAddress : 0U)});
    F.Placeholders[Variable] = &Phi;
    return ofType(&Phi, Variable);
  }
  if (const std::optional<Number> Kept = resumed(Phi, F))
    return *Kept;
  if (!F.Probe) {
    F.Probe = &newFrame(*F.Source, *F.Parent, F.Counter.range().Hi);
    F.Probe->IsProbe = F.Probe->InProbe = true;
  }
  try {
    return Recurrence(*this, Phi, F).solve();
  } catch (const Overflow &) {
    return fresh(Phi, "a variable that this loop changes", F);
  }
}

} // namespace gpurace::frontend
