// Machine integers as unbounded ones. A value wraps only when it is read, and only if it must.
#pragma once

#include "ir/Expr.h"

namespace gpurace::frontend {

/// Any scalar: a float is its bits, a pointer its address, and an `i1` a truth value.
struct Number {
  /// Congruent to the value, modulo two to the width.
  ir::Expr Value;
  unsigned Width = 0;
  /// `Value` is the signed, or the unsigned, reading itself, whatever its range says.
  bool IsSigned = false, IsUnsigned = false;
  /// Holds a product that may have wrapped.
  bool Scaled = false;
  /// Part of an address or of a loop's bound.
  bool IsOffset = false;
  /// Each product in it is a term of an address or of a loop's bound, with no mask, shift or
  /// division in between.
  bool IsLinear = false;

  bool readsSigned() const;
  bool readsUnsigned() const;
};

inline Number truthValue(ir::Expr Value) { return {Value, 1}; }
inline Number signedNumber(ir::Expr Value, unsigned Width) { return {Value, Width, true}; }
inline Number unsignedNumber(ir::Expr Value, unsigned Width) { return {Value, Width, false, true}; }

/// A product that is then masked, shifted or reduced is never taken to fit.
enum class Use { Plain, Reduced };

/// Reads numbers, and remembers whether that leant on the assumption that offsets fit.
class Reader {
public:
  /// `MostThreads` is the largest size of a block.
  explicit Reader(ir::Int MostThreads) : MostThreads(MostThreads) {}

  ir::Expr asSigned(const Number &N, Use How = Use::Plain);
  ir::Expr asUnsigned(const Number &N, Use How = Use::Plain);
  /// Whichever reading is at hand, as a number that is known to be that one.
  Number settled(const Number &N, Use How = Use::Plain);
  ir::Expr equal(const Number &A, const Number &B);

  bool assumedFit() const { return Assumed; }

private:
  bool takenToFit(const Number &N, Use How);

  ir::Int MostThreads;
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
