#include "runtime-check/launch/Launcher.h"

#include "runtime-check/detect/Grid.h"
#include "runtime-check/launch/Judge.h"
#include "support/Budgets.h"

#include "llvm/ADT/StableHashing.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

#include <set>
#include <thread>

using namespace llvm;

#define TRY(Call, Doing)                                                                           \
  if (Error Failure = Card.check(Card.Call, Doing))                                                \
  return Failure

namespace gpurace::runtime {
namespace {

using Kind = BundleObject::Kind;

std::string idText(const ir::Dim3 &Id, const ir::Dim3 &Size) {
  unsigned Axes = Size[2] > 1 ? 3 : Size[1] > 1 ? 2 : 1;
  return formatv(Axes == 1 ? "{0:$[,]}" : "({0:$[,]})", make_range(Id.begin(), Id.begin() + Axes));
}

std::string describe(const Observation &Seen, const Bundle &In) {
  auto Party = [&](const ir::Site &S) -> std::string {
    constexpr StringRef Verbs[] = {"read at", "wrote at", "updated at", "reached the barrier at",
                                   "skipped it, and came to"};
    auto Place = In.Places.find(S.Id);
    bool RanOff = S.Does == ir::Action::SkipsBarrier &&
                  (S.Id == Seen.Sites[0].Id || Place == In.Places.end());
    return formatv("thread {0} of block {1} {2}", idText(S.By.Thread, In.Launch.BlockDim),
                   idText(S.By.Block, In.Launch.GridDim),
                   RanOff ? "skipped it"
                          : (Verbs[static_cast<unsigned>(S.Does)] + " " +
                             (Place == In.Places.end() ? "an unknown place" : Place->second))
                                .str());
  };
  if (Seen.Kind == ir::FindingKind::OutOfBounds)
    return formatv("{0}, on byte {1} of its object, and was stopped first", Party(Seen.Sites[0]),
                   Seen.Offset);
  if (Seen.Kind == ir::FindingKind::Deadlock)
    return Party(Seen.Sites[0]) + " and waited there in vain";
  if (const ir::Site &Owner = Seen.Sites[1]; Owner.Does >= ir::Action::StartsBlock)
    return formatv("{0}, on '{1}' of block {2}, which {3}", Party(Seen.Sites[0]),
                   In.Objects[Seen.Object.Parameter].Name,
                   idText(Owner.By.Block, In.Launch.GridDim),
                   Owner.Does == ir::Action::StartsBlock ? "no sync showed to have started"
                                                         : "no sync kept from exiting");
  if (Seen.Kind == ir::FindingKind::BarrierDivergence && Seen.Sites[0].By == Seen.Sites[1].By)
    return Party(Seen.Sites[0]) + " with a mask that leaves itself out";
  std::string Both = Party(Seen.Sites[0]) + " and " + Party(Seen.Sites[1]);
  if (Seen.Kind == ir::FindingKind::BarrierDivergence)
    return Both;
  return formatv("{0}, both on byte {1} of '{2}', with no sync between", Both, Seen.Offset,
                 In.Objects[Seen.Object.Parameter].Name);
}

class Launcher {
public:
  Launcher(Device &Card, const LoadedBundle &Loaded, Replay &Seen)
      : Card(Card), Loaded(Loaded), In(Loaded.Witness), Seen(Seen),
        Shape(In.Launch, MaxReplayBlocks, ir::Nvptx),
        Threads(Shape.blocks() * Shape.blockThreads()) {}

