// The source files of a program, or of a batch of them.
#pragma once

#include "fuzz/host/Program.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <map>

namespace gpurace::fuzz::host {

/// Texts by file name. The first argument of `main` picks a program, and the other two are its
/// inputs.
using Sources = std::map<std::string, std::string>;

/// In the order of `File`.
constexpr std::array<llvm::StringLiteral, 5> FileNames = {"kernels.cu", "other.cu", "plain.cpp",
                                                          "unseen.cpp", "program.h"};
/// The same for every program, so that it is precompiled once.
constexpr llvm::StringLiteral CommonHeader = "common.h";

inline std::string nameOf(File Which) { return FileNames[static_cast<size_t>(Which)].str(); }

/// Each gets the namespace `p` with its number, which counts up from `First`. Only a native run can
/// use the files of several.
Sources render(llvm::ArrayRef<Program> Programs, size_t First = 0);

/// As one text, with a line `//--- NAME` before each file, which is what `split-file` reads.
std::string bundle(const Sources &Files);
/// A text with no such line is one file of kernels.
Sources unbundle(llvm::StringRef Text);

} // namespace gpurace::fuzz::host
