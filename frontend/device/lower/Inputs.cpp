#include "frontend/device/lower/Inputs.h"

#include "ir/Polynomial.h"
#include "support/Budgets.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

namespace gpurace::frontend {
using namespace ir;
using vocabulary::Named;

namespace {

constexpr Range Anywhere64{vocabulary::LowestAddress, power2(60)};

std::string keyOf(const Parameter &Input) {
  std::string Key = std::to_string(Input.Of.Parameter) + Input.Of.Symbol;
  for (const int64_t Offset : Input.Of.Path)
    Key += "->" + std::to_string(Offset);
  return Input.InMemory
             ? Key + "+" + std::to_string(Input.Offset) + ":" + std::to_string(Input.Size)
             : Key;
}

/// Whether the bytes are just one scalar of the struct, and not several that are read at once.
bool isOneField(const llvm::Argument &Struct, const Parameter &Cell) {
  const llvm::DataLayout &Layout = Struct.getParent()->getDataLayout();
  llvm::Type *Field = Struct.getParamByValType();
  llvm::APInt Offset(64, Cell.Offset, /*isSigned=*/true);
  while (Layout.getGEPIndexForOffset(Field, Offset))
    ;
  return Offset.isZero() && Layout.getTypeStoreSize(Field) == Cell.Size;
}

Parameter cellAt(const Place &At, unsigned Size) {
  Parameter Cell{At.In->Root, true, static_cast<int64_t>(At.Offset.value()), Size};
  for (const Expr Step : At.Path)
    Cell.Of.Path.push_back(static_cast<int64_t>(Step.value()));
  return Cell;
}

/// The memory that a pointer or a surface's handle leads to.
ObjectRef pointeeOf(const Parameter &Input) {
  ObjectRef Target = Input.Of;
  if (Input.InMemory)
    Target.Path.push_back(Input.Offset);
  return Target;
}

} // namespace

bool isFixed(const Place &At) {
  return At.Offset.isConst() && llvm::all_of(At.Path, [](Expr Step) { return Step.isConst(); });
}

Inputs::Inputs(const KernelInfo &Info, HostValues &Host, Kernel &Out)
    : Source(Info.Source), Launch(Info.Launch), Ids(Info.Ids), Roles(Info.Roles), Host(Host),
      C(Info.C), Out(Out) {
  Out.Shape.Machine = Info.Machine;
  // Arguments that the host only passes on come first, so that other terms use their names.
  for (const ArgumentValue &Given : Launch.Arguments)
    if (Given.Value && Given.Value->Operands.empty() && Given.Parameter < Source.arg_size())
      argument(*Source.getArg(Given.Parameter));
  for (const llvm::Argument &Parameter : Source.args())
    argument(Parameter);
  makeGeometry();
}

Term Inputs::launchValue(const Parameter &Input) const {
  if (Input.Of.Root != ObjectRef::Kind::Parameter || !Input.Of.Path.empty() ||
      Input.InMemory != Source.getArg(Input.Of.Parameter)->hasByValAttr())
    return Input.InMemory && !Input.IsPointer ? storedAt(Input.Of, Input.Offset, Input.Size)
                                              : nullptr;
  if (Input.InMemory && !isOneField(*Source.getArg(Input.Of.Parameter), Input))
    return nullptr;
  const auto Found = llvm::find_if(Launch.Arguments, [&](const ArgumentValue &Given) {
    return Given.Parameter == Input.Of.Parameter && Given.Offset == Input.Offset && Given.Value;
  });
  return Found == Launch.Arguments.end() ? nullptr : Found->Value;
}

Number Inputs::scalar(Parameter Input, const Named &Called, unsigned Width, bool IsSize,
                      bool IsExtent) {
  const std::string Key = keyOf(Input);
  if (const auto Found = Scalars.find(Key); Found != Scalars.end())
    return Found->second;
  const bool Truth = Width == 1 || Called.Holds == Named::Type::Boolean;
  const bool Unsigned = Truth || Called.Holds == Named::Type::Unsigned;
  Range Bounds;
  if (Width <= 64)
    Bounds = Unsigned ? Range::ofUnsigned(Truth ? 1 : Width) : Range::ofSigned(Width);
  Symbol New{Called.Name, Bounds,
             IsSize && Called.Holds != Named::Type::Float ? GrowsWithSize : 0U};

  const Term Given = Called.Holds == Named::Type::Float ? nullptr : launchValue(Input);
  const TermNode *Passed = Given.get();
  New.Traits |= Given ? opacity(Given) : 0;
  // An open value of an enum's type is one of its enumerators.
  const llvm::ArrayRef<int64_t> Values = Called.Enumerators;
  const bool IsOpen = !Passed || isUntested(*Passed);
  if (!Values.empty() && IsOpen)
    New.Traits &= ~GrowsWithSize;
  // The host's value is converted to the parameter's type. Only an extent is assumed not to wrap.
  const auto Fits = [&](Range Values) {
    if (Values.within(Bounds))
      return true;
    if (!IsExtent || Width < 32 || Bounds.meet(Values).empty())
      return false;
    Out.Assumed.insert(Assumption::OffsetsFit);
    return true;
  };
  if (!Passed || Width > 64) {
    Input.Value = Host.variable(Key, std::move(New));
  } else if (Passed->Op != TermNode::Kind::Constant && Passed->Operands.empty() &&
             !Terms.contains(Passed) && Fits(rangeOf(*Passed))) {
    New.Bounds = Bounds.meet(rangeOf(*Passed));
    Input.Value = Terms[Passed] = Host.variable(Key, std::move(New));
  } else {
    Expr Value = term(Given);
    if (!Fits(Value.range()))
      Value = wrapInto(Value, Bounds);
    New.Bounds = Bounds.meet(Value.range());
    New.SingleBit = isSingleBit(Value);
    Input.Value = Value.isConst() ? Value : Host.variable(Key, std::move(New));
    if (!Value.isConst()) {
      Out.LaunchFacts.push_back(eq(Input.Value, Value));
      Out.Definitions.push_back({Input.Value, Value});
    }
  }
  if (!Values.empty() && IsOpen)
    Out.LaunchFacts.push_back(
        anyOf(C, llvm::map_to_vector(Values, [&](int64_t Each) { return eq(Input.Value, Each); })));

  Input.Name = Called.Name;
  Input.IsFloat = Called.Holds == Named::Type::Float;
  Surfaces[Input.Value] = pointeeOf(Input);
  Out.Parameters.push_back(Input);
  return Scalars[Key] = Width == 1 ? truthValue(ge(Input.Value, 1))
                                   : Number{Input.Value, Width, !Unsigned, Unsigned};
}

Number Inputs::argument(const llvm::Argument &Parameter) {
  const ObjectRef Own{.Parameter = Parameter.getArgNo()};
  if (Parameter.getType()->isPointerTy())
    return {addressOf(Own), 64, true, true};
  const unsigned Width = Source.getDataLayout().getTypeSizeInBits(Parameter.getType());
  return scalar({.Of = Own, .Size = (Width + 7) / 8, .Subtracted = subtractedFrom(Parameter)},
                vocabulary::nameParameter(Source, Parameter.getArgNo()), Width,
                Roles.isSize(&Parameter), Roles.isExtent(&Parameter));
}

Number Inputs::field(const Place &At, unsigned Width, const llvm::Value &Load) {
  Parameter Cell = cellAt(At, (Width + 7) / 8);
  Cell.Subtracted = subtractedFrom(Load);
  // A field of a struct parameter or of a variable may be a size. What a pointer leads to is data.
  const bool IsSize = At.Path.empty() && (At.In->Where == Space::Constant || variableOf(At.In));
  return scalar(Cell, vocabulary::nameCell(Source, Cell.Of, Cell.Offset, Cell.Size), Width, IsSize,
                Roles.isExtent(&Load));
}

/// Null for an incomplete type, such as that of `extern __device__ int a[];`.
Expr Inputs::sizeOf(llvm::Type *Type) const {
  const uint64_t Bytes =
      Type->isSized() ? Source.getDataLayout().getTypeAllocSize(Type).getFixedValue() : 0;
  return Bytes == 0 ? Expr() : C.constant(Bytes);
}

Expr Inputs::newBuffer(Object New, Symbol Address) {
  Address.Traits |= HoldsAddress;
  New.IsImage = New.Where == Space::Global && vocabulary::isImage(Source, New.Root);
  New.IsScratch = New.Root.Symbol.starts_with(vocabulary::ScratchPrefix);
  const Symbol &Declared = C.declare(std::move(Address));
  Buffers[&Declared] = &Out.Objects.emplace_back(std::move(New));
  return C.apply(Declared);
}

Expr Inputs::hostPointer(Parameter Input, llvm::function_ref<Expr()> Own) {
  const ObjectRef Target = pointeeOf(Input);
  if (const auto Found = Addresses.find(Target); Found != Addresses.end())
    return Found->second;
  const auto Derived =
      llvm::find_if(Launch.Aliases, [&](const Alias &Pair) { return Pair.Pointer == Target; });
  if (Derived != Launch.Aliases.end()) {
    const Expr Offset =
        Derived->Offset ? term(Derived->Offset)
                        : Host.variable("offset " + keyOf(Input), {"offset", Range::ofSigned(48)});
    Out.SharedBuffers.push_back({Target, Derived->Target, Offset, Derived->Made});
    if (Derived->Offset && Derived->Made.empty() && !Launch.Site.empty())
      Out.SharedBuffers.back().Made = {userLocation(Launch.Site)};
    const Expr Address = addressOf(Derived->Target) + Offset;
    return Addresses[Target] = Address;
  }
  Input.IsPointer = true;
  Input.Value = Own();
  if (const Term Given = launchValue(Input))
    Out.LaunchFacts.push_back(iff(eq0(Input.Value), eq0(term(Given))));
  Out.Parameters.push_back(Input);
  return Addresses[Target] = Input.Value;
}

Expr Inputs::addressOf(const ObjectRef &Buffer) {
  if (!Buffer.Path.empty()) {
    ObjectRef Holder = Buffer;
    Holder.Path.pop_back();
    std::optional<Place> At = bufferAt(addressOf(Holder));
    if (!At)
      throw LimitReached("a pointer that is stored in an aliased buffer");
    At->Offset = C.constant(Buffer.Path.back());
    return pointerAt(*At);
  }
  if (Buffer.Root == ObjectRef::Kind::Variable) {
    if (const llvm::GlobalVariable *Global = Source.getParent()->getNamedGlobal(Buffer.Symbol))
      return addressOf(*Global);
  }
  return hostPointer({.Of = Buffer, .Size = 8}, [&] {
    const bool IsParameter = Buffer.Root == ObjectRef::Kind::Parameter;
    const bool ByValue = IsParameter && Source.getArg(Buffer.Parameter)->hasByValAttr();
    Object New{Buffer, ByValue ? Space::Constant : Space::Global};
    if (ByValue)
      New.Size = sizeOf(Source.getArg(Buffer.Parameter)->getParamByValType());
    return newBuffer(
        std::move(New),
        {IsParameter ? vocabulary::nameParameter(Source, Buffer.Parameter).Name : Buffer.Symbol,
         {ByValue ? Anywhere64.Lo : 0, Anywhere64.Hi}});
  });
}

Expr Inputs::addressOf(const llvm::GlobalVariable &Variable) {
  const bool Shared = Variable.getAddressSpace() == Out.Shape.Machine.Spaces.Shared;
  const ObjectRef Own = Shared && Variable.isDeclaration()
                            ? ObjectRef{ObjectRef::Kind::DynamicShared}
                            : ObjectRef{ObjectRef::Kind::Variable, 0, Variable.getName().str()};
  Expr &Address = Addresses[Own];
  if (Address)
    return Address;
  Space Where = Shared ? Space::Shared : Space::Global;
  if (Variable.getAddressSpace() == Out.Shape.Machine.Spaces.Constant || Variable.isConstant())
    Where = Space::Constant;
  // nvcc aligns dynamic shared memory to 16 bytes at least.
  const uint64_t Alignment = std::max<uint64_t>(Variable.getAlign().valueOrOne().value(),
                                                Shared && Variable.isDeclaration() ? 16 : 1);
  Address = newBuffer({Own, Where}, {.Name = vocabulary::nameObject(Source, Own),
                                     .Bounds = {Anywhere64.Lo, Shared ? power2(24) : Anywhere64.Hi},
                                     .Multiple = Alignment,
                                     .Placed = true});
  Globals[&Out.Objects.back()] = &Variable;
  if (Own.Root == ObjectRef::Kind::Variable)
    Out.Objects.back().Size = sizeOf(Variable.getValueType());
  if (!Variable.hasInitializer()) {
    Out.Objects.back().Initial.reset();
  } else if (!Variable.getInitializer()->isNullValue()) {
    const auto *Start = llvm::dyn_cast<llvm::ConstantInt>(Variable.getInitializer());
    Out.Objects.back().Initial = Start ? std::optional<Int>(Start->getSExtValue()) : std::nullopt;
  }
  return Address;
}

Expr Inputs::privateAddress() {
  if (!Private)
    Private = newBuffer({.Where = Space::Private}, {"local", Anywhere64});
  return Private;
}

Expr Inputs::addressOf(const llvm::AllocaInst &Variable) {
  return privateAddress() + Int{Ids.idOf(Variable)} * power2(24);
}

Place Inputs::inLocal(const llvm::AllocaInst *Variable, Expr Offset) {
  const Object *&In = Locals[Variable];
  if (!In) {
    Object &New = Out.Objects.emplace_back(Object{.Where = Space::Private});
    In = &New;
    if (Variable && Variable->isStaticAlloca()) {
      New.Root = {ObjectRef::Kind::Local, Ids.idOf(*Variable)};
      New.Size = C.constant(Variable->getAllocationSize(Source.getDataLayout())->getFixedValue());
    }
  }
  const Expr Base = Variable ? addressOf(*Variable) : privateAddress();
  return {In, {}, Base, Offset + privateAddress() - Base};
}

Expr Inputs::pointerAt(const Place &At) {
  const auto Own = [&] {
    const Symbol *Family = Pointees.lookup(At.In);
    if (!Family)
      Pointees[At.In] = Family =
          &newBuffer({At.In->Root}, {"*" + At.Base.symbol().Name, {0, Anywhere64.Hi}}).symbol();
    llvm::SmallVector<Expr, 2> Path(At.Path.begin(), At.Path.end());
    Path.push_back(At.Offset);
    return C.apply(*Family, Path);
  };
  return isFixed(At) ? hostPointer(cellAt(At, 8), Own) : linkedPointerAt(At, Own());
}

Expr Inputs::surface(Expr Handle) {
  const auto Found = Surfaces.find(Handle);
  return Found == Surfaces.end() ? Expr() : addressOf(Found->second);
}

Expr Inputs::inBlock(Expr Rank) {
  if (!BlockMark)
    BlockMark = &C.declare({"block", {0, power2(30)}, HoldsAddress});
  return C.apply(*BlockMark, Rank);
}

std::optional<Place> Inputs::bufferAt(Expr Atom) const {
  const Object *Buffer = Atom.is(ExprKind::Apply) ? Buffers.lookup(&Atom.symbol()) : nullptr;
  if (!Buffer)
    return std::nullopt;
  return Place{Buffer, llvm::SmallVector<Expr, 1>(Atom.operands()), Atom, C.constant(0)};
}

Place Inputs::untraced(Expr Address) {
  if (!Anywhere)
    Anywhere = &Out.Objects.emplace_back(Object{.Untraced = true});
  return {Anywhere, {}, C.constant(0), Address};
}

Place Inputs::placeOf(Expr Address) {
  llvm::SmallVector<Expr, 2> Bases;
  Expr Owner;
  for (const Summand &Term : Polynomial(Address).Terms)
    if (Term.Monomial.is(ExprKind::Apply) && &Term.Monomial.symbol() == BlockMark &&
        Term.Coefficient == 1 && !Owner)
      Owner = Term.Monomial;
  const Expr Own = Owner ? Address - Owner : Address;
  walk(Own, [&](Expr Part) {
    if (Part.is(ExprKind::Apply) && Part.has(HoldsAddress))
      Bases.push_back(Part);
    return Part.has(HoldsAddress) && !Part.is(ExprKind::Apply);
  });
  std::optional<Place> At = Bases.size() == 1 ? bufferAt(Bases.front()) : std::nullopt;
  if (!At)
    return untraced(Address);
  At->Offset = recombine(Own - At->Base);
  At->Owner = Owner ? Owner.operand(0) : Owner;
  return *At;
}

llvm::SmallVector<PointerTarget, 1> Inputs::targets(Expr Address) {
  llvm::SmallVector<PointerTarget, 1> Found;
  llvm::SmallVector<std::pair<Expr, Expr>, 4> Pending{{C.truth(true), Address}};
  for (size_t Steps = 0; !Pending.empty(); ++Steps) {
    if (C.Budgets.exceeds((Steps + 1) / 2, budget::PointerTargets))
      return {{C.truth(true), untraced(Address)}};
    const auto [When, Value] = Pending.pop_back_val();
    const Polynomial Sum(Value);
    const Summand *Choice = llvm::find_if(Sum.Terms, [](const Summand &Term) {
      return Term.Monomial.is(ExprKind::Ite) && Term.Monomial.has(HoldsAddress);
    });
    if (Choice == Sum.Terms.end()) {
      Found.push_back({When, placeOf(Value)});
      continue;
    }
    const Expr Ite = Choice->Monomial, Rest = Value - Ite * Choice->Coefficient;
    for (const auto &[Holds, Arm] : {std::pair(When & ~Ite.operand(0), Ite.operand(2)),
                                     std::pair(When & Ite.operand(0), Ite.operand(1))})
      // Nothing lies at null.
      if (!Holds.isFalse() && (!Arm.isConst(0) || Rest.has(HoldsAddress)))
        Pending.emplace_back(Holds, Rest + Arm * Choice->Coefficient);
  }
  return Found;
}

} // namespace gpurace::frontend
