// Asks of a lowered kernel whether two threads can collide.
#pragma once

#include "analysis/Order.h"
#include "analysis/Preconditions.h"

namespace gpurace::analysis {

/// The proof needs the values of these stores.
struct ValuesNeeded {
  std::set<ir::SiteId> Stores;
};

class Prover {
public:
  Prover(const ir::Kernel &K, solver::Solver &Solver, const ir::Settings &Rules,
         const std::set<ir::SiteId> &Lowered);

  /// Whether the host code can never make this launch.
  bool launchIsImpossible();
  /// Stated facts that cannot all hold. A proof under them would say nothing.
  std::vector<ir::SiteId> contradiction();
  std::set<ir::SiteId> unsafeCollectives() { return Ordering.collectives().unsafe(); }
  void prove(CandidateSink &Sink);

  /// Whether two threads can make accesses at these sites.
  bool bothReachable(ir::SiteId A, ir::SiteId B);
  /// Whether the kernel can write past the first half of an array.
  bool fillsMost(const ir::Object &Array, ir::Int Bytes);
  /// Whether a step can be reached.
  bool reachable(const ir::Step &At);
  llvm::ArrayRef<Precondition> conditions() const { return Inferred.needed(); }
  std::set<ir::Assumption> assumptions() const;
  Queries &queries() { return Q; }

private:
  void checkPair(const ir::Access &A, const ir::Access &B, bool AcrossBlocks, CandidateSink &Sink);
  void checkPairs(bool AcrossBlocks, CandidateSink &Sink);
  void check(const ir::Access &A, const ir::Access &B, Relation Placed, CandidateSink &Sink);
  void classify(Candidate &Race);
  ir::Expr overlap(const Event &A, const Event &B);
  const SymbolicThread &second(Relation Placed) const;

  std::set<ir::SiteId> Lowered, Requested;
  const ir::Kernel &K;
  ir::Settings Rules;
  Queries Q;
  Order Ordering;
  Preconditions Inferred;
  /// The first thread again, in other iterations.
  const SymbolicThread Again;
  std::array<ir::Expr, 3> Distinct;
  std::map<ir::Int, ir::Expr> Slacks;
};

} // namespace gpurace::analysis
