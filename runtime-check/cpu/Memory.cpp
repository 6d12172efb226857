#include "runtime-check/cpu/Memory.h"

#include "frontend/device/vocabulary/Names.h"
#include "frontend/device/vocabulary/Vocabulary.h"
#include "runtime-check/detect/MatrixDescriptor.h"
#include "support/Budgets.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/NVPTXAddrSpace.h"

#include <cmath>

using namespace llvm;

namespace gpurace::runtime {

/// Each region has a slot of addresses with its base in the middle. Shared slots are small, so that
/// a shared address fits 32 bits.
constexpr unsigned SlotShift = 42, SharedSlotShift = 20;

uint64_t filled(ir::Fill With, Scalar Type, int64_t Index, uint64_t Salt) {
  constexpr unsigned RandomValues = 16;
  // Odd, so that narrow cells differ too.
  constexpr int64_t SegmentLength = 4099;
  if (With == ir::Fill::NotANumber || With == ir::Fill::Infinity)
    return Type.isReal() ? fromReal(With == ir::Fill::Infinity ? INFINITY : NAN, Type) : 1;
  int64_t Value = With == ir::Fill::One      ? 1
                  : With == ir::Fill::Index  ? Index
                  : With == ir::Fill::Starts ? Index * SegmentLength
                  : With == ir::Fill::Random ? static_cast<int64_t>(mix(Salt, Index) % RandomValues)
                                             : 0;
  if (Type.isReal())
    return fromReal(static_cast<double>(Value), Type);
  return truncated(Value, Type.Is == Scalar::Kind::Boolean ? 1 : Type.Width);
}

Memory::Memory(const Function &Kernel, const ir::Witness &Inputs, bool KeepLaunch)
    : Kernel(Kernel), Inputs(Inputs), KeepLaunch(KeepLaunch), Layout(Kernel.getDataLayout()) {
  constexpr uint64_t SwizzleAlignment = 1024;
  uint64_t Used = 0;
  // As on a card, the dynamic buffer comes last.
  for (const bool IsDynamic : {false, true})
    for (const GlobalVariable &Each : Kernel.getParent()->globals())
      if (Each.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED &&
          Each.isDeclaration() == IsDynamic && Used < SharedWindow) {
        Window.try_emplace(Used, &Each);
        Used += IsDynamic
                    ? 0
                    : alignTo(Layout.getTypeAllocSize(Each.getValueType()) + 1, SwizzleAlignment);
      }
}

Datum Memory::inWindow(uint32_t Address) {
  if (Window.empty())
    return {0, Uncomputed};
  const auto [Start, Variable] = *std::prev(Window.upper_bound(Address));
  Datum Place = address(*Variable);
  Place.Bits += Address - Start;
  if (!Variable->isDeclaration() &&
      Address - Start >= Layout.getTypeAllocSize(Variable->getValueType()))
    Place.Doubts |= Uncomputed;
  return Place;
}

Region &Memory::addRegion(ir::Space In) {
  Region &New = Regions.emplace_back();
  New.Id = New.Home = ById.size();
  New.In = In;
  ById.push_back(&New);
  if (In == ir::Space::Shared) {
    New.Base = (2 * SharedSlots.size() + 1) << (SharedSlotShift - 1);
    SharedSlots.push_back(&New);
  } else {
    New.Base = (2 * uint64_t{New.Id} + 1) << (SlotShift - 1);
  }
  return New;
}

const Region *Memory::regionAt(uint64_t Address) const {
  if (uint64_t Slot = Address >> SharedSlotShift; Slot < SharedSlots.size())
    return SharedSlots[Slot];
  uint64_t Slot = Address >> SlotShift;
  return Slot && Slot < ById.size() && ById[Slot]->In != ir::Space::Shared ? ById[Slot] : nullptr;
}

const Region &Memory::regionFor(const ir::ObjectRef &Object) {
  const Region *&Entry = ByObject[Object];
  if (Entry)
    return *Entry;
  using Root = ir::ObjectRef::Kind;
  const GlobalVariable *Variable = nullptr;
  ir::Space In = ir::Space::Global;
  if (Object.Path.empty()) {
    if (Object.Root == Root::Variable)
      Variable = Kernel.getParent()->getNamedGlobal(Object.Symbol);
    unsigned Space = Variable ? Variable->getAddressSpace() : 0;
    bool ByValue = Object.Root == Root::Parameter && Object.Parameter < Kernel.arg_size() &&
                   Kernel.getArg(Object.Parameter)->hasByValAttr();
    if (Object.Root == Root::DynamicShared || Space == NVPTXAS::ADDRESS_SPACE_SHARED)
      In = ir::Space::Shared;
    else if (ByValue || Space == NVPTXAS::ADDRESS_SPACE_CONST)
      In = ir::Space::Constant;
  }
  Region &New = addRegion(In);
  New.Object = Object;
  New.Variable = Variable;
  if (!Object.Symbol.starts_with(vocabulary::ScratchPrefix))
    New.Spaces = vocabulary::isImage(Kernel, Object) ? ir::Images : ir::setOf(In);
  if (Type *Held = Variable ? Variable->getValueType()
                   : In == ir::Space::Constant
                       ? Kernel.getArg(Object.Parameter)->getParamByValType()
                       : nullptr;
      Held && Held->isSized())
    New.Size = Layout.getTypeAllocSize(Held);
  for (const auto &[Start, Each] : Window)
    if (Each->isDeclaration() ? Object.Root == Root::DynamicShared : Each == Variable)
      New.Base += Start;
  Entry = &New;
  return New;
}

Datum Memory::hostPointer(const ir::ObjectRef &Pointer) {
  auto Found = find_if(Inputs.Overlaps, [&](const auto &O) { return O.Pointer == Pointer; });
  bool Own = Found == Inputs.Overlaps.end();
  const Region &Target = regionFor(Own ? Pointer : Found->Target);
  return {Target.Base + (Own ? 0 : Found->Offset), 0, Target.Id};
}

Datum Memory::allocatePrivate(ir::SiteId Variable, uint64_t Size) {
  Region &New = addRegion(ir::Space::Private);
  New.Object = {ir::ObjectRef::Kind::Local, Variable};
  New.Start = PrivateBytes;
  New.Size = Size;
  PrivateBytes += alignTo(Size, 16);
  return {New.Base, 0, New.Id};
}

Datum Memory::inBlock(const Region &Shared, uint64_t Address, unsigned Rank) {
  const Region *&Entry = ByRank[{Shared.Home, Rank}];
  if (!Entry) {
    Region &New = addRegion(ir::Space::Shared);
    New.Object = Shared.Object;
    New.Home = Shared.Home;
    New.Size = Shared.Size;
    New.Rank = Rank;
    New.Base += Shared.Base % SharedWindow;
    Entry = &New;
  }
  return {Entry->Base + (Address - Shared.Base), 0, Entry->Id};
}

Datum Memory::address(const Constant &Value) {
  if (const auto *Variable = dyn_cast<GlobalVariable>(&Value)) {
    ir::ObjectRef Object{ir::ObjectRef::Kind::Variable, 0, Variable->getName().str()};
    if (Variable->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED && Variable->isDeclaration())
      Object = {ir::ObjectRef::Kind::DynamicShared};
    const Region &Target = regionFor(Object);
    return {Target.Base, 0, Target.Id};
  }
  const auto *Expression = dyn_cast<ConstantExpr>(&Value);
  if (Expression && Expression->isCast())
    return evaluate(*Expression->getOperand(0)).front();
  APInt Offset(64, 0);
  if (const auto *Element = dyn_cast<GEPOperator>(&Value);
      Element && Element->accumulateConstantOffset(Layout, Offset)) {
    Datum Base = evaluate(*Expression->getOperand(0)).front();
    Base.Bits += Offset.getZExtValue();
    return Base;
  }
  return {0, Uncomputed};
}

SmallVector<Datum, 1> Memory::evaluate(const Constant &Value) {
  SmallVector<Datum, 1> Parts;
  Scalars Types = split(Value.getType(), Layout);
  auto Add = [&](const APInt &Bits) {
    for (unsigned Word = 0; Word < Bits.getNumWords(); ++Word)
      Parts.push_back({Bits.getRawData()[Word]});
  };
  if (Value.isNullValue() || isa<UndefValue>(Value)) {
    Parts.resize(Types.size());
  } else if (isa<ConstantInt, ConstantFP>(Value)) {
    const auto *Real = dyn_cast<ConstantFP>(&Value);
    while (Parts.size() < Types.size())
      Add(Real ? Real->getValue().bitcastToAPInt() : cast<ConstantInt>(Value).getValue());
  } else if (const auto *Data = dyn_cast<ConstantDataSequential>(&Value)) {
    for (uint64_t I = 0; I < Data->getNumElements(); ++I)
      Add(Data->getElementType()->isIntegerTy() ? Data->getElementAsAPInt(I)
                                                : Data->getElementAsAPFloat(I).bitcastToAPInt());
  } else if (isa<ConstantAggregate>(Value)) {
    for (const Use &Element : Value.operands())
      Parts.append(evaluate(*cast<Constant>(Element)));
  } else if (Types.size() == 1) {
    Parts.push_back(address(Value));
    Parts[0].Bits = truncated(Parts[0].Bits, Types[0].Width);
  } else {
    Parts.resize(Types.size(), {0, Uncomputed});
  }
  return Parts;
}

SmallVector<Datum, 1> Memory::argument(const Argument &Parameter, const Scalars &Parts) {
  unsigned Number = Parameter.getArgNo();
  std::optional<uint64_t> Given =
      Number < Inputs.Arguments.size() ? Inputs.Arguments[Number] : std::nullopt;
  SmallVector<Datum, 1> Values;
  for (Scalar Part : Parts) {
    bool IsNull = Given == 0 && Parameter.getType()->isPointerTy() && !Parameter.hasByValAttr();
    if (Part.Is == Scalar::Kind::Pointer && !IsNull)
      Values.push_back(hostPointer({ir::ObjectRef::Kind::Parameter, Number}));
    else
      Values.push_back(
          {truncated(Given.value_or(filled(Inputs.Rest, Part, Number + 1, 0)), Part.Width)});
    Given.reset();
  }
  return Values;
}

void Memory::prepare(Store &Fresh, const Region &Of) {
  Fresh.Of = &Of;
  const GlobalVariable *Variable = Of.Variable;
  Fresh.Fixed = Variable && Variable->isConstant() && Variable->hasDefinitiveInitializer();
  auto Own = find_if(Inputs.Fills, [&](const auto &Entry) { return Entry.first == Of.Object; });
  bool HasOwnFill = Own != Inputs.Fills.end() && !Fresh.Fixed;
  if (!Fresh.Fixed) {
    Fresh.Rest = HasOwnFill ? Own->second : Inputs.Rest;
    for (const ir::Seed &S : reverse(Inputs.Seeds))
      if (S.Object == Of.Object && S.Size >= 1 && S.Size <= 8)
        provide(Fresh, S.Offset, S.Size, {S.Value});
  }
  // Memory that the host can set may hold anything, and its initialiser is the likeliest.
  const Constant *Initial =
      Variable && Variable->hasInitializer() ? Variable->getInitializer() : nullptr;
  if (!Initial || HasOwnFill || Initial->isNullValue() || isa<UndefValue>(Initial))
    return;
  for (auto [Part, Bits] : zip(split(Initial->getType(), Layout), evaluate(*Initial)))
    // The host may yet set a pointer that starts as null.
    if (Part.Is != Scalar::Kind::Pointer || Bits.Bits)
      provide(Fresh, Part.Offset, Part.bytes(), Bits);
}

/// Leaves alone the bytes that have a value.
void Memory::provide(Store &Into, int64_t Offset, unsigned Size, Datum Value) {
  if (Into.Forgotten)
    Value.Doubts |= Uncomputed;
  if (KeepLaunch && Value.Origin)
    Launch[Into.Of->Id].Pointers[Offset] = Value;
  for (unsigned I = 0; I < Size; ++I) {
    if (Datum Old; Into.Now.read(Offset + I, 1, Old))
      continue;
    Datum Byte{Value.Bits >> 8 * I, Value.Doubts};
    Into.Now.write(Offset + I, 1, Byte);
    if (KeepLaunch)
      Launch[Into.Of->Id].Bytes.write(Offset + I, 1, Byte);
  }
}

/// A value for the element at `Offset` that keeps the array distinct, or sorted.
static uint64_t nextElement(Store::Statement &Array, int64_t Offset) {
  int64_t Value = Offset / Array.Size;
  if (Array.Says == vocabulary::Contents::Distinct) {
    Value = Array.Largest + 1 + (Value < 0 ? -2 * Value - 1 : 2 * Value);
  } else {
    auto After = Array.Elements.lower_bound(Offset);
    if (After != Array.Elements.end())
      Value = std::min(Value, After->second);
    if (After != Array.Elements.begin())
      Value = std::max(Value, std::prev(After)->second);
  }
  return Array.Elements[Offset] = Value;
}

Datum Memory::supply(Store &From, int64_t Offset, Scalar Type) {
  Datum Value;
  unsigned Size = Type.bytes();
  if (From.Fixed) {
    // The rest of an initialiser is zero.
  } else if (Type.Is == Scalar::Kind::Pointer || (Size == 8 && holdsPointer(From, Offset))) {
    ir::ObjectRef Pointer = From.Of->Object;
    Pointer.Path.push_back(Offset);
    Value = From.Of->In == ir::Space::Shared ? Datum{0, Uncomputed} : hostPointer(Pointer);
  } else if (From.Stated) {
    Value.Bits = nextElement(*From.Stated, Offset);
    // Any other reading of these bytes, or a value that does not fit them, could break the fact.
    if (Size != From.Stated->Size || Type.isReal() || !isIntN(8 * Size, Value.Bits))
      Value.Doubts = Uncomputed;
  } else {
    Value.Bits = filled(From.Rest, Type, divideFloorSigned(Offset, int64_t{Size}), From.Of->Home);
  }
  provide(From, Offset, Size, Value);
  From.Now.read(Offset, Size, Value);
  return Value;
}

/// Asks the debug information, which is slow. After many misses the object is taken to hold no
/// pointers, which only narrows the inputs that a run tries.
bool Memory::holdsPointer(Store &In, int64_t Offset) {
  if (In.Fixed || In.Of->In == ir::Space::Shared || Offset % 8 || In.Misses > budget::PointerProbes)
    return false;
  bool Found = vocabulary::nameCell(Kernel, In.Of->Object, Offset, 8).Holds ==
               vocabulary::Named::Type::Pointer;
  In.Misses = Found ? 0 : In.Misses + 1;
  return Found;
}

void Memory::startClear(Store &In, int64_t Offset, unsigned Size) {
  if (is_contained(Inputs.Fills, std::pair(In.Of->Object, ir::Fill::One)))
    return;
  if (Datum Old; In.Of->In == ir::Space::Global && !In.Now.read(Offset, Size, Old))
    provide(In, Offset, Size, {});
}

void Memory::supplyRange(Store &From, int64_t Offset, uint64_t Size) {
  for (uint64_t Done = 0; Done < Size;) {
    int64_t At = Offset + Done;
    Scalar Type{Scalar::Kind::Integer, static_cast<uint8_t>(At % 4 || Size - Done < 4 ? 8 : 32)};
    if (Datum Old; Size - Done >= 8 && !From.Now.read(At, 8, Old) && holdsPointer(From, At))
      Type = {Scalar::Kind::Pointer, 64};
    read(From, At, Type);
    Done += Type.bytes();
  }
}

bool Memory::state(Store &Array, int64_t Offset, vocabulary::Contents Says, unsigned Size,
                   bool IsUnsigned) {
  if (Array.Stated && Array.Stated->Says == Says)
    return true;
  // An array that is both distinct and sorted keeps the rule for distinct ones, which ascends.
  bool WasDistinct = Array.Stated && Array.Stated->Says == vocabulary::Contents::Distinct;
  Store::Statement Fact{Says, Size};
  auto Pages = to_vector_of<int64_t>(make_first_range(Array.Now.pages()));
  for (int64_t Page : Pages)
    for (int64_t At = Page * PageBytes; At < (Page + 1) * PageBytes; ++At)
      if (Datum Value; (At - Offset) % Size == 0 && Array.Now.read(At, Size, Value))
        Fact.Elements[At] = SignExtend64(Value.Bits, 8 * Size);
  auto Values = to_vector_of<int64_t>(make_second_range(Fact.Elements));
  // Runs keep to the elements on which the signed and the unsigned order agree.
  bool Ascends = is_sorted(Values) && (!IsUnsigned || Values.empty() || Values.front() >= 0);
  sort(Values);
  Fact.Largest = Values.empty() ? -1 : Values.back();
  if (!WasDistinct)
    Array.Stated = std::move(Fact);
  return Says != vocabulary::Contents::Distinct
             ? Ascends
             : std::ranges::adjacent_find(Values) == Values.end();
}

} // namespace gpurace::runtime
