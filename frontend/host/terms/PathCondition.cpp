#include "frontend/host/terms/PathCondition.h"

#include "frontend/host/terms/Facts.h"
#include "support/Budgets.h"

namespace gpurace::frontend::host {

void PathCondition::add(Terms &Pool, Term Fact) {
  if (Fact->Kind == Op::And) {
    for (Term Part : Fact->Operands)
      add(Pool, Part);
  } else if (Fact->Kind == Op::Not && Fact->Operands[0]->Kind == Op::Or) {
    for (Term Part : Fact->Operands[0]->Operands)
      add(Pool, Pool.negate(Part));
  } else if (!Fact->is(1)) {
    Last = &Pool.Conjuncts.emplace_back(Fact, Last, size() + 1);
  }
}

Term PathCondition::decide(Terms &Pool, Term Condition) const {
  if (Condition->isConstant())
    return Condition;
  constexpr unsigned ShortDepth = 6;
  const Term Opposite = Pool.negate(Condition);
  llvm::SmallVector<Term, 8> Bearing;
  unsigned Seen = 0;
  for (const auto *Each = Last; Each && ++Seen <= budget::HostRecentFacts; Each = Each->Earlier) {
    if (Each->Fact == Condition || Each->Fact == Opposite)
      return Pool.constant(Each->Fact == Condition);
    if ((Each->Fact->Symbols & Condition->Symbols) != 0 && Each->Fact->Depth <= ShortDepth &&
        Bearing.size() < Bearing.capacity())
      Bearing.push_back(Each->Fact);
  }
  // Ranges cannot show that an unsigned `n >= 2` rules out `n == 0`.
  if (const Term Equation = Condition->Kind == Op::Not ? Opposite : Condition;
      Equation->Kind == Op::Equal && Equation->Operands[1]->isConstant() &&
      llvm::any_of(Bearing, [&](Term Fact) {
        return Pool.substitute(Fact, Equation->Operands[0], Equation->Operands[1])->is(0);
      }))
    return Pool.constant(Equation != Condition);
  std::ranges::reverse(Bearing);
  const Term Simpler = Bearing.empty() || Condition->Depth > 4 * ShortDepth
                           ? Condition
                           : underFacts(Pool, Bearing, Condition);
  return Simpler->isConstant() ? Simpler : Condition;
}

unsigned PathCondition::shared(const PathCondition &Other) const {
  const Terms::Conjunct *A = Last, *B = Other.Last;
  while (A && B && A != B)
    if (A->Count >= B->Count)
      A = A->Earlier;
    else
      B = B->Earlier;
  return A && B ? A->Count : 0;
}

std::vector<Term> PathCondition::conjuncts(unsigned Skipped) const {
  std::vector<Term> Found;
  for (const auto *Each = Last; Each && Each->Count > Skipped; Each = Each->Earlier)
    Found.push_back(Each->Fact);
  std::ranges::reverse(Found);
  return Found;
}

Term PathCondition::join(Terms &Pool, const PathCondition &Other) {
  const unsigned Shared = shared(Other);
  const std::vector<Term> Mine = conjuncts(Shared), Theirs = Other.conjuncts(Shared);
  while (size() > Shared)
    Last = Last->Earlier;
  // The two parted at some branch, so either one's conditions tell them apart.
  Term IsMine = nullptr;
  for (const auto &[One, Rest] : {std::pair(&Mine, &Theirs), std::pair(&Theirs, &Mine)})
    if (!One->empty() && !IsMine) {
      std::vector<Term> Opposite;
      collectConjuncts(Pool, Pool.negate(One->front()), Opposite);
      if (Opposite.size() <= Rest->size() &&
          std::equal(Opposite.begin(), Opposite.end(), Rest->begin())) {
        const Term Here = One->front(), There = Pool.negate(Here);
        IsMine = One == &Mine ? Here : There;
        add(Pool, Pool.make(Op::Or, There, Pool.all(llvm::ArrayRef(*One).drop_front())));
        add(Pool,
            Pool.make(Op::Or, Here, Pool.all(llvm::ArrayRef(*Rest).drop_front(Opposite.size()))));
      }
    }
  if (IsMine)
    return IsMine;
  add(Pool, Pool.make(Op::Or, Pool.all(Mine), Pool.all(Theirs)));
  IsMine = Theirs.empty() || (!Mine.empty() && Mine.size() <= Theirs.size())
               ? Pool.all(Mine)
               : Pool.negate(Pool.all(Theirs));
  return IsMine->isConstant() ? Pool.symbol(Op::Opaque, Truth, {.IsGuess = true}) : IsMine;
}

} // namespace gpurace::frontend::host
