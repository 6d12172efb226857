// What a check found, as plain data. Each output format is made from this alone.
#pragma once

#include "ir/FindingKind.h"
#include "ir/Launch.h"
#include "ir/Witness.h"

#include "llvm/ADT/StringRef.h"

namespace gpurace::ir {

/// Worst first.
enum class Verdict { Defect, Possible, Unknown, Conditional, Verified };

enum class Confirmation { No, Cpu, Gpu };

/// What a thread does at a site. The last two stand for a block whose shared memory another block
/// touches before it has started, or after it has exited. Their site is that access's.
enum class Action {
  Read,
  Write,
  Atomic,
  ReachesBarrier,
  SkipsBarrier,
  Returns,
  Computes,
  Launches,
  StartsBlock,
  LeavesBlock,
};

constexpr bool isAccess(Action Does) { return Does <= Action::Atomic; }

/// The numbered assumptions of docs/verdicts.md, then those that flags and libraries add.
enum class Assumption {
  DistinctPointers,
  NoUndefinedBehaviour,
  OffsetsFit,
  InnerSubscripts,
  StatedFacts,
  UnreadAxes,
  CountersStartClear,
  LockStepWarps,
  BodilessFunctionsArePure,
  TrustedLibrary,
  UniformGroups,
  DefinedArguments,
  SubGroupLayout,
};

/// The spellings that users see and tools read.
llvm::StringRef name(Verdict V);
llvm::StringRef name(FindingKind Kind);
llvm::StringRef name(Severity Level);
llvm::StringRef name(Confirmation How);
llvm::StringRef name(Action Does);
llvm::StringRef describe(Assumption Assumed);

/// A sentence about a place, in lower case and with no full stop.
struct Note {
  Location Where;
  std::string Message;
  auto operator<=>(const Note &) const = default;
};

struct Site {
  SiteId Id = 0;
  Stack Frames;
  Action Does = Action::Read;
  ThreadId By;
};

/// One input of a witness in source terms, such as `n` and `2`, or `idx[3]` and `7`.
struct Input {
  std::string Name;
  std::string Value;
};

/// What explains a race, where it may explain others of the kernel too.
struct Cause {
  enum class Kind {
    None,
    /// Only lanes of one warp collide, at accesses that they would not make at once.
    LockStep,
    /// Two threads load one index from different elements.
    RepeatedIndex,
  };
  Kind Is = Kind::None;
  /// For a repeated index: the array that holds it, and the load as a formula.
  std::string Array, Load;
  auto operator<=>(const Cause &) const = default;
};

struct Finding {
  FindingKind Kind = FindingKind::ReadWriteRace;
  Severity Level = Severity::Possible;
  Confirmation Confirmed = Confirmation::No;
  /// The cell in source terms, such as `tile[1]`. Empty for a barrier.
  std::string Cell;
  /// The whole array or buffer, such as `tile`. Unlike the cell, it does not depend on the witness.
  std::string Object;
  /// How many barriers of the source lie between a race's accesses, or in a loop around both.
  unsigned Barriers = 0;
  /// One or more. The first is where the finding is shown: a race's read, or the barrier. A thread
  /// that skips a barrier has the site where it waited or returned instead, or else the barrier's.
  std::vector<Site> Sites;
  std::vector<Input> Inputs;
  Witness Replay;
  /// The approximation that a `Possible` rests on, why a shuffle is no fence, and the like.
  std::vector<Note> Notes;
  bool InSharedMemory = false;
  Cause Because;
  Dialect Speaks = Dialect::Cuda;
};

/// One conjunct of a `conditional` verdict.
struct Condition {
  /// As C++, such as `ld >= n`.
  std::string Text;
  /// The line that would state it: an `assert` or a comment.
  std::string Statement;
  /// An access that races, or has another fault, without it.
  Location Where;
  /// Follows the kernel's name, as in "is free of races only if ld >= n".
  std::string Claim = "is free of races only if " + Text;
};

/// The verdict on one instantiation of a kernel under one launch.
struct KernelResult {
  std::string Name;
  std::string Symbol;
  Location Where;
  Verdict Outcome = Verdict::Unknown;
  /// Why there is no verdict: every thread traps, or the host never makes this launch.
  std::optional<std::string> Skipped;
  Launch Launched;
  std::vector<Finding> Findings;
  std::vector<Condition> Conditions;
  /// The limits and unsupported constructs that stopped the proof.
  std::vector<Note> Obstacles;
  /// For an undecided kernel: each limit that cut some search short, and so may be the cause.
  std::vector<std::string> Limits;
  std::vector<Assumption> Assumptions;
  /// What a check had to leave out, such as a buffer of unknown size. Each is a sentence.
  std::vector<std::string> Unchecked;
};

/// A message about an input rather than about a kernel's behaviour.
struct Diagnostic {
  enum class Level { Error, Warning, Note };
  Level Weight = Level::Error;
  Location Where;
  std::string Message;
};

} // namespace gpurace::ir
