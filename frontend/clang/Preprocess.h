// Clang's preprocessor alone, to learn what a compile would read at a small part of its cost.
// No Clang header is needed to use this.
#pragma once

#include "frontend/clang/Compile.h"

#include "llvm/ADT/ArrayRef.h"

#include <set>

namespace gpurace::frontend {

/// Absolute paths. The toolkit's and the system's files are left out.
struct Reach {
  /// What was read, or found by `__has_include`.
  std::set<std::string> Files;
  /// Those of `Files` that are system headers, as under `-isystem`.
  std::set<std::string> Libraries;
  /// The files and folders that were looked for in vain.
  std::set<std::string> Absent;
};

/// Keeps the directives of each text that it has met, so later runs cost less than the first.
class Scanner {
public:
  Scanner();
  ~Scanner();

  /// Over the host's side, and the device's for `Options.Arch` and for each of `Architectures`.
  /// Nothing where the compile could not even start. It is kept with the precompiled headers.
  std::optional<Reach> reach(const CompileOptions &Options,
                             llvm::ArrayRef<std::string> Architectures = {});

  /// Equal for two compiles in which the user's files come to the same tokens. Adds to `Inputs`.
  std::string digest(const CompileOptions &Options, FileStates &Inputs);

  class Directives;

private:
  std::unique_ptr<Directives> Known;
};

/// False where no flag, and none of the user's files among `Inputs`, can tell architectures apart.
bool mayTestArchitecture(const CompileOptions &Options, const FileStates &Inputs);

} // namespace gpurace::frontend
