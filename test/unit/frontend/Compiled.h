// Compiles a test's text, and describes the result in a form that is easy to compare.
#pragma once

#include "frontend/clang/Compile.h"

namespace gpurace::frontend {

/// The text is the file `test.cu`.
CompiledFile compileText(const std::string &Text, CompileOptions Options = {});

/// One line for each: `error: 3: message`.
std::string diagnosticsOf(const CompiledFile &File);

/// One line for each launch: `k<<<grid, block>>>(arguments) alias if fact`. An opaque value is `?`.
std::string launchesOf(const CompiledFile &File);

} // namespace gpurace::frontend
