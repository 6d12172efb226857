#include "frontend/host/run/LoopForms.h"

#include "support/Budgets.h"

#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

#include <ranges>

namespace gpurace::frontend::host {
namespace {

/// A value that doubles or halves has run out of bits by then, and no loop gets to the second.
constexpr int64_t LastDoubling = 62, LastRound = int64_t{1} << 40;

bool testsBits(Term Condition) {
  TermSet Parts;
  collectParts(Condition, Parts);
  return llvm::any_of(Parts, [](Term Part) {
    return llvm::is_contained({Op::BitAnd, Op::BitXor, Op::Rem}, Part->Kind);
  });
}

/// `(n & 1) == 0` or `n % 2 == 0`. The former folds to a negation.
bool testsEven(Term Condition) {
  if (Condition->Kind != Op::Not &&
      !(Condition->Kind == Op::Equal && Condition->Operands[1]->is(0)))
    return false;
  const Term Bit = Condition->Operands[0];
  return (Bit->Kind == Op::BitAnd || Bit->Kind == Op::Rem) && Bit->Operands[0]->Depth <= 2 &&
         Bit->Operands[1]->is(Bit->Kind == Op::Rem ? 2 : 1);
}

/// The exponent of the power of two by which a round scales `Old`; negative for a division.
int scaling(Term Old, Term Next) {
  if (Next->Operands.size() != 2 || Next->Operands[0] != Old || !Next->Operands[1]->isConstant())
    return 0;
  const int64_t By = Next->Operands[1]->Min;
  if (Next->Kind == Op::Shr)
    return By > 0 && By < 32 ? -By : 0;
  if (By < 2 || !llvm::isPowerOf2_64(By) || (Next->Kind != Op::Mul && Next->Kind != Op::Div))
    return 0;
  return Next->Kind == Op::Mul ? llvm::Log2_64(By) : -llvm::Log2_64(By);
}

class Solver {
public:
  Solver(Terms &Pool, llvm::ArrayRef<LoopVariable> Given, llvm::ArrayRef<Term> Tests,
         unsigned Start, const llvm::Value *Where, bool TestsFirst)
      : Pool(Pool), Variables(Given), Checks(Tests), Start(Start), Where(Where),
        TestsFirst(TestsFirst),
        Result{std::vector<Term>(Given.size()), Pool.constant(1), Pool.constant(1)} {}

  LoopForms run() {
    Replacements Unchanged;
    for (const auto [Each, Form] : llvm::zip(Variables, Result.Forms))
      if (Each.Bases.empty() && Each.Next == Each.Old)
        Form = Unchanged[Each.Old] = Each.First;
    for (LoopVariable &Each : Variables)
      Each.Next = Pool.substitute(Each.Next, Unchanged);
    for (Term &Each : Checks)
      Each = Pool.substitute(Each, Unchanged);
    // A test of what a call has just returned says nothing of the round.
    llvm::erase_if(Checks, [&](Term Each) {
      const TermSet Symbols = symbolsOf(Each);
      return llvm::none_of(Variables,
                           [&](const LoopVariable &V) { return Symbols.contains(V.Old); });
    });
    makeRound();
    for (const auto [Each, Form] : llvm::zip(Variables, Result.Forms))
      if (!Form && Each.Bases.empty()) {
        Form = closedForm(Each);
        if (Form)
          Closed[Each.Old] = Form;
      }
    for (const llvm::SmallVector<size_t> &Group : groups())
      cycle(Group);
    for (const auto [Each, Form] : llvm::zip(Variables, Result.Forms))
      if (!Form && Each.Bases.empty())
        Form = choice(Each);
    for (const auto [Index, Each] : llvm::enumerate(Checks))
      if (!Strips || Index > 0) {
        // `i < n` in this round implies it of the earlier ones.
        Term &Into = Index == 0 && !Pace && Each->Kind == Op::Less && TestsFirst ? Result.AtExit
                                                                                 : Result.History;
        Into = Pool.make(Op::And, Into, recall(Pool.substitute(Each, Closed)));
      }
    return std::move(Result);
  }

private:
  using Tuple = llvm::SmallVector<Term, 4>;

