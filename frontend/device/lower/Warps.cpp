// The values of shuffles. These and votes are right only if the lanes meet at that very call, so
// one that is used is marked, and the analysis checks that they do.
#include "frontend/device/lower/Lowering.h"

#include "llvm/IR/IntrinsicInst.h"

namespace gpurace::frontend {
using namespace ir;
using llvm::dyn_cast;
using vocabulary::Op;

namespace {

constexpr unsigned MaxShuffledWeight = 120, MaxTabulatedWeight = 20'000;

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

/// Whether the mask of a call is the lanes that ran together earlier, with no branch since.
bool Lowering::staysConverged(const llvm::CallInst &Call, Frame &F) {
  const llvm::CallInst *Lanes = laneSet(Call.getArgOperand(0), F);
  return Lanes && vocabulary::opOf(*Lanes) == Op::ActiveMask &&
         guardOf(*Lanes, F) == guardOf(Call, F);
}

Sync Lowering::collective(const Step &Here, Frame &F) {
  const auto &Call = llvm::cast<llvm::CallInst>(Shared->Ids.instruction(Here.Site));
  Sync New{Here, Sync::Kind::Collective, unsignedValue(Call.getArgOperand(0), F)};
  New.Instruction = vocabulary::instructionOf(Call);
  New.Converged = staysConverged(Call, F);
  return New;
}

/// The same, for a collective whose value is needed.
Sync Lowering::followed(const Step &Here, Frame &F) {
  Sync New = collective(Here, F);
  New.Followed = true;
  if (const llvm::Instruction &I = Shared->Ids.instruction(Here.Site);
      vocabulary::opOf(I) == Op::Shuffle)
    New.Count = signedValue(I.getOperand(2), F);
  return New;
}

bool Lowering::trusts(const llvm::CallInst &Collective) {
  const SiteId Site = Shared->Ids.idOf(Collective);
  if (Shared->Options.Distrusted.contains(Site))
    return false;
  Needed.insert(&Collective);
  return true;
}

Number Lowering::shuffle(const llvm::CallInst &Call, Frame &F) {
  const Geometry &Shape = Out.Shape;
  if (std::optional<Number> Led = fromFirstActive(Call, F))
    return *Led;
  if (!trusts(Call))
    return fresh(Call, "the value of this shuffle", F);
  const Expr Source = Shape.warp() * Nvptx.WarpSize + signedValue(Call.getArgOperand(2), F);
  Number Passed = value(Call.getArgOperand(1), F);
  // A placeholder does not show how it varies by thread.
  if (F.InProbe || Passed.Value.weight() + Source.weight() > MaxShuffledWeight)
    return signedNumber(
        unknown(Call, "the value of this shuffle", Range::ofSigned(32), instance(F, Source)), 32);
  Passed.Value = inThread(Source)(Passed.Value);
  return Passed;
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
    for (unsigned Bit = 1; Bit < Nvptx.WarpSize; Bit *= 2)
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

/// A tile's rank and size are counts of bits in masks of lanes. Where such a function of the thread
/// alone is a weighted sum of the bits of its rank, it is that sum.
Expr Lowering::byRankBits(Expr Value) const {
  const Geometry &Shape = Out.Shape;
  bool Tabulates = !Value.isConst() && Value.weight() <= MaxTabulatedWeight;
  walk({Value, Shape.Rank}, [&](Expr Part) {
    return Tabulates &= !Part.is(ExprKind::Apply) || llvm::is_contained(Shape.ThreadIdx, Part);
  });
  if (!Tabulates)
    return Value;
  llvm::SmallVector<Int, 0> Table;
  for (Int Rank = 0; Rank <= Shape.Rank.range().Hi; ++Rank) {
    Model Thread;
    for (const auto [Index, Own] : llvm::zip(Shape.ThreadIdx, Shape.threadOfRank(C.constant(Rank))))
      Thread[Index] = Own.value();
    Table.push_back(evaluate(Value, Thread));
    const Int Lowest = Rank & -Rank;
    if (Table[Rank] - Table[Rank - Lowest] != Table[Lowest] - Table[0])
      return Value;
  }
  const auto WeightOf = [&](size_t Bit) { return Table[Bit] - Table[0]; };
  Expr Sum = C.constant(Table[0]);
  for (size_t Bit = 1, Span = 2; Bit < Table.size(); Bit *= std::exchange(Span, 2)) {
    while (Bit * Span < Table.size() && WeightOf(Bit * Span) == WeightOf(Bit) * Span)
      Span *= 2;
    Sum = Sum + mod(div(Shape.Rank, Bit), Span) * WeightOf(Bit);
  }
  return Sum;
}

} // namespace gpurace::frontend
