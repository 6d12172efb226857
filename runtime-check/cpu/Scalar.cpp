#include "runtime-check/cpu/Scalar.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StableHashing.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/DerivedTypes.h"

#include <cmath>

using namespace llvm;

namespace gpurace::runtime {

static void splitInto(Scalars &Parts, Type *Whole, uint32_t Offset, const DataLayout &Layout) {
  using Kind = Scalar::Kind;
  auto Repeat = [&](Type *Element, uint64_t Count) {
    for (uint64_t I = 0; I < Count; ++I)
      splitInto(Parts, Element, Offset + I * Layout.getTypeAllocSize(Element), Layout);
  };
  if (auto *Struct = dyn_cast<StructType>(Whole)) {
    for (auto [I, Field] : enumerate(Struct->elements()))
      splitInto(Parts, Field, Offset + Layout.getStructLayout(Struct)->getElementOffset(I), Layout);
  } else if (auto *Array = dyn_cast<ArrayType>(Whole)) {
    Repeat(Array->getElementType(), Array->getNumElements());
  } else if (auto *Vector = dyn_cast<FixedVectorType>(Whole)) {
    Repeat(Vector->getElementType(), Vector->getNumElements());
  } else if (Whole->isPointerTy()) {
    Parts.push_back({Kind::Pointer, 64, Offset});
  } else if (Whole->isSized()) {
    Kind Is = Whole->isHalfTy()       ? Kind::Half
              : Whole->isBFloatTy()   ? Kind::BFloat
              : Whole->isFloatTy()    ? Kind::Float
              : Whole->isDoubleTy()   ? Kind::Double
              : Whole->isIntegerTy(1) ? Kind::Boolean
                                      : Kind::Integer;
    unsigned Width = Layout.getTypeSizeInBits(Whole);
    for (unsigned Low = 0; Low < Width; Low += 64)
      Parts.push_back({Is, static_cast<uint8_t>(std::min(Width - Low, 64U)), Offset + Low / 8});
  }
}

Scalars split(Type *Whole, const DataLayout &Layout) {
  Scalars Parts;
  splitInto(Parts, Whole, 0, Layout);
  return Parts;
}

static const fltSemantics &narrowFormat(Scalar Type) {
  return Type.Is == Scalar::Kind::Half ? APFloat::IEEEhalf() : APFloat::BFloat();
}

double toReal(uint64_t Bits, Scalar Type) {
  if (Type.Is == Scalar::Kind::Double)
    return bit_cast<double>(Bits);
  if (Type.Is == Scalar::Kind::Float)
    return bit_cast<float>(static_cast<uint32_t>(Bits));
  if (Type.isReal())
    return APFloat(narrowFormat(Type), APInt(16, Bits)).convertToDouble();
  return Type.Is == Scalar::Kind::Integer ? static_cast<double>(SignExtend64(Bits, Type.Width))
                                          : static_cast<double>(Bits);
}

uint64_t fromReal(double Real, Scalar Type) {
  if (Type.Is == Scalar::Kind::Double)
    return bit_cast<uint64_t>(Real);
  // The narrower types have one NaN on a GPU.
  if (std::isnan(Real) && Type.isReal())
    return maxIntN(Type.Width);
  if (Type.Is == Scalar::Kind::Float)
    return bit_cast<uint32_t>(static_cast<float>(Real));
  APFloat Exact(Real);
  bool Ignored = false;
  if (Type.isReal()) {
    Exact.convert(narrowFormat(Type), APFloat::rmNearestTiesToEven, &Ignored);
    return Exact.bitcastToAPInt().getZExtValue();
  }
  APSInt Whole(Type.Width, Type.Is != Scalar::Kind::Integer);
  Exact.convertToInteger(Whole, APFloat::rmTowardZero, &Ignored);
  return Whole.getZExtValue();
}

uint64_t mix(uint64_t A, uint64_t B) { return stable_hash_combine(A, B); }
uint64_t mix(StringRef Text) { return xxh3_64bits(Text); }

} // namespace gpurace::runtime