  bool invariant(Term T, Term But = nullptr) const { return isInvariant(T, Start, But); }

  void makeRound() {
    for (const LoopVariable &Each : Variables) {
      if (Checks.empty() || invariant(Checks.front()) || !invariant(Checks.front(), Each.Old))
        continue;
      // The test must end the loop once the bits run out, as a `break` may not.
      const Term Test = Checks.front();
      Pace = scaling(Each.Old, Each.Next);
      auto EndsAt = [&](int64_t Last) {
        return Pool.substitute(Test, Each.Old, Pool.constant(Last))->is(0);
      };
      const bool Wraps = Test->Kind == Op::Not && Test->Operands[0]->Kind == Op::Equal;
      if (Pace > 0 ? Wraps
                   : Checks.size() > 1 && !(EndsAt(0) && (Each.First->Min >= 0 || EndsAt(-1))))
        Pace = 0;
    }
    Strips = Pace == -1 && testsEven(Checks.front());
    // Every round up to the last is run, unless a test has failed in a round that is not recalled.
    const bool IsExact = Checks.size() == 1 && (Strips || !testsBits(Checks.front()));
    const bool IsLong =
        llvm::any_of(Variables, [](const LoopVariable &V) { return V.Old->Max > INT32_MAX; });
    Round = Pool.symbol(IsExact ? Op::Free : Op::Opaque,
                        {0, Pace     ? LastDoubling / std::abs(Pace)
                            : IsLong ? LastRound
                                     : INT32_MAX},
                        {.Name = "round", .Where = Where, .InLoop = true, .IsRound = true});
  }

  /// What a round adds to `Old`, or null.
  Term stride(Term Old, Term Next) {
    if (Next == Old)
      return Pool.constant(0);
    if (Next->Kind != Op::Add && Next->Kind != Op::Sub)
      return nullptr;
    for (const unsigned Side : {0, 1})
      if ((Side == 0 || Next->Kind == Op::Add) && invariant(Next->Operands[1 - Side]))
        if (const Term Rest = stride(Old, Next->Operands[Side]))
          return Pool.make(Next->Kind, Rest, Next->Operands[1 - Side]);
    return nullptr;
  }

  Term closedForm(const LoopVariable &Each) {
    if (Strips && symbolsOf(Checks.front()).contains(Each.Old)) {
      // Only zeros were shifted out.
      const Term Rest = Pool.symbol(Op::Free, *Each.Old, Each.Old->From);
      Result.History = Pool.make(Op::Equal, Each.First, Pool.make(Op::Shl, Rest, Round));
      return Rest;
    }
    if (const int By = scaling(Each.Old, Each.Next); By && By == Pace) {
      const Term Bits = Pool.make(Op::Mul, Round, std::abs(By));
      return Each.Next->Kind == Op::Div && Each.First->Min < 0
                 ? Pool.make(Op::Div, Each.First, Pool.make(Op::Shl, Pool.constant(1), Bits))
                 : Pool.make(By > 0 ? Op::Shl : Op::Shr, Each.First, Bits);
    }
    const Term Step = stride(Each.Old, Each.Next);
    return Step ? Pool.make(Op::Add, Each.First, Pool.make(Op::Mul, Round, Step)) : nullptr;
  }

  /// The variables with no form yet, grouped so that no group depends on another.
  std::vector<llvm::SmallVector<size_t>> groups() const {
    llvm::IntEqClasses Linked(Variables.size());
    llvm::DenseMap<Term, unsigned> Users;
    for (const auto [Index, Each] : llvm::enumerate(Variables)) {
      if (Result.Forms[Index])
        continue;
      TermSet Uses = symbolsOf(Each.Next);
      Uses.remove_if([&](Term Symbol) { return Symbol->Born < Start || Closed.contains(Symbol); });
      Uses.insert(Each.Old);
      for (const Term Base : Each.Bases)
        for (const int64_t Id : Base->Table)
          if (Id != 0)
            Uses.insert(Pool.constant(Id));
      for (const Term Each : Uses)
        Linked.join(Index, Users.try_emplace(Each, Index).first->second);
    }
    Linked.compress();
    std::vector<llvm::SmallVector<size_t>> Groups(Linked.getNumClasses());
    for (size_t Index = 0; Index < Variables.size(); ++Index)
      if (!Result.Forms[Index])
        Groups[Linked[Index]].push_back(Index);
    return Groups;
  }

