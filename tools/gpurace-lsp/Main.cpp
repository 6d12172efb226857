#include "driver/lsp/Server.h"

int main(int Count, char **Arguments) {
  return gpurace::driver::runServer({Arguments + 1, Arguments + Count});
}
