// The bundles that replay a run's defects on a GPU.
#pragma once

#include "project/plan/Options.h"
#include "report/Report.h"

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace {

inline bool wantsBundles(const CheckOptions &Options) {
  return Options.Confirm == ir::Confirmation::Gpu || !Options.EmitRepro.empty();
}

/// Gives each defect of the last kernel in `Part` its bundle, or a note on why it has none.
void attachBundles(report::File &Part, const llvm::Function &Kernel, const CheckOptions &Options);

/// Creates the folder, and replaces the files of an earlier bundle in it.
llvm::Error writeBundle(const report::Finding &F, llvm::StringRef Folder);

/// Writes each bundle to a folder of its own in `Folder`, unless that is empty.
llvm::Error emitBundles(report::Report &Run, llvm::StringRef Folder);

/// The findings that have a bundle, each with its kernel.
std::vector<std::pair<report::Finding *, const report::Kernel *>> bundled(report::Report &Run);

} // namespace gpurace
