// `convert_<type><lanes>[_sat][_<rounding>]`
#include "frontend/clang/opencl/Conversions.h"

#include "frontend/clang/opencl/Families.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace llvm;

namespace gpurace::frontend::opencl {
namespace {

constexpr Rounding Roundings[] = {
    {"_rte", "_rn", Intrinsic::rint},
    {"_rtz", "_rz", Intrinsic::trunc},
    {"_rtp", "_ru", Intrinsic::ceil},
    {"_rtn", "_rd", Intrinsic::floor},
};

struct Destination {
  StringRef Name;
  StringRef Shape;
  unsigned Width;
  bool IsSigned = true;

  APInt lowest() const {
    return IsSigned ? APInt::getSignedMinValue(Width) : APInt::getZero(Width);
  }
  APInt highest() const { return ~lowest(); }
  /// Without the sign.
  unsigned valueBits() const { return IsSigned ? Width - 1 : Width; }
};

constexpr Destination Destinations[] = {
    {"char", "i:x", 8},           {"uchar", "i:x", 8, false},  {"short", "i:x", 16},
    {"ushort", "i:x", 16, false}, {"int", "i:x", 32},          {"uint", "i:x", 32, false},
    {"long", "i:x", 64},          {"ulong", "i:x", 64, false}, {"half", "f:x", 16},
    {"float", "f:x", 32},         {"double", "f:x", 64},
};

/// Clamps at each end at which the source's type reaches further.
Value *saturateInteger(BodyBuilder &B, Value *Lane, const Destination &To) {
  unsigned Width = Lane->getType()->getIntegerBitWidth();
  if (B.isSigned() && (!To.IsSigned || To.Width < Width))
    Lane = B.intrinsic(Intrinsic::smax, {Lane, B.getInt(To.lowest().sextOrTrunc(Width))});
  if (To.valueBits() < (B.isSigned() ? Width - 1 : Width))
    Lane = B.intrinsic(B.isSigned() ? Intrinsic::smin : Intrinsic::umin,
                       {Lane, B.getInt(To.highest().zextOrTrunc(Width))});
  return Lane;
}

Value *realToInteger(BodyBuilder &B, Value *Lane, const Destination &To, bool Saturates,
                     const Rounding *Mode) {
  Lane = B.promote(Lane);
  if (Mode)
    Lane = B.intrinsic(Mode->ToWhole, Lane);
  Type *Real = Lane->getType(), *Integer = B.resultElement();
  // Out of range, LLVM gives poison and OpenCL some value.
  Value *Result =
      B.CreateFreeze(To.IsSigned ? B.CreateFPToSI(Lane, Integer) : B.CreateFPToUI(Lane, Integer));
  if (!Saturates)
    return Result;
  // A power of two is exact as a real, which the highest integer may not be.
  double End = std::ldexp(1.0, To.valueBits());
  Value *IsLow = B.CreateFCmpOLE(Lane, ConstantFP::get(Real, To.IsSigned ? -End : 0));
  Value *IsHigh = B.CreateFCmpOGE(Lane, ConstantFP::get(Real, End));
  Result = B.CreateSelect(IsLow, B.getInt(To.lowest()), Result);
  Result = B.CreateSelect(IsHigh, B.getInt(To.highest()), Result);
  return B.CreateSelect(B.CreateFCmpUNO(Lane, Lane), ConstantInt::get(Integer, 0), Result);
}

/// The bits that a value of this type may need in a mantissa.
int precisionOf(const Type *Scalar) {
  return Scalar->isIntegerTy() ? static_cast<int>(Scalar->getIntegerBitWidth())
                               : Scalar->getFPMantissaWidth();
}

} // namespace

const Rounding *consumeRounding(StringRef &Name) {
  for (const Rounding &Mode : Roundings)
    if (Name.consume_back(Mode.Suffix))
      return &Mode;
  return nullptr;
}

Value *convertToReal(BodyBuilder &B, Value *Lane, Type *To, const Rounding *Mode) {
  Type *From = Lane->getType();
  if (!Mode || Mode->ToWhole == Intrinsic::rint || precisionOf(From) <= precisionOf(To)) {
    if (!From->isIntegerTy())
      return B.CreateFPCast(Lane, To);
    return B.isSigned() ? B.CreateSIToFP(Lane, To) : B.CreateUIToFP(Lane, To);
  }
  StringRef Sign = B.isSigned() ? "" : "u";
  if (To->isHalfTy())
    return B.callOverload("opaque." + Sign + "convert" + Mode->Suffix, To, Lane);
  StringRef Source = From->isDoubleTy() ? "double" : From->isIntegerTy(64) ? "ll" : "int";
  return B.call("__nv_" + Sign + Source + (To->isFloatTy() ? "2float" : "2double") +
                    Mode->InLibdevice,
                To, Lane);
}

bool defineConversion(BodyBuilder &B) {
  StringRef Name = B.name();
  if (!Name.consume_front("convert_"))
    return false;
  const Rounding *Mode = consumeRounding(Name);
  bool Saturates = Name.consume_back("_sat");
  if (unsigned Lanes = laneCount(B.resultType()); Lanes > 1 && !Name.consume_back(utostr(Lanes)))
    return false;
  const auto *To = find_if(Destinations, [&](const Destination &D) { return D.Name == Name; });
  Type *Element = B.resultElement();
  if (To == std::end(Destinations) || !B.hasByLane(To->Shape) ||
      Element->getScalarSizeInBits() != To->Width)
    return false;
  B.CreateRet(B.byLane([&](Values X) {
    if (!Element->isIntegerTy())
      return convertToReal(B, X[0], Element, Mode);
    if (!X[0]->getType()->isIntegerTy())
      return realToInteger(B, X[0], *To, Saturates, Mode);
    return B.CreateIntCast(Saturates ? saturateInteger(B, X[0], *To) : X[0], Element, B.isSigned());
  }));
  return true;
}

} // namespace gpurace::frontend::opencl
