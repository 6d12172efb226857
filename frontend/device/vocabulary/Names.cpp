#include "frontend/device/vocabulary/Names.h"

#include "frontend/device/vocabulary/Sites.h"
#include "frontend/device/vocabulary/Vocabulary.h"
#include "support/Budgets.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace gpurace::vocabulary {
namespace {

const DIType *withoutAliases(const DIType *Type) {
  while (Type && is_contained({dwarf::DW_TAG_typedef, dwarf::DW_TAG_const_type,
                               dwarf::DW_TAG_volatile_type, dwarf::DW_TAG_restrict_type,
                               dwarf::DW_TAG_atomic_type, dwarf::DW_TAG_template_alias},
                              Type->getTag()))
    Type = cast<DIDerivedType>(Type)->getBaseType();
  return Type;
}

int64_t sizeOf(const DIType *Type) {
  Type = withoutAliases(Type);
  return Type ? Type->getSizeInBits() / 8 : 0;
}

Named::Type kindOf(const DIType *Type) {
  Type = withoutAliases(Type);
  if (!Type)
    return Named::Type::Other;
  if (is_contained({dwarf::DW_TAG_pointer_type, dwarf::DW_TAG_reference_type,
                    dwarf::DW_TAG_rvalue_reference_type},
                   Type->getTag()))
    return Named::Type::Pointer;
  if (Type->getTag() == dwarf::DW_TAG_enumeration_type)
    return kindOf(cast<DICompositeType>(Type)->getBaseType());
  const auto *Basic = dyn_cast<DIBasicType>(Type);
  switch (Basic ? Basic->getEncoding() : 0) {
  case dwarf::DW_ATE_signed:
  case dwarf::DW_ATE_signed_char:
    return Named::Type::Signed;
  case dwarf::DW_ATE_unsigned:
  case dwarf::DW_ATE_unsigned_char:
  case dwarf::DW_ATE_UTF:
    return Named::Type::Unsigned;
  case dwarf::DW_ATE_boolean:
    return Named::Type::Boolean;
  case dwarf::DW_ATE_float:
    return Named::Type::Float;
  default:
    return Named::Type::Other;
  }
}

bool isImageType(const DIType *Type) {
  const auto *Pointer = dyn_cast_or_null<DIDerivedType>(withoutAliases(Type));
  return Pointer && Pointer->getBaseType() &&
         Pointer->getBaseType()->getName().starts_with("opencl_image");
}

bool lists(const NamedMDNode &Files, StringRef File) {
  return any_of(Files.operands(), [&](const MDNode *Each) {
    return cast<MDString>(Each->getOperand(0))->getString() == File;
  });
}

std::vector<int64_t> enumeratorsOf(const DIType *Type, const Module &In) {
  const auto *Enum = dyn_cast_or_null<DICompositeType>(withoutAliases(Type));
  const NamedMDNode *Flags = In.getNamedMetadata(FlagEnumsMetadata);
  if (!Enum || Enum->getTag() != dwarf::DW_TAG_enumeration_type ||
      (Flags && lists(*Flags, Enum->getName())) || Enum->getElements().size() < 2 ||
      Enum->getElements().size() > budget::Enumerators)
    return {};
  std::vector<int64_t> Values;
  for (const DINode *Each : Enum->getElements()) {
    const auto &Listed = *cast<DIEnumerator>(Each);
    if (Listed.isUnsigned() && !Listed.getValue().isIntN(63))
      return {};
    Values.push_back(Listed.isUnsigned() ? static_cast<int64_t>(Listed.getValue().getZExtValue())
                                         : Listed.getValue().getSExtValue());
  }
  // Single bits are meant to be combined, even if that is done out of sight.
  const bool AreBits = all_of(Values, [](int64_t Each) { return (Each & (Each - 1)) == 0; }) &&
                       any_of(Values, [](int64_t Each) { return Each > 2; });
  return AreBits ? std::vector<int64_t>() : Values;
}

/// A source expression that is narrowed step by step to some bytes: `rows`, `rows[2]`, `rows[2].x`.
struct Place {
  std::string Name;
  const DIType *Type = nullptr;
  /// The memory is what the expression points to.
  bool IsBehind = false;
  /// Of an array without debug information.
  int64_t ElementSize = 0;
  /// For a library's kernel, until the user's functor is reached: the library's files.
  const NamedMDNode *Library = nullptr;
  /// Its bytes may have another type than the first member's.
  bool IsInUnion = false;

