// Finds the races and the split barriers in the trace of one launch.
#pragma once

#include "runtime-check/Run.h"
#include "runtime-check/bundle/Bundle.h"
#include "runtime-check/bundle/Trace.h"

#include "llvm/ADT/ArrayRef.h"

namespace gpurace::runtime {

struct Judgement {
  /// The defect that the bundle looks for. Its object is a parameter with the object's number.
  std::optional<Observation> Sighting;
  /// A hash of the values that the witness's reading thread saw.
  uint64_t ValuesRead = 0;
  /// A thread was stopped before it could do harm.
  bool Strayed = false;
};

/// `Addresses` has the start of each object's image on the device, and `IsWhole` says that the log
/// did not overflow.
Judgement judge(const Bundle &Launch, llvm::ArrayRef<uint64_t> Addresses,
                llvm::ArrayRef<trace::Event> Trace, bool IsWhole);

} // namespace gpurace::runtime
