// A kernel from CUDA text, ready to run.
#pragma once

#include "frontend/clang/Compile.h"
#include "runtime-check/Run.h"

#include "llvm/IR/Module.h"

namespace gpurace::runtime {

class TestKernel {
public:
  /// `Body` is that of `k(int *a, int *b, int n)`, with `t` for the thread and `s` in shared
  /// memory.
  explicit TestKernel(llvm::StringRef Body, llvm::StringRef Before = "",
                      llvm::StringRef Arch = "sm_80");

  /// The findings as "kind line line", with the body's first line as 1, and then how the run ended
  /// unless it finished.
  std::string run();
  /// The first site on that line that reads, or that writes.
  ir::SiteId siteAt(unsigned Line, bool Writes) const;
  const llvm::Function &function() const { return *Kernel; }

  ir::Witness Inputs{.BlockDim = {64, 1, 1}, .Threads = {{{}, {.Thread = {1, 0, 0}}}}};
  RunOptions Options;
  RunResult Result;

private:
  unsigned lineOf(ir::SiteId Site) const;

  frontend::CompiledFile Compiled;
  std::unique_ptr<llvm::Module> Normalised;
  const llvm::Function *Kernel = nullptr;
};

/// Runs the text with `Fixed` false and then true, and gives "racy | fixed".
std::string runTwins(llvm::StringRef Body, unsigned Blocks = 1, llvm::StringRef Before = "");

} // namespace gpurace::runtime
