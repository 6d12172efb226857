// A limit on some search, and a record of those that were reached. Budgets.h has the table.
#pragma once

#include "llvm/ADT/SetVector.h"

#include <cstdint>

namespace gpurace {

struct Budget {
  uint64_t Value;
  /// What is counted, in a user's words. It completes "the limit of 8".
  const char *Of;

  constexpr operator uint64_t() const { return Value; }
};

class BudgetLog {
public:
  /// Whether `Needed` is above the budget, which is then on record. Ask only where going on would
  /// do some good, since the record ends up in a note for the user.
  template <typename Count> bool exceeds(Count Needed, const Budget &Limit) {
    const bool Over = Needed > static_cast<Count>(Limit.Value);
    if (Over)
      note(Limit);
    return Over;
  }
  void note(const Budget &Limit) { Reached.insert(&Limit); }
  llvm::SmallVector<const Budget *, 0> take() { return Reached.takeVector(); }

private:
  llvm::SetVector<const Budget *> Reached;
};

} // namespace gpurace
