// The PTX instructions whose values can reach an address or a branch. PTX arithmetic wraps.
#include "frontend/device/normalise/ptx/InstructionBuilder.h"

using namespace llvm;

namespace gpurace::frontend::ptx {
namespace {

using Opcode = Instruction::BinaryOps;

Value *number(Value *Like, uint64_t N) { return ConstantInt::get(Like->getType(), N); }
unsigned bitsOf(const Value *V) { return V->getType()->getIntegerBitWidth(); }

Value *widened(InstructionBuilder &S, Value *V, unsigned Bits) {
  return S.CreateIntCast(V, S.getIntNTy(Bits), S.type().isSigned());
}

Value *lesser(InstructionBuilder &S, Value *V, uint64_t Limit) {
  return S.pure(Intrinsic::umin, {V, number(V, Limit)});
}

template <Opcode Unsigned, Opcode Signed = Unsigned> void binary(InstructionBuilder &S) {
  Value *Left = S.in(1), *Right = S.in(2);
  S.out(S.CreateBinOp(S.type().isSigned() ? Signed : Unsigned, Left, Right));
}

template <Opcode Operation> void realBinary(InstructionBuilder &S) {
  Type *Real = S.type().Bits == 32 ? S.getFloatTy() : S.getDoubleTy();
  Value *Left = S.convert(S.in(1), Real), *Right = S.convert(S.in(2), Real);
  S.out(S.CreateBinOp(Operation, Left, Right));
}

template <Intrinsic::ID Unsigned, Intrinsic::ID Signed> void extreme(InstructionBuilder &S) {
  S.out(S.pure(S.type().isSigned() ? Signed : Unsigned, {S.in(1), S.in(2)}));
}

/// Writes a product, plus the addend of a `mad`.
void accumulate(InstructionBuilder &S, Value *Product) {
  S.out(S.size() == 4 ? S.CreateAdd(Product, S.in(3, bitsOf(Product))) : Product);
}

void multiply(InstructionBuilder &S) {
  unsigned Bits = S.type().Bits, Full = S.has("hi") || S.has("wide") ? 2 * Bits : Bits;
  Value *Left = widened(S, S.in(1), Full), *Right = widened(S, S.in(2), Full);
  Value *Product = S.CreateMul(Left, Right);
  accumulate(S, S.has("hi") ? widened(S, S.CreateLShr(Product, Bits), Bits) : Product);
}

void multiply24(InstructionBuilder &S) {
  unsigned Full = S.has("hi") ? 64 : 32;
  auto Factor = [&](unsigned Index) {
    return S.type().isSigned() ? widened(S, S.in(Index, 24), Full)
                               : widened(S, S.CreateAnd(S.in(Index, 32), 0xffffff), Full);
  };
  Value *Left = Factor(1), *Right = Factor(2), *Product = S.CreateMul(Left, Right);
  accumulate(S, S.has("hi") ? widened(S, S.CreateLShr(Product, 16), 32) : Product);
}

/// PTX clamps the amount, where LLVM would give poison.
Value *shifted(InstructionBuilder &S, Opcode Operation, Value *V, Value *Amount) {
  Value *Clamped = S.CreateZExtOrTrunc(lesser(S, Amount, bitsOf(V) - 1), V->getType());
  Value *Result = S.CreateBinOp(Operation, V, Clamped);
  if (Operation == Instruction::AShr)
    return Result;
  return S.CreateSelect(S.CreateICmpULT(Amount, number(Amount, bitsOf(V))), Result, number(V, 0));
}

template <Opcode Unsigned, Opcode Signed> void shift(InstructionBuilder &S) {
  Value *V = S.in(1);
  S.out(shifted(S, S.type().isSigned() ? Signed : Unsigned, V, S.in(2, 32)));
}

void funnelShift(InstructionBuilder &S) {
  Value *Low = S.in(1, 32), *High = S.in(2, 32), *Amount = S.in(3, 32);
  Value *Result = S.pure(S.has("l") ? Intrinsic::fshl : Intrinsic::fshr, {High, Low, Amount});
  if (S.has("clamp"))
    Result =
        S.CreateSelect(S.CreateICmpULT(Amount, S.getInt32(32)), Result, S.has("l") ? Low : High);
  S.out(Result);
}

Value *lowBits(InstructionBuilder &S, Value *Like, Value *Count) {
  return S.CreateNot(shifted(S, Instruction::Shl, S.CreateNot(number(Like, 0)), Count));
}

void extractField(InstructionBuilder &S) {
  Value *V = S.in(1), *Start = S.CreateAnd(S.in(2, 32), 255);
  Value *Mask = lowBits(S, V, S.CreateAnd(S.in(3, 32), 255));
  S.out(S.CreateAnd(shifted(S, Instruction::LShr, V, Start), Mask));
}

void insertField(InstructionBuilder &S) {
  Value *Field = S.in(1), *Into = S.in(2), *Start = S.CreateAnd(S.in(3, 32), 255);
  Value *Mask =
      shifted(S, Instruction::Shl, lowBits(S, Into, S.CreateAnd(S.in(4, 32), 255)), Start);
  Value *Kept = S.CreateAnd(Into, S.CreateNot(Mask));
  S.out(S.CreateOr(Kept, S.CreateAnd(shifted(S, Instruction::Shl, Field, Start), Mask)));
}

void permuteBytes(InstructionBuilder &S) {
  auto Word = [&](unsigned Index) { return S.CreateZExt(S.in(Index, 32), S.getInt64Ty()); };
  Value *Low = Word(1), *Bytes = S.CreateOr(S.CreateShl(Word(2), 32), Low);
  Value *Selectors = Word(3), *Result = S.getInt32(0);
  for (uint64_t Byte = 0; Byte < 4; ++Byte) {
    Value *Selector = S.CreateLShr(Selectors, 4 * Byte);
    Value *Chosen =
        S.CreateTrunc(S.CreateLShr(Bytes, S.CreateShl(S.CreateAnd(Selector, 7), 3)), S.getInt8Ty());
    Value *WantsSign = S.CreateIsNotNull(S.CreateAnd(Selector, 8));
    Chosen = S.CreateSelect(WantsSign, S.CreateAShr(Chosen, 7), Chosen);
    Result = S.CreateOr(Result, S.CreateShl(S.CreateZExt(Chosen, S.getInt32Ty()), 8 * Byte));
  }
  S.out(Result);
}

/// Unsigned forms.
constexpr std::pair<StringRef, CmpInst::Predicate> Comparisons[] = {
    {"eq", CmpInst::ICMP_EQ},  {"ne", CmpInst::ICMP_NE},  {"lt", CmpInst::ICMP_ULT},
    {"le", CmpInst::ICMP_ULE}, {"gt", CmpInst::ICMP_UGT}, {"ge", CmpInst::ICMP_UGE},
    {"lo", CmpInst::ICMP_ULT}, {"ls", CmpInst::ICMP_ULE}, {"hi", CmpInst::ICMP_UGT},
    {"hs", CmpInst::ICMP_UGE},
};
constexpr std::pair<StringRef, Opcode> Connectives[] = {
    {"and", Instruction::And}, {"or", Instruction::Or}, {"xor", Instruction::Xor}};

void compare(InstructionBuilder &S) {
  std::optional<CmpInst::Predicate> Test = S.choose(Comparisons);
  std::optional<Opcode> Connective = S.choose(Connectives);
  bool OnlyUnsigned = S.has("lo") || S.has("ls") || S.has("hi") || S.has("hs");
  if (!Test || Connective.has_value() != (S.size() == 4) || (OnlyUnsigned && S.type().isSigned()))
    return S.refuse();
  Value *Left = S.in(1), *Right = S.in(2);
  Value *Holds =
      S.CreateICmp(S.type().isSigned() ? ICmpInst::getSignedPredicate(*Test) : *Test, Left, Right);
  auto Combined = [&](Value *V) {
    return Connective ? S.CreateBinOp(*Connective, V, S.in(3, 1)) : V;
  };
  Value *First = Combined(Holds);
  S.out(First, Combined(S.CreateNot(Holds)));
}

void select(InstructionBuilder &S) {
  Value *Then = S.in(1), *Else = S.in(2);
  S.out(S.CreateSelect(S.in(3, 1), Then, Else));
}

void convertInteger(InstructionBuilder &S) {
  DataType To = S.type(0), From = S.type(1);
  S.write(S.operand(0), S.CreateIntCast(S.in(1, From.Bits), S.getIntNTy(To.Bits), From.isSigned()),
          To.isSigned());
}

void sumOfDifference(InstructionBuilder &S) {
  Value *Left = S.in(1), *Right = S.in(2);
  bool Signed = S.type().isSigned();
  Value *High = S.pure(Signed ? Intrinsic::smax : Intrinsic::umax, {Left, Right});
  accumulate(S,
             S.CreateSub(High, S.pure(Signed ? Intrinsic::smin : Intrinsic::umin, {Left, Right})));
}

/// Gives all ones for zero.
void findHighestBit(InstructionBuilder &S) {
  Value *V = S.in(1);
  Value *Zeros = S.CreateZExtOrTrunc(S.pure(Intrinsic::ctlz, {V, S.getFalse()}), S.getInt32Ty());
  S.out(S.CreateSub(S.getInt32(bitsOf(V) - 1), Zeros));
}

void findFirstSet(InstructionBuilder &S) {
  Value *V = S.in(1),
        *Place = S.CreateAdd(S.pure(Intrinsic::cttz, {V, S.getFalse()}), number(V, 1));
  S.out(S.CreateSelect(S.CreateIsNull(V), V, Place));
}

void average(InstructionBuilder &S) {
  Value *Sum = S.in(3, 64);
  for (unsigned Index : {1, 2})
    Sum = S.CreateNSWAdd(widened(S, S.in(Index), 64), Sum);
  S.out(S.CreateAShr(Sum, 1));
}

constexpr Rule Rules[] = {
    {"mov", 2, 2, "INTEGER REAL HALF", [](InstructionBuilder &S) { S.out(S.in(1)); }},
    {"cvt", 2, 2, "INTEGER", convertInteger},
    {"add", 3, 3, "INTEGER", binary<Instruction::Add>},
    {"sub", 3, 3, "INTEGER", binary<Instruction::Sub>},
    {"div", 3, 3, "INTEGER", binary<Instruction::UDiv, Instruction::SDiv>},
    {"rem", 3, 3, "INTEGER", binary<Instruction::URem, Instruction::SRem>},
    {"and", 3, 3, "INTEGER", binary<Instruction::And>},
    {"or", 3, 3, "INTEGER", binary<Instruction::Or>},
    {"xor", 3, 3, "INTEGER", binary<Instruction::Xor>},
    {"add", 3, 3, "REAL rn", realBinary<Instruction::FAdd>},
    {"sub", 3, 3, "REAL rn", realBinary<Instruction::FSub>},
    {"mul", 3, 3, "REAL rn", realBinary<Instruction::FMul>},
    {"mul", 3, 3, "INTEGER lo hi wide", multiply},
    {"mad", 4, 4, "INTEGER lo hi wide", multiply},
    {"mul24", 3, 3, "u32 s32 lo hi", multiply24},
    {"mad24", 4, 4, "u32 s32 lo hi", multiply24},
    {"min", 3, 3, "INTEGER", extreme<Intrinsic::umin, Intrinsic::smin>},
    {"max", 3, 3, "INTEGER", extreme<Intrinsic::umax, Intrinsic::smax>},
    {"sad", 4, 4, "INTEGER", sumOfDifference},
    {"neg", 2, 2, "INTEGER", [](InstructionBuilder &S) { S.out(S.CreateNeg(S.in(1))); }},
    {"not", 2, 2, "INTEGER", [](InstructionBuilder &S) { S.out(S.CreateNot(S.in(1))); }},
    {"cnot", 2, 2, "INTEGER", [](InstructionBuilder &S) { S.out(S.CreateIsNull(S.in(1))); }},
    {"abs", 2, 2, "INTEGER",
     [](InstructionBuilder &S) { S.out(S.pure(Intrinsic::abs, {S.in(1), S.getFalse()})); }},
    {"clz", 2, 2, "b32 b64",
     [](InstructionBuilder &S) { S.out(S.pure(Intrinsic::ctlz, {S.in(1), S.getFalse()})); }},
    {"popc", 2, 2, "b32 b64",
     [](InstructionBuilder &S) { S.out(S.pure(Intrinsic::ctpop, S.in(1))); }},
    {"brev", 2, 2, "b32 b64",
     [](InstructionBuilder &S) { S.out(S.pure(Intrinsic::bitreverse, S.in(1))); }},
    {"bfind", 2, 2, "u32 u64", findHighestBit},
    {"shl", 3, 3, "INTEGER", shift<Instruction::Shl, Instruction::Shl>},
    {"shr", 3, 3, "INTEGER", shift<Instruction::LShr, Instruction::AShr>},
    {"shf", 4, 4, "b32 l r clamp wrap", funnelShift},
    {"bfe", 4, 4, "u32 u64", extractField},
    {"bfi", 5, 5, "b32 b64", insertField},
    {"prmt", 4, 4, "b32", permuteBytes},
    {"setp", 3, 4, "INTEGER eq ne lt le gt ge lo ls hi hs and or xor", compare},
    {"selp", 4, 4, "INTEGER REAL", select},
    // Functions of libdevice that are no single instruction.
    {"gpurace.ffs", 2, 2, "b32 b64", findFirstSet},
    {"gpurace.average", 4, 4, "u32 s32", average},
};

} // namespace

ArrayRef<Rule> arithmeticRules() { return Rules; }

} // namespace gpurace::frontend::ptx
