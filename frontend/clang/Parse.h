// One run of Clang over one text.
#pragma once

#include "frontend/clang/SourceFiles.h"
#include "frontend/clang/Unseen.h"
#include "frontend/clang/layers/Cut.h"
#include "frontend/host/Unit.h"

#include "llvm/ADT/StringMap.h"

namespace gpurace::frontend {

/// What a parse is for.
enum class Purpose {
  /// The kernels. A library's host code is not parsed, so only those that the user's code names
  /// exist.
  Kernels,
  /// The same, with the kernels to which a library hands the user's functors.
  LibraryKernels,
  HostCode,
};

struct ParseJob {
  const CompileOptions &Options;
  llvm::IntrusiveRefCntPtr<SourceFiles> Files;
  std::vector<std::string> Arguments;
  std::string Path;
  std::string Text;
  Purpose For = Purpose::Kernels;
  /// Where the precompiled headers on top of the prelude end. The parse starts at the last.
  std::vector<Cut> Cuts;
  /// The texts of the headers that are open at a cut, and of `MacrosFile`, by their paths.
  std::map<std::string, std::string> Headers;
};

/// Gives `Use` the job's preprocessor, which has not yet entered the main file.
void preprocess(const ParseJob &Job, llvm::function_ref<void(clang::Preprocessor &)> Use);

struct PrecompileResult {
  /// Empty if the text cannot be precompiled, as when it has an error or lacks a header.
  std::string Image;
  std::vector<ir::Diagnostic> Diagnostics;
  /// It is empty because the text was edited in `ParseJob::Files`, and another try may do better.
  bool AppliedFixIts = false;
  /// So many tokens come before the first that stands in the way.
  size_t CleanTokens = 0;
};
PrecompileResult precompile(const ParseJob &Job);

/// What another parse could do better.
struct RetryReasons {
  /// An error lies in a precompiled header of the user's, whose tokens are needed to judge it.
  bool NeedsAllTokens = false;
  /// Names whose declaration in the file conflicts with a library's.
  std::vector<std::string> Clashes;
  /// The names of AMD's built-in functions that the headers do not have.
  std::vector<std::string> UnknownBuiltins;
  /// An error lies in the condition of an `assert`.
  bool AssertFails = false;
  /// The text was edited in `ParseJob::Files`.
  bool AppliedFixIts = false;
};
/// Finds the fix-its, and the changes of flags, with which another parse gets further. The edits go
/// to `Files`, and never to the disk.
RetryReasons applyFixIts(const ParseLog &Log, const UserCode &Code, SourceFiles &Files);

struct ParseResult {
  CompiledFile File;
  std::vector<UnseenKernel> Unseen;
  size_t Errors = 0;
  RetryReasons Retry;
  /// The symbols of the device's variables, by their qualified names.
  llvm::StringMap<std::string> Symbols;
  /// For each of `File.Kernels`. Empty for a kernel with an error.
  std::vector<std::string> MangledNames;
  /// For each of them too: what to check it under where its launches cannot be read.
  std::vector<ir::Launch> LostLaunches;
  /// Host code names a kernel, or may start one through a library.
  bool HostMayLaunch = false;
  /// What a parse for the host gives.
  std::optional<host::Unit> Host;
};
ParseResult parse(const ParseJob &Job);

} // namespace gpurace::frontend
