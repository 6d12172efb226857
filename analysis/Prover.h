// Runs the checks on a lowered kernel, and answers the other questions that a verdict needs.
#pragma once

#include "analysis/checks/Check.h"

namespace gpurace::analysis {

class Prover {
public:
  Prover(const ir::Kernel &K, solver::Solver &Solver, const ir::Settings &Rules)
      : K(K), Rules(Rules), Q(K, Solver) {}

  /// Whether the host code can never make this launch.
  bool launchIsImpossible();
  /// Stated facts that cannot all hold. A proof under them would say nothing.
  std::vector<ir::SiteId> contradiction();
  /// Shuffles and votes that the kernel must be lowered again without following.
  std::set<ir::SiteId> unsafeCollectives();
  /// Runs the checks that the settings ask for. The lowering was asked for `StoredValues`.
  Proof prove(CandidateSink &Sink, const std::set<ir::SiteId> &StoredValues = {});

  /// Whether two threads can make accesses at these sites.
  bool bothReachable(ir::SiteId A, ir::SiteId B);
  /// Whether the kernel can write past the first half of an array.
  bool fillsMost(const ir::Object &Array, ir::Int Bytes);
  /// What the proofs so far rest on.
  std::set<ir::Assumption> assumptions() const;
  Queries &queries() { return Q; }

private:
  bool reachable(const ir::Step &At);

  const ir::Kernel &K;
  ir::Settings Rules;
  Queries Q;
  /// Made for the first proof.
  std::optional<HappensBefore> Order;
};

} // namespace gpurace::analysis
