#include "runtime-check/gpu/Instrument.h"

#include "frontend/device/vocabulary/ChildGrids.h"
#include "frontend/device/vocabulary/Sites.h"
#include "frontend/device/vocabulary/TensorMap.h"
#include "frontend/device/vocabulary/Vocabulary.h"
#include "runtime-check/bundle/Trace.h"
#include "runtime-check/cpu/Library.h"
#include "runtime-check/detect/Races.h"
#include "runtime-check/gpu/SharedTables.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gpurace::runtime {
namespace {

using Mode = Access::Mode;
using trace::Kind;
using vocabulary::Op;

/// Operations whose probe takes a tag and then their own operands.
struct DirectRow {
  Op Operation;
  StringRef Probe;
  Kind Logs = Kind::Late;
};
constexpr DirectRow DirectRows[] = {
    {Op::WarpSync, "gpuraceWarpSync", Kind::WarpSync},
    {Op::Shuffle, "gpuraceShuffle"},
    {Op::Ballot, "gpuraceBallot"},
    {Op::Match, "gpuraceMatch"},
    {Op::WarpReduce, "gpuraceWarpReduce"},
    {Op::ActiveMask, "gpuraceActiveMask"},
    {Op::MapToBlock, "gpuraceMapToBlock"},
    {Op::CopyWait, "gpuraceLog", Kind::CopyWait},
    {Op::ProxyFence, "gpuraceLog", Kind::ProxyFence},
    {Op::Elect, "gpuraceElect"},
    {Op::WarpgroupSync, "gpuraceWarpgroupSync"},
    {Op::GridSync, "gpuraceWideSync", Kind::GridSync},
    {Op::Trap, "gpuraceLeave", Kind::Stray},
    {Op::Unsupported, "gpuraceLeave", Kind::Stray},
    {Op::Return, "gpuraceLeave", Kind::Return},
};

class Instrumenter {
public:
  Instrumenter(Function &Kernel, Capture &Captured, const ir::Witness &Inputs)
      : Kernel(Kernel), Whole(*Kernel.getParent()), Captured(Captured), Out(Captured.Launch),
        Inputs(Inputs), Undefined(Inputs.Rest), Ids(Kernel), Loops(DominatorTree(Kernel)),
        B(Kernel.getContext()), Shape(Out.Launch, MaxReplayBlocks, ir::Nvptx) {}

