#include "solver/LocalSearch.h"

#include "support/Budgets.h"

#include "ir/Polynomial.h"
#include "solver/Circuit.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::solver {
using namespace ir;

namespace {

class LocalSearch {
public:
  LocalSearch(Expr Formula, llvm::ArrayRef<Expr> SoftConstraints) {
    llvm::SmallVector<Expr, 32> Parts;
    for (const Expr Part : conjuncts(Formula))
      llvm::append_range(Parts, conjuncts(solved(Part)));
    for (const Expr Part : Parts)
      Goals.push_back({Gates.add(Part), 1});
    Required = Goals.size();
    Gates.add(Formula);
    for (const Expr Soft : SoftConstraints)
      Goals.push_back({Gates.add(Soft), 0});
    for (unsigned Index = 0; Index < Gates.size(); ++Index)
      if (Gates.gate(Index).IsFree)
        Free.push_back(Index);
    Origin = state();
  }

  std::optional<Model> run(uint64_t Work) {
    if (!reach(Work))
      return std::nullopt;
    for (Goal &Soft : llvm::drop_begin(Goals, Required)) {
      const State Before = state();
      Soft.Weight = 1;
      if (reach(Work / 4))
        continue;
      Soft.Weight = 0;
      restore(Before);
    }
    tidy();
    return Gates.model();
  }

private:
  struct Goal {
    unsigned Gate;
    /// Grows while the goal stays false, which leads out of a local minimum. 0 leaves it out.
    double Weight;
  };
  struct Move {
    unsigned Gate = 0;
    int64_t To = 0;
    double Cost = std::numeric_limits<double>::infinity();
  };
  using State = llvm::SmallVector<int64_t, 32>;

  /// Single changes cannot keep an equation true, so it defines a variable where it can. Returns
  /// what is left of it.
  Expr solved(Expr Part) {
    if (!Part.is(ExprKind::Eq0))
      return Part;
    const Polynomial Zero(Part.operand(0));
    if (Zero.Terms.size() > 2 && Part.has(Varying))
      return Part;
    for (const auto &[Monomial, Coefficient] : llvm::reverse(Zero.Terms))
      if (Monomial.isVariable() && magnitude(Coefficient) == 1)
        if (const Expr Value = Monomial - Part.operand(0) * Coefficient;
            Gates.define(Monomial, Value))
          return inRange(Value, Monomial.range());
    return Part;
  }

  /// From 0 to `Count - 1`, in the same sequence on every run.
  uint64_t random(uint64_t Count) {
    Seed = Seed * 6364136223846793005 + 1442695040888963407;
    return (Seed >> 33) % Count;
  }

  State state() const {
    State Now;
    for (const unsigned Index : Free)
      Now.push_back(Gates.gate(Index).Own);
    return Now;
  }

  void restore(const State &Earlier) {
    for (const auto [Index, Value] : llvm::zip_equal(Free, Earlier))
      if (Gates.gate(Index).Own != Value)
        Gates.set(Index, Value);
  }

  double cost() const {
    double Sum = 0;
    for (const Goal &Each : Goals)
      Sum += Each.Weight * static_cast<double>(Gates.value(Each.Gate));
    return Sum;
  }

  int64_t allowed(unsigned Index, Int Value) const {
    const Range Bounds = Gates.gate(Index).Is.range();
    return saturated(std::clamp(Value, Bounds.Lo, Bounds.Hi));
  }

  /// A false comparison in a false formula.
  unsigned falseLiteral(unsigned Index) {
    for (;;) {
      const Circuit::Gate &At = Gates.gate(Index);
      llvm::SmallVector<unsigned, 8> False;
      if (!At.Is.isLiteral())
        llvm::copy_if(At.Inputs, std::back_inserter(False),
                      [this](unsigned Input) { return Gates.value(Input) != 0; });
      if (False.empty())
        return Index;
      Index = False[random(False.size())];
    }
  }

