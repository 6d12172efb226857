// The calls of the CUDA runtime and driver that make, fill and wrap buffers, or ask about the card.
#include "frontend/host/library/Library.h"

#include "llvm/Analysis/ValueTracking.h"

#include "frontend/host/run/DeviceVariables.h"
#include "frontend/host/run/Skipping.h"
#include "ir/Explanations.h"

#include "llvm/IR/Constants.h"

namespace gpurace::frontend::host {
namespace {

Outcome nothing(LibraryCall &C) { return C.anyResult(); }

/// Runs, or waits for, the work that graphs and callbacks do.
Outcome catchUp(LibraryCall &C) {
  if (C.Run.Shared.HasGraphs || C.Run.HasCallbacks)
    C.Host.forgetRetained();
  return C.anyResult();
}

Outcome allocateWith(LibraryCall &C, Term Size) {
  Object &Buffer = C.Host.create(Filling::Opaque, Size);
  Buffer.Made = C.usersCall();
  Buffer.Initial->Rest->IsNumbers = true;
  C.put(C.pointer(0), 0, C.Host.address(Buffer));
  return C.anyResult();
}
Outcome allocate(LibraryCall &C) { return allocateWith(C, C.number(1)); }
Outcome allocateArray(LibraryCall &C) { return allocateWith(C, nullptr); }

/// Every card aligns a row to a multiple of 32 bytes.
Term pitchFor(LibraryCall &C, Term Width) {
  constexpr int64_t Alignment = 32;
  Origin Named = C.Host.Here;
  Named.Name = "the pitch / 32";
  const Term Pitch =
      C.Pool.make(Op::Mul, C.Pool.symbol(Op::Free, {0, INT32_MAX / Alignment}, Named), Alignment);
  C.Host.assume(C.Pool.make(Op::LessEqual, Width, Pitch));
  return Pitch;
}

Outcome allocatePitched(LibraryCall &C) {
  const Term Pitch = pitchFor(C, C.number(2));
  C.put(C.pointer(1), 0, {Pitch});
  return allocateWith(C, C.Pool.make(Op::Mul, Pitch, C.number(3)));
}

Outcome allocateVolume(LibraryCall &C) {
  auto Extent = [&](int64_t Axis) { return C.numberAt(C.pointer(1), 8 * Axis, LongShape); };
  const Term Pitch = pitchFor(C, Extent(0));
  for (const auto [Index, Field] : llvm::enumerate(std::array{Pitch, Extent(0), Extent(1)}))
    C.put(C.pointer(0), 8 * (Index + 1), {Field});
  return allocateWith(C, C.Pool.make(Op::Mul, Pitch, C.Pool.make(Op::Mul, Extent(1), Extent(2))));
}

/// The first argument gets another name for what the second leads to.
Outcome sameMemory(LibraryCall &C) { return C.put(C.pointer(0), 0, C.pointer(1)), C.anyResult(); }

Outcome describePointer(LibraryCall &C) {
  constexpr int64_t DevicePointerAt = 8, HostPointerAt = 16;
  C.Host.forget(C.pointer(0), C.Pool.constant(DevicePointerAt), {});
  for (const int64_t At : {DevicePointerAt, HostPointerAt})
    C.put(C.pointer(0), At, C.Host.select(C.Host.choice(), C.pointer(1), C.Host.null()));
  return C.anyResult();
}

/// All the addresses to which one handle is mapped may lead to the same memory.
Outcome mapHandle(LibraryCall &C) {
  const Value Handle = C.Made.Arguments[3];
  Object *&Mapped = C.Run.Answers[{C.Made.Callee, Handle.Base, Handle.Number}];
  Mapped = Mapped ? Mapped : &C.Host.token(/*Tangled=*/true);
  for (Object *Target : C.Host.All.targets(C.pointer(0)))
    C.Host.All.addSource(*Target, {Mapped->Id});
  return C.anyResult();
}

/// In each kind of `cudaResourceDesc`, the buffer or array follows the kind.
Outcome wrapResource(LibraryCall &C) {
  Value Buffer = C.pointerAt(C.pointer(1), 8);
  Buffer.Copied = C.Run.line();
  C.put(C.pointer(0), 0, Buffer);
  return C.anyResult();
}

/// A write to any device variable may be what resets the flags of the last launch.
void noteWrite(LibraryCall &C, Value To) {
  if (isDeviceVariable(C.Host, To))
    C.Host.forget(*C.Run.LastLaunch, {}, {.KeepsPointers = true});
}

/// Work for a stream may be captured, and then runs at each launch of its graph, if ever.
bool mayBeCaptured(LibraryCall &C, Value To) {
  if (!C.Run.Shared.HasGraphs || !llvm::StringRef(C.Made.Callee->Name).contains("Async"))
    return false;
  for (Object *Target : C.Host.All.targets(To))
    C.Host.retain(*Target, {});
  return true;
}

Outcome transfer(LibraryCall &C, Value To, Value From, Term Bytes) {
  if (mayBeCaptured(C, To))
    Bytes = C.Pool.symbol(Op::Opaque, {0, std::max<int64_t>(Bytes->Max, 1)}, C.Host.Here);
  C.Host.copy(To, asKernelsLeftIt(C.Run, From, Bytes), Bytes);
  noteWrite(C, To);
  return C.anyResult();
}
Outcome copy(LibraryCall &C) { return transfer(C, C.pointer(0), C.pointer(1), C.number(2)); }
/// Rows may move to any offset.
Outcome transferRows(LibraryCall &C, Value To, Value From) {
  auto Any = [&] { return C.Pool.symbol(Op::Opaque, {0, INT64_MAX}, C.Host.Here); };
  return transfer(C, C.Host.offset(To, Any()), C.Host.offset(From, Any()), Any());
}
Outcome copy2D(LibraryCall &C) { return transferRows(C, C.pointer(0), C.pointer(2)); }
Outcome copy3D(LibraryCall &C) {
  constexpr int64_t SourceAt = 32, DestinationAt = 96;
  return transferRows(C, C.pointerAt(C.pointer(0), DestinationAt),
                      C.pointerAt(C.pointer(0), SourceAt));
}
Outcome copyPeer(LibraryCall &C) { return transfer(C, C.pointer(0), C.pointer(2), C.number(4)); }
Outcome copyToSymbol(LibraryCall &C) {
  return transfer(C, C.Host.offset(C.pointer(0), C.number(3)), C.pointer(1), C.number(2));
}
Outcome copyFromSymbol(LibraryCall &C) {
  return transfer(C, C.pointer(0), C.Host.offset(C.pointer(1), C.number(3)), C.number(2));
}

template <int64_t Unit> Outcome set(LibraryCall &C) {
  const Term Bytes = C.Pool.make(Op::Mul, C.number(2), Unit);
  if (mayBeCaptured(C, C.pointer(0)) && C.number(1)->is(0))
    C.Host.forget(C.pointer(0), Bytes, {.KeepsPointers = true});
  else if (C.number(1)->is(0))
    C.Host.clear(C.pointer(0), Bytes);
  else
    C.Host.forget(C.pointer(0), Bytes, {.IsSet = true});
  noteWrite(C, C.pointer(0));
  return C.anyResult();
}

/// The map's bytes are the driver's own, so its first word can lead to a record of its fields.
Outcome encodeTensorMap(LibraryCall &C) {
  using Record = TensorMapRecord;
  const Value Fields = C.Host.address(C.Host.create(Filling::Opaque));
  for (const auto [Word, Argument] : llvm::enumerate(std::array{2, 1, 8, 9}))
    C.put(Fields, 8 * Word, {C.number(Argument)});
  for (int64_t List = 0; List < 4; ++List) {
    const Shape Form = List < 2 ? LongShape : IntShape;
    for (int64_t Axis = 0; Axis < Record::MostRank; ++Axis)
      C.put(Fields, 8 * (Record::Head + List * Record::MostRank + Axis),
            {Axis < C.number(2)->Max - (List == 1)
                 ? C.numberAt(C.pointer(4 + List), Axis * Form.Bytes, Form)
                 : C.Pool.constant(0)});
  }
  C.put(Fields, 8 * Record::Words, C.pointer(3));
  C.put(C.pointer(0), 0, Fields);
  return C.anyResult();
}

Outcome lookUpDriver(LibraryCall &C) {
  llvm::StringRef Name;
  if (!llvm::getConstantStringInfo(C.Made.Site->getArgOperand(0), Name) || Name != EncodeTensorMap)
    return std::nullopt;
  const Routine &Found = C.Run.Program.routine(*C.Made.Site->getModule()->getFunction(Name));
  C.put(C.pointer(1), 0, C.Host.address(C.Run.objectOf(*Found.Code)));
  // The last argument may be where the status of the search goes.
  if (const size_t Last = C.count() - 1; Last > 1 && C.typeOf(Last)->isPointerTy())
    C.Host.forget(C.pointer(Last), C.Pool.constant(IntShape.Bytes), {});
  return C.anyResult();
}

/// A row of `__gpurace_card` in the prelude, which knows the layout of this toolkit.
struct Property {
  int64_t Offset, Bytes, Attribute, Least, Most, Step;
};

llvm::SmallVector<Property> propertiesOf(Code &Program) {
  llvm::SmallVector<Property> Found;
  for (const std::unique_ptr<llvm::Module> &Each : Program.Modules)
    if (const llvm::GlobalVariable *Table = Each->getNamedGlobal("__gpurace_card");
        Table && Found.empty())
      for (const llvm::Value *Row : Table->getInitializer()->operands()) {
        auto At = [&](unsigned I) {
          return llvm::cast<llvm::ConstantDataArray>(Row)->getElementAsAPInt(I).getSExtValue();
        };
        Found.push_back({At(0), At(1), At(2), At(3), At(4), At(5)});
      }
  return Found;
}

Value valueOf(LibraryCall &C, const Property &Each) {
  Origin Named = C.Host.Here;
  constexpr int64_t MaxSharedOptIn = 97;
  Named.Name = Each.Attribute == MaxSharedOptIn ? ir::explanation::OptInLimit
               : Each.Step == 1                 ? ""
                                                : "a property of the card";
  return {C.Pool.make(
      Op::Mul, C.Pool.symbol(Op::Free, {Each.Least / Each.Step, Each.Most / Each.Step}, Named),
      Each.Step)};
}

Outcome properties(LibraryCall &C) {
  const Value Status = skipBodiless(C.Run, C.Made);
  describeCard(C, C.pointer(0));
  return Status;
}

Outcome attribute(LibraryCall &C) {
  for (const Property &Each : propertiesOf(C.Run.Program))
    if (C.number(1)->is(Each.Attribute))
      return C.put(C.pointer(0), 0, valueOf(C, Each), IntShape.Bytes), C.anyResult();
  return std::nullopt;
}

/// The best block is made of whole warps, unless it is the caller's or the kernel's limit.
Outcome bestBlockSize(LibraryCall &C) {
  constexpr int64_t Warp = ir::Nvptx.WarpSize, Most = ir::Nvptx.Limits.BlockThreads;
  const bool HasFlags = llvm::StringRef(C.Made.Callee->Name).ends_with("Flags");
  const Term Given = C.number(C.count() - 1 - HasFlags);
  const Term Limit = C.Pool.select(C.Pool.make(Op::Less, Given, 1), C.Pool.constant(Most), Given);
  const auto Kernels = C.Host.All.targets(C.pointer(2));
  const Routine *Kernel = Kernels.size() == 1 && Kernels[0]->Function
                              ? &C.Run.Program.routine(*Kernels[0]->Function)
                              : nullptr;
  const int64_t Bound =
      Kernel && Kernel->Kernel && Kernel->Kernel->MaxThreads ? Kernel->Kernel->MaxThreads : Most;
  const Term Cap = C.Pool.make(Op::Min, Limit, Bound);
  const int64_t Step = Kernel && C.Pool.make(Op::Rem, Cap, Warp)->is(0) ? Warp : 1;
  const Term Threads =
      C.Pool.make(Op::Mul, C.Pool.symbol(Op::Opaque, {1, Cap->Max / Step}, C.Host.Here), Step);
  C.Host.assume(C.Pool.make(Op::LessEqual, Threads, Cap));
  C.put(C.pointer(0), 0, {C.Pool.symbol(Op::Opaque, {1, 32 * 4096}, C.Host.Here)}, IntShape.Bytes);
  C.put(C.pointer(1), 0, {Threads}, IntShape.Bytes);
  return C.anyResult();
}

Outcome activeBlocks(LibraryCall &C) {
  C.put(C.pointer(0), 0, {C.Pool.symbol(Op::Opaque, {0, 32}, C.Host.Here)}, IntShape.Bytes);
  return C.anyResult();
}

constexpr LibraryRow Rows[] = {
    {"C",
     "cudaMalloc cudaMallocManaged cudaMallocHost cudaHostAlloc cudaMallocAsync "
     "cudaMallocFromPoolAsync "
     "cuMemAlloc cuMemAllocManaged cuMemAllocHost cuMemHostAlloc cuMemAllocAsync "
     "cuMemAllocFromPoolAsync",
     2, allocate},
    {"C",
     "cudaMallocArray cudaMalloc3DArray cudaMallocMipmappedArray cuArrayCreate cuArray3DCreate", 2,
     allocateArray},
    {"C", "cudaMallocPitch cuMemAllocPitch", 4, allocatePitched},
    {"C", "cudaMalloc3D", 2, allocateVolume},
    {"C",
     "cudaFree cudaFreeHost cudaFreeAsync cudaFreeArray cuMemFree cuMemFreeHost cuMemFreeAsync "
     "cudaMemPrefetchAsync cudaMemAdvise cudaHostRegister cudaHostUnregister "
     "cudaStreamAttachMemAsync "
     "cudaEventRecord cudaStreamWaitEvent cudaGetErrorString",
     0, nothing},
    {"C", "cudaGraphLaunch cuGraphLaunch cudaStreamSynchronize cudaEventSynchronize", 0, catchUp},
    {"C", "cudaPointerGetAttributes", 2, describePointer},
    {"C", "cuMemMap", 4, mapHandle},
    {"C",
     "cudaGetSymbolAddress cudaHostGetDevicePointer cuMemHostGetDevicePointer cudaGetKernel "
     "cudaGetFuncBySymbol cuKernelGetFunction",
     2, sameMemory},
    {"C", "cudaCreateTextureObject cudaCreateSurfaceObject cuTexObjectCreate cuSurfObjectCreate", 2,
     wrapResource},
    {"C",
     "cudaMemcpy cudaMemcpyAsync cuMemcpy cuMemcpyAsync cuMemcpyHtoD cuMemcpyHtoDAsync "
     "cuMemcpyDtoH "
     "cuMemcpyDtoHAsync cuMemcpyDtoD cuMemcpyDtoDAsync",
     3, copy},
    {"C", "cudaMemcpy2D cudaMemcpy2DAsync", 3, copy2D},
    {"C", "cudaMemcpy3D cudaMemcpy3DAsync", 1, copy3D},
    {"C", "cudaMemcpyPeer cudaMemcpyPeerAsync", 5, copyPeer},
    {"C", "cudaMemcpyToSymbol cudaMemcpyToSymbolAsync", 4, copyToSymbol},
    {"C", "cudaMemcpyFromSymbol cudaMemcpyFromSymbolAsync", 4, copyFromSymbol},
    {"C", "cudaMemset cudaMemsetAsync cuMemsetD8 cuMemsetD8Async", 3, set<1>},
    {"C", "cuMemsetD32 cuMemsetD32Async", 3, set<4>},
    {"C", EncodeTensorMap, 12, encodeTensorMap},
    {"C", "cudaGetDriverEntryPoint cudaGetDriverEntryPointByVersion cuGetProcAddress", 3,
     lookUpDriver},
    {"C", "cudaGetDeviceProperties", 1, properties},
    {"C", "cudaDeviceGetAttribute cuDeviceGetAttribute", 2, attribute},
    {"::",
     "cudaOccupancyMaxPotentialBlockSize cudaOccupancyMaxPotentialBlockSizeWithFlags "
     "cudaOccupancyMaxPotentialBlockSizeVariableSMem "
     "cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags",
     4, bestBlockSize},
    {"C",
     "cudaOccupancyMaxActiveBlocksPerMultiprocessor "
     "cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags",
     2, activeBlocks},
};

} // namespace

void describeCard(LibraryCall &C, Value Properties) {
  for (const Property &Each : propertiesOf(C.Run.Program))
    C.put(Properties, Each.Offset, valueOf(C, Each), Each.Bytes);
}

llvm::ArrayRef<LibraryRow> cudaMemoryRows() { return Rows; }

} // namespace gpurace::frontend::host
