// The values of shuffles and votes. Each is right only if the lanes meet at that very call, so one
// that is used becomes a step, at which the analysis checks that they do.
#include "frontend/lower/Lowering.h"

#include "llvm/IR/IntrinsicInst.h"

namespace gpurace::frontend {
using namespace ir;
using llvm::dyn_cast;
using vocabulary::Op;

namespace {

constexpr unsigned MaxShuffledWeight = 120;

bool commutes(const llvm::Instruction &I) {
  const auto *Call = dyn_cast<llvm::CallInst>(&I);
  if (!Call)
    return llvm::isa<llvm::BinaryOperator>(I) && I.isCommutative();
  const llvm::Function *Callee = Call->getCalledFunction();
  return Call->arg_size() == 2 &&
         (I.isCommutative() ||
          (Callee && llvm::is_contained({"__nv_fmaxf", "__nv_fminf", "__nv_fmax", "__nv_fmin"},
                                        Callee->getName())));
}

} // namespace

Sync Lowering::collective(const Step &Here, Frame &F) {
  const llvm::Instruction &I = Shared->Ids.instruction(Here.Site);
  return {Here, Sync::Kind::Collective, unsignedValue(I.getOperand(0), F),
          vocabulary::opOf(I) == Op::Shuffle ? signedValue(I.getOperand(2), F) : Expr()};
}

bool Lowering::trusts(const llvm::CallInst &Collective) {
  const SiteId Site = Shared->Ids.idOf(Collective);
  if (Shared->Options.Distrusted.contains(Site))
    return false;
  if (Finished) {
    const auto Late = llvm::find_if(
        Deferred, [Site](const auto &Each) { return Each.second && Each.first.Site == Site; });
    if (Late == Deferred.end())
      return Needed.contains(&Collective);
    if (!Meet || !Meet(collective(Late->first, *Late->second)))
      return false;
    Late->second = nullptr;
  }
  Needed.insert(&Collective);
  return true;
}

Number Lowering::shuffle(const llvm::CallInst &Call, Frame &F) {
  const Geometry &Shape = Out.Shape;
  if (!trusts(Call))
    return fresh(Call, "the value of this shuffle", F);
  const Expr Source = Shape.warp() * WarpSize + signedValue(Call.getArgOperand(2), F);
  Number Passed = value(Call.getArgOperand(1), F);
  // A placeholder does not show how it varies by thread.
  if (F.InProbe || Passed.Value.weight() + Source.weight() > MaxShuffledWeight)
    return signedNumber(
        unknown(Call, "the value of this shuffle", Range::ofSigned(32), instance(F, Source)), 32);
  Substitution InSource;
  for (const auto [Own, Other] : llvm::zip(Shape.ThreadIdx, Shape.threadOfRank(Source)))
    InSource.set(Own, Other);
  Passed.Value = InSource(Passed.Value);
  return Passed;
}

Number Lowering::vote(const llvm::CallInst &Call, Frame &F) {
  if (!trusts(Call))
    return fresh(Call, "the result of this vote", F);
  const bool Ballot = vocabulary::opOf(Call) == Op::Ballot;
  const Expr Result =
      unknown(Call, "the result of this vote", Ballot ? Range::ofUnsigned(32) : Range::ofSigned(32),
              instance(F, {Out.Shape.warp(), signedValue(Call.getArgOperand(0), F)}));
  if (Ballot)
    explainLater(Result, F, [this, &Call, &F](Unknown &Value) {
      Value.Vote = value(Call.getArgOperand(1), F).Value;
    });
  return {Result, 32};
}

/// The bits of a lane's number that a value does not depend on, after steps of `v + shfl_xor(v)`.
unsigned Lowering::agreeingLanes(const llvm::Value *V, Frame &F) {
  const auto *I = dyn_cast<llvm::Instruction>(stripBitCasts(V));
  if (!I || !commutes(*I) || Control.loopOf(I->getParent()) != F.Source)
    return 0;
  for (const unsigned Side : {0, 1}) {
    const llvm::Value *Own = stripBitCasts(I->getOperand(Side));
    const auto *Call = dyn_cast<llvm::CallInst>(stripBitCasts(I->getOperand(1 - Side)));
    if (!Call || vocabulary::opOf(*Call) != Op::Shuffle ||
        stripBitCasts(Call->getArgOperand(1)) != Own)
      continue;
    const Expr Source = signedValue(Call->getArgOperand(2), F);
    for (unsigned Bit = 1; Bit < WarpSize; Bit *= 2)
      if (Source == bitXor(Out.Shape.lane(), C.constant(Bit)) && trusts(*Call))
        return agreeingLanes(Own, F) | Bit;
  }
  return 0;
}

std::optional<Number> Lowering::butterfly(const llvm::Instruction &I, Frame &F) {
  const unsigned Agreeing = commutes(I) ? agreeingLanes(&I, F) : 0;
  if (Agreeing == 0)
    return std::nullopt;
  const Expr Group = bitAnd(Out.Shape.Rank, C.constant(~Int{Agreeing}));
  return ofType(&I, unknown(I, "this reduction over lanes", boundsOf(&I), instance(F, Group)));
}

/// `__popc(ballot & lanemask_lt)`, which gives each voting lane a slot of its own.
std::optional<Number> Lowering::ballotPrefix(const llvm::CallInst &Count, Frame &F) {
  const auto *Masked = dyn_cast<llvm::BinaryOperator>(Count.getArgOperand(0));
  if (!Masked || Masked->getOpcode() != llvm::Instruction::And)
    return std::nullopt;
  const Expr Lane = Out.Shape.lane();
  for (const unsigned Side : {0, 1}) {
    const auto *Ballot = dyn_cast<llvm::CallInst>(Masked->getOperand(Side));
    if (!Ballot || vocabulary::opOf(*Ballot) != Op::Ballot ||
        Control.loopOf(Ballot->getParent()) != F.Source || !trusts(*Ballot) ||
        value(Masked->getOperand(1 - Side), F).Value != shifted(C.constant(1), Lane, 31) - 1)
      continue;
    const Expr Votes = value(Ballot, F).Value;
    llvm::SmallVector<Expr, 6> Operands(Votes.operands());
    Operands.push_back(Lane);
    const Expr Below = unknown(Count, "this count of votes", {0, WarpSize - 1}, Operands);
    explainLater(Below, F, [=, this, &F](Unknown &Value) {
      const Expr Voted = guardOf(*Ballot, F) & value(Ballot->getArgOperand(1), F).Value;
      Value.Next = Below + toInteger(Voted);
      Value.Along = Operands.size() - 1;
      Value.Holds = le(Below, Lane) & le(Value.Next, popcount(Votes));
    });
    return signedNumber(Below, 32);
  }
  return std::nullopt;
}

} // namespace gpurace::frontend