  /// Tries near values, far ones, and the one at which a linear comparison would turn true.
  void explore(unsigned Source, unsigned Side, Move &Best) {
    const int64_t Now = Gates.gate(Source).Own, Gap = Gates.value(Side);
    const auto Try = [&](Int Wanted) {
      const int64_t To = allowed(Source, Wanted);
      if (To == Now)
        return;
      Gates.set(Source, To);
      if (const double Cost = cost(); Cost < Best.Cost)
        Best = {Source, To, Cost};
    };
    const Range Bounds = Gates.gate(Source).Is.range();
    const unsigned Bits = std::min(bitLength(Bounds.Hi - Bounds.Lo), 40U);
    for (const Int Step : {Int{1}, power2(random(std::max(Bits, 1U)))})
      for (const Int Change : {Step, -Step}) {
        Try(Now + Change);
        const Int Moved = Int{Gates.gate(Source).Own} - Now, Gained = Int{Gates.value(Side)} - Gap;
        if (Gained == 0 || Gap == 0)
          continue;
        const Int Root = euclidDiv(-Gap * Moved, Gained);
        Try(Now + Root);
        if (Root * Gained != -Gap * Moved)
          Try(Now + Root + 1);
        break;
      }
    Try(Gates.value(Free[random(Free.size())]));
    Gates.set(Source, Now);
  }

  void step(llvm::ArrayRef<Goal *> Unmet) {
    const unsigned Literal = falseLiteral(Unmet[random(Unmet.size())]->Gate);
    const llvm::ArrayRef<unsigned> Sources = Gates.sources(Literal);
    if (Sources.empty())
      return;
    const double Now = cost();
    Move Best;
    const uint64_t First = random(Sources.size());
    for (size_t I = 0; I < std::min<size_t>(Sources.size(), budget::LocalSearchMoves); ++I)
      explore(Sources[(First + I) % Sources.size()], Gates.gate(Literal).Inputs.front(), Best);
    if (Best.Cost < Now)
      return Gates.set(Best.Gate, Best.To);
    for (Goal *Each : Unmet)
      Each->Weight *= 1.5;
    if (const unsigned Source = Sources[First]; random(2) == 0)
      Gates.set(Source, allowed(Source, Int{Gates.gate(Source).Own} +
                                            (random(2) == 0 ? 1 : -1) * power2(random(4))));
  }

  /// Whether all goals could be met.
  bool reach(uint64_t Work) {
    const uint64_t Limit = Gates.work() + Work;
    for (uint64_t Steps = 0;; ++Steps) {
      if (Steps % budget::LocalSearchRestart == 0) {
        for (Goal &Each : Goals)
          Each.Weight = std::min(Each.Weight, 1.0);
        if (Steps > 0)
          restore(Origin);
      }
      llvm::SmallVector<Goal *, 16> Unmet;
      for (Goal &Each : Goals)
        if (Each.Weight > 0 && Gates.value(Each.Gate) != 0)
          Unmet.push_back(&Each);
      // A step costs something even where it evaluates nothing.
      if (Unmet.empty() || Gates.work() + Steps * 500 > Limit)
        return Unmet.empty();
      step(Unmet);
    }
  }

  /// Moves each value back towards its start, as far as the goals stay met.
  void tidy() {
    for (const auto [Index, Start] : llvm::zip_equal(Free, Origin)) {
      int64_t Good = Gates.gate(Index).Own;
      for (int64_t Back = Good - Start; Back != 0;) {
        Gates.set(Index, Good - Back);
        const bool Met = cost() == 0;
        Good -= Met ? Back : 0;
        Back = Met && Good == Start ? 0 : Back / 2;
      }
      Gates.set(Index, Good);
    }
  }

  Circuit Gates;
  std::vector<Goal> Goals;
  size_t Required = 0;
  std::vector<unsigned> Free;
  State Origin;
  uint64_t Seed = 1;
};

} // namespace

std::optional<Model> searchLocally(Expr Formula, llvm::ArrayRef<Expr> SoftConstraints,
                                   uint64_t Work) {
  try {
    std::optional<Model> Found = LocalSearch(Formula, SoftConstraints).run(Work);
    const auto Allowed = [](const auto &Entry) {
      return Entry.first.range().contains(Entry.second);
    };
    if (Found && llvm::all_of(*Found, Allowed) && evaluate(Formula, *Found) != 0)
      return Found;
  } catch (const Overflow &) {
    return std::nullopt;
  }
  return std::nullopt;
}

} // namespace gpurace::solver
