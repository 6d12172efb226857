// What a run has seen so far.
#pragma once

#include "runtime-check/Run.h"
#include "runtime-check/detect/Grid.h"

#include "llvm/ADT/DenseMap.h"

namespace gpurace::runtime {

/// One side of a race or a divergence.
struct Party {
  ir::SiteId Site;
  ir::Action Does;
  Agent Who;
};

class Log {
public:
  Log(const Grid &Threads, const RunOptions &Options) : Threads(Threads), Options(Options) {}

  /// Keeps one observation for each kind and pair of sites: the first with the most of the
  /// witness's threads. Returns it for the caller to complete, or null if an earlier one stays.
  Observation *add(ir::FindingKind Kind, const Party &First, const Party &Second);
  bool sawTarget() const { return SawTarget; }
  /// Those between the witness's threads come first.
  std::vector<Observation> observations() const;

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
  bool SawTarget = false;
};

} // namespace gpurace::runtime
