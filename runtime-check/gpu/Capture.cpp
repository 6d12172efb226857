#include "runtime-check/gpu/Capture.h"

#include "frontend/device/vocabulary/Names.h"
#include "runtime-check/cpu/Machine.h"
#include "support/Budgets.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpurace::runtime {
namespace {

using Kind = BundleObject::Kind;

/// The offsets that a launch needs of one object.
struct Span {
  int64_t Low = 0, High = 0;
  void cover(int64_t Offset, uint64_t Size) {
    Low = std::min(Low, Offset);
    High = std::max<int64_t>(High, Offset + Size);
  }
};

/// The bytes that have a value which a GPU would also give them, with `Lead` added to the offsets.
ByteRuns runsOf(const Contents &From, int64_t Lead, uint64_t Size, bool SkipsZeros) {
  ByteRuns Runs;
  auto Pages = to_vector_of<int64_t>(make_first_range(From.pages()));
  sort(Pages);
  for (int64_t Number : Pages) {
    const Contents::Page &Page = *From.pages().find(Number)->second;
    uint64_t Known = Page.Set;
    for (uint64_t Doubted : Page.Doubted)
      Known &= ~Doubted;
    if (SkipsZeros && all_of(Page.Data, [](uint8_t Byte) { return Byte == 0; }))
      continue;
    for (; Known; Known &= Known - 1) {
      unsigned Index = countr_zero(Known);
      uint64_t At = Number * PageBytes + Index + Lead;
      if (At >= Size)
        continue;
      bool Follows = !Runs.empty() && Runs.rbegin()->first + Runs.rbegin()->second.size() == At;
      (Follows ? Runs.rbegin()->second : Runs[At]).push_back(static_cast<char>(Page.Data[Index]));
    }
  }
  return Runs;
}

/// Whether its result can differ between schedules even without a race, as with a ticket, the last
/// of several exchanges, a sum that rounds, or a clock.
bool dependsOnSchedule(const Instruction &I) {
  const auto *Update = dyn_cast<AtomicRMWInst>(&I);
  if (Update && I.use_empty())
    return Update->isFloatingPointOperation() || Update->getOperation() == AtomicRMWInst::Xchg;
  return (I.isAtomic() && !isa<FenceInst>(I)) ||
         vocabulary::opOf(I) == vocabulary::Op::ActiveMask ||
         (vocabulary::valueCallOf(I) == vocabulary::ValueCall::Fresh && !I.use_empty());
}

class Capturer {
public:
  Capturer(const Function &Kernel, const ir::Witness &Inputs, const ir::Settings &Rules)
      : Kernel(Kernel), Inputs(Inputs),
        Options{.Rules = Rules, .MaxSteps = budget::LongRunSteps, .MaxBlocks = MaxReplayBlocks},
        Run(Kernel, Inputs, Options, true) {}

  Expected<Capture> capture(std::optional<Bundle::Defect> Sought) {
    uint64_t Events = 0;
    TurnRecorder Atomics(Kernel);
    Options.Watch = [&](const Event &E) {
      Atomics.add(E);
      Events += !Sought || is_contained(Sought->Sites, E.Site) || E.Does > ir::Action::Write;
      if (E.Size)
        Spans[E.Object].cover(E.Offset, E.Size);
    };
    RunResult Outcome = Run.run();
    if (!Sought && Outcome.Ended == RunResult::End::IllegalInput)
      return createStringError("the inputs are not legal: " + Outcome.Reason);
    if (Sought && any_of(Outcome.Seen, [&](const Observation &O) {
          return O.DespiteOrder && std::ranges::is_permutation(
                                       std::array{O.Sites[0].Id, O.Sites[1].Id}, Sought->Sites);
        }))
      return createStringError(
          "a replay cannot judge a stale non-coherent load, or a race within a matrix access");
    if (Sought && Outcome.Ended == RunResult::End::OutOfSteps &&
        none_of(Outcome.Seen,
                [&](const Observation &O) { return is_contained(Sought->Sites, O.Sites[0].Id); }))
      return createStringError("the launch is too long to find all the memory that it needs");
    Result.Order = Atomics.turns(Inputs);
    // Threads that spin log an event each time, and each thread logs its end.
    constexpr uint64_t Spare = 1 << 18;
    Result.Launch.TraceEvents = std::min<uint64_t>(2 * Events + Spare, MaxTraceEvents);
    Result.Launch.Sought = Sought;
    // An initialiser can name more regions.
    for (size_t Index = 0; Index < Run.memory().regions().size(); ++Index)
      if (const Region &R = Run.memory().regions()[Index]; R.In != ir::Space::Private && !R.Rank)
        addObject(R);
    bool Compares = !Sought && Outcome.Ended == RunResult::End::Finished &&
                    none_of(instructions(Kernel), dependsOnSchedule);
    for (auto [Object, Of] : zip(Result.Launch.Objects, Regions)) {
      fill(Object.AtLaunch, *Of, Object.Lead, Object.AtLaunch.Size);
      if (const Buffer *Left = bufferOf(*Of); Compares && Left && Object.AtLaunch.Pointers.empty())
        Object.Expected = runsOf(Left->Bytes.Now, Object.Lead, Object.AtLaunch.Size, false);
    }
    addParameters();
    if (Total > MaxBundleBytes)
      return createStringError("the witness spans more than 4 GiB of memory");
    if (Result.Launch.SharedBytes > MaxSharedBytes)
      return createStringError("the witness spans more shared memory than a card has");
    return std::move(Result);
  }

private:
  bool isByValue(const ir::ObjectRef &Object) const {
    return Object.Root == ir::ObjectRef::Kind::Parameter && Object.Path.empty() &&
           Kernel.getArg(Object.Parameter)->hasByValAttr();
  }

