// The steps in which threads meet or wait.
#include "frontend/device/lower/Steps.h"
#include "frontend/device/vocabulary/Returns.h"

namespace gpurace::frontend {
using namespace ir;
using llvm::cast;
using vocabulary::Op;

void StepEmitter::visitSync(const llvm::CallInst &Call, const Step &Here, const Frame &F) {
  using Kind = Sync::Kind;
  const auto Operand = [&](unsigned I) { return Values.asSigned(Call.getArgOperand(I), F); };
  const auto Flag = [&](unsigned I) { return vocabulary::selector(Call, I) != 0; };
  Sync New{Here};
  const Op Operation = *vocabulary::opOf(Call);
  switch (Operation) {
  case Op::Barrier:
  case Op::BarrierCount:
  case Op::BarrierArrive:
    if (syncsBlock(Call)) {
      // Threads that name different barriers do not meet. The usual id, 0, is left out.
      New.Operand = Operand(0).isConst(0) ? Expr() : Operand(0);
      break;
    }
    New = {Here, Operation == Op::BarrierArrive ? Kind::NamedArrive : Kind::Named, Operand(0),
           Operand(1)};
    New.Instruction = vocabulary::instructionOf(Call);
    for (const Sync &Other : Out.Syncs)
      if ((Other.Is == Kind::Named || Other.Is == Kind::NamedArrive) && Other.Guard != Here.Guard &&
          (vocabulary::opOf(Info.Ids.instruction(Other.Site)) == Op::BarrierCount) !=
              (Operation == Op::BarrierCount))
        require(Here, C.truth(Other.Operand.range().meet(New.Operand.range()).empty()),
                "a barrier at which some threads reduce and others do not");
    break;
  case Op::WarpSync:
    New = {Here, Kind::Warp, Values.asUnsigned(Call.getArgOperand(0), F)};
    New.Converged = Collectives.isConverged(Call, F);
    New.NonUniform = vocabulary::isNonUniform(Call);
    break;
  case Op::GridSync:
    New.Is = Kind::Grid;
    break;
  case Op::MatrixSync:
  case Op::WarpgroupSync:
    New.Is = Kind::Matrix;
    if (Operation == Op::WarpgroupSync)
      New.Count = C.constant(Info.Machine.warpgroupSize());
    // One sync stands for consecutive matrix instructions under the same guard.
    if (!Out.Syncs.empty() && Out.Syncs.back().Is == Kind::Matrix &&
        Out.Syncs.back().Guard == Here.Guard && Out.Syncs.back().In == Here.In &&
        Out.Syncs.back().Count == New.Count)
      return;
    break;
  case Op::ProxyFence:
    New.Is = Kind::ProxyFence;
    New.Reach = vocabulary::hasClusterScope(Call) ? Scope::Cluster : Scope::Block;
    New.Orders =
        (Flag(0) ? setOf(Space::Shared) : 0) | (Flag(1) ? AllSpaces & ~setOf(Space::Shared) : 0);
    break;
  case Op::SetupFence:
    New.Is = Kind::SetupFence;
    break;
  case Op::ClusterArrive:
    std::tie(New.Is, New.Releases) = std::pair(Kind::ClusterArrive, Flag(0));
    break;
  case Op::ClusterWait:
    std::tie(New.Is, New.Acquires) = std::pair(Kind::ClusterWait, Flag(0));
    break;
  case Op::CopyCommit:
    New.Is = Kind::CopyCommit;
    New.Of = static_cast<Queue>(vocabulary::selector(Call, 0));
    break;
  case Op::CopyWait:
    New = {Here, Kind::CopyWait, Operand(0)};
    New.Of = static_cast<Queue>(vocabulary::selector(Call, 1));
    break;
  case Op::GroupWait:
    New = {Here, Kind::CopyWait, Operand(0)};
    New.Of = Queue::Event;
    break;
  case Op::CopyArrive:
    New = {Here, Kind::CopyArrive, {}, C.constant(Flag(1) ? 1 : 0)};
    New.Adjusts = !Flag(1);
    return addMBarrierSync(New, Call, F);
  case Op::MBarrierInit:
    return addMBarrierSync({Here, Kind::MBarrierInit, {}, Operand(1)}, Call, F);
  case Op::MBarrierExpect:
    return addMBarrierSync({Here, Kind::MBarrierExpect, {}, Operand(1)}, Call, F);
  case Op::MBarrierArrive:
    New = {Here, Kind::MBarrierArrive, Values.get(&Call, F).Value, Operand(1)};
    std::tie(New.Releases, New.Adjusts) = std::pair(Flag(2), Flag(3));
    return addMBarrierSync(New, Call, F);
  case Op::MBarrierWait:
  case Op::MBarrierWaitParity:
    New = {Here, Operation == Op::MBarrierWait ? Kind::MBarrierWait : Kind::MBarrierWaitParity,
           Operand(1)};
    New.Acquires = Flag(2);
    if (Operation == Op::MBarrierWaitParity)
      New.Operand = assuming(Here.Guard, New.Operand);
    if (Operation == Op::MBarrierWaitParity)
      require(Here, inRange(New.Operand, {0, 1}), "a parity that may be neither 0 nor 1");
    return addMBarrierSync(New, Call, F);
  case Op::Return:
  case Op::Trap:
    New.Is = Kind::Return;
    break;
  default:
    Out.Unsupported.emplace_back(Here, "an operation that is not modelled");
    return;
  }
  if (Operation == Op::Barrier || Operation == Op::WarpSync)
    Deferred.emplace_back(Here, &F);
  New.Orders &= vocabulary::ordersOf(Call);
  SyncFrames[Here.Site] = &F;
  Out.Syncs.push_back(New);
}

/// Whether nothing was emitted between a sync and the step that is being emitted.
bool StepEmitter::isAdjacent(const Sync &Earlier, const Step &Here) const {
  return Earlier.In == Here.In &&
         (Out.Accesses.empty() || Out.Accesses.back().Position <= Earlier.Position);
}

/// A fence right after a relaxed wait makes it acquire.
void StepEmitter::addFence(const Sync &Fence) {
  if (Sync *Wait = Out.Syncs.empty() ? nullptr : &Out.Syncs.back();
      Wait && Wait->At.In && !Wait->Acquires && Fence.Acquires && Fence.Reach >= Wait->Reach &&
      isAdjacent(*Wait, Fence) && entails(Wait->Guard, Fence.Guard))
    Wait->Acquires = true;
  Out.Syncs.push_back(Fence);
}

/// Adds the sync once for each mbarrier that the call's operand may point to.
void StepEmitter::addMBarrierSync(Sync New, const llvm::CallInst &Call, const Frame &F,
                                  unsigned Operand) {
  const Step Here = New;
  const llvm::Value *Barrier = Call.getArgOperand(Operand);
  if (vocabulary::hasClusterScope(Call))
    New.Reach = Scope::Cluster;
  // A fence right before a relaxed arrival makes it release.
  if (const Sync *Fence = Out.Syncs.empty() ? nullptr : &Out.Syncs.back();
      Fence && Fence->Is == Sync::Kind::Fence && Fence->Releases && Fence->Reach >= New.Reach &&
      isAdjacent(*Fence, Here) && entails(Here.Guard, Fence->Guard))
    New.Releases = true;
  for (const auto &[When, At] : Given.targets(Values.asSigned(Barrier, F))) {
    std::tie(New.Guard, New.At) = std::pair(Here.Guard & When, At);
    New.At.Offset = assuming(New.Guard, At.Offset);
    if (At.Owner &&
        !llvm::is_contained(
            {Sync::Kind::MBarrierArrive, Sync::Kind::MBarrierExpect, Sync::Kind::Transfer}, New.Is))
      require(New, eq(At.Owner, Out.Shape.rankInCluster()),
              "a wait at, or a setup of, another block's mbarrier");
    Out.Syncs.push_back(New);
  }
  // An mbarrier is memory too, and its uses must come after it is set up.
  Access Touch{Here};
  Touch.Size = C.constant(Touch.Alignment = 8);
  Touch.Writes = New.Is == Sync::Kind::MBarrierInit;
  Touch.Atomic = Touch.Writes ? Update::None : Update::Load;
  Touch.Reach = Scope::System;
  // A copy signals it only when the bytes have landed.
  if (New.Is == Sync::Kind::Transfer)
    std::tie(Touch.Async, Touch.Completes) = std::pair(true, Queue::Phase);
  addAccess(Touch, Barrier, F);
}

Expr StepEmitter::leftBefore(const llvm::Instruction &Barrier, const Frame &F) {
  // The sync of a grid or a wide tile, and a matrix instruction, need even threads that returned.
  const bool ReturnExcuses = vocabulary::instructionOf(cast<llvm::CallInst>(Barrier)).empty() &&
                             !llvm::is_contained({Op::GridSync, Op::MatrixSync, Op::WarpgroupSync},
                                                 *vocabulary::opOf(Barrier));
  Expr Left = C.truth(false);
  for (const Sync &Exit : Out.Syncs) {
    if (Exit.Is != Sync::Kind::Return || Exit.In)
      continue;
    const llvm::Instruction &Return = Info.Ids.instruction(Exit.Site);
    if (vocabulary::opOf(Return) == Op::Trap) {
      Left |= Exit.Guard;
      continue;
    }
    if (!ReturnExcuses)
      continue;
    const Frame *Around = &F;
    for (const llvm::Loop *Common = vocabulary::loopWrittenAround(Return, F.Source);
         Around->Source != Common;)
      Around = Around->Parent;
    // A `return` after the barrier excuses a thread only from later iterations.
    Expr RanOn = vocabulary::comesAfter(Return, Barrier, Around->Source) ? Guards.reaches(*Around)
                                                                         : C.truth(false);
    for (; Around->Source; Around = Around->Parent)
      RanOn |= Guards.reaches(*Around) & Guards.continues(*Around);
    Left |= Exit.Guard & ~RanOn;
  }
  return Left;
}

} // namespace gpurace::frontend
