// All that a user has accepted: the baseline of each input, and `ignore` comments.
#pragma once

#include "project/baseline/Baseline.h"
#include "project/plan/Plan.h"

namespace gpurace {

class AcceptedFindings {
public:
  /// Reads `--baseline`, or else the one that each input's settings file names, and tells the jobs
  /// of it. Call it once, after planning.
  static llvm::Expected<AcceptedFindings> load(llvm::MutableArrayRef<Input> Inputs,
                                               const Options &Asked, report::Sources &Text);

  /// Marks what comments silence and baselines record. `Run` has a file for each input.
  void mark(llvm::ArrayRef<Input> Inputs, report::Report &Run, report::Sources &Text) const;

  /// Does `--write-baseline`, and marks what it records. Returns how many entries the file has.
  llvm::Expected<size_t> record(llvm::ArrayRef<Input> Inputs, const Options &Asked,
                                report::Report &Run, report::Sources &Text) const;

private:
  /// By real path.
  std::map<std::string, Baseline> Baselines;
  /// The baseline of each input that has one.
  std::map<std::string, std::string> PathFor;
  /// What the file of `--write-baseline` held.
  Baseline Replaced;
};

} // namespace gpurace
