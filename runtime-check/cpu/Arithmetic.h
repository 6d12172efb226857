// The results of arithmetic, comparisons, conversions and atomic updates.
#pragma once

#include "runtime-check/cpu/Program.h"

#include "llvm/IR/Instructions.h"

namespace gpurace::runtime {

inline Datum computeInteger(const Bytecode &S, Datum A, Datum B) {
  using llvm::Instruction;
  unsigned Width = S.Type.Width;
  int64_t X = llvm::SignExtend64(A.Bits, Width), Y = llvm::SignExtend64(B.Bits, Width), Exact = 0;
  bool Overflows = false, IsPoison = false;
  switch (S.Detail) {
  case Instruction::Add:
    Overflows = llvm::AddOverflow(X, Y, Exact);
    break;
  case Instruction::Sub:
    Overflows = llvm::SubOverflow(X, Y, Exact);
    break;
  case Instruction::Mul:
    Overflows = llvm::MulOverflow(X, Y, Exact);
    break;
  case Instruction::And:
    // A known zero hides whatever the other operand is.
    if ((A.Bits | A.Doubts) == 0 || (B.Bits | B.Doubts) == 0)
      return {};
    Exact = X & Y;
    break;
  case Instruction::Or:
    Exact = X | Y;
    break;
  case Instruction::Xor:
    Exact = X ^ Y;
    break;
  case Instruction::Shl:
  case Instruction::LShr:
  case Instruction::AShr:
    IsPoison = B.Bits >= Width;
    Exact = S.Detail == Instruction::Shl    ? X << B.Bits % 64
            : S.Detail == Instruction::AShr ? X >> B.Bits % 64
                                            : static_cast<int64_t>(A.Bits >> B.Bits % 64);
    break;
  case Instruction::UDiv:
    Exact = Y ? A.Bits / B.Bits : 0;
    break;
  case Instruction::URem:
    Exact = Y ? A.Bits % B.Bits : 0;
    break;
  default:
    IsPoison = Y == -1 && X == llvm::minIntN(Width);
    Exact = Y == 0 || IsPoison ? 0 : S.Detail == Instruction::SDiv ? X / Y : X % Y;
  }
  IsPoison |= S.NoSignedWrap && (Overflows || llvm::SignExtend64(Exact, Width) != Exact);
  return {truncated(Exact, Width), A.Doubts | B.Doubts | (IsPoison ? Poison : 0U)};
}

inline Datum compareIntegers(const Bytecode &S, Datum A, Datum B) {
  return {llvm::ICmpInst::compare(llvm::APInt(S.From.Width, A.Bits),
                                  llvm::APInt(S.From.Width, B.Bits),
                                  static_cast<llvm::CmpInst::Predicate>(S.Detail)),
          A.Doubts | B.Doubts};
}

/// The operands are the two low words, then the two high words. Sets one or two registers.
void computeWide(const Bytecode &S, const std::array<Datum, 4> &In, Datum *To);
Datum computeReal(unsigned Opcode, Scalar Type, Datum A, Datum B);
Datum compareReals(const Bytecode &S, Datum A, Datum B);
Datum convert(const Bytecode &S, Datum A);
/// What an atomic update leaves in its cell.
Datum updated(llvm::AtomicRMWInst::BinOp Operation, Scalar Type, Datum Old, Datum Operand);

} // namespace gpurace::runtime
