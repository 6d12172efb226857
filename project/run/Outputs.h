// Keeps what a run writes away from the user's own files.
#pragma once

#include "project/plan/Plan.h"
#include "report/Report.h"

namespace gpurace {

/// Fails when an output would replace a source, a baseline, a settings file or a database, be it
/// an input of this run or not.
llvm::Error refuseOverwriting(const Options &Asked, llvm::ArrayRef<Input> Inputs);

/// Fails when an output would replace a file that the check read. A header can have any name and
/// any contents, so only the compiler knows them all.
llvm::Error refuseOverwriting(const Options &Asked, llvm::ArrayRef<report::File> Results);

/// Fails when `Path` is, or links to, one of the user's files. `Flag` would write it.
llvm::Error refuseUserFile(llvm::StringRef Flag, const std::string &Path);

} // namespace gpurace