  Error run() {
    auto Original = to_vector(make_pointer_range(instructions(Kernel)));
    for (const Instruction *I : Original) {
      std::optional<Op> Does = vocabulary::opOf(*I);
      ReachesOtherBlocks |= Does == Op::MapToBlock;
      if (vocabulary::isNonUniform(*I))
        return createStringError("a replay cannot make a sync or a collective of only some lanes");
      if (Does == Op::SurfaceCell || Does == Op::SurfaceLast)
        return createStringError("a replay cannot set up a surface");
      if (Does == Op::Barrier && !vocabulary::instructionOf(*cast<CallInst>(I)).empty())
        return createStringError("a replay cannot sync a tile of several warps");
    }
    if (Out.Sought)
      for (ir::SiteId Sought : Out.Sought->Sites)
        notePlace(Sought);
    B.SetInsertPoint(Kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    probe("gpuraceStart", {});
    if (ReachesOtherBlocks)
      probe("gpuraceStartCluster", {});
    countTrips();
    SmallVector<Instruction *> Replaced;
    for (auto [Index, I] : enumerate(Original)) {
      Site = Index;
      B.SetInsertPoint(I);
      if (Value *With = rewrite(*I)) {
        if (!I->use_empty())
          I->replaceAllUsesWith(fit(With, I->getType()));
        Replaced.push_back(I);
      }
    }
    if (Out.Sought && Out.Sought->Kind == ir::FindingKind::OutOfBounds && !ChecksBounds)
      return createStringError("a replay cannot judge the bounds of this access");
    for (Instruction *I : Replaced)
      I->eraseFromParent();
    for (Argument &Parameter : Kernel.args())
      if (Parameter.hasByValAttr() && Parameter.getParamAlign().valueOrOne() > MostParameterAlign) {
        Parameter.removeAttr(Attribute::Alignment);
        Parameter.addAttr(Attribute::getWithAlignment(B.getContext(), MostParameterAlign));
      }
    copySharedTables(Kernel);
    placeVariables();
    return Error::success();
  }

private:
  void notePlace(ir::SiteId Id) {
    ir::Location Where = ir::userLocation(Ids.stack(Id));
    // A bundle travels, and the folders of this machine mean nothing where it arrives.
    Out.Places[Id] =
        (sys::path::filename(Where.File) + ":" + Twine(Where.Line) + ":" + Twine(Where.Column))
            .str();
  }

  Value *fit(Value *V, Type *To) {
    return To->isPointerTy() ? B.CreatePointerBitCastOrAddrSpaceCast(V, To)
                             : B.CreateZExtOrTrunc(V, To);
  }

  /// Converts the operands, and pads them with zeros.
  Value *probe(StringRef Name, ArrayRef<Value *> Operands) {
    Function *Callee = Whole.getFunction(Name);
    SmallVector<Value *> Fitted;
    for (const Argument &Parameter : Callee->args())
      Fitted.push_back(Fitted.size() < Operands.size()
                           ? fit(Operands[Fitted.size()], Parameter.getType())
                           : Constant::getNullValue(Parameter.getType()));
    return B.CreateCall(Callee, Fitted);
  }

  Value *tag(Kind Does, Mode By = Mode::Plain, ir::Scope Reach = ir::Scope::System,
             AtomicOrdering Order = AtomicOrdering::NotAtomic, uint8_t IsBlind = 0) {
    if (!Out.Sought)
      notePlace(Site);
    return B.getInt64(
        bit_cast<uint64_t>(trace::Tag{Does, static_cast<uint8_t>(By), static_cast<uint8_t>(Reach),
                                      static_cast<uint8_t>(Order), IsBlind, 0, Site}));
  }

  /// Whether it orders the memory in which the replay looks for a race.
  bool orders(const Instruction &I) const {
    const ir::SpaceSet Spaces = vocabulary::ordersOf(I);
    return ((Spaces == vocabulary::OwnSpace ? spacesOf(I.getOperand(isa<StoreInst>(I))) : Spaces) &
            Inputs.Judged) != 0;
  }

  /// All where it is not plain. Taking an atomic to order more can only hide a race.
  static ir::SpaceSet spacesOf(const Value *Pointer) {
    switch (getUnderlyingObject(Pointer, 0)->getType()->getPointerAddressSpace()) {
    case NVPTXAS::ADDRESS_SPACE_SHARED:
      return ir::setOf(ir::Space::Shared);
    case NVPTXAS::ADDRESS_SPACE_GLOBAL:
      return ir::setOf(ir::Space::Global);
    default:
      return ir::AllSpaces;
    }
  }

  Value *meetingTag(Kind Does, const Instruction &Sync) {
    return orders(Sync) ? tag(Does) : syncTag(Does, B.getFalse());
  }

  /// The tag of a sync that orders memory only where its operand says so.
  Value *syncTag(Kind Does, Value *Orders) {
    return B.CreateSelect(
        Orders, tag(Does, Mode::Atomic, ir::Scope::System, AtomicOrdering::AcquireRelease),
        tag(Does, Mode::Atomic, ir::Scope::System, AtomicOrdering::Monotonic));
  }

  Value *increment(AllocaInst *Counter) {
    Value *Count = B.CreateAdd(B.CreateLoad(B.getInt32Ty(), Counter), B.getInt32(1));
    B.CreateStore(Count, Counter);
    return Count;
  }

  AllocaInst *addCounter(BasicBlock::iterator Reset) {
    B.SetInsertPointPastAllocas(&Kernel);
    AllocaInst *Counter = B.CreateAlloca(B.getInt32Ty());
    B.SetInsertPoint(Reset);
    B.CreateStore(B.getInt32(0), Counter);
    return Counter;
  }

  void countTrips() {
    AllocaInst *All = addCounter(B.GetInsertPoint());
    for (Loop *L : Loops.getLoopsInPreorder()) {
      AllocaInst *Own = addCounter(L->getLoopPreheader()->getTerminator()->getIterator());
      B.SetInsertPoint(L->getHeader()->getFirstInsertionPt());
      Trips[L] = increment(Own);
      probe("gpuraceTrip", {tag(Kind::Late), increment(All)});
    }
  }

  /// A hash of the iteration numbers of the loops around `I`.
  Value *tripsAround(const Instruction &I) {
    constexpr uint64_t Multiplier = 0x9e3779b97f4a7c15;
    Value *Hash = B.getInt64(0);
    for (const Loop *L = Loops.getLoopFor(I.getParent()); L; L = L->getParentLoop())
      Hash = B.CreateAdd(B.CreateMul(Hash, B.getInt64(Multiplier)), fit(Trips[L], B.getInt64Ty()));
    return Hash;
  }

  /// The tag and the address that the log gives these bytes.
  std::pair<Value *, Value *> guard(Value *Tag, Value *Pointer, Value *Size, Align Aligned = {}) {
    if (ReachesOtherBlocks) {
      Tag = probe("gpuraceRanked", {Tag, Pointer});
      Pointer = probe("gpuraceAtHome", {Pointer});
    }
    return {Tag, probe("gpuraceGuard", {Tag, Pointer, Size, B.getInt32(Aligned.value())})};
  }

  bool isWatched() const { return !Out.Sought || is_contained(Out.Sought->Sites, Site); }

  /// For a pointer that is an offset from the variable or the parameter which the witness sizes.
  void checkBounds(Value *Tag, Value *Pointer, Value *Size) {
    using Root = ir::ObjectRef::Kind;
    const ir::Room &Room = Inputs.Rooms.front();
    SmallVector<const Value *, 2> Objects;
    getUnderlyingObjects(Pointer, Objects, nullptr, 0);
    const auto *Parameter = dyn_cast<Argument>(Objects.front());
    const auto *Variable = dyn_cast<GlobalVariable>(Objects.front());
    const bool IsIt =
        Room.Object.Root == Root::Parameter
            ? Parameter && Parameter->getArgNo() == Room.Object.Parameter &&
                  !Parameter->hasByValAttr()
        : Room.Object.Root == Root::Variable
            ? Variable && Variable->getName() == Room.Object.Symbol
            : Room.Object.Root == Root::DynamicShared && Variable && Variable->isDeclaration();
    if (!IsIt || Objects.size() != 1 || !Room.Object.Path.empty())
      return;
    ChecksBounds = true;
    probe("gpuraceBounds", {Tag, Pointer, Size, const_cast<Value *>(Objects.front()),
                            B.getInt64(Room.Begin), B.getInt64(Room.End)});
  }

  /// Returns the entry in the log, if there can be one.
  Value *touch(Value *Tag, Value *Pointer, Value *Size, Align Aligned = {}, bool Orders = false) {
    if (Out.Sought && Out.Sought->Kind == ir::FindingKind::OutOfBounds && isWatched())
      checkBounds(Tag, Pointer, Size);
    const Value *Object = getUnderlyingObject(Pointer, 0);
    if (const auto *Parameter = dyn_cast<Argument>(Object);
        isa<AllocaInst>(Object) || (Parameter && Parameter->hasByValAttr()))
      return nullptr;
    auto [Ranked, Address] = guard(Tag, Pointer, Size, Aligned);
    return Orders || isWatched() ? probe("gpuraceAccess", {Ranked, Address, Size}) : nullptr;
  }

  /// The turns are part of the PTX, so a launcher need not know of them.
  void takeTurn(Instruction &Atomic) {
    const std::vector<uint32_t> &Threads = Captured.Order.Threads;
    if (!TurnTable) {
      Constant *List = ConstantDataArray::get(B.getContext(), Threads);
      TurnTable = new GlobalVariable(Whole, List->getType(), true, GlobalValue::InternalLinkage,
                                     List, "gpuraceTurns", nullptr, GlobalValue::NotThreadLocal,
                                     NVPTXAS::ADDRESS_SPACE_GLOBAL);
    }
    Value *HasTurn = probe("gpuraceTakeTurn", {TurnTable, B.getInt32(Threads.size())});
    B.SetInsertPoint(Atomic.getNextNode());
    probe("gpuracePassTurn", {tag(Kind::Acted), HasTurn});
    B.SetInsertPoint(&Atomic);
  }

  /// A buffer that a kernel gets as `constant` lies in global memory, and is read there.
  Value *inPlace(Value *Pointer) {
    SmallVector<const Value *, 2> Objects;
    getUnderlyingObjects(Pointer, Objects, nullptr, 0);
    if (Pointer->getType()->getPointerAddressSpace() != NVPTXAS::ADDRESS_SPACE_CONST ||
        none_of(Objects, IsaPred<Argument>))
      return Pointer;
    return B.CreateIntToPtr(B.CreatePtrToInt(Pointer, B.getInt64Ty()), B.getPtrTy());
  }

  template <typename Access> void access(Access &I, Kind Does, Type *Moved, AtomicOrdering Order) {
    Mode By = I.isAtomic() ? Mode::Atomic : I.isVolatile() ? Mode::Volatile : Mode::Plain;
    uint64_t Size = Whole.getDataLayout().getTypeStoreSize(Moved);
    if (Captured.Order.Sites.contains(Site))
      takeTurn(I);
    if (I.isAtomic() && !orders(I))
      Order = AtomicOrdering::Monotonic;
    if (getUnderlyingObject(I.getPointerOperand(), 0)
            ->getName()
            .starts_with(vocabulary::ScratchPrefix)) {
      guard(tag(Does), I.getPointerOperand(), B.getInt64(Size));
      return;
    }
    Value *Entry =
        touch(tag(Does, By, I.isAtomic() ? vocabulary::scopeOf(I) : ir::Scope::Thread, Order,
                  I.use_empty()),
              I.getPointerOperand(), B.getInt64(Size),
              std::min(I.getAlign(), Align(bit_floor(std::max<uint64_t>(Size, 1)))), I.isAtomic());
    if (!Entry || Does != Kind::Read || !(Moved->isIntegerTy() || Moved->isFloatingPointTy()))
      return;
    B.SetInsertPoint(I.getNextNode());
    probe("gpuraceSaw", {Entry, B.CreateBitCast(&I, B.getIntNTy(Moved->getScalarSizeInBits()))});
  }

  /// `Random` and `Index` become 1. They mostly serve to make two stores differ, and a replay does
  /// not compare stored values.
  Constant *anyValue(Type *Of) const {
    if (Undefined == ir::Fill::Zero)
      return Constant::getNullValue(Of);
    if (auto *Fields = dyn_cast<StructType>(Of))
      return ConstantStruct::get(
          Fields, map_to_vector(Fields->elements(), [&](Type *Field) { return anyValue(Field); }));
    if (Of->isFPOrFPVectorTy() && Undefined == ir::Fill::NotANumber)
      return ConstantFP::getNaN(Of);
    if (Of->isFPOrFPVectorTy() && Undefined == ir::Fill::Infinity)
      return ConstantFP::getInfinity(Of);
    return Of->isIntOrIntVectorTy() ? ConstantInt::get(Of, 1)
           : Of->isFPOrFPVectorTy() ? ConstantFP::get(Of, 1.0)
                                    : Constant::getNullValue(Of);
  }

  /// Returns what replaces the instruction, or null to keep it.
  Value *rewrite(Instruction &I) {
    // The run on the CPU rounds after each operation.
    if (isa<FPMathOperator>(I))
      I.copyFastMathFlags(FastMathFlags());
    if (auto *Load = dyn_cast<LoadInst>(&I)) {
      Load->setOperand(0, inPlace(Load->getPointerOperand()));
      access(*Load, Kind::Read, I.getType(), Load->getOrdering());
    } else if (auto *Write = dyn_cast<StoreInst>(&I)) {
      access(*Write, Kind::Write, Write->getValueOperand()->getType(), Write->getOrdering());
    } else if (auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
      access(*Update, Kind::Update, I.getType(), Update->getOrdering());
    } else if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I)) {
      access(*Swap, Kind::Update, Swap->getNewValOperand()->getType(), Swap->getMergedOrdering());
    } else if (auto *Fence = dyn_cast<FenceInst>(&I)) {
      if (orders(I))
        probe("gpuraceLog",
              {tag(Kind::Fence, Mode::Atomic, vocabulary::scopeOf(I), Fence->getOrdering())});
    } else if (auto *Range = dyn_cast<MemIntrinsic>(&I)) {
      auto *Copy = dyn_cast<MemTransferInst>(&I);
      Value *From = Copy ? inPlace(Copy->getRawSource()) : nullptr;
      if (Copy)
        touch(tag(Kind::Read), From, Range->getLength());
      touch(tag(Kind::Write), Range->getRawDest(), Range->getLength());
      if (Copy && From != Copy->getRawSource())
        return B.CreateMemCpy(Copy->getRawDest(), Align(), From, Align(), Copy->getLength());
    } else if (isa<ReturnInst, UnreachableInst>(I)) {
      probe("gpuraceLeave", {tag(isa<ReturnInst>(I) ? Kind::Exit : Kind::Stray)});
    } else if (std::optional<Op> Does = vocabulary::opOf(I)) {
      return operation(cast<CallInst>(I), *Does);
    } else if (vocabulary::startsChild(I)) {
      return B.getFalse();
    } else if (isMadeUp(I)) {
      if (!I.use_empty())
        I.replaceAllUsesWith(anyValue(I.getType()));
      return &I;
    }
    return nullptr;
  }

