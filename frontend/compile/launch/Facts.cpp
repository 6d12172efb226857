#include "frontend/compile/launch/Facts.h"

namespace gpurace::frontend::launch {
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
    if (T->Kind != Op::Add || !T->Operands[1]->isConstant())
      return true;
    // An end of the range of 64 bits stands for no bound at all.
    Bounds Inner = boundsOf(Op::Sub, To, *T->Operands[1]);
    return narrow(T->Operands[0], {To.Min == INT64_MIN ? INT64_MIN : Inner.Min,
                                   To.Max == INT64_MAX ? INT64_MAX : Inner.Max});
  }

  std::pair<Term, Bounds> rewritten(Term T) {
    if (auto Found = Done.find(T); Found != Done.end())
      return Found->second;
    Term Result = T;
    Bounds Range;
    if (!T->Operands.empty()) {
      std::array<Term, 3> Parts{};
      std::array<Bounds, 3> Of;
      for (auto [Part, Within, Operand] : llvm::zip(Parts, Of, T->Operands))
        std::tie(Part, Within) = rewritten(Operand);
      Result = Pool.make(T->Kind, Parts[0], Parts[1], Parts[2]);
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

class Slice {
public:
  Slice(Terms &Pool, llvm::ArrayRef<Term> Facts, llvm::ArrayRef<Term> Values) : Pool(Pool) {
    for (Term Value : Values)
      include(Value);
    TermSet Logic(Facts.begin(), Facts.end());
    std::vector<std::pair<Term, TermSet>> Atoms;
    for (size_t I = 0; I < Logic.size(); ++I) {
      if (isConnective(Logic[I]))
        Logic.insert_range(Logic[I]->Operands);
      else
        Atoms.emplace_back(Logic[I], symbolsOf(Logic[I]));
    }
    for (size_t Before = SIZE_MAX; Before != Kept.size();) {
      Before = Kept.size();
      for (const auto &[Atom, Symbols] : Atoms)
        if (!Kept.contains(Atom) && bears(Symbols)) {
          Kept.insert(Atom);
          include(Atom);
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
  static TermSet symbolsOf(Term T) {
    TermSet Parts;
    collectParts(T, Parts);
    Parts.remove_if([](Term Part) { return !Part->isSymbol(); });
    return Parts;
  }

  void include(Term T) {
    for (Term Symbol : symbolsOf(T))
      if (Wanted.insert(Symbol) && Symbol->Kind == Op::Free)
        Wanted.insert_range(Symbol->Related);
  }

  bool bears(const TermSet &Symbols) const {
    auto IsWanted = [&](Term Symbol) { return Wanted.contains(Symbol); };
    auto Restricts = [&](Term Symbol) {
      return IsWanted(Symbol) ||
             (Symbol->Kind == Op::Opaque && llvm::any_of(Symbol->Related, [&](Term Input) {
                return llvm::any_of(symbolsOf(Input), IsWanted);
              }));
    };
    bool HasRound = llvm::any_of(Symbols, [](Term Symbol) { return Symbol->From.InLoop; });
    return llvm::any_of(Symbols, [&](Term Symbol) {
      return HasRound ? Symbol->From.InLoop && IsWanted(Symbol) : Restricts(Symbol);
    });
  }

  Terms &Pool;
  TermSet Wanted, Kept;
  std::array<Replacements, 2> Done;
};

} // namespace

bool simplifyUnder(Terms &Pool, std::vector<Term> &Facts, llvm::MutableArrayRef<Term> Values) {
  // Each fact is rewritten by those before it, so the conjunction keeps its meaning. The second
  // pass goes backwards.
  for (bool IsLast : {false, true}) {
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
    if (IsLast)
      for (Term &Value : Values)
        Value = Known.rewrite(Value);
  }
  return true;
}

std::vector<Term> factsAbout(Terms &Pool, llvm::ArrayRef<Term> Facts, llvm::ArrayRef<Term> Values) {
  Slice Relevant(Pool, Facts, Values);
  std::vector<Term> Result;
  for (Term Fact : Facts)
    collectConjuncts(Pool, Relevant.weaken(Fact, true), Result);
  return Result;
}

} // namespace gpurace::frontend::launch
