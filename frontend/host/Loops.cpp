#include "frontend/host/Interpreter.h"

#include "llvm/Support/SaveAndRestore.h"

#include <set>

using namespace clang;

namespace gpurace::frontend::launch {
namespace {

constexpr unsigned MaxLaunchingRounds = 16, MaxPlainRounds = 128, MaxCopies = 256;
/// A value that doubles or halves has run out of bits by then.
constexpr int64_t LastDoubling = 62;

/// Undoes a trial run of some code. What escaped meanwhile stays so.
class Checkpoint {
public:
  Checkpoint(Interpreter &Run, State &Returned, llvm::MapVector<const Stmt *, State> &Jumps)
      : Run(Run), Returned(Returned), Jumps(Jumps), Now(Run.Host.Now), OldReturned(Returned),
        OldJumps(Jumps), Arrivals(Run.Arrivals.size()) {}

  void restore() const {
    Run.Host.Now = Now;
    Returned = OldReturned;
    Jumps = OldJumps;
    Run.Arrivals.resize(Arrivals);
  }

private:
  Interpreter &Run;
  State &Returned;
  llvm::MapVector<const Stmt *, State> &Jumps;
  State Now, OldReturned;
  llvm::MapVector<const Stmt *, State> OldJumps;
  size_t Arrivals;
};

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
  Term Bit = Condition->Operands[0];
  return (Bit->Kind == Op::BitAnd || Bit->Kind == Op::Rem) && Bit->Operands[0]->isSymbol() &&
         Bit->Operands[1]->is(Bit->Kind == Op::Rem ? 2 : 1);
}

} // namespace

/// Runs one round from a state that covers the start of every round. That state is found by trial:
/// whatever a round changes is made more general, until nothing new changes.
class LoopSummary {
public:
  LoopSummary(Interpreter &Run, const Interpreter::Loop &Code, Interpreter::Exit &Break)
      : Run(Run), Host(Run.Host), Pool(Run.Pool), Code(Code), Break(Break),
        Before(Run, Run.frame().Return.Arrived, Run.frame().Jumps), Entry(Host.Now),
        Start(Pool.tick()) {}

  void run(const Mentions &Text, bool Launches) {
    llvm::SaveAndRestore InLoop(Host.Here.InLoop, true);
    // Knowing the plain counters from the start saves a trial at each level of a nest.
    for (const VarDecl *Variable : Text.Assigned) {
      Value Address = Run.frame().Locals.lookup(Variable);
      std::optional<Shape> Form = Run.shapeOf(Variable->getType());
      if (Form && Form->Is != Shape::Kind::Pointer && Address.Base &&
          isOld(*Host.targets(Address)[0])) {
        Host.Here = {Variable->getName(), Variable->getLocation().getRawEncoding(), true};
        carry({Address.Base->Min, 0, Form->Bytes, Form});
      }
    }
    llvm::SaveAndRestore Nested(Run.Summaries, Run.Summaries + 1);
    for (const Write &Made : Run.LoopWrites.lookup(Code.Whole))
      cover(Made);
    ++Run.Trials;
    do
      runRound();
    while (generalise());
    --Run.Trials;
    // The launches of a trial are thrown away, so only the last round needs their values.
    bool ShowsLaunches = Launches && Run.Trials == 0;
    if (refine(ShowsLaunches) || ShowsLaunches)
      runRound();
    Host.leave();
    conclude();
  }

private:
  struct Carried {
    Shape Form;
    Value First, AtStart;
    /// How often a pointer's start has been made more general.
    unsigned Widenings = 0;
  };

  bool isOld(const Object &Target) const { return Target.Born < Start && !Target.Ended; }
  bool isInvariant(Term T, Term But = nullptr) const {
    TermSet Parts;
    collectParts(T, Parts);
    return llvm::none_of(
        Parts, [&](Term Part) { return Part->isSymbol() && Part != But && Part->Born > Start; });
  }

