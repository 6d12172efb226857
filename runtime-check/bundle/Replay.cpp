#include "runtime-check/bundle/Replay.h"

#include "runtime-check/bundle/Fields.h"

namespace gpurace::runtime {
namespace stored {

static void fields(Replay &X, auto Field) {
  Field("path", X.Path);
  Field("error", X.Failure);
  Field("launches", X.Launches);
  Field("sightings", X.Sightings);
  Field("saw", X.Saw);
  Field("readVaries", X.ReadVaries);
  Field("outputsVary", X.OutputsVary);
  Field("matchesCpu", X.MatchesCpu);
  Field("gap", X.Gap);
}
static void fields(ReplayReport &X, auto Field) {
  Field("device", X.Device);
  Field("unavailable", X.Unavailable);
  Field("bundles", X.Bundles);
}

} // namespace stored

constexpr int64_t ReportVersion = 1;

std::vector<std::string> Replay::harm() const {
  std::vector<std::string> Clauses;
  if (ReadVaries)
    Clauses.emplace_back("the read saw different values from one launch to the next");
  if (OutputsVary)
    Clauses.emplace_back("the outputs differed between launches");
  return Clauses;
}

std::string writeReport(const ReplayReport &Written) {
  return stored::write(Written, ReportVersion);
}

llvm::Expected<ReplayReport> readReport(llvm::StringRef Text) {
  return stored::read<ReplayReport>(Text, ReportVersion);
}

} // namespace gpurace::runtime
