#include "frontend/device/normalise/ptx/InstructionBuilder.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace gpurace::frontend::ptx {
namespace {

using vocabulary::Op;
using vocabulary::ValueCall;
using Special = vocabulary::Register;

constexpr DataType DataTypes[] = {
    {"pred", 1},   {"b8", 8},     {"b16", 16},    {"b32", 32}, {"b64", 64},
    {"b128", 128}, {"u8", 8},     {"u16", 16},    {"u32", 32}, {"u64", 64},
    {"s8", 8},     {"s16", 16},   {"s32", 32},    {"s64", 64}, {"f16", 16},
    {"bf16", 16},  {"f16x2", 32}, {"bf16x2", 32}, {"f32", 32}, {"f64", 64},
};

constexpr std::pair<StringRef, unsigned> StateSpaces[] = {
    {"global", NVPTXAS::ADDRESS_SPACE_GLOBAL},
    {"shared", NVPTXAS::ADDRESS_SPACE_SHARED},
    {"shared::cta", NVPTXAS::ADDRESS_SPACE_SHARED},
    {"shared::cluster", NVPTXAS::ADDRESS_SPACE_SHARED_CLUSTER},
    {"const", NVPTXAS::ADDRESS_SPACE_CONST},
    {"local", NVPTXAS::ADDRESS_SPACE_LOCAL},
};

Value *clusterIndex(InstructionBuilder &S, unsigned Axis) {
  return S.CreateURem(S.special(Special::BlockIdx, Axis), S.special(Special::ClusterDim, Axis));
}

Value *ownBit(InstructionBuilder &S) {
  return S.CreateShl(S.getInt32(1), S.special(Special::Lane));
}
Value *lowerLanes(InstructionBuilder &S) { return S.CreateSub(ownBit(S), S.getInt32(1)); }
Value *lanesUpToOwn(InstructionBuilder &S) { return S.CreateOr(ownBit(S), lowerLanes(S)); }

template <Special Which> Value *plain(InstructionBuilder &S, unsigned Axis) {
  return S.special(Which, Axis);
}
template <Special Which> Value *inClusters(InstructionBuilder &S, unsigned Axis) {
  return S.CreateUDiv(S.special(Which, Axis), S.special(Special::ClusterDim, Axis));
}

/// A name that ends in a dot is followed by an axis.
constexpr std::pair<StringRef, Value *(*)(InstructionBuilder &, unsigned)> KnownRegisters[] = {
    {"%tid.", plain<Special::ThreadIdx>},
    {"%ntid.", plain<Special::BlockDim>},
    {"%ctaid.", plain<Special::BlockIdx>},
    {"%nctaid.", plain<Special::GridDim>},
    {"%laneid", plain<Special::Lane>},
    {"WARP_SZ",
     [](InstructionBuilder &S, unsigned) -> Value * { return S.getInt32(ir::Nvptx.WarpSize); }},
    {"%lanemask_eq", [](InstructionBuilder &S, unsigned) { return ownBit(S); }},
    {"%lanemask_lt", [](InstructionBuilder &S, unsigned) { return lowerLanes(S); }},
    {"%lanemask_le", [](InstructionBuilder &S, unsigned) { return lanesUpToOwn(S); }},
    {"%lanemask_ge", [](InstructionBuilder &S, unsigned) { return S.CreateNot(lowerLanes(S)); }},
    {"%lanemask_gt", [](InstructionBuilder &S, unsigned) { return S.CreateNot(lanesUpToOwn(S)); }},
    {"%clusterid.", inClusters<Special::BlockIdx>},
    {"%nclusterid.", inClusters<Special::GridDim>},
    {"%cluster_ctaid.", clusterIndex},
    {"%cluster_nctaid.", plain<Special::ClusterDim>},
    {"%cluster_ctarank",
     [](InstructionBuilder &S, unsigned) {
       Value *Rank = clusterIndex(S, 2);
       for (unsigned Axis : {1, 0}) {
         Rank = S.CreateNSWMul(Rank, S.special(Special::ClusterDim, Axis));
         Rank = S.CreateNSWAdd(Rank, clusterIndex(S, Axis));
       }
       return Rank;
     }},
    {"%cluster_nctarank",
     [](InstructionBuilder &S, unsigned) {
       Value *Blocks = S.special(Special::ClusterDim);
       for (unsigned Axis : {1, 2})
         Blocks = S.CreateNSWMul(Blocks, S.special(Special::ClusterDim, Axis));
       return Blocks;
     }},
};

struct OpenRegister {
  StringRef Prefix;
  unsigned Bits;
  ValueCall Kind;
  StringRef Suffix;
};
/// `%warpid` and `%smid` name places in the hardware, and a thread may move.
constexpr OpenRegister OpenRegisters[] = {
    {"%clock64", 64, ValueCall::Fresh},
    {"%clock", 32, ValueCall::Fresh},
    {"%globaltimer_", 32, ValueCall::Fresh},
    {"%globaltimer", 64, ValueCall::Fresh},
    {"%pm", 64, ValueCall::Fresh, "_64"},
    {"%pm", 32, ValueCall::Fresh},
    {"%warpid", 32, ValueCall::Fresh},
    {"%smid", 32, ValueCall::Fresh},
    {"%nwarpid", 32, ValueCall::Pure},
    {"%nsmid", 32, ValueCall::Pure},
    {"%gridid", 64, ValueCall::Pure},
    {"%envreg", 32, ValueCall::Pure},
    {"%dynamic_smem_size", 32, ValueCall::Pure},
    {"%total_smem_size", 32, ValueCall::Pure},
    {"%aggr_smem_size", 32, ValueCall::Pure},
    {"%reserved_smem_offset", 32, ValueCall::Pure},
    {"%is_explicit_cluster", 1, ValueCall::Pure},
};

StringRef constraintFor(unsigned Bits) {
  return Bits == 1 ? "b" : Bits <= 16 ? "h" : Bits == 32 ? "r" : Bits == 64 ? "l" : "q";
}

/// Prints an operand, with the text that `Spell` gives each name.
std::string print(const Operand &O, function_ref<std::string(const Operand &)> Spell) {
  SmallVector<std::string> Parts;
  for (const Operand &Part : O.Parts)
    Parts.push_back(print(Part, Spell));
  switch (O.Is) {
  case Operand::Kind::Name:
    return O.Text == "_" ? O.Text : (O.Negated ? "!" : "") + Spell(O);
  case Operand::Kind::Vector:
    return "{" + join(Parts, ", ") + "}";
  case Operand::Kind::Pair:
    return join(Parts, "|");
  case Operand::Kind::Address:
    return "[" + join(Parts, "+") + "]";
  case Operand::Kind::Coordinates:
    return "[" + join(Parts, ", ") + "]";
  default:
    return O.Text;
  }
}

} // namespace