  /// Appends the subscripts and fields that lead to the bytes. Returns their offset in the last.
  int64_t narrow(int64_t Offset, unsigned Size) {
    if (ElementSize)
      return subscript(Offset, std::exchange(ElementSize, 0));
    if (std::exchange(IsBehind, false))
      Offset = dereference(Offset);
    while (const auto *Whole = dyn_cast_or_null<DICompositeType>(withoutAliases(Type))) {
      if (Whole->getTag() == dwarf::DW_TAG_array_type)
        Offset = enterArray(*Whole, Offset);
      else if (!enterField(*Whole, Offset, Size))
        break;
    }
    return Offset;
  }

private:
  int64_t subscript(int64_t Offset, int64_t Stride) {
    Stride = std::max<int64_t>(Stride, 1);
    Name += "[" + itostr(divideFloorSigned(Offset, Stride)) + "]";
    return mod(Offset, Stride);
  }

  int64_t dereference(int64_t Offset) {
    const DIType *Pointer = withoutAliases(std::exchange(Type, nullptr));
    // A surface's handle is an integer, and its cells are named by their coordinates.
    if (Pointer && (kindOf(Pointer) != Named::Type::Pointer || isImageType(Pointer))) {
      constexpr int64_t PixelBytes = 16;
      Name += "(" + itostr(Offset % SurfaceRow / (isImageType(Pointer) ? PixelBytes : 1)) + ", " +
              itostr(Offset % SurfaceLayer / SurfaceRow) + ", " + itostr(Offset / SurfaceLayer) +
              ")";
      return 0;
    }
    Type = Pointer ? cast<DIDerivedType>(Pointer)->getBaseType() : nullptr;
    if (Pointer && Pointer->getTag() != dwarf::DW_TAG_pointer_type)
      return Offset;
    return subscript(Offset, sizeOf(Type));
  }

  int64_t enterArray(const DICompositeType &Array, int64_t Offset) {
    Type = Array.getBaseType();
    SmallVector<int64_t> Strides = {sizeOf(Type)};
    for (unsigned Axis = Array.getElements().size(); Axis > 1; --Axis) {
      const auto *Count = dyn_cast_if_present<ConstantInt *>(
          cast<DISubrange>(Array.getElements()[Axis - 1])->getCount());
      Strides.push_back(Strides.back() * (Count ? Count->getSExtValue() : 1));
    }
    for (int64_t Stride : reverse(Strides))
      Offset = subscript(Offset, Stride);
    return Offset;
  }

