#include "frontend/device/lower/Unknowns.h"

#include "ir/Rewrite.h"
#include "support/Budgets.h"

#include "llvm/ADT/SetVector.h"

namespace gpurace::frontend {
using namespace ir;

namespace {

constexpr unsigned Changing = Varying | Placeholder;

bool isCounter(Expr Value) { return Value.isVariable() && Value.has(VariesByIteration); }

} // namespace

Expr UnknownTable::create(const llvm::Instruction &At, llvm::StringRef What, Range Bounds,
                          llvm::ArrayRef<Expr> Arguments, unsigned Traits) {
  const SiteId Site = Info.Ids.idOf(At);
  const Symbol &New =
      Info.C.declare({At.getOpcodeName() + std::to_string(Site), Bounds, Traits | NotFollowed});
  const Expr Value = Info.C.apply(New, Arguments);
  // One that can have only one value is that constant.
  if (!Value.isConst())
    Out.Unknowns[New.Id] = {.Site = Site, .What = What.str(), .Pattern = Value};
  return Value;
}

Operands dependence(llvm::ArrayRef<Expr> Inputs, llvm::ArrayRef<Expr> Bound) {
  const auto IsBound = [Bound](Expr Part) {
    return Part.isVariable() && llvm::is_contained(Bound, Part);
  };
  Operands Counters, Variables, Atoms;
  walk(Inputs, [&](Expr Part) {
    if (Part.isVariable() && Part.has(Changing) && !IsBound(Part))
      (isCounter(Part) ? Counters : Variables).push_back(Part);
    return Part.has(Changing);
  });
  // Whole atoms say more than the variables in them: `tid / 32` is the same in a warp.
  walk(Inputs, [&](Expr Part) {
    if (!Part.has(VariesByThread | VariesByBlock | Placeholder) || IsBound(Part))
      return false;
    if (Part.isBool() || Part.kind() < ExprKind::Apply ||
        Part.weight() > budget::UnknownOperandSize)
      return true;
    bool Free = true;
    walk(Part, [&](Expr Inner) { return Free &= !IsBound(Inner); });
    if (Free)
      Atoms.push_back(Part);
    return !Free;
  });
  const bool Coarse =
      Atoms.size() > budget::UnknownOperands ||
      llvm::all_of(Variables, [&](Expr Variable) { return llvm::is_contained(Atoms, Variable); });
  llvm::sort(Counters, older);
  Counters.append(Coarse ? Variables : Atoms);
  return Counters;
}

Operands UnknownTable::perBlock(const Frame &F, llvm::ArrayRef<Expr> More) const {
  Operands Arguments;
  for (const Frame *Around = &F; Around->Source; Around = Around->Parent)
    Arguments.insert(Arguments.begin(), Around->Counter);
  llvm::copy_if(Out.Shape.BlockIdx, std::back_inserter(Arguments),
                [](Expr Index) { return !Index.isConst(); });
  llvm::append_range(Arguments, More);
  return Arguments;
}

Number UnknownTable::fresh(const llvm::Instruction &I, llvm::StringRef What, const Frame &F) {
  Operands Arguments = perBlock(F);
  llvm::copy_if(Out.Shape.ThreadIdx, std::back_inserter(Arguments),
                [](Expr Index) { return !Index.isConst(); });
  return ofType(&I, create(I, What, boundsOf(&I), Arguments));
}

Number UnknownTable::pure(const llvm::Instruction &I, const Frame &F, std::optional<Range> Bounds) {
  const auto *Call = llvm::dyn_cast<llvm::CallInst>(&I);
  llvm::SmallVector<Expr, 4> Arguments;
  unsigned Weight = 0;
  for (const llvm::Value *Operand : Call ? Call->args() : I.operands()) {
    if (Operand->getType()->isMetadataTy())
      continue;
    if (llvm::isa<llvm::UndefValue>(Operand) && !llvm::isa<llvm::InsertValueInst>(I))
      return fresh(I, "this undefined value", F);
    // Operands that are equal only modulo the width may give unequal results: a loss of precision.
    const Number Known = Values.get(Operand, F);
    Arguments.push_back(Known.Width == 1 ? toInteger(Known.Value) : Known.Value);
    Weight += Arguments.back().weight();
  }
  const llvm::StringRef What =
      I.getType()->isFloatingPointTy() || llvm::isa<llvm::FCmpInst, llvm::CastInst>(I)
          ? "floating-point arithmetic"
          : "this operation";
  const Range Result = Bounds.value_or(boundsOf(&I));
  if (Weight > budget::UnknownOperandSize)
    return ofType(&I, create(I, What, Result, dependence(Arguments)));

  // Other instructions hold more, such as the indices of an `extractvalue`, and share with none.
  const auto *Comparison = llvm::dyn_cast<llvm::CmpInst>(&I);
  const bool Plain = Comparison || (Call && !Call->isInlineAsm()) ||
                     llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::CastInst>(I);
  const llvm::Value *Callee = Call ? Call->getCalledOperand() : nullptr;
  const Symbol *&Function =
      PureFunctions[{Plain ? Callee : &I, I.getType(),
                     I.getNumOperands() > 0 ? I.getOperand(0)->getType() : nullptr,
                     I.getOpcode() * 64 + (Comparison ? Comparison->getPredicate() : 0)}];
  if (!Function)
    Function = &create(I, What, Result, Arguments).symbol();
  return ofType(&I, Info.C.apply(*Function, Arguments));
}

void UnknownTable::constrainLater(Expr Value, const Frame &F,
                                  std::function<void(Unknown &)> Constrain) {
  if (!F.Auxiliary && Value.is(ExprKind::Apply))
    Pending[Value.symbol().Id] = std::move(Constrain);
}

void UnknownTable::constrainUsed() {
  std::vector<Expr> Roots;
  const auto AddAccesses = [&](const auto &All) {
    for (const Access &A : All)
      llvm::append_range(Roots, llvm::ArrayRef{A.Guard, A.At.Base, A.At.Offset, A.Size, A.Operand});
  };
  AddAccesses(Out.Accesses);
  AddAccesses(Out.Locals);
  AddAccesses(Out.Indices);
  for (const Sync &S : Out.Syncs)
    llvm::append_range(Roots, llvm::ArrayRef{S.Guard, S.Operand, S.Count, S.At.Offset});
  for (const ir::Loop &Each : Out.Loops)
    Roots.push_back(Each.Last);
  for (const Fact &Stated : Out.Facts)
    llvm::append_range(Roots, llvm::ArrayRef{Stated.Guard, Stated.Holds});
  // The constraints of one unknown bring in others. Distant ones rarely matter.
  for (unsigned Depth = 0; Depth < budget::ExplainedDepth; ++Depth) {
    llvm::erase(Roots, Expr());
    llvm::SmallSetVector<unsigned, 16> Used;
    walk(std::exchange(Roots, {}), [&](Expr Part) {
      if (Part.is(ExprKind::Apply) && Out.Unknowns.contains(Part.symbol().Id))
        Used.insert(Part.symbol().Id);
      return Part.has(NotFollowed);
    });
    for (const unsigned Id : Used) {
      Unknown &Value = Out.Unknowns[Id];
      if (auto Constrain = Pending.extract(Id))
        Constrain.mapped()(Value);
      llvm::append_range(Roots, llvm::ArrayRef{Value.Holds, Value.Next});
    }
  }
}

} // namespace gpurace::frontend
