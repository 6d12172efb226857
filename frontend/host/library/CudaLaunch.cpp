// Every way to start a kernel. The runtime's and the driver's structs have the same layouts.
#include "frontend/host/library/Library.h"

#include "llvm/Support/SaveAndRestore.h"

namespace gpurace::frontend::host {
namespace {

constexpr int64_t Dim3Bytes = 12;
constexpr llvm::StringRef AxisNames[] = {"blockDim.x", "blockDim.y", "blockDim.z",
                                         "gridDim.x",  "gridDim.y",  "gridDim.z"};

/// Stores the `dim3` that starts at an argument, in however many registers it came.
void takeDim3(LibraryCall &C, size_t &Index, Value To) {
  for (int64_t Taken = 0; Taken < Dim3Bytes; ++Index) {
    const int64_t Bytes = std::min(C.Run.sizeOf(C.typeOf(Index)), Dim3Bytes - Taken);
    C.put(To, Taken, C.Made.Arguments[Index], Bytes);
    Taken += Bytes;
  }
}

/// From a grid, a block and the bytes of shared memory, which lie side by side.
LaunchSizes sizesAt(LibraryCall &C, Value Grid, Shape OfShared) {
  LaunchSizes Sizes;
  Sizes.Axes.fill(C.Pool.constant(0));
  llvm::SaveAndRestore Named(C.Host.Here);
  for (int64_t Axis = 0; Axis < 6; ++Axis) {
    C.Host.Here.LaunchAxis = Axis;
    Sizes.Axes[Axis] = C.numberAt(Grid, (Axis + 3) % 6 * IntShape.Bytes);
  }
  C.Host.Here.LaunchAxis.reset();
  C.Host.Here.Name = "the bytes of dynamic shared memory";
  Sizes.SharedBytes = C.numberAt(Grid, 2 * Dim3Bytes, OfShared);
  return Sizes;
}

/// Reads the sizes from the arguments, starting at `Index`, up to the block's.
Value takeSizes(LibraryCall &C, size_t &Index, Object &Into) {
  takeDim3(C, Index, C.Host.address(Into));
  takeDim3(C, Index, C.Host.address(Into, Dim3Bytes));
  return C.Host.address(Into);
}

Outcome launch(LibraryCall &C, Value Kernel, llvm::ArrayRef<LaunchSizes> Choices, Value Addresses) {
  Edges After;
  auto Start = [&](Term When, Routine &Target, Value With) {
    C.Host.Now = C.Run.fork(When, [&] {
      const State Before = C.Host.Now;
      for (const LaunchSizes &Sizes : Choices) {
        C.Host.Now = Before;
        arrive(C.Run, Target, Sizes, With);
      }
      After.push_back({.At = C.Host.leave()});
    });
  };
  auto KernelOf = [&](const Object &Each) {
    Routine *Found = Each.Function ? &C.Run.Program.routine(*Each.Function) : nullptr;
    return Found && Found->Kernel ? Found : nullptr;
  };
  for (const Object *Target : C.Host.All.targets(Kernel)) {
    if (Routine *Known = KernelOf(*Target)) {
      // With the driver's `extra`, the parameters come in one buffer, which is not followed.
      Start(C.Pool.make(Op::Equal, Kernel.Base, Target->Id), *Known,
            Addresses.Base->is(0) ? Value() : Addresses);
      continue;
    }
    bool HasSources = false;
    for (const Source &From : llvm::to_vector(Target->Sources))
      if (Routine *Likely = KernelOf(C.Host.All[From.Id])) {
        Start(C.Host.choice(), *Likely, From.At ? Addresses : Value());
        HasSources = true;
      }
    // A graph's node also gives out the kernel of a launch that was captured.
    const bool IsNode = llvm::StringRef(C.Made.Callee->Name).contains("Node");
    if (IsNode || (!HasSources && !C.Made.Callee->Name.starts_with("cuL")))
      for (Routine &Any : C.Run.Program.Routines)
        if (Any.Kernel && (IsNode || Any.IsAddressTaken) && !Any.IsLibrary)
          Start(C.Host.choice(), Any, Value());
    C.Run.Shared.Unresolved.insert(C.Made.Site);
  }
  if (C.Host.Now.Reached)
    After.push_back({.At = C.Host.leave()});
  C.Run.arriveBy(After);
  return C.anyResult();
}

/// An argument of a launch may make another, so the runtime keeps a stack. Here it is a list.
constexpr int64_t OuterAt = 2 * Dim3Bytes + 8;

Outcome pushConfiguration(LibraryCall &C) {
  size_t Index = 0;
  const Value Top = C.Host.address(*C.Run.Configuration);
  const Value Sizes =
      takeSizes(C, Index, *C.Run.frame().Locals.emplace_back(&C.Host.create(Filling::Opaque)));
  C.put(Sizes, 2 * Dim3Bytes, C.Made.Arguments[Index]);
  C.put(Sizes, OuterAt, C.pointerAt(Top, 0));
  C.put(Top, 0, Sizes);
  return Value{C.Pool.constant(0)};
}

Value takeConfiguration(Interpreter &Run) {
  Memory &Host = Run.Host;
  const Value Top = Host.address(*Run.Configuration), Sizes = Host.load(Top, PointerShape);
  Host.store(Top, PointerShape.Bytes, Host.load(Host.offset(Sizes, OuterAt), PointerShape));
  return Sizes;
}

/// A kernel's stub does nothing but this, and the launch.
Outcome popConfiguration(LibraryCall &C) {
  const Value Sizes = takeConfiguration(C.Run);
  for (const auto [Index, Bytes] : llvm::enumerate(std::array<int64_t, 3>{Dim3Bytes, Dim3Bytes, 8}))
    C.Host.copy(C.pointer(Index), C.Host.offset(Sizes, Index * Dim3Bytes), C.Pool.constant(Bytes));
  return Value{C.Pool.constant(0)};
}

Outcome launchByRuntime(LibraryCall &C) {
  size_t Index = 1;
  Object &Scratch = C.Host.create(Filling::Undefined);
  const Value Sizes = takeSizes(C, Index, Scratch);
  C.put(Sizes, 2 * Dim3Bytes, C.Made.Arguments[Index + 1]);
  const LaunchSizes Read = sizesAt(C, Sizes, LongShape);
  C.Host.end(Scratch);
  return launch(C, C.pointer(0), Read, C.pointer(Index));
}

Outcome launchByDriver(LibraryCall &C) {
  LaunchSizes Sizes{.SharedBytes = C.number(7)};
  for (size_t Axis = 0; Axis < Sizes.Axes.size(); ++Axis)
    Sizes.Axes[Axis] = Axis < 6 ? C.number(1 + (Axis + 3) % 6) : C.Pool.constant(0);
  return launch(C, C.pointer(0), Sizes, C.pointer(9));
}

Outcome launchConfigured(LibraryCall &C) {
  constexpr int64_t AttributesAt = 40, CountAt = 48, AttributeBytes = 72, ValueAt = 8,
                    MostAttributes = 16;
  constexpr int64_t ClusterId = 4, PreferredClusterId = 11;
  const Value Config = C.pointer(0);
  const LaunchSizes Plain =
      sizesAt(C, Config, C.Made.Callee->Name.starts_with("cuda") ? LongShape : IntShape);
  const Term Count = C.numberAt(Config, CountAt);
  auto WithCluster = [&](LaunchSizes Sizes, int64_t Id) {
    for (int64_t Index = 0; Index < std::min(Count->Max, MostAttributes); ++Index) {
      const Value Each = C.Host.offset(C.pointerAt(Config, AttributesAt), Index * AttributeBytes);
      const Term Sets = C.Pool.make(Op::And, C.Pool.make(Op::Less, C.Pool.constant(Index), Count),
                                    C.Pool.make(Op::Equal, C.numberAt(Each, 0), Id));
      for (int64_t Axis = 0; Axis < 3 && !Sets->is(0); ++Axis)
        Sizes.Axes[6 + Axis] =
            C.Pool.select(Sets, C.numberAt(Each, ValueAt + 4 * Axis), Sizes.Axes[6 + Axis]);
    }
    return Sizes;
  };
  // The card may use either size of cluster.
  const LaunchSizes Least = WithCluster(Plain, ClusterId),
                    Preferred = WithCluster(Least, PreferredClusterId);
  return launch(C, C.pointer(1),
                llvm::ArrayRef({Least, Preferred}).take_front(Least.Axes == Preferred.Axes ? 1 : 2),
                C.pointer(2));
}

Outcome launchNode(LibraryCall &C, Value Node) {
  constexpr int64_t GridAt = 8, ParametersAt = 40;
  // Any other pointer is where the new node goes.
  if (llvm::StringRef(C.Made.Callee->Name).contains("Add"))
    C.Host.forget(C.pointer(0), C.Pool.constant(PointerShape.Bytes), {});
  return launch(C, C.pointerAt(Node, 0), sizesAt(C, C.Host.offset(Node, GridAt), IntShape),
                C.pointerAt(Node, ParametersAt));
}

Outcome kernelNode(LibraryCall &C) { return launchNode(C, C.pointer(C.count() - 1)); }

/// A node of any type, of which 0 is a kernel.
Outcome anyNode(LibraryCall &C) {
  constexpr int64_t UnionAt = 16;
  const Value Node = C.pointer(C.count() - 1);
  if (C.Host.decide(C.Pool.make(Op::Equal, C.numberAt(Node, 0), int64_t{0}))->is(0))
    return std::nullopt;
  return launchNode(C, C.Host.offset(Node, UnionAt));
}

Outcome setAttribute(LibraryCall &C) {
  constexpr int64_t MaxDynamicShared = 8;
  constexpr Bounds RequiredCluster = {11, 13};
  if (const auto Targets = C.Host.All.targets(C.pointer(0));
      C.number(1)->is(MaxDynamicShared) && Targets.size() == 1 && Targets[0]->Function)
    C.put(C.Host.address(*C.Run.Configuration),
          C.Run.Shared.sharedLimitAt(C.Run.Program.routine(*Targets[0]->Function)), {C.number(2)},
          IntShape.Bytes);
  if (C.number(1)->Min <= RequiredCluster.Max && C.number(1)->Max >= RequiredCluster.Min)
    for (const Object *Target : C.Host.All.targets(C.pointer(0)))
      if (Target->Function)
        C.Run.Shared.Clustered.insert(&C.Run.Program.routine(*Target->Function));
  return C.anyResult();
}

constexpr LibraryRow Rows[] = {
    {"C", "__cudaPushCallConfiguration", 4, pushConfiguration},
    {"C", "__cudaPopCallConfiguration", 3, popConfiguration},
    {"C", "cudaLaunchKernel __cudaLaunchKernel cudaLaunchCooperativeKernel", 6, launchByRuntime},
    {"C", "cuLaunchKernel cuLaunchCooperativeKernel", 10, launchByDriver},
    {"C", "cudaLaunchKernelExC cuLaunchKernelEx", 3, launchConfigured},
    {"C",
     "cudaGraphAddKernelNode cudaGraphKernelNodeSetParams cudaGraphExecKernelNodeSetParams "
     "cuGraphAddKernelNode cuGraphKernelNodeSetParams cuGraphExecKernelNodeSetParams",
     2, kernelNode},
    {"C",
     "cudaGraphAddNode cudaGraphNodeSetParams cudaGraphExecNodeSetParams cuGraphAddNode "
     "cuGraphNodeSetParams cuGraphExecNodeSetParams",
     2, anyNode},
    {"C", "cudaFuncSetAttribute cuFuncSetAttribute", 3, setAttribute},
};

} // namespace

llvm::ArrayRef<LibraryRow> cudaLaunchRows() { return Rows; }

void launchSomehow(Interpreter &Run, Routine &Kernel) {
  LaunchSizes Sizes{.SharedBytes = Run.Host.unknown(LongShape).Number};
  llvm::SaveAndRestore Named(Run.Host.Here.Name);
  for (const auto [Axis, Size] : llvm::enumerate(Sizes.Axes)) {
    Run.Host.Here.Name = Axis < 6 ? AxisNames[Axis] : "";
    Size = Axis < 6 ? Run.Host.unknown(IntShape).Number : Run.Pool.constant(0);
  }
  // Unless the caller has tangled them, its pointers enter separately.
  arrive(Run, Kernel, Sizes,
         Run.Host.address(Run.Host.discover(Filling::Opaque, &Run.Shared.Links.root("unseen"))));
}

void launchElsewhere(Interpreter &Run, Routine &Kernel) {
  takeConfiguration(Run);
  launchSomehow(Run, Kernel);
}

} // namespace gpurace::frontend::host
