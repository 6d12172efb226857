#include "runtime-check/cpu/Machine.h"

#include "runtime-check/cpu/Arithmetic.h"
#include "runtime-check/cpu/Library.h"
#include "support/Budgets.h"

using namespace llvm;

namespace gpurace::runtime {

using End = RunResult::End;
using State = Thread::State;
using vocabulary::Op;

Machine::Machine(const Function &Kernel, const ir::Witness &Inputs, const RunOptions &Options,
                 bool KeepLaunch)
    : Inputs(Inputs), Options(Options), Shape(Inputs, Options.MaxBlocks, Options.Rules.Machine),
      Space(Kernel, Inputs, KeepLaunch),
      Decoded(Kernel, Space, Options.Rules, Options.SkipsLoops && !Options.Rules.WarpSync),
      Seen(Shape, Options), Watched(Inputs, Options, Seen),
      Threads(Shape, Decoded, Watched, Options.Rules.WarpSync, Inputs.FirstIsSlow),
      Touches(Shape, Options, Space, Threads, Seen, Inputs.Judged),
      Barriers(Shape, Decoded.Order, Threads, Seen, Inputs.Judged),
      LongLoops(Shape, Options, Decoded, Threads, Touches) {}

RunResult Machine::run() {
  RunResult &Outcome = Threads.Outcome;
  uint64_t Limit = Options.MaxSteps;
  while (Outcome.Ended != End::IllegalInput && Outcome.Steps < Limit) {
    Thread *T = Threads.next();
    if (!T) {
      if (!Seen.sawTarget() && (Threads.startCluster() || Barriers.resolveStall()))
        continue;
      break;
    }
    execute(*T);
    Threads.settle(*T);
    // An `assert` that fails after the race still makes the inputs illegal, so run on a while.
    if (Seen.sawTarget())
      Limit =
          std::min(Limit, Outcome.Steps + (Decoded.StatesFacts ? budget::StepsForFacts.Value : 0));
  }
  if (Outcome.Ended == End::IllegalInput)
    return Outcome;
  if (Seen.sawTarget())
    Threads.end(End::Stopped, "the run has seen what it looked for");
  else if (Outcome.Steps >= Limit)
    Threads.end(End::OutOfSteps, "the run has used up its steps");
  Outcome.Seen = Seen.observations();
  LongLoops.finish(Outcome);
  return Outcome;
}

Datum Machine::anyValue(const Bytecode &S, uint64_t Index) const {
  return {filled(Inputs.Rest, S.Type, Index, S.Site + S.Number)};
}

const Bytecode *Machine::skipArms(Thread &T, const Bytecode &Branch) {
  const BasicBlock *Join = Decoded.Order.idleUntil(*Branch.Source->getParent());
  // A jump back must use up the thread's time slice, so it cannot be skipped.
  if (!Join || Decoded.Starts.at(Join) < Branch.Place)
    return nullptr;
  const Bytecode *Start = &Decoded.Steps[Decoded.Starts.at(Join)];
  for (const Bytecode *Phi = Start; isa<PHINode>(Phi->Source); ++Phi)
    if (Phi->Does == Code::Move)
      T.Registers[Phi->In[0]] = {mix(Threads.Outcome.Steps, Phi->Place) & 1, Uncomputed};
  return Start;
}

static bool mayPoll(const Access &Does) {
  return Does.By == Access::Mode::Volatile || Does.By == Access::Mode::Atomic;
}

void Machine::execute(Thread &T) {
  Datum *const Registers = T.Registers.data();
  const std::array<const Datum *, 2> Banks = {Registers, Decoded.Constants.data()};
  auto Read = [&](Slot From) -> const Datum & {
    return Banks[From / ConstantBit][From % ConstantBit];
  };
  auto Operands = [&](const Bytecode &S) {
    return std::array{Read(S.In[0]), Read(S.In[1]), Read(S.In[2]), Read(S.In[3])};
  };
  const Bytecode *const Steps = Decoded.Steps.data();
  uint64_t &Count = Threads.Outcome.Steps;
  for (const Bytecode *Next = Steps + T.Next;;) {
    const Bytecode &S = *Next++;
    const Datum &A = Read(S.In[0]), &B = Read(S.In[1]);
    ++Count;
    switch (S.Does) {
    case Code::Move:
      Registers[S.To] = A;
      continue;
    case Code::Integer:
    case Code::Offset:
      if (B.Bits == 0 && Instruction::isIntDivRem(S.Detail) &&
          !(B.Doubts & (Uncomputed | Inexact))) {
        T.Misled |= (B.Doubts & Raced) != 0;
        return Threads.reject(T, "a division by zero");
      }
      Registers[S.To] = S.Does == Code::Integer ? computeInteger(S, A, B) : computeOffset(S, A, B);
      continue;
    case Code::Compare:
      Registers[S.To] = compareIntegers(S, A, B);
      continue;
    case Code::WideInteger:
    case Code::WideCompare:
      computeWide(S, Operands(S), Registers + S.To);
      continue;
    case Code::Real:
      Registers[S.To] = computeReal(S.Detail, S.Type, A, B);
      continue;
    case Code::CompareReal:
      Registers[S.To] = compareReals(S, A, B);
      continue;
    case Code::Select:
      Registers[S.To] = A.Bits ? B : Read(S.In[2]);
      Registers[S.To].Doubts |= A.Doubts & ~(Wrapped | Large);
      continue;
    case Code::Splice:
      Registers[S.To] = {A.Bits | truncated(B.Bits >> S.Bits.From, S.Bits.Width) << S.Bits.To,
                         A.Doubts | B.Doubts};
      continue;
    case Code::SignExtend:
      Registers[S.To] = {truncated(SignExtend64(A.Bits, S.From.Width), S.Type.Width),
                         doubtsAsSigned(A, S.From.Width)};
      continue;
    case Code::Convert:
      Registers[S.To] = convert(S, A);
      continue;
    case Code::Index:
      Registers[S.To] = {A.Bits +
                             SignExtend64(B.Bits, S.Type.Width) * static_cast<uint64_t>(S.Number),
                         A.Doubts | doubtsAsSigned(B, S.Type.Width), A.Origin};
      continue;
    case Code::Library:
      Registers[S.To] = callLibrary(S.Number, S.Type, S.From, A, B, Read(S.In[2]));
      continue;
    case Code::Hash:
      Registers[S.To] = {truncated(mix(A.Bits + S.Number, B.Bits), S.Type.Width), Uncomputed};
      continue;
    case Code::AnyOf:
      Registers[S.To] = anyValue(S, truncated(A.Bits, 16));
      continue;
    case Code::AnyNew:
      Registers[S.To] = anyValue(S, FreshValues++);
      continue;
    case Code::Clock:
      Registers[S.To] = {truncated(Count, S.Type.Width)};
      continue;
    case Code::Freeze:
      Registers[S.To] = {A.Bits, A.Doubts & Poison ? A.Doubts | Uncomputed : A.Doubts, A.Origin};
      continue;
    case Code::Trip:
      ++T.Trips[S.To];
      std::fill(T.Trips.begin() + S.To + 1, T.Trips.begin() + S.Number, 0);
      continue;
    case Code::EnterLoop:
      if (LongLoops.skip(T, S))
        return;
      continue;
    case Code::Branch:
      if (const Bytecode *Join = A.Doubts & (Uncomputed | Inexact) ? skipArms(T, S) : nullptr) {
        Next = Join;
        continue;
      }
      if (!Threads.trusts(T, A))
        return;
      [[fallthrough]];
    case Code::Jump:
      Next = Steps + (S.Does == Code::Jump || A.Bits ? S.Number : S.To);
      if (Next > &S)
        continue;
      T.Next = Next->Place;
      if (Count >= Options.MaxSteps || Threads.jumps(T))
        return;
      continue;
    case Code::Fence:
      if (const Transfer &What = Decoded.Transfers[S.Number]; What.Orders & Inputs.Judged)
        fence(T.Time, What.Does.Reach, What.Order);
      continue;
    case Code::Load:
    case Code::Store:
    case Code::Update:
    case Code::CompareSwap: {
      const Transfer &What = Decoded.Transfers[S.Number];
      Watched.Site = S.Site;
      Touches.transfer(T, S, What, A, &B, &Read(S.In[2]));
      T.Next = S.Place + 1;
      if (T.Is != State::Ready || (Seen.sawTarget() && !Decoded.StatesFacts) ||
          (What.Looks && mayPoll(What.Does) && Threads.polls(T)))
        return;
      continue;
    }
    case Code::Exit:
      Threads.retire(T);
      Touches.leave(T);
      return Barriers.leave(T);
    case Code::Pause:
    case Code::Copy:
    case Code::Fill:
    case Code::Operation:
      if (T.Returned && S.Does == Code::Pause)
        continue;
      T.At = &S;
      Watched.Site = S.Site;
      T.Next = S.Place + 1;
      T.Operands = Operands(S);
      if (!operate(T) || Count >= Options.MaxSteps)
        return;
    }
  }
}

static bool ordersMemory(Op Does) {
  return is_contained({Op::Barrier, Op::BarrierArrive, Op::BarrierCount, Op::WarpSync,
                       Op::ClusterArrive, Op::ClusterWait, Op::GridSync, Op::MBarrierArrive,
                       Op::MBarrierWait, Op::MBarrierWaitParity},
                      Does);
}

void Machine::transfer(Thread &T) {
  MBarrier *Signalled = nullptr;
  if (T.Operands[2].Bits & vocabulary::OnMBarrier) {
    Signalled = Touches.mbarrier(T, T.Operands[3]);
    if (Signalled && !Signalled->IsInitialised)
      return Barriers.mbarrier(T, *Signalled);
    if (!Signalled)
      return;
  }
  SmallVector<Datum, 5> More;
  const unsigned Count = cast<CallInst>(T.At->Source)->arg_size() - T.Operands.size();
  for (const Slot From : ArrayRef(Decoded.MoreOperands).slice(T.At->Number, Count))
    More.push_back(From & ConstantBit ? Decoded.Constants[From % ConstantBit] : T.Registers[From]);
  Touches.bulkCopy(T, More, Signalled);
  if (Signalled)
    Barriers.notify(*Signalled);
}

bool Machine::operate(Thread &T) {
  const Bytecode &S = *T.At;
  if (S.Does != Code::Operation) {
    if (S.Does == Code::Pause)
      Threads.suspend(T, State::Paused);
    else
      S.Does == Code::Copy ? Touches.copy(T) : Touches.fill(T);
    return T.Is == State::Ready;
  }
  if (Options.Watch && ordersMemory(S.operation()))
    Options.Watch({Shape.idOf(T.Time.Self), S.Site, ir::Action::ReachesBarrier});
  auto Trusts = [&](unsigned Operand) { return Threads.trusts(T, T.Operands[Operand]); };
  // The last thread to reach a barrier is suspended and woken at once. It is then in the queue of
  // ready threads, and must not also run on here.
  uint32_t Waits = T.Waits;
  switch (S.operation()) {
  case Op::ReadRegister:
    T.give({Shape.special(T.Time.Self, T.Operands[0].Bits)});
    break;
  case Op::Barrier:
  case Op::BarrierArrive:
  case Op::BarrierCount:
    if (Trusts(0) && Trusts(1))
      Barriers.blockBarrier(T);
    break;
  case Op::WarpSync:
  case Op::Shuffle:
  case Op::Ballot:
  case Op::Match:
  case Op::Elect:
  case Op::WarpReduce:
    if (Trusts(0))
      Barriers.warpCollective(T);
    break;
  case Op::ActiveMask:
    T.give({T.Active});
    break;
  case Op::ClusterArrive:
  case Op::ClusterWait:
    Barriers.clusterBarrier(T);
    break;
  case Op::GridSync:
    Barriers.gridSync(T);
    break;
  case Op::MapToBlock:
  case Op::InSpace:
  case Op::SurfaceCell:
    Touches.computeAddress(T);
    break;
  case Op::CopyAsync:
    Touches.copy(T);
    break;
  case Op::BulkCopy:
  case Op::TensorCopy:
  case Op::StoreAsync:
    transfer(T);
    break;
  case Op::GroupCopy:
    Touches.groupCopy(T);
    break;
  case Op::GroupWait:
    if (Trusts(0))
      Touches.groupWait(T);
    break;
  case Op::MatrixOperand:
    Touches.matrixOperand(T);
    break;
  case Op::CopyCommit:
  case Op::CopyWait:
  case Op::ProxyFence:
  case Op::SetupFence:
    if (Trusts(0))
      Touches.order(T);
    break;
  case Op::CopyArrive:
  case Op::MBarrierInit:
  case Op::MBarrierExpect:
  case Op::MBarrierArrive:
  case Op::MBarrierWait:
  case Op::MBarrierWaitParity:
    if (MBarrier *Object = Trusts(1) ? Touches.mbarrier(T, T.Operands[0]) : nullptr)
      Barriers.mbarrier(T, *Object);
    break;
  case Op::MatrixRead:
  case Op::MatrixWrite:
  case Op::RowRead:
  case Op::RowWrite:
    Touches.matrix(T);
    break;
  case Op::MatrixSync:
    Barriers.matrixSync(T);
    break;
  case Op::WarpgroupSync:
    Barriers.warpgroupSync(T);
    break;
  case Op::SurfaceLast:
    // A witness has no sizes for surfaces, so only the clamp at zero may show.
    T.give({maskTrailingOnes<uint32_t>(30)});
    break;
  case Op::Assume:
    if (Trusts(0) && !T.Operands[0].Bits)
      Threads.reject(T, "a stated fact does not hold");
    break;
  case Op::AssumeContents:
    Touches.stateContents(T);
    break;
  // These are about two accesses, and a witness is chosen to meet them.
  case Op::AssumeAxis:
  case Op::AssumeSeparate:
  case Op::AssumeBox:
  case Op::AssumeExtent:
    break;
  case Op::InOtherThread:
    T.give({0, Uncomputed});
    break;
  case Op::Trap:
    Threads.reject(T, "an assertion fails, or the kernel traps");
    break;
  case Op::Return:
    T.Returned = true;
    break;
  case Op::Unsupported:
    Threads.strand(T, vocabulary::opOf(*S.Source)
                          ? "the run stopped at " +
                                vocabulary::unsupportedReason(*cast<CallInst>(S.Source))
                          : "the run stopped at an instruction that it does not know: " +
                                StringRef(S.Source->getOpcodeName()));
    break;
  }
  return T.Is == State::Ready && T.Waits == Waits;
}

} // namespace gpurace::runtime
