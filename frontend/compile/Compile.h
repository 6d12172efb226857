// CUDA source to an LLVM module, with what only the syntax tree knows about its kernels.
// No Clang header is needed to use this.
#pragma once

#include "ir/Finding.h"

#include <map>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace gpurace::frontend {

struct CompileOptions {
  std::string File;
  /// Text that stands in for files on disk, by path: standard input, an editor's buffers, a repair.
  std::map<std::string, std::string> Overlay;
  /// Where relative paths start. Empty for the current folder.
  std::string Directory;
  std::string Arch = "sm_80";
  std::string Standard = "c++17";
  /// Empty for the toolkit that gpurace was built with.
  std::string CudaPath;
  /// `-I`, `-isystem`, `-D`, `-U` and `-include` with their values, in order, as Clang spells them.
  std::vector<std::string> PreprocessorFlags;
  /// Kernel templates to instantiate, such as `k<float,128>`.
  std::vector<std::string> Instantiate;
  /// Facts to state at the start of each kernel that has the names they use.
  std::vector<std::string> Assume;
  /// Other files of the program, in which to look for device functions that this one only declares.
  std::vector<std::string> Siblings;
  bool GpuVerify = false;
  /// Where precompiled headers are kept. Empty for the user's cache folder.
  std::string CacheDir;
};

struct KernelInfo {
  /// As the source would write it, with namespaces and template arguments.
  std::string Name;
  std::string Symbol;
  ir::Location Where;
  /// What holds for every launch: launch bounds, the cluster size and `__block_size__`.
  ir::Launch Declared;
  /// Each distinct launch in host code, with `Declared` merged in.
  std::vector<ir::Launch> Launches;
  /// Why this kernel cannot be called verified, such as an error that could have changed it.
  std::vector<ir::Note> Obstacles;
};

struct CompiledFile {
  CompiledFile();
  CompiledFile(CompiledFile &&) noexcept;
  ~CompiledFile();

  std::unique_ptr<llvm::LLVMContext> Context;
  /// Device code as Clang wrote it. Null when it does not compile; then a diagnostic is an error.
  std::unique_ptr<llvm::Module> Module;
  /// In source order.
  std::vector<KernelInfo> Kernels;
  /// Kernel templates that nothing instantiates, by name.
  std::vector<ir::Note> Uninstantiated;
  std::vector<ir::Diagnostic> Diagnostics;
  /// Device functions that the user's code calls but does not define: symbol, and plain name.
  std::map<std::string, std::string> Undefined;
  /// Every file that was read, but for the toolkit's and the system's.
  std::vector<std::string> Dependencies;
};

/// Safe to call from several threads and processes at once.
CompiledFile compile(const CompileOptions &Options);

/// The toolkit's libdevice bitcode, which `compile` does not link.
std::string libdevicePath(const CompileOptions &Options);

} // namespace gpurace::frontend
