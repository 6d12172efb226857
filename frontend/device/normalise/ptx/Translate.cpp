#include "frontend/device/normalise/ptx/Translate.h"

#include "frontend/device/normalise/Memory.h"
#include "frontend/device/normalise/ptx/InstructionBuilder.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

using namespace ptx;
using vocabulary::ValueCall;

/// A rule may name one of these for all of its words.
constexpr std::pair<StringRef, StringRef> ModifierGroups[] = {
    {"INTEGER", "pred b8 b16 b32 b64 b128 u8 u16 u32 u64 s8 s16 s32 s64"},
    {"REAL", "f32 f64"},
    {"HALF", "f16 f16x2 bf16 bf16x2"},
    {"SHARED", "shared shared::cta shared::cluster"},
    {"SPACE", "global const local shared shared::cta shared::cluster"},
    {"ORDER", "relaxed acquire release acq_rel"},
    {"SCOPE", "cta cluster gpu sys"},
    {"VECTOR", "v2 v4 v8"},
    {"CACHE", "ca cg cs lu cv wb wt nc L2::64B L2::128B L2::256B L2::cache_hint L1::no_allocate "
              "L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last "
              "L2::evict_normal L2::evict_first L2::evict_last"},
};

/// Instructions that touch no memory that a kernel writes, in the forms that no rule spells out.
constexpr std::pair<StringRef, ValueCall> ValueInstructions[] = {
    {"abs add and bfe bfi bfind bmsk brev clz cnot copysign cos createpolicy cvt div dp2a dp4a ex2 "
     "fma fns lg2 lop3 mad mad24 max min mul mul24 neg not or popc prmt rcp rem rsqrt sad selp set "
     "setp shf shl shr sin slct sqrt sub szext tanh testp xor",
     ValueCall::Pure},
    {"vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 "
     "vmin4 vset vset2 vset4 vshl vshr vsub vsub2 vsub4",
     ValueCall::Pure},
    {"tex tld4 txq suq", ValueCall::Pure},
    // These also read a carry flag.
    {"addc subc madc", ValueCall::Fresh},
};

bool lists(StringRef List, StringRef Word) { return is_contained(split(List, ' '), Word); }

/// Other spellings of the start of a rule's name.
constexpr std::pair<StringRef, StringRef> Synonyms[] = {
    {"bar.cta.", "bar."}, {"barrier.cta.", "bar."}, {"barrier.", "bar."}};

bool fits(const Rule &R, const Statement &S) {
  StringRef Rest = S.Name, Name = R.Name;
  for (auto [Spelt, Listed] : Synonyms)
    if (Name.starts_with(Listed) && Rest.consume_front(Spelt))
      Name.consume_front(Listed);
  if (!Rest.consume_front(Name) || S.Operands.size() < R.MinOperands ||
      S.Operands.size() > R.MaxOperands)
    return false;
  auto IsAllowed = [&](StringRef Word) {
    return R.Modifiers == "ANY" || lists(R.Modifiers, Word) ||
           any_of(ModifierGroups, [&](const auto &Group) {
             return lists(R.Modifiers, Group.first) && lists(Group.second, Word);
           });
  };
  return Rest.empty() || (Rest.consume_front(".") && all_of(split(Rest, '.'), IsAllowed));
}

void buildInstruction(InstructionBuilder &S) {
  auto Apply = [&](ArrayRef<Rule> Rules) {
    const Rule *Found = find_if(Rules, [&](const Rule &R) { return fits(R, S.Text); });
    if (Found != Rules.end())
      Found->Build(S);
    return Found != Rules.end();
  };
  if (Apply(arithmeticRules()))
    return;
  if (Apply(memoryRules()) || Apply(syncRules()) || Apply(pipelineRules())) {
    S.Shared.NeedsBody = true;
    return;
  }
  if (lists("mma movmatrix", S.Words.front()))
    return computeMatrix(S);
  for (auto [Names, Kind] : ValueInstructions)
    if (lists(Names, S.Words.front()))
      return S.keep(Kind);
  S.refuse();
}

/// An operand of the `asm` statement, or of the function that the PTX stands for.
struct Binding {
  Type *Holds = nullptr;
  std::optional<unsigned> Parameter;
  bool IsImmediate = false;
  /// The output whose register an input with a constraint such as "0" shares.
  std::optional<unsigned> TiedTo;
};

SmallVector<Binding> resultsOf(const FunctionType &Type) {
  SmallVector<Binding> Results;
  if (auto *Several = dyn_cast<StructType>(Type.getReturnType()))
    for (llvm::Type *Element : Several->elements())
      Results.push_back({Element});
  else if (!Type.getReturnType()->isVoidTy())
    Results.push_back({Type.getReturnType()});
  return Results;
}

class Translator {
public:
  Translator(Module &M, FunctionType &Type)
      : Body(Function::Create(&Type, GlobalValue::ExternalLinkage, "ptx", M)),
        Builder(BasicBlock::Create(M.getContext(), "", Body)) {}

