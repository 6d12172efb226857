#include "frontend/host/terms/Terms.h"

#include "support/Budgets.h"

#include "llvm/Support/MathExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace gpurace::frontend::host {
namespace {

using Wide = __int128;

/// In 64-bit two's complement. Nothing where C leaves the result undefined.
std::optional<int64_t> compute(Op Kind, int64_t A, int64_t B) {
  switch (Kind) {
  case Op::Add:
    return Wide{A} + B;
  case Op::Sub:
    return Wide{A} - B;
  case Op::Mul:
    return Wide{A} * B;
  case Op::Div:
  case Op::Rem:
    if (B == 0)
      return std::nullopt;
    return Kind == Op::Div ? Wide{A} / B : Wide{A} % B;
  case Op::Shl:
  case Op::Shr:
    if (B < 0 || B > 63)
      return std::nullopt;
    return Kind == Op::Shl ? A << B : A >> B;
  case Op::BitAnd:
    return A & B;
  case Op::BitOr:
    return A | B;
  case Op::BitXor:
    return A ^ B;
  default:
    return std::nullopt;
  }
}

Bounds hull(std::initializer_list<Wide> Values) {
  auto [Low, High] = std::minmax(Values);
  if (Low >= INT64_MAX || High <= INT64_MIN)
    return {};
  return {static_cast<int64_t>(std::max<Wide>(Low, INT64_MIN)),
          static_cast<int64_t>(std::min<Wide>(High, INT64_MAX))};
}

template <typename Function> Bounds corners(Bounds A, Bounds B, Function F) {
  return hull({F(A.Min, B.Min), F(A.Min, B.Max), F(A.Max, B.Min), F(A.Max, B.Max)});
}

Wide magnitude(Bounds A) { return std::max(-Wide{A.Min}, Wide{A.Max}); }

bool commutes(Op Kind) {
  return llvm::is_contained(
      {Op::Add, Op::Mul, Op::BitAnd, Op::BitOr, Op::BitXor, Op::Equal, Op::And, Op::Or}, Kind);
}

bool opposed(Term A, Term B) {
  return (A->Kind == Op::Not && A->Operands[0] == B) || (B->Kind == Op::Not && B->Operands[0] == A);
}

} // namespace

Bounds boundsOf(Op Kind, Bounds A, Bounds B) {
  Bounds Shift = {std::clamp<int64_t>(B.Min, 0, 63), std::clamp<int64_t>(B.Max, 0, 63)};
  switch (Kind) {
  case Op::Add:
    return corners(A, B, std::plus<Wide>());
  case Op::Sub:
    return corners(A, B, std::minus<Wide>());
  case Op::Mul:
    return corners(A, B, std::multiplies<Wide>());
  case Op::Div:
    if (B.Min >= 0 && B.Max > 0)
      return corners(A, {std::max<int64_t>(B.Min, 1), B.Max}, std::divides<Wide>());
    return hull({-magnitude(A), magnitude(A)});
  case Op::Rem: {
    Wide Most = std::max<Wide>(magnitude(B) - 1, 1);
    return hull({std::clamp<Wide>(A.Min, -Most, 0), std::clamp<Wide>(A.Max, 0, Most)});
  }
  case Op::Shl:
    return corners(A, Shift, [](Wide X, Wide Y) { return X << Y; });
  case Op::Shr:
    return corners(A, Shift, [](Wide X, Wide Y) { return X >> Y; });
  case Op::BitAnd:
    if (A.Min < 0 && B.Min < 0)
      return {};
    return {0, std::min(A.Min < 0 ? INT64_MAX : A.Max, B.Min < 0 ? INT64_MAX : B.Max)};
  case Op::BitOr:
  case Op::BitXor:
    if (A.Min < 0 || B.Min < 0)
      return {};
    return {0, static_cast<int64_t>(llvm::NextPowerOf2(A.Max | B.Max) - 1)};
  case Op::Min:
    return {std::min(A.Min, B.Min), std::min(A.Max, B.Max)};
  case Op::Max:
    return {std::max(A.Min, B.Min), std::max(A.Max, B.Max)};
  case Op::Less:
    return {A.Max < B.Min, A.Min < B.Max};
  case Op::Equal:
    return {A.Min == B.Max && A.Max == B.Min, A.Min <= B.Max && B.Min <= A.Max};
  case Op::Not:
    return {A.Max == 0, A.Min == 0};
  case Op::And:
    return boundsOf(Op::Min, A, B);
  case Op::Or:
    return boundsOf(Op::Max, A, B);
  case Op::Select:
    return {std::min(A.Min, B.Min), std::max(A.Max, B.Max)};
  default:
    llvm_unreachable("not an operation");
  }
}

Term Terms::add(Node New) {
  New.Born = tick();
  return &Nodes.emplace_back(std::move(New));
}

Term Terms::constant(int64_t Value) {
  Term &Known = Constants[Value];
  if (!Known)
    Known = &Nodes.emplace_back(Node{{Value, Value}, Op::Constant, 0, 0, 0, {}, {Value}});
  return Known;
}

