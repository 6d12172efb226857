#include "solver/Circuit.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>

namespace gpurace::solver {
using namespace ir;

namespace {

constexpr int64_t Largest = int64_t{1} << 61;
/// What a false comparison costs, beside the logarithm of its gap.
constexpr int64_t FalseCost = int64_t{4} << 23;

/// The bits of a float grow as its logarithm does, by 2^23 for each doubling.
int64_t distance(int64_t Gap) {
  return Gap <= 0 ? 0
                  : FalseCost + std::bit_cast<int32_t>(static_cast<float>(Gap)) -
                        std::bit_cast<int32_t>(1.0F);
}

int64_t remainder(int64_t A, int64_t B) {
  if (B > 0 && (B & (B - 1)) == 0)
    return A & (B - 1);
  const int64_t Rest = B == 0 ? A : A % B;
  return Rest < 0 ? Rest + std::abs(B) : Rest;
}

} // namespace

int64_t saturated(Int Value) {
  return static_cast<int64_t>(std::clamp<Int>(Value, -Largest, Largest));
}

bool Circuit::reaches(Expr From, Expr Variable) const {
  bool Found = false;
  walk(From, [&](Expr Part) {
    const Expr Value = Definitions.lookup(Part);
    Found = Found || Part == Variable || (Value && reaches(Value, Variable));
    return !Found;
  });
  return Found;
}

bool Circuit::define(Expr Variable, Expr Value) {
  return !reaches(Value, Variable) && Definitions.try_emplace(Variable, Value).second;
}

unsigned Circuit::add(Expr A) {
  if (const auto Found = Indices.find(A); Found != Indices.end())
    return Found->second;
  Gate New{.Is = A, .Own = saturated(A.value())};
  for (const Expr Operand : A.operands())
    New.Inputs.push_back(add(Operand));
  for (const Int Coefficient : A.node()->Coefficients)
    New.Coefficients.push_back(saturated(Coefficient));
  if (const Expr Value = Definitions.lookup(A)) {
    New.Inputs.push_back(add(Value));
  } else if (A.is(ExprKind::Apply)) {
    New.IsFree = true;
    New.Own = saturated(std::clamp<Int>(0, A.range().Lo, A.range().Hi));
    llvm::SmallVector<unsigned, 2> &Earlier = Applications[&A.symbol()];
    New.Inputs.append(Earlier);
    Earlier.push_back(Gates.size());
  }
  Values.push_back(compute(New));
  Gates.push_back(std::move(New));
  Cones.clear();
  return Indices[A] = Gates.size() - 1;
}

/// A function has one value for equal operands, which its first application chooses.
int64_t Circuit::application(const Gate &At) const {
  if (!At.IsFree)
    return Values[At.Inputs.front()];
  const size_t Count = At.Is.operands().size();
  for (const unsigned Earlier : llvm::drop_begin(At.Inputs, Count))
    if (std::equal(At.Inputs.begin(), At.Inputs.begin() + Count, Gates[Earlier].Inputs.begin(),
                   [this](unsigned X, unsigned Y) { return Values[X] == Values[Y]; }))
      return Values[Earlier];
  return At.Own;
}

int64_t Circuit::compute(const Gate &At) const {
  const auto Of = [&](unsigned I) { return Values[At.Inputs[I]]; };
  Int Total = At.Own;
  switch (At.Is.kind()) {
  case ExprKind::Const:
  case ExprKind::Sum:
    for (unsigned I = 0; I < At.Inputs.size(); ++I)
      Total += saturated(Int{At.Coefficients[I]} * Of(I));
    return saturated(Total);
  case ExprKind::Product:
    Total = 1;
    for (const unsigned Input : At.Inputs)
      Total = saturated(Total * Values[Input]);
    return saturated(Total);
  case ExprKind::Apply:
    return application(At);
  case ExprKind::Div:
    return Of(1) == 0 ? 0 : (Of(0) - remainder(Of(0), Of(1))) / Of(1);
  case ExprKind::Mod:
    return remainder(Of(0), Of(1));
  case ExprKind::Ite:
    return Of(Of(0) == 0 ? 1 : 2);
  case ExprKind::BitAnd:
    return saturated(Of(0) & Of(1));
  case ExprKind::BitXor:
    return saturated(Of(0) ^ Of(1));
  case ExprKind::Popcount:
    return std::popcount(static_cast<uint64_t>(Of(0)));
  case ExprKind::Ge0:
    return distance(-Of(0));
  case ExprKind::Eq0:
    return distance(std::abs(Of(0)));
  case ExprKind::Ne0:
    return distance(Of(0) == 0 ? 1 : 0);
  case ExprKind::True:
  case ExprKind::And:
    for (const unsigned Input : At.Inputs)
      Total += Values[Input];
    return saturated(Total);
  case ExprKind::False:
  case ExprKind::Or:
    Total = At.Inputs.empty() ? distance(Largest) : Largest;
    for (const unsigned Input : At.Inputs)
      Total = std::min<Int>(Total, Values[Input]);
    return saturated(Total);
  }
  llvm_unreachable("every kind is listed");
}

void Circuit::set(unsigned Free, int64_t Value) {
  Cones.resize(Gates.size());
  std::vector<unsigned> &Cone = Cones[Free];
  if (Cone.empty()) {
    std::vector<bool> Changes(Gates.size());
    for (unsigned Index = Free; Index < Gates.size(); ++Index)
      if (Index == Free || llvm::any_of(Gates[Index].Inputs,
                                        [&](unsigned Input) -> bool { return Changes[Input]; })) {
        Changes[Index] = true;
        Cone.push_back(Index);
      }
  }
  Gates[Free].Own = Value;
  for (const unsigned Index : Cone)
    Values[Index] = compute(Gates[Index]);
  Work += Cone.size();
}

llvm::ArrayRef<unsigned> Circuit::sources(unsigned Index) {
  const auto [Entry, New] = Sources.try_emplace(Index);
  if (!New)
    return Entry->second;
  std::vector<bool> Needed(Index + 1);
  Needed[Index] = true;
  for (unsigned Next = Index + 1; Next-- > 0;) {
    if (!Needed[Next])
      continue;
    for (const unsigned Input : Gates[Next].Inputs)
      Needed[Input] = true;
    if (Gates[Next].IsFree)
      Entry->second.push_back(Next);
  }
  return Entry->second;
}

Model Circuit::model() const {
  Model Found;
  for (const auto [At, Value] : llvm::zip_equal(Gates, Values))
    if (At.Is.is(ExprKind::Apply))
      Found[At.Is] = Value;
  return Found;
}

} // namespace gpurace::solver
