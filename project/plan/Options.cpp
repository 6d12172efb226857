#include "project/plan/Options.h"

#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Option/ArgList.h"
#include "llvm/Option/OptTable.h"
#include "llvm/Support/GlobPattern.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace llvm::opt;

namespace gpurace {
namespace {

enum Placement { InSettings = 1 << 4, InHeader = 1 << 5 };

enum FlagId {
  OPT_INVALID,
#define OPTION(...) LLVM_MAKE_OPT_ID(__VA_ARGS__),
#include "project/Flags.inc"
#undef OPTION
};

#define OPTTABLE_STR_TABLE_CODE
#define OPTTABLE_PREFIXES_TABLE_CODE
#include "project/Flags.inc" // NOLINT(readability-duplicate-include)
#undef OPTTABLE_STR_TABLE_CODE
#undef OPTTABLE_PREFIXES_TABLE_CODE

constexpr OptTable::Info FlagInfos[] = {
#define OPTION(...) LLVM_CONSTRUCT_OPT_INFO(__VA_ARGS__),
#include "project/Flags.inc" // NOLINT(readability-duplicate-include)
#undef OPTION
};

struct FlagTable : GenericOptTable {
  FlagTable() : GenericOptTable(OptionStrTable, OptionPrefixesTable, FlagInfos) {
    setDashDashParsing(true);
  }
};

/// What `--checks` takes.
std::vector<StringRef> checkNames() {
  std::vector<StringRef> Names;
  for (const ir::KindInfo &Kind : ir::FindingKinds)
    if (!is_contained(Names, StringRef(Kind.Check)))
      Names.emplace_back(Kind.Check);
  append_values(Names, "default", "all");
  return Names;
}

/// Applies the flags of one list.
class Applier {
public:
  Applier(const FlagList &Flags, Options &Into, std::vector<ir::Diagnostic> &Warnings, bool Sweeps)
      : Flags(Flags), Run(Into), Check(Into.Check), Warnings(Warnings), Sweeps(Sweeps) {}

