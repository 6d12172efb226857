// How long the search goes on in a kernel that can no longer be verified. Findings that the user
// has accepted cost none of it.
#pragma once

#include "llvm/ADT/DenseMap.h"

namespace gpurace {

/// `Now` is the work done so far. Objects are numbered as in `FindingKey`.
class SearchBudget {
public:
  bool isStarted() const { return Limit != 0; }

  void start(uint64_t Now) {
    if (!isStarted())
      Limit = 2 * Now + MoreWork;
  }

  void refund(uint64_t Work) {
    Limit += isStarted() ? Work : 0;
    RacyLimit += RacyLimit != 0 ? Work : 0;
  }

  void addDefect(unsigned Object, uint64_t Now) {
    if (RacyLimit == 0) {
      RacyLimit = 2 * Now + MoreWork / 4;
      Limit = 2 * Now + MoreWork;
    }
    Objects[Object].IsRacy = true;
  }

  void addUnconfirmed(unsigned Object) { ++Objects[Object].Unconfirmed; }

  /// An object with many findings stops early, and so leaves work for the others.
  bool allows(unsigned Object, uint64_t Now) const {
    const Count Found = Objects.lookup(Object);
    return !isStarted() || (Found.Unconfirmed < (RacyLimit != 0 ? MaxEchoes : MaxUnconfirmed) &&
                            Now < (Found.IsRacy ? RacyLimit : Limit));
  }

private:
  /// A few seconds.
  static constexpr uint64_t MoreWork = 16'000'000;
  /// For one object, without and with a defect in the kernel.
  static constexpr unsigned MaxUnconfirmed = 12, MaxEchoes = 3;

  struct Count {
    unsigned Unconfirmed = 0;
    bool IsRacy = false;
  };

  llvm::DenseMap<unsigned, Count> Objects;
  uint64_t Limit = 0, RacyLimit = 0;
};

} // namespace gpurace
