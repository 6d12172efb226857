#include "frontend/device/normalise/Primitives.h"

#include "frontend/device/normalise/Calls.h"
#include "frontend/device/vocabulary/Primitives.h"
#include "frontend/device/vocabulary/Vocabulary.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

using vocabulary::Op;

// The numbers are those of the header.
enum class Reach { Thread, Lanes, Block, Device, System };
enum class Atomic { Load, Store, Swap, WeakSwap, FirstUpdate };
constexpr ir::SpaceSet AsFenced = ~0U;
constexpr unsigned OnlyOnSuccess = 8;
constexpr StringRef FarFences = "a barrier whose fences do not stand right before and after it";

/// Whether an order releases, or whether it acquires.
using Serves = bool (*)(AtomicOrdering);

constexpr AtomicOrdering Orders[] = {
    AtomicOrdering::Monotonic,      AtomicOrdering::Acquire,
    AtomicOrdering::Acquire,        AtomicOrdering::Release,
    AtomicOrdering::AcquireRelease, AtomicOrdering::SequentiallyConsistent};

/// The vocabulary has no scope for lanes. Such a fence counts only beside a sync of lanes.
constexpr ir::Scope Scopes[] = {ir::Scope::Thread, ir::Scope::Thread, ir::Scope::Block,
                                ir::Scope::Device, ir::Scope::System};

/// On integers and on floats.
using Rmw = AtomicRMWInst;
constexpr std::pair<Rmw::BinOp, Rmw::BinOp> Updates[] = {
    {Rmw::Xchg, Rmw::Xchg},     {Rmw::Add, Rmw::FAdd},           {Rmw::Sub, Rmw::FSub},
    {Rmw::And, Rmw::BAD_BINOP}, {Rmw::Or, Rmw::BAD_BINOP},       {Rmw::Xor, Rmw::BAD_BINOP},
    {Rmw::Min, Rmw::FMin},      {Rmw::Max, Rmw::FMax},           {Rmw::UMin, Rmw::FMin},
    {Rmw::UMax, Rmw::FMax},     {Rmw::UIncWrap, Rmw::BAD_BINOP}, {Rmw::UDecWrap, Rmw::BAD_BINOP}};

/// Such as `fence`. Empty for any other instruction.
std::string primitiveOf(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  StringRef Symbol = Call ? Call->getCalledOperand()->getName() : "";
  if (!Symbol.consume_front(vocabulary::PrimitivePrefix))
    return "";
  const std::string Plain = demangle(Symbol);
  return StringRef(Plain)
      .split("__gpurace_")
      .second.take_until([](char C) { return C == '(' || C == '<'; })
      .str();
}

/// A sync, or an access that can race. Those accesses are volatile at this stage.
bool parts(const Instruction &I) {
  return I.isVolatile() || I.isAtomic() ||
         (isa<CallInst>(I) && !isa<IntrinsicInst>(I) && !vocabulary::valueCallOf(I) &&
          vocabulary::opOf(I) != Op::ReadRegister);
}

class Primitive : IRBuilder<> {
public:
  explicit Primitive(CallInst &Call) : IRBuilder(&Call), Call(Call) {}

  /// False if the call has to stay for now.
  bool resolve(StringRef Name, bool IsFinal) {
    if (Name == "atomic")
      return areConstant({0, 4, 5, 6}) && atomic();
    if (Name == "fence")
      return IsFinal && areConstant({0, 1, 2}) && fence();
    if (Name == "barrier" || Name == "barrier_count")
      return areConstant({0}) && (IsFinal || number(0) != AsFenced) && barrier();
    if (Name == "sync_lanes")
      return areConstant({1, 2}) && (IsFinal || number(2) != AsFenced) && syncLanes();
    if (Name == "shuffle")
      return areConstant({1}) && collective(Op::Shuffle, Name);
    if (Name == "ballot" || Name == "match")
      return areConstant({1}) && collective(Name == "match" ? Op::Match : Op::Ballot, Name);

    if (Name == "grid_sync")
      return becomes(vocabulary::emit(*this, Op::GridSync));
    StringRef Reason;
    return Name == "unsupported" && getConstantStringInfo(in(0)->stripPointerCasts(), Reason) &&
           refuse(Reason);
  }

private:
  Value *in(unsigned Operand) const { return Call.getArgOperand(Operand); }
  unsigned number(unsigned Operand) const { return vocabulary::selector(Call, Operand); }
  bool areConstant(ArrayRef<unsigned> Operands) const {
    return all_of(Operands, [&](unsigned Each) { return isa<ConstantInt>(in(Each)); });
  }
  bool becomes(Value *Result) { return replaceCall(Call, Result), true; }
  bool refuse(const Twine &Reason) { return replaceWithUnsupported(Call, Reason), true; }

