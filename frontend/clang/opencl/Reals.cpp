// The math and common functions. Where OpenCL allows an error, a body gives one result that an
// implementation might. A `half` is computed as a `float`, and rounded at the end.
#include "frontend/clang/opencl/BodyBuilder.h"
#include "frontend/clang/opencl/Families.h"

#include "llvm/ADT/StringExtras.h"

#include <numbers>

using namespace llvm;

namespace gpurace::frontend::opencl {
namespace {

using std::numbers::pi;

Value *real(const Value *Like, double N) { return ConstantFP::get(Like->getType(), N); }

template <Intrinsic::ID Which> Value *byIntrinsic(BodyBuilder &B, Values X) {
  return B.intrinsic(Which, X);
}

Value *byLibdevice(BodyBuilder &B, Values X) { return B.libdevice(B.name(), X); }

Value *notComputed(BodyBuilder &B, Values X) {
  return B.callOverload("opaque." + B.name(), B.resultElement(), X);
}

Value *magnitude(BodyBuilder &B, Value *V) { return B.intrinsic(Intrinsic::fabs, V); }

Value *isNaN(BodyBuilder &B, Value *V) { return B.CreateFCmpUNO(V, V); }

Value *isInfinite(BodyBuilder &B, Value *V) {
  return B.CreateFCmpOEQ(magnitude(B, V), ConstantFP::getInfinity(V->getType()));
}

/// `acospi` is `acos` over pi.
Value *overPi(BodyBuilder &B, Values X) {
  return B.CreateFDiv(B.libdevice(B.name().drop_back(2), X), real(X[0], pi));
}

Value *tanPi(BodyBuilder &B, Values X) {
  Value *Sine = B.libdevice("sinpi", X);
  return B.CreateFDiv(Sine, B.libdevice("cospi", X));
}

/// Unlike `pow`, it gives NaN for a negative base and for `powr(0, 0)`.
Value *powerOfPositive(BodyBuilder &B, Values X) {
  return B.libdevice("exp2", B.CreateFMul(X[1], B.libdevice("log2", X[0])));
}

Value *integerPower(BodyBuilder &B, Values X) { return B.libdevice("powi", X); }

/// The step from a `half` is not that from the same `float`.
Value *nextAfter(BodyBuilder &B, Values X) {
  return B.resultElement()->isHalfTy() ? notComputed(B, X) : byLibdevice(B, X);
}

/// Clang's `FP_ILOGBNAN` is not libdevice's.
Value *integerLogarithm(BodyBuilder &B, Values X) {
  Value *Exponent = B.libdevice("ilogb", X, B.getInt32Ty());
  return B.CreateSelect(isNaN(B, X[0]), B.getInt32(INT32_MAX), Exponent);
}

/// The implementation chooses the other bits.
Value *quietNaN(BodyBuilder &B, Values X) {
  Type *Real = B.resultElement(), *Bits = B.getIntNTy(Real->getScalarSizeInBits());
  APInt Quiet = APFloat::getQNaN(Real->getFltSemantics()).bitcastToAPInt();
  return B.CreateBitCast(B.CreateOr(B.callOverload("opaque.nan", Bits, X), Quiet), Real);
}

template <CmpInst::Predicate Wins, Intrinsic::ID OnTie>
Value *byMagnitude(BodyBuilder &B, Values X) {
  Value *First = magnitude(B, X[0]), *Second = magnitude(B, X[1]), *Tied = B.intrinsic(OnTie, X);
  Value *Otherwise = B.CreateSelect(B.CreateFCmp(Wins, Second, First), X[1], Tied);
  return B.CreateSelect(B.CreateFCmp(Wins, First, Second), X[0], Otherwise);
}

template <CmpInst::Predicate Wins> Value *pick(BodyBuilder &B, Values X) {
  return B.CreateSelect(B.CreateFCmp(Wins, X[1], X[0]), X[1], X[0]);
}

Value *clamp(BodyBuilder &B, Values X) {
  return B.intrinsic(Intrinsic::minnum, {B.intrinsic(Intrinsic::maxnum, {X[0], X[1]}), X[2]});
}

Value *degrees(BodyBuilder &B, Values X) { return B.CreateFMul(X[0], real(X[0], 180 / pi)); }

Value *radians(BodyBuilder &B, Values X) { return B.CreateFMul(X[0], real(X[0], pi / 180)); }

Value *mix(BodyBuilder &B, Values X) {
  return B.CreateFAdd(X[0], B.CreateFMul(B.CreateFSub(X[1], X[0]), X[2]));
}

Value *step(BodyBuilder &B, Values X) {
  return B.CreateSelect(B.CreateFCmpOLT(X[1], X[0]), real(X[0], 0), real(X[0], 1));
}

Value *smoothStep(BodyBuilder &B, Values X) {
  Value *Span = B.CreateFSub(X[1], X[0]), *Part = B.CreateFDiv(B.CreateFSub(X[2], X[0]), Span);
  Value *T = clamp(B, {Part, real(Part, 0), real(Part, 1)}), *Square = B.CreateFMul(T, T);
  return B.CreateFMul(Square, B.CreateFSub(real(T, 3), B.CreateFAdd(T, T)));
}

/// A zero keeps its sign, and NaN gives 0.
Value *sign(BodyBuilder &B, Values X) {
  Value *Zero = real(X[0], 0), *Unit = B.intrinsic(Intrinsic::copysign, {real(X[0], 1), X[0]});
  Value *Result = B.CreateSelect(B.CreateFCmpOEQ(X[0], Zero), X[0], Unit);
  return B.CreateSelect(isNaN(B, X[0]), Zero, Result);
}

Value *sine(BodyBuilder &B, Values X) { return B.libdevice("sin", X); }

Value *cosine(BodyBuilder &B, Values X) { return B.libdevice("cos", X); }

/// For `fract`. It stays below 1 in the result's own type.
Value *aboveFloor(BodyBuilder &B, Values X) {
  APFloat BelowOne = APFloat::getOne(B.resultElement()->getFltSemantics());
  BelowOne.next(/*nextDown=*/true);
  Value *Rest = B.CreateFSub(X[0], B.intrinsic(Intrinsic::floor, X));
  Rest = B.intrinsic(Intrinsic::minnum, {Rest, real(Rest, BelowOne.convertToDouble())});
  Value *Zero = B.intrinsic(Intrinsic::copysign, {real(Rest, 0), X[0]});
  Rest = B.CreateSelect(isInfinite(B, X[0]), Zero, Rest);
  // Zeros and NaN are returned as they are.
  return B.CreateSelect(B.CreateFCmpUEQ(X[0], real(Rest, 0)), X[0], Rest);
}

/// For `modf`.
Value *fractionalPart(BodyBuilder &B, Values X) {
  Value *Rest = B.CreateFSub(X[0], B.intrinsic(Intrinsic::trunc, X));
  Rest = B.CreateSelect(isInfinite(B, X[0]), real(Rest, 0), Rest);
  return B.intrinsic(Intrinsic::copysign, {Rest, X[0]});
}

/// For `frexp`. It is 0 for zeros, infinities and NaN.
Value *exponent(BodyBuilder &B, Values X) {
  Value *Exponent = B.CreateAdd(B.libdevice("ilogb", X, B.getInt32Ty()), B.getInt32(1));
  Value *IsZeroOrNaN = B.CreateFCmpUEQ(X[0], real(X[0], 0));
  return B.CreateSelect(B.CreateOr(IsZeroOrNaN, isInfinite(B, X[0])), B.getInt32(0), Exponent);
}

Value *mantissa(BodyBuilder &B, Values X) {
  return B.libdevice("ldexp", {X[0], B.CreateNeg(exponent(B, X))});
}

Value *remainderOf(BodyBuilder &B, Values X) { return B.libdevice("remainder", X); }

Value *logGamma(BodyBuilder &B, Values X) { return B.libdevice("lgamma", X); }

Value *someInteger(BodyBuilder &B, Values X) {
  return B.callOverload("opaque." + B.name(), B.getInt32Ty(), X);
}

/// `native_sin` and `half_sin` are libdevice's `fast_sin`.
Value *fast(BodyBuilder &B, Values X) {
  return B.libdevice(("fast_" + B.name().split('_').second).str(), X);
}

/// The same where libdevice has only the accurate function.
Value *accurate(BodyBuilder &B, Values X) { return B.libdevice(B.name().split('_').second, X); }

Value *fastPower(BodyBuilder &B, Values X) { return B.libdevice("fast_pow", X); }

Value *fastQuotient(BodyBuilder &B, Values X) { return B.libdevice("fast_fdivide", X); }

Value *fastReciprocal(BodyBuilder &B, Values X) { return fastQuotient(B, {real(X[0], 1), X[0]}); }

struct MathRow {
  /// Separated by spaces.
  StringRef Names;
  StringRef Shape;
  Value *(*Compute)(BodyBuilder &, Values);
  /// What is stored through the last parameter.
  Value *(*Stored)(BodyBuilder &, Values) = nullptr;
};

constexpr MathRow Rows[] = {
    {"acos acosh asin asinh atan atanh cos cosh cospi sin sinh sinpi tan tanh", "f:f", byLibdevice},
    {"cbrt rsqrt exp exp2 exp10 expm1 log log2 log10 log1p logb", "f:f", byLibdevice},
    {"erf erfc lgamma tgamma", "f:f", byLibdevice},
    {"atan2 fdim fmod hypot pow remainder", "f:ff", byLibdevice},
    {"ldexp", "f:fn", byLibdevice},
    {"ceil", "f:f", byIntrinsic<Intrinsic::ceil>},
    {"floor", "f:f", byIntrinsic<Intrinsic::floor>},
    {"trunc", "f:f", byIntrinsic<Intrinsic::trunc>},
    {"rint", "f:f", byIntrinsic<Intrinsic::rint>},
    {"round", "f:f", byIntrinsic<Intrinsic::round>},
    {"fabs", "f:f", byIntrinsic<Intrinsic::fabs>},
    {"sqrt", "f:f", byIntrinsic<Intrinsic::sqrt>},
    {"copysign", "f:ff", byIntrinsic<Intrinsic::copysign>},
    {"fmax", "f:ff", byIntrinsic<Intrinsic::maxnum>},
    {"fmin", "f:ff", byIntrinsic<Intrinsic::minnum>},
    {"fma mad", "f:fff", byIntrinsic<Intrinsic::fma>},
    {"acospi asinpi atanpi", "f:f", overPi},
    {"atan2pi", "f:ff", overPi},
    {"tanpi", "f:f", tanPi},
    {"powr", "f:ff", powerOfPositive},
    {"pown", "f:fn", integerPower},
    {"rootn", "f:fn", notComputed},
    {"nextafter", "f:ff", nextAfter},
    {"ilogb", "n:f", integerLogarithm},
    {"nan", "f:i", quietNaN},
    {"maxmag", "f:ff", byMagnitude<CmpInst::FCMP_OGT, Intrinsic::maxnum>},
    {"minmag", "f:ff", byMagnitude<CmpInst::FCMP_OLT, Intrinsic::minnum>},

    {"sincos", "f:fP", sine, cosine},
    {"fract", "f:fP", aboveFloor, byIntrinsic<Intrinsic::floor>},
    {"modf", "f:fP", fractionalPart, byIntrinsic<Intrinsic::trunc>},
    {"frexp", "f:fP", mantissa, exponent},
    {"remquo", "f:ffP", remainderOf, someInteger},
    {"lgamma_r", "f:fP", logGamma, someInteger},

    {"max", "f:ff", pick<CmpInst::FCMP_OGT>},
    {"min", "f:ff", pick<CmpInst::FCMP_OLT>},
    {"clamp", "f:fff", clamp},
    {"degrees", "f:f", degrees},
    {"radians", "f:f", radians},
    {"mix", "f:fff", mix},
    {"step", "f:ff", step},
    {"smoothstep", "f:fff", smoothStep},
    {"sign", "f:f", sign},
};

/// What may follow `native_` and `half_`, for `float` only.
constexpr MathRow FastRows[] = {
    {"cos sin tan exp exp10 log log2 log10", "f:f", fast},
    {"exp2 rsqrt sqrt", "f:f", accurate},
    {"powr", "f:ff", fastPower},
    {"divide", "f:ff", fastQuotient},
    {"recip", "f:f", fastReciprocal},
};

const MathRow *rowOf(const BodyBuilder &B) {
  StringRef Name = B.name();
  ArrayRef<MathRow> Table = Rows;
  if (B.resultElement()->isFloatTy() &&
      (Name.consume_front("native_") || Name.consume_front("half_")))
    Table = FastRows;
  const auto *Row =
      find_if(Table, [&](const MathRow &R) { return is_contained(split(R.Names, ' '), Name); });
  return Row == Table.end() ? nullptr : Row;
}

} // namespace

bool defineMath(BodyBuilder &B) {
  const MathRow *Row = rowOf(B);
  if (!Row || !B.hasByLane(Row->Shape))
    return false;
  auto ByLane = [&](Value *(*Compute)(BodyBuilder &, Values)) {
    return B.byLane([&](Values X) {
      SmallVector<Value *> Operands;
      for (Value *Operand : X.drop_back(Row->Stored ? 1 : 0))
        Operands.push_back(B.promote(Operand));
      Value *Lane = Compute(B, Operands);
      return Lane->getType()->isIntegerTy() ? Lane : B.CreateFPCast(Lane, B.resultElement());
    });
  };
  if (Row->Stored)
    B.CreateStore(ByLane(Row->Stored), B.argument(B.argumentCount() - 1));
  B.CreateRet(ByLane(Row->Compute));
  return true;
}

} // namespace gpurace::frontend::opencl
