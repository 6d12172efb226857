#include "runtime-check/Reproducer.h"

#include "frontend/device/vocabulary/Sites.h"
#include "frontend/device/vocabulary/Vocabulary.h"
#include "runtime-check/detect/Grid.h"
#include "runtime-check/gpu/Instrument.h"
#include "runtime-check/gpu/Ptx.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gpurace::runtime {

static std::string instructionsFor(const Bundle &Made) {
  std::string Subject = "any race or divergent barrier";
  if (const auto &Defect = Made.Sought; Defect && Defect->Kind == ir::FindingKind::OutOfBounds)
    Subject = "the access out of bounds at " + Made.Places.at(Defect->Sites[0]) + ".";
  else if (Defect)
    Subject = formatv("the {0} between\n\n    {1}\n    {2}", ir::name(Defect->Kind),
                      Made.Places.at(Defect->Sites[0]), Made.Places.at(Defect->Sites[1]));
  return formatv(
      "This folder replays one launch of the kernel '{0}', and looks for {1}\n\n"
      "On a machine with an NVIDIA driver and a card from Volta on, run\n\n"
      "    gpurace-run --repeat=10 FOLDER\n\n"
      "It exits with 1 when it saw the defect, 0 when it did not, and 2 when it could not run.\n"
      "{2} is the instrumented kernel, and {3} has the launch and its inputs.\n",
      Made.Kernel, Subject, PtxFile, WitnessFile);
}

static Expected<Reproducer> make(const Function &Kernel, const ir::Witness &Inputs,
                                 const std::array<ir::ThreadId, 2> &Threads,
                                 std::optional<Bundle::Defect> Sought,
                                 const ReproducerOptions &Options) {
  if (Options.Rules.Machine.Speaks == ir::Dialect::Hip)
    return createStringError("a replay needs an NVIDIA card, and this kernel is for AMD's");
  if (Options.Rules.Machine.WarpSize != ir::Nvptx.WarpSize)
    return createStringError("a replay has sub-groups of 32 work-items only");
  Expected<Capture> Captured =
      capture(Kernel, Inputs,
              Options.Rules.toShow(Sought ? Sought->Kind : ir::FindingKind::ReadWriteRace), Sought);
  if (!Captured)
    return Captured.takeError();
  Bundle &Made = Captured->Launch;
  Made.Kernel = Options.Name;
  // In a large grid only the blocks of the witness's threads run, so those threads must stay.
  Made.Launch.Threads =
      Grid(Inputs, MaxReplayBlocks, ir::Nvptx).isWhole() ? Threads : Inputs.Threads;

  std::unique_ptr<Module> Copy = CloneModule(*Kernel.getParent());
  Function &Entry = *Copy->getFunction(Kernel.getName());
  addProbes(*Copy);
  if (Error Failure = instrument(Entry, *Captured, Inputs))
    return Failure;
  Expected<std::string> Ptx = emitPtx(Entry, Made, Options.Libdevice);
  if (!Ptx)
    return Ptx.takeError();
  Made.Symbol = Entry.getName();
  Made.PtxHash = hashPtx(*Ptx);
  return Reproducer{{PtxFile, std::move(*Ptx)},
                    {WitnessFile, writeWitness(Made)},
                    {"README.txt", instructionsFor(Made)}};
}

/// What the probes do not log, so that a launch could neither show nor refute it. Null for the
/// rest.
static const char *blindSpotOf(const Function &Kernel, const ir::Finding &Defect) {
  using vocabulary::Op;
  const ir::Site &First = Defect.Sites.front(), &Second = Defect.Sites.back();
  if (!is_contained({"race", "divergence", "deadlock", "bounds"}, ir::info(Defect.Kind).Check))
    return "this kind of finding";
  if (any_of(Defect.Sites, [Ids = vocabulary::Sites(Kernel)](const ir::Site &Each) {
        return vocabulary::opOf(Ids.instruction(Each.Id)) == Op::GroupCopy;
      }))
    return "a copy of the whole work-group";
  if (!ir::hangs(Defect.Kind))
    return nullptr;
  if (Defect.Replay.FirstIsSlow)
    return "a wait that comes too late";
  std::optional<Op> Does = vocabulary::opOf(vocabulary::Sites(Kernel).instruction(First.Id));
  if ((Does >= Op::Shuffle && Does <= Op::WarpReduce) || Does == Op::MatrixSync ||
      Does == Op::WarpgroupSync)
    return "a divergent shuffle, vote or matrix instruction";
  if (Defect.Kind == ir::FindingKind::Deadlock)
    return is_contained({Op::BarrierArrive, Op::MBarrierArrive, Op::CopyArrive}, Does)
               ? "an arrival that a barrier does not expect"
               : nullptr;
  if (Does >= Op::Barrier && Does <= Op::BarrierCount && First.By == Second.By)
    return "the id or the count of a barrier";
  return nullptr;
}

Expected<Reproducer> reproduce(const Function &Kernel, const ir::Finding &Defect,
                               const ReproducerOptions &Options) {
  if (const char *Unseen = blindSpotOf(Kernel, Defect))
    return createStringError(Twine("a replay cannot judge ") + Unseen);
  // Two equal stores are an error where the settings say so.
  ir::FindingKind Kind = Defect.Kind == ir::FindingKind::SameValueWrite
                             ? ir::FindingKind::WriteWriteRace
                             : Defect.Kind;
  const ir::Site &First = Defect.Sites.front(), &Second = Defect.Sites.back();
  return make(Kernel, Defect.Replay, {First.By, Second.By},
              Bundle::Defect{Kind, {First.Id, Second.Id}}, Options);
}

Expected<Reproducer> reproduce(const Function &Kernel, const ir::Witness &Inputs,
                               const ReproducerOptions &Options) {
  return make(Kernel, Inputs, Inputs.Threads, std::nullopt, Options);
}

} // namespace gpurace::runtime
