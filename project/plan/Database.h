// The files of a compile_commands.json, with nvcc's, hipcc's or Clang's flags turned into
// gpurace's.
#pragma once

#include "project/plan/Options.h"

namespace gpurace {

struct BuildCommand {
  /// Absolute, as the build spells it.
  std::string File;
  std::string RealPath;
  FlagList Flags;
  frontend::Language Written = frontend::Language::Cuda;
  /// Why the flags are not complete. Empty when they are.
  std::string Problem;
  /// Its device code may call that of other files.
  bool IsRelocatable = false;
  bool IsClang = false;
  /// Such as `sm_80`, `gfx90a`, `all`, `all-major` or `native`.
  std::vector<std::string> Architectures;
  /// The folder in which its nvcc is installed, if that was found.
  std::string Toolkit;
  /// The CMake target that it belongs to, if any.
  std::string Target;

  /// Equal for two commands that compile the same code.
  auto key() const {
    return std::tie(RealPath, Flags.Words, Flags.Directory, Written, IsRelocatable, IsClang,
                    Architectures);
  }
};

/// By its extension. Missing for a file that need not hold kernels.
std::optional<frontend::Language> kernelLanguageOf(llvm::StringRef File);

/// `Path` is the file or its folder. The commands are sorted by `key`.
llvm::Expected<std::vector<BuildCommand>> loadDatabase(const std::string &Path);

/// The nearest database in or above the folder of `File`, or in a `build` folder there.
std::optional<std::string> findDatabase(llvm::StringRef File);

} // namespace gpurace
