#include "ir/Kernel.h"

#include "ir/Polynomial.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::ir {

Expr Geometry::rankInCluster() const {
  Expr Sum = Rank.context().constant(0);
  for (const unsigned Axis : {2, 1, 0})
    Sum = Sum * Cluster[Axis] + mod(BlockIdx[Axis], Cluster[Axis]);
  return Sum;
}

std::array<Expr, 3> Geometry::threadOfRank(Expr Other) const {
  std::array<Expr, 3> Index = ThreadIdx;
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    if (ThreadIdx[Axis].isConst())
      continue;
    const bool Last = llvm::all_of(llvm::drop_begin(ThreadIdx, Axis + 1),
                                   [](Expr Later) { return Later.isConst(); });
    Index[Axis] = Last ? Other : mod(Other, BlockDim[Axis]);
    Other = div(Other, BlockDim[Axis]);
  }
  return Index;
}

llvm::SmallVector<const Loop *, 4> nest(const Loop *Innermost) {
  llvm::SmallVector<const Loop *, 4> Loops;
  for (; Innermost; Innermost = Innermost->Parent)
    Loops.insert(Loops.begin(), Innermost);
  return Loops;
}

const Unknown *Kernel::unknown(Expr Application) const {
  if (!Application.is(ExprKind::Apply))
    return nullptr;
  const auto Found = Unknowns.find(Application.symbol().Id);
  return Found == Unknowns.end() ? nullptr : &Found->second;
}

std::optional<ObjectRef> Place::buffer() const {
  ObjectRef Buffer = In->Root;
  for (const Expr Step : Path)
    if (Step.isConst())
      Buffer.Path.push_back(static_cast<int64_t>(Step.value()));
  return In->Untraced || Buffer.Path.size() < Path.size() ? std::nullopt : std::optional(Buffer);
}

bool Place::mayBeBehind(const ObjectRef &Buffer) const {
  ObjectRef Reached = In->Root;
  for (const auto [Step, Offset] : llvm::zip(Path, Buffer.Path))
    if (Step.range().contains(Offset))
      Reached.Path.push_back(Offset);
  return !In->Untraced && Reached == Buffer;
}

bool mayOverlap(const Access &A, const Access &B) {
  if (A.At.In->Untraced || B.At.In->Untraced)
    return A.At.In->Where != Space::Constant && B.At.In->Where != Space::Constant;
  if (A.At.In != B.At.In)
    return false;
  for (const auto [X, Y] : llvm::zip(A.At.Path, B.At.Path))
    if (X.range().meet(Y.range()).empty())
      return false;
  const Range X = A.At.Offset.range() + Range{0, A.Size.range().Hi - 1};
  const Range Y = B.At.Offset.range() + Range{0, B.Size.range().Hi - 1};
  if (X.meet(Y).empty())
    return false;
  const Polynomial First(A.At.Offset), Second(B.At.Offset);
  const Int Stride = gcd(First.content(), Second.content());
  if (Stride == 0)
    return true;
  const Int Gap = euclidMod(Second.Constant - First.Constant, Stride);
  return Gap < A.Size.range().Hi || Stride - Gap < B.Size.range().Hi;
}

SpaceSet Object::spaces() const {
  if (IsScratch || IsImage)
    return IsImage ? Images : 0;
  return !Untraced && includes(AllSpaces, setOf(Where)) ? setOf(Where) : AllSpaces;
}

bool Kernel::ordersInPart() const {
  return llvm::any_of(Syncs,
                      [](const Sync &S) {
                        return S.Orders != AllSpaces && S.Is != Sync::Kind::ProxyFence;
                      }) ||
         llvm::any_of(Accesses, [](const Access &A) { return A.Orders != AllSpaces; });
}

} // namespace gpurace::ir
