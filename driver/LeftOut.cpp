#include "driver/LeftOut.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gpurace::driver {

using Level = ir::Diagnostic::Level;

static void explainEmpty(const Input &In, report::File &Result) {
  for (const ir::Note &Template : Result.Uninstantiated)
    Result.Diagnostics.push_back(
        {Level::Warning,
         {Template.Where.File, Template.Where.Line},
         formatv("nothing instantiates '{0}', so it is not checked; try --instantiate='{0}<...>'",
                 Template.Message)});
  if (Result.hasVerdict())
    return;
  ArrayRef<std::string> Globs = In.Jobs.front().Check.KernelGlobs;
  std::string Why = !Result.Kernels.empty() ? "every kernel is skipped, so none has a verdict"
                    : Globs.empty()         ? "no kernel to check"
                                            : "no kernel matches '" + join(Globs, "' or '") + "'";
  Result.Diagnostics.push_back({Level::Warning, {In.Path}, Why});
}

void noteLeftOut(ArrayRef<Input> Inputs, report::Report &Run) {
  for (auto [In, Result] : zip(Inputs, Run.Files))
    if (!Result.Failed && !Run.IsProject)
      explainEmpty(In, Result);
}

} // namespace gpurace::driver
