#include "runtime-check/cpu/Faults.h"

#include "runtime-check/cpu/Arithmetic.h"

using namespace llvm;

namespace gpurace::runtime {

using Kind = ir::FindingKind;

Datum computeOffset(const Bytecode &S, Datum A, Datum B) {
  Datum Result = computeInteger(S, A, B);
  Result.Doubts &= ~Large;
  if (S.NoSignedWrap || S.Detail == Instruction::SDiv || S.Detail == Instruction::SRem ||
      S.Detail == Instruction::AShr) {
    Result.Doubts |= doubtsAsSigned(A, 32) | doubtsAsSigned(B, 32);
    return Result;
  }
  const auto Exact = [](Datum Value) -> __int128 {
    return Value.Doubts & Large ? static_cast<int64_t>(Value.Bits) : SignExtend64<32>(Value.Bits);
  };
  __int128 Value = 0;
  if (S.Detail == Instruction::Add || S.Detail == Instruction::Sub)
    Value = S.Detail == Instruction::Add ? Exact(A) + Exact(B) : Exact(A) - Exact(B);
  else if (S.Detail == Instruction::Mul || S.Detail == Instruction::Shl)
    Value = Exact(A) * (S.Detail == Instruction::Mul ? Exact(B) : __int128{1} << B.Bits % 32);
  else if (S.Detail == Instruction::Or || S.Detail == Instruction::Xor)
    Result.Doubts |= (A.Doubts | B.Doubts) & Large;
  // Code that masks or reduces a value means it to wrap.
  else if (S.Detail != Instruction::UDiv)
    Result.Doubts &= ~Wrapped;
  Result.Doubts |= Value > UINT32_MAX ? Wrapped : Value > INT32_MAX ? Large : 0U;
  return Result;
}

void Faults::report(Kind Is, const Read &Made) {
  Observation *New = Seen.add(Is, Made.By, Made.By);
  if (New && Made.Of)
    std::tie(New->Object, New->Offset, New->Size) =
        std::tie(Made.Of->Object, Made.Offset, Made.Size);
}

static ir::Action actionOf(bool Writes) { return Writes ? ir::Action::Write : ir::Action::Read; }

bool Faults::overflows(const Thread &T, Datum Pointer, bool Writes) {
  if (!seeks(Kind::IndexOverflow) || !(Pointer.Doubts & (Poison | Wrapped)) ||
      Pointer.Doubts & (Uncomputed | Inexact))
    return false;
  report(Kind::IndexOverflow, {{Site, actionOf(Writes), T.Time.Self}});
  return true;
}

bool Faults::leaves(const Thread &T, const Region &Of, int64_t Offset, uint64_t Size, bool Writes) {
  if (!seeks(Kind::OutOfBounds) || Size == 0)
    return false;
  const auto Given =
      find_if(Inputs.Rooms, [&](const ir::Room &Each) { return Each.Object == Of.Object; });
  if (Of.Size == 0 && Given == Inputs.Rooms.end())
    return false;
  const ir::Room Room = Of.Size ? ir::Room{.End = static_cast<int64_t>(Of.Size)} : *Given;
  if (Offset >= Room.Begin && Offset <= Room.End && std::cmp_less_equal(Size, Room.End - Offset))
    return false;
  report(Kind::OutOfBounds,
         {{Site, actionOf(Writes), T.Time.Self}, &Of, Offset, static_cast<unsigned>(Size)});
  return true;
}

uint32_t Faults::readUnwritten(const Thread &T, const Region &Of, int64_t Offset, unsigned Size) {
  if (Options.StopAt && Options.StopAt->first != Site)
    return 0;
  Latest = Read{{Site, ir::Action::Read, T.Time.Self}, &Of, Offset, Size};
  Unwritten.insert_or_assign(T.Time.Self, *Latest);
  return Uninitialised;
}

void Faults::useUnwritten(const Thread &T) {
  if (Latest)
    report(Kind::UninitialisedRead, Unwritten.lookup_or(T.Time.Self, *Latest));
}

} // namespace gpurace::runtime
