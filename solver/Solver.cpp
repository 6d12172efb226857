#include "solver/Solver.h"

#include "solver/Reduce.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"

namespace gpurace::solver {
using namespace ir;

namespace {

constexpr llvm::StringLiteral TierNames[] = {"simplifier", "ranges", "arithmetic", "cases", "z3"};
constexpr unsigned ModelWork = 300'000;
/// A thread index or a byte is small whatever its value.
constexpr Int MaxSmallRange = 1024;

auto charge(std::chrono::duration<double> &Account) {
  return llvm::scope_exit([&Account, Start = std::chrono::steady_clock::now()] {
    Account += std::chrono::steady_clock::now() - Start;
  });
}

/// Keeps each wide number within `Limit` of the value nearest to zero that it can have.
Expr keptSmall(Expr Formula, Int Limit) {
  llvm::SmallVector<Expr, 16> Parts{Formula};
  walk(Formula, [&](Expr Part) {
    if (Part.is(ExprKind::Apply) && !Part.has(HoldsAddress) &&
        Part.range().Hi - Part.range().Lo > MaxSmallRange) {
      const Int Centre = std::clamp<Int>(0, Part.range().Lo, Part.range().Hi);
      Parts.push_back(inRange(Part, {Centre - Limit, Centre + Limit}));
    }
    return true;
  });
  return allOf(Formula.context(), Parts);
}

} // namespace

Answer Solver::decide(Expr Formula, Smt *With, llvm::DenseMap<Expr, Answer> &Cache) {
  if (const auto Found = Cache.find(Formula); Found != Cache.end())
    return Found->second;
  const auto Timer = charge(Spent);
  const Decision Result = search(Formula, With);
  if (Result.Is != Answer::Unknown)
    ++Settled[static_cast<unsigned>(Result.By)];
  return Cache[Formula] = Result.Is;
}

Answer Solver::check(Expr Formula) { return decide(Formula, &Backend, Checked); }

bool Solver::refutes(Expr Formula) {
  return decide(Formula, nullptr, Tried) == Answer::Unsatisfiable;
}

bool Solver::dismisses(Expr Formula) {
  const auto [Entry, New] = Rewritten.try_emplace(Formula);
  if (New) {
    const auto Timer = charge(Spent);
    const Context::Scratch Temporary(Formula.context());
    Entry->second = reduce(Formula).isFalse();
    Settled[static_cast<unsigned>(Tier::Ranges)] += Entry->second ? 1 : 0;
  }
  return Entry->second;
}

std::optional<Model> Solver::model(Expr Formula, llvm::ArrayRef<Expr> Wishes, Int Scale) {
  const auto Timer = charge(Spent);
  Model Values;
  for (const Int Limit : {8 * Scale, 300 * Scale, 70'000 * Scale, Infinity})
    if (Backend.check(Limit == Infinity ? Formula : keptSmall(Formula, Limit), ModelWork, &Values,
                      Wishes) == Answer::Satisfiable)
      return Values;
  return std::nullopt;
}

std::vector<std::pair<std::string, unsigned>> Solver::tally() const {
  std::vector<std::pair<std::string, unsigned>> Rows;
  for (const auto [Name, Count] : llvm::zip_equal(TierNames, Settled))
    Rows.emplace_back(Name, Count);
  return Rows;
}

} // namespace gpurace::solver
