#include "analysis/Conditions.h"

#include "analysis/Strides.h"
#include "ir/Polynomial.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using solver::Answer;

namespace {

constexpr Int MaxMultiple = 4096;
/// A condition that keeps a size below this is taken to cap it.
constexpr Int LargeSize = 20'000;
/// Past this many in a kernel, only the likeliest condition is tried for each race.
constexpr unsigned MaxWrongGuesses = 30;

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

Conditions::Conditions(Questions &Ask) : Ask(Ask), K(Ask.K) {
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

bool Conditions::isInput(Expr Value) const {
  return Value.isVariable() && Value.has(GrowsWithSize);
}

Conditions::Provisos Conditions::positiveSizes(llvm::ArrayRef<Expr> In) const {
  Provisos Found;
  for (const Expr Variable : variablesIn(In))
    if (Sizes.contains(Variable) && Variable.range().Lo < 1 && Variable.range().Hi > 1)
      Found.push_back({ge(Variable, 1)});
  return Found;
}

llvm::SmallVector<Conditions::Provisos, 2> Conditions::strides(const Access &Of) {
  const auto [Entry, New] = Guessed.try_emplace(&Of);
  if (!New)
    return Entry->second;
  llvm::SmallVector<Expr, 8> Open;
  for (const Proviso &Each : positiveSizes({Of.Guard, Of.At.Offset}))
    Open.push_back(variablesIn(Each.Holds).front());
  for (const StrideChain &Chain : guessStrides(K, Of, Open)) {
    Provisos &Each = Entry->second.emplace_back();
    for (const Expr Wide : Chain)
      if (!Wide.isTrue() && !Wide.isFalse() && !restsOnRounding(Wide))
        Each.push_back({Wide});
  }
  return Entry->second;
}

/// A grid or block that the launch rounds up from a size is no extent that a caller chooses.
bool Conditions::restsOnRounding(Expr Wide) const {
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

bool Conditions::isRoundedUp(Expr Size) const {
  std::vector<Expr> All(K.LaunchFacts);
  for (const Access &A : K.Accesses)
    llvm::append_range(All, llvm::ArrayRef{A.Guard, A.At.Offset});
  return roundsUp(All, Size);
}

llvm::SmallVector<Conditions::Provisos, 2> Conditions::multiples(const Candidate &Race) const {
  llvm::SmallVector<Provisos, 2> Choices;
  if (Race.Moments[0].as<Access>().At.In->Where != Space::Global)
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
    if (Unit < 2 || Unit > MaxMultiple || Choices.size() >= 4)
      continue;
    Provisos &Each = Choices.emplace_back();
    for (const Expr Size : Open)
      Each.push_back({eq0(mod(Size, Unit))});
  }
  for (const Expr Size : Open) {
    if (!Bitwise)
      break;
    llvm::SmallVector<Expr, 32> Powers;
    for (unsigned Bit = 0; Bit < std::min(32U, bitLength(Size.range().Hi)); ++Bit)
      Powers.push_back(eq(Size, power2(Bit)));
    Choices.push_back({{anyOf(Ask.C, Powers), {}, Size}});
  }
  return Choices;
}

Conditions::Provisos Conditions::distinctIndices(const Candidate &Race) const {
  const Access &Store = Race.Moments[0].as<Access>();
  Provisos Found;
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

Expr Conditions::under(Expr Formula, llvm::ArrayRef<Proviso> More) const {
  const Expr Plain = Formula;
  for (const Proviso &Each : llvm::concat<const Proviso>(Needed, More))
    Formula &= Each.Holds ? Each.Holds : contentsIn(K, *Each.Distinct, Plain);
  return Formula;
}

bool Conditions::excused(const Candidate &Race, Expr Reached) {
  return !Needed.empty() && outcome(Race, {}, true) == Answer::Unsatisfiable &&
         leavesBoth(Race, Reached, {});
}

/// Most conditions need nothing of the launch, which would only slow their proofs down.
Answer Conditions::outcome(const Candidate &Race, llvm::ArrayRef<Proviso> More, bool Thorough) {
  Answer Result = Answer::Unknown;
  const Expr Stated = Ask.stated(Race.Collision, Race.Moments);
  for (const Expr Known : {Stated, Thorough ? Race.Complete : Stated & Ask.launchFactsOn(Stated)}) {
    const Expr Rest = under(Known, More);
    if (Thorough)
      Result = Ask.Solver.check(Rest);
    if (Thorough ? Result == Answer::Unsatisfiable : Ask.Solver.refutes(Rest))
      return Answer::Unsatisfiable;
  }
  return Result;
}

bool Conditions::leavesBoth(const Candidate &Race, Expr Reached, llvm::ArrayRef<Proviso> More) {
  return Ask.Solver.check(Ask.complete(under(Reached, More), Race.Moments)) !=
         Answer::Unsatisfiable;
}

/// Where the host computes a stride from its extent, `ld >= n` can come down to `n <= 1024`.
bool Conditions::capsSize(llvm::ArrayRef<Proviso> More) {
  for (const Proviso &Each : More) {
    if (!Each.Holds)
      continue;
    const Expr Launched = Ask.launchFactsOn(Each.Holds);
    for (const Expr Size : variablesIn(Each.Holds))
      if (const Expr Large = Launched & ge(Size, LargeSize);
          isInput(Size) && mentions(Launched, Size) && Ask.Solver.refutes(Large & Each.Holds) &&
          !Ask.Solver.refutes(Large))
        return true;
  }
  return false;
}

/// The likeliest first.
llvm::SmallVector<Conditions::Provisos, 8> Conditions::choices(Candidate &Race) {
  llvm::SmallVector<Provisos, 2> Layouts = strides(Race.Moments[0].as<Access>());
  const llvm::SmallVector<Provisos, 2> Others = strides(Race.Moments[1].as<Access>());
  for (const auto [Own, Other] : llvm::zip(Layouts, Others))
    for (const Proviso &Each : Other)
      if (llvm::none_of(Own, [&](const Proviso &Old) { return entails(Old.Holds, Each.Holds); }))
        Own.push_back(Each);
  if (Layouts.empty())
    Layouts = Others;
  if (Layouts.empty())
    Layouts.emplace_back();
  Provisos Basic = positiveSizes(Race.Collision);
  for (const Moment &Each : Race.Moments)
    if (const Expr Fits = Each.as<Access>().SizesFit)
      for (const Expr Part : conjuncts(Fits))
        if (llvm::none_of(Basic, [&](const Proviso &Old) { return Old.Holds == Part; }))
          Basic.push_back({Part});
  for (const Proviso &Each : llvm::concat<const Proviso>(Needed, Basic, Layouts.front()))
    if (Each.Holds)
      Race.Natural.push_back(Each.Holds);
  Basic.append(distinctIndices(Race));

  llvm::SmallVector<Provisos, 8> Choices(Layouts.begin(), Layouts.end());
  for (const Provisos &Each : multiples(Race))
    Choices.emplace_back(Layouts.front()).append(Each);
  for (Provisos &Each : Choices)
    Each.insert(Each.begin(), Basic.begin(), Basic.end());
  return Choices;
}

bool Conditions::excuse(Candidate &Race, Expr Reached) {
  llvm::SmallVector<Provisos, 8> Choices = choices(Race);
  for (Provisos &Chosen : Choices) {
    const bool Likeliest = &Chosen == Choices.begin();
    if (!Likeliest && WrongGuesses >= MaxWrongGuesses)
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
      Provisos Fewer = Chosen;
      Fewer.erase(Fewer.begin() + I);
      if (outcome(Race, Fewer, false) == Answer::Unsatisfiable)
        Chosen = std::move(Fewer);
    }
    if (!leavesBoth(Race, Reached, Chosen) || capsSize(Chosen))
      continue;
    for (Proviso &Each : Chosen)
      Each.Site = Race.Moments[0].step().Site;
    Needed.append(Chosen);
    return true;
  }
  return false;
}

} // namespace gpurace::analysis
