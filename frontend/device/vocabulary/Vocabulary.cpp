#include "frontend/device/vocabulary/Vocabulary.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpurace::vocabulary {
namespace {

struct OpRow {
  StringRef Name;
  /// Bits of an integer result, or one of the two below.
  int Result;
};
constexpr int NoResult = 0, PointerResult = -1;

constexpr StringRef Prefix = "gpurace.", WideSuffix = ".wide";
/// In the order of `Op`.
constexpr OpRow Ops[] = {
    {"register", 32},
    {"barrier", NoResult},
    {"barrier.arrive", NoResult},
    {"barrier.count", 32},
    {"warp.sync", NoResult},
    {"shuffle", 32},
    {"ballot", 32},
    {"match", 32},
    {"elect", 32},
    {"warp.reduce", 32},
    {"active.mask", 32},
    {"cluster.arrive", NoResult},
    {"cluster.wait", NoResult},
    {"grid.sync", NoResult},
    {"map.to.block", PointerResult},
    {"in.space", 1},
    {"copy.async", NoResult},
    {"bulk.copy", NoResult},
    {"tensor.copy", NoResult},
    {"store.async", NoResult},
    {"matrix.operand", NoResult},
    {"copy.commit", NoResult},
    {"copy.wait", NoResult},
    {"copy.arrive", NoResult},
    {"mbarrier.init", NoResult},
    {"mbarrier.expect", NoResult},
    {"mbarrier.arrive", 64},
    {"mbarrier.wait", NoResult},
    {"mbarrier.wait.parity", NoResult},
    {"matrix.read", NoResult},
    {"matrix.write", NoResult},
    {"row.read", NoResult},
    {"row.write", NoResult},
    {"matrix.sync", NoResult},
    {"warpgroup.sync", NoResult},
    {"proxy.fence", NoResult},
    {"setup.fence", NoResult},
    {"group.copy", NoResult},
    {"group.wait", NoResult},
    {"surface.cell", PointerResult},
    {"surface.last", 32},
    {"assume", NoResult},
    {"assume.contents", NoResult},
    {"assume.axis", NoResult},
    {"assume.separate", NoResult},
    {"assume.box", NoResult},
    {"assume.extent", NoResult},
    {"in.other.thread", 64},
    {"trap", NoResult},
    {"return", NoResult},
    {"unsupported", NoResult},
};
static_assert(std::size(Ops) == static_cast<size_t>(Op::Unsupported) + 1);

constexpr StringRef ReasonAttribute = "gpurace-reason";
constexpr StringRef ValueAttribute = "gpurace-value";
constexpr StringRef UnalignedAttribute = "gpurace-unaligned";
constexpr StringRef ClusterAttribute = "gpurace-cluster";
constexpr StringRef InstructionAttribute = "gpurace-instruction";
constexpr StringRef NonUniformAttribute = "gpurace-non-uniform";
constexpr StringRef OrdersMetadata = "gpurace.orders";
constexpr StringRef NonCoherentMetadata = "gpurace.noncoherent";
constexpr StringRef ValueKinds[] = {"pure", "fresh", "assumed"};
/// The NVPTX back end's names, in the order of `ir::Scope`.
constexpr StringRef ScopeNames[] = {"singlethread", "block", "cluster", "device", ""};

} // namespace

std::optional<Op> opOf(const Value &V) {
  const auto *Call = dyn_cast<CallInst>(&V);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  StringRef Name = Callee ? Callee->getName() : "";
  if (!Name.consume_front(Prefix))
    return std::nullopt;
  Name.consume_back(WideSuffix);
  const OpRow *Row = find_if(Ops, [&](const OpRow &R) { return R.Name == Name; });
  if (Row == std::end(Ops))
    return std::nullopt;
  return static_cast<Op>(Row - Ops);
}

static CallInst *emitRow(IRBuilderBase &Builder, OpRow Row, ArrayRef<Value *> Operands) {
  SmallVector<Value *> Arguments;
  SmallVector<Type *> Types;
  for (Value *V : Operands) {
    if (V->getType()->isPointerTy())
      V = Builder.CreateAddrSpaceCast(V, Builder.getPtrTy());
    Arguments.push_back(V);
    Types.push_back(V->getType());
  }
  Type *Result = Row.Result == NoResult        ? Builder.getVoidTy()
                 : Row.Result == PointerResult ? static_cast<Type *>(Builder.getPtrTy())
                                               : Builder.getIntNTy(Row.Result);
  FunctionCallee Callee = Builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      (Prefix + Row.Name).str(), FunctionType::get(Result, Types, false));
  auto *Declared = cast<Function>(Callee.getCallee());
  assert(Declared->getFunctionType() == Callee.getFunctionType() && "wrong operand types");
  Declared->setDoesNotThrow();
  return Builder.CreateCall(Callee, Arguments);
}