  void runRound() {
    Before.restore();
    Break.Arrived = {.Reached = false};
    for (auto [Target, Offset, Bytes] : Forgotten)
      Host.fill(Host.address(Target, Offset), Bytes, Filling::Opaque);
    for (auto &[Place, Cell] : Cells)
      if (!isForgotten(Place.first, Place.second, Cell.Form.Bytes))
        Host.store(Host.address(Place.first, Place.second), Cell.Form, Cell.AtStart);
    FirstWrite = Host.Journal.size();
    Host.assume(History);
    if (Code.TestsFirst)
      Condition = Run.testRound(Code, Break);
    std::vector<Term> Guard = Break.Arrived.Guard;
    size_t Passed = Host.Now.Guard.size();
    Run.runRound(Code, Break);
    Checks.clear();
    for (Term Fact : llvm::drop_begin(Host.Now.Guard, std::min(Passed, Host.Now.Guard.size())))
      collectConjuncts(Pool, Fact, Checks);
    HasBreak = Break.Arrived.Guard != Guard;
    if (!Code.TestsFirst)
      Run.testRound(Code, Break);
  }

  bool isForgotten(int64_t Target, int64_t Offset, int64_t Bytes) const {
    return std::any_of(Forgotten.lower_bound({Target, INT64_MIN, 0}),
                       Forgotten.lower_bound({Target + 1, INT64_MIN, 0}), [&](const auto &Range) {
                         auto [_, Begin, Length] = Range;
                         return Begin <= Offset && Offset + Bytes <= Begin + Length;
                       });
  }

  void carry(const Write &Made) {
    llvm::SaveAndRestore AtEntry(Host.Now, Entry);
    Value First = Host.load(Host.address(Made.Target, Made.Offset), *Made.Form);
    Cells[{Made.Target, Made.Offset}] = {*Made.Form, First,
                                         First.Base ? First : Host.unknown(*Made.Form)};
  }

  /// Whether the start of a round had to change, to cover what an earlier one wrote.
  bool cover(const Write &Made) {
    if (!isOld(Host.object(Made.Target)) || isForgotten(Made.Target, Made.Offset, Made.Bytes))
      return false;
    auto Known = Cells.find({Made.Target, Made.Offset});
    if (Made.Form && Known == Cells.end()) {
      carry(Made);
      return Made.Form->Is != Shape::Kind::Pointer;
    }
    if (Made.Form && Known->second.Form.Is == Made.Form->Is &&
        Known->second.Form.Bytes == Made.Bytes)
      return false;
    Forgotten.emplace(Made.Target, Made.Offset, Made.Bytes);
    return true;
  }

  /// Keeps what saves the next visit a trial, and what the loop's results depend on.
  void conclude() {
    std::vector<Write> &Writes = Run.LoopWrites[Code.Whole];
    Writes.clear();
    for (auto [Target, Offset, Bytes] : Forgotten)
      Writes.push_back({Target, Offset, Bytes});
    TermSet Tested = Condition ? symbolsOf(Condition) : TermSet();
    TermSet Inputs = Tested;
    for (const auto &[Place, Cell] : Cells) {
      Writes.push_back({Place.first, Place.second, Cell.Form.Bytes, Cell.Form});
      if (Tested.contains(Cell.AtStart.Number))
        Inputs.insert(Cell.First.Number);
    }
    for (const auto &[_, Cell] : Cells) {
      if (Cell.Form.Is != Shape::Kind::Integer)
        continue;
      for (Term Symbol : symbolsOf(Cell.AtStart.Number))
        if (Symbol->Born > Start && Symbol->From.InLoop) {
          Symbol->From.Until = Pool.tick();
          if (Symbol == Cell.AtStart.Number && Symbol->Kind == Op::Opaque) {
            Symbol->Related.assign(Inputs.begin(), Inputs.end());
            Symbol->Related.push_back(Cell.First.Number);
          }
        }
    }
    if (Run.Summaries == 1)
      Run.LoopWrites.clear();
  }

  /// Whether the round changed anything that its start did not cover.
  bool generalise() {
    if (!Host.Now.Reached)
      return false;
    bool Changed = false;
    StandIns.clear();
    std::vector<Write> Writes(Host.Journal.begin() + FirstWrite, Host.Journal.end());
    for (const Write &Made : Writes)
      Changed |= cover(Made);
    for (auto &[Place, Cell] : Cells)
      if (Cell.First.Base && !isForgotten(Place.first, Place.second, Cell.Form.Bytes))
        Changed |= widen(Cell, Host.load(Host.address(Place.first, Place.second), Cell.Form));
    return Changed;
  }

  Value inRound(Value Pointer, bool Odd) {
    Replacements Known = {{IsOdd, Pool.constant(Odd)}};
    return {Pool.substitute(Pointer.Number, Known), Pool.substitute(Pointer.Base, Known)};
  }

