// What the functions of the C, C++, CUDA and PyTorch libraries mean for a launch. One that has no
// row is followed if it has a body, and is otherwise skipped (run/Skipping.h).
#pragma once

#include "frontend/host/run/Interpreter.h"

namespace gpurace::frontend::host {

/// Nothing where the call is left to the general rules.
using Outcome = std::optional<Value>;

struct LibraryCall {
  LibraryCall(Interpreter &Run, const Call &Made)
      : Run(Run), Host(Run.Host), Pool(Run.Pool), Made(Made) {}

  size_t count() const { return Made.Arguments.size(); }
  llvm::Type *typeOf(size_t Index) const { return Made.Site->getArgOperand(Index)->getType(); }
  Value pointer(size_t Index) { return Host.as(Made.Arguments[Index], PointerShape); }
  Term number(size_t Index) {
    return Run.Compute.number(Made.Arguments[Index], typeOf(Index)->getScalarSizeInBits());
  }
  Term numberAt(Value Struct, int64_t Offset, Shape Form = IntShape) {
    return Run.Compute.number(Host.load(Host.offset(Struct, Offset), Form), 8 * Form.Bytes);
  }
  Value pointerAt(Value Struct, int64_t Offset) {
    return Host.load(Host.offset(Struct, Offset), PointerShape);
  }
  void put(Value Struct, int64_t Offset, Value New, int64_t Bytes = 8) {
    Host.store(Host.offset(Struct, Offset), Bytes, New);
  }
  /// A result about which nothing is known, such as CUDA's status.
  Value anyResult();
  /// The innermost call on the way here that the user wrote.
  const llvm::Instruction *usersCall() const;

  Interpreter &Run;
  Memory &Host;
  Terms &Pool;
  const Call &Made;
};

struct LibraryRow {
  /// Both are lists of words. A function of C has the scope `C`, and any other at the top `::`.
  llvm::StringRef Scopes, Names;
  /// The fewest arguments that the handler takes.
  unsigned Arity;
  Outcome (*Handle)(LibraryCall &);
};

llvm::ArrayRef<LibraryRow> standardRows();
llvm::ArrayRef<LibraryRow> cudaMemoryRows();
llvm::ArrayRef<LibraryRow> cudaLaunchRows();
llvm::ArrayRef<LibraryRow> torchRows();
Outcome callIntrinsic(LibraryCall &Call);
/// For a function of PyTorch that has no row and no body.
Outcome callTorch(LibraryCall &Call);
/// Fills in a `cudaDeviceProp`.
void describeCard(LibraryCall &Call, Value Properties);
/// Starts a kernel as code out of sight would.
void launchSomehow(Interpreter &Run, Routine &Kernel);
/// For `<<<>>>` on a kernel that none of the units defines.
void launchElsewhere(Interpreter &Run, Routine &Kernel);

Outcome callLibrary(Interpreter &Run, const Call &Made);

} // namespace gpurace::frontend::host
