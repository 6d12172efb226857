#include "driver/Job.h"

namespace gpurace::driver {

void forEachCompile(Job &Work, llvm::function_ref<void(frontend::CompileOptions &)> Visit) {
  Visit(Work.Check.Compile);
  for (KernelRule &Rule : Work.Rules)
    Visit(Rule.Check.Compile);
  for (Job &Fallback : Work.Fallbacks)
    forEachCompile(Fallback, Visit);
}

} // namespace gpurace::driver
