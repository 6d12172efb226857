// Places in the user's source.
#pragma once

#include <compare>
#include <string>
#include <vector>

namespace gpurace::ir {

/// Lines and columns count from 1; a column counts bytes. Line 0 means that the place is unknown.
struct Location {
  std::string File;
  unsigned Line = 0;
  unsigned Column = 0;
  auto operator<=>(const Location &) const = default;
};

struct Frame {
  Location Where;
  std::string Function;
  /// In a system or toolkit header, which a report looks past.
  bool InLibrary = false;
  auto operator<=>(const Frame &) const = default;
};

/// Runs from an operation out through the calls that led to it.
using Stack = std::vector<Frame>;

/// Where a report shows an operation: its innermost frame in the user's own code.
Location userLocation(const Stack &Frames);

/// Names one instruction of a normalised kernel, to the prover and to a run alike.
using SiteId = unsigned;

} // namespace gpurace::ir