  /// What `I` orders for the threads of `Least`, if it is a fence. Missing if it is none.
  static std::optional<ir::SpaceSet> fencedBy(Instruction &I, Reach Least, Serves Side) {
    if (const auto *Plain = dyn_cast<FenceInst>(&I))
      return Side(Plain->getOrdering()) && vocabulary::scopeOf(I) >= ir::Scope::Block
                 ? vocabulary::ordersOf(I)
                 : 0;
    if (primitiveOf(I) != "fence")
      return std::nullopt;
    const Primitive Fence(cast<CallInst>(I));
    return Fence.areConstant({0, 1, 2}) && Fence.number(0) < std::size(Orders) &&
                   Side(Orders[Fence.number(0)]) && static_cast<Reach>(Fence.number(1)) >= Least
               ? Fence.number(2)
               : 0;
  }

  /// What the fences order that no access and no other sync parts from the call, on one side.
  template <typename Range> static ir::SpaceSet fencedAlong(Range Steps, Reach Least, Serves Side) {
    ir::SpaceSet Spaces = 0;
    for (Instruction &I : Steps)
      if (const std::optional<ir::SpaceSet> Fenced = fencedBy(I, Least, Side))
        Spaces |= *Fenced;
      else if (parts(I))
        break;
    return Spaces;
  }

  /// Missing if fences further off may order some accesses.
  std::optional<ir::SpaceSet> spacesIn(unsigned Operand, Reach Least) const {
    if (number(Operand) != AsFenced)
      return number(Operand);
    BasicBlock &Block = *Call.getParent();
    const ir::SpaceSet Spaces =
        fencedAlong(make_range(std::next(Call.getReverseIterator()), Block.rend()), Least,
                    isReleaseOrStronger) &
        fencedAlong(make_range(std::next(Call.getIterator()), Block.end()), Least,
                    isAcquireOrStronger);
    ir::SpaceSet Released = 0, Acquired = 0;
    for (Instruction &I : instructions(*Block.getParent())) {
      Released |= fencedBy(I, Least, isReleaseOrStronger).value_or(0);
      Acquired |= fencedBy(I, Least, isAcquireOrStronger).value_or(0);
    }
    return ir::includes(Spaces, Released & Acquired) ? std::optional(Spaces) : std::nullopt;
  }

  bool barrier() {
    const std::optional<ir::SpaceSet> Spaces = spacesIn(0, Reach::Block);
    if (!Spaces)
      return refuse(FarFences);
    CallInst *Made =
        Call.arg_size() == 1
            ? vocabulary::emit(*this, Op::Barrier, {getInt32(0), getInt32(0)})
            : vocabulary::emit(*this, Op::BarrierCount, {getInt32(0), getInt32(0), in(1)});
    vocabulary::markOrders(*Made, *Spaces);
    return becomes(Made);
  }

  bool syncLanes() {
    const std::optional<ir::SpaceSet> Spaces = spacesIn(2, Reach::Lanes);
    if (!Spaces)
      return refuse(FarFences);
    CallInst *Made = onLanes(Op::WarpSync, in(0));
    vocabulary::markOrders(*Made, *Spaces);
    return becomes(Made);
  }

  CallInst *onLanes(Op Operation, ArrayRef<Value *> Operands) {
    CallInst *Made = vocabulary::emitWide(*this, Operation, Operands);
    if (number(1) == 0)
      vocabulary::markNonUniform(*Made);
    return Made;
  }

  bool collective(Op Operation, StringRef Name) {
    SmallVector<Value *, 3> Operands{in(0)};
    append_range(Operands, drop_begin(Call.args(), 2));
    CallInst *Made = onLanes(Operation, Operands);
    vocabulary::markInstruction(*Made, number(1) ? Name.str() : Name.str() + ".non-uniform");
    return becomes(Made);
  }

  bool fence() {
    if (number(0) >= std::size(Orders) || number(1) >= std::size(Scopes))
      return refuse("a fence with an order or a scope that does not exist");
    if (Orders[number(0)] != AtomicOrdering::Monotonic && Scopes[number(1)] != ir::Scope::Thread)
      vocabulary::markOrders(
          *CreateFence(Orders[number(0)], vocabulary::syncScope(Context, Scopes[number(1)])),
          number(2));
    return becomes(nullptr);
  }

