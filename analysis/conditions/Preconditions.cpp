#include "analysis/conditions/Preconditions.h"

#include "analysis/Contents.h"
#include "analysis/OrdinaryInputs.h"
#include "analysis/conditions/Indices.h"
#include "analysis/conditions/Multiples.h"
#include "ir/Polynomial.h"
#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using solver::Answer;
using solver::Effort;

namespace {

/// A stride that is larger by this has moved by whole vectors.
constexpr Int Roomy = 4096;

bool isSame(const Precondition &A, const Precondition &B) {
  const auto Parts = [](const ContentsFact &Each) {
    return std::tuple(Each.Says, Each.Of.At.buffer(),
                      Each.Lengths ? Each.Lengths->At.buffer() : std::nullopt, Each.Count);
  };
  if (A.Contents && B.Contents)
    return Parts(*A.Contents) == Parts(*B.Contents);
  return !A.Contents && !B.Contents && A.Holds == B.Holds && A.Layout == B.Layout;
}

void addNew(PreconditionSet &To, llvm::ArrayRef<Precondition> More) {
  for (const Precondition &Each : More)
    if (llvm::none_of(To, [&](const Precondition &Old) { return isSame(Old, Each); }))
      To.push_back(Each);
}

llvm::SmallVector<Expr, 8> openSizes(const Queries &Q, llvm::ArrayRef<Expr> In) {
  llvm::SmallVector<Expr, 8> Found = variablesIn(In);
  llvm::erase_if(Found, [&](Expr Variable) {
    return !Q.Extents.contains(Variable) || Variable.range().Lo >= 1 || Variable.range().Hi <= 1;
  });
  return Found;
}

/// A value that the lowering only approximates has no name.
bool canBeStated(const Kernel &K, Expr Holds) {
  bool IsNamed = true;
  walk(Holds, [&](Expr Part) {
    IsNamed &= !K.unknown(Part) || isNameable(K, Part);
    return IsNamed && !K.unknown(Part);
  });
  return IsNamed;
}

/// Whether a stride is itself the extent of an index, as `height` is in `y * height + x`. Either of
/// two extents may be the larger.
bool ordersExtents(const Kernel &K, Expr Wide, const Candidate &Race) {
  if (!Wide.is(ExprKind::Ge0))
    return false;
  const Polynomial Sum(Wide.operand(0));
  const auto IsStride = [](const Summand &Term) { return Term.Coefficient > 0; };
  const Summand *Stride = llvm::find_if(Sum.Terms, IsStride);
  if (llvm::count_if(Sum.Terms, IsStride) != 1 || Sum.Terms.size() < 2 ||
      !isInput(Stride->Monomial))
    return false;
  const auto [Rows, InRow] =
      dividePolynomial(unwrapped(Race.Events[1].as<Access>().At.Offset), Stride->Monomial);
  for (const Definition &Each : K.Definitions)
    for (const auto [Blocks, Index] : llvm::zip(K.Shape.GridDim, K.Shape.BlockIdx))
      if (Each.Input == Blocks && mentions(Each.Value, Stride->Monomial) && mentions(Rows, Index))
        return true;
  return llvm::any_of(conjuncts(unwrapped(Race.Events[1].step().Guard)), [&](Expr Test) {
    if (!Test.is(ExprKind::Ge0) || !Test.has(Varying) || Test.has(NotFollowed))
      return false;
    const Expr Scale = dividePolynomial(Test.operand(0), Stride->Monomial).first;
    // A stride may well bound the index within its own row.
    return Scale.isConst() && Scale.value() > 0 &&
           llvm::none_of(variablesIn(Test),
                         [&](Expr Index) { return Index.has(Varying) && mentions(InRow, Index); });
  });
}

/// That the two accesses have the same index along each stride which the kernel only steps by. A
/// race between two such rows is gone once the stride is large enough, even if no condition says
/// how large.
Expr inOneRow(const Kernel &K, const Candidate &Race) {
  const Event &A = Race.Events[0], &B = Race.Events[1];
  const Expr Own = unwrapped(A.as<Access>().At.Offset),
             Distance = A(Own) - B(unwrapped(B.as<Access>().At.Offset));
  Expr Same = Distance.context().truth(true);
  for (const Expr Stride : variablesIn(Own)) {
    const auto Has = [&](Expr Formula) { return mentions(Formula, Stride); };
    if (!isInput(Stride) || Stride.has(HostRound) || Stride.range().Hi < Roomy ||
        llvm::any_of(
            K.Definitions,
            [&](const Definition &Each) { return Has(Each.Input) || Has(Each.Value); }) ||
        llvm::any_of(
            K.Facts, [&](const Fact &Each) { return Each.Stated && Has(Each.Holds); }) ||
        llvm::any_of(K.Accesses, [&](const Access &Each) { return Has(Each.Guard); }))
      continue;
    const Expr Rows = substitute(Own, Stride, Stride + Roomy) - Own;
    if (Rows.has(Varying) && !mentions(Rows, Stride))
      Same &= eq(substitute(Distance, Stride, Stride + Roomy), Distance);
  }
  return Same;
}

} // namespace

