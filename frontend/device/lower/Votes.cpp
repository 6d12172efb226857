// Votes, and the sets of lanes that they give.
#include "frontend/device/lower/Collectives.h"
#include "ir/Polynomial.h"

namespace gpurace::frontend {
using namespace ir;
using llvm::dyn_cast;
using vocabulary::Op;
using vocabulary::opOf;

bool CollectiveValues::follow(const llvm::CallInst &Collective) {
  if (Info.Options.Distrusted.contains(Info.Ids.idOf(Collective)))
    return false;
  Values.markNeeded(Collective);
  return true;
}

// With whole warps, a lane has the same part in each of them.
Expr CollectiveValues::warpUnlessAlike(const llvm::Instruction &Call,
                                       llvm::ArrayRef<const llvm::Value *> Inputs, const Frame &F) {
  if (F.Auxiliary || !Guards.isSettled(F) || Shape.warp().isConst() ||
      knownMultiple(Shape.blockSize()) % Info.Machine.WarpSize != 0)
    return Shape.warp();
  Substitution InFirstWarp = inThread(Shape, Shape.threadOfRank(Shape.lane()));
  const auto IsAlike = [&](Expr Value) { return InFirstWarp(Value) == Value; };
  const bool Alike =
      IsAlike(Guards.reaches(F, Call)) && llvm::all_of(Inputs, [&](const llvm::Value *Input) {
        return IsAlike(Values.get(Input, F).Value);
      });
  return Alike ? Info.C.constant(0) : Shape.warp();
}

Number CollectiveValues::vote(const llvm::CallInst &Call, const Frame &F) {
  if (!follow(Call))
    return Unknowns.fresh(Call, "the result of this vote", F);
  const llvm::Value *Mask = Call.getArgOperand(0), *Given = Call.getArgOperand(Call.arg_size() - 1);
  Operands Arguments =
      Unknowns.perBlock(F, {warpUnlessAlike(Call, {Mask, Given}, F), Values.asSigned(Mask, F)});
  Range Bounds =
      opOf(Call) == Op::WarpReduce ? boundsOf(&Call) : Range::ofUnsigned(Info.Machine.WarpSize);
  if (opOf(Call) == Op::Match) {
    Arguments.push_back(Values.asSigned(Call.getArgOperand(1), F));
    Bounds.Lo = 1;
  }
  const Expr Result = Unknowns.create(Call, "the result of this vote", Bounds, Arguments);
  if (opOf(Call) == Op::Ballot)
    Unknowns.constrainLater(Result, F, [=, this, &Call, &F](Unknown &Value) {
      Value.Vote = Values.get(Call.getArgOperand(1), F).Value;
      Value.Holds = implies(belongs(Call, F), ge(Result, 1));
    });
  else if (opOf(Call) == Op::Match)
    Unknowns.constrainLater(
        Result, F, [this, &Call, &F](Unknown &Value) { Value.Joins = Guards.reaches(F, Call); });
  return {Result, widthOf(&Call)};
}

// PTX does not say which lane it is, but that it is always the same for one mask.
Number CollectiveValues::elect(const llvm::CallInst &Call, const Frame &F) {
  const Range Lanes{0, Info.Machine.WarpSize - 1};
  if (!follow(Call))
    return Unknowns.fresh(Call, "the lane that is elected here", F);
  const Expr Mask = Values.asUnsigned(Call.getArgOperand(0), F);
  if (!Mask.isConst(Info.Machine.fullMask()) ||
      knownMultiple(Shape.blockSize()) % Info.Machine.WarpSize != 0)
    return signedNumber(Unknowns.create(Call, "the lane that is elected here", Lanes,
                                        Unknowns.perBlock(F, {Shape.warp(), Mask})),
                        widthOf(&Call));
  if (!Elected)
    Elected = Info.C.variable({"elected", Lanes});
  return signedNumber(Elected, widthOf(&Call));
}

Number CollectiveValues::countAtBarrier(const llvm::CallInst &Call, const Frame &F) {
  const Expr Count = Unknowns.create(Call, "the count at this barrier",
                                     {0, Info.Machine.Limits.BlockThreads}, Unknowns.perBlock(F));
  Unknowns.constrainLater(Count, F, [=, this, &Call, &F](Unknown &Value) {
    const Expr Counted = Guards.reaches(F, Call) & Values.get(Call.getArgOperand(2), F).Value;
    const Expr Size = Shape.blockSize();
    const Expr One = Unknowns.create(Call, "the count at this barrier", {0, Size.range().Hi - 1},
                                     Unknowns.perBlock(F));
    Value.Holds = ite(ge(Count, 1),
                      implies(Guards.reaches(F, Call),
                              lt(One, Size) & inThread(Shape, Shape.threadOfRank(One))(Counted)),
                      ~Counted);
  });
  return signedNumber(Count, widthOf(&Call));
}

// Lanes that run together may be in different iterations. So the set is no function of the
// counters, but of an unknown `Group` that each lane has in each iteration.
Number CollectiveValues::activeMask(const llvm::CallInst &Call, const Frame &F) {
  const Expr Group = Unknowns.fresh(Call, "which lanes run together", F).Value;
  const Expr Set = Unknowns.create(Call, "which lanes run together", {1, Info.Machine.fullMask()},
                                   Unknowns.perBlock(Frame(), {Shape.warp(), Group}));
  Unknowns.constrainLater(
      Set, F, [this, &Call, &F](Unknown &Value) { Value.Joins = Guards.reaches(F, Call); });
  return {Set, widthOf(&Call)};
}

const llvm::CallInst *CollectiveValues::laneSet(const llvm::Value *V, const Frame &F) {
  // A cooperative group's mask has been through memory, so only its value leads to the call.
  const Expr Set = Values.get(V, F).Value;
  const Unknown *Is = Lowered.unknown(Set);
  if (!Is)
    return nullptr;
  V = &Info.Ids.instruction(Is->Site);
  const std::optional<Op> Operation = opOf(*V);
  if (Operation != Op::Ballot && Operation != Op::Match && Operation != Op::ActiveMask)
    return nullptr;
  const auto *Call = llvm::cast<llvm::CallInst>(V);
  if (Info.Control.loopOf(Call->getParent()) != F.Source || Values.get(Call, F).Value != Set)
    return nullptr;
  return Operation == Op::ActiveMask || follow(*Call) ? Call : nullptr;
}

bool CollectiveValues::isConverged(const llvm::CallInst &Call, const Frame &F) {
  const llvm::CallInst *Lanes = laneSet(Call.getArgOperand(0), F);
  return Lanes && opOf(*Lanes) == Op::ActiveMask &&
         Guards.reaches(F, *Lanes) == Guards.reaches(F, Call);
}

/// Whether the thread's own lane is in the set that it gets.
Expr CollectiveValues::belongs(const llvm::CallInst &Lanes, const Frame &F) {
  const Expr Reached = Guards.reaches(F, Lanes);
  return opOf(Lanes) == Op::Ballot ? Reached & Values.get(Lanes.getArgOperand(1), F).Value
                                   : Reached;
}

/// The number of the set's first lane, or with `Loop`, that lane's counter. The whole set agrees.
Expr CollectiveValues::ofFirstLane(const llvm::CallInst &Lanes, const Frame &F, const Frame *Loop) {
  const llvm::ArrayRef<Expr> Arguments = Values.get(&Lanes, F).Value.operands();
  const Range Bounds = Loop ? Loop->Counter.range() : Range{0, Info.Machine.WarpSize - 1};
  const Symbol *&Function = FirstLanes[{&Lanes, &F, Loop}];
  if (!Function)
    Function = &Unknowns.create(Lanes, "the first of these lanes", Bounds, Arguments).symbol();
  return Info.C.apply(*Function, Arguments);
}

Substitution CollectiveValues::inFirstLane(const llvm::CallInst &Lanes, const Frame &F) {
  const Expr Rank = Shape.warp() * Info.Machine.WarpSize + ofFirstLane(Lanes, F);
  Substitution There = inThread(Shape, Shape.threadOfRank(Rank));
  if (opOf(Lanes) == Op::ActiveMask)
    for (const Frame *Around = &F; Around->Source; Around = Around->Parent)
      There.set(Around->Counter, ofFirstLane(Lanes, F, Around));
  return There;
}

Expr CollectiveValues::firstLane(const llvm::CallInst &Lanes, const Frame &F) {
  const Expr Set = Values.get(&Lanes, F).Value, First = ofFirstLane(Lanes, F);
  Unknowns.constrainLater(First, F, [=, this, &Lanes, &F](Unknown &Value) {
    Substitution There = inFirstLane(Lanes, F);
    const Expr Reached = Guards.reaches(F, Lanes), Key = Set.operands().back();
    Expr Member = There(belongs(Lanes, F));
    if (opOf(Lanes) != Op::Ballot)
      Member &= eq(There(Key), Key);
    // With a mask from `__activemask`, the first lane may be in another iteration.
    if (opOf(Lanes) != Op::ActiveMask && F.Source &&
        Values.asSigned(Lanes.getArgOperand(0), F).has(NotFollowed) &&
        llvm::any_of(Lowered.Unknowns, [&](const auto &Each) {
          return opOf(Info.Ids.instruction(Each.second.Site)) == Op::ActiveMask &&
                 mentions(Set, Each.second.Pattern);
        }))
      return;
    // A lane can take part in a vote from another call.
    if (opOf(Lanes) != Op::ActiveMask)
      Member |= ~There(Reached);
    Value.Holds = implies(Reached & ge(Set, 1), There(Shape.Legal) & Member);
  });
  return ite(ge(Set, 1), First, Info.C.constant(Info.Machine.WarpSize));
}

std::optional<Number> CollectiveValues::lanesBelow(const llvm::CallInst &Count, const Frame &F) {
  const auto *Masked = dyn_cast<llvm::BinaryOperator>(Count.getArgOperand(0));
  if (!Masked || Masked->getOpcode() != llvm::Instruction::And)
    return std::nullopt;
  const Expr Lane = Shape.lane();
  for (const unsigned Side : {0, 1}) {
    const llvm::CallInst *Lanes = laneSet(Masked->getOperand(Side), F);
    if (!Lanes || Values.get(Masked->getOperand(1 - Side), F).Value !=
                      shifted(Info.C.constant(1), Lane, Info.Machine.WarpSize - 1) - 1)
      continue;
    const Expr Set = Values.get(Lanes, F).Value;
    Operands Arguments(Set.operands());
    Arguments.push_back(Lane);
    // A cooperative group counts anew for each call of `thread_rank`.
    const Symbol *&Function = Counts[{Lanes, &F}];
    if (Function)
      return signedNumber(Info.C.apply(*Function, Arguments), widthOf(&Count));
    const Expr Below =
        Unknowns.create(Count, "this count of votes", {0, Info.Machine.WarpSize - 1}, Arguments);
    Function = &Below.symbol();
    Unknowns.constrainLater(Below, F, [=, this, &F](Unknown &Value) mutable {
      Value.Next = Below + toInteger(belongs(*Lanes, F));
      Value.Along = Arguments.size() - 1;
      Value.Holds = le(Below, Lane) & le(Value.Next, popcount(Set));
      if (!FirstLanes.contains({Lanes, &F, nullptr}))
        return;
      Arguments.back() = ofFirstLane(*Lanes, F);
      Value.Holds &= eq0(Info.C.apply(Below.symbol(), Arguments));
    });
    return signedNumber(Below, widthOf(&Count));
  }
  return std::nullopt;
}

} // namespace gpurace::frontend