  /// Adds the tuples of invariants that `Next` can be. Gives the place of a part that is none.
  std::optional<size_t> split(const Tuple &Next, llvm::SmallVectorImpl<Tuple> &Found) {
    const Term *Varying = llvm::find_if(Next, [&](Term Each) { return !invariant(Each); });
    if (Varying == Next.end()) {
      if (!llvm::is_contained(Found, Next))
        Found.push_back(Next);
      return std::nullopt;
    }
    if (++Splits > 8 * budget::HostLoopStates ||
        ((*Varying)->Kind != Op::Select && !(*Varying)->within(Truth)))
      return Varying - Next.begin();
    const Term Condition = (*Varying)->Kind == Op::Select ? (*Varying)->Operands[0] : *Varying;
    for (const bool Holds : {true, false}) {
      Replacements Known = {{Condition, Pool.constant(Holds)}};
      const Tuple Part =
          llvm::map_to_vector<4>(Next, [&](Term Each) { return Pool.substitute(Each, Known); });
      if (const std::optional<size_t> Failed = split(Part, Found))
        return Failed;
    }
    return std::nullopt;
  }

  /// Lists the states of a group, such as `(a, b)` and `(b, a)` for two buffers that are swapped.
  /// Gives the place in the group of a variable that has too many values.
  std::optional<size_t> explore(llvm::ArrayRef<size_t> Group, llvm::SmallVectorImpl<Tuple> &States,
                                std::optional<size_t> &Repeats, bool &IsChain) {
    States.assign(1, llvm::map_to_vector<4>(Group, [&](size_t I) { return Variables[I].First; }));
    std::vector<TermSet> Values(Group.size());
    Splits = 0;
    for (size_t Done = 0; Done < States.size(); ++Done) {
      Replacements Known;
      for (const auto [Place, I, Held] : llvm::enumerate(Group, States[Done])) {
        const LoopVariable &Each = Variables[I];
        const int64_t Index = llvm::find(Each.Bases, Held) - Each.Bases.begin();
        Values[Place].insert(Held);
        if (Values[Place].size() > budget::HostLoopValues ||
            (!Each.Bases.empty() && Index == std::ssize(Each.Bases)))
          return Place;
        Known[Each.Old] = Each.Bases.empty() ? Held : Pool.constant(Index);
      }
      if (Done == budget::HostLoopStates) {
        auto Cost = [&](size_t I) {
          return std::pair(Variables[Group[I]].Bases.empty(), Values[I].size());
        };
        return std::ranges::max(std::views::iota(size_t{0}, Group.size()), {}, Cost);
      }
      if (llvm::any_of(Checks, [&](Term Each) { return Pool.substitute(Each, Known)->is(0); }))
        continue;
      llvm::SmallVector<Tuple, 2> Next;
      if (const std::optional<size_t> Failed =
              split(llvm::map_to_vector<4>(
                        Group, [&](size_t I) { return Pool.substitute(Variables[I].Next, Known); }),
                    Next))
        return Failed;
      IsChain &= Next.size() == 1;
      for (const Tuple &Each : Next)
        if (const auto *Old = llvm::find(States, Each); Old != States.end())
          Repeats = Old - States.begin();
        else
          States.push_back(Each);
    }
    return std::nullopt;
  }

