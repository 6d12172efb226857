// Places and values of any type.
#include "fuzz/host/generator/Builder.h"

using namespace llvm;

namespace gpurace::fuzz::host {
namespace {

using Kind = Type::Kind;

std::vector<const Type::Member *> usableMembers(const Builder &B, const Type *Of, Wanted How) {
  std::vector<const Type::Member *> Usable;
  const bool IsRemote = Of->Is == Kind::Buffer || Of->Is == Kind::Table;
  for (const Type::Member &Each : Of->Members)
    if ((!IsRemote || B.Here.OnDevice || B.has(Managed)) && (Each.IsStable || !How.IsStable))
      Usable.push_back(&Each);
  return Usable;
}

bool leadsTo(const Builder &B, const Type *From, const Type *To, Wanted How) {
  return From == To || any_of(usableMembers(B, From, How), [&](const Type::Member *Each) {
           return leadsTo(B, Each->Of, To, How);
         });
}

bool isUsable(const Builder &B, const Variable &Each, Wanted How) {
  return !(How.IsWritable && Each.Fixed) &&
         (B.Here.May.Dispatches || !Each.Of->holds(Kind::FunctionPointer));
}

Variable enter(Builder &B, const Variable &Whole, const Type::Member &Part) {
  const bool HasSubscript = StringRef(Part.Pattern).contains("$1");
  return {fill(Part.Pattern, {Whole.Text, HasSubscript ? integer(B, {0, 2}, 0) : ""}), Part.Of};
}

/// Code that gpurace does not see must not link buffers which it allocates itself: assumption 1
/// takes those to be separate. A kernel cannot allocate.
bool mayAllocate(const Builder &B) {
  return !B.isUnseen() && !B.Here.OnDevice && B.Here.May.Repeats <= MostRepeats;
}

std::string buffer(Builder &B, int Depth) {
  const bool MayMove = Depth > 0 && B.Here.May.Repeats <= MostRepeats;
  auto Other = [&] { return value(B, B.Known.Buffer, Depth - 1); };
  if (MayMove && B.Random.oneIn(4))
    return fill(B.Random.word({"($0 + $1)", "($0 + $1)", "(&$0[$1])", "($0 + 3 - $1)",
                               "((int *)((char *)$0 + 4 * $1))"}),
                {Other(), integer(B, {0, 3}, 1)});
  if (Depth > 0 && B.has(Addresses) && !B.Here.OnDevice && B.Random.oneIn(4))
    return fill("((int *)$0)", {value(B, B.Known.Address, Depth)});
  const std::optional<std::string> Held = place(B, B.Known.Buffer);
  return Held && !(mayAllocate(B) && B.Random.oneIn(7)) ? *Held : freshBuffer(B);
}

std::string address(Builder &B, int Depth) {
  std::optional<std::string> Base = place(B, B.Known.Address);
  if (!Base || B.Random.oneIn(3))
    Base = "(uintptr_t)" + value(B, B.Known.Buffer, Depth - 1);
  if (B.Here.May.Repeats > MostRepeats)
    return *Base;
  return fill(B.Random.word({"$0", "($0 + 4 * $1)", "(($0 + 15) & ~15ul)", "(($0 + 7) / 8 * 8)",
                             "(($0 | 1) - 1)", "($0 ^ 5 ^ 5)"}),
              {*Base, integer(B, {0, 3}, 0)});
}

std::string make(Builder &B, const Type *Of, int Depth) {
  switch (Of->Is) {
  case Kind::FunctionPointer:
    return functionPointer(B);
  case Kind::StdFunction:
    return stdFunction(B);
  case Kind::Virtual:
    return "(Task *)" + newTask(B);
  default:
    std::vector<std::string> Parts;
    for (const Type *Each : Of->Parts)
      Parts.push_back(value(B, Each, Depth - 1));
    return fill(Of->Pattern, Parts);
  }
}

} // namespace

const Type *anyType(Builder &B, bool IsCopyable) {
  const bool IsLimited = B.isUnseen() || B.Here.May.Repeats > MostRepeats;
  for (;;)
    if (const Type *Of = B.pick(B.Known.All);
        (Of->IsCopyable || !IsCopyable) && !(IsLimited && Of->holds(Kind::Table)) &&
        (B.Here.May.Dispatches || !Of->holds(Kind::FunctionPointer)))
      return Of;
}

std::optional<std::string> place(Builder &B, const Type *Of, Wanted How) {
  std::vector<Variable> Roots;
  for (const Variable &Each : B.Here.Scope)
    if (isUsable(B, Each, How) && leadsTo(B, Each.Of, Of, How))
      Roots.push_back(Each);
  if (Roots.empty())
    return std::nullopt;
  Variable Found = B.pick(Roots);
  while (Found.Of != Of) {
    std::vector<const Type::Member *> Ways = usableMembers(B, Found.Of, How);
    erase_if(Ways, [&](const Type::Member *Each) { return !leadsTo(B, Each->Of, Of, How); });
    Found = enter(B, Found, *B.pick(Ways));
  }
  return Found.Text;
}

std::optional<Variable> anyPlace(Builder &B, Wanted How) {
  if (B.Here.Scope.empty())
    return std::nullopt;
  Variable Found = B.pick(B.Here.Scope);
  if (!isUsable(B, Found, How))
    return std::nullopt;
  for (;;) {
    const std::vector<const Type::Member *> Ways = usableMembers(B, Found.Of, How);
    const int Odds = Found.Of->Is == Kind::Buffer ? 1 : 4;
    if (Ways.empty() || (!Found.Of->isArray() && B.Random.below(6) >= Odds))
      return Found;
    Found = enter(B, Found, *B.pick(Ways));
  }
}

std::string freshBuffer(Builder &B) {
  return fill(B.has(Managed) ? "manage($0)" : "allocate($0)",
              {B.Random.oneIn(3) ? integer(B, {0, 255}, 0) : "0"});
}

std::string value(Builder &B, const Type *Of, int Depth) {
  if (Of->isInteger())
    return integerOf(B, Of, Depth);
  if (Depth > 0 && Of->IsCopyable && B.Random.oneIn(8))
    return fill("($0 ? $1 : $2)",
                {condition(B, 0), value(B, Of, Depth - 1), value(B, Of, Depth - 1)});
  if (Of->Is == Kind::Buffer)
    return buffer(B, Depth);
  if (Of->Is == Kind::Address)
    return address(B, Depth);
  const std::optional<std::string> Held = Of->IsCopyable ? place(B, Of) : std::nullopt;
  const bool MayMake = Of->holds(Kind::Table) ? mayAllocate(B) && B.Fuel > 0 : true;
  return Held && (!MayMake || !B.Random.oneIn(3)) ? *Held : make(B, Of, Depth);
}

} // namespace gpurace::fuzz::host
