#include "verify/DescribePrecondition.h"

#include "frontend/device/vocabulary/Names.h"
#include "ir/Explanations.h"
#include "ir/Polynomial.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace gpurace {
using namespace ir;

namespace {

/// Turns `2 * (n / 2)` into `n`, wherever `n` is known to be even.
Expr rejoined(Expr A) { return recombine(mapOperands(A, rejoined)); }

/// The lowering writes a parameter that is stated to be a multiple or a power of two in terms of
/// its quotient or logarithm. This puts the parameter back. Null if another name stays.
Expr inParameters(const Kernel &K, Expr Holds) {
  Context &C = Holds.context();
  Substitution Back;
  llvm::SmallDenseSet<Expr, 16> Named;
  Named.insert_range(llvm::concat<const Expr>(K.Shape.BlockDim, K.Shape.GridDim));
  for (const Parameter &Each : K.Parameters) {
    Named.insert(Each.Value);
    if (Each.Value.isConst() || Each.Value.isVariable() || Each.IsPointer)
      continue;
    const Summand Part = Polynomial(Each.Value).Terms.front();
    const Expr Whole = C.variable(
        {.Name = Each.Name, .Bounds = Each.Value.range(), .Multiple = magnitude(Part.Coefficient)});
    Named.insert(Whole);
    Back.set(Part.Monomial, div(Whole, Part.Coefficient));
  }
  const Expr Plain = rejoined(Back(Holds));
  bool Foreign = false;
  walk(Plain, [&](Expr Part) {
    Foreign |= Part.is(ExprKind::Apply) && !Named.contains(Part);
    return !Foreign;
  });
  return Foreign ? Expr() : Plain;
}

std::string subjectOf(const llvm::Function &Source, const PossibleOverlap &Link) {
  auto Name = [&](const Pointers &Side) {
    return (Side.Stored ? "the pointers in '" : "'") + vocabulary::nameObject(Source, Side.Buffer) +
           "'";
  };
  if (!Link.First)
    return "the kernel's pointers lead to ";
  if (Link.First == Link.Second)
    return Name(*Link.First) + " lead to ";
  const bool IsPlain = !Link.First->Stored && Link.Second && !Link.Second->Stored;
  return Name(*Link.First) + " and " +
         (Link.Second ? Name(*Link.Second) : "the kernel's other pointers") +
         (IsPlain ? " are " : " lead to ");
}

} // namespace

Condition describePrecondition(const llvm::Function &Source, const Kernel &Lowered,
                               const analysis::Precondition &Needed, const Location &Where) {
  if (Needed.Apart)
    return {subjectOf(Source, *Needed.Apart) + explanation::DifferentBuffers, "", Where};
  if (Needed.Distinct) {
    ObjectRef Array = Needed.Distinct->Array.In->Root;
    for (const Expr Step : Needed.Distinct->Array.Path)
      Array.Path.push_back(static_cast<int64_t>(Step.value()));
    const std::string Text = "distinct(" + vocabulary::nameObject(Source, Array) + ")";
    return {Text, "// gpurace: assume " + Text, Where};
  }
  const Expr Subject = Needed.PowerOfTwo ? Needed.PowerOfTwo : Needed.Holds;
  const Expr Own = inParameters(Lowered, Subject);
  std::string Text = toString(Own ? Own : Subject);
  if (Needed.PowerOfTwo)
    Text = llvm::formatv("{0} > 0 && ({0} & ({0} - 1)) == 0", Text).str();
  if (!Own)
    return {Text + " in the host code", "", Where};
  return {Text, "assert(" + Text + ");", Where};
}

} // namespace gpurace