  /// First guesses that a pointer takes turns between two values, as swapped buffers do. Then it
  /// may be anywhere in any object that it has been seen in, and at last anywhere at all.
  bool widen(Carried &Cell, Value Next) {
    constexpr unsigned LastWidening = 5;
    if (Cell.Widenings == LastWidening) {
      Host.retain(Next);
      return false;
    }
    Value &Now = Cell.AtStart;
    if (Cell.Widenings <= 1 && inRound(Next, false) == inRound(Now, true) &&
        inRound(Next, true) == inRound(Now, false))
      return false;
    if (Cell.Widenings == 0 && isInvariant(Next.Base) && isInvariant(Next.Number) &&
        llvm::all_of(Host.targets(Next), [&](Object *Target) { return isOld(*Target); })) {
      Now = Host.select(IsOdd, Next, Now);
      ++Cell.Widenings;
      return true;
    }
    std::set<int64_t> Targets(Now.Base->Table.begin(), Now.Base->Table.end());
    size_t Seen = Targets.size();
    for (int64_t Id : Next.Base->Table) {
      // One object of unknown origin stands for all that the rounds make.
      if (Id == 0 || isOld(Host.object(Id)) || Targets.contains(Id)) {
        Targets.insert(Id);
        continue;
      }
      Host.retain(Host.address(Id, 0));
      auto Found = llvm::find_if(
          Targets, [&](int64_t Other) { return Other != 0 && !isOld(Host.object(Other)); });
      int64_t StandIn = Found != Targets.end() ? *Found : Host.unknown(PointerShape).Base->Min;
      Targets.insert(StandIn);
      // Two pointers may end a round in one new buffer.
      if (auto [Other, IsFirst] = StandIns.try_emplace(Id, StandIn); !IsFirst)
        Host.derive(Host.address(StandIn, 0), Host.address(Other->second, 0));
    }
    bool SameOffset = Next.Number == Now.Number && Now.Number->isConstant();
    if (Cell.Widenings > 1 && Targets.size() == Seen && (SameOffset || Now.Number->isSymbol()))
      return false;
    Cell.Widenings = std::max(Cell.Widenings + 1, 2U);
    if (Cell.Widenings == LastWidening)
      Targets.insert(Host.unknown(PointerShape).Base->Min);
    Term Base = nullptr;
    for (int64_t Id : Targets)
      Base =
          Base ? Pool.make(Op::Select, Run.truth({}), Pool.constant(Id), Base) : Pool.constant(Id);
    Now = {SameOffset && Cell.Widenings < LastWidening ? Now.Number
                                                       : Pool.symbol(Op::Opaque, {}, Host.Here),
           Base};
    return true;
  }

  /// The exponent of the power of two by which a round scales `Old`; negative for a division.
  static int scaling(Term Old, Term Next) {
    if (Next->Operands.size() != 2 || Next->Operands[0] != Old || !Next->Operands[1]->isConstant())
      return 0;
    int64_t By = Next->Operands[1]->Min;
    if (Next->Kind == Op::Shr)
      return By > 0 && By < 32 ? -By : 0;
    if (By < 2 || !llvm::isPowerOf2_64(By) || (Next->Kind != Op::Mul && Next->Kind != Op::Div))
      return 0;
    return Next->Kind == Op::Mul ? llvm::Log2_64(By) : -llvm::Log2_64(By);
  }

  /// A variable that each round leaves alone or sets to an invariant, or to fresh input.
  Term choice(const Carried &Cell, Term Next) {
    TermSet Choices;
    collectChoices(Next, Choices);
    Choices.remove(Cell.AtStart.Number);
    Term Result = Cell.First.Number;
    for (Term Given : Choices) {
      if (Given->Kind == Op::Free && Cell.Form.Range.within(*Given))
        return Pool.symbol(Op::Free, Cell.Form.Range,
                           {Cell.AtStart.Number->From.Name, Given->From.Where});
      if (!isInvariant(Given))
        return nullptr;
      Result = Pool.make(Op::Select, Run.truth({}), Given, Result);
    }
    return Result;
  }