  bool atomic() {
    const auto Does = static_cast<Atomic>(std::min<unsigned>(number(0), 4));
    if (number(4) % OnlyOnSuccess >= std::size(Orders) || number(5) >= std::size(Scopes))
      return refuse("an atomic with an order or a scope that does not exist");
    if (static_cast<Reach>(number(5)) == Reach::Lanes)
      return refuse("an atomic whose scope is a wavefront or a sub-group");
    Type *Held = in(2)->getType();
    if (!Held->isIntOrPtrTy() && !Held->isFloatingPointTy())
      return refuse("an atomic on a vector or a struct");
    AtomicOrdering Order = Orders[number(4) % OnlyOnSuccess];
    // A load cannot release, nor a store acquire.
    if (Order != AtomicOrdering::SequentiallyConsistent && Does == Atomic::Load)
      Order = isAcquireOrStronger(Order) ? AtomicOrdering::Acquire : AtomicOrdering::Monotonic;
    if (Order != AtomicOrdering::SequentiallyConsistent && Does == Atomic::Store)
      Order = isReleaseOrStronger(Order) ? AtomicOrdering::Release : AtomicOrdering::Monotonic;
    const SyncScope::ID Scope = vocabulary::syncScope(Context, Scopes[number(5)]);
    const Align Natural(Call.getDataLayout().getTypeStoreSize(Held));
    Instruction *Made = nullptr;
    Value *Old = in(2);
    if (Does == Atomic::Load) {
      LoadInst *Load = CreateAlignedLoad(Held, in(1), Natural);
      Load->setAtomic(Order, Scope);
      Old = Made = Load;
    } else if (Does == Atomic::Store) {
      StoreInst *Store = CreateAlignedStore(in(2), in(1), Natural);
      Store->setAtomic(Order, Scope);
      Made = Store;
    } else if (Does == Atomic::FirstUpdate) {
      const auto [OnInteger, OnFloat] = ArrayRef(Updates)[number(0) - 4];
      const Rmw::BinOp Update = Held->isFloatingPointTy() ? OnFloat : OnInteger;
      if (Update == Rmw::BAD_BINOP || (Held->isPointerTy() && Update != Rmw::Xchg))
        return refuse("an atomic that its type does not have");
      Old = Made = CreateAtomicRMW(Update, in(1), in(2), Natural, Order, Scope);
    } else {
      Type *Bits = Held->isPointerTy() ? Held : getIntNTy(Held->getScalarSizeInBits());
      AtomicCmpXchgInst *Swap = CreateAtomicCmpXchg(
          in(1), CreateBitCast(in(3), Bits), CreateBitCast(in(2), Bits), Natural, Order,
          AtomicCmpXchgInst::getStrongestFailureOrdering(Order), Scope);
      if (number(4) & OnlyOnSuccess)
        Swap->setFailureOrdering(AtomicOrdering::Monotonic);
      Swap->setWeak(Does == Atomic::WeakSwap);
      if (!isa<ConstantPointerNull>(in(7)))
        CreateStore(CreateZExt(CreateExtractValue(Swap, 1), getInt8Ty()), in(7));
      Old = CreateBitCast(CreateExtractValue(Made = Swap, 0), Held);
    }
    if (Order != AtomicOrdering::Monotonic)
      vocabulary::markOrders(*Made, number(6));
    return becomes(Old);
  }

  CallInst &Call;
};

using Calls = SmallVector<std::pair<CallInst *, std::string>>;

Calls primitivesIn(Function &F) {
  Calls Found;
  for (Instruction &I : instructions(F))
    if (std::string Name = primitiveOf(I); !Name.empty())
      Found.emplace_back(cast<CallInst>(&I), std::move(Name));
  return Found;
}

/// Each thread counts its events, so that all threads of a block give one copy the same number.
void numberEvents(Function &Kernel) {
  IRBuilder<> Builder(&*Kernel.getEntryBlock().begin());
  AllocaInst *Count = nullptr;
  for (const auto &[Call, Name] : primitivesIn(Kernel)) {
    if (Name != "new_event")
      continue;
    if (!Count)
      Builder.CreateStore(Builder.getInt64(0), Count = Builder.CreateAlloca(Builder.getInt64Ty()));
    Builder.SetInsertPoint(Call);
    Value *Next =
        Builder.CreateNSWAdd(Builder.CreateLoad(Builder.getInt64Ty(), Count), Builder.getInt64(1));
    Builder.CreateStore(Next, Count);
    replaceCall(*Call, Next);
  }
}

void refuseNarrowMasks(Function &Kernel) {
  for (Instruction &I : make_early_inc_range(instructions(Kernel)))
    if (const std::optional<Op> Does = vocabulary::opOf(I);
        Does >= Op::WarpSync && Does <= Op::ActiveMask && !vocabulary::isWide(cast<CallInst>(I)))
      replaceWithUnsupported(cast<CallInst>(I), "an operation on the 32 lanes of NVIDIA's warps");
}

} // namespace

bool resolvePrimitives(Function &F) {
  bool Changed = false;
  for (const auto &[Call, Name] : primitivesIn(F))
    Changed |= Primitive(*Call).resolve(Name, /*IsFinal=*/false);
  return Changed;
}

void finishPrimitives(Function &Kernel) {
  numberEvents(Kernel);
  refuseNarrowMasks(Kernel);
  // The syncs look for the fences beside them, so those go last.
  Calls Left = primitivesIn(Kernel);
  std::ranges::stable_partition(Left, [](const auto &Each) { return Each.second != "fence"; });
  for (const auto &[Call, Name] : Left)
    if (!Primitive(*Call).resolve(Name, /*IsFinal=*/true))
      replaceWithUnsupported(*Call,
                             "a sync or an atomic whose flags, order or scope is no constant");
}

} // namespace gpurace::frontend
