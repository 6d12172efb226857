// A libFuzzer target: any text is either refused, or is a witness that survives being written
// again.
#include "runtime-check/bundle/Bundle.h"
#include "runtime-check/bundle/Replay.h"

using namespace gpurace::runtime;

extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  llvm::consumeError(readReport({Data, Size}).takeError());
  if (std::optional<Bundle> Read = llvm::expectedToOptional(readWitness({Data, Size})))
    if (std::string Text = writeWitness(*Read);
        Text != writeWitness(llvm::cantFail(readWitness(Text))))
      abort();
  return 0;
}
