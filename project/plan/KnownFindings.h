// The findings that a user has accepted, as a kernel's check needs to know them.
#pragma once

#include "ir/Finding.h"

namespace gpurace {

/// A finding, a condition, or a kernel that was not checked in full.
struct BaselineEntry {
  /// A finding's kind, `unknown` or `conditional`.
  std::string Kind;
  /// With its template arguments, except in an entry of version 1.
  std::string Kernel;
  std::string Variant, Object;
  /// For each of a finding's places, its statement and then the calls that lead to it. Sorted.
  /// A divergent barrier has the conditions around each of them too.
  std::vector<std::vector<std::string>> Sites;
  /// The source line of each of a finding's sites, or the conditions.
  std::vector<std::string> Lines;
  ir::Severity Level = ir::Severity::Warning;
  unsigned Barriers = 0;
  /// For `unknown`: a hash of the code, and the time limit if the check did not end within it.
  std::string Code;
  double Timeout = 0;
  /// The real path of the kernel's file. Paths are stored from the baseline's folder.
  std::string File;
  /// The inputs whose check found it.
  std::vector<std::string> FoundIn;
  /// Where the kernel's code differs between architectures: those for which it was found.
  std::vector<std::string> Architectures;
  /// The inputs and architectures that had the kernel and not this finding. There it is new.
  std::vector<std::string> AbsentIn, AbsentFor;
  /// `--instantiate` asked for the kernel.
  bool IsRequested = false;
  /// The assumptions that the user had added.
  std::vector<std::string> Assumed;
  /// Version 1 did not say which inputs found an entry in a header, so rewriting one input cannot
  /// drop it. `ReplacedIn` lists the inputs recorded anew since, for which it no longer counts.
  bool IsVersion1 = false;
  std::vector<std::string> ReplacedIn;

  auto operator<=>(const BaselineEntry &) const = default;
};

struct KnownFindings {
  /// The entries of the baseline that the job may meet.
  std::vector<BaselineEntry> Entries;
  /// A baseline is being written, and will hold whatever is found.
  bool AcceptsAll = false;
};

} // namespace gpurace
