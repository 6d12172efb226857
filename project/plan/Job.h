// One compile of one source file, with every flag settled.
#pragma once

#include "project/plan/Options.h"

namespace gpurace {

/// The options that a settings file gives the kernels whose name matches.
struct KernelRule {
  std::string Glob;
  ir::Location Where;
  CheckOptions Check;
};

struct Job {
  CheckOptions Check;
  /// The first that matches a kernel takes the place of `Check`.
  std::vector<KernelRule> Rules;
  /// Where set, only the kernels that this file defines, or whose code it holds, count: it is a
  /// header, and the compiled file includes it.
  std::string OnlyFile;
  /// Where not empty, only the kernels with these names count.
  std::vector<std::string> OnlyKernels;
  /// The values of a sweep, such as `BM=32 BK=8`.
  std::string Variant;

  /// `Check`, and that of each rule.
  std::vector<CheckOptions *> options();
};

/// `ns::k` for `ns::k<float>`.
inline llvm::StringRef baseName(llvm::StringRef Kernel) { return Kernel.split('<').first; }
/// `k` for the same.
llvm::StringRef unqualifiedName(llvm::StringRef Kernel);

/// A glob may leave out the namespaces and the template arguments.
bool nameMatches(llvm::StringRef Glob, llvm::StringRef Name);

/// Lets `Text` stand in for the file whose real path is given, by whatever path it is reached.
void replaceText(frontend::CompileOptions &Compile, const std::string &RealPath,
                 const std::string &Text);

/// Equal for two jobs with the same options. A new option is part of it with no edit.
std::string keyOf(Job Work);

} // namespace gpurace
