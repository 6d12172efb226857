#include "analysis/OrdinaryInputs.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

bool reads(const Kernel &K, Expr Index) {
  std::vector<Expr> Uses;
  for (const Access &A : K.Accesses)
    llvm::append_values(Uses, A.Guard, A.At.Offset, A.At.Base);
  for (const Sync &S : K.Syncs)
    Uses.push_back(S.Guard);
  bool Found = llvm::is_contained(Uses, Index);
  // An unknown that may differ from thread to thread takes all indices as its operands.
  walk(Uses, [&](Expr Part) {
    Found |= !K.unknown(Part) && llvm::is_contained(Part.operands(), Index);
    return !Found;
  });
  return Found;
}

/// Whether nothing in sight says that a size exceeds 1, as `(n + 63) / 64` would.
bool isUnseen(const Kernel &K, Expr Size) {
  return Size.has(HostOpaque) && llvm::none_of(K.Definitions, [&](const Definition &Each) {
           bool Divides = false;
           walk(Each.Input == Size ? Each.Value : Size, [&](Expr Part) {
             Divides |= Part.is(ExprKind::Div) && Part.operand(0).has(GrowsWithSize);
             return !Divides;
           });
           return Divides;
         });
}

/// A tuner picks whole warps, and a power of two unless the code shows otherwise.
Expr ordinaryBlock(const Geometry &Shape) {
  Expr Round = Shape.Rank.context().truth(!Shape.blockSize().has(HostOpaque));
  for (Int Size = Shape.Machine.WarpSize; Size <= Shape.Machine.Limits.BlockThreads; Size *= 2)
    Round |= eq(Shape.blockSize(), Size);
  return Round;
}

} // namespace

llvm::SmallVector<Expr, 4> unreadAxes(const Kernel &K) {
  const Geometry &Shape = K.Shape;
  llvm::SmallVector<Expr, 4> Single;
  const auto Add = [&](Expr Size, Expr Index) {
    if (isUnseen(K, Size) && Size.range().contains(1) && !reads(K, Index))
      Single.push_back(eq(Size, 1));
  };
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Add(Shape.GridDim[Axis], Shape.BlockIdx[Axis]);
    if (Axis > 0)
      Add(Shape.BlockDim[Axis], Shape.ThreadIdx[Axis]);
  }
  return Single;
}

Expr ordinaryInputs(const Queries &Q, Expr Formula, Int Least) {
  Expr Usual = allOf(Q.C, unreadAxes(Q.K));
  if (Least > 0)
    Usual &= ordinaryBlock(Q.K.Shape);
  for (const Expr Variable : variablesIn(Formula))
    if (Variable.range().Hi >= Least && Q.Extents.contains(Variable))
      Usual &= ge(Variable, Least);
  return Usual;
}

} // namespace gpurace::analysis
