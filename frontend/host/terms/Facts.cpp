#include "frontend/host/terms/Facts.h"

#include "support/Budgets.h"

#include "llvm/Support/MathExtras.h"

namespace gpurace::frontend::host {
namespace {

class Ranges {
public:
  explicit Ranges(Terms &Pool) : Pool(Pool) {}

  /// False on a contradiction.
  bool learn(Term Fact) {
    bool Holds = Fact->Kind != Op::Not;
    Term Atom = Holds ? Fact : Fact->Operands[0];
    bool Possible = narrow(Atom, {Holds, Holds});
    if (Atom->Kind == Op::Less || Atom->Kind == Op::Equal) {
      Term A = Atom->Operands[0], B = Atom->Operands[1];
      Bounds OfA = rewritten(A).second, OfB = rewritten(B).second;
      if (Atom->Kind == Op::Less)
        Possible &= Holds ? narrow(A, {.Max = OfB.Max - 1}) && narrow(B, {.Min = OfA.Min + 1})
                          : narrow(A, {.Min = OfB.Min}) && narrow(B, {.Max = OfA.Max});
      else if (Holds)
        Possible &= narrow(A, OfB) && narrow(B, OfA);
      else if (B->isConstant())
        Possible &= narrow(A, {OfA.Min + (OfA.Min == B->Min), OfA.Max - (OfA.Max == B->Min)});
    }
    Done.clear();
    return Possible;
  }

  Term rewrite(Term T) { return rewritten(T).first; }

private:
  Bounds meet(Bounds Range, Term T) const {
    Bounds Learnt = Known.lookup(T);
    return {std::max({Range.Min, Learnt.Min, T->Min}), std::min({Range.Max, Learnt.Max, T->Max})};
  }

  bool narrow(Term T, Bounds To) {
    To = Known[T] = meet(To, T);
    if (To.Min > To.Max)
      return false;
    if (T->Kind == Op::Shl && T->Operands[0]->is(1) && To.Min >= 1)
      return narrow(T->Operands[1], {llvm::Log2_64_Ceil(To.Min), llvm::Log2_64(To.Max)});
    if (T->Kind != Op::Add || !T->Operands[1]->isConstant())
      return true;
    // An end of the range of 64 bits stands for no bound at all.
    Bounds Inner = boundsOf(Op::Sub, To, *T->Operands[1]);
    return narrow(T->Operands[0], {To.Min == INT64_MIN ? INT64_MIN : Inner.Min,
                                   To.Max == INT64_MAX ? INT64_MAX : Inner.Max});
  }

  std::pair<Term, Bounds> rewritten(Term T) {
    if (T->isConstant())
      return {T, *T};
    if (auto Found = Done.find(T); Found != Done.end())
      return Found->second;
    Term Result = T;
    Bounds Range;
    if (!T->Operands.empty()) {
      std::array<Term, 3> Parts{};
      std::array<Bounds, 3> Of;
      for (auto [Part, Within, Operand] : llvm::zip(Parts, Of, T->Operands))
        std::tie(Part, Within) = rewritten(Operand);
      Result = Pool.remake(T, Parts);
      if (T->Kind != Op::Select)
        Range = boundsOf(T->Kind, Of[0], Of[1]);
      else
        Range = boundsOf(Op::Select, Of[Parts[0]->is(0) ? 2 : 1], Of[Parts[0]->is(1) ? 1 : 2]);
      if ((T->Kind == Op::Min || T->Kind == Op::Max) &&
          (Of[0].Max <= Of[1].Min || Of[1].Max <= Of[0].Min))
        Result = Parts[(Of[0].Max <= Of[1].Min) != (T->Kind == Op::Min)];
    }
    Range = meet(meet(Range, T), Result);
    if (Range.Min >= Range.Max) {
      // An empty range means that the facts cannot hold, and then any value will do.
      Result = Range.Min == Range.Max ? Pool.constant(Range.Min) : Result;
      Range = *Result;
    }
    return Done[T] = {Result, Range};
  }