std::optional<DataType> dataType(StringRef Name) {
  const DataType *Row = find_if(DataTypes, [&](const DataType &T) { return T.Name == Name; });
  return Row == std::end(DataTypes) ? std::nullopt : std::optional(*Row);
}

void Scope::refuse(const Twine &Reason) {
  if (Unsupported.empty())
    Unsupported = Reason.str();
}

InstructionBuilder::InstructionBuilder(BasicBlock *At, Scope &Shared, const Statement &Text)
    : IRBuilder<>(At), Shared(Shared), Text(Text) {
  StringRef(Text.Name).split(Words, '.');
}

void InstructionBuilder::refuse() { Shared.refuse("the PTX instruction '" + Text.Name + "'"); }

DataType InstructionBuilder::type(unsigned Nth) {
  for (StringRef Word : Words)
    if (std::optional<DataType> Type = dataType(Word); Type && Nth-- == 0)
      return *Type;
  refuse();
  return {"b32", 32};
}

ArrayRef<Operand> InstructionBuilder::elements(unsigned Index) const {
  const Operand &O = operand(Index);
  return O.Is == Operand::Kind::Vector ? ArrayRef(O.Parts) : ArrayRef(O);
}

unsigned InstructionBuilder::addressSpace() const {
  return choose(StateSpaces).value_or(NVPTXAS::ADDRESS_SPACE_GENERIC);
}

const Register *InstructionBuilder::find(const Operand &O) const {
  for (const StringMap<Register> &Level : reverse(Shared.Registers))
    if (auto Found = Level.find(O.Text); Found != Level.end())
      return &Found->second;
  return nullptr;
}

