// Inline PTX to a function in the vocabulary, which the caller inlines.
#pragma once

#include "frontend/device/vocabulary/Vocabulary.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"

namespace gpurace::frontend {

struct PtxMeaning {
  /// Of the call's own type. Null when something is unsupported.
  llvm::Function *Body = nullptr;
  /// Completes "the proof stopped at".
  std::string Unsupported;
  /// Set when the text only computes a value that LLVM has no instruction for. The call can stay.
  std::optional<vocabulary::ValueCall> OnlyValue;
};

PtxMeaning translatePtx(llvm::Module &M, const llvm::InlineAsm &Asm);

/// `$0` onwards are the function's results, then its parameters.
PtxMeaning translatePtx(llvm::Module &M, llvm::StringRef Text, llvm::FunctionType &Type);

} // namespace gpurace::frontend
