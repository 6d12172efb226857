#include "analysis/Preconditions.h"

#include "analysis/Strides.h"
#include "ir/Polynomial.h"
#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using solver::Answer;

namespace {

/// A condition that keeps a size below this is taken to cap it.
constexpr Int LargeSize = 20'000;

/// `(n + c - 1) / c` or `n / c + (n % c != 0)`, in whichever form the simplifier left it.
bool roundsUp(llvm::ArrayRef<Expr> Formulas, Expr Size) {
  bool Found = false;
  walk(Formulas, [&](Expr Part) {
    if (Part.is(ExprKind::Div) && mentions(Part.operand(0), Size))
      Found |= Polynomial(Part.operand(0)).Constant != 0;
    if (Part.is(ExprKind::Ite) && !Part.has(Varying) && Part.operand(0).isLiteral() &&
        (Part.operand(1) - Part.operand(2)).range().within({-1, 1}))
      walk(Part.operand(0), [&](Expr Inner) {
        Found |= Inner.is(ExprKind::Mod) && mentions(Inner.operand(0), Size);
        return !Found;
      });
    return !Found;
  });
  return Found;
}

} // namespace

Preconditions::Preconditions(Queries &Q) : Q(Q), K(Q.K) {
  std::vector<Expr> Guards;
  Guards.reserve(K.Accesses.size() + K.Syncs.size());
  for (const Access &A : K.Accesses)
    Guards.push_back(unwrapped(A.Guard));
  for (const Sync &S : K.Syncs)
    Guards.push_back(S.Guard);
  // An argument that is only added to an index is an offset, also where that index is compared.
  walk(Guards, [&](Expr Part) {
    if (Part.is(ExprKind::Ge0))
      for (const auto &[Monomial, Coefficient] : Polynomial(Part.operand(0)).Terms)
        if ((Coefficient > 0 && !Monomial.has(Varying)) || !Monomial.isVariable())
          for (const Expr Variable : variablesIn(Monomial))
            if (isInput(Variable))
              Sizes.insert(Variable);
    return true;
  });
  // So is what an index is divided by, and a factor of the size of a buffer that is cut in parts.
  std::vector<Expr> Offsets, Extents;
  for (const Access &A : K.Accesses)
    Offsets.push_back(A.At.Offset);
  walk(Offsets, [&](Expr Part) {
    if (Part.is(ExprKind::Div) || Part.is(ExprKind::Mod))
      Extents.push_back(Part.operand(1));
    return true;
  });
  for (const SharedBuffer &Each : K.SharedBuffers)
    for (const Summand &Term : Polynomial(Each.Offset).Terms)
      if (Term.Monomial.is(ExprKind::Product))
        Extents.push_back(Term.Monomial);
  for (const Expr Variable : variablesIn(Extents))
    if (isInput(Variable))
      Sizes.insert(Variable);
}

bool Preconditions::isInput(Expr Value) const {
  return Value.isVariable() && Value.has(GrowsWithSize);
}

Preconditions::PreconditionSet Preconditions::positiveSizes(llvm::ArrayRef<Expr> In) const {
  PreconditionSet Found;
  for (const Expr Variable : variablesIn(In))
    if (Sizes.contains(Variable) && Variable.range().Lo < 1 && Variable.range().Hi > 1)
      Found.push_back({ge(Variable, 1)});
  return Found;
}

llvm::SmallVector<Preconditions::PreconditionSet, 2> Preconditions::strides(const Access &Of) {
  const auto [Entry, New] = Guessed.try_emplace(&Of);
  if (!New)
    return Entry->second;
  llvm::SmallVector<Expr, 8> Open;
  for (const Precondition &Each : positiveSizes({Of.Guard, Of.At.Offset}))
    Open.push_back(variablesIn(Each.Holds).front());
  for (const StrideChain &Chain : guessStrides(K, Of, Open)) {
    PreconditionSet &Each = Entry->second.emplace_back();
    for (const Expr Wide : Chain)
      if (!Wide.isTrue() && !Wide.isFalse() && !restsOnRounding(Wide))
        Each.push_back({Wide});
  }
  return Entry->second;
}

