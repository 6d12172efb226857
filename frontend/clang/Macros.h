// The macros by which code asks which compiler reads it, and for which architecture.
//
// The user's files must see those of the build's compiler, while the toolkit's and the system's
// headers only compile when they see Clang's. So in the user's files each such macro is respelt to
// a shadow of the same length, which has the build's value. In HIP, the same serves the functions
// that differ from CUDA's of that name, and `__has_builtin`.
#pragma once

#include "frontend/clang/Compile.h"

#include "llvm/ADT/ArrayRef.h"

namespace gpurace::frontend {

/// Respells `Name` in place if it has a shadow.
bool toShadow(llvm::MutableArrayRef<char> Name, Language Written);

/// The flags that define the shadows.
std::vector<std::string> shadowFlags(Compiler Poses, Language Written);

/// Whether `Text` may read otherwise to Clang than to nvcc.
bool asksForCompiler(llvm::StringRef Text);

/// Whether `Text` may read otherwise for another architecture.
bool asksForArchitecture(llvm::StringRef Text);

/// The flags that select the architecture and define what nvcc does for it. None if it is unknown.
std::vector<std::string> architectureFlags(const CompileOptions &Options);

} // namespace gpurace::frontend
