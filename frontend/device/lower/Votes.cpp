// Sets of lanes, from a ballot, a match or `__activemask`. Each is an unknown, with what code that
// hands out slots relies on: its first lane belongs to it, and its lanes have distinct ranks.
#include "frontend/device/lower/Lowering.h"

namespace gpurace::frontend {
using namespace ir;
using llvm::dyn_cast;
using vocabulary::Op;
using vocabulary::opOf;

Substitution Lowering::inThread(Expr Rank) const {
  Substitution There;
  for (const auto [Own, Other] : llvm::zip(Out.Shape.ThreadIdx, Out.Shape.threadOfRank(Rank)))
    There.set(Own, Other);
  return There;
}

Number Lowering::vote(const llvm::CallInst &Call, Frame &F) {
  if (!trusts(Call))
    return fresh(Call, "the result of this vote", F);
  llvm::SmallVector<Expr, 6> Operands =
      instance(F, {Out.Shape.warp(), signedValue(Call.getArgOperand(0), F)});
  Range Bounds = opOf(Call) == Op::WarpReduce ? Range::ofSigned(32) : Range::ofUnsigned(32);
  if (opOf(Call) == Op::Match) {
    Operands.push_back(signedValue(Call.getArgOperand(1), F));
    Bounds.Lo = 1;
  }
  const Expr Result = unknown(Call, "the result of this vote", Bounds, Operands);
  if (opOf(Call) == Op::Ballot)
    explainLater(Result, F, [=, this, &Call, &F](Unknown &Value) {
      Value.Vote = value(Call.getArgOperand(1), F).Value;
      Value.Holds = implies(belongs(Call, F), ge(Result, 1));
    });
  else if (opOf(Call) == Op::Match)
    explainLater(Result, F, [this, &Call, &F](Unknown &Value) { Value.Joins = guardOf(Call, F); });
  return {Result, 32};
}

Number Lowering::countAtBarrier(const llvm::CallInst &Call, Frame &F) {
  const Expr Count =
      unknown(Call, "the count at this barrier", {0, Nvptx.Limits.BlockThreads}, instance(F));
  explainLater(Count, F, [=, this, &Call, &F](Unknown &Value) {
    const Expr Counted = guardOf(Call, F) & value(Call.getArgOperand(2), F).Value;
    const Expr Size = Out.Shape.blockSize();
    const Expr One =
        unknown(Call, "the count at this barrier", {0, Size.range().Hi - 1}, instance(F));
    Value.Holds = ite(ge(Count, 1),
                      implies(guardOf(Call, F), lt(One, Size) & inThread(One)(Counted)), ~Counted);
  });
  return signedNumber(Count, 32);
}

// Lanes can run together in different iterations, so a group has a name that is not tied to one.
Number Lowering::activeLanes(const llvm::CallInst &Call, Frame &F) {
  const Expr Group = fresh(Call, "which lanes run together", F).Value;
  const Expr Set = unknown(Call, "which lanes run together", {1, power2(Nvptx.WarpSize) - 1},
                           instance(Frames.front(), {Out.Shape.warp(), Group}));
  explainLater(Set, F, [this, &Call, &F](Unknown &Value) { Value.Joins = guardOf(Call, F); });
  return {Set, 32};
}

/// The call that gives a set of lanes, if the value is one from this very iteration.
const llvm::CallInst *Lowering::laneSet(const llvm::Value *V, Frame &F) {
  // A cooperative group's mask has been through memory, so its value tells more than its operands.
  const Expr Set = value(V, F).Value;
  const Unknown *Is = Out.unknown(Set);
  if (!Is)
    return nullptr;
  V = &Shared->Ids.instruction(Is->Site);
  const std::optional<Op> Operation = opOf(*V);
  if (Operation != Op::Ballot && Operation != Op::Match && Operation != Op::ActiveMask)
    return nullptr;
  const auto *Call = llvm::cast<llvm::CallInst>(V);
  if (Control.loopOf(Call->getParent()) != F.Source || value(Call, F).Value != Set)
    return nullptr;
  return Operation == Op::ActiveMask || trusts(*Call) ? Call : nullptr;
}

/// That the thread is in the set which it gets.
Expr Lowering::belongs(const llvm::CallInst &Lanes, Frame &F) {
  const Expr Reached = guardOf(Lanes, F);
  return opOf(Lanes) == Op::Ballot ? Reached & value(Lanes.getArgOperand(1), F).Value : Reached;
}

/// An unknown on which all lanes of a set agree.
Expr Lowering::partOf(const llvm::CallInst &Lanes, Frame &F, unsigned Part, Range Bounds) {
  const llvm::ArrayRef<Expr> Operands = value(&Lanes, F).Value.operands();
  const Symbol *&Function = Functions[{&Lanes, &F, nullptr, Part}];
  if (!Function)
    Function = &unknown(Lanes, "the first of these lanes", Bounds, Operands).symbol();
  return C.apply(*Function, Operands);
}

/// Moves to the first lane of a set, at the time when it got that set.
Substitution Lowering::inFirstLane(const llvm::CallInst &Lanes, Frame &F) {
  Substitution There =
      inThread(Out.Shape.warp() * Nvptx.WarpSize + partOf(Lanes, F, 0, {0, Nvptx.WarpSize - 1}));
  unsigned Part = 0;
  if (opOf(Lanes) == Op::ActiveMask)
    for (const Frame *Around = &F; Around->Source; Around = Around->Parent)
      There.set(Around->Counter, partOf(Lanes, F, ++Part, Around->Counter.range()));
  return There;
}

Expr Lowering::firstLane(const llvm::CallInst &Lanes, Frame &F) {
  const Expr Set = value(&Lanes, F).Value, First = partOf(Lanes, F, 0, {0, Nvptx.WarpSize - 1});
  explainLater(First, F, [=, this, &Lanes, &F](Unknown &Value) {
    Substitution There = inFirstLane(Lanes, F);
    const Expr Reached = guardOf(Lanes, F), Key = Set.operands().back();
    Expr Member = There(belongs(Lanes, F));
    if (opOf(Lanes) != Op::Ballot)
      Member &= eq(There(Key), Key);
    // Active lanes can come from another iteration.
    if (opOf(Lanes) != Op::ActiveMask && F.Source &&
        signedValue(Lanes.getArgOperand(0), F).has(NotFollowed) &&
        llvm::any_of(Out.Unknowns, [&](const auto &Each) {
          return opOf(Shared->Ids.instruction(Each.second.Site)) == Op::ActiveMask &&
                 mentions(Set, Each.second.Pattern);
        }))
      return;
    // A lane can take part in a vote from another call.
    if (opOf(Lanes) != Op::ActiveMask)
      Member |= ~There(Reached);
    Value.Holds = implies(Reached & ge(Set, 1), There(Out.Shape.Legal) & Member);
  });
  return ite(ge(Set, 1), First, C.constant(Nvptx.WarpSize));
}

/// Lanes that ran together and have met no branch since are all at the shuffle that names them.
std::optional<Number> Lowering::fromFirstActive(const llvm::CallInst &Shuffle, Frame &F) {
  const llvm::CallInst *Lanes = laneSet(Shuffle.getArgOperand(0), F);
  if (!Lanes || opOf(*Lanes) != Op::ActiveMask || F.InProbe ||
      guardOf(Shuffle, F) != guardOf(*Lanes, F) ||
      signedValue(Shuffle.getArgOperand(2), F) != firstLane(*Lanes, F))
    return std::nullopt;
  Number Passed = value(Shuffle.getArgOperand(1), F);
  Substitution There = inFirstLane(*Lanes, F);
  const Expr Group = value(Lanes, F).Value.operands().back();
  Passed.Value = substitute(There(Passed.Value), There(Group), Group);
  return Passed;
}

/// `__popc(lanes & lanemask_lt)`, which gives each lane of a set a slot of its own.
std::optional<Number> Lowering::ballotPrefix(const llvm::CallInst &Count, Frame &F) {
  const auto *Masked = dyn_cast<llvm::BinaryOperator>(Count.getArgOperand(0));
  if (!Masked || Masked->getOpcode() != llvm::Instruction::And)
    return std::nullopt;
  const Expr Lane = Out.Shape.lane();
  for (const unsigned Side : {0, 1}) {
    const llvm::CallInst *Lanes = laneSet(Masked->getOperand(Side), F);
    if (!Lanes ||
        value(Masked->getOperand(1 - Side), F).Value != shifted(C.constant(1), Lane, 31) - 1)
      continue;
    const Expr Set = value(Lanes, F).Value;
    llvm::SmallVector<Expr, 6> Operands(Set.operands());
    Operands.push_back(Lane);
    // A cooperative group counts anew for each call of `thread_rank`.
    const Symbol *&Function = Functions[{Lanes, &F, Lanes, 0}];
    if (Function)
      return signedNumber(C.apply(*Function, Operands), 32);
    const Expr Below = unknown(Count, "this count of votes", {0, Nvptx.WarpSize - 1}, Operands);
    Function = &Below.symbol();
    explainLater(Below, F, [=, this, &F](Unknown &Value) mutable {
      Value.Next = Below + toInteger(belongs(*Lanes, F));
      Value.Along = Operands.size() - 1;
      Value.Holds = le(Below, Lane) & le(Value.Next, popcount(Set));
      if (!Functions.contains({Lanes, &F, nullptr, 0}))
        return;
      Operands.back() = partOf(*Lanes, F, 0, {0, Nvptx.WarpSize - 1});
      Value.Holds &= eq0(C.apply(Below.symbol(), Operands));
    });
    return signedNumber(Below, 32);
  }
  return std::nullopt;
}

} // namespace gpurace::frontend
