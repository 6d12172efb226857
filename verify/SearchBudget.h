// How long the search goes on in a kernel that can no longer be verified. Findings that the user
// has accepted cost none of it.
#pragma once

#include "support/Budgets.h"

#include "llvm/ADT/DenseMap.h"

namespace gpurace {

/// `Now` is the work done so far. Objects are numbered as in `FindingKey`.
class SearchBudget {
public:
  bool isStarted() const { return Limit != 0; }

  void start(uint64_t Now) {
    if (!isStarted())
      Limit = 2 * Now + budget::WorkAfterFinding;
  }

  void refund(uint64_t Work) {
    Limit += isStarted() ? Work : 0;
    RacyLimit += RacyLimit != 0 ? Work : 0;
  }

  void addDefect(unsigned Object, uint64_t Now) {
    if (RacyLimit == 0) {
      RacyLimit = 2 * Now + budget::WorkAfterFinding / 4;
      Limit = 2 * Now + budget::WorkAfterFinding;
    }
    Objects[Object].IsRacy = true;
  }

  void addUnconfirmed(unsigned Object) { ++Objects[Object].Unconfirmed; }

  /// The limit that ends the search on this object, or null. One with many findings stops early,
  /// and so leaves work for the others.
  const Budget *reached(unsigned Object, uint64_t Now) const {
    const Count Found = Objects.lookup(Object);
    const Budget &Unconfirmed =
        RacyLimit != 0 ? budget::UnconfirmedBesideDefect : budget::UnconfirmedOnObject;
    if (!isStarted())
      return nullptr;
    if (Found.Unconfirmed >= Unconfirmed)
      return &Unconfirmed;
    return Now < (Found.IsRacy ? RacyLimit : Limit) ? nullptr : &budget::WorkAfterFinding;
  }

private:
  struct Count {
    unsigned Unconfirmed = 0;
    bool IsRacy = false;
  };

  llvm::DenseMap<unsigned, Count> Objects;
  uint64_t Limit = 0, RacyLimit = 0;
};

} // namespace gpurace
