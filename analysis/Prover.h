// Asks of a lowered kernel whether two threads can collide.
#pragma once

#include "analysis/Conditions.h"
#include "analysis/Order.h"

namespace gpurace::analysis {

class Prover {
public:
  Prover(const ir::Kernel &K, solver::Solver &Solver, const ir::Settings &Rules);

  /// Whether the host code can never make this launch.
  bool launchIsImpossible();
  /// Stated facts that cannot all hold. A proof under them would say nothing.
  std::vector<ir::SiteId> contradiction();
  std::set<ir::SiteId> unsafeCollectives() { return Ordering.collectives().unsafe(); }
  void prove(Listener &Told);

  /// Whether two threads can make accesses at these sites.
  bool bothReachable(ir::SiteId A, ir::SiteId B);
  /// Whether the kernel can write past the first half of an array.
  bool fillsMost(const ir::Object &Array, ir::Int Bytes);
  /// Whether a step can be reached.
  bool reachable(const ir::Step &At);
  llvm::ArrayRef<Proviso> conditions() const { return Excuses.needed(); }
  std::set<ir::Assumption> assumptions() const;
  Questions &questions() { return Ask; }

private:
  void checkPair(const ir::Access &A, const ir::Access &B, bool AcrossBlocks, Listener &Told);
  void checkPairs(bool AcrossBlocks, Listener &Told);
  void check(const ir::Access &A, const ir::Access &B, Relation Placed, Listener &Told);
  void classify(Candidate &Race);
  ir::Expr overlap(const Moment &A, const Moment &B);
  const Actor &second(Relation Placed) const;

  const ir::Kernel &K;
  ir::Settings Rules;
  Questions Ask;
  Order Ordering;
  Conditions Excuses;
  /// The first thread again, in other iterations.
  const Actor Again;
  std::array<ir::Expr, 3> Distinct;
  std::map<ir::Int, ir::Expr> Slacks;
};

} // namespace gpurace::analysis
