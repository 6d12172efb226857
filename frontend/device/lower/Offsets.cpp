#include "frontend/device/lower/Offsets.h"

#include "ir/Polynomial.h"
#include "ir/Rewrite.h"

#include "llvm/IR/IntrinsicInst.h"

namespace gpurace::frontend {
using namespace ir;
using llvm::Instruction;
using llvm::isa;

namespace {

/// Unsigned arithmetic is exact modulo 2^32, so it goes wrong only where its result is read.
enum class Read { No, AsSigned, AsUnsigned };

bool isExact(const Instruction &I) {
  return isa<llvm::OverflowingBinaryOperator>(I) && !isa<llvm::TruncInst>(I) && I.hasNoSignedWrap();
}

/// How an instruction reads its operands. Missing where it is no arithmetic.
std::optional<Read> readBy(const Instruction &I, Read Own) {
  if (const auto *Extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&I))
    return Extreme->isSigned() ? Read::AsSigned : Read::AsUnsigned;
  switch (I.getOpcode()) {
  case Instruction::GetElementPtr:
  case Instruction::SExt:
  case Instruction::SDiv:
  case Instruction::AShr:
  case Instruction::SRem:
    return Read::AsSigned;
  case Instruction::ZExt:
  case Instruction::UDiv:
    return Read::AsUnsigned;
  case Instruction::PHI:
  case Instruction::Select:
  case Instruction::Or:
  case Instruction::Xor:
  case Instruction::Freeze:
    return Own;
  // Code that masks or reduces an unsigned value means it to wrap.
  case Instruction::And:
  case Instruction::LShr:
  case Instruction::URem:
    return Read::No;
  default:
    return isa<llvm::CastInst, llvm::OverflowingBinaryOperator>(I) ? std::optional(Read::No)
                                                                   : std::nullopt;
  }
}

/// A loop's test reads its variable too, and goes on for too long once that has wrapped.
Read readByTests(const Instruction &Variable, Read Otherwise) {
  for (const llvm::User *Each : Variable.users())
    if (const auto *Test = llvm::dyn_cast<llvm::ICmpInst>(Each);
        Test && Test->isRelational() && Otherwise != Read::AsSigned)
      Otherwise = Test->isSigned() ? Read::AsSigned : Read::AsUnsigned;
  return Otherwise;
}

class Slicer {
public:
  Slicer(const KernelInfo &Info, const StepIndex &Visited, ValueCache &Values, Kernel &Out)
      : Info(Info), Visited(Visited), Values(Values), Out(Out) {}

  void addFor(const Access &Use) {
    Seen.clear();
    for (const llvm::Value *Operand : Info.Ids.instruction(Use.Site).operand_values())
      if (Operand->getType()->isPointerTy())
        visit(Operand, Read::No, /*IsEarlier=*/false, Use);
  }

private:
  /// With `IsEarlier`, the value comes from another iteration than the access.
  void visit(const llvm::Value *V, Read How, bool IsEarlier, const Access &Use) {
    const auto *I = llvm::dyn_cast<Instruction>(V);
    const auto Found = Visited.find(I);
    if (Found == Visited.end() || widthOf(V) < 32 || !V->getType()->isIntOrPtrTy() ||
        !Seen.insert({V, 2 * static_cast<unsigned>(How) + unsigned{IsEarlier}}).second)
      return;
    const auto &[Own, In] = Found->second;
    IsEarlier |= Own.In && !contains(*Own.In, Use);
    if (widthOf(I) == 32 && isa<llvm::OverflowingBinaryOperator, llvm::TruncInst>(I) &&
        (How != Read::No || isExact(*I)))
      add(*I, Own, Values.get(I, *In).Value, How, IsEarlier, Use);
    if (isa<llvm::PHINode>(I) && In->Source && In->Source->getHeader() == I->getParent()) {
      IsEarlier = true;
      How = readByTests(*I, How);
    }
    if (const std::optional<Read> Next = readBy(*I, How))
      for (const llvm::Value *Operand : I->operand_values())
        visit(Operand, *Next, IsEarlier, Use);
  }

  void add(const Instruction &I, const Step &Own, Expr Value, Read How, bool IsEarlier,
           const Access &Use) {
    Arithmetic New{{IsEarlier ? Own : static_cast<const Step &>(Use), Use.At, Use.Size},
                   isExact(I) || How == Read::AsSigned,
                   isExact(I)};
    const Range Fits{New.HasFloor ? -power2(31) : -Infinity, power2(New.IsSigned ? 31 : 32) - 1};
    if (Value.range().within(Fits) || Value.has(HoldsAddress))
      return;
    New.Site = Own.Site;
    New.At.Offset = Value;
    New.InBounds = Info.C.truth(true);
    if (!IsEarlier) {
      New.Guard = Own.Guard & untainted(Use.Guard, Value);
      New.Bytes = Use.At.In->Untraced ? Expr() : Use.At.Offset;
    } else {
      New.At = {.In = Use.At.In, .Base = Info.C.constant(0), .Offset = Value};
      New.Size = Info.C.constant(1);
    }
    if (Added.insert({Value, New.Guard, Own.Site}).second)
      Out.Indices.push_back(std::move(New));
  }

  /// A test of a value that has overflowed does not keep it from its access. The index in the
  /// grid is left to such a test, as assumption 3 leaves it.
  Expr untainted(Expr Guard, Expr Value) const {
    const auto IsOpenOrSmall = [](const Summand &Term) {
      return Term.Monomial.has(GrowsWithSize | GrowsWithGridOrLoop) ||
             (Term.Monomial.range() * Range::point(Term.Coefficient)).within(Range::ofSigned(24));
    };
    if (Values.Read.countsThreads(Value) && llvm::all_of(Polynomial(Value).Terms, IsOpenOrSmall))
      return Guard;
    llvm::SmallVector<Expr, 8> Tests = conjuncts(Guard);
    llvm::erase_if(Tests, [&](Expr Test) {
      return llvm::all_of(Polynomial(Value).Terms,
                          [&](const Summand &Term) { return mentions(Test, Term.Monomial); });
    });
    return allOf(Info.C, Tests);
  }

  const KernelInfo &Info;
  const StepIndex &Visited;
  ValueCache &Values;
  Kernel &Out;
  llvm::DenseSet<std::pair<const llvm::Value *, unsigned>> Seen;
  llvm::DenseSet<std::tuple<Expr, Expr, SiteId>> Added;
};

} // namespace

void addIndices(const KernelInfo &Info, const StepIndex &Visited, ValueCache &Values, Kernel &Out) {
  Slicer Slices(Info, Visited, Values, Out);
  for (const Access &Each : Out.Accesses)
    Slices.addFor(Each);
  llvm::stable_sort(Out.Indices,
                    [](const Step &A, const Step &B) { return A.Position < B.Position; });
}

} // namespace gpurace::frontend
