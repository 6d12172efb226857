// LLVM's arithmetic on unbounded terms. A term is congruent to the value that it stands for, so
// sums and products need no wrapping; comparisons, quotients and wider types do. A value of 32 or
// 64 bits that grows with a size is taken to fit its type, as it is in a kernel.
#pragma once

#include "frontend/host/memory/Memory.h"

#include "llvm/IR/InstrTypes.h"

namespace gpurace::frontend::host {

/// Nothing for an aggregate or a vector.
std::optional<Shape> shapeOf(const llvm::Type *Type);

class Arithmetic {
public:
  explicit Arithmetic(Memory &Host) : Host(Host), Pool(Host.Pool) {}

  Value binary(const llvm::Instruction &Step, Value A, Value B);
  Value cast(const llvm::CastInst &Step, Value From);
  Term compare(const llvm::CmpInst &Step, Value A, Value B);
  Term compare(llvm::CmpInst::Predicate Test, Value A, Value B);
  /// `ceil` or `floor`.
  Value round(Value Real, bool Up);
  /// The plain integer. A pointer that was cast to one gives any.
  Term number(Value Integer, unsigned Bits);
  /// With `IsSize`, a number that grows with an input is taken not to be negative.
  Term asUnsigned(Term Number, unsigned Bits, bool IsSize = true);

  /// How far apart the operands of the last comparison were, if that is a constant.
  std::optional<int64_t> Gap;

private:
  Term fit(Term Number, unsigned Bits);
  Term wrap(Term Number, unsigned Bits);
  Term less(Term A, Term B, bool IsUnsigned);
  Value widened(const llvm::Instruction &Step, unsigned Side, Value Own, Value Other);
  Term integer(const llvm::Instruction &Step, Term A, Term B);
  Value real(unsigned Opcode, Value A, Value B, const llvm::Type *Type);
  Value toReal(Term Number, Term Divisor, const llvm::Type *Type);
  Term distance(Value A, Value B);
  Term samePointer(Value A, Value B);

  Memory &Host;
  Terms &Pool;
  /// Between the starts of two objects.
  llvm::DenseMap<std::pair<Term, Term>, Term> Distances;
};

} // namespace gpurace::frontend::host
