// Work on a file's text before it is parsed. No character changes its line, nor code its column.
#pragma once

#include "frontend/clang/Compile.h"

#include "llvm/ADT/StringRef.h"

namespace gpurace::frontend {

/// Stands for the `%` of a PTX register in an `asm` string, which Clang would take for an operand.
constexpr char RegisterSigil = '`';

/// Rewrites what nvcc accepts and Clang's parser does not: `<< <` with its `>> >`, `%laneid`,
/// a missing comma in an `asm`, a stray `#pragma unroll`, and the macros of Macros.h.
void respellDialect(std::string &Text, Compiler Poses);

/// The macros by which code asks whether it is compiled for the device, each with the name to put
/// in its place so that the test comes out as on the host. `__HOST_ARCH__` is never defined.
constexpr std::pair<llvm::StringRef, llvm::StringRef> SideMacros[] = {
    {"__CUDA_ARCH__", "__HOST_ARCH__"},
    {"__CUDA_ARCH_SPECIFIC__", "__HOST_ARCH__"},
    {"__CUDA_ARCH_FAMILY_SPECIFIC__", "__HOST_ARCH__"},
    {"__CUDA_ARCH_FEAT_SM90_ALL", "__HOST_ARCH__"},
    {"__CUDA_ARCH_FEAT_SM100_ALL", "__HOST_ARCH__"},
    {"__CUDA_ARCH_FEAT_SM101_ALL", "__HOST_ARCH__"},
    {"__CUDA_ARCH_FEAT_SM103_ALL", "__HOST_ARCH__"},
    {"__CUDA_ARCH_FEAT_SM110_ALL", "__HOST_ARCH__"},
    {"__CUDA_ARCH_FEAT_SM120_ALL", "__HOST_ARCH__"},
    {"__CUDA_ARCH_FEAT_SM121_ALL", "__HOST_ARCH__"},
    {"NV_IS_DEVICE", "NV_NO_TARGET"},
    {"NV_IS_HOST", "NV_IS_DEVICE"}};
bool asksForSide(llvm::StringRef Text);
/// Makes the text read as it does to the host's compiler. Columns may change.
void respellForHost(std::string &Text);

/// Blanks the directives that `Text` starts with, up to its last `#include`, and returns them.
/// An include guard around them is in both parts.
std::string takeLeadingIncludes(std::string &Text);

} // namespace gpurace::frontend
