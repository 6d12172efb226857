// Machine integers as unbounded ones. `a + b` is kept as it is, and wrapped only where it is read
// as signed or unsigned and its range may not fit. An offset that grows with the launch, such as
// `blockIdx.x * blockDim.x`, is assumed to fit instead (`Assumption::OffsetsFit`).
#pragma once

#include "ir/Kernel.h"

#include "llvm/IR/Instructions.h"

namespace gpurace::frontend {

/// The largest product in a value that may have wrapped.
enum class Scale {
  None,
  /// An index in the grid, times the elements that each block or thread covers: `gid * 4`.
  Tile,
  Any,
};

/// Any scalar: a float is its bits, a pointer its address, and an `i1` a truth value.
struct Number {
  /// Congruent to the value, modulo two to the width.
  ir::Expr Value;
  unsigned Width = 0;
  /// `Value` is already the signed, or the unsigned, value, even if its range does not show that.
  bool IsSigned = false, IsUnsigned = false;
  Scale Scaled = Scale::None;
  /// As `Uses::isOffset` and `Uses::isLinear`.
  bool IsOffset = false, IsLinear = false;

  bool readsSigned() const;
  bool readsUnsigned() const;
};

inline Number truthValue(ir::Expr Value) { return {Value, 1}; }
inline Number signedNumber(ir::Expr Value, unsigned Width) { return {Value, Width, true}; }
inline Number unsignedNumber(ir::Expr Value, unsigned Width) { return {Value, Width, false, true}; }

/// What a value is read for, which limits the products in it that are assumed to fit: any for
/// `Plain`, a `Scale::Tile` for `i / n` and `i % n`, and none for a mask, a shift or `==`.
enum class Use { Plain, Divided, Reduced };

/// Reads numbers as signed or unsigned, and remembers whether it assumed that one fits.
class Reader {
public:
  explicit Reader(const ir::Geometry &Shape) : Shape(Shape) {}

  ir::Expr asSigned(const Number &N, Use How = Use::Plain);
  ir::Expr asUnsigned(const Number &N, Use How = Use::Plain);
  /// The signed or the unsigned value, whichever needs no wrapping, and marked as such.
  Number settled(const Number &N, Use How = Use::Plain);
  ir::Expr equal(const Number &A, const Number &B, Use How = Use::Plain);

  /// Whether all that grows in a value is like `blockIdx.x * blockDim.x`: a count of blocks,
  /// times no more than the threads of a block. A size or a counter may be added as it is.
  bool countsThreads(ir::Expr Value) const;
  bool assumedFit() const { return Assumed; }

private:
  bool assumedToFit(const Number &N, Use How);

  const ir::Geometry &Shape;
  bool Assumed = false;
};

unsigned widthOf(const llvm::Value *V);
/// The range for an unknown that stands for `V`, and the number that such an unknown makes.
ir::Range boundsOf(const llvm::Value *V);
Number ofType(const llvm::Value *V, ir::Expr Bits);

/// Whether it multiplies by an odd constant of 2^16 or more.
bool isHash(ir::Expr Value);
/// The value in the range that is congruent to it.
ir::Expr wrapInto(ir::Expr Value, ir::Range Bounds);
/// A simpler value that is congruent modulo two to the width.
ir::Expr truncated(ir::Expr Value, unsigned Width);
/// The same number, with no assumption that it fits.
Number wrapped(const Number &N);
Number choose(ir::Expr Condition, const Number &Then, const Number &Else);
/// `Factor * 2^Exponent`, for an exponent from 0 to `Most`.
ir::Expr shifted(ir::Expr Factor, ir::Expr Exponent, unsigned Most);

} // namespace gpurace::frontend
