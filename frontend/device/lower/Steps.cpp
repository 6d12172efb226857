#include "frontend/device/lower/Steps.h"

#include "frontend/device/lower/Subscripts.h"
#include "frontend/device/lower/Updates.h"
#include "ir/Polynomial.h"
#include "support/Budgets.h"
#include "support/DescribeBudget.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/IntrinsicInst.h"

namespace gpurace::frontend {
using namespace ir;
using llvm::cast;
using llvm::dyn_cast;
using llvm::isa;
using vocabulary::Op;

namespace {

Update updateOf(const llvm::AtomicRMWInst &Atomic) {
  switch (Atomic.getOperation()) {
  case llvm::AtomicRMWInst::Add:
  case llvm::AtomicRMWInst::Sub:
    return Update::Add;
  case llvm::AtomicRMWInst::UIncWrap:
    return Update::WrappingIncrement;
  case llvm::AtomicRMWInst::Xchg:
    return Update::Exchange;
  default:
    return Update::Other;
  }
}

/// The signed `tile * 128` in `tile * 128 + threadIdx.x`. It cannot overflow, but the unsigned sum
/// does not show that, so it becomes a fact.
bool scalesForUnsigned(const llvm::Instruction &I) {
  return I.getOpcode() == llvm::Instruction::Mul && I.getType()->isIntegerTy(32) &&
         I.hasNoSignedWrap() && llvm::any_of(I.users(), [](const llvm::User *User) {
           const auto *Sum = dyn_cast<llvm::AddOperator>(User);
           return Sum && !Sum->hasNoSignedWrap();
         });
}

/// An access of a child grid orders nothing, and is no part of a pattern of the kernel's atomics.
void detach(Access &A) {
  A.Async = true;
  A.Matrix = A.Row = A.NonCoherent = A.Acquires = A.Releases = false;
  A.Operand = A.Expected = {};
  A.Absorbs.reset();
  if (A.Atomic == Update::WrappingIncrement)
    A.Atomic = Update::Other;
}

} // namespace

void StepEmitter::emitKernel() {
  Out.AlwaysTraps = Info.Control.alwaysTraps();
  if (!Out.AlwaysTraps)
    visit(Body, nullptr);
  Maps.refuseWritten();
  emitDeferred();
}

void StepEmitter::visit(const Frame &F, const ir::Loop *In) {
  for (const auto [Index, Node] : llvm::enumerate(Info.Control.region(F.Source).Nodes)) {
    const Expr Guard = Guards.reaches(F, Index);
    if (Guard.isFalse())
      continue;
    if (!Node.Inner) {
      for (const llvm::Instruction &I : *Node.Block)
        visit(I, {Info.Ids.idOf(I), Position++, In, Guard}, F);
      continue;
    }
    const Frame &Inner = Guards.loopHolding(Node.Block, F);
    ir::Loop &Lowered = Out.Loops.emplace_back(In, Inner.Counter, Position);
    if (const Expr Ends = Guards.termination(Inner))
      addFact({Info.Ids.idOf(Node.Block->back()), Position++, &Lowered, Guards.reaches(Inner)},
              Ends, false);
    const size_t Syncs = Out.Syncs.size(), Accesses = Out.Accesses.size();
    visit(Inner, &Lowered);
    Lowered.End = Position;
    const bool Observes = llvm::any_of(llvm::drop_begin(Out.Accesses, Accesses),
                                       [](const Access &A) { return !A.Result.isNull(); });
    const bool Counts = llvm::any_of(llvm::drop_begin(Out.Syncs, Syncs), [](const Sync &S) {
      using enum Sync::Kind;
      return !llvm::is_contained({Block, Warp, Collective, Matrix}, S.Is);
    });
    if (Observes || Counts)
      Lowered.Last = Guards.atExit(Inner.Counter, Inner);
    if (Out.Syncs.size() > Syncs)
      Lowered.Goes = Guards.reaches(Inner) & Guards.continues(Inner);
    if (Counts && llvm::all_of(llvm::drop_begin(Out.Syncs, Syncs), [&](const Sync &S) {
          return entails(S.Guard, Guards.continues(Inner));
        }))
      Lowered.Earlier = Resumed.earlier(Inner);
  }
}

void StepEmitter::visit(const llvm::Instruction &I, const Step &Here, const Frame &F) {
  if (Info.Options.Rules.seeksFurther())
    Visited[&I] = {Here, &F};
  const llvm::DataLayout &Layout = Info.Source.getDataLayout();
  Access New{Here};
  if (isa<llvm::FenceInst>(I)) {
    Sync Made{Here, Sync::Kind::Fence};
    Made.Reach = vocabulary::scopeOf(I);
    Made.Orders = vocabulary::ordersOf(I);
    Made.Acquires = llvm::isAcquireOrStronger(orderingOf(I));
    Made.Releases = llvm::isReleaseOrStronger(orderingOf(I));
    addFence(Made);
  } else if (I.isAtomic()) {
    visitAtomic(I, Here, F);
  } else if (isa<llvm::LoadInst, llvm::StoreInst>(I)) {
    New.Size = C.constant(Layout.getTypeStoreSize(llvm::getLoadStoreType(&I)).getFixedValue());
    New.Alignment = llvm::getLoadStoreAlignment(&I).value();
    New.Volatile = I.isVolatile();
    New.Writes = isa<llvm::StoreInst>(I);
    New.NonCoherent = vocabulary::isNonCoherent(I);
    New.SeedsCas = !New.Writes && onlySeedsCas(cast<llvm::LoadInst>(I));
    if (New.Writes)
      Memory.noteStore(cast<llvm::StoreInst>(I), F);
    addAccess(New, llvm::getLoadStorePointerOperand(&I), F);
  } else if (const auto *Block = dyn_cast<llvm::MemIntrinsic>(&I)) {
    New.Size = Values.asUnsigned(Block->getLength(), F);
    New.Guard &= ge(New.Size, 1);
    if (const auto *Copy = dyn_cast<llvm::MemTransferInst>(Block)) {
      New.Alignment = Copy->getSourceAlign().valueOrOne().value();
      addAccess(New, Copy->getRawSource(), F);
    }
    New.Writes = true;
    New.Alignment = Block->getDestAlign().valueOrOne().value();
    addAccess(New, Block->getRawDest(), F);
  } else if (const auto *Branch = dyn_cast<llvm::BranchInst>(&I)) {
    visitBranch(*Branch, Here, F);
  } else if (vocabulary::opOf(I)) {
    visitOperation(cast<llvm::CallInst>(I), Here, F);
  } else if (vocabulary::startsChild(I)) {
    Out.Syncs.push_back({Here, Sync::Kind::Launch, Values.asSigned(I.getOperand(0), F)});
  } else if (isa<llvm::CallBase>(I)) {
    const std::optional<vocabulary::ValueCall> Kind = vocabulary::valueCallOf(I);
    if (!Kind)
      Out.Unsupported.emplace_back(Here, "a call that is not modelled");
    else if (Kind == vocabulary::ValueCall::Assumed)
      Out.Assumed.insert(Assumption::BodilessFunctionsArePure);
    // A string ends at a zero, which may lie anywhere.
    New.Size = C.constant(power2(30));
    for (const llvm::Value *Text : printedStrings(cast<llvm::CallBase>(I)))
      addAccess(New, Text, F);
  } else if ((I.isIntDivRem() && !isa<llvm::Constant>(I.getOperand(1))) || scalesForUnsigned(I)) {
    Deferred.emplace_back(Here, &F);
  }
}

void StepEmitter::visitBranch(const llvm::BranchInst &Branch, const Step &Here, const Frame &F) {
  if (Branch.isUnconditional())
    return;
  const bool First = Info.Control.isLive(Branch.getSuccessor(0));
  const bool Second = Info.Control.isLive(Branch.getSuccessor(1));
  if (First != Second) {
    const Expr Condition = Values.get(Branch.getCondition(), F).Value;
    addFact(Here, First ? Condition : ~Condition);
  } else if (First && Info.Options.Rules.WarpSync != 0) {
    Out.Forks.push_back({Here, Values.get(Branch.getCondition(), F).Value});
  }
}

void StepEmitter::addFact(const Step &Here, Expr Holds, bool Stated) {
  bool OfPairs = false;
  walk(Holds, [&](Expr Part) {
    const Unknown *Value = Out.unknown(Part);
    OfPairs |= Value && Value->Is == Unknown::Role::InOther;
    return Part.has(NotFollowed);
  });
  if (Stated)
    Out.Assumed.insert(Assumption::StatedFacts);
  if (!Holds.isTrue())
    Out.Facts.push_back({Here, Holds, Stated, OfPairs});
}

/// Makes the step unsupported where `Holds` fails, since PTX leaves that case undefined.
void StepEmitter::require(Step Here, Expr Holds, llvm::StringRef Otherwise) {
  Here.Guard &= ~Holds;
  if (!Here.Guard.isFalse())
    Out.Unsupported.emplace_back(Here, Otherwise);
}

void StepEmitter::addAccess(Access New, const llvm::Value *Pointer, const Frame &F, Expr Shift) {
  const Expr Address = Values.get(Pointer, F).Value;
  addAccessAt(std::move(New), Address, Pointer, F, Shift);
}

/// `Pointer` is the value that has this address, or null if there is none.
void StepEmitter::addAccessAt(Access New, Expr Address, const llvm::Value *Pointer, const Frame &F,
                              Expr Shift) {
  if (Out.Accesses.size() > budget::Accesses)
    throw LimitReached(describe(budget::Accesses));
  const auto *Load = dyn_cast<llvm::LoadInst>(&Info.Ids.instruction(New.Site));
  const bool InChild = ChildBlocks.contains(Info.Ids.instruction(New.Site).getParent());
  if (InChild)
    detach(New);
  const Expr Reached = New.Guard;
  const bool OrdersOwnSpace = New.Orders == vocabulary::OwnSpace;
  for (const auto &[When, At] : Given.targets(Address)) {
    New.Guard = Reached & When;
    if (New.Guard.isFalse())
      continue;
    if (At.In->Where == Space::Private || (InChild && At.In->Where == Space::Shared)) {
      if (Load)
        Classes.notePrivate(*Load);
      if (!InChild && Info.Options.Rules.seeks(FindingKind::OutOfBounds))
        addLocal(New, Pointer, Shift ? At.Offset + Shift : At.Offset);
      continue;
    }
    if (At.Owner && Pointer &&
        Pointer->getType()->getPointerAddressSpace() == Info.Machine.Spaces.Shared)
      require(New, eq(At.Owner, Out.Shape.rankInCluster()),
              "another block's address in an access to '.shared::cta'");
    if (OrdersOwnSpace)
      New.Orders = At.In->Untraced ? 0 : At.In->spaces();
    New.At = At;
    New.At.Offset = assuming(New.Guard, Shift ? At.Offset + Shift : At.Offset);
    // The proof takes each access to be aligned, and this one plainly is not.
    if (New.At.Offset.isConst() && knownMultiple(At.Base) % New.Alignment == 0)
      require(New, C.truth(New.At.Offset.value() % New.Alignment == 0),
              "an access that is not aligned to its type");
    New.InBounds = C.truth(true);
    if (Pointer && At.In->Where != Space::Constant)
      assumeInnerSubscripts(New, Pointer, F, Info, Values, Guards, Out);
    if (const auto *Store = dyn_cast<llvm::StoreInst>(&Info.Ids.instruction(New.Site));
        Store && New.At.Offset.has(NotFollowed))
      New.Updates = llvm::map_to_vector<0>(
          updatedLoads(*Store), [&](const llvm::LoadInst *Old) { return Info.Ids.idOf(*Old); });
    Out.Accesses.push_back(New);
  }
}

void StepEmitter::addLocal(Access New, const llvm::Value *Pointer, Expr Offset) {
  llvm::SmallVector<const llvm::Value *, 2> Variables;
  if (Pointer)
    llvm::getUnderlyingObjects(Pointer, Variables, nullptr, 0);
  New.At = Given.inLocal(Variables.size() == 1 ? dyn_cast<llvm::AllocaInst>(Variables[0]) : nullptr,
                         assuming(New.Guard, Offset));
  New.InBounds = C.truth(true);
  Out.Locals.push_back(std::move(New));
}

/// Puts a step into a loop of its own, such as one over rows, and returns that loop's counter.
Expr StepEmitter::repeat(Step &Each, Expr Times) {
  const Expr Row =
      C.variable({"row", {0, std::max<Int>(Times.range().Hi - 1, 0)}, VariesByIteration});
  if (!Row.isConst())
    Each.In = &Out.Loops.emplace_back(Each.In, Row, Each.Position, Each.Position + 1);
  Each.Guard &= lt(Row, Times);
  return Row;
}

void StepEmitter::visitAtomic(const llvm::Instruction &I, const Step &Here, const Frame &F) {
  Access New{Here};
  New.Writes = !isa<llvm::LoadInst>(I);
  New.Reach = vocabulary::scopeOf(I);
  New.Orders = vocabulary::ordersOf(I);
  const llvm::Value *Pointer = I.getOperand(isa<llvm::StoreInst>(I) ? 1 : 0), *Data = &I;
  if (!New.Writes) {
    New.Atomic = Update::Load;
  } else if (const auto *Store = dyn_cast<llvm::StoreInst>(&I)) {
    New.Atomic = Update::Store;
    Data = Store->getValueOperand();
  } else if (const auto *Swap = dyn_cast<llvm::AtomicCmpXchgInst>(&I)) {
    New.Atomic = Update::CompareExchange;
    // PTX's has one order.
    New.OnlyIfSwapped = Info.Machine.Speaks != Dialect::Cuda &&
                        !llvm::isAcquireOrStronger(Swap->getFailureOrdering());
    Data = Swap->getNewValOperand();
    if (Data->getType()->isIntegerTy() &&
        (isa<llvm::Constant>(Data) || isa<llvm::Constant>(Swap->getCompareOperand())))
      New.Expected = Values.asSigned(Swap->getCompareOperand(), F);
  } else {
    const auto &Change = cast<llvm::AtomicRMWInst>(I);
    New.Atomic = updateOf(Change);
    Data = Change.getValOperand();
    // `atomicOr(p, 0)` only reads the cell, as `atomicAdd(p, 0)` does.
    if (Change.getOperation() == llvm::AtomicRMWInst::Or && isa<llvm::Constant>(Data) &&
        cast<llvm::Constant>(Data)->isNullValue())
      New.Atomic = Update::Add;
  }
  New.Acquires = llvm::isAcquireOrStronger(orderingOf(I));
  New.Releases = llvm::isReleaseOrStronger(orderingOf(I));
  New.Alignment = Info.Source.getDataLayout().getTypeStoreSize(Data->getType());
  New.Size = C.constant(New.Alignment);
  if (Data->getType()->isIntegerTy() && widthOf(Data) <= 64 && New.Atomic != Update::Other) {
    if (New.Writes && (New.Atomic != Update::CompareExchange || New.Expected))
      New.Operand = Values.asSigned(Data, F);
    if (const auto *Change = dyn_cast<llvm::AtomicRMWInst>(&I);
        Change && Change->getOperation() == llvm::AtomicRMWInst::Sub)
      New.Operand = -New.Operand;
    if (!I.use_empty())
      New.Result = Values.asSigned(&I, F);
  }
  if (const auto *Change = dyn_cast<llvm::AtomicRMWInst>(&I))
    New.Absorbs = absorptionOf(*Change, F);
  addAccess(New, Pointer, F);
}

std::optional<Absorption> StepEmitter::absorptionOf(const llvm::AtomicRMWInst &Atomic,
                                                    const Frame &F) {
  using Operation = llvm::AtomicRMWInst;
  const Operation::BinOp Does = Atomic.getOperation();
  if (!llvm::is_contained({Operation::Or, Operation::And, Operation::Min, Operation::Max,
                           Operation::UMin, Operation::UMax},
                          Does))
    return std::nullopt;
  Absorption Made{Does};
  if (Atomic.use_empty() || widthOf(&Atomic) > 64)
    return Made;
  const Number Old = Values.get(&Atomic, F), Given = Values.get(Atomic.getValOperand(), F);
  if (Does == Operation::Or || Does == Operation::And) {
    // The bits that it sets or clears, read as a test of the result would read them.
    const Number Mask = Does == Operation::Or ? Given : Number{-Given.Value - 1, Given.Width};
    Made.Operand = wrapped(Mask).Value;
    const Expr Set = bitAnd(Values.Read.asSigned(Old), Made.Operand);
    Made.Changes = Does == Operation::Or ? ~eq(Set, Made.Operand) : ~eq0(Set);
    return Made;
  }
  const auto Read = [&](const Number &N) {
    return Does == Operation::UMin || Does == Operation::UMax ? Values.Read.asUnsigned(wrapped(N))
                                                              : Values.Read.asSigned(wrapped(N));
  };
  Made.Operand = Read(Given);
  Made.Changes = Does == Operation::Min || Does == Operation::UMin ? lt(Made.Operand, Read(Old))
                                                                   : lt(Read(Old), Made.Operand);
  return Made;
}

void StepEmitter::visitOperation(const llvm::CallInst &Call, const Step &Here, const Frame &F) {
  const Op Operation = *vocabulary::opOf(Call);
  if (!Info.Launch.Cluster &&
      (readsClusterDim(Call) ||
       llvm::is_contained({Op::ClusterArrive, Op::ClusterWait, Op::MapToBlock}, Operation)))
    Out.Unsupported.emplace_back(Here, "a cluster whose size nothing states");
  switch (Operation) {
  case Op::Unsupported:
    Out.Unsupported.emplace_back(Here, vocabulary::unsupportedReason(Call));
    return;
  case Op::Assume:
    return addFact(Here, Values.get(Call.getArgOperand(0), F).Value);
  case Op::AssumeContents:
  case Op::AssumeAxis:
    if (Here.Guard.isTrue())
      Stated.add(Call, F);
    return;
  case Op::AssumeExtent:
    if (Here.Guard.isTrue() && Info.Options.Rules.seeks(FindingKind::OutOfBounds))
      Stated.addExtent(Call, F);
    return;
  case Op::AssumeSeparate:
    return Stated.addSeparate(Call, Here.Guard, F);
  case Op::Shuffle:
  case Op::Ballot:
  case Op::Match:
  case Op::Elect:
  case Op::WarpReduce: {
    Sync New{Here, Sync::Kind::Collective, Values.asUnsigned(Call.getArgOperand(0), F)};
    New.Instruction = vocabulary::instructionOf(Call);
    New.Converged = Collectives.isConverged(Call, F);
    New.NonUniform = vocabulary::isNonUniform(Call);
    Out.Syncs.push_back(New);
    Deferred.emplace_back(Here, &F);
    return;
  }
  case Op::CopyAsync: {
    Access New{Here};
    New.Async = true;
    const Expr Written = Values.asUnsigned(Call.getArgOperand(2), F);
    New.Alignment = Written.isConst() ? static_cast<unsigned>(Written.value()) : 1;
    New.Size = Values.asUnsigned(Call.getArgOperand(3), F);
    require(Here, le(New.Size, Written), "a copy that may read more bytes than it writes");
    New.Guard = Here.Guard & ge(New.Size, 1);
    addAccess(New, Call.getArgOperand(1), F);
    std::tie(New.Size, New.Guard, New.Writes) = std::tuple(Written, Here.Guard, true);
    return addAccess(New, Call.getArgOperand(0), F);
  }
  case Op::GroupCopy:
    return visitGroupCopy(Call, Here, F);
  case Op::BulkCopy:
  case Op::StoreAsync:
    return visitBulkCopy(Call, Here, F);
  case Op::TensorCopy:
    return visitTensorCopy(Call, Here, F);
  case Op::MatrixOperand:
    return visitMatrixOperand(Call, Here, F);
  case Op::AssumeBox:
    if (Here.Guard.isTrue())
      Maps.state(Given.placeOf(Values.get(Call.getArgOperand(0), F).Value),
                 Values.asSigned(Call.getArgOperand(1), F));
    return;
  case Op::MatrixRead:
  case Op::MatrixWrite: {
    Access New{Here};
    New.Matrix = true;
    New.Writes = Operation == Op::MatrixWrite;
    New.Size = Values.asUnsigned(Call.getArgOperand(2), F);
    const Expr Row = repeat(New, Values.asSigned(Call.getArgOperand(1), F));
    New.Guard &= ge(New.Size, 1);
    return addAccess(New, Call.getArgOperand(0), F,
                     Row * Values.asSigned(Call.getArgOperand(3), F));
  }
  case Op::RowRead:
  case Op::RowWrite: {
    Access New{Here};
    New.Row = true;
    New.Writes = Operation == Op::RowWrite;
    New.Size = C.constant(16);
    return addAccess(New, Call.getArgOperand(0), F);
  }
  case Op::MapToBlock:
    Out.MapsToPeers = true;
    return;
  case Op::ReadRegister:
  case Op::ActiveMask:
  case Op::InSpace:
  case Op::SurfaceCell:
  case Op::SurfaceLast:
  case Op::InOtherThread:
    // These only have a value.
    return;
  default:
    return visitSync(Call, Here, F);
  }
}

void StepEmitter::addStoredValuesAndExits() {
  using Kind = Sync::Kind;
  std::vector<const Access *> Observers;
  for (const Access &A : Out.Accesses)
    if (A.Result && !A.At.In->Untraced)
      Observers.push_back(&A);
  for (Access &A : Out.Accesses) {
    const auto MayRead = [&](const Access *By) {
      return By->At.In == A.At.In && mayOverlap(*By, A);
    };
    if (A.Writes &&
        (Info.Options.StoredValues.contains(A.Site) || llvm::any_of(Observers, MayRead)))
      A.Stored = Memory.storedBy(A);
  }
  const bool Exits = llvm::any_of(Out.Syncs, [](const Sync &S) { return S.Is == Kind::Return; });
  for (Sync &S : Out.Syncs)
    if (S.Is <= Kind::NamedArrive || S.Is == Kind::Matrix)
      S.Left =
          Exits ? leftBefore(Info.Ids.instruction(S.Site), *SyncFrames.at(S.Site)) : C.truth(false);
}

void StepEmitter::emitDeferred() {
  for (bool Added = true; std::exchange(Added, false);)
    for (auto &[Here, F] : Deferred) {
      const llvm::Instruction &I = Info.Ids.instruction(Here.Site);
      if (!F || !Values.isNeeded(I))
        continue;
      const Frame &Home = *std::exchange(F, nullptr);
      Added = true;
      if (I.isIntDivRem()) {
        if (const Number By = Values.get(I.getOperand(1), Home); By.Width > 1 && By.Width <= 64)
          addFact(Here, ~eq0(Values.Read.settled(By).Value), false);
      } else if (scalesForUnsigned(I)) {
        if (const Number N = Values.get(&I, Home);
            N.IsSigned && N.Value.has(NotFollowed) && !isHash(N.Value))
          addFact(Here, inRange(N.Value, Range::ofSigned(32)), false);
      } else if (!Info.Options.Distrusted.contains(Here.Site)) {
        Sync &Made = *llvm::find_if(Out.Syncs, [&](const Sync &S) { return S.Site == Here.Site; });
        Made.Followed = true;
        if (vocabulary::opOf(I) == Op::Shuffle)
          Made.Count = Values.asSigned(I.getOperand(2), Home);
      }
    }
}

} // namespace gpurace::frontend
