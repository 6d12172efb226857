// The hunt over generated kernels. Many share one compile, which would otherwise cost more than
// their proofs.
#include "frontend/device/normalise/Normalise.h"
#include "frontend/device/vocabulary/Vocabulary.h"
#include "fuzz/Hunt.h"
#include "fuzz/Languages.h"
#include "fuzz/Program.h"
#include "fuzz/Shapes.h"
#include "project/run/Launches.h"
#include "runtime-check/Run.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gpurace::fuzz {
namespace {

using vocabulary::Register;

constexpr unsigned BatchSize = 200;
/// Smaller programs are tried this many at a time, and at most this many for one fault.
constexpr unsigned ShrinkBatch = 12, ShrinkBudget = 1200;

struct Sample {
  int N, M;
  ir::Fill Rest;
};
constexpr Sample Samples[] = {
    {3, 1, ir::Fill::Random}, {1, 2, ir::Fill::Index}, {0, 0, ir::Fill::Zero},
    {2, -3, ir::Fill::One},   {5, 7, ir::Fill::Index}, {4, 4, ir::Fill::Random},
};

/// sm_90 is the first that has clusters and `stmatrix`. Only sm_90a has `wgmma`. The masks of a
/// generated kernel have 32 bits, as those of gfx1100 do.
const char *archOf(ArrayRef<Program> Programs) {
  if (Programs.front().Written == Spelling::Hip)
    return "gfx1100";
  return any_of(Programs, [](const Program &P) { return P.Shape == Pipeline; }) ? "sm_90a"
                                                                                : "sm_90";
}

ir::ObjectRef objectOf(Parameter Which) { return {.Parameter = Which}; }

/// The size of the block or grid in a run. `Index` and `Extent` are its registers, as `blockIdx`
/// and `gridDim` are. An open axis grows until it holds the point `Far`.
ir::Dim3 sizeToRun(const Size &Of, Register Index, Register Extent, const Function &Kernel,
                   const ir::Dim3 &Far = {}) {
  ir::Dim3 Axes = Of.Axes;
  for (unsigned Axis = 0; Axis < Axes.size(); ++Axis) {
    auto Reads = [&](const Instruction &I) {
      return vocabulary::opOf(I) == vocabulary::Op::ReadRegister &&
             is_contained({Index, Extent},
                          static_cast<Register>(vocabulary::selector(cast<CallInst>(I), 0) - Axis));
    };
    // An axis that nobody sets and the kernel never reads has size 1, but for `blockDim.x`.
    if (Of.IsOpen && (Extent != Register::BlockDim || Axis != 0) &&
        none_of(instructions(Kernel), Reads))
      Axes[Axis] = 1;
    else if (Of.IsOpen || Of.IsPassed[Axis])
      Axes[Axis] = std::max(Axes[Axis], Far[Axis] + 1);
  }
  return Axes;
}

ir::Dim3 clamped(ir::Dim3 Point, const ir::Dim3 &Within) {
  for (auto [Coordinate, Extent] : zip(Point, Within))
    Coordinate = std::min(Coordinate, Extent - 1);
  return Point;
}

std::vector<ir::Witness> inputsFor(const Program &P, const Function &Kernel) {
  ir::Witness Base{.BlockDim = sizeToRun(P.Block, Register::ThreadIdx, Register::BlockDim, Kernel),
                   .GridDim = sizeToRun(P.Grid, Register::BlockIdx, Register::GridDim, Kernel),
                   .ClusterDim = P.Cluster,
                   .Fills = {{objectOf(Counters), ir::Fill::Zero}}};
  for (auto [Blocks, Together] : zip(Base.GridDim, P.Cluster))
    Blocks = std::max(Blocks, Together);
  Base.Arguments.resize(ProbeCell + 1);
  std::vector<ir::Witness> Inputs;
  for (auto [Index, S] : enumerate(Samples)) {
    ir::Witness &W = Inputs.emplace_back(Base);
    W.Rest = S.Rest;
    auto [N, M] = P.ProbedInput.value_or(std::pair(S.N, S.M));
    if (Index < P.Computed.size()) {
      std::tie(N, M) = std::pair(P.Computed[Index].N, P.Computed[Index].M);
      W.Arguments[ProbeCell] = P.Computed[Index].P;
    }
    W.Arguments[SizeN] = static_cast<uint32_t>(N);
    W.Arguments[ValueM] = static_cast<uint32_t>(M);
    if (P.SizesData)
      W.Rooms = {{objectOf(Data), 0, int64_t{4} * N}};
    W.Threads[Index % 2] = {clamped(ir::Nvptx.Limits.GridDim, W.GridDim),
                            clamped(ir::Nvptx.Limits.BlockDim, W.BlockDim)};
  }
  ir::Witness &Last = Inputs.back();
  if (P.LargeN)
    Last.Arguments[SizeN] = *P.LargeN;
  if (P.FarBlocks) {
    Last.GridDim =
        sizeToRun(P.Grid, Register::BlockIdx, Register::GridDim, Kernel, P.FarBlocks->back());
    for (auto [Thread, Far] : zip(Last.Threads, *P.FarBlocks))
      Thread.Block = clamped(Far, Last.GridDim);
  }
  return Inputs;
}

/// The last cell of `probe` that the first block writes, in the first run where it writes one.
int64_t probedCell(const Function &Kernel, ArrayRef<ir::Witness> Inputs) {
  for (const ir::Witness &W : Inputs) {
    std::optional<int64_t> Cell;
    auto Watch = [&](const runtime::Event &E) {
      if (E.Does == ir::Action::Write && E.Object == objectOf(Probe) && E.By.Block == ir::Dim3{})
        Cell = E.Offset;
    };
    if (runtime::run(Kernel, W, {.MaxSteps = OracleSteps, .Watch = Watch}).Ended ==
            runtime::RunResult::End::Finished &&
        Cell)
      return *Cell;
  }
  return 0;
}

CheckOptions sizesOf(const Program &P) {
  CheckOptions Options;
  if (P.AllChecks)
    Options.Rules.Sought = ir::kindsOf("all");
  if (!P.HostLaunches && !P.Block.IsOpen)
    Options.Block = {P.Block.Axes};
  if (!P.HostLaunches && !P.Grid.IsOpen)
    Options.Grid = {P.Grid.Axes};
  return Options;
}

std::string testFile(const Program &P, std::optional<int64_t> Cell) {
  const std::string Kernel = render(P, "generated", Cell);
  std::string Flags = P.Written >= Spelling::OpenCl ? "-xcl -cl-std=CL3.0 --sub_group_size=32"
                                                    : std::string("--arch=") + archOf(P);
  CheckOptions Given = sizesOf(P);
  if (P.AllChecks)
    Flags += " --checks=all";
  if (Given.Block)
    Flags += formatv(" --blockDim={0:$[,]}", iterator_range(P.Block.Axes));
  if (Given.Grid)
    Flags += formatv(" --gridDim={0:$[,]}", iterator_range(P.Grid.Axes));
  return (P.IsRaceFree ? "//pass\n//" : "//xfail\n//") + Flags + "\n" +
         preamble(P.Written, Kernel) + translate(P, Kernel);
}

Trial tryProgram(const Program &P, const frontend::CompiledFile &Compiled, size_t Index,
                 Judge Judging) {
  const frontend::KernelInfo &Info = Compiled.Kernels[Index];
  std::unique_ptr<Module> Normal =
      cantFail(frontend::normalise(*Compiled.Module, Info.Symbol, {.ChecksBounds = P.AllChecks}));
  Function &Kernel = *Normal->getFunction(Info.Symbol);
  std::vector<ir::Witness> Inputs = inputsFor(P, Kernel);
  std::optional<int64_t> Cell;
  if (P.ProbeMiss) {
    Cell = probedCell(Kernel, Inputs) + *P.ProbeMiss;
    Argument &Given = *Kernel.getArg(ProbeCell);
    Given.replaceAllUsesWith(ConstantInt::getSigned(Given.getType(), *Cell));
  }
  CheckOptions Given = sizesOf(P);
  Given.Rules.Machine = Info.Machines.front();
  Trial Result = Judging({.Kernel = Kernel,
                          .Launch = launchesOf(Info, Given).back(),
                          .Rules = Given.Rules,
                          .Inputs = Inputs,
                          .Absent = P.IsFaultless  ? ir::kindsOf("all")
                                    : P.IsRaceFree ? ir::kindsOf("default")
                                                   : 0,
                          .IsStrict = P.Shape == Pipeline,
                          .CannotStart = P.CannotStart});
  Result.Cell = Cell;
  return Result;
}

frontend::CompiledFile compileAll(ArrayRef<Program> Programs) {
  std::string Text;
  if (Programs.size() == 1)
    Text = testFile(Programs.front(), {});
  else
    for (auto [Index, P] : enumerate(Programs))
      Text += translate(P, render(P, "kernel" + utostr(Index)));
  const Spelling As = Programs.front().Written;
  using frontend::Language;
  frontend::CompiledFile Compiled = frontend::compile(
      {.File = "generated.cu",
       .Overlay = {{"generated.cu", Programs.size() == 1 ? Text : preamble(As, Text) + Text}},
       .Written = As == Spelling::Cuda  ? Language::Cuda
                  : As == Spelling::Hip ? Language::Hip
                                        : Language::OpenCl,
       .OpenCl = {.Standard = "CL3.0", .SubGroupSize = ir::Nvptx.WarpSize},
       .Arch = archOf(Programs),
       .Poses = As == Spelling::Cuda ? frontend::Compiler::Nvcc : frontend::Compiler::Clang});
  if (!Compiled.compiles() || Compiled.Kernels.size() != Programs.size())
    reportFatalInternalError("a generated kernel does not compile: " +
                             Twine(Compiled.Diagnostics.front().Message));
  return Compiled;
}

std::vector<Trial> tryPrograms(ArrayRef<Program> Programs, const Limits &Within) {
  frontend::CompiledFile Compiled = compileAll(Programs);
  return tryEach(Programs.size(), Within, [&](size_t Index, Judge Judging) {
    return tryProgram(Programs[Index], Compiled, Index, Judging);
  });
}

bool isSameFault(const Trial &A, const Trial &B) {
  return A.Wrong == B.Wrong &&
         (A.Wrong != Fault::None || (A.Detail == B.Detail && A.Outcome == B.Outcome));
}

Program shrink(Program P, const Trial &Fault, const Limits &Within) {
  std::vector<Program> Candidates = smallerThan(P);
  // A cut that failed once is likely to fail again, so the search goes on from where it was.
  size_t Next = 0;
  bool Shrank = false;
  for (unsigned Tried = 0; Tried < ShrinkBudget; Tried += ShrinkBatch) {
    if (Next >= Candidates.size()) {
      if (!std::exchange(Shrank, false) || Candidates.empty())
        break;
      Next = 0;
    }
    ArrayRef<Program> Batch = ArrayRef(Candidates).drop_front(Next).take_front(ShrinkBatch);
    frontend::CompiledFile Compiled = compileAll(Batch);
    size_t Found = 0;
    auto Try = [&](size_t, Judge Judging) {
      return tryProgram(Batch[Found], Compiled, Found, Judging);
    };
    while (Found < Batch.size() && !isSameFault(tryEach(1, Within, Try).front(), Fault))
      ++Found;
    Next += Found;
    if (Found == Batch.size())
      continue;
    P = Batch[Found];
    Candidates = smallerThan(P);
    Shrank = true;
  }
  return P;
}

/// Moves `Seed` past the next kernel of a shape that the options ask for.
Program nextProgram(uint64_t &Seed, const HuntOptions &Options) {
  for (;;) {
    Program P =
        Options.AllChecks && Seed % 2 == 0 ? anyLimitShape(Seed) : generate(Seed, Options.Modern);
    // Pipelines take the seeds that would be passed over, so that no other kernel changes.
    if (is_contained(Options.Shapes, Pipeline) && !is_contained(Options.Shapes, P.Shape))
      P = generatePipeline(Seed);
    P.Seed = Seed++;
    P.AllChecks = Options.AllChecks;
    if ((Options.Shapes.empty() || is_contained(Options.Shapes, P.Shape)) &&
        (!Options.Languages || isPortable(P)))
      return P;
  }
}

void show(Program P, const Trial &Result, const Limits &Within, raw_ostream &Out) {
  // A cut would not keep a kernel race-free, and a shape is small as it is.
  if (Result.Wrong != Fault::WrongDefect && Result.Wrong != Fault::Disagrees && P.Shape == Phases)
    P = shrink(std::move(P), Result, Within);
  Trial Alone = tryPrograms(P, Within).front();
  Out << testFile(P, Alone.Cell) << "// " << ir::name(Alone.Outcome) << "; " << Alone.Detail
      << "\n\n";
}

/// The same kernels in another language. One that means something else there may have any fault.
std::vector<Program> spelt(std::vector<Program> Programs, Spelling As) {
  for (Program &P : Programs) {
    P.Written = As;
    P.IsRaceFree &= keepsMeaning(P, As);
    P.IsFaultless &= keepsMeaning(P, As);
  }
  return Programs;
}

void compare(const Trial &InCuda, Trial &Other, Summary &Counts) {
  Counts.addComparison(InCuda.Outcome == Other.Outcome);
  if (Other.Wrong == Fault::None && InCuda.isDecided() && Other.isDecided() &&
      (InCuda.Outcome == ir::Verdict::Defect) != (Other.Outcome == ir::Verdict::Defect)) {
    Other.Wrong = Fault::Disagrees;
    Other.Detail = "in CUDA it is " + ir::name(InCuda.Outcome).str();
  }
}

} // namespace

