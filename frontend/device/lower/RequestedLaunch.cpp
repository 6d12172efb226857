#include "frontend/device/lower/RequestedLaunch.h"

#include "frontend/device/lower/Inputs.h"
#include "ir/Explanations.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"

namespace gpurace::frontend {
using namespace ir;

namespace {

constexpr Int KiB = 1024, PlainShared = 48 * KiB, PortableCluster = 8, LargestCluster = 16;

/// The most shared memory that a block can opt in to, from the Programming Guide's table.
Int sharedLimitOf(llvm::StringRef Arch) {
  unsigned Number = 0;
  Arch.drop_until(llvm::isDigit).take_while(llvm::isDigit).getAsInteger(10, Number);
  if (Number < 70)
    return PlainShared;
  if (Number < 80)
    return (Number == 75 ? 64 : 96) * KiB;
  if (Number == 80 || Number == 87)
    return 163 * KiB;
  return (Number < 90 || Number >= 120 ? 99 : 227) * KiB;
}

Int staticSharedOf(const KernelInfo &Info) {
  Int Bytes = 0;
  for (const llvm::GlobalVariable &Each : Info.Source.getParent()->globals())
    if (Each.getAddressSpace() == Info.Machine.Spaces.Shared && !Each.isDeclaration())
      Bytes += Each.getDataLayout().getTypeAllocSize(Each.getValueType()).getFixedValue();
  return Bytes;
}

class Request {
public:
  explicit Request(const KernelInfo &Info)
      : Info(Info), C(Info.C), Launch(Info.Launch), Host(C), Given(Info, Host, Scratch) {}

  RequestedLaunch run() {
    Made.Site = Launch.Site;
    Made.Facts = C.truth(true);
    for (const Term &Holds : llvm::concat<const Term>(Launch.Facts, Launch.SizeFacts))
      Made.Facts &= ~eq0(Given.term(Holds));
    addSizes();
    addShared();
    return std::move(Made);
  }

private:
  void add(std::string Unit, Expr Value, Int Most, std::string Source = "") {
    if (Value)
      Made.Limits.push_back({std::move(Unit), Value, C.constant(Most), std::move(Source)});
  }

  /// The host's terms are signed. Where only some inputs make one negative, it is left so.
  Expr sizeOf(const Term &Size, unsigned Width) {
    const Expr Value = Given.term(Size);
    return Value.range().Hi < 0 ? Value + power2(Width) : Value;
  }

  void addSizes() {
    const LaunchLimits &Most = Info.Machine.Limits;
    const Dim3 Cluster = Launch.Cluster.value_or(Dim3{1, 1, 1});
    Expr Threads = C.constant(1);
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      if (const Term &Size = Launch.Block.Axes[Axis])
        Threads = Threads * (Made.BlockDim[Axis] = sizeOf(Size, 32));
      if (const Term &Size = Launch.Grid.Axes[Axis])
        Made.GridDim[Axis] = sizeOf(Size, 32);
    }
    const bool IsBounded = Launch.MaxThreads && *Launch.MaxThreads < Most.BlockThreads;
    add("threads in a block", Threads, IsBounded ? *Launch.MaxThreads : Most.BlockThreads,
        IsBounded ? ", by the kernel's launch bounds" : "");
    add("block with no threads", C.constant(Threads.range().Hi < 1), 0);
    add("threads along z", Made.BlockDim[2], Most.BlockDim[2]);
    for (const auto [Name, Blocks, Limit, Together] :
         llvm::zip(llvm::StringRef("xyz"), Made.GridDim, Most.GridDim, Cluster)) {
      add(std::string("blocks along ") + Name, Blocks, Limit);
      if (Blocks)
        add(std::string("blocks along ") + Name + " that fill no whole cluster",
            mod(Blocks, Together), 0);
    }
    // The attribute that allows a larger one is not followed.
    add("blocks in a cluster", C.constant(Int{Cluster[0]} * Cluster[1] * Cluster[2]),
        Launch.SharedLimit ? LargestCluster : PortableCluster);
  }

  void addShared() {
    const llvm::StringRef Arch = Info.Source.getFnAttribute("target-cpu").getValueAsString();
    const Expr Dynamic = Launch.SharedBytes ? sizeOf(Launch.SharedBytes, 64) : C.constant(0);
    const Int Static = staticSharedOf(Info);
    if (const unsigned Most = Info.Machine.Limits.SharedBytes)
      return add("bytes of shared memory", Dynamic + Static, Most);
    add("bytes of static shared memory", C.constant(Static), PlainShared);
    if (!Launch.SharedLimit)
      return add("bytes of shared memory", Dynamic + Static, PlainShared,
                 ", unless 'cudaFuncAttributeMaxDynamicSharedMemorySize' is set");
    const Expr Allowed = Given.term(Launch.SharedLimit);
    // The code may also run on a later card, which has what it says.
    Expr Most = C.constant(sharedLimitOf(Arch));
    for (const Expr Each : variablesIn({Made.Facts, Dynamic, Allowed}))
      if (Each.symbol().Name == explanation::OptInLimit)
        Most = maxOf(Most, Each * KiB);
    Made.Limits.push_back({"bytes of shared memory", Dynamic + Static, Most, " on " + Arch.str()});
    // It is zero until it is set.
    Made.Limits.push_back({"bytes of dynamic shared memory", Dynamic,
                           ite(le(Allowed, 0), C.constant(PlainShared - Static), Allowed),
                           ", by 'cudaFuncAttributeMaxDynamicSharedMemorySize'"});
  }

  const KernelInfo &Info;
  Context &C;
  const ir::Launch &Launch;
  /// The kernel's own values have been narrowed to those of a legal launch.
  HostValues Host;
  Kernel Scratch;
  Inputs Given;
  RequestedLaunch Made;
};

} // namespace

RequestedLaunch requestedLaunch(const KernelInfo &Info) { return Request(Info).run(); }

} // namespace gpurace::frontend