  void cycle(llvm::SmallVector<size_t> Group) {
    while (!Group.empty()) {
      llvm::SmallVector<Tuple> States;
      std::optional<size_t> Repeats;
      bool IsChain = true;
      if (const std::optional<size_t> Failed = explore(Group, States, Repeats, IsChain)) {
        Group.erase(Group.begin() + *Failed);
        continue;
      }
      const int64_t Count = std::ssize(States),
                    Prefix = IsChain ? Repeats.value_or(Count - 1) : Count;
      const Term Index = IsChain
                             ? Round
                             : Pool.symbol(Op::Opaque, {0, Count - 1},
                                           {"the state of a loop", Where, true, UINT_MAX, true});
      for (const auto [Place, I] : llvm::enumerate(Group)) {
        Tuple Early, Late(Count - Prefix);
        for (int64_t Each = 0; Each < Count; ++Each)
          (Each < Prefix ? Early.emplace_back() : Late[Each % std::ssize(Late)]) =
              States[Each][Place];
        if (!Late.empty())
          Early.push_back(pick(Pool, Pool.make(Op::Rem, Round, std::ssize(Late)), Late));
        Result.Forms[I] = pick(Pool, Index, Early);
      }
      return;
    }
  }

  /// A variable that each round leaves alone or sets to an invariant, or to fresh input.
  Term choice(const LoopVariable &Each) {
    TermSet Choices;
    collectChoices(Each.Next, Choices);
    Choices.remove(Each.Old);
    Term Form = Each.First;
    for (const Term Given : Choices) {
      if (Given->Kind == Op::Free && Each.Old->within(*Given))
        return Pool.symbol(Op::Free, *Each.Old, {.Where = Each.Old->From.Where});
      if (!invariant(Given))
        return nullptr;
      Form = Pool.select(Pool.symbol(Op::Opaque, Truth, {.Where = Where, .IsGuess = true}), Given,
                         Form);
    }
    return Form;
  }

  /// That a test held in the first round and in the one before this, and that a counter has not
  /// stepped over a value which it must differ from.
  Term recall(Term Test) {
    if (!invariant(Test, Round) || invariant(Test))
      return Pool.constant(1);
    auto In = [&](Term T, Term When) { return Pool.substitute(T, Round, When); };
    const Term Zero = Pool.constant(0);
    Term Held = Pool.make(Op::And, In(Test, Zero), In(Test, Pool.make(Op::Sub, Round, 1)));
    if (Test->Kind == Op::Not && Test->Operands[0]->Kind == Op::Equal) {
      const Term Counter = Test->Operands[0]->Operands[0], Last = Test->Operands[0]->Operands[1];
      if (const Term Start = stride(Round, Counter); Start && invariant(Last))
        Held = Pool.make(Op::And, Held,
                         Pool.make(Op::Or, Pool.make(Op::Less, Last, Start),
                                   Pool.make(Op::LessEqual, Counter, Last)));
    }
    return Pool.make(Op::Or, Pool.make(Op::Equal, Round, Zero), Held);
  }

  Terms &Pool;
  std::vector<LoopVariable> Variables;
  std::vector<Term> Checks;
  unsigned Start;
  const llvm::Value *Where;
  bool TestsFirst;
  LoopForms Result;
  Replacements Closed;
  Term Round = nullptr;
  /// The scaling of the variable that the first check tests, and whether that strips its zeros.
  int Pace = 0;
  bool Strips = false;
  unsigned Splits = 0;
};

} // namespace

bool isInvariant(Term T, unsigned Start, Term But) {
  if (T->Symbols == 0)
    return true;
  TermSet Parts;
  collectParts(T, Parts);
  return llvm::none_of(
      Parts, [&](Term Part) { return Part->isSymbol() && Part != But && Part->Born > Start; });
}

Term pick(Terms &Pool, Term Index, llvm::ArrayRef<Term> Values) {
  Term Result = Values.back();
  for (int64_t I = std::ssize(Values) - 2; I >= 0; --I)
    Result = Pool.select(Pool.make(Op::Equal, Index, I), Values[I], Result);
  return Result;
}

LoopForms solveLoop(Terms &Pool, llvm::ArrayRef<LoopVariable> Variables,
                    llvm::ArrayRef<Term> Checks, unsigned Start, const llvm::Value *Where,
                    bool TestsFirst) {
  return Solver(Pool, Variables, Checks, Start, Where, TestsFirst).run();
}

} // namespace gpurace::frontend::host
