// The rule for counters: `if (atomicAdd(done, 1) == gridDim.x - 1)`, and barriers made of one.
//
// A counter only grows, or only shrinks. If it can gain no more than N in all, a thread that sees a
// gain of N has observed every addition. The rule also shows that two additions get different
// results, which it hands to the queries as facts (AtomicResults.h).
#pragma once

#include "analysis/happens-before/ReleaseAcquire.h"

namespace gpurace::analysis {

class Counters : public ReadsFromRule {
public:
  Counters(Queries &Q, ReleaseAcquire &Atomics);

private:
  bool isAbout(const ir::Access &Read) override;
  ir::Expr observes(PathSearch &From, const Observation &Seen) override;

  /// Null when the cell of an access is no counter.
  const Counter *counterOf(const ir::Access &Cell);
  std::optional<Counter> analyse(const ir::Access &Cell, const Accesses &Writers);
  ir::Expr sawGain(const Event &Read, const Counter &Cell, ir::Expr Gain);
  ir::Expr unseenGain(const Event &At, const Counter &Cell, ir::Expr Gain);
  void findRounds(Counter &Cell);
  bool mayAssumeStart(const ir::Access &Addition, const Counter &Cell);

  /// By the object, size and alignment of the cell, and its writers.
  using Key = std::tuple<const ir::Object *, const ir::Node *, unsigned, Accesses>;
  std::map<Key, std::optional<Counter>> Known;
};

} // namespace gpurace::analysis
