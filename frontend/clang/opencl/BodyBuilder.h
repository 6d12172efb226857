// Builds the body of one built-in. Most work on each lane of their vectors alone, so their meaning
// is written for scalars.
#pragma once

#include "frontend/clang/opencl/Signature.h"

#include "llvm/IR/IRBuilder.h"

namespace gpurace::frontend::opencl {

using Values = llvm::ArrayRef<llvm::Value *>;

/// 1 for a scalar.
unsigned laneCount(const llvm::Type *Whole);

class BodyBuilder : public llvm::IRBuilder<> {
public:
  BodyBuilder(llvm::BasicBlock &Entry, Signature Source)
      : IRBuilder(&Entry), Defined(*Entry.getParent()), Source(std::move(Source)) {}

  llvm::StringRef name() const { return Source.Name; }
  llvm::StringRef spellingOf(unsigned Parameter) const { return Source.Parameters[Parameter]; }
  /// Of the first parameter, which picks the overload. OpenCL's `char` is signed.
  bool isSigned() const { return !spellingOf(0).starts_with("unsigned"); }

  unsigned argumentCount() const { return Defined.arg_size(); }
  llvm::Value *argument(unsigned Index) const { return Defined.getArg(Index); }
  llvm::Type *resultType() const { return Defined.getReturnType(); }
  llvm::Type *resultElement() const { return resultType()->getScalarType(); }

  /// See `hasShape`.
  bool has(llvm::StringRef Shape) const { return hasShape(*Defined.getFunctionType(), Shape); }
  /// Whether, in addition, each parameter is a scalar or has as many lanes as the result.
  bool hasByLane(llvm::StringRef Shape) const;

  /// The first row with the built-in's name, or null.
  template <typename Row, size_t Count> const Row *rowIn(const Row (&Rows)[Count]) const {
    const Row *Found = llvm::find_if(Rows, [&](const Row &R) { return R.Name == name(); });
    return Found == std::end(Rows) ? nullptr : Found;
  }

  llvm::SmallVector<llvm::Value *> lanesOf(llvm::Value *Whole);
  /// A vector of these lanes, or the only one.
  llvm::Value *join(Values Lanes);
  /// Computes each lane of the result from that lane of the arguments. A scalar counts in all.
  llvm::Value *byLane(llvm::function_ref<llvm::Value *(Values)> Compute);

  /// A `half` as a `float`, and anything else as it is.
  llvm::Value *promote(llvm::Value *Scalar);
  /// Calls a bodiless function of just this name.
  llvm::Value *call(const llvm::Twine &Name, llvm::Type *Result, Values Operands);
  /// The same, with the types appended to the name so that each overload has its own.
  llvm::Value *callOverload(const llvm::Twine &Name, llvm::Type *Result, Values Operands);
  /// With the `Stem` "sin", calls `__nv_sinf` or `__nv_sin`. The result is by default of the first
  /// operand's type.
  llvm::Value *libdevice(llvm::StringRef Stem, Values Operands, llvm::Type *Result = nullptr);
  /// An intrinsic that is overloaded on its first operand.
  llvm::Value *intrinsic(llvm::Intrinsic::ID Which, Values Operands);

private:
  llvm::Function &Defined;
  Signature Source;
};

} // namespace gpurace::frontend::opencl
