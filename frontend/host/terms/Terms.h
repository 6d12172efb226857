// The integers that host code computes: `ir::Term`s, but shared, folded as they are built, and
// each with its range.
#pragma once

#include "ir/Launch.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringRef.h"

#include <deque>
#include <unordered_map>

namespace llvm {
class Value;
} // namespace llvm

namespace gpurace::frontend::host {

using Op = ir::TermNode::Kind;
struct Node;
using Term = const Node *;

/// What a symbol stands for.
struct Origin {
  /// Where this is empty, the name comes from `Where`.
  llvm::StringRef Name;
  /// The instruction or parameter that gave the value.
  const llvm::Value *Where = nullptr;
  /// Made for some round of a loop. Facts about it say little about anything else.
  bool InLoop = false;
  /// For a loop's variable, when the loop ended. A later check of it is about the loop's result.
  unsigned Until = UINT_MAX;
  /// It chooses between states of which some may never occur.
  bool IsGuess = false;
  /// It says whether a call of the CUDA runtime succeeded.
  bool IsStatus = false;
  /// For a size that a launch is the first to read: 0 to 2 for the block, 3 to 5 for the grid.
  std::optional<unsigned> LaunchAxis;
  /// It numbers the rounds of a loop.
  bool IsRound = false;
};

struct Bounds {
  int64_t Min = INT64_MIN;
  int64_t Max = INT64_MAX;
  bool within(Bounds Outer) const { return Outer.Min <= Min && Max <= Outer.Max; }
};
constexpr Bounds Truth = {0, 1};

struct Node : Bounds {
  Op Kind = Op::Constant;
  /// Grows with time, so it tells what a loop made from what it found.
  unsigned Born = 0;
  unsigned Depth = 0;
  /// A Bloom filter of its symbols.
  uint64_t Symbols = 0;
  llvm::SmallVector<Term, 3> Operands;
  /// For a table, which is a constant or a choice between tables: its values, in order.
  llvm::SmallVector<int64_t, 1> Table;
  mutable Origin From;
  /// For a symbol: terms that it depends on in some way that is not known.
  mutable llvm::SmallVector<Term, 0> Related;

  bool isConstant() const { return Kind == Op::Constant; }
  bool isSymbol() const { return Kind == Op::Free || Kind == Op::Opaque; }
  bool is(int64_t Value) const { return isConstant() && Min == Value; }
};

using TermSet = llvm::SmallSetVector<Term, 8>;
using Replacements = llvm::DenseMap<Term, Term>;

class Terms {
public:
  Term constant(int64_t Value);
  Term symbol(Op Kind, Bounds Range, Origin From, llvm::ArrayRef<Term> Related = {});
  /// `Not`, `And`, `Or` and the condition of `Select` take truth values.
  Term make(Op Kind, Term A, Term B = nullptr, Term C = nullptr);
  Term make(Op Kind, Term A, int64_t B) { return make(Kind, A, constant(B)); }
  Term negate(Term A) { return make(Op::Not, A); }
  Term select(Term If, Term Then, Term Else) { return make(Op::Select, If, Then, Else); }
  Term nonZero(Term A) { return negate(make(Op::Equal, A, constant(0))); }
  Term all(llvm::ArrayRef<Term> Conjuncts);
  /// `T` with other operands.
  Term remake(Term T, const std::array<Term, 3> &Parts);
  /// `Known` also collects the results.
  Term substitute(Term T, Replacements &Known);
  Term substitute(Term T, Term Old, Term New);

  /// A time later than every term so far.
  unsigned tick() { return Backdate ? Backdate : ++Clock; }
  /// Unless zero, the time that `tick` gives.
  unsigned Backdate = 0;

  /// A link in the list of a `PathCondition`.
  struct Conjunct {
    Term Fact;
    const Conjunct *Earlier;
    unsigned Count;
  };
  std::deque<Conjunct> Conjuncts;

private:
  Term fold(Op Kind, Term A, Term B, Term C);
  Term foldArithmetic(Op Kind, Term A, Term B);
  Term foldLogic(Op Kind, Term A, Term B);
  Term foldSelect(Term Condition, Term Then, Term Else);
  Term add(Node New);

  std::deque<Node> Nodes;
  std::unordered_map<int64_t, Term> Constants;
  llvm::DenseMap<std::tuple<int, Term, Term, Term>, Term> Made;
  unsigned Clock = 0, SymbolCount = 0;
};

/// Adds `T` and all its parts, each after its operands.
void collectParts(Term T, TermSet &Parts);
TermSet symbolsOf(Term T);
size_t countParts(Term T);
/// Adds the terms that `T` chooses between.
void collectChoices(Term T, TermSet &Choices);
/// Adds the parts of a conjunction.
void collectConjuncts(Terms &Pool, Term Fact, std::vector<Term> &Conjuncts);

/// What an operation can give, for operands in these ranges.
Bounds boundsOf(Op Kind, Bounds A, Bounds B);

} // namespace gpurace::frontend::host