const Strides &Preconditions::strides(const Access &Of) {
  const auto [Entry, New] = Guessed.try_emplace(&Of);
  if (New)
    Entry->second = guessStrides(K, Of, openSizes(Q, {Of.Guard, Of.At.Offset}));
  return Entry->second;
}

PreconditionSet Preconditions::allowed(const Candidate &Race, llvm::ArrayRef<Precondition> Each) {
  PreconditionSet Left(Each);
  llvm::erase_if(Left, [&](const Precondition &One) {
    return One.Holds && (One.Holds.isTrue() || One.Holds.isFalse() ||
                         ordersExtents(K, One.Holds, Race) || Host.breaks(One, Race.Complete));
  });
  return Left;
}

/// Those that need no guess.
PreconditionSet Preconditions::basics(const Candidate &Race) {
  PreconditionSet Found;
  for (const Expr Size : openSizes(Q, Race.Collision))
    Found.push_back({ge(Size, 1)});
  for (const Parameter &Each : K.Parameters)
    if (Each.Subtracted > 1 && isInput(Each.Value) && mentions(Race.Collision, Each.Value))
      Found.push_back({ge(Each.Value, Each.Subtracted)});
  for (const Event &Each : Race.Events)
    if (const Expr Fits = Each.as<Access>().SizesFit)
      for (const Expr Part : conjuncts(Fits))
        addNew(Found, Precondition{Part});
  // With a stride of 0, all threads would load the same index.
  walk(Race.Events[1].as<Access>().At.Offset, [&](Expr Part) {
    if (const Unknown *Is = K.unknown(Part); Is && Is->Is == Unknown::Role::Input)
      for (const Summand &Term : Polynomial(unwrapped(Part.operands().back())).Terms)
        for (const Expr Factor : factors(Term.Monomial))
          if (Term.Monomial.has(Varying) && isInput(Factor))
            addNew(Found, Precondition{ge(Factor, 1)});
    return Part.has(NotFollowed);
  });
  if (const Access &Racy = Race.Events[1].as<Access>(); Racy.At.In->Where == Space::Global)
    for (const Expr Count : stridesInElements(unwrapped(Racy.At.Offset))) {
      const Expr Bytes = Count.operand(0);
      const Int Unit = Count.operand(1).value();
      Found.push_back({eq0(mod(Bytes, Unit)), Bytes, Unit});
    }
  for (const Expr Single : unreadAxes(K))
    Found.push_back({Single});
  Found.append(indexConditions(Q, Race));
  return allowed(Race, Found);
}

Preconditions::Choices Preconditions::choices(const Candidate &Race) {
  const Access &A = Race.Events[0].as<Access>(), &B = Race.Events[1].as<Access>();
  const Strides &Own = strides(A), &Other = strides(B);
  llvm::SmallVector<PreconditionSet, 4> Orders;
  const auto Add = [&](llvm::ArrayRef<StrideChain> Mine, llvm::ArrayRef<StrideChain> Theirs) {
    for (size_t I = 0; I < (Mine.empty() ? Theirs : Mine).size(); ++I) {
      PreconditionSet Chain;
      for (const llvm::ArrayRef<StrideChain> Side : {Mine, Theirs})
        for (const Expr Wide : I < Side.size() ? Side[I] : StrideChain())
          if (const std::optional<ContentsFact> Rows = asRowCount(K, Wide))
            addNew(Chain, Precondition{.Contents = Rows});
          else if (llvm::none_of(Chain, [&](const Precondition &Old) {
                     return Old.Holds && entails(Old.Holds, Wide);
                   }))
            Chain.push_back({Wide});
      Orders.push_back(allowed(Race, Chain));
    }
  };
  const Expr Apart = unwrapped(A.At.Offset - B.At.Offset);
  const bool InTwoPlanes = !Apart.has(Varying) && !Apart.isConst();
  Add(Own.Chains, Other.Chains);
  if (InTwoPlanes || Orders.empty()) {
    const size_t Plain = Orders.size();
    Add(Own.WithPlanes, Other.WithPlanes);
    // Two parts are more often the halves of a row, which the first chains cover.
    if (Own.Planes > 2)
      std::ranges::rotate(Orders, Orders.begin() + Plain);
  }
  if (Orders.empty())
    Orders.emplace_back();

  Choices Made{.Ordinary = basics(Race)};
  const auto With = [&](llvm::ArrayRef<Precondition> More) -> PreconditionSet & {
    addNew(Made.Sets.emplace_back(Made.Ordinary), More);
    // What cannot be stated still binds a witness.
    llvm::erase_if(Made.Sets.back(), [&](const Precondition &Each) {
      return Each.Holds && !canBeStated(K, Each.Holds);
    });
    return Made.Sets.back();
  };
  // Where the order of the axes is open, a condition that fixes it would fail the caller's tensor.
  if (Own.Layout && Own.Layout == Other.Layout && !InTwoPlanes &&
      llvm::all_of(llvm::zip(Orders, Own.Chains), [](const auto &Each) {
        return std::get<0>(Each).size() >= std::get<1>(Each).size();
      }))
    With(Precondition{.Layout = Own.Layout});
  Made.Likeliest = Made.Sets.size();
  for (const PreconditionSet &Each : Orders)
    With(Each);
  for (const PreconditionSet &Each : multiples(Q, Race))
    if (const PreconditionSet Round = allowed(Race, Each); !Round.empty()) {
      addNew(With(Orders.front()), Round);
      if (Round.front().Unit != 0 && Round.front().Unit <= K.Shape.Machine.WarpSize)
        Made.Round = Round;
    }
  addNew(Made.Ordinary, Orders.front());
  return Made;
}