  bool enterField(const DICompositeType &Record, int64_t &Offset, unsigned Size) {
    for (const DINode *Node : Record.getElements()) {
      const auto *Field = dyn_cast<DIDerivedType>(Node);
      if (!Field || Field->isStaticMember() ||
          !is_contained({dwarf::DW_TAG_member, dwarf::DW_TAG_inheritance}, Field->getTag()))
        continue;
      int64_t Start =
          (Field->isBitField() ? cast<ConstantInt>(Field->getStorageOffsetInBits())->getZExtValue()
                               : Field->getOffsetInBits()) /
          8;
      const auto *Base = dyn_cast_or_null<DICompositeType>(withoutAliases(Field->getBaseType()));
      // An empty base class shares its place with a field.
      if (Offset < Start || Offset + Size > Start + sizeOf(Field->getBaseType()) ||
          (Field->getTag() == dwarf::DW_TAG_inheritance && sizeOf(Base) == 1))
        continue;
      // The user knows `a`, and not the `op.op.a` in which a library holds it.
      if (Library && !Field->getName().empty() && !lists(*Library, Record.getFilename())) {
        Library = nullptr;
        Name = Field->getName();
      } else if (!Field->getName().empty()) {
        Name += "." + Field->getName().str();
      }
      IsInUnion |= Record.getTag() == dwarf::DW_TAG_union_type;
      Type = Field->getBaseType();
      Offset -= Start;
      return true;
    }
    return false;
  }
};

Place parameterPlace(const Function &Kernel, unsigned Parameter) {
  Place Found{"parameter" + utostr(Parameter + 1)};
  if (const DISubprogram *Described = Kernel.getSubprogram())
    for (const DINode *Node : Described->getRetainedNodes())
      if (const auto *Variable = dyn_cast<DILocalVariable>(Node);
          Variable && Variable->getArg() == Parameter + 1) {
        Found.Type = Variable->getType();
        if (!Variable->getName().empty())
          Found.Name = Variable->getName();
        const NamedMDNode *Files = Kernel.getParent()->getNamedMetadata(LibraryFilesMetadata);
        Found.Library = Files && lists(*Files, Described->getFilename()) ? Files : nullptr;
      }
  return Found;
}

int64_t elementSize(const GlobalVariable &Variable) {
  const auto *Array = dyn_cast<ArrayType>(Variable.getValueType());
  return Array ? Variable.getDataLayout().getTypeAllocSize(Array->getElementType()) : 0;
}

Place variablePlace(const GlobalVariable &Variable) {
  SmallVector<DIGlobalVariableExpression *> Described;
  Variable.getDebugInfo(Described);
  if (!Described.empty() && !Described.front()->getVariable()->getName().empty()) {
    const DIGlobalVariable *Source = Described.front()->getVariable();
    return {Source->getName().str(), Source->getType()};
  }
  std::string Name = demangle(Variable.getName());
  return {.Name = Name.substr(Name.rfind(':') + 1), .ElementSize = elementSize(Variable)};
}

/// Of the arrays that share the buffer, the one whose elements suit the access.
Place dynamicPlace(const Module &M, unsigned Size) {
  const GlobalVariable *Best = nullptr;
  for (const GlobalVariable &Variable : M.globals())
    if (Variable.isDeclaration() && Variable.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED &&
        (!Best || (elementSize(Variable) == Size && elementSize(*Best) != Size)))
      Best = &Variable;
  return Best ? variablePlace(*Best) : Place{.Name = "shared", .ElementSize = 1};
}

const DIVariable *variableOf(const Function &Kernel, const ir::ObjectRef &Object) {
  if (Object.Root == ir::ObjectRef::Kind::Local)
    return cast_or_null<DIVariable>(
        std::next(inst_begin(Kernel), Object.Parameter)->getMetadata(VariableMetadata));
  SmallVector<DIGlobalVariableExpression *> Described;
  if (const GlobalVariable *Variable = Kernel.getParent()->getNamedGlobal(Object.Symbol))
    Variable->getDebugInfo(Described);
  return Described.empty() ? nullptr : Described.front()->getVariable();
}

Place placeOf(const Function &Kernel, const ir::ObjectRef &Object, unsigned Size) {
  Place Found{Object.Symbol};
  if (Object.Root == ir::ObjectRef::Kind::DynamicShared) {
    Found = dynamicPlace(*Kernel.getParent(), Size);
  } else if (Object.Root == ir::ObjectRef::Kind::Local) {
    const DIVariable *Source = variableOf(Kernel, Object);
    Found = Source ? Place{Source->getName().str(), Source->getType()} : Place{"a local variable"};
  } else if (Object.Root == ir::ObjectRef::Kind::Parameter) {
    Found = parameterPlace(Kernel, Object.Parameter);
    Found.IsBehind =
        Object.Parameter >= Kernel.arg_size() || !Kernel.getArg(Object.Parameter)->hasByValAttr();
  } else if (const GlobalVariable *Variable = Kernel.getParent()->getNamedGlobal(Object.Symbol)) {
    Found = variablePlace(*Variable);
  }
  for (int64_t Offset : Object.Path) {
    Found.narrow(Offset, sizeof(uint64_t));
    Found.IsBehind = true;
  }
  return Found;
}

} // namespace

Named nameParameter(const Function &Kernel, unsigned Parameter) {
  Place Found = parameterPlace(Kernel, Parameter);
  return {Found.Name, kindOf(Found.Type), enumeratorsOf(Found.Type, *Kernel.getParent())};
}

bool isImage(const Function &Kernel, const ir::ObjectRef &Object) {
  return Object.Root == ir::ObjectRef::Kind::Parameter && Object.Path.empty() &&
         isImageType(parameterPlace(Kernel, Object.Parameter).Type);
}

std::string nameObject(const Function &Kernel, const ir::ObjectRef &Object) {
  return placeOf(Kernel, Object, 0).Name;
}

ir::Location declarationOf(const Function &Kernel, const ir::ObjectRef &Object) {
  const DIVariable *Source = variableOf(Kernel, Object);
  return Source ? ir::Location{Source->getFilename().str(), Source->getLine(), 1} : ir::Location();
}

Named nameCell(const Function &Kernel, const ir::ObjectRef &Object, int64_t Offset, unsigned Size) {
  Place Found = placeOf(Kernel, Object, Size);
  bool IsWhole = Found.narrow(Offset, Size) == 0 && sizeOf(Found.Type) == Size;
  if (!IsWhole)
    return {Found.Name};
  if (Found.IsInUnion)
    return {Found.Name, kindOf(Found.Type)};
  return {Found.Name, kindOf(Found.Type), enumeratorsOf(Found.Type, *Kernel.getParent())};
}

} // namespace gpurace::vocabulary