  /// What a replay does not run: `printf`, a texture with no contents, a matrix product that
  /// blocks.
  static bool isMadeUp(const Instruction &I) {
    std::optional<vocabulary::ValueCall> Kind = vocabulary::valueCallOf(I);
    if (!Kind)
      return isa<FreezeInst>(I) && isa<UndefValue>(I.getOperand(0));
    StringRef Name = nameOf(cast<CallInst>(I));
    return readsTexture(Name) || Name.starts_with("opaque.") ||
           (Kind != vocabulary::ValueCall::Pure && !readsClock(Name));
  }

  Value *special(unsigned Register) {
    using enum vocabulary::Register;
    unsigned Axis = Register % 3;
    auto Read = [&](StringRef Name, StringRef Suffix) {
      return B.CreateCall(Whole.getOrInsertFunction(
          ("llvm.nvvm.read.ptx.sreg." + Name + Suffix).str(), B.getInt32Ty()));
    };
    constexpr StringRef Axes[] = {".x", ".y", ".z"};
    auto Which = static_cast<vocabulary::Register>(Register - Axis);
    if (Which == WarpSize)
      return B.getInt32(ir::Nvptx.WarpSize);
    if (Which == Lane)
      return Read("laneid", "");
    if (Which == ThreadIdx || (Which == BlockIdx && Shape.isWhole()))
      return Read(Which == ThreadIdx ? "tid" : "ctaid", Axes[Axis]);
    if (Which != BlockIdx)
      return B.getInt32(Shape.special(0, Register));
    // The launch has only the witness's one or two clusters, side by side.
    const ir::Dim3 &Cluster = Out.Launch.ClusterDim;
    Agent Last = (Shape.blocks() - Shape.clusterBlocks()) * Timeline::AgentsPerBlock;
    return B.CreateAdd(B.CreateSelect(B.CreateICmpULT(Read("ctaid", ".x"), B.getInt32(Cluster[0])),
                                      B.getInt32(Shape.special(0, Register)),
                                      B.getInt32(Shape.special(Last, Register))),
                       B.CreateURem(Read("ctaid", Axes[Axis]), B.getInt32(Cluster[Axis])));
  }

