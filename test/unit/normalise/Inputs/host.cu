#include <vector>

using Function = int (*)(int, int, int *);
static std::vector<Function> functions;

#define FUNCTION(name)                                                                             \
  static int name(int, int, int *);                                                                \
  [[maybe_unused]] static Function name##_listed = functions.emplace_back(name);                   \
  static int name(int a, int b, [[maybe_unused]] int *memory)
#include "functions.cuh"

std::vector<Function> hostFunctions() { return functions; }
