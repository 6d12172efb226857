#include "repair/Fix.h"

#include "repair/Repairs.h"
#include "repair/Rewrite.h"
#include "support/Files.h"

using namespace llvm;

namespace gpurace {

using Level = ir::Diagnostic::Level;

static bool hasDefect(const report::File &Result) {
  return any_of(Result.Kernels,
                [](const report::Kernel &K) { return K.activeOutcome() == ir::Verdict::Defect; });
}

Error fixFiles(ArrayRef<Input> Inputs, MutableArrayRef<report::File> Results, report::Sources &Text,
               unsigned Attempts, const ScheduleOptions &Schedule, function_ref<void()> Silence) {
  for (auto [In, Result] : zip(Inputs, Results)) {
    if (!hasDefect(Result))
      continue;
    if (isReadOnly(In.RealPath)) {
      Result.Diagnostics.push_back(
          {Level::Warning, {In.RealPath}, "--fix leaves this file alone, since it is read-only"});
      continue;
    }
    std::string Old = Text.text(In.RealPath).str();
    std::vector<ir::Note> Applied = applyRepairs(In, Result, Text, Attempts, Schedule, Silence);
    if (Applied.empty())
      continue;
    if (expectedToOptional(readFile(In.RealPath)) != Old)
      return failure("'{0}' changed while it was checked, so it is left alone", In.Path);
    if (Error Failed = rewriteFile(In.RealPath, Old, Text.text(In.RealPath)))
      return Failed;
    for (const ir::Note &Fix : Applied)
      Result.Diagnostics.push_back({Level::Note, Fix.Where, Fix.Message});
  }
  return Error::success();
}

} // namespace gpurace
