// A generated kernel, as a tree of source text that can be cut down and still compile.
#pragma once

#include "ir/Machine.h"

#include "llvm/ADT/StringRef.h"

namespace gpurace::fuzz {

struct Node {
  enum class Kind {
    /// An integer, for which any other may stand.
    Value,
    /// A statement, or a part of one.
    Text,
    /// A list of statements.
    Block,
  };
  Kind Is = Kind::Block;
  /// Each `#` stands for the next child.
  std::string Format;
  std::vector<Node> Children;
};

Node value(std::string Format, std::vector<Node> Children = {});
Node number(int64_t Value);
Node text(std::string Format, std::vector<Node> Children = {});
Node block(std::vector<Node> Statements);

struct Program {
  Node Body;
  ir::Dim3 BlockDim = {1, 1, 1};
  unsigned Blocks = 1;
  /// The prover is not told this size.
  bool OpenBlock = false;
  bool OpenGrid = false;
  /// By the way that it was built, whatever its inputs.
  bool IsRaceFree = false;
  /// Where set, one thread writes `probe[p]`, and another a cell of `probe` that it computes.
  /// `p` is then made a cell that a run saw it compute, plus this.
  std::optional<int> ProbeMiss;
  /// Where set, the first of those writes is made only for these values of `n` and `m`.
  std::optional<std::pair<int, int>> ProbedInput;
};

/// The parameters of every generated kernel.
enum Parameter : unsigned { Out, In, Counters, Data, Probe, SizeN, ValueM, ProbeCell };

/// The functions that kernels may call, as far as `Kernels` does.
std::string helpers(llvm::StringRef Kernels);
/// `Cell`, where given, is the value of `p`.
std::string render(const Program &P, llvm::StringRef Name, std::optional<int64_t> Cell = {});

/// Every program that is one cut away, the largest cuts first.
std::vector<Program> smallerThan(const Program &P);

} // namespace gpurace::fuzz
