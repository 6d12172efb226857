// Comments of the form `// gpurace: ignore(KIND): reason`.
#pragma once

#include "report/Report.h"
#include "report/Sources.h"

#include <set>

namespace gpurace {

struct IgnoreComment {
  ir::Location Where;
  /// The line that it covers: its own, or the next with code where it stands alone.
  unsigned Line = 0;
  std::vector<std::string> Kinds;
  std::string Reason;
  /// Why it is not obeyed. Empty when it is.
  std::string Mistake;
  /// An `#else` or `#endif` lies between it and its line, so a build may skip only the comment.
  bool MayBeDead = false;
};

std::vector<IgnoreComment> ignoreComments(const std::string &File, report::Sources &Text);

/// Finds the comments for findings, and keeps track of those that it has used. `Live` is a kernel's
/// `LiveComments`.
class Silencer {
public:
  explicit Silencer(report::Sources &Text) : Text(Text) {}

  std::optional<std::string> reasonFor(const ir::Finding &F, llvm::ArrayRef<ir::Location> Live);
  void silence(report::Report &Run);
  void warn(report::File &Result, bool IsWhole);

private:
  void silence(report::Kernel &K);
  const std::vector<IgnoreComment> &commentsIn(const std::string &File);
  std::optional<std::string> reasonAt(const ir::Location &Where,
                                      llvm::ArrayRef<llvm::StringRef> Kinds,
                                      llvm::ArrayRef<ir::Location> Live);

  report::Sources &Text;
  std::map<std::string, std::vector<IgnoreComment>> ByFile;
  std::set<ir::Location> Used;
};

/// Whether the kernel's checks would have come upon a `Kind`, as a comment or a baseline names it.
/// Never for a kind that only a later release knows.
bool looksFor(const report::Kernel &K, llvm::StringRef Kind);

/// Warns of each malformed comment. Where `IsWhole` says that no flag left a kernel or a kind of
/// finding out, it also warns of each that silences nothing.
void warnOfComments(report::Report &Run, report::Sources &Text, bool IsWhole);

} // namespace gpurace
