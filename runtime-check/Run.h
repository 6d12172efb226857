// Runs a normalised kernel on the CPU, and says which faults that run shows.
// It shares nothing with the prover but the vocabulary, so that each checks the other.
#pragma once

#include "ir/Finding.h"
#include "ir/Settings.h"

#include <functional>

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace::runtime {

/// An access to shared or global memory, or a sync of any kind, which is `ReachesBarrier`.
struct Event {
  ir::ThreadId By;
  ir::SiteId Site = 0;
  ir::Action Does = ir::Action::Read;
  ir::ObjectRef Object;
  int64_t Offset = 0;
  unsigned Size = 0;
};

struct RunOptions {
  ir::Settings Rules;
  /// Instructions over all threads.
  uint64_t MaxSteps = 20'000'000;
  /// A larger grid runs only the witness's own blocks.
  unsigned MaxBlocks = 64;
  /// Where set, the run may stop once it has seen an error between these two sites.
  std::optional<std::pair<ir::SiteId, ir::SiteId>> StopAt;
  /// Skips the long loops that only move data, and so misses the races in them; see `Skips`.
  bool SkipsLoops = false;
  /// Where set, is called with each event as it happens.
  std::function<void(const Event &)> Watch;
};

/// Something that certainly happened in a legal execution: no address or branch on the way to it
/// rested on a value that the interpreter does not compute, or on a broken assumption.
struct Observation {
  /// `SameValueWrite` is two racing plain stores that were equal in this run.
  ir::FindingKind Kind = ir::FindingKind::ReadWriteRace;
  /// Ordered as in `ir::Finding`. `Frames` is left empty.
  std::array<ir::Site, 2> Sites;
  /// The bytes that the fault is on. For a race, those that both touch.
  ir::ObjectRef Object;
  int64_t Offset = 0;
  unsigned Size = 0;
  /// Plain accesses would not race here. One side is a non-coherent load after a write and a sync,
  /// or a row of a matrix that races with its own thread or with another row of its store.
  bool DespiteOrder = false;
  /// What a reader needs to be told, such as the arrivals and bytes that a phase lacks. May be
  /// empty.
  std::string Note;
};

struct RunResult {
  enum class End {
    Finished,
    /// Saw what `StopAt` asked for.
    Stopped,
    OutOfSteps,
    /// A failed `assert` or stated fact, a trap, or undefined behaviour: the inputs are not legal.
    IllegalInput,
    /// Threads wait for each other for ever.
    Deadlock,
    /// An unsupported operation, or a value that is not computed decided a branch or an address.
    CannotFollow,
  };
  End Ended = End::Finished;
  /// Unless finished: a sentence on why.
  std::string Reason;
  /// One for each kind and pair of sites, the witness's own threads first. Empty after
  /// `IllegalInput`.
  std::vector<Observation> Seen;
  uint64_t Steps = 0;
  bool SkippedLoops = false;
};

RunResult run(const llvm::Function &Kernel, const ir::Witness &Inputs, const RunOptions &Options);

} // namespace gpurace::runtime
