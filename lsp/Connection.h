// JSON-RPC on standard input and output, and the protocol's rules on what may come before
// `initialize` and after `shutdown`. LLVM's own loop has none of those, ends on a malformed
// message, and cannot leave `params` out.
#pragma once

#include "llvm/Support/LSP/Transport.h"

namespace gpurace {

class Connection {
public:
  Connection();

  /// Hands messages to `Handler` until `exit` or the end of input, and returns the exit status.
  /// `Wait` returns when standard input can be read.
  int run(llvm::function_ref<void()> Wait);

  /// A request with no parameters, whose answer does not matter.
  void request(llvm::StringRef Method);

  llvm::lsp::JSONTransport Transport;
  llvm::lsp::MessageHandler Handler{Transport};

private:
  enum class Phase { Starting, Serving, ShutDown };

  /// False for `exit`.
  bool dispatch(const std::string &Text);
  void call(llvm::StringRef Method, llvm::json::Value Parameters, llvm::json::Value Id);
  void refuse(llvm::json::Value Id, llvm::lsp::ErrorCode Code, const std::string &Why);

  Phase Now = Phase::Starting;
  int Requests = 0;
};

} // namespace gpurace
