#include "frontend/host/Names.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace gpurace::frontend::host {
namespace {

constexpr std::pair<StringRef, StringRef> Operators[] = {
    {"add", "+"},  {"sub", "-"},  {"mul", "*"},  {"sdiv", "/"},  {"udiv", "/"},
    {"srem", "%"}, {"urem", "%"}, {"shl", "<<"}, {"ashr", ">>"}, {"lshr", ">>"},
    {"and", "&"},  {"or", "|"},   {"xor", "^"}};

/// What follows a dot is Clang's own, and what follows a `#` tells namesakes apart.
StringRef ownName(const llvm::Value &Named) {
  return Named.getName().take_until([](char C) { return C == '.' || C == '#'; });
}

bool isTemporary(const llvm::Value &Place) {
  return isa<AllocaInst>(Place) && (Place.getName().contains(".tmp") || ownName(Place) == "tmp" ||
                                    ownName(Place) == "coerce" || !Place.hasName());
}

/// The variable or the call whose value was put into a temporary. Null if there is none.
const llvm::Value *fillerOf(const llvm::Value &Place) {
  for (const User *By : Place.users()) {
    if (const auto *Copy = dyn_cast<MemCpyInst>(By); Copy && Copy->getRawDest() == &Place)
      return Copy->getRawSource();
    if (const auto *Store = dyn_cast<StoreInst>(By); Store && Store->getPointerOperand() == &Place)
      return Store->getValueOperand();
  }
  return nullptr;
}

/// Whether the source reaches a member through it by `->`. Clang marks each reference as
/// dereferenceable.
bool isPointer(const llvm::Value &Whole) {
  if (const auto *Parameter = dyn_cast<Argument>(&Whole))
    return Parameter->getDereferenceableBytes() == 0 && !Parameter->hasPointeeInMemoryValueAttr();
  if (const auto *Call = dyn_cast<CallBase>(&Whole))
    return Call->getRetDereferenceableBytes() == 0;
  if (const auto *Copy = dyn_cast<FreezeInst>(&Whole))
    return isPointer(*Copy->getOperand(0));
  return isa<LoadInst>(Whole) && !cast<LoadInst>(Whole).hasMetadata(LLVMContext::MD_nonnull);
}

class Speller {
public:
  explicit Speller(Code &Program) : Program(Program) {}

  std::string spell(const llvm::Value &Named) {
    if (const auto *Number = dyn_cast<ConstantInt>(&Named))
      return itostr(Number->getSExtValue());
    if (isa<GlobalValue>(Named)) {
      const std::string Whole = demangle(Named.getName());
      return Whole.substr(Whole.rfind(':') + 1);
    }
    if (PartsLeft == 0)
      return "...";
    --PartsLeft;
    const StringRef Own = ownName(Named);
    if (const auto *Load = dyn_cast<LoadInst>(&Named); Load && Own.empty())
      return spell(*Load->getPointerOperand());
    if (const auto *Call = dyn_cast<CallBase>(&Named);
        Call && Own.starts_with("call") && Call->getCalledFunction())
      return call(*Call);
    if (const auto *Part = dyn_cast<GEPOperator>(&Named))
      return part(*Part);
    if (isa<CastInst, FreezeInst>(Named) && (Own.empty() || Own.starts_with("conv") ||
                                             Own.starts_with("idx") || Own.starts_with("call")))
      return spell(*cast<User>(Named).getOperand(0));
    if (const auto *Sum = dyn_cast<BinaryOperator>(&Named))
      for (const auto &[Opcode, Sign] : Operators)
        if (Opcode == Sum->getOpcodeName())
          return operand(*Sum->getOperand(0)) + " " + Sign.str() + " " +
                 operand(*Sum->getOperand(1));
    if (isTemporary(Named)) {
      const llvm::Value *Filler = fillerOf(Named);
      return Filler ? spell(*Filler) : Nameless.str();
    }
    return Own.empty() ? Nameless.str() : Own.starts_with("this") ? "this" : Own.str();
  }

  /// As a part of a longer expression.
  std::string operand(const llvm::Value &Named) {
    const llvm::Value *Inner = &Named;
    while (isa<CastInst>(Inner))
      Inner = cast<CastInst>(Inner)->getOperand(0);
    return isa<BinaryOperator>(Inner) ? "(" + spell(Named) + ")" : spell(Named);
  }

private:
  std::string member(const llvm::Value &Whole, StringRef Member) {
    const std::string Owner = spell(Whole);
    return (Owner == "this" ? "" : Owner + (isPointer(Whole) ? "->" : ".")) + Member.str();
  }

  std::string part(const GEPOperator &Part) {
    const llvm::Value &Whole = *Part.getPointerOperand();
    const StringRef Own = ownName(Part);
    if (Own.starts_with("arrayidx"))
      return spell(Whole) + "[" + spell(*Part.getOperand(Part.getNumOperands() - 1)) + "]";
    const bool IsField =
        Part.getSourceElementType()->isStructTy() && !Own.empty() && !Part.getName().contains('.');
    return IsField ? member(Whole, Own) : spell(Whole);
  }

