// The findings that a project has accepted for now. They match by kernel and text, not by line.
#pragma once

#include "project/baseline/BaselineFile.h"
#include "report/Report.h"
#include "report/Sources.h"

namespace gpurace {

/// An input that a baseline speaks for, with its result.
struct CheckedInput {
  std::string RealPath;
  report::File *Result = nullptr;
  /// No flag left a kernel or a kind of finding out.
  bool IsWhole = false;
  /// Candidates were run, so a defect can be told from a `possible` one.
  bool Confirms = false;
  /// Set where it was checked for this architecture alone, and not for those of its build.
  std::string OnlyArchitecture;
  /// Those of its build.
  std::vector<std::string> Architectures;
  /// The values of `--instantiate`.
  std::vector<std::string> Requested;
};

/// Marks what `Old` records, and says what became of each entry that this run looked for.
std::vector<report::OldFinding>
applyBaseline(const Baseline &Old, llvm::ArrayRef<CheckedInput> Inputs, report::Sources &Text);

/// Today's findings, and those of `Old` that this run did not look for. `IsProject` says that the
/// inputs are all that the project has.
Baseline updatedBaseline(const Baseline &Old, llvm::ArrayRef<CheckedInput> Inputs, bool IsProject,
                         report::Sources &Text);

} // namespace gpurace
