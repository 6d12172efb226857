// The findings that a project has accepted for now. They match by kernel and text, not by line.
#pragma once

#include "report/Report.h"
#include "report/Sources.h"

#include "llvm/Support/Error.h"

namespace gpurace::driver {

struct BaselineEntry {
  /// A finding's kind, `unknown` or `conditional`.
  std::string Kind;
  std::string Kernel;
  /// The two source lines of a finding, or a condition.
  std::vector<std::string> Lines;
  /// The real path of the kernel's file. It is stored from the baseline's folder.
  std::string File;
  /// The assumptions that the user had added.
  std::vector<std::string> Assumed;
  auto operator<=>(const BaselineEntry &) const = default;
};

using Baseline = std::vector<BaselineEntry>;

llvm::Expected<Baseline> loadBaseline(const std::string &Path);
llvm::Error saveBaseline(const std::string &Path, const Baseline &Entries);

// `IsWhole` says that no flag left a kernel or a kind of finding out of the run.

/// Today's findings, and those of `Old` that this run did not look for.
Baseline updatedBaseline(const Baseline &Old, report::Report &Run, report::Sources &Text,
                         bool IsWhole);

/// Marks what `Old` records, and says what became of each entry that this run looked for.
std::vector<report::OldFinding> applyBaseline(const Baseline &Old, report::Report &Run,
                                              report::Sources &Text, bool IsWhole);

/// A green run must not pass for a clean one where the baseline accepts an unfinished proof.
void noteAcceptedGaps(report::Report &Run);

} // namespace gpurace::driver