  Error apply(const Arg &Given) {
    Flag = &Given;
    Value = Given.getNumValues() ? Given.getValue() : "";
    if (Flags.From != FlagList::Source::CommandLine &&
        !Given.getOption().hasFlag(isInHeader() ? InHeader : InSettings)) {
      warn(formatv("'{0}' is not allowed in {1}, and is ignored", spelling(),
                   isInHeader() ? "a header" : "a settings file"));
      return Error::success();
    }
    if (Given.getNumValues() && Value.empty() && !Given.getOption().matches(OPT_Checks))
      return failure("'{0}' needs a value", spelling());
    return assign();
  }

private:
  Error assign() {
    frontend::CompileOptions &Compile = Check.Compile;
    const ir::LaunchLimits &Limits = Check.Rules.Machine.Limits;
    switch (Flag->getOption().getID()) {
    case OPT_BlockDim:
      return size(Check.Block, Limits.BlockDim, Limits.BlockThreads);
    case OPT_GridDim:
      Check.GridIsGlobal = false;
      return size(Check.Grid, Limits.GridDim, UINT64_MAX);
    case OPT_LocalSize:
      return range(Check.Block);
    case OPT_NumGroups:
    case OPT_GlobalSize:
      Check.GridIsGlobal = Flag->getOption().matches(OPT_GlobalSize);
      return range(Check.Grid);
    case OPT_GlobalOffset:
      return offset(Compile.OpenCl.GlobalOffset);
    case OPT_SubGroupSize:
      return choose(Compile.OpenCl.SubGroupSize, {1, 2, 4, 8, 16, 32, 64});
    case OPT_Kernel:
      if (Error Malformed = GlobPattern::create(Value).takeError())
        return invalid("a glob: " + toString(std::move(Malformed)));
      return add(Check.KernelGlobs, Value.str());
    case OPT_Instantiate:
      return add(Compile.Instantiate, Value.str());
    case OPT_Assume:
      return add(Compile.Assume, Value.str());
    case OPT_Aliased:
      return alias();
    case OPT_Sweep:
      return set(Check.Sweep, Value);
    case OPT_Where:
      return set(Check.Where, Value);
    case OPT_WarpSync:
      return positive(Check.Rules.WarpSync);
    case OPT_Timeout:
      return seconds(Check.Timeout);
    case OPT_OnlyIntraGroup:
      return set(Check.Rules.OnlyIntraGroup, true);
    case OPT_Checks:
      return checks();
    case OPT_NoBenignTolerance:
      return set(Check.Rules.BenignTolerance, false);
    case OPT_GpuVerify:
      return set(Compile.GpuVerify, true);

    case OPT_Arch:
      if (!Regex("^(sm_[0-9]{2,3}[af]?|gfx[-0-9a-z]+(:[a-z]+[-+])*)$").match(Value))
        return invalid("an architecture such as sm_80 or gfx90a");
      Check.Architectures = Compile.ArchList = {};
      Check.GuessesArchitectures = false;
      return set(Compile.Arch, Value);
    case OPT_Wavefront64:
      return set(Compile.Wavefront64, true);
    case OPT_Language:
      Compile.MayBeHip = false;
      return choose(Compile.Written);
    case OPT_ClStandard:
      Compile.OpenCl.Standard = Value.upper();
      return Regex("^CL(1\\.[012]|[23]\\.0)$").match(Compile.OpenCl.Standard)
                 ? Error::success()
                 : invalid("a version from CL1.0 to CL3.0");
    case OPT_IncludeDir:
    case OPT_SystemDir:
    case OPT_QuoteDir:
    case OPT_LastDir:
      return searchPath();
    case OPT_Define:
    case OPT_Undefine:
      return add(Compile.PreprocessorFlags, (spelling() + Value).str());
    case OPT_Include:
    case OPT_IncludeMacros:
      // A name that is no file here is looked for on the include path.
      Compile.PreprocessorFlags.emplace_back(spelling());
      return add(Compile.PreprocessorFlags, isFile(path()) ? path() : Value.str());
    case OPT_Standard:
      if (!isStandard(Value))
        return invalid("a standard such as c++17");
      return set(Compile.Standard, Value);
    case OPT_CudaPath:
      return set(Compile.CudaPath, path());
    case OPT_Torch:
    case OPT_TorchOf:
      return set(Run.Torch, Value.str());
    case OPT_Via:
      return set(Check.Via, path());

    case OPT_Format:
      return choose(Run.Style);
    case OPT_Output:
      return set(Run.Output, Value);
    case OPT_Verbose:
      return set(Run.Verbose, true);
    case OPT_FailOn:
      return choose(Run.Threshold);
    case OPT_CheckHeader:
      return set(Run.CheckHeader, true);
    case OPT_Confirm:
      return choose(Check.Confirm,
                    {ir::Confirmation::Cpu, ir::Confirmation::Gpu, ir::Confirmation::No});
    case OPT_EmitRepro:
      return set(Check.EmitRepro, Value);
    case OPT_DumpIr:
      return set(Check.DumpIr, true);
    case OPT_DumpSmt:
      return set(Check.DumpSmt, true);
    case OPT_NoTier:
      return choose(Check.DisabledTiers.emplace_back());
    case OPT_TimeReport:
      return set(Run.TimeReport, true);
    case OPT_Help:
      return set(Run.Print, Manual::Help);
    case OPT_Version:
      return set(Run.Version, true);

    case OPT_Generate:
      return choose(Run.Print.emplace(), {Manual::Bash, Manual::Zsh, Manual::Fish, Manual::Page});

    case OPT_Fix:
      return set(Run.Fix, true);
    case OPT_Repairs:
      return Value.getAsInteger(10, Run.Repairs.emplace()) ? invalid("a number") : Error::success();
    case OPT_ExplainBarrier:
      return place(Run.ExplainBarrier.emplace());

    case OPT_Database:
      return set(Run.Database, Value);
    case OPT_Target:
      return set(Run.Target, Value);
    case OPT_Baseline:
      return set(Run.Baseline, Value);
    case OPT_WriteBaseline:
      return set(Run.WriteBaseline, Value);
    case OPT_ChangedSince:
      return set(Run.ChangedSince, Value);
    case OPT_Jobs:
      return positive(Run.Jobs);
    case OPT_MaxTime:
      return seconds(Run.MaxTime.emplace());
    case OPT_CacheDir:
      return set(Compile.CacheDir, path());
    case OPT_INPUT:
      return add(Run.Inputs, Value.str());
    default:
      return Error::success();
    }
  }

  /// Longer than any run, and short enough for every clock.
  static constexpr double NoLimit = 1e8;