  Terms &Pool;
  llvm::DenseMap<Term, Bounds> Known;
  llvm::DenseMap<Term, std::pair<Term, Bounds>> Done;
};

bool isConnective(Term T) { return T->Kind == Op::And || T->Kind == Op::Or || T->Kind == Op::Not; }

bool isOpaque(Term T) { return T->Kind == Op::Opaque; }

/// The parts of terms outside the conditions of their choices, which go to `Conditions`.
TermSet dataOf(llvm::ArrayRef<Term> Wholes, TermSet &Conditions) {
  TermSet Parts(Wholes.begin(), Wholes.end());
  for (size_t I = 0; I < Parts.size(); ++I) {
    bool Chooses = Parts[I]->Kind == Op::Select;
    if (Chooses)
      Conditions.insert(Parts[I]->Operands[0]);
    Parts.insert_range(llvm::drop_begin(Parts[I]->Operands, Chooses));
  }
  return Parts;
}

struct Atom {
  Term Whole;
  /// But for those that only choose between its values.
  TermSet Symbols;
  /// Symbols that the unfollowed code behind an opaque one of `Symbols` was given.
  TermSet Inputs;
  bool IsSmall = false, HasRound = false;

  /// An atom about some round of a loop says little about anything else.
  bool isRound(Term Symbol) const {
    return Symbol->From.InLoop && Whole->Born < Symbol->From.Until;
  }
};

/// Also those of the conditions within them.
std::vector<Atom> atomsOf(TermSet Logic) {
  std::vector<Atom> Atoms;
  for (size_t I = 0; I < Logic.size(); ++I) {
    Term Next = Logic[I];
    if (isConnective(Next)) {
      Logic.insert_range(Next->Operands);
      continue;
    }
    Atom &New = Atoms.emplace_back(Next, dataOf(Next, Logic));
    New.IsSmall = New.Symbols.size() <= budget::HostLinkingParts;
    New.Symbols.remove_if([](Term Part) { return !Part->isSymbol(); });
    for (Term Symbol : New.Symbols) {
      New.HasRound |= New.isRound(Symbol);
      if (isOpaque(Symbol))
        for (Term Input : Symbol->Related)
          New.Inputs.insert_range(symbolsOf(Input));
    }
  }
  return Atoms;
}

/// Whether the set has the symbol, or the input that it is a part of.
bool covers(const TermSet &Symbols, Term Symbol) {
  return Symbols.contains(Symbol) ||
         (Symbol->Kind == Op::Free &&
          llvm::any_of(Symbol->Related, [&](Term Whole) { return Symbols.contains(Whole); }));
}

/// Whether an atom restricts one of `Wanted`.
bool bears(const Atom &Next, const TermSet &Wanted) {
  auto IsWanted = [&](Term Symbol) { return Wanted.contains(Symbol); };
  if (Next.HasRound)
    return llvm::any_of(Next.Symbols, [&](Term S) { return Next.isRound(S) && IsWanted(S); });
  // A long formula over further inputs can nearly always be met, and would only burden the proof.
  if (!Next.IsSmall && llvm::none_of(Next.Symbols, isOpaque))
    return llvm::all_of(Next.Symbols, IsWanted);
  return llvm::any_of(Next.Symbols, IsWanted) ||
         (!Next.Inputs.empty() &&
          llvm::any_of(Wanted, [&](Term Symbol) { return covers(Next.Inputs, Symbol); }));
}

class Slice {
public:
  Slice(Terms &Pool, llvm::ArrayRef<Term> Facts, llvm::ArrayRef<Term> Values) : Pool(Pool) {
    TermSet Wanted;
    for (Term Value : Values)
      Wanted.insert_range(symbolsOf(Value));
    std::vector<Atom> Atoms = atomsOf({Facts.begin(), Facts.end()});
    llvm::DenseMap<Term, unsigned> Uses;
    for (const Atom &Next : Atoms)
      for (Term Symbol : Next.Symbols)
        ++Uses[Symbol];
    // `n == fread(...)` can be met whatever `n` is.
    auto IsLoose = [&](Term Side) {
      return Side->Kind == Op::Free && Side->Max >= INT32_MAX && !Side->From.InLoop &&
             Uses[Side] == 1 && !Wanted.contains(Side);
    };
    std::erase_if(Atoms, [&](const Atom &Next) {
      return Next.Whole->Kind == Op::Equal && llvm::any_of(Next.Whole->Operands, IsLoose);
    });
    for (size_t Before = SIZE_MAX; Before != Kept.size();) {
      Before = Kept.size();
      for (const Atom &Next : Atoms)
        if (!Kept.contains(Next.Whole) && bears(Next, Wanted)) {
          Kept.insert(Next.Whole);
          Wanted.insert_range(Next.Symbols);
        }
    }
  }