/// What a condition adds to a formula on the race's two events.
Expr Preconditions::meaning(const Precondition &Each, const Candidate &Race, Expr Formula) const {
  const Event &A = Race.Events[0], &B = Race.Events[1];
  if (Each.Layout)
    return ofPair(*Each.Layout, A, B);
  if (Each.Contents)
    return contentsIn(K, *Each.Contents, Formula) & ofPair(K, *Each.Contents, A, B);
  return A(Each.Holds) & B(Each.Holds);
}

Expr Preconditions::quotientOf(Expr Size, Int Unit) const {
  Expr &Known = Quotients[{Size.id(), Unit}];
  if (!Known) {
    Symbol Part = Size.symbol();
    Part.Bounds = {-euclidDiv(-Part.Bounds.Lo, Unit), euclidDiv(Part.Bounds.Hi, Unit)};
    Known = Part.Bounds.empty() ? div(Size, Unit) : Q.C.variable(std::move(Part));
  }
  return Known;
}

Expr Preconditions::under(Expr Formula, const Candidate &Race,
                          llvm::ArrayRef<Precondition> More) const {
  const Expr Plain = Formula;
  for (const Precondition &Each : llvm::concat<const Precondition>(Needed, More))
    Formula &= meaning(Each, Race, Plain);
  // With `n` as `4 * m`, a division of `i * n` by 4 comes out.
  Substitution Whole;
  llvm::SmallDenseMap<Expr, Int, 4> Units;
  for (const Precondition &Each : llvm::concat<const Precondition>(Needed, More))
    if (Each.Unit != 0)
      Units[Each.Round] = std::max(Units.lookup(Each.Round), Each.Unit);
  for (const Expr Size : Units.empty() ? llvm::SmallVector<Expr, 8>() : variablesIn(Formula))
    if (const Int Unit = Units.lookup(Size))
      Whole.set(Size, quotientOf(Size, Unit) * Unit);
  return Whole(Formula);
}

bool Preconditions::alreadyRemove(const Candidate &Race, Expr Reached, Effort Most) {
  return !Needed.empty() && outcome(Race, {}, Most) == Answer::Unsatisfiable &&
         leavesBoth(Race, Reached, {});
}

/// Most conditions need nothing of the launch, which would only slow their proofs down.
Answer Preconditions::outcome(const Candidate &Race, llvm::ArrayRef<Precondition> More,
                              Effort Most) {
  const bool Thorough = Most == Effort::Full;
  Answer Result = Answer::Unknown;
  const Expr Stated = Q.stated(Race.Collision, Race.Events);
  for (const Expr Known : {Stated, Thorough ? Race.Complete : Stated & Q.launchFactsOn(Stated)}) {
    const Expr Rest = under(Known, Race, More);
    if (Thorough)
      Result = Q.Solver.check(Rest);
    if (Thorough ? Result == Answer::Unsatisfiable : Q.Solver.refutes(Rest, Most))
      return Answer::Unsatisfiable;
    // More facts seldom help a long search that has failed.
    Most = Effort::Brief;
  }
  return Result;
}

/// With the proof that the race is gone, this shows an innocent run.
bool Preconditions::leavesBoth(const Candidate &Race, Expr Reached,
                               llvm::ArrayRef<Precondition> More) {
  Expr Both = Reached;
  for (const Precondition &Each : llvm::concat<const Precondition>(Needed, More))
    if (Each.Holds)
      Both &= meaning(Each, Race, Reached);
    else if (Each.Contents)
      Both &= contentsIn(K, *Each.Contents, Reached);
  return Q.Solver.check(Q.complete(Both, Race.Events)) != Answer::Unsatisfiable;
}