Term Terms::symbol(Op Kind, Bounds Range, Origin From, llvm::ArrayRef<Term> Related) {
  if (Range.Min == Range.Max)
    return constant(Range.Min);
  const uint64_t Bit = uint64_t{1} << (SymbolCount++ % 64);
  return add({Range, Kind, 0, 0, Bit, {}, {}, From, llvm::SmallVector<Term, 0>(Related)});
}

Term Terms::make(Op Kind, Term A, Term B, Term C) {
  if (Kind == Op::LessEqual)
    return negate(make(Op::Less, B, A));
  if (commutes(Kind) && A->isConstant())
    std::swap(A, B);
  std::tuple Key(static_cast<int>(Kind), A, B, C);
  if (Term Known = Made.lookup(Key))
    return Known;
  Term Result = fold(Kind, A, B, C);
  return Made[Key] = Result;
}

Term Terms::fold(Op Kind, Term A, Term B, Term C) {
  Node New{C ? boundsOf(Kind, *B, *C) : boundsOf(Kind, *A, B ? *B : *A), Kind};
  if (!C && B && A->isConstant() && B->isConstant())
    if (std::optional<int64_t> Value = compute(Kind, A->Min, B->Min))
      return constant(*Value);
  if (New.Min == New.Max)
    return constant(New.Min);
  bool IsLogic = Kind == Op::Not || Kind == Op::And || Kind == Op::Or;
  if (Term Simpler = C         ? foldSelect(A, B, C)
                     : IsLogic ? foldLogic(Kind, A, B)
                               : foldArithmetic(Kind, A, B))
    return Simpler;

  for (Term Operand : {A, B, C})
    if (Operand) {
      New.Operands.push_back(Operand);
      New.Depth = std::max(New.Depth, Operand->Depth + 1);
      New.Symbols |= Operand->Symbols;
      New.From = New.From.Where ? New.From : Operand->From;
    }
  if (C && !B->Table.empty() && !C->Table.empty())
    std::ranges::set_union(B->Table, C->Table, std::back_inserter(New.Table));
  else if (New.Depth > budget::HostTermDepth)
    return symbol(Op::Opaque, New, {.Where = New.From.Where, .IsGuess = true});
  return add(std::move(New));
}

Term Terms::foldArithmetic(Op Kind, Term A, Term B) {
  size_t Values = A->Table.size() * B->Table.size();
  if (Values > 1 && (Values <= budget::HostTableValues || Kind == Op::Equal)) {
    Term Condition = (A->isConstant() ? B : A)->Operands[0];
    auto Arm = [&](Term T, unsigned Which) {
      return !T->isConstant() && T->Operands[0] == Condition ? T->Operands[Which] : T;
    };
    return make(Op::Select, Condition, make(Kind, Arm(A, 1), Arm(B, 1)),
                make(Kind, Arm(A, 2), Arm(B, 2)));
  }
  if (A == B && llvm::is_contained({Op::Sub, Op::Less, Op::Equal, Op::BitXor}, Kind))
    return constant(Kind == Op::Equal);
  if (Kind == Op::Min || Kind == Op::Max) {
    if (A == B || A->Max <= B->Min || B->Max <= A->Min)
      return (A->Max <= B->Min) == (Kind == Op::Min) ? A : B;
    return nullptr;
  }
  if (Kind == Op::Sub && A->Kind == Op::Add && llvm::is_contained(A->Operands, B))
    return A->Operands[A->Operands[0] == B];
  if (Kind == Op::Sub && A->Kind == Op::Add && B->Kind == Op::Add &&
      A->Operands[0] == B->Operands[0])
    return make(Op::Sub, A->Operands[1], B->Operands[1]);
  if (!B->isConstant())
    return nullptr;

  int64_t Right = B->Min;
  Term Inner = A->Operands.size() == 2 && A->Operands[1]->isConstant() ? A->Operands[1] : nullptr;
  if (Right == 0 && llvm::is_contained({Op::Add, Op::Shl, Op::Shr, Op::BitOr, Op::BitXor}, Kind))
    return A;
  if (Right == 1 && (Kind == Op::Mul || Kind == Op::Div))
    return A;
  if (Right == 1 && Kind == Op::Rem)
    return constant(0);
  if (Kind == Op::Sub)
    return make(Op::Add, A, make(Op::Sub, constant(0), B));
  if (Kind == Op::Shl && Right > 0 && Right < 63)
    return make(Op::Mul, A, int64_t{1} << Right);
  if (Inner && A->Kind == Kind && (Kind == Op::Add || Kind == Op::Mul))
    return make(Kind, A->Operands[0], make(Kind, Inner, B));
  if (Inner && A->Kind == Op::Mul && Right > 0 && Inner->Min % Right == 0 &&
      (Kind == Op::Div || Kind == Op::Rem))
    return make(Op::Mul, A->Operands[0], make(Kind, Inner, B));
  // So that `a[i].x` and `a[i].y` are picked by the same tests of `i`.
  if (Inner && Kind == Op::Equal && A->Kind == Op::Add)
    return make(Op::Equal, A->Operands[0], make(Op::Sub, B, Inner));
  if (Inner && Kind == Op::Equal && A->Kind == Op::Mul && Inner->Min > 0)
    return Right % Inner->Min == 0 ? make(Op::Equal, A->Operands[0], Right / Inner->Min)
                                   : constant(0);
  if (Kind == Op::Equal && A->within(Truth))
    return Right == 1 ? A : negate(A);
  return nullptr;
}

