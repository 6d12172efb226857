#include "runtime-check/bundle/Bundle.h"

#include "runtime-check/bundle/Fields.h"
#include "runtime-check/detect/Grid.h"

#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace gpurace::runtime {
namespace stored {

static auto spellings(BundleObject::Kind, const auto &) {
  return std::array<StringRef, 3>{"buffer", "variable", "shared"};
}
static auto spellings(ir::FindingKind, const auto &) {
  std::array<StringRef, std::size(ir::FindingKinds)> Names;
  llvm::transform(ir::FindingKinds, Names.begin(),
                  [](const ir::KindInfo &Each) { return name(Each.Kind); });
  return Names;
}

static Hex itemOf(ByteRuns &, std::string &Bytes, const auto &) { return {Bytes}; }
static std::string &itemOf(decltype(Bundle::Places) &, std::string &Text, const auto &) {
  return Text;
}

static void fields(ir::ThreadId &X, auto Field) {
  Field("block", X.Block);
  Field("thread", X.Thread);
}
static void fields(Image::Pointer &X, auto Field) {
  Field("at", X.At);
  Field("object", X.Object);
  Field("offset", X.Offset);
}
static void fields(Image &X, auto Field) {
  Field("size", X.Size);
  Field("bytes", X.Bytes);
  Field("pointers", X.Pointers);
}
static void fields(BundleObject &X, auto Field) {
  Field("name", X.Name);
  Field("kind", X.Is);
  Field("symbol", X.Symbol);
  Field("lead", X.Lead);
  Field("place", X.Place);
  fields(X.AtLaunch, Field);
  Field("expected", X.Expected);
}
static void fields(Bundle::Defect &X, auto Field) {
  Field("kind", X.Kind);
  Field("sites", X.Sites);
}
static void fields(Bundle &X, auto Field) {
  Field("kernel", X.Kernel);
  Field("symbol", X.Symbol);
  Field("ptxHash", X.PtxHash);
  Field("defect", X.Sought);
  Field("places", X.Places);
  Field("blockDim", X.Launch.BlockDim);
  Field("gridDim", X.Launch.GridDim);
  Field("clusterDim", X.Launch.ClusterDim);
  Field("threads", X.Launch.Threads);
  Field("sharedBytes", X.SharedBytes);
  Field("traceEvents", X.TraceEvents);
  Field("parameters", X.Parameters);
  Field("objects", X.Objects);
}

} // namespace stored

static bool fits(uint64_t At, uint64_t Size, uint64_t Room) {
  return At <= Room && Size <= Room - At;
}

static bool fits(const ByteRuns &Runs, uint64_t Room) {
  return all_of(Runs, [&](const auto &Run) { return fits(Run.first, Run.second.size(), Room); });
}

static bool isSound(const Image &Memory, const Bundle &In) {
  return fits(Memory.Bytes, Memory.Size) && all_of(Memory.Pointers, [&](const Image::Pointer &P) {
           return fits(P.At, sizeof(uint64_t), Memory.Size) && P.Object < In.Objects.size() &&
                  In.Objects[P.Object].Is != BundleObject::Kind::Shared;
         });
}

static Error check(const Bundle &Read) {
  constexpr uint64_t MaxParameterBytes = 1 << 15;
  if (const char *Fault = Grid::fault(Read.Launch))
    return createStringError(Fault);
  if (Read.TraceEvents == 0 || Read.TraceEvents > MaxTraceEvents ||
      Read.SharedBytes > MaxSharedBytes)
    return createStringError("the size of its trace or of its shared memory is out of range");
  if (Read.Parameters.Size > MaxParameterBytes || !isSound(Read.Parameters, Read))
    return createStringError("its parameters are out of range");
  uint64_t Total = 0;
  for (const BundleObject &O : Read.Objects) {
    uint64_t Size = O.AtLaunch.Size;
    if (!fits(Total, Size, MaxBundleBytes) || !isSound(O.AtLaunch, Read) ||
        !fits(O.Expected, Size) || !isInt<62>(O.Lead) ||
        (O.Is == BundleObject::Kind::Shared && !fits(O.Place, Size, Read.SharedBytes)))
      return createStringError("the contents of '" + O.Name + "' are out of range");
    Total += Size;
  }
  return Error::success();
}

std::string writeWitness(const Bundle &Written) { return stored::write(Written, BundleVersion); }

Expected<Bundle> readWitness(StringRef Text) {
  Expected<Bundle> Read = stored::read<Bundle>(Text, BundleVersion);
  if (Error Failure = Read ? check(*Read) : Read.takeError())
    return Failure;
  return Read;
}

uint64_t hashPtx(StringRef Ptx) {
  // A bundle may travel through a tool that changes the ends of lines. JSON holds 53 bits.
  std::string Text = Ptx.str();
  std::erase(Text, '\r');
  return xxh3_64bits(Text) >> 11;
}

} // namespace gpurace::runtime