Value *InstructionBuilder::convert(Value *V, Type *To, bool Signed) {
  Type *From = V->getType();
  if (From->isPointerTy() && To->isPointerTy())
    return CreateAddrSpaceCast(V, To);
  auto BitsOf = [&](Type *T) { return getIntNTy(BB->getDataLayout().getTypeSizeInBits(T)); };
  V = CreateBitOrPointerCast(V, BitsOf(From));
  if (To->isIntegerTy(1))
    return CreateIsNotNull(V);
  return CreateBitOrPointerCast(CreateIntCast(V, BitsOf(To), Signed), To);
}

Value *InstructionBuilder::op(Op Operation, ArrayRef<Value *> Operands) {
  Shared.NeedsBody = true;
  return vocabulary::emit(*this, Operation, Operands);
}

Value *InstructionBuilder::special(Special Which, unsigned Axis) {
  auto *Read = cast<CallInst>(op(Op::ReadRegister, getInt32(static_cast<unsigned>(Which) + Axis)));
  if (Which == Special::Lane)
    Read->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, ir::Nvptx.WarpSize)));
  return Read;
}

Value *InstructionBuilder::pure(Intrinsic::ID Id, ArrayRef<Value *> Operands) {
  CallInst *Call = CreateIntrinsic(Id, Operands.front()->getType(), Operands);
  vocabulary::markValueCall(*Call, ValueCall::Pure);
  return Call;
}

CallInst *InstructionBuilder::callAsm(Type *Result, const Twine &Code, StringRef Constraints,
                                      ArrayRef<Value *> Inputs, ValueCall Kind) {
  SmallVector<Type *> Types;
  for (Value *Input : Inputs)
    Types.push_back(Input->getType());
  CallInst *Call = CreateCall(InlineAsm::get(FunctionType::get(Result, Types, false), Code.str(),
                                             Constraints, Kind != ValueCall::Pure),
                              Inputs);
  Call->setConvergent();
  vocabulary::markValueCall(*Call, Kind);
  Shared.Opaque = std::max(Kind, Shared.Opaque.value_or(Kind));
  return Call;
}

Value *InstructionBuilder::readSpecial(StringRef Name) {
  size_t Axis = Name.drop_back().ends_with(".") ? StringRef("xyz").find(Name.back()) : 0;
  for (auto [Known, Build] : KnownRegisters)
    if (Axis != StringRef::npos && (Known.ends_with(".") ? Name.drop_back() : Name) == Known)
      return Build(*this, Axis);
  for (auto [Prefix, Bits, Kind, Suffix] : OpenRegisters)
    if (Name.starts_with(Prefix) && Name.ends_with(Suffix))
      return callAsm(getIntNTy(Bits),
                     (Bits == 1 ? "mov.pred" : "mov.u" + Twine(Bits)) + " $0, " + Name + ";",
                     ("=" + constraintFor(Bits)).str(), {}, Kind);
  Shared.refuse("the name '" + Name + "' in inline PTX");
  return getInt32(0);
}

Value *InstructionBuilder::load(const Operand &From) {
  if (From.Is == Operand::Kind::Number)
    return getInt64(From.Value);
  if (From.Is != Operand::Kind::Name) {
    refuse();
    return getInt32(0);
  }
  const Register *Held = find(From);
  return Held ? CreateLoad(Held->Cell->getAllocatedType(), Held->Cell) : readSpecial(From.Text);
}

unsigned InstructionBuilder::widthOf(const Operand &O) {
  const Register *Held = find(O);
  return Held ? BB->getDataLayout().getTypeSizeInBits(Held->Cell->getAllocatedType()) : 32;
}

bool InstructionBuilder::isPredicate(const Operand &O) {
  return widthOf(O) == 1 && !find(O)->IsImmediate;
}

Value *InstructionBuilder::read(const Operand &From, unsigned Bits) {
  // PTX converts a float's bits to another width by value, and `!` on an integer is not bitwise.
  StringRef Literal = From.Is == Operand::Kind::Number ? StringRef(From.Text) : "";
  if ((Literal.starts_with_insensitive("0f") && Bits != 32) ||
      (Literal.starts_with_insensitive("0d") && Bits != 64) || (From.Negated && Bits != 1))
    refuse();
  Value *V = nullptr;
  if (double Real = 0; From.Is == Operand::Kind::Real && Bits >= 32 && to_float(From.Text, Real)) {
    V = ConstantFP::get(Bits == 32 ? getFloatTy() : getDoubleTy(), Real);
  } else if (From.Is == Operand::Kind::Vector && Bits % From.Parts.size() == 0) {
    unsigned Width = Bits / From.Parts.size();
    V = getIntN(Bits, 0);
    for (auto [Index, Part] : enumerate(From.Parts))
      V = CreateOr(CreateShl(CreateZExt(read(Part, Width), V->getType()), Index * Width), V);
  } else {
    V = load(From);
  }
  // An immediate is printed with its sign.
  const Register *Held = find(From);
  V = convert(V, getIntNTy(Bits), Held && Held->IsImmediate && widthOf(From) > 1);
  return From.Negated ? CreateNot(V) : V;
}