/// A grid or block that the launch rounds up from a size is no extent that a caller chooses.
bool Preconditions::restsOnRounding(Expr Wide) const {
  const auto Axes = llvm::to_vector(llvm::concat<const Expr>(K.Shape.GridDim, K.Shape.BlockDim));
  const auto Own = variablesIn(Wide);
  const auto Sets = [&](Expr Holds) {
    return llvm::any_of(
        Axes, [&](Expr Axis) { return llvm::is_contained(Own, Axis) && mentions(Holds, Axis); });
  };
  // The size may be an argument, or what the host computes one from.
  auto Sources = Own;
  for (const Expr Holds : K.LaunchFacts)
    if (Holds.is(ExprKind::Eq0) && !Sets(Holds) &&
        llvm::any_of(Own, [&](Expr Size) { return isInput(Size) && mentions(Holds, Size); }))
      Sources.append(variablesIn(Holds));
  return llvm::any_of(K.LaunchFacts, [&](Expr Holds) {
    return Sets(Holds) &&
           llvm::any_of(Sources, [&](Expr Size) { return isInput(Size) && roundsUp(Holds, Size); });
  });
}

bool Preconditions::isRoundedUp(Expr Size) const {
  std::vector<Expr> All(K.LaunchFacts);
  for (const Access &A : K.Accesses)
    llvm::append_range(All, llvm::ArrayRef{A.Guard, A.At.Offset});
  return roundsUp(All, Size);
}

llvm::SmallVector<Preconditions::PreconditionSet, 2>
Preconditions::multiples(const Candidate &Race) const {
  llvm::SmallVector<PreconditionSet, 2> Choices;
  if (Race.Events[0].as<Access>().At.In->Where != Space::Global)
    return Choices;
  llvm::SmallVector<Expr, 4> Open;
  for (const Expr Variable : variablesIn(Race.Collision))
    if (isInput(Variable) && !isRoundedUp(Variable) &&
        (Sizes.contains(Variable) || llvm::any_of(K.LaunchFacts, [&](Expr Holds) {
           return Holds.has(GrowsWithGridOrLoop) && mentions(Holds, Variable);
         })))
      Open.push_back(Variable);
  if (Open.empty())
    return Choices;
  std::set<Int> Units;
  bool Bitwise = false;
  walk(Race.Collision, [&](Expr Part) {
    Bitwise |= Part.is(ExprKind::BitAnd) || Part.is(ExprKind::BitXor) || Part.is(ExprKind::Ite);
    if (Part.is(ExprKind::Div) && Part.operand(1).isConst())
      Units.insert(Part.operand(1).value());
    if (Part.is(ExprKind::Ge0))
      for (const Int Coefficient : Part.operand(0).node()->Coefficients)
        Units.insert(magnitude(Coefficient));
    return true;
  });
  for (const Int Unit : Units) {
    if (Unit < 2 || Unit > Int{budget::ConditionMultiple.Value} ||
        Q.C.Budgets.exceeds(Choices.size() + 1, budget::ConditionChoices))
      continue;
    PreconditionSet &Each = Choices.emplace_back();
    for (const Expr Size : Open)
      Each.push_back({eq0(mod(Size, Unit))});
  }
  for (const Expr Size : Open) {
    if (!Bitwise)
      break;
    llvm::SmallVector<Expr, 32> Powers;
    for (unsigned Bit = 0; Bit < std::min(32U, bitLength(Size.range().Hi)); ++Bit)
      Powers.push_back(eq(Size, power2(Bit)));
    Choices.push_back({{anyOf(Q.C, Powers), {}, Size}});
  }
  return Choices;
}

Preconditions::PreconditionSet Preconditions::distinctIndices(const Candidate &Race) const {
  const Access &Store = Race.Events[0].as<Access>();
  PreconditionSet Found;
  if (llvm::any_of(K.Accesses, [&](const Access &A) {
        return mayOverlap(A, Store) && (!A.Writes || A.isAtomic());
      }))
    return Found;
  walk(Store.At.Offset, [&](Expr Part) {
    const Unknown *Is = K.unknown(Part);
    if (Is && Is->Is == Unknown::Role::Input && !Is->From->Untraced &&
        llvm::all_of(Part.operands().drop_back(), [](Expr Step) { return Step.isConst(); }))
      Found.push_back(
          {{},
           ContentsFact{{Is->From, llvm::SmallVector<Expr, 1>(Part.operands().drop_back())},
                        Is->Size}});
    return !Is;
  });
  return Found;
}

Expr Preconditions::under(Expr Formula, llvm::ArrayRef<Precondition> More) const {
  const Expr Plain = Formula;
  for (const Precondition &Each : llvm::concat<const Precondition>(Needed, More))
    Formula &= Each.Holds ? Each.Holds : contentsIn(K, *Each.Distinct, Plain);
  return Formula;
}

bool Preconditions::alreadyRemove(const Candidate &Race, Expr Reached) {
  return !Needed.empty() && outcome(Race, {}, true) == Answer::Unsatisfiable &&
         leavesBoth(Race, Reached, {});
}

