#include "frontend/device/lower/Recurrences.h"

#include "ir/Intervals.h"
#include "ir/Polynomial.h"
#include "support/Budgets.h"

#include "llvm/ADT/SetVector.h"

namespace gpurace::frontend {
using namespace ir;

namespace {

constexpr unsigned ByteValues = 256;

/// `A - Base`, taken inside choices: `(c ? x + 1 : x) - x` is `c ? 1 : 0`.
Expr incrementOver(Expr A, Expr Base) {
  if (llvm::any_of(Polynomial(A).Terms, [&](const Summand &Term) {
        return Term.Monomial == Base && Term.Coefficient == 1;
      }))
    return A - Base;
  for (const Summand &Term : Polynomial(A).Terms)
    if (const Expr Choice = Term.Monomial; Choice.is(ExprKind::Ite) && Term.Coefficient == 1 &&
                                           Choice.weight() < budget::UpdateChoiceSize &&
                                           mentions(Choice.operand(1) + Choice.operand(2), Base))
      return A - Choice +
             ite(Choice.operand(0), incrementOver(Choice.operand(1), Base),
                 incrementOver(Choice.operand(2), Base));
  return A - Base;
}

/// Whether each choice of an increment that `When` allows is at most zero.
bool neverRises(Expr Increment, Expr When) {
  Increment = assuming(When, Increment);
  if (When.isFalse() || Increment.range().Hi <= 0)
    return true;
  return Increment.is(ExprKind::Ite) && Increment.weight() < budget::UpdateChoiceSize &&
         neverRises(Increment.operand(1), When & Increment.operand(0)) &&
         neverRises(Increment.operand(2), When & ~Increment.operand(0));
}

/// `A / Unit`, also inside choices. Null unless it is exact.
Expr inUnits(Expr A, Expr Unit) {
  Polynomial Whole(A);
  Expr Quotient = A.context().constant(0);
  for (const Summand &Term : Polynomial(A).Terms)
    if (const Expr Choice = Term.Monomial;
        Choice.is(ExprKind::Ite) && Choice.weight() < budget::UpdateChoiceSize) {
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
/// half the next, as in `{1, 2, 4, 8}[i]`, that is `{0, 1, 2, 4, 8}[i + 1 - Times]`.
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

/// Visits the functions and variables that a value is computed from, but not those in conditions.
void forEachPart(Expr Value, llvm::function_ref<void(Expr)> Visit) {
  walk(Value, [&](Expr Part) {
    if (Part.is(ExprKind::Apply))
      Visit(Part);
    return !Part.isBool() && !Part.is(ExprKind::Apply);
  });
}

} // namespace

/// Solves for one phi.
class Recurrences::Solver {
public:
  Solver(Recurrences &Owner, const llvm::PHINode &Phi, const Frame &F)
      : Owner(Owner), C(Owner.Info.C), Values(Owner.Values), Guards(Owner.Guards), Phi(Phi), F(F),
        Probe(Owner.probeOf(F)), Placeholders(Owner.Placeholders[&Probe]), Counter(F.Counter),
        Self(stateOf(Values.get(&Phi, Probe))), Start(startOf(Phi)),
        Next(Values.get(backValue(Phi, *F.Source), Probe)) {}

  Number solve() {
    if (Start.Width > 1 && Start.Width <= 64)
      if (const std::optional<Number> Closed = closedForm())
        return *Closed;
    link();
    if (const Expr Listed =
            C.Budgets.exceeds(Linked.size(), budget::LinkedVariables) ? Expr() : simulate())
      return fromState(Listed);
    // As in `previous = i`, the value is the step's in the iteration before. That is tried only
    // once, since a step can use its own variable in a part that simplifies away.
    if (!Cyclic && Owner.Unwound.insert({&F, &Phi}).second) {
      Number Earlier = Values.get(backValue(Phi, *F.Source), F);
      Earlier.Value = substitute(Earlier.Value, Counter, Counter - 1);
      return choose(le(Counter, 0), Start, Earlier);
    }
    if (const std::optional<Number> Rest = complementary())
      return *Rest;
    if (const std::optional<Number> Count = counted())
      return *Count;
    if (const std::optional<Number> Sum = accumulated())
      return *Sum;
    return Phi.getType()->isPointerTy() ? movingPointer() : bounded();
  }

private:
  Number startOf(const llvm::PHINode &Of) {
    const llvm::Value *First = Of.getIncomingValueForBlock(F.Source->getLoopPredecessor());
    if (F.Is == Frame::Kind::Cumulative)
      First = llvm::cast<llvm::PHINode>(First)->getIncomingValueForBlock(
          F.Parent->Source->getLoopPredecessor());
    return llvm::isa<llvm::UndefValue>(First)
               ? Owner.Unknowns.fresh(Of, "this undefined value", *F.Parent)
               : Values.get(First, *F.Parent);
  }

  /// A variable's value as the integer that its placeholder stands for.
  Expr stateOf(const Number &N) {
    return N.Width == 1 ? toInteger(N.Value) : Values.Read.asSigned(N);
  }
  Number fromState(Expr State) const {
    Number N = ofType(&Phi, State);
    N.IsSigned = true;
    return N;
  }

  bool isInvariant(Expr Value) const {
    bool Found = false;
    walk(Value, [&](Expr Part) {
      Found |= Part == Probe.Counter || Placeholders.contains(Part);
      return !Found && Part.has(Placeholder | VariesByIteration);
    });
    return !Found;
  }

  /// `Form` of the start. That is exact if the step cannot overflow, and else modulo the width.
  Number startingFrom(llvm::function_ref<Expr(Expr)> Form) {
    if (Next.IsSigned)
      return fromState(Form(Values.Read.asSigned(Start)));
    return Owner.Info.Roles.withUses(
        {Form(Start.Value), Start.Width, false, false, std::max(Start.Scaled, Next.Scaled)}, &Phi);
  }

  /// For `i += step`, `i <<= bits` and `i /= 2`.
  std::optional<Number> closedForm() {
    if (const Expr Step = Next.Value - Self; isInvariant(Step))
      return startingFrom([&](Expr First) { return First + Step * Counter; });
    // As in `while (next(i))`, where only the call that ends the loop leaves `i` alone.
    if (Next.Value.has(HasChoice))
      if (const Expr Step = assuming(Guards.continues(Probe), Next.Value) - Self;
          Step.isConst() && Next.IsSigned)
        return startingFrom([&](Expr First) { return First + Step * Counter; });
    for (unsigned Bits = 1; Bits <= 5 && !Start.Value.isConst(); ++Bits)
      if (Next.Value == Self * power2(Bits) && Start.Width <= 32) {
        llvm::SmallVector<Expr, 33> Powers;
        for (unsigned Shift = 0; Shift < Start.Width + Bits; Shift += Bits)
          Powers.push_back(C.constant(power2(Shift)));
        return startingFrom([&](Expr First) { return First * lookUp(Counter, Powers); });
      }
    return Start.Value.has(HasChoice | VariesByIteration) ? halved() : std::nullopt;
  }

  /// For a start that is itself a table, which `simulate` would copy for each iteration.
  std::optional<Number> halved() {
    const Expr AsUnsigned = Values.Read.asUnsigned(fromState(Self));
    const bool Unsigned = Next.Value == div(AsUnsigned, 2), Floors = Next.Value == div(Self, 2);
    if (Start.Width > 32 || (!Unsigned && !Floors && Next.Value != truncDiv(Self, C.constant(2))))
      return std::nullopt;
    const Expr First = Unsigned ? Values.Read.asUnsigned(Start) : Values.Read.asSigned(Start);
    if (!isSmallChoice(First) || First.range().Lo < 0)
      return std::nullopt;
    return Number{halveTable(First, Counter), Start.Width, !Unsigned, true};
  }

  /// Finds the loop's variables that this one depends on, with their starts and steps.
  void link() {
    Continues = Guards.continues(Probe);
    Linked.insert(Self);
    for (size_t I = 0; I < Linked.size(); ++I) {
      const llvm::PHINode &Each = *Placeholders.at(Linked[I]);
      Starts.push_back(stateOf(startOf(Each)));
      Steps.push_back(assuming(Continues, stateOf(Values.get(backValue(Each, *F.Source), Probe))));
      walk(Steps.back(), [&](Expr Part) {
        if (Placeholders.contains(Part))
          Linked.insert(Part);
        Cyclic |= Part == Self;
        return Part.has(Placeholder);
      });
    }
    llvm::SmallVector<Expr, 8> All(Starts.begin(), Starts.end());
    All.append(Steps);
    llvm::SmallVector<Expr, 8> Bound{Probe.Counter};
    llvm::append_range(Bound, llvm::make_first_range(Placeholders));
    Arguments = dependence(All, Bound);
    Arguments.insert(Arguments.begin(), Counter);
  }

  /// The `c` of `if (c) i *= 2;`: a test without which no linked variable changes. Otherwise true.
  Expr movesOnlyIf() const {
    llvm::SmallVector<Expr, 4> Tests;
    walk(Steps.front(), [&](Expr Part) {
      if (Part.is(ExprKind::Ite) && Part.operand(0).has(VariesByThread))
        Tests.append({Part.operand(0), ~Part.operand(0)});
      return Tests.size() < budget::UpdateTests && Part.has(HasChoice);
    });
    for (const Expr Test : Tests)
      if (llvm::all_of(llvm::zip_equal(Linked, Steps), [&](const auto &Pair) {
            return assuming(~Test, std::get<1>(Pair)) == std::get<0>(Pair);
          }))
        return Test;
    return C.truth(true);
  }

  /// Runs the loop on its variables alone, until they repeat or it must stop. Gives the table of
  /// this one's values, or null if that takes too long.
  Expr simulate() {
    bool Opaque = false;
    walk(Steps, [&](Expr Part) {
      Opaque |= Part.is(ExprKind::Apply) && !Placeholders.contains(Part) && !isInvariant(Part);
      return !Opaque;
    });
    std::vector<llvm::SmallVector<Expr, 4>> States{Starts};
    llvm::SmallVector<Expr, 16> Listing;
    // The states are those of a thread for which `Moves` has held in every iteration so far.
    const Expr Moves = movesOnlyIf();
    Expr Moved = C.truth(true);
    llvm::SmallVector<Expr, 16> Moving;
    while (!Opaque &&
           States.size() <= (Start.Width == 8 ? ByteValues : budget::ListedStates.Value)) {
      Listing.push_back(Listing.empty() ? Starts.front()
                                        : ite(Moved, States.back().front(), Listing.back()));
      Moving.push_back(States.back().front());
      Substitution Now;
      for (const auto [Variable, Value] : llvm::zip(Linked, States.back()))
        Now.set(Variable, Value);
      const bool Overflowed = Listing.back().range().meet(Self.range()).empty();
      Moved &= Now(Moves);
      if (Overflowed || Moved.isFalse() || (Moves.isTrue() && Now(Continues).isFalse()))
        return Listing.size() <= budget::ListedStates ? lookUp(Counter, Listing) : Expr();
      llvm::SmallVector<Expr, 4> Later;
      for (const Expr Step : Steps)
        Later.push_back(Now(Moves.isTrue() ? Step : assuming(Moves, Step)));
      if (const auto Seen = llvm::find(States, Later); Seen != States.end()) {
        // Only a thread that has moved through the whole cycle repeats it.
        if (Listing.size() <= budget::ListedStates)
          return isInvariant(Moves)
                     ? cycle(Listing, Seen - States.begin())
                     : ite(Moved, cycle(Moving, Seen - States.begin()), lookUp(Counter, Listing));
        const Expr Byte = countingByte(Moving, Seen == States.begin());
        return Byte && isInvariant(Moves) ? ite(Moves, Byte, Starts.front()) : Expr();
      }
      Opaque =
          llvm::any_of(Later, [](Expr Value) { return Value.weight() > budget::ListedStateSize; });
      States.push_back(std::move(Later));
    }
    return {};
  }

  /// A byte that steps through all its values, like the head and the tail of a `cuda::pipeline`.
  Expr countingByte(llvm::ArrayRef<Expr> Listing, bool Closed) const {
    const auto At = [&](Expr Iteration) {
      return mod(Listing[0] + (Listing[1] - Listing[0]) * Iteration + 128, ByteValues) - 128;
    };
    const bool Even = llvm::all_of(llvm::enumerate(Listing), [&](auto Each) {
      return Each.value().isConst() && Each.value() == At(C.constant(Each.index()));
    });
    return Even && Closed && Listing.size() == ByteValues ? At(Counter) : Expr();
  }

  Expr cycle(llvm::ArrayRef<Expr> Listing, size_t LeadIn) const {
    const llvm::ArrayRef<Expr> Period = Listing.drop_front(LeadIn);
    if (Period.size() == 1)
      return lookUp(Counter, Listing);
    const Expr Phase = mod(Counter - LeadIn, Period.size()), Step = Period[1] - Period[0];
    const bool Even =
        !Step.has(HoldsAddress) && llvm::all_of(llvm::enumerate(Period), [&](auto At) {
          return At.value() == Period[0] + Step * At.index();
        });
    const Expr Repeated = Even ? Period[0] + Step * Phase : lookUp(Phase, Period);
    return LeadIn == 0
               ? Repeated
               : ite(lt(Counter, LeadIn), lookUp(Counter, Listing.take_front(LeadIn)), Repeated);
  }

  Expr newUnknown(Range Bounds, unsigned Traits = 0) {
    return Owner.Unknowns.create(*F.Source->getHeader()->getTerminator(),
                                 "a variable that this loop changes", Bounds, Arguments, Traits);
  }

  /// `Value(k) == (k == 0 ? Start : Back(k - 1))`, wherever iteration `k` is reached.
  void constrain(Expr Symbol, const Number &Value, std::function<void(Unknown &)> More = {}) {
    Owner.Unknowns.constrainLater(
        Symbol, F,
        [&Values = Values, &Guards = Guards, &F = F, Value, Start = Start,
         Back = backValue(Phi, *F.Source), More = std::move(More)](Unknown &Known) {
          Number Earlier = Values.get(Back, F);
          Earlier.Value = substitute(Earlier.Value, F.Counter, F.Counter - 1);
          Expr Stepped = Values.Read.equal(Value, Earlier);
          if (Stepped.context().Budgets.exceeds(Stepped.weight(), budget::StepEquationSize))
            Stepped = Stepped.context().truth(true);
          Known.Holds = ite(le(F.Counter, 0), Values.Read.equal(Value, Start), Stepped);
          if (More)
            More(Known);
          Known.Holds = implies(Guards.reaches(F), Known.Holds);
        });
  }

  /// The factor that all increments share: `4 * n` for `c ? 4 * n : 8 * n`.
  Expr unitOf(Expr Increment) const {
    Expr Sample = Increment;
    while (!Sample.isConst()) {
      const Summand Term = Polynomial(Sample).Terms.front();
      if (!Term.Monomial.is(ExprKind::Ite)) {
        Expr Unit = C.constant(std::max<Int>(knownMultiple(Increment), 1));
        for (const Expr Atom : factors(Term.Monomial))
          if (isInvariant(Atom))
            Unit = Unit * Atom;
        if (inUnits(Increment, Unit))
          return Unit;
        break;
      }
      Sample = Term.Monomial.operand(Term.Monomial.operand(1).isConst() ? 2 : 1);
    }
    return C.constant(std::max<Int>(knownMultiple(Increment), 1));
  }

  /// For `if (c) ++i; else ++j;`, where what the two gain together is the counter. The later phi is
  /// written in terms of the earlier.
  std::optional<Number> complementary() {
    const Expr Own = incrementOver(Steps.front(), Self);
    if (!Next.IsSigned || !Own.is(ExprKind::Ite))
      return std::nullopt;
    for (const auto [Variable, Step] : llvm::drop_begin(llvm::zip(Linked, Steps))) {
      const llvm::PHINode &Other = *Placeholders.at(Variable);
      if (!Other.comesBefore(&Phi) || Other.getType() != Phi.getType() ||
          !Values.get(backValue(Other, *F.Source), Probe).IsSigned)
        continue;
      const Expr Both = Own + incrementOver(Step, Variable), Test = Own.operand(0);
      if (const Expr Together = assuming(Test, Both);
          Together == assuming(~Test, Both) && isInvariant(Together))
        return fromState(Starts.front() + Together * Counter -
                         (stateOf(Values.get(&Other, F)) - stateOf(startOf(Other))));
    }
    return std::nullopt;
  }

  /// The sum of a choice between constants over the earlier iterations in which `When` holds. Null
  /// unless each choice bounds the counter linearly.
  Expr summed(Expr Increment, Expr When) const {
    Increment = assuming(When, Increment);
    if (Increment.isConst(0) || When.isFalse())
      return C.constant(0);
    if (Increment.isConst()) {
      const std::optional<Amount> Held = inInterval(When, Counter, Counter);
      return Held ? ite(Held->When, Held->Times, C.constant(0)) * Increment : Expr();
    }
    if (!Increment.is(ExprKind::Ite))
      return {};
    const Expr Test = Increment.operand(0);
    const Expr Then = summed(Increment.operand(1), When & Test);
    const Expr Else = Then ? summed(Increment.operand(2), When & ~Test) : Then;
    return Else ? Then + Else : Else;
  }

  /// For `if (k + 2 < n) ++i;`, where the test is on variables that step evenly.
  std::optional<Number> counted() {
    const Expr Increment = incrementOver(Steps.front(), Self);
    if (!Next.IsSigned || !Increment.is(ExprKind::Ite) || mentions(Increment, Self) ||
        Increment.has(NotFollowed) || Increment.weight() > budget::ListedStateSize)
      return std::nullopt;
    Substitution Now(Probe.Counter, Counter);
    for (const auto [Variable, First, Step] : llvm::drop_begin(llvm::zip(Linked, Starts, Steps))) {
      if (!isInvariant(Step - Variable) ||
          !Values.get(backValue(*Placeholders.at(Variable), *F.Source), Probe).IsSigned)
        return std::nullopt;
      Now.set(Variable, First + (Step - Variable) * Counter);
    }
    const Expr Sum = summed(Now(Increment), C.truth(true));
    return Sum ? std::optional(fromState(Starts.front() + Sum)) : std::nullopt;
  }

  /// For `if (c && i < n) ++i;`: that `Value` is at most what the last such step can make of it.
  Expr capped(Expr Value) const {
    const Expr Increment = incrementOver(Steps.front(), Self);
    Expr Found;
    walk(Increment, [&](Expr Part) {
      if (!Found && Part.is(ExprKind::Ge0) && Increment.range().Hi <= budget::PlainStep)
        for (const Expr Test : {Part, ~Part})
          if (Test.is(ExprKind::Ge0) && isInvariant(Test.operand(0) + Self) &&
              neverRises(Increment, ~Test))
            Found = Test.operand(0) + Self + Increment.range().Hi;
      return !Found && Part.has(Placeholder);
    });
    return Found ? le(Value, Found) | le(Value, Starts.front()) : C.truth(true);
  }

  /// For `i += increment` with an increment that varies: the start, plus an unknown sum.
  std::optional<Number> accumulated() {
    if (Start.Width < 32 || Start.Width > 64 || Phi.getType()->isFloatingPointTy())
      return std::nullopt;
    const Expr Increment = assuming(Continues, incrementOver(Next.Value, Self));
    bool Compounds = Increment.has(HoldsAddress);
    forEachPart(Increment, [&](Expr Part) { Compounds |= Part == Self; });
    Expr Unit = unitOf(Increment), Count = inUnits(Increment, Unit);
    const bool Linear = Owner.Info.Roles.isLinear(&Phi);
    const Int Step = Linear ? Int{budget::PlainStep} : Owner.Info.Machine.Limits.BlockThreads;
    const bool Modest =
        Increment.range().within({-Step, Step}) ||
        (Linear && Increment.has(GrowsWithSize | GrowsWithGridOrLoop) && !isHash(Increment));
    if (Compounds || !Count || (!Next.IsSigned && !Modest))
      return std::nullopt;
    if (Count.range().Hi <= 0) {
      Unit = -Unit;
      Count = -Count;
    }
    const Range Each = Count.range();
    // A sum that is marked as growing is assumed to fit 32 bits, which one wide increment may not.
    const bool Fits = Modest || Start.Width == 32 || Phi.getType()->isPointerTy() ||
                      Increment.range().within(Range::ofSigned(32));
    const Range Any = Range::ofSigned(66);
    const Expr Sum = Fits ? newUnknown((Each * Counter.range()).meet(Any), GrowsWithGridOrLoop)
                          : newUnknown(Any);
    const Number Value = startingFrom([&](Expr First) { return First + Unit * Sum; });
    const Expr Capped = capped(stateOf(Value));
    constrain(Sum, Value,
              [&Values = Values, &Guards = Guards, &F = F, Sum, Each, Unit, Value, Capped,
               Back = backValue(Phi, *F.Source)](Unknown &U) {
                U.Holds &= Capped;
                if (Each.Lo > 0)
                  U.Holds &= ge(Sum, F.Counter * std::min<Int>(Each.Lo, budget::PlainStep));
                if (magnitude(Each.Hi) <= budget::PlainStep)
                  U.Holds &= le(Sum, F.Counter * Each.Hi);
                if (Each.Lo < 0)
                  return;
                const Expr Added =
                    inUnits(incrementOver(Values.get(Back, F).Value, Value.Value), Unit);
                U.Next = Added ? Sum + ite(Guards.reaches(F) & Guards.continues(F), Added,
                                           Sum.context().constant(0))
                               : Sum;
              });
    return Value;
  }

  /// A range that holds the start, and that no step leaves.
  Range inductiveRange() {
    const auto After = [&](Range Before) {
      Substitution Within(Self, C.variable({"before", Before}));
      return Before.join(assuming(Within(Continues), Within(Steps.front())).range());
    };
    const Range First = Starts.front().range().meet(Self.range());
    if (First.empty())
      return Self.range();
    Range Bounds = First;
    for (unsigned Round = 0; Round < budget::WideningRounds; ++Round) {
      Range Wider = After(Bounds).meet(Self.range());
      if (Wider == Bounds)
        return Bounds;
      if (Round >= 2 && Wider.Lo < Bounds.Lo)
        Wider.Lo = Wider.Lo >= 0 ? 0 : Self.range().Lo;
      if (Round >= 2 && Wider.Hi > Bounds.Hi)
        Wider.Hi = Self.range().Hi;
      Bounds = Wider;
    }
    return Self.range();
  }

  Number bounded() {
    const bool Integer = Phi.getType()->isIntegerTy() && Start.Width <= 64;
    const Expr State = newUnknown(Integer ? inductiveRange() : Self.range());
    if (Integer)
      constrain(State, fromState(State));
    return fromState(State);
  }

  /// A pointer stays in the buffers that its starts and steps name.
  Number movingPointer() {
    llvm::SmallSetVector<Expr, 4> Bases;
    bool Lost = false;
    for (const auto [Variable, First, Step] : llvm::zip(Linked, Starts, Steps)) {
      if (!Variable.has(HoldsAddress))
        continue;
      for (const Expr Address : {First, Step})
        for (const PointerTarget &Each : Owner.Given.targets(Address)) {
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
      return fromState(newUnknown(Self.range()));
    const Expr Offset = newUnknown(Range::ofSigned(64));
    const Number Value = fromState(
        lookUp(newUnknown({0, static_cast<Int>(Bases.size()) - 1}), Bases.getArrayRef()) + Offset);
    if (Bases.size() == 1)
      constrain(Offset, Value);
    return Value;
  }

  Recurrences &Owner;
  Context &C;
  ValueCache &Values;
  GuardBuilder &Guards;
  const llvm::PHINode &Phi;
  const Frame &F, &Probe;
  const llvm::DenseMap<Expr, const llvm::PHINode *> &Placeholders;
  /// `Self` is the phi's placeholder, and `Next` its value after one iteration of the probe.
  const Expr Counter, Self;
  const Number Start, Next;
  /// In the probe's terms: the back edge's condition, and the variables that this one depends on.
  Expr Continues;
  llvm::SmallSetVector<Expr, 4> Linked;
  llvm::SmallVector<Expr, 4> Starts, Steps;
  bool Cyclic = false;
  /// For an unknown: what the starts and steps vary by.
  Operands Arguments;
};

const Frame &Recurrences::probeOf(const Frame &F) {
  const auto [Entry, New] = Probes.try_emplace(F.Draft ? F.Draft : &F);
  if (New)
    Entry->second = F.Parent->enter(Info, *F.Source, F.Counter.range().Hi, Frame::Kind::Probe);
  return Entry->second;
}

Number Recurrences::valueOf(const llvm::PHINode &Phi, const Frame &F) {
  if (F.Is == Frame::Kind::Probe) {
    const unsigned Width = widthOf(&Phi);
    const Range Bounds = Width == 1 ? Range{0, 1} : (Width > 64 ? Range{} : Range::ofSigned(Width));
    const Expr Variable = Info.C.variable(
        {"now", Bounds, Placeholder | (Phi.getType()->isPointerTy() ? HoldsAddress : 0U)});
    Placeholders[&F][Variable] = &Phi;
    return ofType(&Phi, Variable);
  }
  try {
    return Solver(*this, Phi, F).solve();
  } catch (const Overflow &) {
    return Unknowns.fresh(Phi, "a variable that this loop changes", F);
  }
}

} // namespace gpurace::frontend