  const Buffer *bufferOf(const Region &R) const {
    return R.Id < Run.globals().size() ? Run.globals()[R.Id].get() : nullptr;
  }

  void addObject(const Region &R) {
    // In another order of the threads, the kernel may need what this run left alone.
    if (Store Untouched; !bufferOf(R))
      Run.memory().prepare(Untouched, R);
    if (isByValue(R.Object))
      return;
    constexpr int64_t Alignment = 256, SwizzleAlignment = 1024, Margin = 4096;
    Span Needed = Spans[R.Object];
    if (R.Variable)
      Needed.cover(0, Run.memory().layout().getTypeAllocSize(R.Variable->getValueType()));
    BundleObject New{R.In == ir::Space::Shared ? Kind::Shared
                     : R.Variable              ? Kind::Variable
                                               : Kind::Buffer,
                     vocabulary::nameObject(Kernel, R.Object)};
    // In another order of the threads, a race or a ticket can lead a little further.
    if (New.Is == Kind::Buffer)
      Needed.High += Margin;
    New.Lead = alignTo(-Needed.Low, Alignment);
    New.AtLaunch.Size = std::max<int64_t>(New.Lead + Needed.High, 1);
    if (New.Is == Kind::Shared) {
      uint64_t &Used = Result.Launch.SharedBytes;
      New.Place = alignTo(Used, R.Variable ? R.Variable->getAlign().value_or(Align(16)).value()
                                           : SwizzleAlignment);
      Used = New.Place + New.AtLaunch.Size;
    }
    Total = SaturatingAdd(Total, New.AtLaunch.Size);
    Numbers[R.Id] = Result.Launch.Objects.size();
    Regions.push_back(&R);
    Result.Variables.push_back(R.Variable ? R.Object.Symbol : "");
    Result.Launch.Objects.push_back(std::move(New));
  }

  void point(Image &Into, uint64_t At, Datum Pointer) {
    const Region &Target = *Run.memory().regionOf(Pointer);
    if (Numbers.contains(Target.Id) && Target.In != ir::Space::Shared)
      Into.Pointers.push_back(
          {At, Numbers[Target.Id], static_cast<int64_t>(Pointer.Bits - Target.Base)});
  }

  /// Offset 0 of the region goes to `Start`, and nothing goes past `End`.
  void fill(Image &Into, const Region &Of, int64_t Start, uint64_t End) {
    const Supplied &From = Run.memory().atLaunch(Of);
    Into.Bytes.merge(runsOf(From.Bytes, Start, End, true));
    for (auto [Offset, Pointer] : From.Pointers)
      if (uint64_t At = Start + Offset; At < End && End - At >= sizeof(uint64_t))
        point(Into, At, Pointer);
  }

  void addParameters() {
    Image &Block = Result.Launch.Parameters;
    const DataLayout &Layout = Run.memory().layout();
    for (const Argument &Parameter : Kernel.args()) {
      Type *Held = Parameter.hasByValAttr() ? Parameter.getParamByValType() : Parameter.getType();
      Align Wanted = Layout.getABITypeAlign(Held);
      if (Parameter.hasByValAttr())
        Wanted =
            std::max(Wanted, std::min(Parameter.getParamAlign().valueOrOne(), MostParameterAlign));
      uint64_t Start = alignTo(Block.Size, Wanted);
      Block.Size = Start + Layout.getTypeAllocSize(Held);
      Scalars Parts = split(Parameter.getType(), Layout);
      for (auto [Part, Value] : zip(Parts, Run.memory().argument(Parameter, Parts))) {
        if (Parameter.hasByValAttr())
          fill(Block, *Run.memory().regionOf(Value), Start, Block.Size);
        else if (Value.Origin)
          point(Block, Start + Part.Offset, Value);
        else
          Block.Bytes[Start + Part.Offset].assign(reinterpret_cast<const char *>(&Value.Bits),
                                                  Part.bytes());
      }
    }
  }

  const Function &Kernel;
  const ir::Witness &Inputs;
  RunOptions Options;
  Machine Run;
  Capture Result;
  std::map<ir::ObjectRef, Span> Spans;
  /// The region of each object, and the reverse.
  std::vector<const Region *> Regions;
  DenseMap<uint32_t, uint64_t> Numbers;
  uint64_t Total = 0;
};

} // namespace

Expected<Capture> capture(const Function &Kernel, const ir::Witness &Inputs,
                          const ir::Settings &Rules, std::optional<Bundle::Defect> Sought) {
  if (const char *Fault = Grid::fault(Inputs))
    return createStringError(Fault);
  Expected<Capture> Result = Capturer(Kernel, Inputs, Rules).capture(Sought);
  if (Result)
    Result->Launch.Launch = {Inputs.BlockDim, Inputs.GridDim, Inputs.ClusterDim};
  return Result;
}

} // namespace gpurace::runtime
