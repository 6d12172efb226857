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

/// The shape of a kernel that is a row of random phases. The others are in Shapes.h.
constexpr llvm::StringRef Phases = "phases";
/// The shape of a Hopper pipeline, which a hunt has only where it asks for it.
constexpr llvm::StringRef Pipeline = "pipeline";

/// Of a block or a grid.
struct Size {
  /// What the interpreter runs.
  ir::Dim3 Axes = {1, 1, 1};
  /// The prover is not told it.
  bool IsOpen = false;
  /// The axes for which the launch in host code takes a parameter of its function.
  std::array<bool, 3> IsPassed{};
};

enum class Spelling {
  Cuda,
  Hip,
  OpenCl,
  /// Its syncs name only some address spaces, or none.
  OpenClInPart,
};

struct Program {
  Node Body;
  uint64_t Seed = 0;
  Spelling Written = Spelling::Cuda;
  llvm::StringRef Shape = Phases;
  Size Block, Grid;
  ir::Dim3 Cluster = {1, 1, 1};
  /// The sizes come from a launch in host code, and not from flags.
  bool HostLaunches = false;
  /// Statements before that launch, which compute `n`, `m` and `p`.
  std::string HostCode;
  /// What they give in each run.
  struct Scalars {
    int N = 0, M = 0;
    uint32_t P = 0;
  };
  std::vector<Scalars> Computed;
  /// The values of `t` and `b`.
  std::string ThreadRank = "threadIdx.x", BlockRank = "blockIdx.x";
  /// Where set, the last run holds just these two blocks, of as large a grid as the launch allows.
  std::optional<std::array<ir::Dim3, 2>> FarBlocks;
  /// Where set, the last run has this value of `n`.
  std::optional<int> LargeN;
  /// By the way that it was built, whatever its inputs.
  bool IsRaceFree = false;
  /// It is also free of the faults that only `--checks=all` finds.
  bool IsFaultless = false;
  bool AllChecks = false;
  /// It states that `data` has `n` elements.
  bool SizesData = false;
  /// Its launch passes a limit of the card.
  bool CannotStart = false;
  /// Where set, block 0 writes `probe[e]` for some computed `e`, and block 1 writes `probe[p]`.
  /// `p` becomes the `e` of a run plus this, so with 0 the kernel is known to race.
  std::optional<int> ProbeMiss;
  /// Where set, `probe[p]` is written only for these values of `n` and `m`.
  std::optional<std::pair<int, int>> ProbedInput;
};

/// The parameters of every generated kernel.
enum Parameter : unsigned { Out, In, Counters, Data, Probe, SizeN, ValueM, ProbeCell };

/// A small random kernel; about half are race-free. `Modern` adds warp syncs, shuffles, named
/// barriers, scopes, fences and asynchronous copies to the rows of phases, but not to other shapes.
Program generate(uint64_t Seed, bool Modern);
/// About half are correct, and the others have one or two faults.
Program generatePipeline(uint64_t Seed);

/// Source text that is added where a kernel mentions its name.
struct Definition {
  llvm::StringRef Name;
  llvm::StringRef Text;
};

/// The definitions of the helper functions that `Kernels` calls.
std::string helpers(llvm::StringRef Kernels);
/// The kernel, and its launch if it has one. `Cell`, where given, is the value of `p`.
std::string render(const Program &P, llvm::StringRef Name, std::optional<int64_t> Cell = {});

/// Every program that is one cut away, the largest cuts first.
std::vector<Program> smallerThan(const Program &P);

} // namespace gpurace::fuzz
