// Makes a folder that `gpurace-run` can replay on a GPU.
#pragma once

#include "runtime-check/Run.h"

#include "llvm/Support/Error.h"

#include <map>

namespace gpurace::runtime {

struct ReproducerOptions {
  ir::Settings Rules;
  /// The kernel's name in the source.
  std::string Name;
  /// The path of libdevice's bitcode.
  std::string Libdevice;
};

/// The text of each file of the folder, by name.
using Reproducer = std::map<std::string, std::string>;

/// Looks for this race or divergence, which a run on the CPU has confirmed.
llvm::Expected<Reproducer> reproduce(const llvm::Function &Kernel, const ir::Finding &Defect,
                                     const ReproducerOptions &Options);

/// Looks for any race or divergence in this launch, and compares its outputs with the CPU's.
llvm::Expected<Reproducer> reproduce(const llvm::Function &Kernel, const ir::Witness &Inputs,
                                     const ReproducerOptions &Options);

} // namespace gpurace::runtime
