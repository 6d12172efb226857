// Work on a file's text before it is parsed. No character changes its line, nor code its column.
#pragma once

#include "frontend/clang/Compile.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace gpurace::frontend {

/// Stands for the `%` of a PTX register in an `asm` string, which Clang would take for an operand.
constexpr char RegisterSigil = '`';
/// nvcc knows no operand modifiers, so a letter after a single `%` starts a register's name.
void hideRegisterSigils(llvm::MutableArrayRef<char> Template);

/// Rewrites what nvcc accepts and Clang's parser does not: `<< <` with its `>> >`, `%laneid`,
/// a missing comma in an `asm`, a `#pragma unroll` that is stray or in a macro, and the macros of
/// Macros.h. In HIP, an `asm` on AMD's registers becomes a macro that is not modelled, a macro
/// that renames CUDA's API to HIP's is dropped, and a launch may have bare commas.
void respellDialect(std::string &Text, Compiler Poses, Language Written = Language::Cuda);

} // namespace gpurace::frontend