/// Most conditions need nothing of the launch, which would only slow their proofs down.
Answer Preconditions::outcome(const Candidate &Race, llvm::ArrayRef<Precondition> More,
                              bool Thorough) {
  Answer Result = Answer::Unknown;
  const Expr Stated = Q.stated(Race.Collision, Race.Events);
  for (const Expr Known : {Stated, Thorough ? Race.Complete : Stated & Q.launchFactsOn(Stated)}) {
    const Expr Rest = under(Known, More);
    if (Thorough)
      Result = Q.Solver.check(Rest);
    if (Thorough ? Result == Answer::Unsatisfiable : Q.Solver.refutes(Rest))
      return Answer::Unsatisfiable;
  }
  return Result;
}

bool Preconditions::leavesBoth(const Candidate &Race, Expr Reached,
                               llvm::ArrayRef<Precondition> More) {
  return Q.Solver.check(Q.complete(under(Reached, More), Race.Events)) != Answer::Unsatisfiable;
}

/// Where the host computes a stride from its extent, `ld >= n` can come down to `n <= 1024`.
bool Preconditions::capsSize(llvm::ArrayRef<Precondition> More) {
  for (const Precondition &Each : More) {
    if (!Each.Holds)
      continue;
    const Expr Launched = Q.launchFactsOn(Each.Holds);
    for (const Expr Size : variablesIn(Each.Holds))
      if (const Expr Large = Launched & ge(Size, LargeSize);
          isInput(Size) && mentions(Launched, Size) && Q.Solver.refutes(Large & Each.Holds) &&
          !Q.Solver.refutes(Large))
        return true;
  }
  return false;
}

/// The likeliest first.
llvm::SmallVector<Preconditions::PreconditionSet, 8> Preconditions::choices(Candidate &Race) {
  llvm::SmallVector<PreconditionSet, 2> Layouts = strides(Race.Events[0].as<Access>());
  const llvm::SmallVector<PreconditionSet, 2> Others = strides(Race.Events[1].as<Access>());
  for (const auto [Own, Other] : llvm::zip(Layouts, Others))
    for (const Precondition &Each : Other)
      if (llvm::none_of(Own,
                        [&](const Precondition &Old) { return entails(Old.Holds, Each.Holds); }))
        Own.push_back(Each);
  if (Layouts.empty())
    Layouts = Others;
  if (Layouts.empty())
    Layouts.emplace_back();
  PreconditionSet Basic = positiveSizes(Race.Collision);
  for (const Event &Each : Race.Events)
    if (const Expr Fits = Each.as<Access>().SizesFit)
      for (const Expr Part : conjuncts(Fits))
        if (llvm::none_of(Basic, [&](const Precondition &Old) { return Old.Holds == Part; }))
          Basic.push_back({Part});
  for (const Precondition &Each : llvm::concat<const Precondition>(Needed, Basic, Layouts.front()))
    if (Each.Holds)
      Race.Natural.push_back(Each.Holds);
  Basic.append(distinctIndices(Race));

  llvm::SmallVector<PreconditionSet, 8> Choices(Layouts.begin(), Layouts.end());
  for (const PreconditionSet &Each : multiples(Race))
    Choices.emplace_back(Layouts.front()).append(Each);
  for (PreconditionSet &Each : Choices)
    Each.insert(Each.begin(), Basic.begin(), Basic.end());
  return Choices;
}

bool Preconditions::infer(Candidate &Race, Expr Reached) {
  llvm::SmallVector<PreconditionSet, 8> Choices = choices(Race);
  for (PreconditionSet &Chosen : Choices) {
    const bool Likeliest = &Chosen == Choices.begin();
    if (!Likeliest && Q.C.Budgets.exceeds(WrongGuesses + 1, budget::WrongConditions))
      break;
    if (Chosen.empty())
      continue;
    if (const Answer Result = outcome(Race, Chosen, Likeliest); Result != Answer::Unsatisfiable) {
      ++WrongGuesses;
      if (Likeliest && Result == Answer::Unknown)
        Race.OnlyNatural = Race.Undecided = true;
      continue;
    }
    for (size_t I = Chosen.size(); I-- > 0;) {
      PreconditionSet Fewer = Chosen;
      Fewer.erase(Fewer.begin() + I);
      if (outcome(Race, Fewer, false) == Answer::Unsatisfiable)
        Chosen = std::move(Fewer);
    }
    if (!leavesBoth(Race, Reached, Chosen) || capsSize(Chosen))
      continue;
    for (Precondition &Each : Chosen)
      Each.Site = Race.Events[0].step().Site;
    Needed.append(Chosen);
    return true;
  }
  return false;
}

} // namespace gpurace::analysis
