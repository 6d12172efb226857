// Prints the launches that host code shows: print-launches FILE [PREPROCESSOR FLAG...]
#include "test/unit/frontend/Compiled.h"

#include "llvm/Support/raw_ostream.h"

int main(int Count, char **Words) {
  using namespace gpurace::frontend;
  if (Count < 2)
    return 2;
  const CompiledFile File =
      compile({.File = Words[1], .PreprocessorFlags = {Words + 2, Words + Count}});
  llvm::outs() << diagnosticsOf(File) << launchesOf(File) << '\n';
  return 0;
}