  Error run(unsigned Launches) {
    for (auto Step : {&Launcher::checkLimits, &Launcher::load, &Launcher::allocate})
      if (Error Failure = (this->*Step)())
        return Failure;
    // A launch that waits until its time is up would only do so again.
    while (Seen.Launches < Launches && !TimedOut)
      for (auto Step :
           {&Launcher::reset, &Launcher::launch, &Launcher::readTrace, &Launcher::readOutputs})
        if (Error Failure = (this->*Step)())
          return Failure;
    for (CUdeviceptr Address : Allocations)
      TRY(cuMemFree(Address), "free memory");
    return Card.check(Card.cuModuleUnload(Code), "unload the PTX");
  }

private:
  Error checkLimits() {
    const Device::Limits &Most = Card.Allows;
    bool Fits = static_cast<int>(Shape.blockThreads()) <= Most.BlockThreads;
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      Fits &= static_cast<int>(In.Launch.BlockDim[Axis]) <= Most.BlockDim[Axis] &&
              static_cast<int>(Shape.launched()[Axis]) <= Most.GridDim[Axis];
    if (!Fits)
      return createStringError("the launch is larger than " + Card.Name + " allows");
    if (static_cast<int>(In.SharedBytes) > Most.SharedBytes)
      return createStringError(
          formatv("the launch needs {0} bytes of shared memory, and {1} has {2}", In.SharedBytes,
                  Card.Name, Most.SharedBytes));
    return Error::success();
  }

  Error load() {
    std::array<char, 1024> Log{};
    std::array Options = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes each option as a pointer.
    std::array<void *, 2> Values = {Log.data(), reinterpret_cast<void *>(Log.size() - 1)};
    if (Error Failure =
            Card.check(Card.cuModuleLoadDataEx(&Code, Loaded.Ptx.c_str(), Options.size(),
                                               Options.data(), Values.data()),
                       "compile the PTX"))
      return createStringError(StringRef(toString(std::move(Failure)) + "\n" + Log.data()).rtrim());
    TRY(cuModuleGetFunction(&Entry, Code, In.Symbol.c_str()), "find the kernel");
    TRY(cuFuncSetAttribute(Entry, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, In.SharedBytes),
        "reserve shared memory");
    return Loaded.IsForeign ? Error::success() : find(trace::ControlSymbol, sizeof Plan, ControlAt);
  }

  Error find(const std::string &Symbol, uint64_t Needed, uint64_t &Address) {
    CUdeviceptr Found = 0;
    size_t Size = 0;
    TRY(cuModuleGetGlobal(&Found, &Size, Code, Symbol.c_str()), "find '" + Symbol + "'");
    Address = Found;
    if (Size < Needed)
      return createStringError("'" + Symbol + "' is smaller in the PTX than in the witness");
    return Error::success();
  }

  Error reserve(uint64_t Size, uint64_t &Address) {
    TRY(cuMemAlloc(&Allocations.emplace_back(), std::max<uint64_t>(Size, 1)),
        "allocate " + Twine(Size) + " bytes");
    Address = Allocations.back();
    return Error::success();
  }

  Error allocate() {
    if (Error Failure = reserve(In.SharedBytes, Plan.SharedAtLaunch))
      return Failure;
    // A thread that overruns a buffer is to be stopped, and not to land in the next one.
    constexpr uint64_t Gap = 1 << 20;
    std::vector<trace::Range> Ranges;
    for (const BundleObject &Object : In.Objects) {
      uint64_t &Address = Addresses.emplace_back(), Size = Object.AtLaunch.Size;
      if (Object.Is == Kind::Shared) {
        Address = Plan.SharedAtLaunch + Object.Place;
        continue;
      }
      if (Error Failure = Object.Is == Kind::Buffer ? reserve(Size + Gap, Address)
                                                    : find(Object.Symbol, Size, Address))
        return Failure;
      Ranges.push_back({Address, Address + Size});
    }
    std::ranges::sort(Ranges, {}, &trace::Range::Begin);
    Plan.Capacity = In.TraceEvents;
    Plan.RangeCount = Ranges.size();
    Plan.SharedBytes = In.SharedBytes;
    copy(In.Launch.ClusterDim, Plan.ClusterDim);
    for (auto [Size, Address] : {std::pair(In.TraceEvents * sizeof(trace::Event), &Plan.Events),
                                 {Ranges.size() * sizeof(trace::Range), &Plan.Ranges},
                                 {voteBytes(), &Plan.Blocks}})
      if (Error Failure = reserve(Size, *Address))
        return Failure;
    Plan.Threads = Plan.Blocks + Shape.blocks() * sizeof(trace::BlockVotes);
    return upload(Plan.Ranges, Ranges.data(), Ranges.size() * sizeof(trace::Range));
  }

