#include "solver/Search.h"

#include "solver/Descent.h"
#include "solver/Radix.h"
#include "solver/Reduce.h"
#include "solver/Shrink.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace gpurace::solver {
using namespace ir;

namespace {

constexpr unsigned MaxCases = 1500;
/// Z3 is good at the cases of a linear formula, so few of those are tried here.
constexpr unsigned MaxLinearCases = 150;
constexpr unsigned MaxLearningRounds = 16;
constexpr unsigned MaxProbes = 64;
constexpr unsigned MaxBackendCalls = 48, CallsBeforeWhole = 2;
constexpr unsigned LeafWork = 150'000, WholeWork = 600'000, DescentWork = 400'000;
constexpr unsigned GlanceWork = 30'000;
constexpr uint64_t MaxNodeWork = 3'000'000;
constexpr Int SmallSize = 1200;
/// Splits that no equation asks for may be beside the point, and each doubles the work.
constexpr unsigned MaxGuesses = 7;

/// The conditions of the outermost choices in the values of some formulas.
llvm::SmallVector<Expr, 8> conditionsIn(llvm::ArrayRef<Expr> Formulas) {
  llvm::SmallVector<Expr, 8> Conditions;
  walk(Formulas, [&](Expr Part) {
    if (Part.is(ExprKind::Ite))
      Conditions.push_back(Part.operand(0));
    return Part.has(HasChoice) && !Part.is(ExprKind::Ite) && !Part.is(ExprKind::Apply);
  });
  return Conditions;
}

llvm::SmallVector<Expr, 8> partsOfKind(Expr Formula, llvm::ArrayRef<ExprKind> Kinds) {
  return llvm::filter_to_vector<8>(
      conjuncts(Formula), [&](Expr Part) { return llvm::is_contained(Kinds, Part.kind()); });
}

Expr splitEquations(Expr Formula, Arithmetic &Known) {
  llvm::SmallVector<Expr, 8> Parts = conjuncts(Formula);
  bool Changed = false;
  for (Expr &Part : Parts)
    if (Part.is(ExprKind::Eq0))
      if (const Expr Split = splitByBounds(Part.operand(0), Known)) {
        Part = Split;
        Changed = true;
      }
  return Changed ? allOf(Formula.context(), Parts) : Formula;
}

/// Settles the disequations, clauses and choices that arithmetic can.
Expr propagate(Expr Formula, Arithmetic &Known) {
  Context &C = Formula.context();
  llvm::SmallVector<Expr, 8> Parts;
  unsigned Probes = 0;
  const auto Settle = [&](Expr Part) {
    Probes += std::max<size_t>(1, Part.isLiteral() ? 1 : Part.operands().size());
    return Probes <= MaxProbes ? Known.settles(Part) : std::nullopt;
  };
  for (const Expr Part : conjuncts(Formula)) {
    Parts.push_back(Part);
    if (Part.is(ExprKind::Ne0))
      for (const Expr Side : {Part.operand(0), -Part.operand(0)})
        if (Known.nonNegative(Side))
          Parts.back() = ge(Side, 1);
  }
  for (const Expr Condition :
       conditionsIn(partsOfKind(Formula, {ExprKind::Eq0, ExprKind::Ge0, ExprKind::Ne0})))
    if (const std::optional<bool> Answer = Settle(Condition))
      Parts.push_back(*Answer ? Condition : ~Condition);
  for (Expr &Part : Parts) {
    if (!Part.is(ExprKind::Or))
      continue;
    llvm::SmallVector<Expr, 8> Arms;
    for (const Expr Arm : Part.operands()) {
      const std::optional<bool> Answer = Settle(Arm);
      Arms.push_back(Answer ? C.truth(*Answer) : Arm);
    }
    Part = anyOf(C, Arms);
  }
  return allOf(C, Parts);
}

/// Finds the signs of factors and divisors, and quotients that must be equal.
Expr learnAtoms(Expr Formula, Arithmetic &Known) {
  const llvm::SmallVector<Expr, 32> Atoms(Known.monomials());
  unsigned Probes = 0;
  for (const auto [Index, Atom] : llvm::enumerate(Atoms)) {
    if (Atom.is(ExprKind::Product))
      for (const Expr Factor : Atom.operands())
        if (Factor.isVariable() && Factor.range().Lo < 0 && Known.nonNegative(Factor))
          Formula &= ge0(Factor);
    if (!Atom.is(ExprKind::Div) || !Atom.operand(1).isConst())
      continue;
    for (const Expr Other : llvm::ArrayRef(Atoms).take_front(Index))
      if (Other.is(ExprKind::Div) && Other.operand(1) == Atom.operand(1) && ++Probes < MaxProbes &&
          Known.nonNegative(Atom - Other) && Known.nonNegative(Other - Atom))
        Formula &= eq(Atom, Other);
  }
  return Formula;
}

/// A factor or divisor that can be negative, which blocks every lemma on it.
Expr unsignedFactor(llvm::ArrayRef<Expr> Formulas, Arithmetic &Known) {
  Expr Found;
  const auto Try = [&](Expr Value) {
    if (!Found && Value.range().Lo < 0 && Value.range().Hi > 0 && !Known.nonNegative(Value) &&
        !Known.nonNegative(-Value))
      Found = Value;
  };
  walk(Formulas, [&](Expr Part) {
    if (Part.is(ExprKind::Product))
      llvm::for_each(Part.operands(), Try);
    if ((Part.is(ExprKind::Div) || Part.is(ExprKind::Mod)) && !Part.operand(1).isConst())
      llvm::for_each(factors(Part.operand(1)), Try);
    return !Found && !Part.is(ExprKind::Apply);
  });
  return Found;
}

class Searcher {
public:
  Searcher(Expr Whole, Smt *Backend)
      : Whole(Whole), Backend(Backend), WorkLimit(Whole.context().work() + MaxNodeWork) {}

