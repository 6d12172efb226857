// The table of FindingKinds.def as types and constants.
#pragma once

#include <cstdint>
#include <string_view>

namespace gpurace::ir {

enum class FindingKind {
#define KIND(Id, ...) Id,
#include "ir/FindingKinds.def"
};

/// `Possible` is a candidate for an error that no run reproduced.
enum class Severity { Error, Possible, Warning };

struct KindInfo {
  FindingKind Kind;
  std::string_view Spelling;
  Severity Level;
  std::string_view Check;
  bool ByDefault;
  std::string_view Title;
};

constexpr KindInfo FindingKinds[] = {
#define KIND(Id, Spelling, Level, Check, ByDefault, Title)                                         \
  {FindingKind::Id, Spelling, Severity::Level, #Check, ByDefault, Title},
#include "ir/FindingKinds.def" // NOLINT(readability-duplicate-include)
};

constexpr const KindInfo &info(FindingKind Kind) { return FindingKinds[static_cast<int>(Kind)]; }
constexpr bool isError(FindingKind Kind) { return info(Kind).Level == Severity::Error; }
/// A finding of any other check has no pair of accesses, and may have only one site.
constexpr bool isRace(FindingKind Kind) { return info(Kind).Check == "race"; }

/// It is about a sync at which threads may wait for ever, and is told apart by that sync alone.
constexpr bool hangs(FindingKind Kind) {
  return Kind == FindingKind::BarrierDivergence || Kind == FindingKind::Deadlock;
}

/// Some kinds, a bit for each.
using KindSet = uint32_t;

constexpr KindSet setOf(FindingKind Kind) { return KindSet{1} << static_cast<int>(Kind); }

/// The kinds that a check looks for. Also takes `default` and `all`. Empty for any other name.
constexpr KindSet kindsOf(std::string_view Check) {
  KindSet Kinds = 0;
  for (const KindInfo &Each : FindingKinds)
    if (Check == Each.Check || Check == "all" || (Check == "default" && Each.ByDefault))
      Kinds |= setOf(Each.Kind);
  return Kinds;
}

} // namespace gpurace::ir
