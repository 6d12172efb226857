// Says which candidates are one finding: those of one kind, on one object, between the same two
// statements, reached through the same calls.
#pragma once

#include "analysis/Candidate.h"
#include "frontend/device/vocabulary/Sites.h"
#include "verify/KernelCheck.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/UniqueVector.h"

namespace gpurace {

struct FindingKey {
  /// Sorted. A divergent barrier has its own place twice, as the other is up to the run.
  std::pair<unsigned, unsigned> Places;
  /// 0 for a barrier.
  unsigned Object = 0;
  /// A warning about a race has the kind of that race.
  ir::FindingKind Kind = ir::FindingKind::BarrierDivergence;
  /// What the second thread of a race does, if that is no access.
  std::optional<ir::Action> Event;
  auto operator<=>(const FindingKey &) const = default;
};

class FindingKeys {
public:
  /// Without `User`, all the statements of a line count as one.
  FindingKeys(const llvm::Function &Kernel, const vocabulary::Sites &Ids, const ir::Kernel &Lowered,
              Triage *User)
      : Kernel(Kernel), Ids(Ids), Lowered(Lowered), User(User) {}

  FindingKey of(const analysis::Candidate &Found);
  FindingKey ofBarrier(ir::SiteId At, ir::FindingKind Kind = ir::FindingKind::BarrierDivergence);
  /// Those that a race between two sites can have. A site may make several accesses.
  llvm::SmallVector<FindingKey, 2> between(ir::SiteId A, ir::SiteId B);
  /// Besides racing with itself, the site may diverge, or outlive a peer block.
  bool hasOtherKeys(ir::SiteId At) const;
  /// Whether what a run saw is the finding with this key.
  bool matches(const FindingKey &Key, ir::FindingKind Kind, const std::array<ir::Site, 2> &Sites);
  /// A race with `a[i] += x` is one finding, which a run shows as either kind.
  bool hasBothKinds(const analysis::Candidate &Found);

  std::string objectName(const FindingKey &Key) const {
    return Key.Object ? Objects[Key.Object] : "";
  }
  unsigned barriersBetween(const analysis::Candidate &Found);

private:
  struct Traits {
    unsigned Object = 0;
    /// Both halves of an update have the place of its write, wherever the lines break.
    unsigned Place = 0;
    /// Its statement both reads and writes the cell.
    bool Updates = false;
    /// Its statement reads a cell of the object that it does not write.
    bool ReadsAnother = false;
  };

  unsigned placeOf(ir::SiteId At);
  /// The same for all lines of a statement.
  unsigned statementOf(ir::SiteId At);
  void indexAccesses();
  void indexStatements();
  Traits traitsOf(const ir::Access &A);
  /// Both kinds of race between the two statements are one fault, as no other read takes part.
  static bool isOneUpdate(const Traits &X, const Traits &Y);
  FindingKey of(const ir::Access &A, const ir::Access &B);

  const llvm::Function &Kernel;
  const vocabulary::Sites &Ids;
  const ir::Kernel &Lowered;
  Triage *User;
  llvm::UniqueVector<std::vector<ir::Location>> Places;
  llvm::UniqueVector<std::string> Objects;
  llvm::DenseMap<ir::SiteId, unsigned> PlaceOf, StatementOf;
  llvm::DenseMap<const ir::Access *, Traits> TraitsOf;
  llvm::DenseMap<ir::SiteId, llvm::SmallVector<const ir::Access *, 1>> BySite;
  /// The other half of each access that is part of an update.
  llvm::DenseMap<const ir::Access *, const ir::Access *> OtherHalf;
  /// The statements and objects with a read that is no such part.
  llvm::DenseSet<std::pair<unsigned, const ir::Object *>> PlainReads;
};

} // namespace gpurace
