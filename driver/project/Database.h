// The CUDA files of a compile_commands.json, with nvcc's or Clang's flags turned into gpurace's.
#pragma once

#include "driver/Options.h"

namespace gpurace::driver {

struct BuildCommand {
  /// Absolute, as the build spells it.
  std::string File;
  std::string RealPath;
  FlagList Flags;
  /// Why the flags are not complete. Empty when they are.
  std::string Problem;
  /// Its device code may call that of other files.
  bool IsRelocatable = false;
};

/// `Path` is the file or its folder. The commands come in the order of their files' paths, and a
/// file has one for each distinct set of flags.
llvm::Expected<std::vector<BuildCommand>> loadDatabase(const std::string &Path);

/// The nearest database in or above the folder of `File`, or in a `build` folder there.
std::optional<std::string> findDatabase(llvm::StringRef File);

} // namespace gpurace::driver
