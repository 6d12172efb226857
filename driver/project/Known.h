// The findings that a user has accepted, as a kernel's check needs to know them.
#pragma once

#include <string>

namespace gpurace::driver {

struct KnownFindings {
  /// The baseline that a settings file names, or empty.
  std::string Baseline;

  template <typename Archive> void serialize(Archive &Pass) { Pass(Baseline); }
};

} // namespace gpurace::driver
