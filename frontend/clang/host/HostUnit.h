// The host's side of a file, compiled or from the cache.
#pragma once

#include "frontend/clang/Compile.h"
#include "frontend/host/Launches.h"

namespace gpurace::frontend {

struct CompiledHost {
  /// Missing where no code could be generated.
  std::optional<host::Unit> Unit;
  host::Linkage Symbols;
  /// Changes with the unit.
  std::string Checksum;
  /// The first error that cost the unit.
  std::string Problem;
  FileStates Inputs;
  std::vector<std::string> Dependencies;
};

/// One result for each file. Each is compiled in a process of its own, so a crash costs only its
/// unit. With `OnlyCached`, those that are not in the cache have none.
std::vector<CompiledHost> compileHostCode(llvm::ArrayRef<const CompileOptions *> Files,
                                          unsigned Jobs, bool OnlyCached = false);

/// What `host::linkageOf` gives, also from the cache.
host::Linkage linkageIn(llvm::ArrayRef<const CompiledHost *> Units, const CompileOptions &Options);

/// What `host::readLaunches` gives, also from the cache. Nothing if it fails.
std::optional<host::ProgramLaunches> launchesIn(llvm::ArrayRef<const CompiledHost *> Units,
                                                const host::ReadOptions &How,
                                                const CompileOptions &Options);

} // namespace gpurace::frontend