  uint64_t voteBytes() const {
    return Shape.blocks() * sizeof(trace::BlockVotes) + Threads * sizeof(trace::ThreadVotes);
  }

  Error upload(uint64_t Address, const void *Bytes, size_t Size) {
    return Size ? Card.check(Card.cuMemcpyHtoD(Address, Bytes, Size), "copy to the card")
                : Error::success();
  }
  Error download(void *Bytes, uint64_t Address, size_t Size) {
    return Size ? Card.check(Card.cuMemcpyDtoH(Bytes, Address, Size), "copy from the card")
                : Error::success();
  }

  /// The runs of bytes, and then the pointers, which may lie within them.
  std::vector<std::pair<uint64_t, std::string>> piecesOf(const Image &Memory) const {
    std::vector<std::pair<uint64_t, std::string>> Pieces(Memory.Bytes.begin(), Memory.Bytes.end());
    for (const Image::Pointer &P : Memory.Pointers) {
      uint64_t Address = Addresses[P.Object] + In.Objects[P.Object].Lead + P.Offset;
      Pieces.emplace_back(P.At,
                          std::string(reinterpret_cast<const char *>(&Address), sizeof Address));
    }
    return Pieces;
  }

  Error reset() {
    for (auto [Object, Address] : zip(In.Objects, Addresses)) {
      TRY(cuMemsetD8(Address, 0, Object.AtLaunch.Size), "clear memory");
      for (const auto &[At, Bytes] : piecesOf(Object.AtLaunch))
        if (Error Failure = upload(Address + At, Bytes.data(), Bytes.size()))
          return Failure;
    }
    TRY(cuMemsetD8(Plan.Blocks, 0, voteBytes()), "clear memory");
    // Delays each of the witness's two threads in turn, and then neither.
    unsigned Turn = Seen.Launches % 3;
    Plan.Delayed = 0;
    while (Plan.Delayed < Threads &&
           (Turn == 2 || Shape.launchedAs(Plan.Delayed) != Shape.favoured()[Turn]))
      ++Plan.Delayed;
    return upload(ControlAt, &Plan, Loaded.IsForeign ? 0 : sizeof Plan);
  }

