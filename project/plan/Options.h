// What the user asked for, from the command line, a settings file or a file's header.
#pragma once

#include "frontend/clang/Compile.h"
#include "ir/Settings.h"
#include "project/plan/KnownFindings.h"
#include "solver/Options.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace gpurace {

struct GivenSize {
  /// 0 for an axis that is open.
  ir::Dim3 Axes{};
  ir::SizeOrigin Origin = ir::SizeOrigin::Flag;
  /// Where not empty, a sweep computes the axes from this.
  std::string Formula;
};

/// All that can change the result for one file. Each field is part of the cache's key.
struct CheckOptions {
  frontend::CompileOptions Compile;
  /// Those of the build, of which `Compile.Arch` is the first. Empty with no build, or with
  /// `--arch`.
  std::vector<std::string> Architectures;
  /// The build's command names no architecture, or `native`.
  bool GuessesArchitectures = false;
  std::optional<GivenSize> Block, Grid;
  /// `Grid` counts threads, and not blocks.
  bool GridIsGlobal = false;
  std::vector<std::string> KernelGlobs;
  /// Groups of pointer parameters that may overlap.
  std::vector<std::vector<std::string>> Aliases;
  ir::Settings Rules;
  ir::Confirmation Confirm = ir::Confirmation::Cpu;
  double Timeout = 30;
  std::vector<solver::Tier> DisabledTiers;
  bool DumpIr = false, DumpSmt = false;
  /// Record what a report needs to draw each finding.
  bool Pictures = false;
  /// The folder for bundles, or empty.
  std::string EmitRepro;
  bool KeepsResults = false;
  std::string Sweep, Where;
  std::string Via;
  KnownFindings Known;

  /// A flag leaves out some findings that a run looks for by default.
  bool skipsFindings() const {
    return Rules.OnlyIntraGroup || (ir::kindsOf("default") & ~Rules.Sought) != 0;
  }
};

enum class Format { Text, Json, Sarif, Html };

/// The mildest result that fails a run.
enum class FailOn { Defect, Possible, Unknown, Warning };

/// What the table of flags can be printed as.
enum class Manual { Help, Bash, Zsh, Fish, Page };

struct Options {
  CheckOptions Check;
  std::vector<std::string> Inputs;
  Format Style = Format::Text;
  std::string Output;
  FailOn Threshold = FailOn::Unknown;
  /// 0 for one process on each core.
  unsigned Jobs = 0;
  /// Seconds by the clock, for the whole run.
  std::optional<double> MaxTime;
  std::string Database, Baseline, WriteBaseline, ChangedSince;
  /// The CMake target whose commands count, or empty for all.
  std::string Target;
  /// The Python whose PyTorch to use. Empty for the one on the path.
  std::optional<std::string> Torch;
  /// How many edits to try on one file.
  std::optional<unsigned> Repairs;
  bool Fix = false;
  std::optional<ir::Location> ExplainBarrier;
  std::optional<Manual> Print;
  bool Verbose = false;
  bool CheckHeader = false;
  bool TimeReport = false;
  bool Version = false;
};

struct FlagList {
  enum class Source { Settings, Header, CommandLine };
  Source From = Source::CommandLine;
  std::vector<std::string> Words;
  /// Where relative paths start. Empty for the current folder.
  std::string Directory;
  /// Where the flags are written, for messages.
  ir::Location Where;
};

/// Lays `Flags` over `Into`, so the list that takes precedence comes last.
llvm::Error applyFlags(const FlagList &Flags, Options &Into, std::vector<ir::Diagnostic> &Warnings);

/// Reads `96`, `[16,16]`, `16,16` or `16x16`. With `Zero`, that word may stand for an axis of 0.
std::optional<ir::Dim3> parseSize(llvm::StringRef Text, llvm::StringRef Zero = "");

/// A language that `-std` takes.
bool isStandard(llvm::StringRef Name);

struct FlagHelp {
  /// `Spelling` ends in `=` where a value joins it. `Values` lists the choices, with commas.
  llvm::StringRef Section, Spelling, Placeholder;
  std::string Text, Values;
};

/// The flags that `--help` lists, in its order.
std::vector<FlagHelp> flagHelp();

} // namespace gpurace
