#include "fuzz/host/Recorded.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

#include <deque>

using namespace llvm;

namespace gpurace::fuzz::host {
namespace {

bool isUsedBy(const Value &Variable, const Function &Kernel) {
  return any_of(Variable.users(), [&](const User *By) {
    const auto *Step = dyn_cast<Instruction>(By);
    return Step ? Step->getFunction() == &Kernel : isa<ConstantExpr>(By) && isUsedBy(*By, Kernel);
  });
}

} // namespace

Recorded::Recorded(const Record &Seen, const Function &Kernel) : Seen(Seen), Kernel(Kernel) {
  std::deque<ir::ObjectRef> Work;
  for (unsigned Index = 0; Index < Seen.Parameters; ++Index)
    Work.push_back({.Parameter = Index});
  for (const GlobalVariable &Each : Kernel.getParent()->globals())
    if (!Seen.Variables.empty() && isUsedBy(Each, Kernel))
      Work.push_back({ir::ObjectRef::Kind::Variable, 0, Each.getName().str()});
  for (; !Work.empty(); Work.pop_front()) {
    const ir::ObjectRef &Way = Work.front();
    const std::optional<Pointer> Stored = pointerAt(Way);
    const std::optional<Address> Buffer = bufferAt(Way);
    if (!Buffer || (Stored && !Pointers.try_emplace(*Stored, Way).second))
      continue;
    for (const int64_t Offset : make_first_range(Seen.Objects[Buffer->Object].Pointers))
      Work.emplace_back(Way).Path.push_back(Offset - Buffer->Offset);
  }
}

bool Recorded::isStruct(unsigned Parameter) const {
  return Kernel.getArg(Parameter)->hasByValAttr();
}

std::optional<Recorded::Pointer> Recorded::pointerAt(const ir::ObjectRef &Ref) const {
  Pointer Stored{Ref.Parameter, 0};
  if (!Ref.Path.empty()) {
    ir::ObjectRef Holder = Ref;
    Holder.Path.pop_back();
    const std::optional<Address> Buffer = bufferAt(Holder);
    if (!Buffer)
      return std::nullopt;
    Stored = {Buffer->Object, Buffer->Offset + Ref.Path.back()};
  } else if (Ref.Root == ir::ObjectRef::Kind::Variable) {
    const auto Found = Seen.Variables.find(demangle(Ref.Symbol));
    return Found == Seen.Variables.end() ? std::nullopt
                                         : std::optional(Pointer{Found->second, OwnAddress});
  } else if (isStruct(Ref.Parameter)) {
    return std::nullopt;
  }
  return Seen.Objects[Stored.Object].Pointers.contains(Stored.Offset) ? std::optional(Stored)
                                                                      : std::nullopt;
}

std::optional<Address> Recorded::bufferAt(const ir::ObjectRef &Ref) const {
  if (Ref.Root == ir::ObjectRef::Kind::Parameter && Ref.Path.empty() && isStruct(Ref.Parameter))
    return Address{Ref.Parameter, 0};
  const std::optional<Pointer> Stored = pointerAt(Ref);
  return Stored ? std::optional(targetOf(*Stored)) : std::nullopt;
}

Address Recorded::targetOf(Pointer Stored) const {
  return Stored.Offset == OwnAddress ? Address{Stored.Object, 0}
                                     : Seen.Objects[Stored.Object].Pointers.at(Stored.Offset);
}

std::set<Recorded::Pointer> Recorded::pointersBehind(size_t Object) const {
  std::set<Pointer> Found;
  for (SmallVector<size_t> Work = {Object}; !Work.empty();) {
    const size_t Holder = Work.pop_back_val();
    for (const auto &[Offset, Target] : Seen.Objects[Holder].Pointers)
      if (Found.insert({Holder, Offset}).second)
        Work.push_back(Target.Object);
  }
  return Found;
}

std::optional<uint64_t> Recorded::load(Address From, unsigned Bytes) const {
  const Object &In = Seen.Objects[From.Object];
  if (From.Offset < 0 || From.Offset + Bytes > In.Bytes)
    return std::nullopt;
  uint64_t Bits = 0;
  for (int64_t At = From.Offset + Bytes - 1; At >= From.Offset; --At)
    Bits = Bits << 8 | (std::prev(In.Words.upper_bound(At))->second >> (At % 4 * 8) & 0xff);
  return Bits;
}

std::optional<Recorded::Scalar> Recorded::argument(unsigned Parameter, int64_t Offset) const {
  const DataLayout &Layout = Kernel.getDataLayout();
  const Argument &Given = *Kernel.getArg(Parameter);
  Type *Field = isStruct(Parameter) ? Given.getParamByValType() : Given.getType();
  APInt Rest(64, Offset);
  while (Field->isAggregateType())
    if (!Layout.getGEPIndexForOffset(Field, Rest))
      return std::nullopt;
  const unsigned Bytes = Layout.getTypeStoreSize(Field);
  const std::optional<uint64_t> Bits = load({Parameter, Offset}, Bytes);
  return Bits && Rest.isZero() ? std::optional(Scalar{*Bits, Bytes, Field->isPointerTy()})
                               : std::nullopt;
}

} // namespace gpurace::fuzz::host
