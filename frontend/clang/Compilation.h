// Parses a file on top of two cached, precompiled headers: the prelude, which all files share,
// and the includes that the file starts with.
#pragma once

#include "frontend/clang/Parse.h"

namespace gpurace::frontend {

/// Parses with the macros of the build's compiler, or else with Clang's too: a library's branch for
/// nvcc and GCC may use extensions that Clang lacks.
ParseResult parseAsBuilt(const CompileOptions &Options, Purpose For, FileStates &Inputs);

} // namespace gpurace::frontend
