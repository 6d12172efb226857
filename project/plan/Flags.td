// Every flag. `--help`, shell completion and the manual page are made from this table.
include "llvm/Option/OptParser.td"

// Where a flag counts besides the command line. A file never makes gpurace write or run anything.
def InSettings : OptionFlag;
def InHeader : OptionFlag;

class Section<string title, list<OptionFlag> flags = []> : OptionGroup<title> {
  let HelpText = title;
  let Flags = flags;
}
def AnalysisGroup : Section<"ANALYSIS", [InSettings, InHeader]>;
def CompileGroup : Section<"COMPILING", [InSettings]>;
def PyTorchGroup : Section<"PYTORCH">;
def OutputGroup : Section<"OUTPUT">;
def ProjectGroup : Section<"PROJECTS">;
def RepairGroup : Section<"REPAIRS">;
def IgnoredGroup : Section<"GPUVERIFY", [InSettings, InHeader, HelpHidden]>;

class Switch<string name, string help> : Flag<["--"], name>, HelpText<help>;

// Both `--name=VALUE` and `--name VALUE`.
multiclass Valued<string name, string meta, string help, string values = "",
                  list<string> prefixes = ["--"]> {
  def NAME : Joined<prefixes, name # "=">, MetaVarName<meta>, HelpText<help>, Values<values>;
  def NAME # Apart : Separate<prefixes, name>, Alias<!cast<Option>(NAME)>;
}

class Short<string name, string meta, string help>
    : JoinedOrSeparate<["-"], name>, MetaVarName<meta>, HelpText<help>;

let Group = AnalysisGroup in {
  defm BlockDim : Valued<"blockDim", "SIZE", "Threads in a block: 96, [16,16], 16,16 or 16x16">;
  defm GridDim : Valued<"gridDim", "SIZE", "Blocks in the grid">;
  defm Kernel : Valued<"kernel", "GLOB", "Check only the kernels whose name matches">;
  defm Instantiate : Valued<"instantiate", "NAME", "Instantiate a template, such as 'k<float,128>'">;
  defm Assume : Valued<"assume", "FACT", "State a fact about arguments, such as 'n % 4 == 0'">;
  defm Aliased : Valued<"alias", "A,B", "Let these pointer parameters overlap">;
  defm Sweep : Valued<"sweep", "VALUES",
                      "Check each combination of macro or template values, such as 'BM=32,64;BK=8,16'">;
  defm Where : Valued<"where", "TEST", "Sweep only where TEST holds, such as 'BM >= BK'">;
  defm WarpSync : Valued<"warp-sync", "N", "Take warps of N lanes to run in lock-step">;
  defm Timeout : Valued<"timeout", "SECONDS", "CPU time for one kernel (default 30; 0 for no limit)">;
  defm Checks : Valued<"checks", "LIST", "The checks to run, with commas between them">;
  def OnlyIntraGroup : Switch<"only-intra-group", "Do not look for races between blocks">;
  def OnlyDivergence : Switch<"only-divergence", "Look only for barrier divergence">,
                       Alias<Checks>, AliasArgs<["divergence"]>;
  def NoBenignTolerance : Switch<"no-benign-tolerance",
                                 "Make it an error when two threads store one value">;
  def GpuVerify : Switch<"gpuverify", "Add the declarations and annotations of GPUVerify's headers">;
  defm LocalSize : Valued<"local_size", "SIZE", "Work-items in a work-group; * leaves an axis open">;
  defm NumGroups : Valued<"num_groups", "SIZE", "Work-groups in the launch">;
  defm GlobalSize : Valued<"global_size", "SIZE", "Work-items in the launch, instead of --num_groups">;
  defm GlobalOffset : Valued<"global_offset", "OFFSET", "The first global id (default 0)">;
  defm SubGroupSize : Valued<"sub_group_size", "N", "Work-items in a sub-group (default: each size)",
                             "1,2,4,8,16,32,64">;
}

let Group = CompileGroup in {
  let Flags = [InHeader] in {
    defm Arch : Valued<"arch", "NAME", "The architecture (default: the build's, sm_80, or gfx90a for HIP)",
                       "", ["--", "-"]>;
    def : Joined<["--"], "offload-arch=">, Alias<Arch>;
    def Wavefront64 : Flag<["-"], "mwavefrontsize64">,
                      HelpText<"Wavefronts of 64 lanes, where the architecture also has 32">;
    def Language : Short<"x", "LANGUAGE", "cuda, hip or cl (default: by the file's name and includes)">,
                   Values<"cuda,hip,cl">;
    def : Flag<["--"], "opencl">, Alias<Language>, AliasArgs<["cl"]>;
    defm ClStandard : Valued<"cl-std", "STANDARD", "The version of OpenCL C (default CL1.2, or else CL3.0)",
                             "CL1.0,CL1.1,CL1.2,CL2.0,CL3.0", ["-", "--"]>;
    def IncludeDir : Short<"I", "DIR", "Look for headers in DIR">;
    def Define : Short<"D", "NAME[=VALUE]", "Define a macro">;
    def : Flag<["-"], "cl-fast-relaxed-math">, Alias<Define>, AliasArgs<["__FAST_RELAXED_MATH__"]>;
  }
  def Undefine : Short<"U", "NAME", "Undefine a macro">;
  def SystemDir : Short<"isystem", "DIR", "Look for library headers in DIR">;
  def QuoteDir : Short<"iquote", "DIR", "Look for headers named in quotes in DIR">;
  def LastDir : Short<"idirafter", "DIR", "Look for headers in DIR after all other folders">;
  def IncludeMacros : Short<"imacros", "FILE", "Take the macros of FILE before the source">;
  def Include : Short<"include", "FILE", "Read FILE before the source">;
  defm Standard : Valued<"std", "STANDARD", "The language (default c++17)",
                         "c++11,c++14,c++17,c++20", ["-", "--"]>;
  defm CudaPath : Valued<"cuda-path", "DIR", "Use this CUDA toolkit's headers">;
  defm Via : Valued<"via", "FILE", "Check a header through FILE, which includes it">;
}

