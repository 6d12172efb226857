// Constants, globals and addresses.
#include "frontend/host/run/Interpreter.h"

#include "support/Budgets.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/SaveAndRestore.h"

namespace gpurace::frontend::host {
using llvm::dyn_cast;
using llvm::isa;

Interpreter::Interpreter(Session &Shared, bool IsMain)
    : Shared(Shared), Program(Shared.Program), Pool(Shared.Pool), Host(Pool), Compute(Host),
      Exception(&Host.create(Filling::Undefined)), Configuration(&Host.create(Filling::Opaque)),
      LastLaunch(&Host.create(Filling::Opaque)), IsMain(IsMain),
      DestructorsLaunch(llvm::any_of(Program.Routines, [](const Routine &Each) {
        return Each.MayLaunch && !Each.IsLibrary && Each.Name.starts_with("~");
      })) {
  LastLaunch->Retained.emplace_back();
  Host.store(Host.address(*Configuration), PointerShape.Bytes, Host.null());
}

int64_t Interpreter::sizeOf(llvm::Type *Type) const {
  return Type->isSized() ? Program.Modules.front()->getDataLayout().getTypeAllocSize(Type) : 0;
}

Term Interpreter::line() {
  const auto *At = llvm::dyn_cast_or_null<llvm::Instruction>(Host.Here.Where);
  if (!At)
    return nullptr;
  const auto [Entry, IsNew] = LineNumbers.try_emplace(At, Lines.size());
  if (IsNew)
    Lines.push_back(At);
  // Above the truth values, which are no tables.
  return Pool.constant(Entry->second + 2);
}

Value Interpreter::unknown(llvm::Type *Type, llvm::ArrayRef<Term> Related) {
  if (const std::optional<Shape> Form = shapeOf(Type))
    return Host.unknown(*Form, Filling::Opaque, Related);
  return Type->isSized() ? Host.snapshot(Filling::Opaque, sizeOf(Type)) : Value();
}

void Interpreter::initialise(Contents &Held, int64_t Offset, const llvm::Constant &Given,
                             bool WithIntegers) {
  llvm::Type *Type = Given.getType();
  if (isa<llvm::UndefValue>(Given) || (!WithIntegers && !Given.needsRelocation()) ||
      (Given.isNullValue() && !shapeOf(Type)))
    return;
  if (const std::optional<Shape> Form = shapeOf(Type)) {
    Held.Cells[Offset] = {constant(Given), Form->Bytes};
    return;
  }
  auto *Struct = dyn_cast<llvm::StructType>(Type);
  for (unsigned I = 0; const llvm::Constant *Part = Given.getAggregateElement(I); ++I)
    initialise(Held,
               Offset + (Struct ? Program.Modules.front()
                                      ->getDataLayout()
                                      .getStructLayout(Struct)
                                      ->getElementOffset(I)
                                : I * sizeOf(Part->getType())),
               *Part, WithIntegers);
}

Object &Interpreter::objectOf(const llvm::GlobalObject &Used) {
  if (Object *Known = Globals.lookup(&Used))
    return *Known;
  const auto *Named = dyn_cast<llvm::Function>(&Used);
  const llvm::GlobalVariable *Variable =
      Named ? nullptr : &Program.variable(llvm::cast<llvm::GlobalVariable>(Used));
  if (const llvm::GlobalObject *Defined =
          Named ? static_cast<const llvm::GlobalObject *>(Program.routine(*Named).Code) : Variable;
      Defined != &Used) {
    Object &Found = objectOf(*Defined);
    return *(Globals[&Used] = &Found);
  }
  llvm::SaveAndRestore Old(Pool.Backdate, 1U);
  llvm::SaveAndRestore Outside(Host.Here, Origin{.Where = &Used});
  const int64_t Size =
      Variable && !Variable->isDeclaration() ? sizeOf(Variable->getValueType()) : 0;
  Object &New =
      *(Globals[&Used] = &Host.create(Filling::Opaque, Size ? Pool.constant(Size) : nullptr));
  New.Initial->Epoch = {};
  New.Function = Named;
  New.Variable = Variable;
  New.IsConstant = Named || (Variable->isConstant() && !Variable->hasAttribute(attribute::Device));
  if (Named)
    return New;
  const bool OnDevice = Variable->hasAttribute(attribute::Device);
  const bool IsShared = !New.IsConstant && !OnDevice &&
                        (Variable->isDeclaration() || Variable->hasAttribute(attribute::Hidden) ||
                         (Shared.HasOtherFiles && !Variable->hasLocalLinkage()));
  New.IsHolder = !OnDevice;
  if (IsShared || (OnDevice && Variable->hasAttribute(attribute::Hidden)))
    New.Retained.emplace_back();
  // An earlier call, or another file, may have changed it. What a device variable starts with is in
  // the device's module.
  const bool IsSet = !Variable->hasInitializer() ||
                     (!IsMain && (IsShared || Program.isWritten(*Variable))) ||
                     (OnDevice && !IsMain && !Variable->hasLocalLinkage());
  if (IsSet && !New.IsConstant) {
    New.Reached = New.Initial->Rest->Reached =
        &Shared.Links.root(Program.keyOf(*Variable, Variable->getName()));
    Host.UsedPaths.push_back(&New.Reached->Children[Path::Anywhere]);
  } else if (OnDevice) {
    New.Initial->Rest->IsInitialiser = true;
  } else if (Variable->hasInitializer()) {
    const llvm::Constant &Data = *Variable->getInitializer();
    const auto *Text = dyn_cast<llvm::ConstantDataArray>(&Data);
    const bool WithIntegers =
        Data.isNullValue() || (Size <= 4 * static_cast<int64_t>(budget::HostInitialCells) &&
                               !(Text && Text->isCString() && Variable->hasPrivateLinkage()));
    New.Initial->Rest->Kind = WithIntegers ? Filling::Zero : Filling::Opaque;
    initialise(*New.Initial, 0, Data, WithIntegers);
  }
  if (Path &Address = Shared.Links.root(Program.keyOf(*Variable, Variable->getName()));
      !IsMain && !New.IsConstant) {
    Host.UsedPaths.push_back(&Address);
    if (Address.Linked || (Host.IsTangled && OnDevice && Shared.HasSymbolAddresses))
      Host.shareAddress(New, Address);
  }
  return New;
}

Value Interpreter::constant(const llvm::Constant &Given) {
  const std::optional<Shape> Form = shapeOf(Given.getType());
  if (isa<llvm::UndefValue>(Given))
    return {};
  if (!Form) {
    const Value Bytes = Host.snapshot(Filling::Zero, sizeOf(Given.getType()));
    initialise(*Bytes.Bytes->Held, 0, Given, /*WithIntegers=*/true);
    return Bytes;
  }
  if (const auto *Integer = dyn_cast<llvm::ConstantInt>(&Given);
      Integer && Integer->getValue().isSignedIntN(64))
    return {Pool.constant(Form->IsBool ? Integer->getZExtValue() : Integer->getSExtValue())};
  if (const auto *Real = dyn_cast<llvm::ConstantFP>(&Given)) {
    // Clang has folded `1000 / 256.0`.
    constexpr int MostFractionBits = 16;
    for (int Bits = 0; Bits <= MostFractionBits; ++Bits) {
      llvm::APSInt Whole(64, /*isUnsigned=*/false);
      bool IsExact = false;
      scalbn(Real->getValue(), Bits, llvm::APFloat::rmTowardZero)
          .convertToInteger(Whole, llvm::APFloat::rmTowardZero, &IsExact);
      if (IsExact)
        return {Pool.constant(Whole.getSExtValue()), nullptr, Pool.constant(int64_t{1} << Bits)};
    }
    return {.Divisor = Pool.constant(1)};
  }
  if (isa<llvm::ConstantPointerNull>(Given))
    return Host.null();
  if (const auto *Global = dyn_cast<llvm::GlobalObject>(&Given))
    return Host.address(objectOf(*Global));
  if (const auto *Alias = dyn_cast<llvm::GlobalAlias>(&Given))
    return constant(*Alias->getAliasee());
  if (const auto *Address = dyn_cast<llvm::GEPOperator>(&Given))
    return element(*Address);
  const auto *Formula = dyn_cast<llvm::ConstantExpr>(&Given);
  if (Formula && Formula->isCast() && Form->Bytes == PointerShape.Bytes)
    return Host.as(constant(*Formula->getOperand(0)), *Form);
  for (const llvm::Value *Part :
       Formula ? Formula->operands() : decltype(Formula->operands())(nullptr, nullptr))
    Host.leak(operand(Part));
  return Host.unknown(*Form);
}

Value Interpreter::operand(const llvm::Value *Of) {
  if (const auto *Given = dyn_cast<llvm::Constant>(Of))
    return constant(*Given);
  return frame().Values.lookup(Of);
}

Value Interpreter::scalar(const llvm::Value *Of) {
  const std::optional<Shape> Form = shapeOf(Of->getType());
  return Form ? Host.as(operand(Of), *Form) : operand(Of);
}

Value Interpreter::element(const llvm::GEPOperator &Address) {
  const llvm::DataLayout &Layout = Program.Modules.front()->getDataLayout();
  Value Result = scalar(Address.getPointerOperand());
  for (auto Step = llvm::gep_type_begin(Address); Step != llvm::gep_type_end(Address); ++Step) {
    const Term Index = Compute.number(operand(Step.getOperand()),
                                      Step.getOperand()->getType()->getIntegerBitWidth());
    if (llvm::StructType *Struct = Step.getStructTypeOrNull()) {
      Result = Host.offset(Result, Layout.getStructLayout(Struct)->getElementOffset(Index->Min));
      continue;
    }
    const int64_t Stride = Step.getSequentialElementStride(Layout);
    Result = Host.offset(Result, Index->within(Truth) && Stride > 1
                                     ? Pool.select(Index, Pool.constant(Stride), Pool.constant(0))
                                     : Pool.make(Op::Mul, Index, Stride));
  }
  return Result;
}

Span Interpreter::extentOf(const llvm::Value *Address, bool OfArray) {
  for (const llvm::GEPOperator *Part; (Part = dyn_cast<llvm::GEPOperator>(Address));) {
    llvm::Type *Whole = Part->getSourceElementType();
    const bool IsArray =
        Whole->isArrayTy() && Part->getNumIndices() == 2 && Whole->getArrayNumElements() > 1;
    const bool IsField = Whole->isStructTy() && Part->getNumIndices() == 2 && !OfArray &&
                         !Part->getResultElementType()->isArrayTy();
    const Value Start = scalar(IsField ? Part : Part->getPointerOperand());
    if ((IsArray || IsField) && Start.Number->isConstant() &&
        Start.Number->within({-Far / 2, Far / 2}))
      return {Start.Number->Min,
              Start.Number->Min + sizeOf(IsArray ? Whole : Part->getResultElementType())};
    // A step by bytes leads to a base class, or is the program's own arithmetic.
    if (Whole->isIntegerTy(8))
      break;
    Address = Part->getPointerOperand();
  }
  return {};
}

} // namespace gpurace::frontend::host
