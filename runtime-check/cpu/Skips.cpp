#include "runtime-check/cpu/Skips.h"

#include "runtime-check/cpu/TripCount.h"
#include "support/Budgets.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace gpurace::runtime {

using Mode = Access::Mode;
using vocabulary::Op;

bool Skips::addWrite(Effects &To, const Value &Pointer, bool IsAtomic) const {
  SmallSetVector<const Value *, 8> Sources;
  Sources.insert(&Pointer);
  for (unsigned Next = 0; Next < Sources.size(); ++Next) {
    const auto *I = dyn_cast<Instruction>(Sources[Next]);
    if (!I || !To.Of->contains(I)) {
      if (const std::pair Write(Decoded.Slots.at(Sources[Next]), IsAtomic);
          !is_contained(To.Writes, Write))
        To.Writes.push_back(Write);
    } else if (isa<GetElementPtrInst, AddrSpaceCastInst>(I)) {
      Sources.insert(I->getOperand(0));
    } else if (isa<PHINode, SelectInst>(I)) {
      Sources.insert_range(drop_begin(I->operand_values(), isa<SelectInst>(I)));
    } else {
      return false;
    }
  }
  return true;
}

bool Skips::addStep(Effects &To, const Bytecode &S) const {
  if (Options.StopAt && (S.Site == Options.StopAt->first || S.Site == Options.StopAt->second))
    return false;
  switch (S.Does) {
  case Code::Load:
  case Code::Store: {
    const Mode By = Decoded.Transfers[S.Number].Does.By;
    return By != Mode::Atomic && By != Mode::Volatile &&
           (S.Does == Code::Load || addWrite(To, *S.Source->getOperand(1), false));
  }
  case Code::Update: {
    const Transfer &What = Decoded.Transfers[S.Number];
    return !What.Looks && What.Order == AtomicOrdering::Monotonic &&
           addWrite(To, *S.Source->getOperand(0), true);
  }
  case Code::Copy:
  case Code::Fill:
    return addWrite(To, *S.Source->getOperand(0), false);
  case Code::Operation:
    if (S.operation() < Op::Shuffle || S.operation() > Op::WarpReduce)
      return S.operation() == Op::ReadRegister;
    To.JoinsLanes = true;
    return true;
  case Code::CompareSwap:
  case Code::Fence:
  case Code::Pause:
    return false;
  default:
    return true;
  }
}

std::optional<Skips::Effects> Skips::effectsOf(const BasicBlock &Header) const {
  Effects Found{Decoded.Order.loopAround(Header)};
  const BasicBlock *Exit = Found.Of->getUniqueExitBlock();
  if (!Exit)
    return std::nullopt;
  auto AddResult = [&](Slot First, const Instruction &I) {
    append_range(Found.Results,
                 seq<Slot>(First, First + split(I.getType(), I.getDataLayout()).size()));
  };
  for (const BasicBlock *Block : Found.Of->blocks()) {
    for (const Bytecode &S : drop_begin(Decoded.Steps, Decoded.Starts.at(Block))) {
      if (S.Source->getParent() != Block)
        break;
      // A jump back to anything but a loop's header makes a cycle that nobody counts.
      const auto JumpsBack = [&](const BasicBlock *To) {
        const Loop *Around = Decoded.Order.loopAround(*To);
        return Decoded.Starts.at(To) <= S.Place && (!Around || Around->getHeader() != To);
      };
      if (!addStep(Found, S) || (S.Source->isTerminator() && any_of(successors(Block), JumpsBack)))
        return std::nullopt;
    }
    for (const Instruction &I : *Block)
      if (any_of(I.users(),
                 [&](const User *By) { return !Found.Of->contains(cast<Instruction>(By)); }))
        AddResult(Decoded.Slots.at(&I), I);
  }
  for (const PHINode &Phi : Exit->phis())
    AddResult(Decoded.Incoming.at(&Phi), Phi);
  return Found;
}

Datum Skips::read(const Thread &T, Slot From) const {
  return From & ConstantBit ? Decoded.Constants[From - ConstantBit] : T.Registers[From];
}

bool Skips::isLong(const Thread &T, const Loop &L) {
  const auto Known = [&](const Value &V) -> std::optional<APInt> {
    const unsigned Width = V.getType()->getIntegerBitWidth();
    if (vocabulary::opOf(V) == Op::ReadRegister)
      return APInt(Width, Shape.special(T.Time.Self, vocabulary::selector(cast<CallInst>(V), 0)));
    if (Width > 64 || !L.isLoopInvariant(&V))
      return std::nullopt;
    const Datum Held = read(T, Decoded.Slots.at(&V));
    return Held.Doubts ? std::nullopt : std::optional(APInt(Width, truncated(Held.Bits, Width)));
  };
  return countTrips(L, Known, Threads.Outcome.Steps).value_or(0) > budget::UnskippedTrips;
}

void Skips::leave(Thread &T, const Effects &Loop) {
  for (const auto &[Pointer, IsAtomic] : Loop.Writes)
    Touches.forget(T, read(T, Pointer));
  for (const Slot Result : Loop.Results)
    T.Registers[Result] = {0, Uncomputed};
  Threads.Outcome.SkippedLoops = true;
  T.Next = Decoded.Starts.at(Loop.Of->getUniqueExitBlock());
  Threads.wake(T);
}

bool Skips::skip(Thread &T, const Bytecode &Entry) {
  auto [Cached, IsNew] = ByEntry.try_emplace(&Entry);
  if (IsNew)
    Cached->second = effectsOf(*Entry.Source->getSuccessor(0));
  const std::optional<Effects> &Loop = Cached->second;
  if (!Loop || !isLong(T, *Loop->Of) || !all_of(Loop->Writes, [&](const auto &Write) {
        return Touches.claimForSkip(T, read(T, Write.first), Write.second);
      }))
    return false;
  if (!Loop->JoinsLanes) {
    leave(T, *Loop);
    return true;
  }
  // No lane gets through a shuffle before the others have come, so a warp skips as one.
  Warp &W = T.In->warpOf(T);
  ThreadList &Lanes = Waiting[{&W, &Entry}];
  Lanes.push_back(&T);
  T.Is = Thread::State::Stranded;
  if (std::cmp_less(Lanes.size(), popcount(W.Live)))
    return true;
  SkippedCollectives = W.SkippedCollectives = true;
  for (Thread *Lane : Lanes)
    leave(*Lane, *Loop);
  Waiting.erase({&W, &Entry});
  return true;
}

void Skips::finish(RunResult &Outcome) const {
  if (!Waiting.empty() && Outcome.Ended == RunResult::End::Finished)
    Threads.end(RunResult::End::CannotFollow, "only part of a warp came to a loop with a shuffle");
  erase_if(Outcome.Seen, [&](const Observation &Seen) {
    if (ir::info(Seen.Kind).Check != "race")
      return SkippedCollectives;
    // Two stores that race are no error if they are equal, which nobody knows of a skipped value.
    return Options.Rules.BenignTolerance &&
           all_of(Seen.Sites, [](const ir::Site &S) { return S.Does == ir::Action::Write; }) &&
           any_of(Seen.Sites, [&](const ir::Site &S) { return Touches.storedUncomputed(S.Id); });
  });
}

} // namespace gpurace::runtime
