// CUDA, HIP or OpenCL C to an LLVM module, with what only the syntax tree knows about its kernels.
// No Clang header is needed to use this.
#pragma once

#include "ir/Finding.h"
#include "support/Cache.h"

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace gpurace::frontend {

/// Whose macros the user's files see.
enum class Compiler {
  Nvcc,
  /// A fallback where Clang cannot parse a library's branch for nvcc: the macros of both compilers,
  /// but a file that tests `__clang__` does not see `__NVCC__`.
  NvccOrClang,
  Clang,
};

/// A `Foreign` file, such as one in Fortran, is never compiled. It may call whatever it names.
enum class Language { Cuda, Hip, OpenCl, Cxx, C, Foreign };

constexpr bool hasKernels(Language Written) { return Written <= Language::OpenCl; }
/// Its files hold both device code and host code. HIP is compiled as CUDA, on headers of its own.
constexpr bool hasTwoSides(Language Written) { return Written <= Language::Hip; }

/// What an OpenCL program is built and started with, as far as its code can tell.
struct OpenClOptions {
  /// Such as `CL2.0`. Empty for the oldest in which the file compiles.
  std::string Standard;
  std::optional<ir::Dim3> GlobalOffset;
  /// Zero where it is open.
  unsigned WorkDim = 0, SubGroupSize = 0;
};

struct Program;
class HostProgram;
struct SiblingSymbols;

struct CompileOptions {
  std::string File;
  /// Text that stands in for files on disk, by path: standard input, an editor's buffers, a repair.
  std::map<std::string, std::string> Overlay;
  /// Where relative paths start. Empty for the current folder.
  std::string Directory;
  /// A file with no kernels is read for its calls.
  Language Written = Language::Cuda;
  /// Nothing says that it is CUDA, so it is HIP if it includes HIP's runtime.
  bool MayBeHip = false;
  OpenClOptions OpenCl;
  /// An AMD architecture that has both sizes of wavefront is to use the larger.
  bool Wavefront64 = false;
  /// The program that the build links it into, where that is known.
  std::string Target;
  std::string Arch = "sm_80";
  /// All that the build compiles the file for, if that is more than `Arch`.
  std::vector<std::string> ArchList;
  Compiler Poses = Compiler::Nvcc;
  /// Empty where nothing gives it.
  std::string Standard;
  /// Empty for the toolkit that gpurace was built with.
  std::string CudaPath;
  /// Search paths, macros and forced includes with their values, in order, as Clang spells them.
  std::vector<std::string> PreprocessorFlags;
  /// Kernel templates to instantiate, such as `k<float,128>`.
  std::vector<std::string> Instantiate;
  /// Facts to state at the start of each kernel that has the names they use.
  std::vector<std::string> Assume;
  /// Where to look for the kernels and device functions that this file only declares.
  std::shared_ptr<const Program> Siblings;
  /// It may call the device functions of the siblings for which this is set too.
  bool IsRelocatable = false;
  bool GpuVerify = false;
  /// Where precompiled headers are kept. Empty for the user's cache folder.
  std::string CacheDir;
};

/// The files of a build, each with its own flags.
struct Program {
  /// Those in CUDA or HIP, and those for the host alone.
  std::vector<CompileOptions> Files, HostFiles;
  /// What has been read of their host code. Null where each file is to be read alone.
  std::shared_ptr<HostProgram> Host;
  /// Changes when they do.
  std::string Key;
  /// What is known of the device functions that they define. May be null.
  std::shared_ptr<SiblingSymbols> Symbols;
};

/// The state, in `FileStates`, of a path at which there is no file.
constexpr const char *AbsentState = "absent";

/// Whether a file on disk is still in that state.
bool isCurrent(const std::string &Path, const std::string &State);
/// Whether the state is that of a file which exists, and is not the toolkit's or the system's.
bool isUserFile(const std::string &State);

struct KernelInfo {
  /// As the source would write it, with namespaces and template arguments.
  std::string Name;
  std::string Symbol;
  ir::Location Where;
  /// What holds for every launch: launch bounds, the cluster size and `__block_size__`.
  ir::Launch Declared;
  /// What it may run on. A kernel that uses sub-groups has one for each of their sizes.
  std::vector<ir::Target> Machines = {ir::Nvptx};
  /// Each distinct launch in host code, with `Declared` merged in.
  std::vector<ir::Launch> Launches;
  /// A library defines it, and it runs a functor of the user's.
  bool IsLibrary = false;
  /// Why this kernel cannot be called verified, such as an error that could have changed it.
  std::vector<ir::Note> Obstacles;
  /// The `gpurace: ignore` comments that a directive follows, and that the preprocessor did not
  /// skip.
  std::vector<ir::Location> LiveComments;
};

/// Goes before the symbol of a kernel that is launched and has no definition.
constexpr const char *UndefinedPrefix = "undefined.";

struct CompiledFile {
  CompiledFile();
  CompiledFile(CompiledFile &&) noexcept;
  ~CompiledFile();

  /// False when device code does not compile. Then a diagnostic is an error.
  bool compiles() const;

  std::unique_ptr<llvm::LLVMContext> Context;
  /// Device code as Clang wrote it, less what an error could have changed. Null when that is all.
  std::unique_ptr<llvm::Module> Module;
  /// In source order. Those that are launched and have no code here follow, each with an obstacle.
  std::vector<KernelInfo> Kernels;
  /// Kernel templates that nothing instantiates, by name.
  std::vector<ir::Note> Uninstantiated;
  /// The calls by which a library starts kernels that run none of the user's code, by name.
  std::vector<ir::Note> Trusted;
  std::vector<ir::Diagnostic> Diagnostics;
  /// Device functions that the user's code calls but does not define: symbol, and plain name.
  std::map<std::string, std::string> Undefined;
  /// Every file that was read, but for the toolkit's and the system's.
  std::vector<std::string> Dependencies;
  /// All that the preprocessor opened or looked for.
  FileStates Inputs;
  /// The result depends on `CompileOptions::Siblings`.
  bool UsesSiblings = false;
  /// It also depends on the host code of the siblings, as `HostProgram::digest` sums it up.
  bool UsesHostProgram = false;
};

/// Safe to call from several threads and processes at once.
CompiledFile compile(const CompileOptions &Options);

/// Such as 12090 for CUDA 12.9. 0 where no toolkit is found.
unsigned toolkitVersion(const CompileOptions &Options);

/// The toolkit's libdevice bitcode, which `compile` does not link.
std::string libdevicePath(const CompileOptions &Options);

} // namespace gpurace::frontend