  /// Gives the integers closed forms in the number of the round. The last trial started from any
  /// values, so what it shows of a step holds in every round. False if another is not worth it.
  bool refine(bool Launches) {
    if (!Host.Now.Reached)
      return false;
    std::vector<std::pair<Carried *, Term>> Steps;
    int Pace = 0;
    for (auto &[Place, Cell] : Cells)
      if (Cell.Form.Is == Shape::Kind::Integer &&
          !isForgotten(Place.first, Place.second, Cell.Form.Bytes)) {
        Term Old = Cell.AtStart.Number;
        Steps.emplace_back(&Cell,
                           Host.load(Host.address(Place.first, Place.second), Cell.Form).Number);
        if (!Condition || isInvariant(Condition) || !isInvariant(Condition, Old))
          continue;
        // The condition must end the loop once the bits run out, as a `break` may not.
        Pace = scaling(Old, Steps.back().second);
        auto EndsAt = [&](int64_t Last) {
          return Last < Old->Min || Pool.substitute(Condition, Old, Pool.constant(Last))->is(0);
        };
        if (Pace > 0 ? HasBreak : (HasBreak || !Checks.empty()) && !(EndsAt(0) && EndsAt(-1)))
          Pace = 0;
      }
    // `bit != 0` ends by wrapping, which a closed form does not.
    if (Pace > 0 && Condition->Kind == Op::Not && Condition->Operands[0]->Kind == Op::Equal)
      Pace = 0;
    bool Strips = Pace == -1 && testsEven(Condition);
    // Every round up to the last is run, unless something else ends the loop. A test of bits may
    // have failed in a round that `History` does not speak of.
    bool IsExact = Condition && !HasBreak && (Strips || !testsBits(Condition));
    Term Round = Pool.symbol(IsExact ? Op::Free : Op::Opaque,
                             {0, Pace ? LastDoubling / std::abs(Pace) : INT32_MAX},
                             {"round", Code.Whole->getBeginLoc().getRawEncoding(), true});
    Replacements Forms;
    bool IsWorthIt = Launches;
    for (auto [Cell, Next] : Steps) {
      Term Old = Cell->AtStart.Number, First = Cell->First.Number, Form = nullptr;
      Term Stride = Pool.substitute(Next, Old, Pool.constant(0));
      if (Strips && symbolsOf(Condition).contains(Old)) {
        // Only zeros were shifted out.
        Form = Pool.symbol(Op::Free, *Old, Old->From);
        History = Pool.make(Op::Equal, First, Pool.make(Op::Shl, Form, Round));
        IsWorthIt = true;
      } else if (int By = scaling(Old, Next); By && By == Pace) {
        Term Bits = Pool.make(Op::Mul, Round, std::abs(By));
        Form = Next->Kind == Op::Div && First->Min < 0
                   ? Pool.make(Op::Div, First, Pool.make(Op::Shl, Pool.constant(1), Bits))
                   : Pool.make(By > 0 ? Op::Shl : Op::Shr, First, Bits);
        IsWorthIt = true;
      } else if ((Next->Kind == Op::Add || Next->Kind == Op::Sub) && Next->Operands[0] == Old &&
                 isInvariant(Next->Operands[1])) {
        Form = Launches ? Pool.make(Op::Add, First, Pool.make(Op::Mul, Round, Stride)) : nullptr;
      } else {
        Form = choice(*Cell, Next);
        IsWorthIt |= Form && !Form->within(Truth);
      }
      if (Form)
        Cell->AtStart.Number = Forms[Old] = Form;
    }
    if (Term Test = Condition ? Pool.substitute(Condition, Forms) : nullptr;
        Test && !Strips && (Pace || Test->Kind == Op::Not || Test->Kind == Op::Equal))
      recall(Test, Round);
    for (Term Check : Checks)
      recall(Pool.substitute(Check, Forms), Round);
    return IsWorthIt && !Forms.empty();
  }

  /// Adds to `History` that a test held in the first round and in the one before this, and that a
  /// counter has not stepped over a value which it must differ from.
  void recall(Term Test, Term Round) {
    if (!isInvariant(Test, Round) || isInvariant(Test))
      return;
    auto In = [&](Term T, Term When) { return Pool.substitute(T, Round, When); };
    Term Zero = Pool.constant(0);
    Term Held = Pool.make(Op::And, In(Test, Zero), In(Test, Pool.make(Op::Sub, Round, 1)));
    if (Test->Kind == Op::Not && Test->Operands[0]->Kind == Op::Equal) {
      Term Counter = Test->Operands[0]->Operands[0], Last = Test->Operands[0]->Operands[1];
      if (isInvariant(Last) && isInvariant(Pool.make(Op::Sub, Counter, Round)))
        Held = Pool.make(Op::And, Held,
                         Pool.make(Op::Or, Pool.make(Op::Less, Last, In(Counter, Zero)),
                                   Pool.make(Op::LessEqual, Counter, Last)));
    }
    History =
        Pool.make(Op::And, History, Pool.make(Op::Or, Pool.make(Op::Equal, Round, Zero), Held));
  }

