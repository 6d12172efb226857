// Loads, stores and shuffles of vectors. Each load or store is one access. That of three lanes
// touches only those: LLVM pads such a vector in an array, but not in an access.
#include "frontend/clang/opencl/Conversions.h"
#include "frontend/clang/opencl/Families.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gpurace::frontend::opencl {
namespace {

struct AccessRow {
  /// Without the number of lanes and the rounding.
  StringRef Name;
  StringRef Shape;
  /// Memory holds `half`s, whatever the value's type.
  bool Converts = false;
  /// Memory holds whole aligned vectors, so three lanes lie four apart.
  bool IsAligned = false;
};

constexpr AccessRow Accesses[] = {
    {"vload", "x:ZP"},   {"vload_half", "f:ZP", true},   {"vloada_half", "f:ZP", true, true},
    {"vstore", "V:xZP"}, {"vstore_half", "V:fZP", true}, {"vstorea_half", "V:fZP", true, true},
};

bool definePrefetch(BodyBuilder &B) {
  if (B.name() != "prefetch" || !B.has("V:PZ"))
    return false;
  B.CreateRetVoid();
  return true;
}

} // namespace

bool defineVectorAccess(BodyBuilder &B) {
  StringRef Name = B.name();
  const Rounding *Mode = consumeRounding(Name);
  StringRef Stem = Name.take_until(isDigit);
  const auto *Row = find_if(Accesses, [&](const AccessRow &R) { return R.Name == Stem; });
  if (Row == std::end(Accesses) || !B.has(Row->Shape))
    return definePrefetch(B);
  bool Stores = B.resultType()->isVoidTy();
  Type *Moved = Stores ? B.argument(0)->getType() : B.resultType();
  unsigned Lanes = laneCount(Moved);
  if (Name.drop_front(Stem.size()) != (Lanes == 1 ? "" : utostr(Lanes)))
    return false;

  Type *Element = Row->Converts ? B.getHalfTy() : Moved->getScalarType();
  uint64_t Stride = Row->IsAligned ? PowerOf2Ceil(Lanes) : Lanes;
  Align Alignment(Element->getScalarSizeInBits() / 8 * (Row->IsAligned ? Stride : 1));
  Value *Offset = B.argument(B.argumentCount() - 2), *Base = B.argument(B.argumentCount() - 1);
  Value *Address = B.CreateInBoundsGEP(ArrayType::get(Element, Stride), Base, Offset);
  if (!Stores) {
    Value *Loaded = B.CreateAlignedLoad(Moved->getWithNewType(Element), Address, Alignment);
    B.CreateRet(Row->Converts ? B.CreateFPCast(Loaded, Moved) : Loaded);
    return true;
  }
  Value *Stored = B.argument(0);
  if (Row->Converts) {
    SmallVector<Value *> Halves = B.lanesOf(Stored);
    for (Value *&Lane : Halves)
      Lane = convertToReal(B, Lane, Element, Mode);
    Stored = B.join(Halves);
  }
  B.CreateAlignedStore(Stored, Address, Alignment);
  B.CreateRetVoid();
  return true;
}

bool defineShuffle(BodyBuilder &B) {
  if (!(B.name() == "shuffle" && B.has("x:xi")) && !(B.name() == "shuffle2" && B.has("x:xxi")))
    return false;
  unsigned Sources = B.argumentCount() - 1;
  Value *Mask = B.argument(Sources);
  Type *Source = B.argument(0)->getType();
  if (!isPowerOf2_32(laneCount(Source)) || B.argument(Sources - 1)->getType() != Source ||
      laneCount(Mask->getType()) != laneCount(B.resultType()))
    return false;
  SmallVector<Value *> Choices, Result;
  for (unsigned Index = 0; Index < Sources; ++Index)
    append_range(Choices, B.lanesOf(B.argument(Index)));
  for (Value *Selector : B.lanesOf(Mask)) {
    // The higher bits are ignored.
    Value *Wanted = B.CreateAnd(Selector, Choices.size() - 1), *Chosen = Choices.front();
    for (unsigned Index = 1; Index < Choices.size(); ++Index)
      Chosen = B.CreateSelect(B.CreateICmpEQ(Wanted, ConstantInt::get(Wanted->getType(), Index)),
                              Choices[Index], Chosen);
    Result.push_back(Chosen);
  }
  B.CreateRet(B.join(Result));
  return true;
}

} // namespace gpurace::frontend::opencl
