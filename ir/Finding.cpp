#include "ir/Finding.h"

using llvm::StringRef;

namespace gpurace::ir {

StringRef name(Verdict V) {
  static constexpr StringRef Names[] = {"defect", "possible", "unknown", "conditional", "verified"};
  return Names[static_cast<unsigned>(V)];
}

StringRef name(FindingKind Kind) { return info(Kind).Spelling; }

StringRef name(Severity Level) {
  static constexpr StringRef Names[] = {"error", "possible", "warning"};
  return Names[static_cast<unsigned>(Level)];
}

StringRef name(Confirmation How) {
  static constexpr StringRef Names[] = {"no", "cpu", "gpu"};
  return Names[static_cast<unsigned>(How)];
}

StringRef name(Action Does) {
  static constexpr StringRef Names[] = {
      "read",    "write",    "atomic",   "reaches-barrier", "skips-barrier",
      "returns", "computes", "launches", "starts-block",    "leaves-block"};
  return Names[static_cast<unsigned>(Does)];
}

StringRef describe(Assumption Assumed) {
  static constexpr StringRef Texts[] = {
      "distinct pointers from the host do not overlap",
      "no signed overflow, division by zero or misaligned access, and a loop with an exit ends",
      "offsets and loop bounds that grow with a size, the grid or a counter fit the signed range",
      "an inner subscript that cannot be followed stays inside its dimension",
      "what the code and the flags state holds",
      "an axis that is neither set nor read has size 1",
      "flags, locks and ticket counters start at their initialiser or at zero",
      "warps run in lock-step (--warp-sync)",
      "a bodiless function with no pointer or reference parameter is pure (--gpuverify)",
      "the library orders the accesses of its own code, as it documents",
      "all work-groups have one size, and the global offset is 0 unless it is given or read",
      "mul24 and mad24 get 24 bits, a broadcast gets one id, and images fit 2^28 by 2^16 by 2^14",
      "a sub-group has a power of two, up to 64, of consecutive work-items"};
  return Texts[static_cast<unsigned>(Assumed)];
}

} // namespace gpurace::ir