  Value *inSpace(Value *Pointer, ir::Space Space) {
    constexpr StringRef Names[] = {"global", "shared", "const", "local"};
    if (ReachesOtherBlocks)
      Pointer = probe("gpuraceAtHome", {Pointer});
    return B.CreateCall(Whole.getOrInsertFunction(
                            ("llvm.nvvm.isspacep." + Names[static_cast<unsigned>(Space)]).str(),
                            B.getInt1Ty(), B.getPtrTy()),
                        Pointer);
  }

  Value *mbarrier(Value *Tag, ArrayRef<Value *> In, bool ByParity = false) {
    auto [Ranked, Address] =
        guard(Tag, In[0], B.getInt64(sizeof(uint64_t)), Align(sizeof(uint64_t)));
    return probe("gpuraceMBarrier", {Ranked, Address, In[0], In[1], B.getInt1(ByParity)});
  }

  Value *pendingTag(Kind Does, ir::Queue Of, uint8_t Flags) {
    return tag(Does, Mode::Pending, static_cast<ir::Scope>(Of), AtomicOrdering::NotAtomic, Flags);
  }

  /// Copying at once is one of the legal schedules of a bulk copy. A reduction moves no data.
  void transfer(const CallInst &Call, Op Does, ArrayRef<Value *> In) {
    const unsigned Flags = vocabulary::selector(Call, 2);
    const bool Signals = Flags & vocabulary::OnMBarrier, Reduces = Flags & vocabulary::Reduces;
    const uint8_t Proxy = Does == Op::StoreAsync ? 0 : trace::InAsyncProxy;
    Value *Read = pendingTag(Kind::Read, Signals ? ir::Queue::Phase : ir::Queue::BulkReads, Proxy);
    Value *Write = pendingTag(Kind::Write, Signals ? ir::Queue::Phase : ir::Queue::Bulk,
                              Proxy | (Reduces ? trace::IsReduction : 0));
    Value *Bytes =
        Does != Op::TensorCopy
            ? In[4]
            : B.CreateLoad(
                  B.getInt32Ty(),
                  B.CreatePtrAdd(In[1], B.getInt64(offsetof(vocabulary::TensorMap, Bytes))));
    if (Signals)
      mbarrier(syncTag(Kind::Transfer, B.getFalse()), {In[3], Bytes});
    touch(Does == Op::TensorCopy && !Signals ? Read : Write, In[0], Bytes);
    if (Does == Op::TensorCopy) {
      SmallVector<Value *> Operands{Signals ? Read : Write, In[0], In[1], B.getInt1(isWatched()),
                                    B.getInt1(!Reduces)};
      append_range(Operands, In.drop_front(4));
      probe("gpuraceBox", Operands);
    } else if (Does == Op::BulkCopy) {
      touch(Read, In[1], Bytes);
      if (!Reduces)
        B.CreateMemCpy(In[0], Align(), In[1], Align(), Bytes);
    } else if (const unsigned Size = vocabulary::selector(Call, 4); !Reduces) {
      B.CreateStore(B.CreateTrunc(In[1], B.getIntNTy(8 * std::min(Size, 8U))), In[0]);
      if (Size > 8)
        B.CreateStore(In[5], B.CreatePtrAdd(In[0], B.getInt64(8)));
    }
    if (Signals)
      probe("gpuraceSent", {In[3], Bytes});
  }

