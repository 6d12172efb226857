#include "runtime-check/cpu/TripCount.h"

#include "support/Budgets.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpurace::runtime {
namespace {

std::optional<APInt> compute(const Instruction &I, const APInt &A, const APInt &B) {
  switch (I.getOpcode()) {
  case Instruction::Add:
    return A + B;
  case Instruction::Sub:
    return A - B;
  case Instruction::Mul:
    return A * B;
  case Instruction::UDiv:
    return B.isZero() ? std::nullopt : std::optional(A.udiv(B));
  case Instruction::SDiv:
    return B.isZero() ? std::nullopt : std::optional(A.sdiv(B));
  case Instruction::Shl:
    return B.ult(A.getBitWidth()) ? std::optional(A.shl(B)) : std::nullopt;
  case Instruction::LShr:
    return B.ult(A.getBitWidth()) ? std::optional(A.lshr(B)) : std::nullopt;
  case Instruction::AShr:
    return B.ult(A.getBitWidth()) ? std::optional(A.ashr(B)) : std::nullopt;
  case Instruction::SExt:
    return A.sext(I.getType()->getIntegerBitWidth());
  case Instruction::ZExt:
  case Instruction::Trunc:
    return A.zextOrTrunc(I.getType()->getIntegerBitWidth());
  case Instruction::ICmp:
    return APInt(1, ICmpInst::compare(A, B, cast<ICmpInst>(I).getPredicate()));
  default:
    return std::nullopt;
  }
}

class TripCounter {
public:
  TripCounter(const Loop &Nest, Invariants Known, uint64_t &Steps)
      : Nest(Nest), Known(Known), Steps(Steps) {}

  std::optional<uint64_t> count(const Loop &L) {
    uint64_t Inner = 1;
    for (const Loop *Each : L) {
      const std::optional<uint64_t> Trips = count(*Each);
      if (!Trips)
        return std::nullopt;
      Inner = std::max(Inner, *Trips);
    }
    if (!L.getLoopLatch() || !L.getLoopPreheader())
      return std::nullopt;
    // Every trip passes these two blocks.
    for (const BasicBlock *Block : {L.getHeader(), L.getLoopLatch()})
      if (const auto *Test = dyn_cast<BranchInst>(Block->getTerminator());
          Test && Test->isConditional() && L.isLoopExiting(Block))
        for (const auto Method : {&TripCounter::byStride, &TripCounter::oneByOne})
          for (const PHINode &Phi : L.getHeader()->phis())
            if (const std::optional<uint64_t> Trips = (this->*Method)(L, Phi, *Test))
              return SaturatingMultiply(*Trips, Inner);
    return std::nullopt;
  }

private:
  /// A loop variable, with its value in one trip.
  struct Given {
    const Value *Variable;
    APInt Is;
  };

  std::optional<APInt> valueOf(const Value &V, const Given *With = nullptr, unsigned Depth = 0) {
    ++Steps;
    if (With && With->Variable == &V)
      return With->Is;
    if (!V.getType()->isIntegerTy() || Depth > budget::LoopBoundDepth)
      return std::nullopt;
    const auto *I = dyn_cast<Instruction>(&V);
    if (!I || !Nest.contains(I) || !isa<BinaryOperator, CastInst, ICmpInst>(I))
      return Known(V);
    const std::optional<APInt> A = valueOf(*I->getOperand(0), With, Depth + 1);
    const std::optional<APInt> B =
        !A || isa<CastInst>(I) ? A : valueOf(*I->getOperand(1), With, Depth + 1);
    return A && B ? compute(*I, *A, *B) : std::nullopt;
  }

  /// `for (i = start; i < bound; i += stride)` ends from any start, if the stride leads towards the
  /// bound and cannot carry `i` round the end of its type.
  std::optional<uint64_t> byStride(const Loop &L, const PHINode &Phi, const BranchInst &Test) {
    const Value *Next = Phi.getIncomingValueForBlock(L.getLoopLatch());
    const Value *Added = nullptr, *Limit = nullptr;
    const auto Counter = m_ZExtOrSExtOrSelf(m_CombineOr(m_Specific(&Phi), m_Specific(Next)));
    CmpPredicate Holds;
    if (!match(Next, m_c_Add(m_Specific(&Phi), m_Value(Added))) ||
        !match(Test.getCondition(), m_c_ICmp(Holds, Counter, m_Value(Limit))))
      return std::nullopt;
    const CmpInst::Predicate Stays = L.contains(Test.getSuccessor(0))
                                         ? CmpInst::Predicate(Holds)
                                         : CmpInst::getInversePredicate(Holds);
    const std::optional<APInt> Stride = valueOf(*Added), Bound = valueOf(*Limit);
    if (!Stride || !Bound || Bound->getBitWidth() > 64 || Bound->isNegative())
      return std::nullopt;
    const int64_t By = Stride->getSExtValue(), To = Bound->getSExtValue();
    const bool Rises = By > 0 && (ICmpInst::isLT(Stays) || ICmpInst::isLE(Stays));
    const bool Falls = By < 0 && Bound->getBitWidth() == Stride->getBitWidth() &&
                       is_contained({CmpInst::ICMP_SGT, CmpInst::ICMP_SGE}, Stays);
    if (!Falls && (!Rises || To > maxIntN(Stride->getBitWidth()) - By))
      return std::nullopt;
    const std::optional<APInt> Start = valueOf(*Phi.getIncomingValueForBlock(L.getLoopPreheader()));
    // Threads that start at their own indices get one estimate, and so decide alike.
    const int64_t Span = Rises ? To : Start ? std::max(Start->getSExtValue(), To) - To : 0;
    return Span / AbsoluteValue(By) + 1;
  }

  /// For a short loop of any other form, such as `for (i = 16; i > 0; i /= 2)`.
  std::optional<uint64_t> oneByOne(const Loop &L, const PHINode &Phi, const BranchInst &Test) {
    std::optional<APInt> Now = valueOf(*Phi.getIncomingValueForBlock(L.getLoopPreheader()));
    for (uint64_t Trips = 1; Now && Trips <= budget::CountedTrips; ++Trips) {
      const Given With{&Phi, *Now};
      const std::optional<APInt> Holds = valueOf(*Test.getCondition(), &With);
      if (!Holds)
        break;
      if (!L.contains(Test.getSuccessor(Holds->isZero())))
        return Trips;
      Now = valueOf(*Phi.getIncomingValueForBlock(L.getLoopLatch()), &With);
    }
    return std::nullopt;
  }

  const Loop &Nest;
  Invariants Known;
  uint64_t &Steps;
};

} // namespace

std::optional<uint64_t> countTrips(const Loop &Nest, Invariants Known, uint64_t &Steps) {
  return TripCounter(Nest, Known, Steps).count(Nest);
}

} // namespace gpurace::runtime
