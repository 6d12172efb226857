// Tries edits by compiling and checking the edited file, and keeps those that hold.
#pragma once

#include "project/run/Schedule.h"
#include "report/Sources.h"

namespace gpurace {

/// Gives each active error the first candidate that removes it and adds nothing. Only the input's
/// own file is edited. Without `Attempts`, a few are made.
void offerRepairs(llvm::ArrayRef<Input> Inputs, llvm::MutableArrayRef<report::File> Results,
                  report::Sources &Text, std::optional<unsigned> Attempts,
                  const ScheduleOptions &Schedule);

/// Applies such repairs one after another, and returns a note on each. Findings with one cause are
/// all repaired, or none. `Result` and `Text` then hold the repaired file, and nothing has been
/// written. `Silence` marks findings to leave alone.
std::vector<ir::Note> applyRepairs(const Input &In, report::File &Result, report::Sources &Text,
                                   unsigned Attempts, const ScheduleOptions &Schedule,
                                   llvm::function_ref<void()> Silence);

struct Explanation {
  /// It holds only the findings that are new, and a diagnostic gives the answer.
  report::File Result;
  bool IsDecided = false;
};

/// What `Result` becomes when the sync statement on a line is taken out.
llvm::Expected<Explanation> withoutBarrier(const ir::Location &Barrier, const Input &In,
                                           const report::File &Result, report::Sources &Text,
                                           const ScheduleOptions &Schedule);

} // namespace gpurace