  Value *operation(CallInst &Call, Op Does) {
    SmallVector<Value *> In(Call.args());
    switch (Does) {
    case Op::ReadRegister:
      return special(vocabulary::selector(Call, 0));
    case Op::Barrier:
    case Op::BarrierArrive:
    case Op::BarrierCount:
      In.insert(In.begin(),
                {meetingTag(Does == Op::BarrierArrive ? Kind::NamedArrive : Kind::NamedSync, Call),
                 tripsAround(Call)});
      return probe("gpuraceBarrier", In);
    case Op::ClusterArrive:
    case Op::ClusterWait:
      return probe(
          "gpuraceWideSync",
          syncTag(Does == Op::ClusterWait ? Kind::ClusterWait : Kind::ClusterArrive, In[0]));
    case Op::InSpace:
      return inSpace(In[0], static_cast<ir::Space>(vocabulary::selector(Call, 1)));
    case Op::CopyAsync:
      // Copying at once is one of the legal schedules of an asynchronous copy.
      touch(tag(Kind::Read, Mode::Async), In[1], In[3]);
      touch(tag(Kind::Write, Mode::Async), In[0], In[2]);
      B.CreateMemSet(In[0], B.getInt8(0), In[2], Align());
      return B.CreateMemCpy(In[0], Align(), In[1], Align(), In[3]);
    case Op::GroupCopy:
      // Each thread copies it all. They write the same bytes, and a barrier precedes each wait.
      guard(tag(Kind::Read), In[1], In[2]);
      guard(tag(Kind::Write), In[0], In[2]);
      return B.CreateMemCpy(In[0], Align(), In[1], Align(), In[2]);
    case Op::BulkCopy:
    case Op::TensorCopy:
    case Op::StoreAsync:
      transfer(Call, Does, In);
      return &Call;
    case Op::MatrixOperand:
      In.insert(In.begin(), pendingTag(Kind::Read, ir::Queue::Matrices, trace::InAsyncProxy));
      return isWatched() ? probe("gpuraceMatrixOperand", In) : &Call;
    case Op::CopyCommit:
      return probe("gpuraceLog", {tag(Kind::CopyCommit), B.getInt32(0), In[0]});
    case Op::SetupFence:
      // A whole fence only adds order.
      return probe("gpuraceLog",
                   tag(Kind::Fence, Mode::Atomic, ir::Scope::Cluster, AtomicOrdering::Release));
    case Op::MBarrierExpect:
      return mbarrier(syncTag(Kind::MBarrierExpect, B.getFalse()), In);
    case Op::CopyArrive:
      return mbarrier(syncTag(Kind::CopyArrive, B.getTrue()), In);
    case Op::MBarrierInit:
      return mbarrier(tag(Kind::MBarrierInit), In);
    case Op::MBarrierArrive:
      return mbarrier(B.CreateSelect(In[3], syncTag(Kind::MBarrierDrop, In[2]),
                                     syncTag(Kind::MBarrierArrive, In[2])),
                      In);
    case Op::MBarrierWait:
    case Op::MBarrierWaitParity:
      return mbarrier(syncTag(Kind::MBarrierWait, In[2]), In, Does == Op::MBarrierWaitParity);
    case Op::RowRead:
    case Op::RowWrite:
      touch(tag(Does == Op::RowRead ? Kind::Read : Kind::Write), In[0], B.getInt64(RowBytes));
      return &Call;
    case Op::MatrixRead:
    case Op::MatrixWrite:
      In.insert(In.begin(), tag(Does == Op::MatrixRead ? Kind::Read : Kind::Write, Mode::Matrix));
      return isWatched() ? probe("gpuraceMatrix", In) : &Call;
    case Op::InOtherThread:
      return In[0];
    default:
      break;
    }
    const auto *Row = find_if(DirectRows, [&](const DirectRow &R) { return R.Operation == Does; });
    // The rest are dropped: stated facts, which the run on the CPU has checked, and matrix
    // instructions, which a replay does not run.
    if (Row == std::end(DirectRows))
      return &Call;
    In.insert(In.begin(), meetingTag(Row->Logs, Call));
    return probe(Row->Probe, In);
  }