  bool isInHeader() const { return Flags.From == FlagList::Source::Header; }
  StringRef spelling() const { return Flag->getSpelling().rtrim('='); }
  std::string path() const { return absolutePath(Value, Flags.Directory); }

  void warn(std::string Message) {
    Warnings.push_back({ir::Diagnostic::Level::Warning, Flags.Where, std::move(Message)});
  }

  Error invalid(const std::string &Wanted) const {
    return failure("invalid value '{0}' for {1}: expected {2}", Value, spelling(), Wanted);
  }

  template <typename T, typename U> static Error set(T &Field, const U &To) {
    Field = To;
    return Error::success();
  }

  static Error add(std::vector<std::string> &List, std::string Item) {
    List.push_back(std::move(Item));
    return Error::success();
  }

  Error positive(unsigned &Field) const {
    return Value.getAsInteger(10, Field) || Field == 0 ? invalid("a positive number")
                                                       : Error::success();
  }

  Error seconds(double &Field) const {
    if (Value.getAsDouble(Field) || !(Field >= 0))
      return invalid("a number of seconds");
    return set(Field, Field == 0 ? NoLimit : std::min(Field, NoLimit));
  }

  /// The table lists a flag's values in the order of `Meanings`, or else of the enumeration.
  template <typename Enum> Error choose(Enum &Field, std::vector<Enum> Meanings = {}) const {
    SmallVector<StringRef> Names(split(FlagInfos[Flag->getOption().getID() - 1].Values, ','));
    size_t Index = find(Names, Value) - Names.begin();
    if (Index == Names.size())
      return invalid("one of " + join(Names, ", "));
    return set(Field, Meanings.empty() ? static_cast<Enum>(Index) : Meanings[Index]);
  }

  Error size(std::optional<GivenSize> &Field, const ir::Dim3 &Limits, uint64_t MaxTotal) {
    ir::SizeOrigin Origin = isInHeader() ? ir::SizeOrigin::Header : ir::SizeOrigin::Flag;
    std::optional<ir::Dim3> Axes = parseSize(Value);
    if (!Axes && Sweeps)
      return set(Field, GivenSize{{}, Origin, Value.str()});
    if (!Axes)
      return invalid("one to three sizes from 1 to 2147483647, such as 96, [16,16] or 16x16");
    uint64_t Total = SaturatingMultiply<uint64_t>(uint64_t((*Axes)[0]) * (*Axes)[1], (*Axes)[2]);
    if (Total > MaxTotal || !std::ranges::equal(*Axes, Limits, std::less_equal()))
      warn(formatv("{0}={1} is more than a GPU can launch", spelling(), Value));
    return set(Field, GivenSize{*Axes, Origin});
  }

  /// OpenCL's sizes have no limits that all devices share.
  Error range(std::optional<GivenSize> &Field) {
    std::optional<ir::Dim3> Axes = parseSize(Value, "*");
    if (!Axes)
      return size(Field, {}, 0);
    unsigned &WorkDim = Check.Compile.OpenCl.WorkDim;
    WorkDim = std::max<unsigned>(WorkDim, Value.count(',') + Value.count('x') + 1);
    return set(Field,
               GivenSize{*Axes, isInHeader() ? ir::SizeOrigin::Header : ir::SizeOrigin::Flag});
  }

  Error offset(std::optional<ir::Dim3> &Field) const {
    Field = parseSize(Value, "0");
    if (!Field)
      return invalid("one to three offsets, such as 64 or [0,16]");
    std::fill(Field->begin() + Value.count(',') + Value.count('x') + 1, Field->end(), 0);
    return Error::success();
  }

  Error place(ir::Location &Field) const {
    auto [File, Line] = Value.rsplit(':');
    if (File.empty() || Line.getAsInteger(10, Field.Line) || Field.Line == 0)
      return invalid("a file and a line, such as kernel.cu:14");
    return set(Field.File, File);
  }

  Error checks() {
    SmallVector<StringRef> Names;
    Value.split(Names, ',');
    Check.Rules.Sought = 0;
    for (StringRef Name : Names) {
      ir::KindSet Kinds = ir::kindsOf(Name.trim());
      if (Kinds == 0)
        return invalid("one or more of " + join(checkNames(), ", "));
      Check.Rules.Sought |= Kinds;
    }
    return Error::success();
  }

