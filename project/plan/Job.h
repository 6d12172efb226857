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
};

/// A glob may leave out the namespaces and the template arguments.
bool nameMatches(llvm::StringRef Glob, llvm::StringRef Name);

void forEachCompile(Job &Work, llvm::function_ref<void(frontend::CompileOptions &)> Visit);

/// Lets `Text` stand in for the file whose real path is given, by whatever path it is reached.
void replaceText(frontend::CompileOptions &Compile, const std::string &RealPath,
                 const std::string &Text);

/// Equal when all fields are.
std::string pack(const Job &Work);

} // namespace gpurace
