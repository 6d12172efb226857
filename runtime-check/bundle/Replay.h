// What `gpurace-run` saw. It prints this, and `--confirm=gpu` reads it.
#pragma once

#include "llvm/Support/Error.h"

#include <vector>

namespace gpurace::runtime {

struct Replay {
  std::string Path;
  /// Why the bundle could not run. The rest then says what was seen until then.
  std::optional<std::string> Failure;
  /// The launches made, and those that showed the defect.
  uint32_t Launches = 0, Sightings = 0;
  /// The first sighting, as a sentence.
  std::optional<std::string> Saw;
  /// Between launches: what the racing read saw, and what the kernel left in memory.
  bool ReadVaries = false, OutputsVary = false;
  /// Where the bundle has the outputs of a run on the CPU.
  std::optional<bool> MatchesCpu;
  /// Why the trace is not the whole launch.
  std::optional<std::string> Gap;

  /// The harm that the launches showed, as clauses.
  std::vector<std::string> harm() const;
};

struct ReplayReport {
  std::string Device;
  /// Why nothing could run: there is no driver, or no card.
  std::optional<std::string> Unavailable;
  std::vector<Replay> Bundles;
};

std::string writeReport(const ReplayReport &Written);
llvm::Expected<ReplayReport> readReport(llvm::StringRef Text);

} // namespace gpurace::runtime