  PtxMeaning run(StringRef Text, ArrayRef<Binding> Bindings) {
    Expected<std::vector<Statement>> Statements = parse(Text);
    if (!Statements)
      Shared.refuse(toString(Statements.takeError()));
    else if (!all_of(Bindings, [](const Binding &B) { return B.Holds->isSingleValueType(); }))
      Shared.refuse("inline PTX with a struct as an operand");
    else
      build(*Statements, Bindings);
    if (!Shared.Unsupported.empty()) {
      Body->eraseFromParent();
      return {.Unsupported = Shared.Unsupported};
    }
    prepareMemory(*Body);
    return {.Body = Body, .OnlyValue = Shared.NeedsBody ? std::nullopt : Shared.Opaque};
  }

private:
  AllocaInst *declare(StringRef Name, Type *Holds, bool IsImmediate = false) {
    auto *Cell = new AllocaInst(Holds, 0, "", Body->getEntryBlock().begin());
    Shared.Registers.back()[Name] = {Cell, IsImmediate};
    return Cell;
  }

  void build(ArrayRef<Statement> Statements, ArrayRef<Binding> Bindings) {
    Shared.Registers.emplace_back();
    SmallVector<AllocaInst *> Cells;
    for (const Binding &B : Bindings) {
      if (B.TiedTo) {
        Shared.Registers.back()["$" + utostr(Cells.size())] = {Cells[*B.TiedTo]};
        Cells.push_back(Cells[*B.TiedTo]);
        continue;
      }
      Cells.push_back(declare("$" + utostr(Cells.size()), B.Holds, B.IsImmediate));
      if (B.Parameter)
        Builder.CreateStore(InstructionBuilder(Builder.GetInsertBlock(), Shared, {})
                                .convert(Body->getArg(*B.Parameter), B.Holds),
                            Cells.back());
    }
    for (const Statement &S : Statements)
      if (S.Is == Statement::Kind::Label &&
          std::exchange(Shared.Labels[S.Name], BasicBlock::Create(Body->getContext(), "", Body)))
        return Shared.refuse("inline PTX with two labels named '" + S.Name + "'");
    for (const Statement &S : Statements)
      build(S);

    SmallVector<Value *> Results;
    for (auto [Result, Cell] : zip(resultsOf(*Body->getFunctionType()), Cells))
      Results.push_back(Builder.CreateLoad(Result.Holds, Cell));
    if (Body->getReturnType()->isStructTy())
      Builder.CreateAggregateRet(Results.data(), Results.size());
    else
      Builder.Insert(
          ReturnInst::Create(Body->getContext(), Results.empty() ? nullptr : Results[0]));
  }

  void build(const Statement &S) {
    switch (S.Is) {
    case Statement::Kind::Open:
      Shared.Registers.emplace_back();
      break;
    case Statement::Kind::Close:
      // The brace may close one of another `asm` statement.
      if (Shared.Registers.size() > 1)
        Shared.Registers.pop_back();
      break;
    case Statement::Kind::Label:
      Builder.CreateBr(Shared.Labels[S.Name]);
      Builder.SetInsertPoint(Shared.Labels[S.Name]);
      break;
    case Statement::Kind::Registers:
      if (std::optional<DataType> Type = dataType(S.Name))
        for (const Operand &Name : S.Operands)
          declare(Name.Text, Builder.getIntNTy(Type->Bits));
      else
        Shared.refuse("PTX registers of the type '." + S.Name + "'");
      break;
    case Statement::Kind::Instruction: {
      InstructionBuilder Next(Builder.GetInsertBlock(), Shared, S);
      // A guard may leave an output unwritten, which is no function of the operands.
      Shared.NeedsBody |= S.Guard.has_value();
      if (S.Guard)
        Next.when(Next.read(*S.Guard, 1), [&] { buildInstruction(Next); });
      else
        buildInstruction(Next);
      Builder.SetInsertPoint(Next.GetInsertBlock());
      break;
    }
    }
  }

  Function *Body;
  IRBuilder<> Builder;
  Scope Shared;
};

} // namespace

PtxMeaning translatePtx(Module &M, const InlineAsm &Asm) {
  FunctionType &Type = *Asm.getFunctionType();
  SmallVector<Binding> Bindings = resultsOf(Type);
  unsigned Parameter = 0;
  for (const InlineAsm::ConstraintInfo &Constraint : Asm.ParseConstraints()) {
    if (Constraint.isIndirect || Constraint.Type == InlineAsm::isLabel)
      return {.Unsupported = "inline PTX with a memory or label operand"};
    if (Constraint.Type != InlineAsm::isInput)
      continue;
    StringRef Code = Constraint.Codes.front();
    Bindings.push_back({Type.getParamType(Parameter), Parameter, Code == "n" || Code == "i"});
    if (unsigned Tied = 0; to_integer(Code, Tied)) {
      Bindings[Tied].Parameter = Parameter;
      Bindings.back().TiedTo = Tied;
    }
    ++Parameter;
  }
  return Translator(M, Type).run(Asm.getAsmString(), Bindings);
}

PtxMeaning translatePtx(Module &M, StringRef Text, FunctionType &Type) {
  SmallVector<Binding> Bindings = resultsOf(Type);
  for (auto [Parameter, Holds] : enumerate(Type.params()))
    Bindings.push_back({Holds, Parameter});
  return Translator(M, Type).run(Text, Bindings);
}

} // namespace gpurace::frontend