Term Terms::foldLogic(Op Kind, Term A, Term B) {
  if (Kind == Op::Not)
    return A->Kind == Op::Not ? A->Operands[0] : nullptr;
  // A constant that decides the result has been seen in its range.
  if (A == B || B->isConstant())
    return A;
  if (opposed(A, B))
    return constant(Kind == Op::Or);
  // `(a && b) || !a` is `b || !a`: what is left when a branch with a check joins the other.
  for (auto [Both, One] : {std::pair(A, B), std::pair(B, A)})
    if (Kind == Op::Or && Both->Kind == Op::And && opposed(Both->Operands[0], One))
      return make(Op::Or, One, Both->Operands[1]);
  return nullptr;
}

Term Terms::foldSelect(Term Condition, Term Then, Term Else) {
  if (Condition->isConstant() || Then == Else)
    return Condition->is(0) ? Else : Then;
  if (Condition->Kind == Op::Not)
    return make(Op::Select, Condition->Operands[0], Else, Then);
  if (Then->Kind == Op::Select && Then->Operands[0] == Condition)
    return make(Op::Select, Condition, Then->Operands[1], Else);
  if (Else->Kind == Op::Select && Else->Operands[0] == Condition)
    return make(Op::Select, Condition, Then, Else->Operands[2]);
  if (Condition->Kind == Op::Less && (Then->Table.empty() || Else->Table.empty()))
    for (const auto &[Kind, Lesser] : {std::pair(Op::Min, Then), std::pair(Op::Max, Else)})
      if (Condition->Operands[0] == Lesser &&
          Condition->Operands[1] == (Lesser == Then ? Else : Then))
        return Then->isConstant() ? make(Kind, Else, Then) : make(Kind, Then, Else);
  if (Then->within(Truth) && Else->within(Truth))
    return make(Op::Or, make(Op::And, Condition, Then), make(Op::And, negate(Condition), Else));
  return nullptr;
}

Term Terms::all(llvm::ArrayRef<Term> Conjuncts) {
  Term Result = constant(1);
  for (Term Next : llvm::reverse(Conjuncts))
    Result = make(Op::And, Next, Result);
  return Result;
}

Term Terms::remake(Term T, const std::array<Term, 3> &Parts) {
  if (std::equal(T->Operands.begin(), T->Operands.end(), Parts.begin()))
    return T;
  // A check that was made in a loop must not come to look like one of its result.
  llvm::SaveAndRestore Backdated(Backdate, T->Born);
  return make(T->Kind, Parts[0], Parts[1], Parts[2]);
}

Term Terms::substitute(Term T, Replacements &Known) {
  if (Term Found = Known.lookup(T))
    return Found;
  if (T->Operands.empty())
    return T;
  std::array<Term, 3> Parts{};
  for (auto [Part, Operand] : llvm::zip(Parts, T->Operands))
    Part = substitute(Operand, Known);
  Term Result = remake(T, Parts);
  return Known[T] = Result;
}

Term Terms::substitute(Term T, Term Old, Term New) {
  Replacements Known = {{Old, New}};
  return substitute(T, Known);
}

void collectParts(Term T, TermSet &Parts) {
  if (Parts.contains(T))
    return;
  for (Term Operand : T->Operands)
    collectParts(Operand, Parts);
  Parts.insert(T);
}

TermSet symbolsOf(Term T) {
  TermSet Parts;
  collectParts(T, Parts);
  Parts.remove_if([](Term Part) { return !Part->isSymbol(); });
  return Parts;
}

size_t countParts(Term T) {
  TermSet Parts;
  collectParts(T, Parts);
  return Parts.size();
}

void collectChoices(Term T, TermSet &Choices) {
  TermSet Seen;
  Seen.insert(T);
  for (size_t I = 0; I < Seen.size(); ++I) {
    if (Seen[I]->Kind == Op::Select)
      Seen.insert_range(llvm::drop_begin(Seen[I]->Operands));
    else
      Choices.insert(Seen[I]);
  }
}

void collectConjuncts(Terms &Pool, Term Fact, std::vector<Term> &Conjuncts) {
  if (Fact->Kind == Op::And) {
    for (Term Part : Fact->Operands)
      collectConjuncts(Pool, Part, Conjuncts);
  } else if (Fact->Kind == Op::Not && Fact->Operands[0]->Kind == Op::Or) {
    for (Term Part : Fact->Operands[0]->Operands)
      collectConjuncts(Pool, Pool.negate(Part), Conjuncts);
  } else if (!Fact->is(1) && !llvm::is_contained(Conjuncts, Fact)) {
    Conjuncts.push_back(Fact);
  }
}

} // namespace gpurace::frontend::host
