// One run of Clang over one text.
#pragma once

#include "frontend/compile/SourceFiles.h"

namespace gpurace::frontend {

struct ParseJob {
  const CompileOptions &Options;
  llvm::IntrusiveRefCntPtr<SourceFiles> Files;
  std::vector<std::string> Arguments;
  std::string Path;
  std::string Text;
};

struct PrecompileResult {
  /// Empty unless the header alone stands for the text: no error, no missing file.
  std::string Image;
  std::vector<ir::Diagnostic> Diagnostics;
};
PrecompileResult precompile(const ParseJob &Job);

struct ParseResult {
  CompiledFile File;
  /// An error lies in a precompiled header of the user's, whose tokens are needed to judge it.
  bool NeedsAllTokens = false;
  /// Names that the file declares anew, against a library's declaration.
  std::vector<std::string> Clashes;
  /// An error lies in the condition of an `assert`.
  bool AssertFails = false;
  /// Some error was mended in `ParseJob::Files`, so another run will get further.
  bool Mended = false;
};
ParseResult parse(const ParseJob &Job);

} // namespace gpurace::frontend
