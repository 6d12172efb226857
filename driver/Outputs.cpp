#include "driver/Outputs.h"

#include "driver/Files.h"

using namespace llvm;

namespace gpurace::driver {

Error refuseOverwriting(const Options &Asked, ArrayRef<Input> Inputs) {
  if (!Asked.Output.empty() &&
      any_of(Inputs, [&](const Input &In) { return In.RealPath == realPath(Asked.Output); }))
    return failure("-o would replace '{0}', which is a file to check", Asked.Output);
  return Error::success();
}

} // namespace gpurace::driver
