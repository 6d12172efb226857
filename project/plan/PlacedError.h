// An `llvm::Error` that knows the file and line to blame, such as a bad flag in a settings file.
#pragma once

#include "ir/Finding.h"

#include "llvm/Support/Error.h"

namespace gpurace {

struct PlacedError : llvm::ErrorInfo<PlacedError, llvm::StringError> {
  PlacedError(ir::Location Where, const std::string &Message)
      : ErrorInfo(Message, llvm::inconvertibleErrorCode()), Where(std::move(Where)) {}
  ir::Location Where;
  static constexpr char ID = 0;
};

inline ir::Diagnostic diagnosticOf(llvm::Error Failed,
                                   ir::Diagnostic::Level Weight = ir::Diagnostic::Level::Error) {
  ir::Diagnostic Message{Weight};
  handleAllErrors(
      std::move(Failed),
      [&](const PlacedError &Placed) { Message = {Weight, Placed.Where, Placed.message()}; },
      [&](const llvm::ErrorInfoBase &Plain) { Message.Message = Plain.message(); });
  return Message;
}

} // namespace gpurace
