// The host's side is compiled from a text without the bodies of kernels and device functions, and
// without their lines. An edit to such a body then leaves that text, and its cached code, alone.
#pragma once

#include <string>
#include <vector>

namespace gpurace::frontend {

/// Which lines are gone.
class RemovedLines {
public:
  void add(unsigned Line, unsigned Count) { Gaps.emplace_back(Line, Count); }
  /// From a line of the shorter text to that of the whole.
  unsigned restore(unsigned Line) const;

private:
  /// So many lines are gone before that line of the shorter text.
  std::vector<std::pair<unsigned, unsigned>> Gaps;
};

/// A body stays where a macro could make it the host's, or a part of a type.
RemovedLines removeDeviceCode(std::string &Text);

} // namespace gpurace::frontend
