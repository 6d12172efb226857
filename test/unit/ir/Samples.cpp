#include "test/unit/ir/Samples.h"

#include "llvm/ADT/STLExtras.h"

#include <cstdlib>

namespace gpurace::test {
using namespace ir;

namespace {

/// Operands stay below this, so that the product of two fits.
constexpr Int Largest = power2(58);

struct Operation {
  Expr (*Build)(Expr, Expr);
  Int (*Compute)(Int, Int);
};

Int floorOf(Int A, Int B) { return A / B - (A % B < 0 ? 1 : 0); }
Int quotient(Int A, Int B) { return B == 0 ? 0 : (B > 0 ? floorOf(A, B) : -floorOf(A, -B)); }
Int rest(Int A, Int B) { return A - quotient(A, B) * B; }
Int ones(Int A) { return llvm::popcount(static_cast<uint64_t>(A)); }

constexpr Operation Plus{operator+, [](Int A, Int B) { return A + B; }};
constexpr Operation Minus{operator-, [](Int A, Int B) { return A - B; }};
constexpr Operation Times{operator*, [](Int A, Int B) { return A * B; }};
constexpr Operation Over{div, quotient}, Modulo{mod, rest};
constexpr Operation Both{operator&, [](Int A, Int B) { return A & B; }};
constexpr Operation Equal{eq, [](Int A, Int B) -> Int { return A == B; }};

constexpr Operation Arithmetic[] = {
    Plus,
    Plus,
    Minus,
    Times,
    Times,
    Over,
    Over,
    Modulo,
    Modulo,
    {truncDiv, [](Int A, Int B) { return B == 0 ? 0 : A / B; }},
    {truncRem, [](Int A, Int B) { return B == 0 ? A : A % B; }},
    {bitAnd, [](Int A, Int B) { return A & B; }},
    {bitOr, [](Int A, Int B) { return A | B; }},
    {bitXor, [](Int A, Int B) { return A ^ B; }},
    {minOf, [](Int A, Int B) { return std::min(A, B); }},
    {maxOf, [](Int A, Int B) { return std::max(A, B); }},
    {[](Expr A, Expr B) { return popcount(A) + B; }, [](Int A, Int B) { return ones(A) + B; }},
    {[](Expr A, Expr B) { return recombine(div(A, B) * B + mod(A, B)); },
     [](Int A, Int) { return A; }},
    {[](Expr A, Expr B) { return lookUp(A, {B, B, A, -B}); },
     [](Int A, Int B) { return A < 2 ? B : (A == 2 ? A : -B); }},
};

constexpr Operation Comparisons[] = {
    Equal,
    {[](Expr A, Expr B) { return ~eq(A, B); }, [](Int A, Int B) -> Int { return A != B; }},
    {le, [](Int A, Int B) -> Int { return A <= B; }},
    {lt, [](Int A, Int B) -> Int { return A < B; }},
};

constexpr Operation Connectives[] = {
    Both,
    {operator|, [](Int A, Int B) { return A | B; }},
    {implies, [](Int A, Int B) -> Int { return A <= B; }},
    {iff, Equal.Compute},
};

/// Gives `A` where the result would be too large.
Sample apply(const Operation &Op, const Sample &A, const Sample &B) {
  Sample Result;
  for (const auto [X, Y] : llvm::zip(A.Values, B.Values))
    if (magnitude(Result.Values.emplace_back(Op.Compute(X, Y))) > Largest)
      return A;
  Result.Built = Op.Build(A.Built, B.Built);
  return Result;
}

std::vector<Model> pointsOf(llvm::ArrayRef<Expr> Variables) {
  std::vector<Model> Points(1);
  for (const Expr Variable : Variables)
    for (Model &Point : std::exchange(Points, {}))
      for (Int Value = Variable.range().Lo; Value <= Variable.range().Hi; ++Value) {
        Point[Variable] = Value;
        Points.push_back(Point);
      }
  return Points;
}

} // namespace

Samples::Samples(unsigned Seed) : Random(Seed) {
  llvm::SmallVector<Expr, 4> Names;
  const bool Four = between(0, 1) == 0;
  for (const char *Name : {"x", "y", "z", "w"}) {
    if (!Four && Names.size() == 3)
      break;
    const Int Starts[] = {0, 0, 0, 1, between(-6, 4), anyConstant() - 2};
    const Int Lo = Starts[between(0, 5)];
    Names.push_back(C.variable({Name, {Lo, Lo + between(1, Four ? 4 : 8)}}));
  }
  Points = pointsOf(Names);
  for (const Expr Name : Names)
    Variables.push_back({Name, interpret(Name, Points)});
}

// The standard's distributions differ between libraries, and a seed must mean one test everywhere.
Int Samples::between(Int Lo, Int Hi) { return Lo + Random() % (Hi - Lo + 1); }

Sample Samples::constant(Int Value) {
  return {C.constant(Value), std::vector<Int>(Points.size(), Value)};
}

Int Samples::anyConstant() {
  const Int Choices[] = {between(-4, 12),       between(1, 6),
                         power2(between(1, 5)), power2(between(1, 5)) - 1,
                         between(-40, 100),     power2(between(30, 32)) * between(-1, 1)};
  return Choices[between(0, std::size(Choices) - 1)];
}

Sample Samples::leaf() {
  const Int Kind = between(0, 5);
  if (Kind == 0 && !Earlier.empty())
    return Earlier[between(0, Earlier.size() - 1)];
  return Kind <= 2 ? constant(anyConstant()) : Variables[between(0, Variables.size() - 1)];
}

Sample Samples::number(unsigned Depth) {
  if (Depth == 0)
    return leaf();
  const Sample A = number(Depth - 1), B = number(between(0, 1) * between(0, Depth - 1));
  if (between(0, 9) > 0) {
    const Operation &Op = Arithmetic[between(0, std::size(Arithmetic) - 1)];
    return Earlier.emplace_back(between(0, 3) > 0 ? apply(Op, A, B) : apply(Op, B, A));
  }
  Sample Choice = formula(between(0, 1));
  Choice.Built = ite(Choice.Built, A.Built, B.Built);
  for (auto [Value, Then, Else] : llvm::zip(Choice.Values, A.Values, B.Values))
    Value = Value != 0 ? Then : Else;
  return Earlier.emplace_back(std::move(Choice));
}

/// The two sides are shifted to meet at some point, or most comparisons would be constant.
Sample Samples::compared(const Sample &A, const Sample &B) {
  const size_t At = between(0, Points.size() - 1);
  const Int Shift = between(0, 2) == 0 ? 0 : A.Values[At] - B.Values[At] + between(-1, 1);
  const Operation &Op = Comparisons[between(0, std::size(Comparisons) - 1)];
  const Sample Moved = apply(Plus, B, constant(Shift));
  return between(0, 1) == 0 ? apply(Op, A, Moved) : apply(Op, Moved, A);
}

Sample Samples::formula(unsigned Depth) {
  const Sample A = Depth == 0 ? number(between(0, 2)) : formula(Depth - 1);
  if (Depth == 0)
    return compared(A, leaf());
  const Sample B = formula(between(0, Depth - 1));
  return apply(Connectives[between(0, std::size(Connectives) - 1)], A, B);
}

Sample Samples::linear() {
  Sample Sum = constant(between(-8, 8));
  for (const Sample &Variable : Variables)
    if (between(0, 3) > 0)
      Sum = apply(Plus, Sum, apply(Times, Variable, constant(between(-5, 5))));
  return Sum;
}

Sample Samples::index() {
  Sample Sum = number(between(0, 1));
  for (Int Digits = between(1, 2); Digits > 0; --Digits) {
    const Sample Stride = leaf();
    Sample Digit = leaf();
    if (between(0, 1) == 0)
      Digit = apply(Modulo, Digit, Stride);
    const Operation &Join = between(0, 3) > 0 ? Plus : Minus;
    Sum = apply(Join, apply(Times, Sum, Stride), Digit);
  }
  return Sum;
}

Sample Samples::query() {
  const auto Side = [this] { return between(0, 1) == 0 ? index() : number(3); };
  const Sample A = Side(), B = Side();
  const size_t At = between(0, Points.size() - 1);
  Sample All = apply(Equal, A, apply(Plus, B, constant(A.Values[At] - B.Values[At])));
  for (Int Parts = between(1, 4); Parts > 0; --Parts)
    All = apply(Both, All,
                between(0, 2) == 0 ? compared(linear(), constant(0)) : formula(between(0, 1)));
  return All;
}

Int interpret(Expr A, const Model &Point) {
  const auto Of = [&](unsigned I) { return interpret(A.operand(I), Point); };
  const auto Holds = [&](Expr Part) { return interpret(Part, Point) != 0; };
  Int Value = A.is(ExprKind::Product) ? 1 : A.value();
  switch (A.kind()) {
  case ExprKind::Const:
  case ExprKind::Sum:
  case ExprKind::Product:
    for (unsigned I = 0; I < A.operands().size(); ++I)
      Value = A.is(ExprKind::Sum) ? Value + A.node()->Coefficients[I] * Of(I) : Value * Of(I);
    return Value;
  case ExprKind::Apply:
    return Point.at(A);
  case ExprKind::Div:
    return quotient(Of(0), Of(1));
  case ExprKind::Mod:
    return rest(Of(0), Of(1));
  case ExprKind::Ite:
    return Of(Of(0) != 0 ? 1 : 2);
  case ExprKind::BitAnd:
    return Of(0) & Of(1);
  case ExprKind::BitXor:
    return Of(0) ^ Of(1);
  case ExprKind::Popcount:
    return ones(Of(0));
  case ExprKind::Ge0:
    return Of(0) >= 0;
  case ExprKind::Eq0:
    return Of(0) == 0;
  case ExprKind::Ne0:
    return Of(0) != 0;
  case ExprKind::True:
  case ExprKind::And:
    return llvm::all_of(A.operands(), Holds);
  case ExprKind::False:
  case ExprKind::Or:
    return llvm::any_of(A.operands(), Holds);
  }
  llvm_unreachable("every kind is listed");
}

std::vector<Int> interpret(Expr A, llvm::ArrayRef<Model> Points) {
  std::vector<Int> Values;
  for (const Model &Point : Points)
    Values.push_back(interpret(A, Point));
  return Values;
}

bool satisfiable(Expr Formula) {
  llvm::SmallVector<Expr, 4> Variables;
  walk(Formula, [&](Expr Part) {
    if (Part.isVariable())
      Variables.push_back(Part);
    return true;
  });
  return llvm::is_contained(interpret(Formula, pointsOf(Variables)), 1);
}

std::string forSeeds(unsigned Count, llvm::function_ref<std::string(Samples &)> Check) {
  if (const char *Effort = std::getenv("GPURACE_TEST_EFFORT"))
    Count *= std::stoul(Effort);
  unsigned Overflows = 0;
  for (unsigned Seed = 0; Seed < Count; ++Seed) {
    Samples Space(Seed);
    try {
      std::string Complaint = Check(Space);
      if (Complaint.empty())
        continue;
      for (const Sample &Each : Space.Variables)
        Complaint += "\n" + toString(Each.Built) + " from " + toString(Each.Built.range().Lo) +
                     " to " + toString(Each.Built.range().Hi);
      return "seed " + std::to_string(Seed) + ": " + Complaint;
    } catch (const Overflow &) {
      ++Overflows;
    }
  }
  return Overflows * 10 > Count ? "too many samples overflow" : "";
}

} // namespace gpurace::test