  Interpreter &Run;
  Memory &Host;
  Terms &Pool;
  const Interpreter::Loop &Code;
  Interpreter::Exit &Break;
  Checkpoint Before;
  State Entry;
  unsigned Start;
  Term IsOdd = Pool.symbol(Op::Free, Truth, {"the round is odd", 0, true});
  Term History = Pool.constant(1);
  std::map<std::pair<int64_t, int64_t>, Carried> Cells;
  std::set<std::tuple<int64_t, int64_t, int64_t>> Forgotten;
  /// Of the last trial.
  size_t FirstWrite = 0;
  llvm::DenseMap<int64_t, int64_t> StandIns;
  Term Condition = nullptr;
  /// What a round must pass so as not to break, return or stop the program.
  std::vector<Term> Checks;
  bool HasBreak = false;
};

/// Sends the paths on which the condition fails to `Break`.
Term Interpreter::testRound(const Loop &Code, Exit &Break) {
  execute(Code.Declaration);
  if (!Host.Now.Reached)
    return Pool.constant(0);
  Term Condition = Code.Condition ? test(Code.Condition) : Pool.constant(1);
  branch(Condition, [] { return Value{}; }, [&] { return jump(Break.Arrived), Value{}; });
  return Condition;
}

void Interpreter::runRound(const Loop &Code, Exit &Break) {
  Exit Continue{.Survivors = Break.Survivors};
  {
    llvm::SaveAndRestore BreakTarget(frame().Break, &Break),
        ContinueTarget(frame().Continue, &Continue);
    execute(Code.Element);
    execute(Code.Body);
  }
  Host.join(std::move(Continue.Arrived));
  execute(Code.Step);
}

/// A guess, from the condition and the step alone.
bool Interpreter::endsWithin(const Loop &Code, unsigned Limit) {
  Checkpoint Before(*this, frame().Return.Arrived, frame().Jumps);
  Exit Break;
  const auto *Both = dyn_cast_or_null<BinaryOperator>(
      Code.Condition ? Code.Condition->IgnoreParenImpCasts() : nullptr);
  bool Decided = true;
  for (unsigned Round = 0; Round <= Limit && Host.Now.Reached && Decided; ++Round) {
    Decided = testRound(Code, Break)->isConstant() || (Both && Both->getOpcode() == BO_LAnd);
    if (!Code.Step)
      break;
    execute(Code.Step);
  }
  bool Ends = !Host.Now.Reached || (!Code.Step && Decided);
  Before.restore();
  return Ends;
}

bool Interpreter::unroll(const Loop &Code, unsigned Limit, Exit &Break) {
  Checkpoint Before(*this, frame().Return.Arrived, frame().Jumps);
  for (unsigned Round = 0; Host.Now.Reached; ++Round) {
    if (Code.TestsFirst || Round > 0)
      testRound(Code, Break);
    if (Host.Now.Reached && (Round == Limit || (Round > 0 && Steps > StepLimit))) {
      Before.restore();
      Break.Arrived = {.Reached = false};
      return false;
    }
    llvm::SaveAndRestore Nested(Copies, Copies * (Round + 1));
    runRound(Code, Break);
  }
  return true;
}

void Interpreter::executeLoop(const Loop &Code) {
  if (!Host.Now.Reached)
    return;
  auto [Entry, IsNew] = LoopTexts.try_emplace(Code.Whole);
  if (IsNew)
    Entry->second = mentionsOf({Code.Declaration, Code.Condition, Code.Body, Code.Step});
  const Mentions &Inside = Entry->second;
  bool Launches = Text.mayLaunch(Inside);
  unsigned Limit = Launches         ? std::clamp(MaxCopies / Copies, 1U, MaxLaunchingRounds)
                   : Inside.HasLoop ? 1
                                    : MaxPlainRounds;
  Exit Break{.Survivors = frame().Destructible.size()};
  if (LongLoops.contains(Code.Whole) || !endsWithin(Code, Limit) || !unroll(Code, Limit, Break)) {
    if (!Launches)
      LongLoops.insert(Code.Whole);
    LoopSummary(*this, Code, Break).run(Inside, Launches);
  }
  Host.join(std::move(Break.Arrived));
}

} // namespace gpurace::frontend::launch
