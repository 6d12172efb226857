// Watches a run for the faults of single threads: accesses out of bounds, offsets that overflow,
// and values from shared memory that nothing has written.
#pragma once

#include "runtime-check/cpu/Threads.h"
#include "runtime-check/detect/Log.h"

namespace gpurace::runtime {

/// As `computeInteger`, with the doubts `Wrapped` and `Large`.
Datum computeOffset(const Bytecode &S, Datum A, Datum B);
/// A value's doubts, once it has been read as a signed number of this width.
inline uint32_t doubtsAsSigned(Datum Value, unsigned Width) {
  const bool Wraps = Value.Doubts & Large && Width == 32 && Value.Bits >> 31;
  return (Value.Doubts & ~Large) | (Wraps ? Wrapped : 0U);
}

class Faults {
public:
  Faults(const ir::Witness &Inputs, const RunOptions &Options, Log &Seen)
      : Inputs(Inputs), Options(Options), Seen(Seen) {}

  bool seeks(ir::FindingKind Kind) const { return Options.Rules.seeks(Kind); }
  /// Each of these two says whether the access has that fault.
  bool overflows(const Thread &T, Datum Pointer, bool Writes);
  bool leaves(const Thread &T, const Region &Of, int64_t Offset, uint64_t Size, bool Writes);
  /// The doubt for a value from bytes that have none. Only the site that is looked for raises one.
  uint32_t readUnwritten(const Thread &T, const Region &Of, int64_t Offset, unsigned Size);
  /// Such a value has reached an output, an address or a branch.
  void useUnwritten(const Thread &T);

  /// The instruction that touches memory now.
  ir::SiteId Site = 0;

private:
  struct Read {
    Party By;
    const Region *Of;
    int64_t Offset;
    unsigned Size;
  };

  void report(ir::FindingKind Kind, const Read &Made);

  const ir::Witness &Inputs;
  const RunOptions &Options;
  Log &Seen;
  /// Each thread's latest such read, and the latest of all, for a value that changes hands.
  llvm::DenseMap<Agent, Read> Unwritten;
  std::optional<Read> Latest;
};

} // namespace gpurace::runtime
