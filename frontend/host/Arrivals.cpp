// Notes what a kernel is given when the host arrives at its launch.
#include "frontend/host/Interpreter.h"

using namespace clang;

namespace gpurace::frontend::launch {
namespace {

constexpr size_t MaxSlots = 256, MaxSlotsInMemory = 16;

} // namespace

void Interpreter::addSlots(std::vector<Slot> &Slots, unsigned Parameter, int64_t Offset,
                           QualType Type) {
  if (std::optional<Shape> Form = shapeOf(Type)) {
    if (Form->Is != Shape::Kind::Real && Form->Bytes <= 8)
      Slots.push_back({Parameter, Offset, *Form});
  } else if (const ConstantArrayType *Array = Context.getAsConstantArrayType(Type)) {
    for (uint64_t I = 0;
         I < std::min<uint64_t>(Array->getZExtSize(), MaxSlots) && Slots.size() < MaxSlots; ++I)
      addSlots(Slots, Parameter, Offset + I * sizeOf(Array->getElementType()),
               Array->getElementType());
  } else if (const CXXRecordDecl *Class = Type->getAsCXXRecordDecl(); Class && sizeOf(Type)) {
    for (const CXXBaseSpecifier &Base : Class->bases())
      if (!Base.isVirtual())
        addSlots(Slots, Parameter, Offset + offsetOfBase(*Class, Base.getType()), Base.getType());
    // The kernel may read any member of a union, so only a scalar that fills it has a slot.
    for (const FieldDecl *Field : Class->fields())
      if (!Field->isBitField() &&
          (!Class->isUnion() || (Field->getFieldIndex() == 0 && shapeOf(Field->getType()) &&
                                 sizeOf(Field->getType()) == sizeOf(Type))))
        addSlots(Slots, Parameter, Offset + offsetOf(*Field), Field->getType());
  }
}

std::vector<Slot> Interpreter::slotsOf(const FunctionDecl &Kernel) {
  std::vector<Slot> Slots;
  for (auto [Index, Parameter] : llvm::enumerate(Kernel.parameters())) {
    size_t First = Slots.size();
    addSlots(Slots, Index, 0, Parameter->getType());
    if (shapeOf(Parameter->getType()) && Slots.size() > First)
      Slots.back().Field.reset();
  }
  // These come last, so that a parameter names a buffer that both share.
  auto AddPointers = [&](unsigned Parameter, const Object *Variable, QualType Type) {
    std::vector<Slot> Parts;
    addSlots(Parts, Parameter, 0, Type);
    std::erase_if(Parts, [](const Slot &Part) { return Part.Form.Is != Shape::Kind::Pointer; });
    for (const Slot &Part : ArrayRef(Parts).take_front(MaxSlotsInMemory))
      Slots.push_back({Parameter, Part.Field, Part.Form, true, Variable});
  };
  for (auto [Index, Parameter] : llvm::enumerate(Kernel.parameters()))
    if (Parameter->getType()->isPointerType())
      AddPointers(Index, nullptr, Parameter->getType()->getPointeeType());
  for (const VarDecl *Variable : Text.deviceVariablesOf(Kernel))
    for (const Object *Holder : Host.targets(global(*Variable)))
      if (!Holder->Symbol.empty())
        AddPointers(0, Holder, Variable->getType());
  return Slots;
}

std::array<Term, 9> Interpreter::sizesAt(Value Grid, Value Block) {
  std::array<Term, 9> Sizes;
  Sizes.fill(Pool.constant(0));
  Shape Unsigned = *shapeOf(Context.UnsignedIntTy);
  Host.Here.Name = "a size of the launch";
  for (size_t Axis = 0; Axis < 6; ++Axis)
    if (Value From = Axis < 3 ? Block : Grid; From.Base)
      Sizes[Axis] = Host.load(Host.offset(From, Axis % 3 * Unsigned.Bytes), Unsigned).Number;
    else
      Sizes[Axis] = Host.unknown(Unsigned).Number;
  return Sizes;
}

void Interpreter::arrive(const FunctionDecl &Kernel, Arrival Reached,
                         llvm::function_ref<Value(unsigned, QualType)> Parameter) {
  SmallVector<Value> Given;
  for (auto [Index, Declared] : llvm::enumerate(Kernel.parameters()))
    Given.push_back(Parameter(Index, Declared->getType()));
  for (const Slot &Place : slotsOf(Kernel)) {
    Host.Here.Name = Place.Variable ? "" : Kernel.getParamDecl(Place.Parameter)->getName();
    Value Held = Place.Variable ? Host.address(Place.Variable->Id, 0) : Given[Place.Parameter];
    if (Place.Field && Held.Base)
      Held = Host.load(Host.offset(Held, *Place.Field), Place.Form);
    bool Fits = Held.Number && (Held.Base != nullptr) == (Place.Form.Is == Shape::Kind::Pointer);
    Reached.Arguments.push_back(Fits ? Held : Host.unknown(Place.Form));
  }
  Reached.Facts = Host.Now.Guard;
  // The host may read what the kernel wrote.
  for (Value Pointer : llvm::concat<Value>(Reached.Arguments, OnDevice))
    hand(Pointer, 0, Filling::Opaque, /*IsRetained=*/false);
  for (const VarDecl *Variable : Text.deviceVariablesOf(Kernel))
    if (Text.isWritten(*Variable))
      Host.fill(global(*Variable), WholeObject, Filling::Opaque);
  Arrivals.emplace_back(&Kernel, std::move(Reached));
}

void Interpreter::launch(Value Kernel, const Expr &Site, const std::array<Term, 9> &Sizes,
                         llvm::function_ref<Value(unsigned, QualType)> Parameter) {
  forEachCallee(Kernel.Base, [&](const FunctionDecl *Callee) {
    if (Callee && isKernel(Callee) && Host.Now.Reached)
      arrive(*Callee, {.Sizes = Sizes, .Site = stackAt(Site.getBeginLoc())}, Parameter);
    return Value{};
  });
}

void Interpreter::launchSomehow(const FunctionDecl &Kernel, ir::Stack Site) {
  Host.Now = {};
  Host.Here = {"", Kernel.getLocation().getRawEncoding()};
  arrive(Kernel, {.Sizes = sizesAt({}, {}), .Site = std::move(Site)},
         [](unsigned, QualType) { return Value{}; });
}

} // namespace gpurace::frontend::launch