  /// With the other atoms replaced by whatever makes the fact true.
  Term weaken(Term Fact, bool Positive) {
    if (!isConnective(Fact))
      return Kept.contains(Fact) ? Fact : Pool.constant(Positive);
    if (Term Found = Done[Positive].lookup(Fact))
      return Found;
    Term Result = Fact->Kind == Op::Not ? Pool.negate(weaken(Fact->Operands[0], !Positive))
                                        : Pool.make(Fact->Kind, weaken(Fact->Operands[0], Positive),
                                                    weaken(Fact->Operands[1], Positive));
    return Done[Positive][Fact] = Result;
  }

private:
  Terms &Pool;
  TermSet Kept;
  std::array<Replacements, 2> Done;
};

/// After `n == 1 << round`, the exponent takes the place of `n`: it has only a few values.
void substitutePowers(Terms &Pool, std::vector<Term> &Facts, llvm::MutableArrayRef<Term> Values) {
  for (size_t I = 0; I < Facts.size(); ++I) {
    if (Facts[I]->Kind != Op::Equal)
      continue;
    Term Symbol = Facts[I]->Operands[0], Power = Facts[I]->Operands[1];
    if (!Symbol->isSymbol() || Power->Kind != Op::Shl || !Power->Operands[0]->isConstant() ||
        symbolsOf(Power).contains(Symbol))
      continue;
    Replacements Known = {{Symbol, Power}};
    for (Term &T : llvm::concat<Term>(Values, Facts))
      T = Pool.substitute(T, Known);
    Facts[I] = Pool.make(Op::LessEqual, Power, Symbol->Max);
  }
}

/// Where unfollowed code chooses between an input and some other values, the input covers them all.
void absorbChoices(Terms &Pool, std::vector<Term> &Facts, llvm::MutableArrayRef<Term> Values) {
  TermSet Conditions;
  for (Term Choice : dataOf(Values, Conditions)) {
    if (Choice->Kind != Op::Select || llvm::none_of(symbolsOf(Choice->Operands[0]), isOpaque))
      continue;
    Term Input = Choice->Operands[1];
    if (Input->Kind != Op::Free || !Choice->within(*Input))
      continue;
    Replacements Known = {{Choice, Pool.symbol(Op::Free, *Input, Input->From, Input->Related)}};
    TermSet Left;
    for (Term T : llvm::concat<Term>(Values, Facts))
      collectParts(Pool.substitute(T, Known), Left);
    if (!Left.contains(Input))
      for (Term &T : llvm::concat<Term>(Values, Facts))
        T = Pool.substitute(T, Known);
  }
}

} // namespace

bool simplifyUnder(Terms &Pool, std::vector<Term> &Facts, llvm::MutableArrayRef<Term> Values) {
  // Each fact is rewritten by those before it, so the conjunction keeps its meaning. The second
  // pass goes backwards.
  for (int Pass = 0; Pass < 2; ++Pass) {
    Ranges Known(Pool);
    std::vector<Term> Simpler;
    for (Term Fact : Facts) {
      size_t First = Simpler.size();
      collectConjuncts(Pool, Known.rewrite(Fact), Simpler);
      for (Term Conjunct : llvm::drop_begin(Simpler, First))
        if (!Known.learn(Conjunct))
          return false;
    }
    Facts.assign(Simpler.rbegin(), Simpler.rend());
    for (Term &Value : Values)
      Value = Known.rewrite(Value);
  }
  substitutePowers(Pool, Facts, Values);
  return true;
}

Term underFacts(Terms &Pool, llvm::ArrayRef<Term> Facts, Term T) {
  Ranges Known(Pool);
  for (Term Fact : Facts)
    Known.learn(Fact);
  return Known.rewrite(T);
}

void hideChoices(Terms &Pool, std::vector<Term> &Facts, llvm::MutableArrayRef<Term> Values) {
  TermSet Conditions;
  TermSet Data = dataOf(Values, Conditions);
  Replacements Hidden;
  for (Term Condition : Conditions)
    if (countParts(Condition) > budget::HostLinkingParts &&
        llvm::none_of(symbolsOf(Condition), [&](Term Symbol) { return Data.contains(Symbol); }))
      Hidden[Condition] =
          Pool.symbol(Op::Opaque, Truth, {"a choice of the host", Condition->From.Where});
  // A long choice of which one arm is not followed says no more than that arm.
  for (Term Part : Data) {
    TermSet Arms;
    if (Part->Kind == Op::Select && countParts(Part) > 2 * budget::HostLinkingParts)
      collectChoices(Part, Arms);
    if (const Term *Lost =
            llvm::find_if(Arms, [&](Term Arm) { return isOpaque(Arm) && Part->within(*Arm); });
        Lost != Arms.end())
      Hidden[Part] = Pool.symbol(Op::Opaque, *Part, (*Lost)->From);
  }
  for (Term &T : llvm::concat<Term>(Values, Facts))
    T = Pool.substitute(T, Hidden);
  Facts = factsAbout(Pool, Facts, Values);
  absorbChoices(Pool, Facts, Values);
}

std::vector<Term> factsAbout(Terms &Pool, llvm::ArrayRef<Term> Facts, llvm::ArrayRef<Term> Values) {
  Slice Relevant(Pool, Facts, Values);
  std::vector<Term> Result;
  for (Term Fact : Facts)
    collectConjuncts(Pool, Relevant.weaken(Fact, true), Result);
  return Result;
}

TermSet doubtfulSymbols(llvm::ArrayRef<Term> Facts, llvm::ArrayRef<Term> Values) {
  TermSet Conditions(Facts.begin(), Facts.end()), Doubtful;
  TermSet Data = dataOf(Values, Conditions);
  Data.remove_if([](Term Part) { return !Part->isSymbol(); });
  Doubtful.insert_range(llvm::make_filter_range(Data, isOpaque));
  std::vector<Atom> Atoms = atomsOf(std::move(Conditions));
  for (size_t Before = SIZE_MAX; Before != Doubtful.size();) {
    Before = Doubtful.size();
    for (const Atom &Next : Atoms) {
      // An equation also passes the doubt on.
      auto Spreads = [&](Term Symbol) {
        return isOpaque(Symbol) || (Next.Whole->Kind == Op::Equal && Doubtful.contains(Symbol));
      };
      if (llvm::none_of(Next.Symbols, Spreads))
        continue;
      for (Term Symbol : Data)
        if (Next.Symbols.contains(Symbol) || (!Next.HasRound && covers(Next.Inputs, Symbol))) {
          Doubtful.insert(Symbol);
          Doubtful.insert_range(Next.Symbols);
        }
    }
  }
  return Doubtful;
}

} // namespace gpurace::frontend::host
