// An inner loop that goes on where it stopped, as the one that fills a pipeline does:
//
//     for (compute = 0, fetch = 0; compute < n; ++compute)
//       for (; fetch < n && fetch < compute + Stages; ++fetch)
//
// Its variables are those of one unbroken loop, at the number of iterations that it has made in
// all.
#include "frontend/device/lower/Lowering.h"
#include "ir/Polynomial.h"

#include "llvm/Analysis/CFG.h"

namespace gpurace::frontend {
using namespace ir;
using llvm::dyn_cast;
using llvm::PHINode;

namespace {

const llvm::Value *backValue(const PHINode &Phi, const llvm::Loop &Of) {
  return Phi.getIncomingValueForBlock(Of.getLoopLatch());
}

/// The outer loop's variable that an inner one starts from, if nothing else changes it.
const PHINode *keeperOf(const PHINode &Phi, const llvm::Loop &Inner) {
  const llvm::Loop &Outer = *Inner.getParentLoop();
  const auto *Keeper = dyn_cast<PHINode>(Phi.getIncomingValueForBlock(Inner.getLoopPredecessor()));
  if (!Keeper || Keeper->getParent() != Outer.getHeader())
    return nullptr;
  const llvm::SmallPtrSet<llvm::BasicBlock *, 1> NextIteration{Outer.getHeader()};
  llvm::SmallVector<std::pair<const llvm::Value *, const llvm::BasicBlock *>, 4> Pending{
      {backValue(*Keeper, Outer), Outer.getLoopLatch()}};
  llvm::SmallPtrSet<const PHINode *, 4> Seen;
  while (!Pending.empty()) {
    const auto [Value, From] = Pending.pop_back_val();
    const auto *Merge = dyn_cast<PHINode>(Value);
    if (Merge == Keeper && llvm::isPotentiallyReachable(Inner.getHeader(), From, &NextIteration))
      return nullptr;
    if (Merge == Keeper || Merge == &Phi || (Merge && !Seen.insert(Merge).second))
      continue;
    if (!Merge || !Outer.contains(Merge) || Inner.contains(Merge) ||
        Merge->getParent() == Outer.getHeader())
      return nullptr;
    for (const auto [Incoming, Block] : llvm::zip(Merge->incoming_values(), Merge->blocks()))
      Pending.emplace_back(Incoming.get(), Block);
  }
  return Keeper;
}

/// The first value of `Counter` at which a condition fails. Null unless it is plain to see that a
/// later value of `Outer` never lowers it.
Expr limitOf(Expr Goes, Expr Counter, Expr Outer) {
  const Expr Zero = Counter.context().constant(0);
  Expr Limit, Fixed = Counter.context().truth(true);
  for (const Expr Part : conjuncts(Goes)) {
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

Frame::Resumed Lowering::resumption(const llvm::Loop &Inner, Frame &Outer) {
  if (!Outer.Source || Outer.InProbe)
    return {};
  // What is lowered on the way can lead back here, and then takes the usual form.
  if (const auto [Entry, New] = Outer.Resumes.try_emplace(&Inner); !New)
    return Entry->second;
  const auto Variables = Inner.getHeader()->phis();
  if (Variables.empty() ||
      !llvm::all_of(Variables, [&](const PHINode &Phi) { return keeperOf(Phi, Inner); }))
    return {};
  Frame &Whole = newFrame(Inner, Outer, power2(64));
  Whole.InProbe = Whole.Unbroken = true;
  for (const PHINode &Phi : Variables) {
    value(&Phi, Whole);
    if (mentions(value(backValue(Phi, Inner), *Whole.Probe).Value, Outer.Counter))
      return {};
  }
  // An outer iteration that goes on must have entered the loop, unless none does.
  llvm::SmallVector<Expr, 8> Entry =
      conjuncts(local(Control.nodeOf(Outer.Source, Inner.getHeader()), Outer));
  llvm::erase_if(Entry, [&](Expr Part) { return entails(continues(Outer), Part); });
  const Expr Entered = allOf(C, Entry), Goes = continues(Whole);
  const Expr Limit = limitOf(Entered & Goes, Whole.Counter, Outer.Counter);
  if (!Limit || mentions(Entered, Outer.Counter) || Goes.has(NotFollowed))
    return {};
  const Expr Count =
      ite(le(Outer.Counter, 0), C.constant(0), substitute(Limit, Outer.Counter, Outer.Counter - 1));
  llvm::SmallVector<Expr, 8> Inputs;
  walk(Count, [&](Expr Part) {
    if (Part.isVariable())
      Inputs.push_back(Part);
    return true;
  });
  const Expr Earlier = unknown(Inner.getHeader()->back(), "how often this loop has run",
                               {0, Count.range().Hi}, dependence(Inputs), GrowsWithGridOrLoop);
  explainLater(Earlier, Outer, [=](Unknown &Value) { Value.Holds = eq(Earlier, Count); });
  return Outer.Resumes[&Inner] = {&Whole, Earlier};
}

std::optional<Number> Lowering::resumed(const PHINode &Phi, Frame &F) {
  const auto After = [this](const PHINode &Of, Frame::Resumed Loop, Expr More) {
    std::optional<Number> Value;
    if (Loop.Whole && !value(&Of, *Loop.Whole).Value.has(NotFollowed)) {
      Value = value(&Of, *Loop.Whole);
      Value->Value = substitute(Value->Value, Loop.Whole->Counter, Loop.Earlier + More);
    }
    return Value;
  };
  if (F.InProbe)
    return std::nullopt;
  for (const llvm::Loop *Inner : *F.Source)
    for (const PHINode &Own : Inner->getHeader()->phis())
      if (keeperOf(Own, *Inner) == &Phi)
        return After(Own, resumption(*Inner, F), C.constant(0));
  return After(Phi, resumption(*F.Source, *F.Parent), F.Counter);
}

} // namespace gpurace::frontend