  /// Shared variables move into the dynamic buffer, and the others become plain bytes that the
  /// launcher sets. Each then has room for all that the witness touches.
  void placeVariables() {
    GlobalVariable *Shared = Whole.getNamedGlobal("gpuraceShared");
    for (auto [Object, Symbol] : zip(Out.Objects, Captured.Variables)) {
      if (Object.Is == BundleObject::Kind::Buffer)
        continue;
      SmallVector<GlobalVariable *> Olds;
      for (GlobalVariable &Old : Whole.globals())
        if (Symbol.empty() ? Old.isDeclaration() && &Old != Shared &&
                                 Old.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED
                           : Old.getName() == Symbol)
          Olds.push_back(&Old);
      GlobalVariable *New = Shared;
      if (Object.Is == BundleObject::Kind::Variable) {
        Type *Bytes = ArrayType::get(B.getInt8Ty(), Object.AtLaunch.Size);
        Olds.front()->setName("");
        std::ranges::replace_if(Symbol, [](char C) { return !isAlnum(C); }, '_');
        New = new GlobalVariable(
            Whole, Bytes, false, GlobalValue::ExternalLinkage, Constant::getNullValue(Bytes),
            Symbol, nullptr, GlobalValue::NotThreadLocal,
            std::max<unsigned>(Olds.front()->getAddressSpace(), NVPTXAS::ADDRESS_SPACE_GLOBAL),
            true);
        New->setAlignment(Align(256));
        Object.Symbol = New->getName();
      }
      for (GlobalVariable *Old : Olds) {
        Old->replaceAllUsesWith(ConstantExpr::getPointerBitCastOrAddrSpaceCast(
            ConstantExpr::getGetElementPtr(B.getInt8Ty(), New,
                                           B.getInt64(Object.Place + Object.Lead)),
            Old->getType()));
        Old->eraseFromParent();
      }
    }
  }

  Function &Kernel;
  Module &Whole;
  Capture &Captured;
  Bundle &Out;
  const ir::Witness &Inputs;
  ir::Fill Undefined;
  vocabulary::Sites Ids;
  LoopInfo Loops;
  IRBuilder<> B;
  Grid Shape;
  DenseMap<const Loop *, Value *> Trips;
  GlobalVariable *TurnTable = nullptr;
  bool ReachesOtherBlocks = false, ChecksBounds = false;
  ir::SiteId Site = 0;
};

} // namespace

Error instrument(Function &Kernel, Capture &Captured, const ir::Witness &Inputs) {
  return Instrumenter(Kernel, Captured, Inputs).run();
}

} // namespace gpurace::runtime
