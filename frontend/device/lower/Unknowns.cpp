// Function symbols for the values that are not followed. The operands say what such a value varies
// by, so two threads agree on it exactly when they agree on those.
#include "frontend/device/lower/Lowering.h"

#include "llvm/ADT/SetVector.h"

namespace gpurace::frontend {
using namespace ir;

namespace {

constexpr unsigned Changing = Varying | Placeholder;
constexpr unsigned MaxOperands = 6, MaxOperandWeight = 40;
/// What is known of one unknown brings in others. Far ones rarely matter.
constexpr unsigned MaxExplainedDepth = 3;

bool isCounter(Expr Value) { return Value.isVariable() && Value.has(VariesByIteration); }

} // namespace

Range Lowering::boundsOf(const llvm::Value *V) const {
  if (const auto *Swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(V))
    V = Swap->getCompareOperand();
  const unsigned Width = widthOf(V);
  if (Width > 64)
    return {};
  // Narrow data is mostly read as unsigned.
  return Width < 32 || V->getType()->isPointerTy() ? Range::ofUnsigned(Width)
                                                   : Range::ofSigned(Width);
}

Number Lowering::ofType(const llvm::Value *V, Expr Bits) const {
  if (const auto *Swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(V))
    V = Swap->getCompareOperand();
  const bool IsPointer = V->getType()->isPointerTy();
  return widthOf(V) == 1 ? truthValue(ge(Bits, 1)) : Number{Bits, widthOf(V), IsPointer, IsPointer};
}

Expr Lowering::unknown(const llvm::Instruction &At, llvm::StringRef What, Range Bounds,
                       llvm::ArrayRef<Expr> Operands, unsigned Traits) {
  const SiteId Site = Shared->Ids.idOf(At);
  const Symbol &New =
      C.declare({At.getOpcodeName() + std::to_string(Site), Bounds, Traits | NotFollowed});
  const Expr Value = C.apply(New, Operands);
  Out.Unknowns[New.Id] = {.Site = Site, .What = What.str(), .Pattern = Value};
  return Value;
}

llvm::SmallVector<Expr, 6> Lowering::dependence(llvm::ArrayRef<Expr> Values,
                                                const Frame *Within) const {
  const auto IsBound = [Within](Expr Part) {
    return Within && (Part == Within->Counter || Within->Placeholders.contains(Part));
  };
  llvm::SmallVector<Expr, 6> Counters, Variables, Atoms;
  walk(Values, [&](Expr Part) {
    if (Part.isVariable() && Part.has(Changing) && !IsBound(Part))
      (isCounter(Part) ? Counters : Variables).push_back(Part);
    return Part.has(Changing);
  });
  // Whole atoms say more than the variables in them: `tid / 32` is the same in a warp.
  walk(Values, [&](Expr Part) {
    if (!Part.has(VariesByThread | VariesByBlock | Placeholder) || IsBound(Part))
      return false;
    if (Part.isBool() || Part.kind() < ExprKind::Apply || Part.weight() > MaxOperandWeight)
      return true;
    bool Free = true;
    walk(Part, [&](Expr Inner) { return Free &= !IsBound(Inner); });
    if (Free)
      Atoms.push_back(Part);
    return !Free;
  });
  const bool Coarse = Atoms.size() > MaxOperands || llvm::all_of(Variables, [&](Expr Variable) {
                        return llvm::is_contained(Atoms, Variable);
                      });
  llvm::sort(Counters, older);
  Counters.append(Coarse ? Variables : Atoms);
  return Counters;
}

llvm::SmallVector<Expr, 6> Lowering::instance(const Frame &F, llvm::ArrayRef<Expr> More) const {
  llvm::SmallVector<Expr, 6> Operands;
  for (const Frame *Around = &F; Around->Source; Around = Around->Parent)
    Operands.insert(Operands.begin(), Around->Counter);
  llvm::copy_if(Out.Shape.BlockIdx, std::back_inserter(Operands),
                [](Expr Index) { return !Index.isConst(); });
  llvm::append_range(Operands, More);
  return Operands;
}

Number Lowering::fresh(const llvm::Instruction &I, llvm::StringRef What, Frame &F) {
  llvm::SmallVector<Expr, 6> Operands = instance(F);
  llvm::copy_if(Out.Shape.ThreadIdx, std::back_inserter(Operands),
                [](Expr Index) { return !Index.isConst(); });
  return ofType(&I, unknown(I, What, boundsOf(&I), Operands));
}

Number Lowering::pure(const llvm::Instruction &I, Frame &F, std::optional<Range> Bounds) {
  const auto *Call = llvm::dyn_cast<llvm::CallInst>(&I);
  llvm::SmallVector<Expr, 4> Operands;
  unsigned Weight = 0;
  for (const llvm::Value *Operand : Call ? Call->args() : I.operands()) {
    if (Operand->getType()->isMetadataTy())
      continue;
    if (llvm::isa<llvm::UndefValue>(Operand) && !llvm::isa<llvm::InsertValueInst>(I))
      return fresh(I, "this undefined value", F);
    // Congruent operands may give unequal results here, which only loses precision.
    const Number Known = value(Operand, F);
    Operands.push_back(Known.Width == 1 ? toInteger(Known.Value) : Known.Value);
    Weight += Operands.back().weight();
  }
  const llvm::StringRef What =
      I.getType()->isFloatingPointTy() || llvm::isa<llvm::FCmpInst, llvm::CastInst>(I)
          ? "floating-point arithmetic"
          : "this operation";
  const Range Values = Bounds.value_or(boundsOf(&I));
  if (Weight > MaxOperandWeight)
    return ofType(&I, unknown(I, What, Values, dependence(Operands)));

  // Only these have no more to them than an opcode or callee, types and a predicate.
  const auto *Comparison = llvm::dyn_cast<llvm::CmpInst>(&I);
  const bool Plain = Comparison || (Call && !Call->isInlineAsm()) ||
                     llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::CastInst>(I);
  const void *Identity = Call ? Call->getCalledOperand() : nullptr;
  const Symbol *&Function =
      Functions[{Plain ? Identity : &I, I.getType(),
                 I.getNumOperands() > 0 ? I.getOperand(0)->getType() : nullptr,
                 I.getOpcode() * 64 + (Comparison ? Comparison->getPredicate() : 0)}];
  if (!Function)
    Function = &unknown(I, What, Values, Operands).symbol();
  return ofType(&I, C.apply(*Function, Operands));
}

void Lowering::explainLater(Expr Value, const Frame &F, std::function<void(Unknown &)> Explain) {
  if (!F.InProbe && Value.is(ExprKind::Apply))
    Unexplained[Value.symbol().Id] = std::move(Explain);
}

void Lowering::explainUnknowns() {
  std::vector<Expr> Roots;
  for (const Access &A : Out.Accesses)
    llvm::append_range(Roots, llvm::ArrayRef{A.Guard, A.At.Base, A.At.Offset, A.Size, A.Operand});
  for (const Sync &S : Out.Syncs)
    llvm::append_range(Roots, llvm::ArrayRef{S.Guard, S.Operand, S.Count, S.At.Offset});
  for (const ir::Loop &Each : Out.Loops)
    Roots.push_back(Each.Last);
  for (const Fact &Stated : Out.Facts)
    llvm::append_range(Roots, llvm::ArrayRef{Stated.Guard, Stated.Holds});
  for (unsigned Depth = 0; Depth < MaxExplainedDepth; ++Depth) {
    llvm::erase(Roots, Expr());
    llvm::SmallSetVector<unsigned, 16> Used;
    walk(std::exchange(Roots, {}), [&](Expr Part) {
      if (Part.is(ExprKind::Apply) && Out.Unknowns.contains(Part.symbol().Id))
        Used.insert(Part.symbol().Id);
      return Part.has(NotFollowed);
    });
    for (const unsigned Id : Used) {
      Unknown &Value = Out.Unknowns[Id];
      if (auto Explain = Unexplained.extract(Id))
        Explain.mapped()(Value);
      llvm::append_range(Roots, llvm::ArrayRef{Value.Holds, Value.Next});
    }
  }
}

} // namespace gpurace::frontend