CallInst *emit(IRBuilderBase &Builder, Op Operation, ArrayRef<Value *> Operands) {
  return emitRow(Builder, Ops[static_cast<unsigned>(Operation)], Operands);
}

CallInst *emitWide(IRBuilderBase &Builder, Op Operation, ArrayRef<Value *> Operands) {
  const OpRow &Row = Ops[static_cast<unsigned>(Operation)];
  const bool GivesMask = is_contained({Op::Ballot, Op::Match, Op::ActiveMask}, Operation);
  return emitRow(Builder, {(Row.Name + WideSuffix).str(), GivesMask ? 64 : Row.Result}, Operands);
}

bool isWide(const CallInst &Call) {
  return Call.getCalledOperand()->getName().ends_with(WideSuffix);
}

unsigned selector(const CallInst &Call, unsigned Operand) {
  return cast<ConstantInt>(Call.getArgOperand(Operand))->getZExtValue();
}

CallInst *emitUnsupported(IRBuilderBase &Builder, StringRef Reason) {
  CallInst *Call = emit(Builder, Op::Unsupported);
  Call->addFnAttr(Attribute::get(Builder.getContext(), ReasonAttribute, Reason));
  return Call;
}

StringRef unsupportedReason(const CallInst &Call) {
  return Call.getFnAttr(ReasonAttribute).getValueAsString();
}

void markUnaligned(CallInst &Barrier) {
  Barrier.addFnAttr(Attribute::get(Barrier.getContext(), UnalignedAttribute));
}

bool isUnaligned(const CallInst &Barrier) { return Barrier.hasFnAttr(UnalignedAttribute); }

void markClusterScope(CallInst &Use) {
  Use.addFnAttr(Attribute::get(Use.getContext(), ClusterAttribute));
}

bool hasClusterScope(const CallInst &Use) { return Use.hasFnAttr(ClusterAttribute); }

void markInstruction(CallInst &Collective, StringRef Name) {
  Collective.addFnAttr(Attribute::get(Collective.getContext(), InstructionAttribute, Name));
}

StringRef instructionOf(const CallInst &Collective) {
  return Collective.getFnAttr(InstructionAttribute).getValueAsString();
}

void markNonUniform(CallInst &OfLanes) {
  OfLanes.addFnAttr(Attribute::get(OfLanes.getContext(), NonUniformAttribute));
}

bool isNonUniform(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return Call && Call->hasFnAttr(NonUniformAttribute);
}

void markOrders(Instruction &I, ir::SpaceSet Spaces) {
  if (Spaces != ir::AllSpaces)
    I.setMetadata(OrdersMetadata,
                  MDNode::get(I.getContext(), ConstantAsMetadata::get(ConstantInt::get(
                                                  Type::getInt32Ty(I.getContext()), Spaces))));
}

ir::SpaceSet ordersOf(const Instruction &I) {
  const MDNode *Marked = I.hasMetadataOtherThanDebugLoc() ? I.getMetadata(OrdersMetadata) : nullptr;
  return Marked ? mdconst::extract<ConstantInt>(Marked->getOperand(0))->getZExtValue()
                : ir::AllSpaces;
}

void markNonCoherent(Instruction &Load) {
  Load.setMetadata(NonCoherentMetadata, MDNode::get(Load.getContext(), {}));
}

bool isNonCoherent(const Instruction &I) { return I.hasMetadata(NonCoherentMetadata); }

void markValueCall(CallInst &Call, ValueCall Kind) {
  Call.addFnAttr(
      Attribute::get(Call.getContext(), ValueAttribute, ValueKinds[static_cast<unsigned>(Kind)]));
}

std::optional<ValueCall> valueCallOf(const Value &V) {
  const auto *Call = dyn_cast<CallInst>(&V);
  if (!Call || !Call->hasFnAttr(ValueAttribute))
    return std::nullopt;
  StringRef Kind = Call->getFnAttr(ValueAttribute).getValueAsString();
  return static_cast<ValueCall>(find(ValueKinds, Kind) - ValueKinds);
}

SyncScope::ID syncScope(LLVMContext &Context, ir::Scope Reach) {
  return Context.getOrInsertSyncScopeID(ScopeNames[static_cast<unsigned>(Reach)]);
}

ir::Scope scopeOf(const Instruction &I) {
  StringRef Name = *I.getContext().getSyncScopeName(*getAtomicSyncScopeID(&I));
  const StringRef *Found = find(ScopeNames, Name);
  assert(Found != std::end(ScopeNames) && "not a CUDA scope");
  return static_cast<ir::Scope>(Found - ScopeNames);
}

} // namespace gpurace::vocabulary
