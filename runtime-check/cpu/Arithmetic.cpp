#include "runtime-check/cpu/Arithmetic.h"

#include <cmath>

using namespace llvm;

namespace gpurace::runtime {

static std::optional<APInt> wideResult(unsigned Opcode, const APInt &A, const APInt &B) {
  if (Instruction::isIntDivRem(Opcode) && B.isZero())
    return std::nullopt;
  switch (Opcode) {
  case Instruction::Add:
    return A + B;
  case Instruction::Sub:
    return A - B;
  case Instruction::Mul:
    return A * B;
  case Instruction::And:
    return A & B;
  case Instruction::Or:
    return A | B;
  case Instruction::Xor:
    return A ^ B;
  case Instruction::Shl:
    return A.shl(B);
  case Instruction::LShr:
    return A.lshr(B);
  case Instruction::AShr:
    return A.ashr(B);
  case Instruction::UDiv:
    return A.udiv(B);
  case Instruction::URem:
    return A.urem(B);
  default:
    return Opcode == Instruction::SDiv ? A.sdiv(B) : A.srem(B);
  }
}

void computeWide(const Bytecode &S, const std::array<Datum, 4> &In, Datum *To) {
  APInt A(S.Number, {In[0].Bits, In[2].Bits}), B(S.Number, {In[1].Bits, In[3].Bits});
  uint32_t Doubts = In[0].Doubts | In[1].Doubts | In[2].Doubts | In[3].Doubts;
  if (S.Does == Code::WideCompare) {
    *To = {ICmpInst::compare(A, B, static_cast<CmpInst::Predicate>(S.Detail)), Doubts};
    return;
  }
  std::optional<APInt> Result = wideResult(S.Detail, A, B);
  for (unsigned Word = 0; Word < 2; ++Word)
    To[Word] = Result ? Datum{Result->getRawData()[Word], Doubts} : Datum{0, Doubts | Poison};
}

Datum computeReal(unsigned Opcode, Scalar Type, Datum A, Datum B) {
  // A double is wide enough that rounding twice gives the narrow type's own result.
  double X = toReal(A.Bits, Type), Y = toReal(B.Bits, Type);
  double Result = Opcode == Instruction::FAdd   ? X + Y
                  : Opcode == Instruction::FMul ? X * Y
                  : Opcode == Instruction::FSub ? X - Y
                  : Opcode == Instruction::FDiv ? X / Y
                  : Opcode == Instruction::FNeg ? -X
                                                : std::fmod(X, Y);
  return {fromReal(Result, Type), A.Doubts | B.Doubts};
}

/// Whether they differ by more than a GPU's error in a function such as `expf` could explain.
static bool areFarApart(double X, double Y) {
  constexpr double Margin = 1e-3;
  return !std::isfinite(X - Y) ||
         std::fabs(X - Y) > Margin * std::max({std::fabs(X), std::fabs(Y), 0.1});
}

Datum compareReals(const Bytecode &S, Datum A, Datum B) {
  double X = toReal(A.Bits, S.From), Y = toReal(B.Bits, S.From);
  // A predicate has one bit for each of the four outcomes.
  unsigned Outcome = X == Y  ? CmpInst::FCMP_OEQ
                     : X > Y ? CmpInst::FCMP_OGT
                     : X < Y ? CmpInst::FCMP_OLT
                             : CmpInst::FCMP_UNO;
  uint32_t Doubts = A.Doubts | B.Doubts;
  return {(S.Detail & Outcome) != 0,
          Doubts & Inexact && areFarApart(X, Y) ? Doubts & ~Inexact : Doubts};
}

Datum convert(const Bytecode &S, Datum A) {
  double X = toReal(A.Bits, S.From);
  bool Settles = !S.Type.isReal() && areFarApart(X, std::nearbyint(X));
  return {fromReal(X, S.Type), Settles ? A.Doubts & ~Inexact : A.Doubts};
}

Datum updated(AtomicRMWInst::BinOp Operation, Scalar Type, Datum Old, Datum Operand) {
  uint64_t A = Old.Bits, B = Operand.Bits;
  auto Of = [&](uint64_t Bits) {
    return Datum{truncated(Bits, Type.Width), Old.Doubts | Operand.Doubts};
  };
  bool IsLess = Type.isReal() ? toReal(A, Type) < toReal(B, Type)
                              : SignExtend64(A, Type.Width) < SignExtend64(B, Type.Width);
  switch (Operation) {
  case AtomicRMWInst::Xchg:
    return Operand;
  case AtomicRMWInst::Add:
    return Of(A + B);
  case AtomicRMWInst::Sub:
    return Of(A - B);
  case AtomicRMWInst::And:
    return Of(A & B);
  case AtomicRMWInst::Nand:
    return Of(~(A & B));
  case AtomicRMWInst::Or:
    return Of(A | B);
  case AtomicRMWInst::Xor:
    return Of(A ^ B);
  case AtomicRMWInst::Max:
  case AtomicRMWInst::FMax:
    return Of(IsLess ? B : A);
  case AtomicRMWInst::Min:
  case AtomicRMWInst::FMin:
    return Of(IsLess ? A : B);
  case AtomicRMWInst::UMax:
    return Of(std::max(A, B));
  case AtomicRMWInst::UMin:
    return Of(std::min(A, B));
  case AtomicRMWInst::UIncWrap:
    return Of(A >= B ? 0 : A + 1);
  case AtomicRMWInst::UDecWrap:
    return Of(A == 0 || A > B ? B : A - 1);
  case AtomicRMWInst::FAdd:
    return computeReal(Instruction::FAdd, Type, Old, Operand);
  case AtomicRMWInst::FSub:
    return computeReal(Instruction::FSub, Type, Old, Operand);
  default:
    return {truncated(mix(A, B), Type.Width), Uncomputed};
  }
}

} // namespace gpurace::runtime
