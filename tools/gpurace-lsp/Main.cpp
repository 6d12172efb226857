#include "lsp/Server.h"

#include "llvm/Support/raw_ostream.h"

int main(int Count, char **Arguments) {
  int Status = gpurace::runServer({Arguments + 1, Arguments + Count});
  llvm::outs().flush();
  if (llvm::outs().has_error()) {
    llvm::errs() << "gpurace-lsp: error: cannot write to standard output: "
                 << llvm::outs().error().message() << '\n';
    Status = 2;
  }
  // The destructor of a stream that failed would add a fatal error of LLVM's own.
  std::_Exit(Status);
}
