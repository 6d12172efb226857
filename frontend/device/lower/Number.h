// Machine integers as unbounded ones. A value wraps only when it is read, and only if it must.
#pragma once

#include "ir/Kernel.h"

namespace gpurace::frontend {

/// The kind of product in a value that may have wrapped.
enum class Scale {
  None,
  /// Blocks or threads of the grid, times the elements that each covers: `tid * 4`.
  Tile,
  Any,
};

/// Any scalar: a float is its bits, a pointer its address, and an `i1` a truth value.
struct Number {
  /// Congruent to the value, modulo two to the width.
  ir::Expr Value;
  unsigned Width = 0;
  /// `Value` is the signed, or the unsigned, reading itself, whatever its range says.
  bool IsSigned = false, IsUnsigned = false;
  Scale Scaled = Scale::None;
  /// Part of an address or of a loop's bound.
  bool IsOffset = false;
  /// Each product in it is a term of an address or of a loop's bound, with no mask or shift in
  /// between.
  bool IsLinear = false;

  bool readsSigned() const;
  bool readsUnsigned() const;
};

inline Number truthValue(ir::Expr Value) { return {Value, 1}; }
inline Number signedNumber(ir::Expr Value, unsigned Width) { return {Value, Width, true}; }
inline Number unsignedNumber(ir::Expr Value, unsigned Width) { return {Value, Width, false, true}; }

/// A product that is then masked, shifted, reduced or tested for equality is never taken to fit.
/// An offset that `/` and `%` split into row and column may hold one of `Scale::Tile`.
enum class Use { Plain, Divided, Reduced };

/// Reads numbers, and remembers whether that leant on the assumption that offsets fit.
class Reader {
public:
  explicit Reader(const ir::Geometry &Shape) : Shape(Shape) {}

  ir::Expr asSigned(const Number &N, Use How = Use::Plain);
  ir::Expr asUnsigned(const Number &N, Use How = Use::Plain);
  /// Whichever reading is at hand, as a number that is known to be that one.
  Number settled(const Number &N, Use How = Use::Plain);
  ir::Expr equal(const Number &A, const Number &B, Use How = Use::Plain);

  /// Whether all that grows in a value is like `blockIdx.x * blockDim.x`: a count of blocks,
  /// times no more than the threads of a block. A size or a counter may be added as it is.
  bool countsThreads(ir::Expr Value) const;
  bool assumedFit() const { return Assumed; }

private:
  bool takenToFit(const Number &N, Use How);

  const ir::Geometry &Shape;
  bool Assumed = false;
};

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