  Answer decide(Expr Formula, unsigned Guesses) {
    ++Cases;
    for (unsigned Round = 0;; ++Round) {
      need(Tier::Ranges);
      Formula = reduce(Formula);
      if (Formula.isFalse() || Formula.isTrue())
        return Formula.isTrue() ? Answer::Satisfiable : Answer::Unsatisfiable;
      // On products, a glance for a model costs far less than the lemmas do.
      if (Cases == 1 && Round == 0 && Difficulty(Formula).NonLinear &&
          descend(Formula, {}, GlanceWork)) {
        need(Tier::Descent);
        return Answer::Satisfiable;
      }
      need(Tier::Arithmetic);
      Arithmetic Known(Formula);
      if (!Known.feasible())
        return Answer::Unsatisfiable;
      if (const Expr Next = Round < MaxLearningRounds ? learn(Formula, Known) : Formula;
          Next != Formula) {
        Formula = Next;
        continue;
      }
      return Known.feasibleInIntegers() ? split(Formula, Known, Guesses) : Answer::Unsatisfiable;
    }
  }

  Answer askBackend(Expr Formula, unsigned Work) {
    if (!Backend)
      return Answer::Unknown;
    need(Tier::Descent);
    if (BackendCalls == 0 && (descend(Formula, {}, DescentWork) ||
                              descend(Shrinking(SmallSize)(Whole), {}, DescentWork)))
      return Answer::Satisfiable;
    need(Tier::Z3);
    ++BackendCalls;
    return Backend->check(Formula, Work);
  }

  Tier Dearest = Tier::Simplifier;
  unsigned Cases = 0;
  /// What Z3 said of the whole formula, if it was asked.
  std::optional<Answer> Shortcut;

private:
  void need(Tier Used) { Dearest = std::max(Dearest, Used); }

  /// Only adds what follows, and never drops the grounds for it.
  static Expr learn(Expr Formula, Arithmetic &Known) {
    for (Expr (*const Rule)(Expr, Arithmetic &) : {splitEquations, propagate, learnAtoms})
      if (const Expr Next = Rule(Formula, Known); Next != Formula)
        return Next;
    return Formula;
  }

  Answer eachOf(Expr Formula, llvm::ArrayRef<Expr> Arms, unsigned Guesses) {
    need(Tier::Cases);
    for (const Expr Arm : Arms)
      if (const Answer Result = decide(Formula & Arm, Guesses); Result != Answer::Unsatisfiable)
        return Result;
    return Answer::Unsatisfiable;
  }

