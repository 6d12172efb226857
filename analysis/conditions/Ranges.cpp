#include "analysis/conditions/Ranges.h"

#include "analysis/Contents.h"
#include "analysis/conditions/Extents.h"
#include "analysis/conditions/Multiples.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using solver::Effort;

namespace {

/// The outermost values that come from data, as opposed to those that a loop carries.
llvm::SmallVector<Expr, 4> dataIn(const Kernel &K, Expr Value) {
  llvm::SmallVector<Expr, 4> Found;
  walk(Value, [&](Expr Part) {
    const Unknown *Is = K.unknown(Part);
    if (Is && (Is->From || Is->Is == Unknown::Role::AtomicResult || !Part.has(GrowsWithGridOrLoop)))
      Found.push_back(Part);
    return !Is && Part.has(NotFollowed);
  });
  return Found;
}

/// The margin, with the tests that bound the counters in it.
llvm::SmallVector<Expr, 4> withLoopBounds(const Access &At, Expr Margin) {
  llvm::SmallVector<Expr, 4> Parts{Margin};
  for (const Expr Test : conjuncts(At.Guard))
    if (Test.is(ExprKind::Ge0) &&
        llvm::any_of(Polynomial(Test.operand(0)).Terms, [&](const Summand &Term) {
          return Term.Monomial.isVariable() && Term.Monomial.has(VariesByIteration) &&
                 mentions(Margin, Term.Monomial);
        }))
      Parts.push_back(Test);
  return Parts;
}

bool isOpen(Expr Variable) { return isInput(Variable) && Variable.range().Hi > 1; }

bool growsByLaunch(Expr Variable) {
  return Variable.has(GrowsWithSize | GrowsWithGridOrLoop) && !Variable.has(VariesByIteration);
}

} // namespace

Expr usualBlock(const Kernel &K) {
  const Expr Threads = K.Shape.BlockDim[0];
  Expr Usual = Threads.context().truth(!Threads.isVariable());
  for (Int Power = 1; Power <= Threads.range().Hi; Power *= 2)
    Usual |= eq(Threads, Power);
  return Usual;
}

Ranges::Least Ranges::leastOf(const Goal &Wanted, Expr Guard, bool FixesElements) const {
  Least Found;
  const Expr Margin = unwrapped(Wanted.Margin), Known = unwrapped(Guard) & K.Shape.Legal;
  // A largest index is found only along strides that are known to be positive.
  Substitution Positive, Back;
  for (const Expr Size : variablesIn(Margin))
    if (isOpen(Size) && Size.range().Lo < 1) {
      Symbol Twin = Size.symbol();
      Twin.Bounds.Lo = 1;
      const Expr New = Q.C.variable(std::move(Twin));
      Positive.set(Size, New);
      Back.set(New, Size);
    }
  for (const Expr Part :
       FixesElements ? withLoopBounds(Wanted.At, Margin) : llvm::SmallVector<Expr, 4>())
    for (const Expr Element : dataIn(K, Part)) {
      const Unknown &Is = *K.unknown(Element);
      if (!Is.ElementOf)
        continue;
      const auto *Same = llvm::find_if(Found.StandIns, [&](const auto &Each) {
        return K.unknown(Each.first)->From == Is.From &&
               Each.first.operands().drop_back() == Element.operands().drop_back();
      });
      if (Same == Found.StandIns.end())
        Same = &Found.StandIns.emplace_back(
            Element, Q.C.variable({"element", {1, power2(31) - 1}, GrowsWithSize}));
      Positive.set(Element, Same->second);
    }
  if (const Expr Most = Extents(Positive(Known)).largest(Positive(-Margin));
      Most && !Most.has(Varying | NotFollowed))
    Found.Value = Back(-Most);
  return Found;
}

