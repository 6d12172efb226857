// The rule for cells that say whose turn it is, as in a ticket lock or a sum that is split up:
//
//     while (read(turn) != blockIdx.x) {}   ...   write(turn, blockIdx.x + 1);
//
// A cell is one when each write follows a read of some value n and stores n + 1, and no two writes
// follow the same n. The cell then counts up, and each writer has acquired from the one before. So
// a thread that reads m comes after every writer whose n was less than m.
#pragma once

#include "analysis/happens-before/ReleaseAcquire.h"

namespace gpurace::analysis {

class Turns : public ReadsFromRule {
public:
  using ReadsFromRule::ReadsFromRule;

private:
  bool isAbout(const ir::Access &Cell) override;
  ir::Expr observes(PathSearch &From, const Observation &Seen) override;
  ir::Expr turnOf(const Event &Write, ir::Expr *Fenced = nullptr);

  std::map<const ir::Access *, bool> Known;
};

} // namespace gpurace::analysis
