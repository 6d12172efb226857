// The results of one run, as plain data. Each output format is made from this and the source text.
#pragma once

#include "ir/Finding.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <map>

namespace gpurace::report {

/// Replaces `Length` bytes at `Where`.
struct Edit {
  ir::Location Where;
  unsigned Length = 0;
  std::string Text;
  bool operator==(const Edit &) const = default;
};

/// A change that removed a finding, and added none, when the kernel was checked again.
struct Repair {
  ir::Location Where;
  /// In the imperative, such as "Add '__syncthreads();'".
  std::string Title;
  /// As a note at `Where`.
  std::string Message;
  std::vector<Edit> Edits;
};

/// An access or a sync of one of a finding's two threads.
struct TraceEntry {
  ir::Location Where;
  ir::Action Does = ir::Action::Read;
  std::string Cell;
  /// It is the finding's own access or barrier.
  bool Collides = false;
};

/// A thread touches a cell at one of a finding's two sites. Each is an index.
struct Touch {
  unsigned Thread = 0, Cell = 0, Site = 0;
};

/// What a run of the witness did around a finding.
struct Picture {
  std::array<std::vector<TraceEntry>, 2> Steps;
  /// The neighbours of the two threads and of the cell, by name.
  std::vector<std::string> Threads, Cells;
  std::vector<Touch> Touches;
};

/// What the later stages add to a finding.
struct FindingDetails {
  /// The card that confirmed it, if one did.
  std::string Device;
  /// The files that replay it on a GPU, by name, where they were asked for.
  std::map<std::string, std::string> Bundle;
  std::vector<Repair> Repairs;
  /// Only for a format that draws it.
  Picture Drawn;
  /// Stays the same when the code moves.
  std::string Fingerprint;
  /// The reason that an `ignore` comment gives.
  std::optional<std::string> Suppression;
  bool InBaseline = false;
};

/// It has no field of its own, so that each base can be serialised by a structured binding.
struct Finding : ir::Finding, FindingDetails {
  /// Neither suppressed nor recorded in the baseline.
  bool isActive() const { return !Suppression && !InBaseline; }
  bool isRace() const { return ir::isRace(Kind); }
  bool isDivergence() const { return ir::info(Kind).Check == "divergence"; }
  ir::Location where(unsigned Site = 0) const { return ir::userLocation(Sites[Site].Frames); }
  ir::Location lastWhere() const { return where(Sites.size() - 1); }
  /// The lines of the first and the last site, sorted.
  std::array<ir::Location, 2> lines() const;
};

struct Size {
  ir::SizeOrigin Origin = ir::SizeOrigin::Open;
  /// Such as `96`, `[16,16]` or `(n + 127) / 128`. Empty when open.
  std::string Text;
};

/// The verdict on one instantiation under one launch.
struct Kernel {
  std::string Name;
  std::string Symbol;
  ir::Location Where;
  ir::Verdict Outcome = ir::Verdict::Unknown;
  std::optional<std::string> Skipped;
  Size Block, Grid;
  ir::Target Machine = ir::Nvptx;
  ir::Stack LaunchSite;
  bool IsLaunchCertain = false;
  /// The values of a sweep, such as `BM=32 BK=8`.
  std::string Variant;
  std::vector<Finding> Findings;
  std::vector<ir::Condition> Conditions;
  std::vector<ir::Note> Obstacles;
  std::vector<std::string> Limits;
  std::vector<ir::Assumption> Assumptions;
  std::vector<std::string> Unchecked;
  /// What the checks that ran looked for.
  ir::KindSet Sought = ir::kindsOf("default");
  /// With obstacles: a hash of its code, with its callees, launch and analysis flags.
  std::string Code;
  /// `Code` covers the kernel's body. It cannot where an error kept that from being compiled.
  bool IsCompiled = false;
  /// The seconds that its check was given, and whether it ran out of them or died.
  double Timeout = 0;
  bool WasInterrupted = false;
  /// Its check has not ended. No comment or baseline accepts such a kernel.
  bool IsPending = false;
  /// Its witnesses were run.
  bool IsConfirming = true;
  /// As in `frontend::KernelInfo`.
  std::vector<ir::Location> LiveComments;
  /// The baseline records that it was undecided or conditional.
  bool InBaseline = false;
  /// The reason that an `ignore(unknown)` comment gives.
  std::optional<std::string> Suppression;

  /// Without its template arguments.
  llvm::StringRef baseName() const;
  /// The verdict without what comments suppress or the baseline records.
  ir::Verdict activeOutcome() const;
  /// Comments silence all that would fail a run.
  bool isSuppressed() const;
};

/// CPU seconds by phase, and queries by the solver tier that settled them.
struct Costs {
  std::map<std::string, double> Seconds;
  std::map<std::string, unsigned> Queries;
  Costs &operator+=(const Costs &Other);
};

struct File {
  std::string Path;
  /// It could not be read or compiled, and a diagnostic says why. Some kernels may have verdicts.
  bool Failed = false;
  /// A process died on the way, so another run may do better.
  bool Interrupted = false;
  /// The run stopped before its check had ended, so it may have more kernels than are listed.
  bool Unfinished = false;
  bool FromCache = false;
  std::vector<Kernel> Kernels;
  std::vector<ir::Note> Uninstantiated;
  std::vector<ir::Diagnostic> Diagnostics;
  std::vector<std::string> Dependencies;
  /// Paths at which the preprocessor looked for a user's file and found none.
  std::vector<std::string> LookedFor;
  /// What `--dump-ir` prints.
  std::string Dump;
  Costs Spent;

  bool hasVerdict() const;
  /// Takes in the results of more work on the same file.
  void append(File Part);
};

/// What became of something that the baseline records.
struct OldFinding {
  enum class Fate { StillThere, Fixed, Undecided, AssumedAway };
  Fate Now = Fate::StillThere;
  std::string Kind, Kernel, File;
  std::vector<std::string> Lines;
};

struct Report {
  std::vector<File> Files;
  std::vector<OldFinding> Baseline;
  /// From a compilation database, where a file with no kernel is only counted.
  bool IsProject = false;
  /// What stopped the run before all verdicts were out, such as `Ctrl-C`. Empty if nothing did.
  std::string StoppedBy;
  /// By the clock.
  double Seconds = 0;
  /// What was not spent on any one file.
  Costs Spent;
};

/// The findings between one pair of source lines, over all calls, instantiations and launches.
/// Those that one kernel has on different objects are kept apart.
struct FindingGroup {
  /// The gravest of them, and its kernel.
  const Finding *Shown;
  const Kernel *In;
  std::vector<const Kernel *> Others;
};

/// In the order of the source. Silenced findings are grouped apart from active ones.
std::vector<FindingGroup> groupFindings(const Report &Run);

/// Every kernel with a verdict, in order.
std::vector<const Kernel *> judgedKernels(const Report &Run);

void forEachLocation(File &Result, llvm::function_ref<void(ir::Location &)> Visit);

} // namespace gpurace::report