/// `within` for an array of indices, and `bounded` for one of loop bounds.
std::optional<Precondition> Ranges::onElements(const Goal &Wanted) const {
  const Least Found = leastOf(Wanted, Wanted.At.Guard, /*FixesElements=*/true);
  if (!Found.Value || Found.StandIns.size() != 1)
    return std::nullopt;
  const auto [Element, StandIn] = Found.StandIns.front();
  const auto [Slope, Rest] = dividePolynomial(Found.Value, StandIn);
  if (mentions(Rest, StandIn) || mentions(Slope, StandIn) || Slope.isConst(0))
    return std::nullopt;
  const bool IsIndex = mentions(Wanted.Margin, Element),
             Falls = Polynomial(Slope).Constant < 0 ||
                     (!Slope.isConst() && Polynomial(Slope).Terms.front().Coefficient < 0);
  IndexArray Whole = *K.unknown(Element)->ElementOf;
  Whole.At.Offset = {};
  // Only the floor is missing where the margin rises with the index.
  const Expr Most = Falls ? div(Rest, -Slope) : Q.C.constant(power2(31) - 1);
  return Precondition{
      .Contents = ContentsFact{IsIndex ? ContentsFact::Kind::Within : ContentsFact::Kind::Bounded,
                               Whole,
                               {},
                               IsIndex ? Most + 1 : Most}};
}

/// Sizes are positive, and offsets are not negative.
PreconditionSet Ranges::signsOf(const Goal &Wanted) const {
  PreconditionSet Found;
  for (const Expr Input : variablesIn({Wanted.Margin, Wanted.At.Guard}))
    if (const Int Floor = Q.Extents.contains(Input) ? 1 : 0;
        isOpen(Input) && Input.range().Lo < Floor)
      Found.push_back({ge(Input, Floor)});
  return Found;
}

/// Whether the code bounds a loaded index itself, and so expects any.
bool Ranges::isInvited(const Goal &Wanted) const {
  // A mask or a clamp has narrowed values that had the whole range of an `int`.
  if (Wanted.Margin.range().Lo > -power2(24) &&
      llvm::all_of(dataIn(K, Wanted.Margin), [&](Expr Each) {
        return K.unknown(Each)->From && Each.range().Hi >= power2(30);
      }))
    return true;
  const Expr Bounded = leastOf(Wanted, Wanted.At.Guard, false).Value;
  return Bounded && Bounded != leastOf(Wanted, Q.C.truth(true), false).Value &&
         llvm::all_of(dataIn(K, Wanted.Margin),
                      [&](Expr Each) { return mentions(Wanted.At.Guard, Each); });
}

bool Ranges::excuse(const Goal &Wanted, const Candidate &Fault, Expr Reached) {
  if (Inferred.alreadyRemove(Fault, Reached, Effort::WithoutZ3))
    return true;
  const PreconditionSet Signs = signsOf(Wanted);
  const auto Suffices = [&](llvm::ArrayRef<Precondition> More) {
    PreconditionSet Tried = Signs;
    Tried.append(More.begin(), More.end());
    if (Wanted.May != Caps::All)
      Tried = Inferred.allowed(Fault, Tried);
    return Inferred.keepIfEnough(Fault, Reached, std::move(Tried));
  };
  const Expr Floor =
      Wanted.May == Caps::None ? Expr() : leastOf(Wanted, Wanted.At.Guard, false).Value;
  if (Floor && !Floor.isConst() && !isSmallChoice(Floor) ? Suffices(Precondition{ge0(Floor)})
                                                         : Suffices({}))
    return true;
  if (const std::optional<Precondition> Loaded = onElements(Wanted);
      Loaded && (dataIn(K, Wanted.Margin).empty() || !isInvited(Wanted)) && Suffices(*Loaded))
    return true;
  return Wanted.May == Caps::None && llvm::any_of(multiples(Q, Fault), Suffices);
}

/// Whether the fault needs other data than zeros or ones. If not, its witness keeps to those.
bool Ranges::restsOnData(const Goal &Wanted, Candidate &Fault) {
  llvm::SmallVector<Expr, 4> Data;
  for (const Expr Part : withLoopBounds(Wanted.At, Wanted.Margin))
    Data.append(dataIn(K, Part));
  if (Data.empty() || (!dataIn(K, Wanted.Margin).empty() && isInvited(Wanted)))
    return false;
  Expr AllAre;
  for (const Int Plain : {1, 0}) {
    AllAre = Q.C.truth(true);
    for (const Expr Each : Data)
      AllAre &= eq(Each, Plain);
    if (Q.Solver.check(Fault.Complete & allOf(Q.C, Fault.Ordinary) & AllAre) !=
        solver::Answer::Satisfiable)
      return true;
  }
  Fault.Ordinary.push_back(AllAre);
  return false;
}