  Error launch() {
    std::string Parameters(In.Parameters.Size, 0);
    for (const auto &[At, Bytes] : piecesOf(In.Parameters))
      Parameters.replace(At, Bytes.size(), Bytes);
    size_t Size = Parameters.size();
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's keys are small numbers as pointers.
    std::array<void *, 5> Extra = {CU_LAUNCH_PARAM_BUFFER_POINTER, Parameters.data(),
                                   CU_LAUNCH_PARAM_BUFFER_SIZE, &Size, CU_LAUNCH_PARAM_END};
    auto [GridX, GridY, GridZ] = Shape.launched();
    auto [X, Y, Z] = In.Launch.BlockDim;
    TRY(cuLaunchKernel(Entry, GridX, GridY, GridZ, X, Y, Z, In.SharedBytes, nullptr, nullptr,
                       Size ? Extra.data() : nullptr),
        "launch the kernel");
    auto Deadline =
        std::chrono::steady_clock::now() + std::chrono::nanoseconds(3 * trace::LaunchLimit);
    CUresult Status = Card.cuStreamQuery(nullptr);
    for (; Status == CUDA_ERROR_NOT_READY; Status = Card.cuStreamQuery(nullptr)) {
      if (std::chrono::steady_clock::now() > Deadline) {
        Card.IsBusy = true;
        return createStringError("the kernel did not end in time");
      }
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    ++Seen.Launches;
    return Card.check(Status, "run the kernel");
  }

  Error readTrace() {
    trace::Control After{};
    if (Error Failure = download(&After, ControlAt, Loaded.IsForeign ? 0 : sizeof After))
      return Failure;
    std::vector<trace::Event> Trace(std::min(After.Count, In.TraceEvents));
    if (Error Failure = download(Trace.data(), Plan.Events, Trace.size() * sizeof(trace::Event)))
      return Failure;
    bool IsWhole = After.Count == Trace.size();
    Judgement Found = judge(In, Addresses, Trace, IsWhole);
    if (Found.Sighting && Seen.Sightings++ == 0)
      Seen.Saw = describe(*Found.Sighting, In);
    TimedOut = After.Abort;
    if (TimedOut)
      Seen.Gap = "threads waited or ran until their time was up";
    else if (!IsWhole)
      Seen.Gap = "the trace was too long to keep whole";
    else if (Found.Strayed)
      Seen.Gap = "a thread was stopped before it trapped or left the memory of the launch";
    else
      ValuesRead.insert(Found.ValuesRead);
    Seen.ReadVaries = ValuesRead.size() > 1;
    return Error::success();
  }

  Error readOutputs() {
    if (Seen.Gap)
      return Error::success();
    uint64_t Digest = 0;
    for (auto [Object, Address] : zip(In.Objects, Addresses)) {
      if (Object.Is == Kind::Shared || Object.AtLaunch.Size > budget::ComparedBytes)
        continue;
      std::string Bytes(Object.AtLaunch.Size, 0);
      if (Error Failure = download(Bytes.data(), Address, Bytes.size()))
        return Failure;
      Digest = stable_hash_combine(Digest, xxh3_64bits(Bytes));
      for (const auto &[At, Wanted] : Object.Expected)
        Seen.MatchesCpu =
            Seen.MatchesCpu.value_or(true) && !Bytes.compare(At, Wanted.size(), Wanted);
    }
    Outputs.insert(Digest);
    Seen.OutputsVary = Outputs.size() > 1;
    return Error::success();
  }

  Device &Card;
  const LoadedBundle &Loaded;
  const Bundle &In;
  Replay &Seen;
  Grid Shape;
  unsigned Threads;
  CUmodule Code = nullptr;
  CUfunction Entry = nullptr;
  uint64_t ControlAt = 0;
  trace::Control Plan{};
  std::vector<uint64_t> Addresses;
  std::vector<CUdeviceptr> Allocations;
  std::set<uint64_t> ValuesRead, Outputs;
  bool TimedOut = false;
};

Expected<std::string> readFile(const Twine &Path) {
  auto File = MemoryBuffer::getFile(Path);
  if (!File)
    return createStringError("cannot read '" + Path + "': " + File.getError().message());
  return (*File)->getBuffer().str();
}

} // namespace

Expected<LoadedBundle> loadBundle(StringRef Folder, StringRef OtherPtx) {
  Expected<std::string> Text = readFile(Folder + "/" + WitnessFile);
  if (!Text)
    return Text.takeError();
  Expected<Bundle> Witness = readWitness(*Text);
  if (!Witness)
    return createStringError(Twine("cannot use ") + WitnessFile + ": " +
                             toString(Witness.takeError()));
  Expected<std::string> Ptx =
      OtherPtx.empty() ? readFile(Folder + "/" + PtxFile) : readFile(OtherPtx);
  if (!Ptx)
    return Ptx.takeError();
  if (OtherPtx.empty() && hashPtx(*Ptx) != Witness->PtxHash)
    return createStringError(Twine(PtxFile) + " is damaged, or belongs to another witness");
  return LoadedBundle{std::move(*Witness), std::move(*Ptx), !OtherPtx.empty()};
}

Error replay(Device &Card, const LoadedBundle &Loaded, unsigned Launches, Replay &Seen) {
  return Launcher(Card, Loaded, Seen).run(Launches);
}

} // namespace gpurace::runtime
