#include "frontend/device/lower/TensorMaps.h"

#include "frontend/device/vocabulary/TensorMap.h"
#include "ir/Polynomial.h"

namespace gpurace::frontend {
using namespace ir;

namespace {

using Layout = vocabulary::TensorMap;

/// By `CUtensorMapDataType`. The packed types of 4 and 6 bits follow these.
constexpr Int ElementBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
constexpr Int LeastBox = 16, LargestBox = 1 << 18;

std::optional<MapKey> keyOf(const Place &Map) {
  if (Map.In->Untraced || Map.In->Where == Space::Shared || Map.In->Where == Space::Private ||
      !isFixed(Map))
    return std::nullopt;
  return MapKey{*Map.buffer(), static_cast<int64_t>(Map.Offset.value())};
}

bool isConstant(const Term &Value) { return Value && Value->Op == TermNode::Kind::Constant; }

bool showsBox(const ir::TensorMap &Map) {
  return llvm::all_of(std::array{Map.DataType, Map.Interleave, Map.Swizzle}, isConstant) &&
         llvm::all_of(Map.Box, isConstant) && llvm::all_of(Map.ElementStrides, isConstant);
}

} // namespace

Tensor TensorMaps::refuse(const Step &Copy, llvm::StringRef Reason) {
  Out.Unsupported.emplace_back(Copy, Reason);
  return {};
}

/// A run finds the map's description in the map's own bytes.
void TensorMaps::store(const MapKey &Key, size_t Offset, unsigned Size, Expr Value) {
  const HostCell New{Key.first, Key.second + static_cast<int64_t>(Offset), Size, Value};
  if (llvm::none_of(Out.HostCells, [&](const HostCell &Old) {
        return Old.In == New.In && Old.Offset == New.Offset;
      }))
    Out.HostCells.push_back(New);
}

Tensor TensorMaps::encoded(const MapKey &Key, const ir::TensorMap &By, const Step &Copy) {
  const int64_t Type = By.DataType->Value, Swizzle = By.Swizzle->Value;
  if (Type < 0 || Type >= std::ssize(ElementBytes) || By.Interleave->Value != 0 || Swizzle < 0 ||
      Swizzle > 3 || llvm::any_of(By.ElementStrides, [](const Term &T) { return T->Value != 1; }))
    return refuse(Copy, "a tensor map that packs, interleaves or skips elements");
  if (Swizzle != 0 && By.Box.front()->Value * ElementBytes[Type] != 16 << Swizzle)
    return refuse(Copy, "a tensor map whose rows are not as wide as its swizzle");
  Context &C = Info.C;
  Tensor Made{.Bytes = C.constant(ElementBytes[Type])};
  for (const auto [Number, Extent, Box] : llvm::enumerate(By.Extents, By.Box)) {
    const Tensor::Axis Each{Number == 0 ? Made.Bytes : Given.term(By.Strides[Number - 1]),
                            Given.term(Extent), C.constant(Box->Value)};
    Made.Axes.push_back(Each);
    Made.Bytes = Made.Bytes * Each.Box;
    store(Key, offsetof(Layout, Strides) + 8 * Number, 8, Each.Stride);
    store(Key, offsetof(Layout, Extents) + 4 * Number, 4, Each.Extent);
    store(Key, offsetof(Layout, Box) + 4 * Number, 4, Each.Box);
  }
  store(Key, offsetof(Layout, Swizzles), 4, C.constant(Swizzle));
  if (const auto Said = Stated.find(Key); Said != Stated.end() && Said->second != Made.Bytes)
    return refuse(Copy, "a stated size of a box that the host code contradicts");
  return Made;
}

Tensor TensorMaps::describe(const Place &Map, const Step &Copy, bool Loads) {
  const std::optional<MapKey> Key = keyOf(Map);
  if (!Key)
    return refuse(Copy, "a tensor map whose place is not followed");
  Used.emplace_back(Copy, Map);
  const auto Shown = llvm::find_if(Info.Launch.TensorMaps, [&](const ir::TensorMap &Each) {
    return Map.In->Where == Space::Constant &&
           MapKey{{.Parameter = Each.Parameter}, Each.Offset} == *Key && showsBox(Each);
  });
  Tensor Made;
  if (Shown != Info.Launch.TensorMaps.end()) {
    Made = encoded(*Key, *Shown, Copy);
  } else if (!Loads) {
    return refuse(Copy, "a store through a tensor map that the host code does not show");
  } else if (Stated.contains(*Key)) {
    Made.Bytes = Stated[*Key];
    Out.Assumed.insert(Assumption::StatedFacts);
  } else if (const auto Guess = Guesses.find(*Key); Guess == Guesses.end()) {
    Expr &Bytes = Open[*Key];
    Made.Bytes = Bytes = Bytes ? Bytes : Info.C.variable({"box", {LeastBox, LargestBox}});
  } else if (Guess->second == 0) {
    return refuse(Copy, "a tensor map whose box neither the host code nor its barrier shows");
  } else {
    Made.Bytes = Info.C.constant(Guess->second);
    if (llvm::none_of(Out.GuessedBoxes,
                      [&](const GuessedBox &Old) { return MapKey{Old.In, Old.Offset} == *Key; }))
      Out.GuessedBoxes.push_back({Key->first, Key->second, Guess->second, Copy.Site});
  }
  if (!Made.Bytes)
    return Made;
  store(*Key, offsetof(Layout, Bytes), 8, Made.Bytes);
  store(*Key, offsetof(Layout, Rank), 4, Info.C.constant(Made.Axes.size()));
  Made.Address = Given.pointerAt(Map);
  return Made;
}

void TensorMaps::state(const Place &Map, Expr Bytes) {
  if (const std::optional<MapKey> Key = keyOf(Map); Key && Bytes.range().Lo >= LeastBox)
    Stated[*Key] = Bytes;
}

void TensorMaps::refuseWritten() {
  for (const auto &[Copy, Map] : Used)
    if (const Access Bytes{{}, Map, Info.C.constant(vocabulary::TensorMapBytes)}; llvm::any_of(
            Out.Accesses, [&](const Access &A) { return A.Writes && mayOverlap(A, Bytes); }))
      refuse(Copy, "a tensor map that the kernel may write");
}

/// The most that the copies of a box can fill: up to their next stage, the next copy's place, or
/// the end of their array.
Int TensorMaps::roomFor(Expr Bytes) const {
  Int Room = LargestBox;
  for (const Access &Copy : Out.Accesses) {
    if (Copy.Size != Bytes || Copy.At.In->Where != Space::Shared)
      continue;
    const Polynomial Start(Copy.At.Offset);
    for (const Summand &Term : Start.Terms)
      if (Term.Monomial.has(Varying))
        Room = std::min(Room, magnitude(Term.Coefficient));
    if (Copy.At.In->Size && Copy.At.In->Size.isConst())
      Room = std::min(Room, Copy.At.In->Size.value() - Start.Constant);
    for (const Access &Other : Out.Accesses)
      if (const Int Gap = Polynomial(Other.At.Offset).Constant - Start.Constant;
          Other.Writes && Other.At.In == Copy.At.In && Gap > 0)
        Room = std::min(Room, Gap);
  }
  return Room;
}

bool TensorMaps::guessBoxes() {
  if (Open.empty())
    return false;
  Model Sizes;
  for (const Sync &Expect : Out.Syncs) {
    if (Expect.Is != Sync::Kind::MBarrierExpect || !Expect.Count.isConst())
      continue;
    // Of a multicast, only what comes to the first block counts.
    Expr Excess = -Expect.Count;
    for (const Sync &Copy : Out.Syncs) {
      if (Copy.Is != Sync::Kind::Transfer || Copy.At.In != Expect.At.In ||
          Copy.At.Offset != Expect.At.Offset ||
          !(Copy.At.Owner.isNull() || Copy.At.Owner.isConst(0)))
        continue;
      Expr Bytes = Copy.Count;
      const Loop *In = Copy.In;
      // A loop that counts to n ends in the iteration with the counter n.
      for (; In && In != Expect.In; In = In->Parent)
        Bytes = Bytes * (In->Last ? In->Last : Info.C.constant(0));
      Excess = In == Expect.In ? Excess + Bytes : Excess;
    }
    Polynomial Rest(Excess);
    for (const auto [Number, Term] : llvm::enumerate(Rest.Terms)) {
      if (!Sizes.contains(Term.Monomial))
        Sizes[Term.Monomial] = Number + 1 == Rest.Terms.size() ? -Rest.Constant / Term.Coefficient
                                                               : roomFor(Term.Monomial);
      Rest.Constant += Term.Coefficient * Sizes[Term.Monomial];
    }
  }
  for (const auto &[Key, Bytes] : Open) {
    const Int Size = Sizes.lookup(Bytes);
    Guesses[Key] = Size >= LeastBox && Size < LargestBox && Size % LeastBox == 0 ? Size : 0;
  }
  return true;
}

} // namespace gpurace::frontend