bool Ranges::isUnnamed(const Goal &Wanted) const {
  return llvm::any_of(
      Unnamed, [&](const Precondition &Old) { return Old.Unnamed->At.In == Wanted.At.At.In; });
}

void Ranges::leaveUnnamed(const Goal &Wanted) {
  if (!isUnnamed(Wanted))
    Unnamed.push_back({.Site = Wanted.At.Site, .Averts = Kind, .Unnamed = &Wanted.At});
}

/// Whether the inputs that a margin rests on are open, and some of their values are safe.
bool Ranges::hasSafeSizes(const Goal &Wanted, Expr Reached) {
  // A mask, as that of `__mul24`, hides the open size from the traits and from the floor.
  const bool IsOpen = llvm::any_of(variablesIn(Wanted.Margin), growsByLaunch);
  if (!IsOpen && !Wanted.Margin.has(GrowsWithSize | GrowsWithGridOrLoop))
    return false;
  const Expr Floor = leastOf(Wanted, Wanted.At.Guard, false).Value;
  return !Floor || (IsOpen && Floor.isConst()) ||
         !Q.impossible(Reached & ge0(Floor), Q.First.at(Wanted.At));
}

std::optional<Candidate> Ranges::check(const Goal &Wanted) {
  // An overflow that rests on data is never more than a condition, so its proof gets little time.
  const bool IsLeftToData = Wanted.May == Caps::All && Wanted.Margin.has(NotFollowed);
  if (IsLeftToData && isUnnamed(Wanted))
    return std::nullopt;
  const Event Here = Q.First.at(Wanted.At);
  Expr Reached = Here.happens() & K.Shape.Legal;
  for (const ContentsFact &Stated : K.Contents)
    if (Stated.Says == ContentsFact::Kind::Within)
      Reached &= ofPair(K, Stated, Here, Here);
  Candidate Fault{
      Kind, {Here, Here}, {Wanted.At.action(), Wanted.At.action()}, Reached & lt(Wanted.Margin, 0)};
  if (Wanted.Only)
    Fault.Collision &= Wanted.Only;
  if (Fault.Collision.isFalse() || !Settled.insert(Fault.Collision).second ||
      Q.Solver.refutes(Fault.Collision, Effort::Brief))
    return std::nullopt;
  Fault.Complete = Q.complete(Fault.Collision, Here);
  if (Q.Solver.refutes(Fault.Complete, IsLeftToData ? Effort::Brief : Effort::WithoutZ3))
    return std::nullopt;
  if (IsLeftToData) {
    leaveUnnamed(Wanted);
    return std::nullopt;
  }
  // A condition that leaves an input no value but zero pins it.
  for (const Expr Input : variablesIn(Wanted.Margin))
    if (!Input.has(Varying | NotFollowed) && Input.range().Hi >= 1)
      Reached &= ge(Input, 1);
  if (excuse(Wanted, Fault, Reached))
    return std::nullopt;
  for (const Precondition &Sign : signsOf(Wanted))
    Fault.Ordinary.push_back(Sign.Holds);
  const bool HasSafeSizes = Wanted.May == Caps::All && hasSafeSizes(Wanted, Reached);
  if (!HasSafeSizes && Q.impossible(Fault.Collision, Here))
    return std::nullopt;
  if (HasSafeSizes || restsOnData(Wanted, Fault)) {
    leaveUnnamed(Wanted);
    return std::nullopt;
  }
  Settled.erase(Fault.Collision);
  Fault.Events.pop_back();
  Fault.NeedsOwnThreads = Fault.Collision.has(NotFollowed);
  return Fault;
}

bool Ranges::leaveToData(const Access &At, Candidate &Fault) {
  const Goal Wanted{At, -At.At.Offset};
  if (!restsOnData(Wanted, Fault))
    return false;
  leaveUnnamed(Wanted);
  return true;
}

PreconditionSet Ranges::conditions() {
  PreconditionSet All = Inferred.simplest();
  All.append(Unnamed);
  return All;
}

} // namespace gpurace::analysis