  Answer split(Expr Formula, Arithmetic &Known, unsigned Guesses) {
    const Difficulty Hard(Formula);
    if (Cases < (Hard.NonLinear || Hard.Bitwise ? MaxCases : MaxLinearCases) &&
        Whole.context().work() < WorkLimit) {
      // An equation of the launch seldom matters, and its choices would multiply every case.
      llvm::SmallVector<Expr, 8> Equations = partsOfKind(Formula, ExprKind::Eq0);
      if (Formula.has(Varying))
        llvm::erase_if(Equations, [](Expr Each) { return !Each.has(Varying); });
      for (const Expr Condition : conditionsIn(Equations))
        if (!decidedBy(conjuncts(Formula), Condition))
          return onCondition(Formula, Condition, Guesses);
      if (const Expr Factor = unsignedFactor(Equations, Known))
        return eachOf(Formula, {ge(Factor, 1), eq0(Factor), le(Factor, -1)}, Guesses);
      if (const Expr Fewer = eliminateVariable(Formula))
        return decide(Fewer, Guesses);
      if (Guesses < MaxGuesses)
        if (const llvm::SmallVector<Expr, 8> Arms = guess(Formula, Equations); !Arms.empty())
          return eachOf(Formula, Arms, Guesses + 1);
    }
    // Where one case after another needs Z3, it is mostly quicker on all of them at once.
    if (BackendCalls == CallsBeforeWhole) {
      Shortcut = askBackend(Whole, WholeWork);
      if (Shortcut != Answer::Unknown)
        return Answer::Unknown;
    }
    return BackendCalls < MaxBackendCalls ? askBackend(Formula, LeafWork) : Answer::Unknown;
  }

  /// One literal at a time, so that each case settles the condition further.
  Answer onCondition(Expr Formula, Expr Condition, unsigned Guesses) {
    while (!Condition.isLiteral())
      Condition = Condition.operand(0);
    if (const llvm::SmallVector<Expr, 8> Inner = conditionsIn(Condition); !Inner.empty())
      return onCondition(Formula, Inner.front(), Guesses);
    return eachOf(Formula, {Condition, ~Condition}, Guesses);
  }

  /// The lightest clause, choice or disequation among those that bear on the equations.
  static llvm::SmallVector<Expr, 8> guess(Expr Formula, llvm::ArrayRef<Expr> Equations) {
    uint64_t Wanted = Equations.empty() ? ~uint64_t{0} : 0;
    for (const Expr Equation : Equations)
      Wanted |= Equation.node()->Symbols;
    Expr Best;
    const auto Score = [Wanted](Expr Part) {
      const uint64_t Own = Part.node()->Symbols;
      return std::tuple((Own & Wanted) == 0, llvm::popcount(Own & ~Wanted), Part.is(ExprKind::Ne0),
                        Part.weight());
    };
    for (const Expr Part : conjuncts(Formula))
      if ((Part.is(ExprKind::Or) || Part.is(ExprKind::Ne0) || !conditionsIn(Part).empty()) &&
          (!Best || Score(Part) < Score(Best)))
        Best = Part;
    if (!Best)
      return {};
    if (Best.is(ExprKind::Or))
      return llvm::SmallVector<Expr, 8>(Best.operands());
    if (const llvm::SmallVector<Expr, 8> Conditions = conditionsIn(Best); !Conditions.empty())
      return {Conditions.front(), ~Conditions.front()};
    return {ge(Best.operand(0), 1), le(Best.operand(0), -1)};
  }

  Expr Whole;
  Smt *Backend;
  uint64_t WorkLimit;
  unsigned BackendCalls = 0;
};

} // namespace

Decision search(Expr Formula, Smt *Backend) {
  if (Formula.isFalse() || Formula.isTrue())
    return {Formula.isTrue() ? Answer::Satisfiable : Answer::Unsatisfiable};
  const Context::Scratch Temporary(Formula.context());
  Searcher Cases(Formula, Backend);
  Answer Result = Answer::Unknown;
  try {
    Result = Cases.decide(Formula, 0);
  } catch (const Overflow &) {
    // Z3's numbers have no such limit.
    Result = Answer::Unknown;
  }
  if (Result == Answer::Unknown)
    Result = Cases.Shortcut ? *Cases.Shortcut : Cases.askBackend(Formula, WholeWork);
  return {Result, Cases.Dearest};
}

} // namespace gpurace::solver