Value *InstructionBuilder::pointer(unsigned Index, unsigned Space) {
  const Operand &O = operand(Index);
  ArrayRef<Operand> Terms = O.Is == Operand::Kind::Address ? ArrayRef(O.Parts) : ArrayRef(O);
  Value *Base = load(Terms.front());
  if (!Base->getType()->isPointerTy())
    Base = convert(Base, getPtrTy(Space));
  for (const Operand &Term : Terms.drop_front())
    Base = CreatePtrAdd(Base, convert(load(Term), getInt64Ty(), /*Signed=*/true));
  return Base;
}

void InstructionBuilder::write(const Operand &To, Value *V, bool Signed) {
  if (To.Text == "_")
    return;
  if (To.Is == Operand::Kind::Vector) {
    unsigned Bits = BB->getDataLayout().getTypeSizeInBits(V->getType());
    if (Bits % To.Parts.size() != 0)
      return refuse();
    unsigned Width = Bits / To.Parts.size();
    V = convert(V, getIntNTy(Bits));
    for (auto [Index, Part] : enumerate(To.Parts))
      write(Part, CreateTrunc(CreateLShr(V, Index * Width), getIntNTy(Width)), Signed);
  } else if (const Register *Held = find(To)) {
    CreateStore(convert(V, Held->Cell->getAllocatedType(), Signed), Held->Cell);
  } else {
    Shared.refuse("the name '" + To.Text + "' in inline PTX");
  }
}

void InstructionBuilder::out(Value *V, Value *Second) {
  const Operand &To = operand(0);
  if (To.Is != Operand::Kind::Pair || !Second)
    return write(To, V);
  write(To.Parts[0], V);
  write(To.Parts[1], Second);
}

void InstructionBuilder::keep(ValueCall Kind, bool HasResult) {
  SmallVector<const Operand *> Outputs;
  SmallVector<Type *> Results;
  SmallVector<Value *> Inputs;
  SmallVector<std::string> Constraints, Printed;
  auto TypeOf = [&](const Operand &O) {
    unsigned Bits = widthOf(O);
    return getIntNTy(Bits == 8 ? 16 : Bits);
  };
  for (const Operand &Whole : Text.Operands)
    Printed.push_back(print(Whole, [&](const Operand &O) {
      const Register *Held = find(O);
      if (HasResult && &Whole == &operand(0)) {
        Outputs.push_back(&O);
        Results.push_back(TypeOf(O));
        Constraints.push_back(("=" + constraintFor(widthOf(O))).str());
      } else {
        Inputs.push_back(convert(load(O), TypeOf(O)));
        Constraints.emplace_back(Held && Held->IsImmediate ? "n" : constraintFor(widthOf(O)));
      }
      return "$" + utostr(Constraints.size() - 1);
    }));
  Type *Result = Results.empty()       ? getVoidTy()
                 : Results.size() == 1 ? Results.front()
                                       : StructType::get(Context, Results);
  Value *Call = callAsm(Result, Text.Name + " " + join(Printed, ", ") + ";", join(Constraints, ","),
                        Inputs, Kind);
  for (auto [Index, To] : enumerate(Outputs))
    write(*To, Outputs.size() == 1 ? Call : CreateExtractValue(Call, Index));
}

void InstructionBuilder::when(Value *Condition, function_ref<void()> Then) {
  BasicBlock *Taken = BasicBlock::Create(Context, "", BB->getParent());
  BasicBlock *After = BasicBlock::Create(Context, "", BB->getParent());
  CreateCondBr(Condition, Taken, After);
  SetInsertPoint(Taken);
  Then();
  CreateBr(After);
  SetInsertPoint(After);
}

void InstructionBuilder::startBlock() {
  SetInsertPoint(BasicBlock::Create(Context, "", BB->getParent()));
}

} // namespace gpurace::frontend::ptx
