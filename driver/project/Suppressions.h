// Comments of the form `// gpurace: ignore(KIND): reason`.
#pragma once

#include "report/Report.h"
#include "report/Sources.h"

namespace gpurace::driver {

struct IgnoreComment {
  ir::Location Where;
  /// The line that it covers: its own, or the next with code where it stands alone.
  unsigned Line = 0;
  std::vector<std::string> Kinds;
  std::string Reason;
  /// Why it is not obeyed. Empty when it is.
  std::string Mistake;
};

std::vector<IgnoreComment> ignoreComments(const std::string &File, report::Sources &Text);

/// Marks what the comments silence.
void applySuppressions(report::Report &Run, report::Sources &Text);

/// Warns of each malformed comment. Where `IsWhole` says that no flag left a kernel or a kind of
/// finding out, it also warns of each that silences nothing.
void warnOfComments(report::Report &Run, report::Sources &Text, bool IsWhole);

} // namespace gpurace::driver
