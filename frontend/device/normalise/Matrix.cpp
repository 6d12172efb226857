#include "frontend/device/normalise/Matrix.h"

#include "frontend/device/vocabulary/Vocabulary.h"

using namespace llvm;

namespace gpurace::frontend {

constexpr std::pair<StringRef, unsigned> ElementBits[] = {
    {"b1", 1},    {"s4", 4},    {"u4", 4},   {"s8", 8},   {"u8", 8},   {"f16", 16},
    {"bf16", 16}, {"tf32", 32}, {"f32", 32}, {"s32", 32}, {"f64", 64},
};

// Which lane moves which element is not specified, so each lane stands for the whole matrix.
bool emitMatrixFootprint(IRBuilderBase &Builder, ArrayRef<StringRef> Words, Value *Pointer,
                         Value *Stride) {
  auto Has = [&](StringRef Word) { return is_contained(Words, Word); };
  const auto *Element = find_if(ElementBits, [&](const auto &Row) { return Has(Row.first); });
  unsigned M = 0, N = 0, K = 0;
  bool HasShape = any_of(Words, [&](StringRef Word) {
    return Word.consume_front("m") && !Word.consumeInteger(10, M) && Word.consume_front("n") &&
           !Word.consumeInteger(10, N) && Word.consume_front("k") && !Word.consumeInteger(10, K);
  });
  if (!HasShape || Element == std::end(ElementBits))
    return false;
  unsigned Rows = Has("b") ? K : M, Columns = Has("a") ? K : N, Bits = Element->second;
  if (Has("col"))
    std::swap(Rows, Columns);
  Stride = Stride ? Builder.CreateSExt(Stride, Builder.getInt64Ty()) : Builder.getInt64(Columns);
  Stride = Bits < 8 ? Builder.CreateSDiv(Stride, Builder.getInt64(8 / Bits))
                    : Builder.CreateNSWMul(Stride, Builder.getInt64(Bits / 8));
  vocabulary::emit(Builder, Has("load") ? vocabulary::Op::MatrixRead : vocabulary::Op::MatrixWrite,
                   {Pointer, Builder.getInt32(Rows), Builder.getInt32(Columns * Bits / 8), Stride});
  return true;
}

bool emitMatrixFootprint(CallInst &Call) {
  StringRef Name = Call.getCalledFunction()->getName();
  SmallVector<StringRef> Words;
  Name.split(Words, '.');
  if (!Name.starts_with("llvm.nvvm.wmma.") && !Name.starts_with("llvm.nvvm.mma."))
    return true;
  IRBuilder<> Builder(&Call);
  vocabulary::emit(Builder, vocabulary::Op::MatrixSync);
  if (is_contained(Words, "mma"))
    return true;
  Value *Stride = is_contained(Words, "stride") ? Call.getArgOperand(Call.arg_size() - 1) : nullptr;
  return emitMatrixFootprint(Builder, Words, Call.getArgOperand(0), Stride);
}

} // namespace gpurace::frontend
