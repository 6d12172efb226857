// Which iterations of a loop a thread makes: those before which the condition to go on always held.
// That universal has an exact closed form for most loops, and is an unknown for the rest.
#include "frontend/device/lower/Lowering.h"
#include "ir/Polynomial.h"

namespace gpurace::frontend {
using namespace ir;

namespace {

/// No thread lives to count further.
constexpr Int AnyNumber = power2(64);
/// A counter gets its own bound up to here. A wider one would decide nothing.
constexpr Int MaxUsefulBound = power2(20);
/// A variable that is doubled or halved settles within this many iterations.
constexpr Int MaxListed = 66;
constexpr unsigned MaxListedWeight = 8000;

/// What a comparison's value gains in each iteration, where that is always the same.
Expr slopeOf(Expr Literal, Expr Counter) {
  if (!Literal.isLiteral())
    return {};
  const auto [Slope, Rest] = dividePolynomial(Literal.operand(0), Counter);
  return mentions(Slope, Counter) || mentions(Rest, Counter) ? Expr() : Slope;
}

Expr at(Expr Value, Expr Counter, Int Iteration) {
  return substitute(Value, Counter, Counter.context().constant(Iteration));
}

/// The iteration in which `a + k != 0` or `a - k != 0` fails, or null for another comparison.
Expr rootOf(Expr Literal, Expr Slope, Expr Counter) {
  if (!Slope || !Literal.is(ExprKind::Ne0) || !Slope.isConst() || magnitude(Slope.value()) != 1)
    return {};
  return at(Literal.operand(0), Counter, 0) * -Slope.value();
}

/// Whether trying the iterations one by one is likely to show anything.
bool isListable(Expr Holds, Expr Counter) {
  bool Opaque = false;
  walk(Holds, [&](Expr Part) {
    if (!Part.is(ExprKind::Apply))
      return Part.has(NotFollowed);
    Opaque |= Part.has(NotFollowed) && mentions(Part, Counter);
    return false;
  });
  return !Opaque && Holds.weight() <= MaxListedWeight;
}

/// Whether each iteration's condition implies the one before.
bool onlyTightens(llvm::ArrayRef<Expr> Conditions) {
  return llvm::all_of(llvm::zip(Conditions, Conditions.drop_front()), [](const auto &Pair) {
    return entails(std::get<1>(Pair), std::get<0>(Pair));
  });
}

llvm::SmallVector<Expr, 16> listed(Expr Holds, Expr Counter) {
  llvm::SmallVector<Expr, 16> Conditions;
  if (Counter.range().Hi <= MaxListed && isListable(Holds, Counter))
    for (Int Iteration = 0; Iteration <= Counter.range().Hi; ++Iteration)
      Conditions.push_back(at(Holds, Counter, Iteration));
  return Conditions;
}

} // namespace

Frame &Lowering::newFrame(const llvm::Loop &Source, Frame &Parent, Int Most) {
  Frame &F = Frames.emplace_back();
  F.Source = &Source;
  F.Parent = &Parent;
  F.InProbe = Parent.InProbe;
  F.Counter = C.variable({"k" + std::to_string(Shared->Ids.idOf(Source.getHeader()->front())),
                          {0, std::max<Int>(Most, 1)},
                          VariesByIteration | GrowsWithGridOrLoop});
  return F;
}

Frame &Lowering::child(const llvm::Loop &Source, Frame &Parent) {
  if (Frame *Known = Parent.Children.lookup(&Source))
    return *Known;
  Frame *F = &newFrame(Source, Parent, AnyNumber);
  // With a bound on the counter, ranges show that most of what is computed from it cannot wrap.
  bool OnlyIfItEnds = false;
  if (const std::optional<Int> Most = mostIterations(*F, OnlyIfItEnds)) {
    Frame *Probe = F->Probe;
    F = &newFrame(Source, Parent, *Most);
    F->Probe = Probe;
    if (OnlyIfItEnds)
      F->Ends = implies(ge(F->Counter, *Most), ~continues(*F));
  }
  describeStays(*F);
  Parent.Children[&Source] = F;
  return *F;
}

Expr Lowering::continues(Frame &F) {
  if (!F.Continues)
    F.Continues = takenFrom(0, {F.Source->getLoopLatch(), F.Source->getHeader()}, F);
  return F.Continues;
}

std::optional<Int> Lowering::mostIterations(Frame &F, bool &OnlyIfItEnds) {
  const Expr Counter = F.Counter, Whole = continues(F);
  Int Most = AnyNumber;
  for (const Expr Holds : conjuncts(Whole)) {
    const Expr Slope = slopeOf(Holds, Counter);
    if (Slope && Holds.is(ExprKind::Ge0) && Slope.range().Hi < 0) {
      const Int Margin = at(Holds.operand(0), Counter, 0).range().Hi;
      Most = std::min(Most, Margin < 0 ? 0 : Margin / -Slope.range().Hi + 1);
    } else if (const Expr Root = rootOf(Holds, Slope, Counter); Root && Root.range().Lo >= 0) {
      Most = std::min(Most, Root.range().Hi);
    } else if ((!Slope || Holds.is(ExprKind::Ne0)) && isListable(Holds, Counter)) {
      for (Int Iteration = 0; Iteration < std::min(Most, MaxListed); ++Iteration)
        if (at(Holds, Counter, Iteration).isFalse())
          Most = Iteration;
    }
  }
  if (Most <= MaxUsefulBound)
    return Most;
  if (Control.region(F.Source).Exits.empty() || !isListable(Whole, Counter))
    return std::nullopt;
  // Once the condition stops changing, a loop that goes on would never end.
  const auto SettledBy = [&](Int Iteration) {
    return !mentions(substitute(Whole, Counter, Counter + Iteration), Counter);
  };
  // One that never changes would rule out the whole body, and with it any race there.
  if (!SettledBy(MaxListed) || SettledBy(0))
    return std::nullopt;
  OnlyIfItEnds = true;
  for (Most = 0; !SettledBy(Most);)
    ++Most;
  return Most;
}

void Lowering::describeStays(Frame &F) {
  const Expr Counter = F.Counter, First = le(Counter, 0), True = C.truth(true);
  Substitution Previous(Counter, Counter - 1);
  Expr Rest = True;
  for (const Expr Holds : conjuncts(continues(F))) {
    const Expr Slope = slopeOf(Holds, Counter), Start = at(Holds, Counter, 0);
    if (Start == Holds) {
      F.Stays.push_back({Holds, First | Holds, True});
    } else if (Slope && Holds.is(ExprKind::Ge0)) {
      // A linear condition holds on an interval, so its two ends decide.
      const Expr Early = Slope.range().Hi <= 0 ? True : Start;
      const Expr Late = Slope.range().Lo >= 0 ? True : Previous(Holds);
      F.Stays.push_back({Holds, First | (Early & Late), Early});
    } else if (const Expr Root = rootOf(Holds, Slope, Counter)) {
      const Expr Before = le(Root, -1) | le(Counter, Root);
      F.Stays.push_back({Holds, Before, Before});
    } else if (const llvm::SmallVector<Expr, 16> Each = listed(Holds, Counter); Each.empty()) {
      Rest &= Holds;
    } else {
      llvm::SmallVector<Expr, 16> Parts;
      for (const auto [Iteration, Condition] : llvm::enumerate(Each))
        Parts.push_back(le(Counter, Iteration) | Condition);
      const Expr Before = allOf(C, Parts);
      // A variable that is doubled until it wraps breaks the order only in the last iteration.
      const llvm::ArrayRef<Expr> Early = llvm::ArrayRef(Each).drop_back();
      Expr Given = onlyTightens(Each) ? True : Before;
      if (!Given.isTrue() && !Early.empty() && onlyTightens(Early))
        Given = lt(Counter, Early.size()) | Early.back();
      F.Stays.push_back({Holds, Before, Given});
    }
  }
  if (Rest.isTrue())
    return;

  llvm::SmallVector<Expr, 6> Operands = dependence(Rest, &F);
  Operands.insert(Operands.begin(), Counter);
  const Expr Runs =
      unknown(F.Source->getHeader()->back(), "how often this loop runs", {0, 1}, Operands);
  const Expr Before = ge(Runs, 1);
  F.Stays.push_back({Rest, Before, Before});
  explainLater(Runs, F, [=, this, &F](Unknown &Value) {
    const Expr Earlier = substitute(Before & Rest, Counter, Counter - 1);
    Value.Holds = iff(Before, First | Earlier) & implies(Before & ~First, at(Rest, Counter, 0));
    if (F.Last)
      Value.Holds &= implies(guard(0, F), le(Counter, F.Last));
  });
}

Expr Lowering::closedLast(Frame &F) {
  const Expr Counter = F.Counter;
  if (const llvm::SmallVector<Expr, 16> Each = listed(continues(F), Counter);
      !Each.empty() && (conjuncts(continues(F)).size() > 1 || !slopeOf(continues(F), Counter))) {
    Expr Last = C.constant(Counter.range().Hi);
    for (size_t Iteration = Each.size() - 1; Iteration-- > 0;)
      Last = ite(Each[Iteration], Last, C.constant(Iteration));
    return Last;
  }
  Expr Last, Goes = C.truth(true);
  for (const Frame::Stay &Each : F.Stays) {
    const Expr Slope = slopeOf(Each.Holds, Counter);
    Expr Own = rootOf(Each.Holds, Slope, Counter);
    if (!mentions(Each.Holds, Counter)) {
      Goes &= Each.Holds;
      continue;
    }
    if (Slope && Each.Holds.is(ExprKind::Ge0) && Slope.isConst() && Slope.value() < 0)
      Own = maxOf(div(at(Each.Holds.operand(0), Counter, 0), -Slope) + 1, C.constant(0));
    if (!Own || Own.range().Lo < 0)
      return {};
    Last = Last ? minOf(Last, Own) : Own;
  }
  return Last ? ite(Goes, Last, C.constant(0)) : Expr();
}

/// A value in the iteration that leaves the loop.
Expr Lowering::atExit(Expr Value, Frame &F) {
  if (!mentions(Value, F.Counter))
    return Value;
  if (!F.Last)
    F.Last = closedLast(F);
  if (!F.Last) {
    F.Last = unknown(F.Source->getHeader()->back(), "how often this loop runs", F.Counter.range(),
                     dependence(continues(F), &F), GrowsWithGridOrLoop);
    explainLater(F.Last, F, [this, &F](Unknown &Trips) {
      Expr Leaves = ~continues(F);
      for (const Frame::Stay &Each : F.Stays)
        Leaves &= Each.Before;
      Trips.Holds = implies(entered(F), substitute(Leaves, F.Counter, F.Last));
    });
  }
  return substitute(Value, F.Counter, F.Last);
}

} // namespace gpurace::frontend
