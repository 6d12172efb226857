#include "frontend/device/lower/Resumed.h"

#include "ir/Polynomial.h"

#include "llvm/Analysis/CFG.h"

namespace gpurace::frontend {
using namespace ir;
using llvm::dyn_cast;
using llvm::PHINode;

namespace {

/// The outer loop's variable that an inner one starts from, if nothing else changes it.
const PHINode *outerPhiOf(const PHINode &Phi, const llvm::Loop &Inner) {
  const llvm::Loop &Outer = *Inner.getParentLoop();
  const auto *OuterPhi =
      dyn_cast<PHINode>(Phi.getIncomingValueForBlock(Inner.getLoopPredecessor()));
  if (!OuterPhi || OuterPhi->getParent() != Outer.getHeader())
    return nullptr;
  const llvm::SmallPtrSet<llvm::BasicBlock *, 1> NextIteration{Outer.getHeader()};
  llvm::SmallVector<std::pair<const llvm::Value *, const llvm::BasicBlock *>, 4> Pending{
      {backValue(*OuterPhi, Outer), Outer.getLoopLatch()}};
  llvm::SmallPtrSet<const PHINode *, 4> Seen;
  while (!Pending.empty()) {
    const auto [Value, From] = Pending.pop_back_val();
    const auto *Merge = dyn_cast<PHINode>(Value);
    if (Merge == OuterPhi && llvm::isPotentiallyReachable(Inner.getHeader(), From, &NextIteration))
      return nullptr;
    if (Merge == OuterPhi || Merge == &Phi || (Merge && !Seen.insert(Merge).second))
      continue;
    if (!Merge || !Outer.contains(Merge) || Inner.contains(Merge) ||
        Merge->getParent() == Outer.getHeader())
      return nullptr;
    for (const auto [Incoming, Block] : llvm::zip(Merge->incoming_values(), Merge->blocks()))
      Pending.emplace_back(Incoming.get(), Block);
  }
  return OuterPhi;
}

/// The first value of `Counter` at which a condition fails. Null unless it is plain to see that a
/// later value of `Outer` never lowers it.
Expr limitOf(Expr Continues, Expr Counter, Expr Outer) {
  const Expr Zero = Counter.context().constant(0);
  Expr Limit, Fixed = Counter.context().truth(true);
  for (const Expr Part : conjuncts(Continues)) {
    if (!mentions(Part, Counter) && !mentions(Part, Outer)) {
      Fixed &= Part;
      continue;
    }
    if (!Part.is(ExprKind::Ge0))
      return {};
    const auto [Slope, Margin] = dividePolynomial(Part.operand(0), Counter);
    const auto [Growth, Rest] = dividePolynomial(Margin, Outer);
    if (!Slope.isConst() || Slope.value() >= 0 || mentions(Margin, Counter) ||
        Growth.range().Lo < 0 || mentions(Growth, Outer) || mentions(Rest, Outer))
      return {};
    const Expr Own = div(Margin, -Slope) + 1;
    Limit = Limit ? minOf(Limit, Own) : Own;
  }
  return Limit ? ite(Fixed, maxOf(Limit, Zero), Zero) : Limit;
}

} // namespace

ResumedLoops::Resumed ResumedLoops::analyse(const llvm::Loop &Inner, const Frame &Outer) {
  if (!Outer.Source || Outer.Auxiliary)
    return {};
  // Lowering a value below can lead back here. The empty entry then treats it as a plain loop.
  if (const auto [Entry, New] = Known.try_emplace({&Outer, &Inner}); !New)
    return Entry->second;
  const auto Variables = Inner.getHeader()->phis();
  if (Variables.empty() ||
      !llvm::all_of(Variables, [&](const PHINode &Phi) { return outerPhiOf(Phi, Inner); }))
    return {};
  const Frame &Whole =
      Frames.emplace_back(Outer.enter(Info, Inner, AnyIterations, Frame::Kind::Cumulative));
  for (const PHINode &Phi : Variables) {
    Values.get(&Phi, Whole);
    if (mentions(Values.get(backValue(Phi, Inner), Carried.probeOf(Whole)).Value, Outer.Counter))
      return {};
  }
  // Either every outer iteration that continues enters the inner loop, or none does.
  llvm::SmallVector<Expr, 8> Entry =
      conjuncts(Guards.fromHeader(Outer, Info.Control.nodeOf(Outer.Source, Inner.getHeader())));
  llvm::erase_if(Entry, [&](Expr Part) { return entails(Guards.continues(Outer), Part); });
  const Expr Entered = allOf(Info.C, Entry), Continues = Guards.continues(Whole);
  const Expr Limit = limitOf(Entered & Continues, Whole.Counter, Outer.Counter);
  if (!Limit || mentions(Entered, Outer.Counter) || Continues.has(NotFollowed))
    return {};
  const Expr Count = ite(le(Outer.Counter, 0), Info.C.constant(0),
                         substitute(Limit, Outer.Counter, Outer.Counter - 1));

  const Expr Earlier =
      Unknowns.create(Inner.getHeader()->back(), "how often this loop has run",
                      {0, Count.range().Hi}, dependence(variablesIn(Count)), GrowsWithGridOrLoop);
  Unknowns.constrainLater(Earlier, Outer,
                          [=](Unknown &Value) { Value.Holds = eq(Earlier, Count); });
  return Known[{&Outer, &Inner}] = {&Whole, Earlier};
}

std::optional<Number> ResumedLoops::valueOf(const PHINode &Phi, const Frame &F) {
  const auto After = [this](const PHINode &Of, Resumed Loop, Expr More) {
    std::optional<Number> Value;
    if (Loop.Cumulative && !Values.get(&Of, *Loop.Cumulative).Value.has(NotFollowed)) {
      Value = Values.get(&Of, *Loop.Cumulative);
      Value->Value = substitute(Value->Value, Loop.Cumulative->Counter, Loop.Earlier + More);
    }
    return Value;
  };
  if (F.Auxiliary)
    return std::nullopt;
  for (const llvm::Loop *Inner : *F.Source)
    for (const PHINode &Own : Inner->getHeader()->phis())
      if (outerPhiOf(Own, *Inner) == &Phi)
        return After(Own, analyse(*Inner, F), Info.C.constant(0));
  return After(Phi, analyse(*F.Source, *F.Parent), F.Counter);
}

} // namespace gpurace::frontend