void Preconditions::keep(PreconditionSet Chosen, const Candidate &Race) {
  for (Precondition &Each : Chosen) {
    Each.Site = Race.Events[0].step().Site;
    Each.Averts = Race.Kind;
    if (Each.Contents &&
        (Each.Contents->Says == ContentsFact::Kind::Sorted || Each.Contents->Lengths) &&
        Each.Contents->Of.Fits)
      Q.Assumed.insert(Assumption::OffsetsFit);
  }
  addNew(Needed, Chosen);
}

void Preconditions::cutDown(const Candidate &Race, PreconditionSet &Chosen) {
  for (size_t I = Chosen.size(); I-- > 0;) {
    PreconditionSet Fewer = Chosen;
    Fewer.erase(Fewer.begin() + I);
    if (outcome(Race, Fewer, Effort::Brief) == Answer::Unsatisfiable)
      Chosen = std::move(Fewer);
  }
}

bool Preconditions::keepIfEnough(const Candidate &Fault, Expr Reached, PreconditionSet Tried) {
  if (Tried.empty() || outcome(Fault, Tried, Effort::WithoutZ3) != Answer::Unsatisfiable)
    return false;
  cutDown(Fault, Tried);
  if (!leavesBoth(Fault, Reached, Tried))
    return false;
  keep(std::move(Tried), Fault);
  return true;
}

bool Preconditions::infer(Candidate &Race, Expr Reached) {
  Choices Tried = choices(Race);
  bool IsTooStrong = false;
  for (auto [Rank, Chosen] : llvm::enumerate(Tried.Sets)) {
    const bool Likeliest = Rank == Tried.Likeliest;
    if (Rank > Tried.Likeliest && Q.C.Budgets.exceeds(WrongGuesses, budget::WrongConditions))
      break;
    if (Chosen.empty())
      continue;
    const uint64_t Start = Q.C.work() + Q.Solver.work();
    if (const Answer Result = outcome(Race, Chosen,
                                      Likeliest                ? Effort::Full
                                      : Rank < Tried.Likeliest ? Effort::WithoutZ3
                                                               : Effort::Brief);
        Result != Answer::Unsatisfiable) {
      WrongGuesses += Likeliest ? 0 : Q.C.work() + Q.Solver.work() - Start;
      Race.Undecided |= Likeliest && Result == Answer::Unknown;
      continue;
    }
    cutDown(Race, Chosen);
    if (leavesBoth(Race, Reached, Chosen)) {
      keep(std::move(Chosen), Race);
      return true;
    }
    IsTooStrong |= Likeliest;
  }
  Race.NeedsContents = contentsForScatter(K, Race);
  if (!Tried.Round.empty() && leavesBoth(Race, Reached, Tried.Round))
    addNew(Tried.Ordinary, Tried.Round);
  // What leaves the accesses to one thread excuses nothing, and so does not bind a witness either.
  for (const Precondition &Each : llvm::concat<const Precondition>(Needed, Tried.Ordinary)) {
    const Expr Holds = meaning(Each, Race, Race.Complete);
    if (IsTooStrong)
      Race.Preferred.push_back(Holds);
    else
      Race.Ordinary.push_back(Holds);
    Race.NeedsOwnThreads |= !IsTooStrong && Holds.has(NotFollowed | Varying);
  }
  if (!IsTooStrong)
    Race.Ordinary.push_back(inOneRow(K, Race));
  return false;
}

PreconditionSet Preconditions::simplest() {
  PreconditionSet Kept = Needed;
  // A query leaves out the long facts of the launch, which may prove a condition.
  llvm::erase_if(Kept, [&](const Precondition &Each) {
    return Each.Holds && !Q.launchFactsOn(Each.Holds).isTrue() &&
           Q.Solver.check(Q.allLaunchFacts() & K.Shape.Legal & ~Each.Holds) ==
               Answer::Unsatisfiable;
  });
  for (size_t I = Kept.size(); I-- > 0;) {
    Expr Others = Q.C.truth(true);
    for (const Precondition &Each : Kept)
      if (Each.Holds && &Each != &Kept[I])
        Others &= Each.Holds;
    const bool HasMultiple = Kept[I].Unit != 0 && llvm::any_of(Kept, [&](const Precondition &Each) {
                               return Each.Round == Kept[I].Round && Each.Unit > Kept[I].Unit &&
                                      Each.Unit % Kept[I].Unit == 0;
                             });
    // The solver needs to be told that a size is positive, even where that follows.
    const Expr Own = Kept[I].Holds;
    if (HasMultiple || (Own && (entails(Others, Own) ||
                                (variablesIn(Own).size() > 1 && Q.Solver.refutes(Others & ~Own)))))
      Kept.erase(Kept.begin() + I);
  }
  return Kept;
}

} // namespace gpurace::analysis
