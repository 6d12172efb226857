#include "tools/gpurace/Command.h"

#include <cstdlib>

int main(int Count, char **Arguments) {
  // Running the destructors of LLVM and Clang would only take time.
  std::_Exit(gpurace::runCommand({Arguments + 1, Arguments + Count}));
}