// It runs a program, so it is in a group of its own, which no file can set.
let Group = PyTorchGroup in {
  def Torch : Switch<"torch", "Use the headers and flags of the installed PyTorch, not the stand-in">;
  def TorchOf : Joined<["--"], "torch=">, MetaVarName<"PYTHON">,
                HelpText<"The same, for the PyTorch of this Python">;
}

let Group = OutputGroup in {
  defm Format : Valued<"format", "FORMAT", "text (default), json, sarif or html",
                       "text,json,sarif,html">;
  def Output : Short<"o", "FILE", "Write the report to FILE">;
  def Verbose : Flag<["-"], "v">, HelpText<"List each kernel's launch and assumptions">;
  def : Flag<["--"], "verbose">, Alias<Verbose>;
  defm FailOn : Valued<"fail-on", "LEVEL",
                       "The mildest result that fails: defect, possible, unknown (default) or warning",
                       "defect,possible,unknown,warning">;
  def CheckHeader : Switch<"check-header", "Exit 0 when the verdict matches the //pass or //xfail line">;
  defm Confirm : Valued<"confirm", "WHERE",
                        "Where a run confirms a finding: cpu (default), gpu or none", "cpu,gpu,none">;
  defm EmitRepro : Valued<"emit-repro", "DIR", "Write each defect to a folder that gpurace-run replays">;
  def DumpIr : Switch<"dump-ir", "Print each kernel as the prover sees it">;
  def DumpSmt : Switch<"dump-smt", "Print each query to the solver as SMT-LIB, with its answer">;
  defm NoTier : Valued<"no-tier", "TIER", "Switch off a tier of the solver, to measure it",
                       "ranges,arithmetic,cases,local-search,z3,radix,lemmas,memo">;
  def TimeReport : Switch<"time-report", "Print where the time went">;
  def Help : Switch<"help", "Print this text">;
  def : Flag<["-"], "h">, Alias<Help>;
  def Version : Switch<"version", "Print the version">;
  defm Generate : Valued<"generate", "WHAT", "Print completions for bash, zsh or fish, or the man page",
                         "bash,zsh,fish,man">;
}

let Group = ProjectGroup in {
  def Database : Short<"p", "DIR", "Take files and flags from DIR/compile_commands.json">;
  defm Target : Valued<"target", "NAME", "With -p, check only what this CMake target compiles">;
  defm Baseline : Valued<"baseline", "FILE", "Fail only on what FILE does not record">;
  defm WriteBaseline : Valued<"write-baseline", "FILE", "Record today's findings in FILE">;
  defm ChangedSince : Valued<"changed-since", "REF", "Check only what changes since REF can affect">;
  def Jobs : Short<"j", "N", "Use N processes (default: one for each core)">;
  defm MaxTime : Valued<"max-time", "SECONDS", "Stop the whole run after this long, and report what is done">;
  defm CacheDir : Valued<"cache-dir", "DIR", "Keep results and precompiled headers in DIR">;
  def NoCache : Switch<"no-cache", "Do not cache results (-p and --cache-dir do by default)">;
}

let Group = RepairGroup in {
  def Fix : Switch<"fix", "Apply each repair that removes a defect when checked again">;
  defm Repairs : Valued<"repairs", "N", "Try N repairs on a file (default: up to 6; 200 with --fix)">;
  defm ExplainBarrier : Valued<"explain-barrier", "FILE:LINE", "Show the race that a barrier prevents">;
}

// These only tuned GPUVerify's engine.
let Group = IgnoredGroup in {
  foreach name = ["no-inline", "no-infer", "infer-info", "equality-abstraction",
                  "adversarial-abstraction", "asymmetric-asserts", "math-int", "no-annotations",
                  "only-requires", "invariants-as-candidates", "no-barrier-access-checks", "verify",
                  "findbugs", "cuda", "silent", "time", "debug", "keep-temps"] in
    def : Flag<["--"], name>;
  foreach name = ["loop-unwind", "omit-infer", "k-induction-depth", "race-instrumenter", "solver",
                  "error-limit", "pointer-bitwidth", "boogie-file", "boogie-opt", "bugle-opt",
                  "cruncher-opt", "opt-opt", "vcgen-opt"] in
    def : Joined<["--"], name # "=">;
  def : Joined<["--"], "clang-opt=-W">;
  // These options of an OpenCL build change no access.
  foreach name = ["mad-enable", "no-signed-zeros", "unsafe-math-optimizations", "finite-math-only",
                  "denorms-are-zero", "opt-disable", "kernel-arg-info", "strict-aliasing",
                  "uniform-work-group-size", "fp32-correctly-rounded-divide-sqrt"] in
    def : Flag<["-"], "cl-" # name>;
}
