// What a run has seen so far.
#pragma once

#include "runtime-check/Run.h"
#include "runtime-check/detect/Grid.h"

#include "llvm/ADT/DenseMap.h"

namespace gpurace::runtime {

struct Party {
  ir::SiteId Site;
  ir::Action Does;
  Agent Who;
};

class Log {
public:
  Log(const Grid &Threads, const RunOptions &Options) : Threads(Threads), Options(Options) {}

  /// Null if the log already has as good an example of that kind at those sites.
  Observation *add(ir::FindingKind Kind, const Party &First, const Party &Second);
  void noteVisit(Agent Who, ir::SiteId Site) {
    if (!Options.StopAt)
      return;
    Reached[0] |= Who == Threads.favoured()[0] && Site == Options.StopAt->first;
    Reached[1] |= Who == Threads.favoured()[1] && Site == Options.StopAt->second;
  }
  bool sawTarget() const { return SawTarget; }
  void report(RunResult &Into) const;

private:
  struct Entry {
    Observation Seen;
    /// How many of its threads are the witness's.
    unsigned Favoured;
  };
  const Grid &Threads;
  const RunOptions &Options;
  std::vector<Entry> Entries;
  llvm::DenseMap<std::tuple<unsigned, ir::SiteId, ir::SiteId, unsigned>, unsigned> Index;
  std::array<bool, 2> Reached{};
  bool SawTarget = false;
};

} // namespace gpurace::runtime