Summary huntGenerated(const HuntOptions &Options, raw_ostream &Out) {
  Summary Counts;
  std::map<std::pair<Fault, StringRef>, unsigned> Shown;
  const auto Tally = [&](const Program &P, const Trial &Result) {
    constexpr StringRef Labels[] = {"", " in HIP", " in OpenCL C", " in OpenCL C with fewer flags"};
    Counts.add(Result);
    if (!Options.names(Result))
      return;
    Out << formatv("== {0} with seed {1} ({2}{3}): {4}\n", name(Result.Wrong), P.Seed, P.Shape,
                   Labels[static_cast<unsigned>(P.Written)], Result.Detail);
    Out.flush();
    if (Shown[{Result.Wrong, P.Shape}]++ < Options.Shrink)
      show(P, Result, Options.Within, Out);
    Out.flush();
  };
  uint64_t Next = Options.Seed;
  for (unsigned First = 0; First < Options.Count; First += BatchSize) {
    std::vector<Program> Programs;
    while (Programs.size() < std::min(Options.Count - First, BatchSize))
      Programs.push_back(nextProgram(Next, Options));
    const std::vector<Trial> Results = tryPrograms(Programs, Options.Within);
    for (auto [P, Result] : zip(Programs, Results))
      Tally(P, Result);
    if (!Options.Languages)
      continue;
    for (const Spelling As : {Spelling::Hip, Spelling::OpenCl, Spelling::OpenClInPart}) {
      const std::vector<Program> Others = spelt(Programs, As);
      std::vector<Trial> Theirs = tryPrograms(Others, Options.Within);
      for (auto [P, InCuda, Result] : zip(Others, Results, Theirs)) {
        if (keepsMeaning(P, As))
          compare(InCuda, Result, Counts);
        Tally(P, Result);
      }
    }
  }
  return Counts;
}

void printGenerated(const HuntOptions &Options, raw_ostream &Out) {
  uint64_t Next = Options.Seed;
  for (unsigned Index = 0; Index < Options.Count; ++Index)
    Out << testFile(nextProgram(Next, Options), {});
}

} // namespace gpurace::fuzz