  Error alias() {
    std::vector<std::string> Names;
    for (StringRef Name : split(Value, ','))
      Names.push_back(Name.trim().str());
    if (Names.size() < 2 || is_contained(Names, ""))
      return invalid("two or more parameters, such as in,out");
    Check.Aliases.push_back(std::move(Names));
    return Error::success();
  }

  /// The first folder that has a header wins, so this list's go before those of earlier lists.
  Error searchPath() {
    std::vector<std::string> &List = Check.Compile.PreprocessorFlags;
    List.insert(List.begin() + SearchWords, {spelling().str(), path()});
    SearchWords += 2;
    return Error::success();
  }

  const FlagList &Flags;
  Options &Run;
  CheckOptions &Check;
  std::vector<ir::Diagnostic> &Warnings;
  /// The list has a sweep, whose names its sizes may use.
  bool Sweeps;
  const Arg *Flag = nullptr;
  StringRef Value;
  ptrdiff_t SearchWords = 0;
};

} // namespace

Error applyFlags(const FlagList &Flags, Options &Into, std::vector<ir::Diagnostic> &Warnings) {
  FlagTable Table;
  auto Words = to_vector(map_range(Flags.Words, [](const std::string &W) { return W.c_str(); }));
  unsigned MissingIndex = 0, MissingCount = 0;
  InputArgList Parsed = Table.ParseArgs(Words, MissingIndex, MissingCount);
  if (MissingCount != 0)
    return failure("'{0}' needs a value", Words[MissingIndex]);
  Applier Apply(Flags, Into, Warnings, Parsed.hasArg(OPT_Sweep));
  for (const Arg *Flag : Parsed) {
    if (Flag->getOption().matches(OPT_UNKNOWN)) {
      std::string Nearest;
      if (Table.findNearest(Flag->getSpelling(), Nearest) <= 2)
        return failure("unknown flag '{0}'; did you mean '{1}'?", Flag->getSpelling(), Nearest);
      return failure("unknown flag '{0}'; see 'gpurace --help'", Flag->getSpelling());
    }
    if (Error Failed = Apply.apply(*Flag))
      return Failed;
  }
  if (Flags.From == FlagList::Source::CommandLine) {
    Into.Check.KeepsResults =
        Parsed.hasArg(OPT_Database, OPT_CacheDir) && !Parsed.hasArg(OPT_NoCache);
    // A result that is kept has to serve every format.
    Into.Check.Pictures = Into.Check.KeepsResults || Into.Style == Format::Html;
  }
  return Error::success();
}

std::optional<ir::Dim3> parseSize(StringRef Text, StringRef Zero) {
  if (Text.consume_front("[") && !Text.consume_back("]"))
    return std::nullopt;
  ir::Dim3 Size = {1, 1, 1};
  unsigned Axis = 0;
  for (StringRef Part : split(Text, Text.contains(',') ? ',' : 'x')) {
    int32_t Extent = 0;
    if (Axis == Size.size() || ((Zero.empty() || Part.trim() != Zero) &&
                                (Part.trim().getAsInteger(10, Extent) || Extent < 1)))
      return std::nullopt;
    Size[Axis++] = Extent;
  }
  return Axis == 0 ? std::nullopt : std::optional(Size);
}

bool isStandard(StringRef Name) { return Regex("^(c|gnu)\\+\\+(11|14|17|20|23)$").match(Name); }

std::vector<FlagHelp> flagHelp() {
  std::vector<FlagHelp> Rows;
  auto OrEmpty = [](const char *Text) { return Text ? Text : ""; };
  for (FlagId Section : {OPT_AnalysisGroup, OPT_CompileGroup, OPT_PyTorchGroup, OPT_OutputGroup,
                         OPT_ProjectGroup, OPT_RepairGroup})
    for (const OptTable::Info &Flag : FlagInfos)
      if (Flag.GroupID == Section && Flag.HelpText) {
        Rows.push_back({FlagInfos[Section - 1].HelpText, Flag.getPrefixedName(OptionStrTable),
                        OrEmpty(Flag.MetaVar), Flag.HelpText, OrEmpty(Flag.Values)});
        if (Flag.ID == OPT_Checks) {
          Rows.back().Text += ": " + join(checkNames(), ", ");
          Rows.back().Values = join(checkNames(), ",");
        }
      }
  return Rows;
}

} // namespace gpurace
