#include "driver/repair/Fix.h"

#include "driver/Files.h"
#include "driver/repair/Repairs.h"

using namespace llvm;

namespace gpurace::driver {

Error fixFiles(ArrayRef<Input> Inputs, MutableArrayRef<report::File> Results, report::Sources &Text,
               unsigned Attempts, const ScheduleOptions &Schedule, function_ref<void()> Silence) {
  for (auto [In, Result] : zip(Inputs, Results)) {
    std::string Old = Text.text(In.RealPath).str();
    std::vector<ir::Note> Applied = applyRepairs(In, Result, Text, Attempts, Schedule, Silence);
    if (Applied.empty())
      continue;
    if (expectedToOptional(readFile(In.RealPath)) != Old)
      return failure("'{0}' changed while it was checked, so it is left alone", In.Path);
    if (Error Failed = writeFile(In.RealPath, Text.text(In.RealPath)))
      return Failed;
    for (const ir::Note &Fix : Applied)
      Result.Diagnostics.push_back({ir::Diagnostic::Level::Note, Fix.Where, Fix.Message});
  }
  return Error::success();
}

} // namespace gpurace::driver
