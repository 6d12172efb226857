// Turns a file that was parsed for the host into a unit for frontend/host.
#pragma once

#include "frontend/clang/Emit.h"

#include "llvm/ADT/DenseSet.h"

namespace clang {
class IdentifierInfo;
} // namespace clang

namespace gpurace::frontend {

struct ParseLog;

/// Whether a function only runs on the device, or belongs to the standard library's strings and
/// streams, which are much code and hold no buffers.
bool isIrrelevantToLaunches(const clang::Decl &Function);

/// Leaves the unit's file and target empty.
std::optional<host::Unit> emitHostCode(Emitter &Generator, const UserCode &Code,
                                       const ErrorRecovery &Recovery, ParseLog &Log);

using Names = llvm::DenseSet<const clang::IdentifierInfo *>;

/// Replaces each statement of host code that did not compile by a call that may do anything to the
/// variables which it names. Returns all the names in those statements.
Names replaceLostCode(const UserCode &Code, const ErrorRecovery &Recovery, const ParseLog &Log);

/// Records in attributes what only the syntax tree knows (frontend/host/Unit.h).
void describeSymbols(clang::CodeGenerator &Generator, llvm::Module &Module, const Names &Hidden);

} // namespace gpurace::frontend