  std::string call(const CallBase &Call) {
    const Routine &Callee = Program.routine(*Call.getCalledFunction());
    const bool IsMethod =
        !Call.arg_empty() && !Callee.Scope.empty() &&
        (Call.getCalledFunction()->getAttributes().hasParamAttr(0, attribute::Class) ||
         (!Callee.Code->arg_empty() && Callee.Code->getArg(0)->getName() == "this"));
    const auto Arguments = drop_begin(Call.args(), IsMethod);
    const std::string List =
        size(Arguments) > 2
            ? "..."
            : join(map_to_vector(Arguments, [&](const Use &Each) { return spell(*Each); }), ", ");
    if (!IsMethod)
      return Callee.Name + "(" + List + ")";
    const llvm::Value &Self = *Call.getArgOperand(0);
    if (Callee.Name == "operator[]")
      return spell(Self) + "[" + List + "]";
    if (Callee.Name == "operator()")
      return spell(Self) + "(" + List + ")";
    if (Callee.Name == "operator*" && List.empty())
      return "(*" + spell(Self) + ")";
    // A conversion is not written, and `member` writes the arrow.
    if (Callee.Name == "operator->" || Callee.Name.starts_with("operator "))
      return spell(Self);
    return member(Self, Callee.Name) + "(" + List + ")";
  }

  Code &Program;
  /// Keeps a name short, and ends the walk where temporaries fill each other.
  unsigned PartsLeft = 24;
};

/// The call that takes a launch's sizes. For `<<<>>>` it is made just before the call of the stub.
const CallBase *configurationOf(const CallBase &Launch) {
  const BasicBlock *Block = Launch.getParent();
  if (!Block->getName().starts_with("kcall.configok") && Launch.getCalledFunction() &&
      !Launch.getCalledFunction()->getName().contains("__device_stub__"))
    return &Launch;
  // An `invoke` ends its block, so the call may lie some blocks back.
  for (SmallPtrSet<const BasicBlock *, 8> Seen; Block && Seen.insert(Block).second;)
    if (Block = Block->getUniquePredecessor(); Block)
      for (const Instruction &Step : reverse(*Block))
        if (const auto *Call = dyn_cast<CallBase>(&Step);
            Call && Call->getCalledOperand()->getName().contains("PushCallConfiguration"))
          return Call;
  return nullptr;
}

/// The temporaries in which a launch is given its grid and its block, or fewer.
SmallVector<const llvm::Value *, 2> sizesOf(const llvm::Value *Launch) {
  SmallVector<const llvm::Value *, 2> Sizes;
  const auto *Call = dyn_cast_or_null<CallBase>(Launch);
  if (Call = Call ? configurationOf(*Call) : nullptr; Call)
    for (const llvm::Value *Each : Call->args())
      if (const auto *Load = dyn_cast<LoadInst>(Each))
        if (const llvm::Value *Place = Load->getPointerOperand()->stripInBoundsConstantOffsets();
            Place->getName().contains(".coerce") && !is_contained(Sizes, Place))
          Sizes.push_back(Place);
  return Sizes;
}

} // namespace

std::string nameOf(Code &Program, const Origin &From) {
  if (From.LaunchAxis) {
    const bool IsBlock = *From.LaunchAxis < 3;
    const auto Sizes = sizesOf(From.Where);
    std::string Whole = Sizes.size() == 2 ? Speller(Program).spell(*Sizes[IsBlock]) : "";
    if (Whole.empty() || StringRef(Whole).contains(Nameless))
      Whole = IsBlock ? "blockDim" : "gridDim";
    return Whole + '.' + "xyz"[*From.LaunchAxis % 3];
  }
  if (!From.Name.empty())
    return From.Name.str();
  return From.Where ? Speller(Program).operand(*From.Where) : "a choice of the host";
}

void nameAfter(const LoadInst &Load, Term Loaded) {
  const llvm::Value &Place = *Load.getPointerOperand();
  if (!Place.hasName() || Place.getName().contains('.') || isTemporary(Place))
    return;
  // A choice between a default and an input has the input as an arm.
  for (const Term Each :
       Loaded->Kind == Op::Select ? ArrayRef(Loaded->Operands).drop_front() : ArrayRef(Loaded)) {
    Origin &From = Each->From;
    const auto *Old = dyn_cast_or_null<Instruction>(From.Where);
    if (!Each->isSymbol() || !Old || From.LaunchAxis)
      continue;
    if (From.Name == Nameless ||
        (From.Name.empty() && !isa<LoadInst, PHINode>(Old) && !Old->getName().contains('.'))) {
      From.Name = "";
      From.Where = &Load;
    }
  }
}

} // namespace gpurace::frontend::host
