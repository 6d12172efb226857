// The steps of bulk copies, tensor copies and `wgmma`.
#include "frontend/device/lower/Steps.h"
#include "frontend/device/vocabulary/TensorMap.h"
#include "ir/Polynomial.h"

namespace gpurace::frontend {
using namespace ir;
using vocabulary::Op;

namespace {

/// The places of the operands that the three kinds of copy share.
constexpr unsigned FlagsOperand = 2, BarrierOperand = 3, SizeOperand = 4;

bool has(const llvm::CallInst &Copy, vocabulary::TransferFlags Flag) {
  return (vocabulary::selector(Copy, FlagsOperand) & Flag) != 0;
}

Access sideOf(const llvm::CallInst &Copy, const Step &Here, Expr Bytes, bool Writes) {
  Access New{Here};
  New.Size = Bytes;
  New.Guard &= ge(Bytes, 1);
  New.Writes = Writes;
  New.Async = true;
  New.AsyncProxy = vocabulary::opOf(Copy) != Op::StoreAsync;
  New.Completes = has(Copy, vocabulary::OnMBarrier) ? Queue::Phase
                  : Writes                          ? Queue::Bulk
                                                    : Queue::BulkReads;
  if (Writes && has(Copy, vocabulary::Reduces))
    std::tie(New.Atomic, New.Reach) = std::pair(Update::Other, Scope::Device);
  return New;
}

/// A value that is congruent modulo a power of two, with the masks taken off that this allows.
Expr unmasked(Expr Value, Int Modulus) {
  const auto HasDivisor = [&](ExprKind Kind) {
    return Value.is(Kind) && Value.operand(1).isConst() && Value.operand(1).value() > 0;
  };
  if (HasDivisor(ExprKind::Mod) && Value.operand(1).value() % Modulus == 0)
    return unmasked(Value.operand(0), Modulus);
  if (HasDivisor(ExprKind::Div) && Value.operand(1).value() < power2(32))
    return div(unmasked(Value.operand(0), Modulus * Value.operand(1).value()), Value.operand(1));
  if (Value.is(ExprKind::Ite))
    return ite(Value.operand(0), unmasked(Value.operand(1), Modulus),
               unmasked(Value.operand(2), Modulus));
  if (!Value.is(ExprKind::Sum) && !Value.isConst())
    return Value;
  const Polynomial Sum(Value);
  Expr Result = Value.context().constant(Sum.Constant % Modulus);
  for (const auto &[Monomial, Coefficient] : Sum.Terms)
    if (Coefficient % Modulus != 0)
      Result = Result + unmasked(Monomial, Modulus / gcd(Modulus, Coefficient)) * Coefficient;
  return Result;
}

} // namespace

void StepEmitter::addTransfer(const llvm::CallInst &Call, const Step &Here, Expr Bytes,
                              const Frame &F) {
  if (!has(Call, vocabulary::OnMBarrier))
    return;
  const auto OwnerOf = [&](unsigned Operand) {
    Expr Rank = Out.Shape.rankInCluster();
    for (const auto &[When, At] : Given.targets(Values.get(Call.getArgOperand(Operand), F).Value))
      Rank = At.Owner ? ite(When, At.Owner, Rank) : Rank;
    return Rank;
  };
  require(Here, eq(OwnerOf(0), OwnerOf(BarrierOperand)),
          "a copy whose mbarrier is in another block than its destination");
  addMBarrierSync({Here, Sync::Kind::Transfer, {}, Bytes}, Call, F, BarrierOperand);
}

void StepEmitter::visitGroupCopy(const llvm::CallInst &Call, const Step &Here, const Frame &F) {
  for (const llvm::Value *Operand : Call.args())
    require(Here, C.truth(!Values.get(Operand, F).Value.has(VariesByThread)),
            "a copy of the whole work-group whose arguments may differ between work-items");
  Access New{Here};
  New.Async = true;
  New.Completes = Queue::Event;
  New.Event = Values.asSigned(Call.getArgOperand(3), F);
  New.Size = Values.asUnsigned(Call.getArgOperand(2), F);
  New.Guard &= ge(New.Size, 1);
  addAccess(New, Call.getArgOperand(1), F);
  New.Writes = true;
  addAccess(New, Call.getArgOperand(0), F);
}

void StepEmitter::visitBulkCopy(const llvm::CallInst &Call, const Step &Here, const Frame &F) {
  const Expr Bytes = Values.asSigned(Call.getArgOperand(SizeOperand), F);
  require(Here, ge0(Bytes), "a bulk copy whose size may be negative");
  if (vocabulary::opOf(Call) == Op::BulkCopy)
    addAccess(sideOf(Call, Here, Bytes, false), Call.getArgOperand(1), F);
  addAccess(sideOf(Call, Here, Bytes, true), Call.getArgOperand(0), F);
  addTransfer(Call, Here, Bytes, F);
}

void StepEmitter::visitTensorCopy(const llvm::CallInst &Call, const Step &Here, const Frame &F) {
  const bool Loads = has(Call, vocabulary::OnMBarrier);
  for (const auto &[When, At] : Given.targets(Values.get(Call.getArgOperand(1), F).Value)) {
    const Step Chosen{Here.Site, Position++, Here.In, Here.Guard & When};
    const Tensor Of = Maps.describe(At, Chosen, Loads);
    if (!Of.Bytes)
      continue;
    addAccess(sideOf(Call, Chosen, Of.Bytes, Loads), Call.getArgOperand(0), F);
    addTransfer(Call, Chosen, Of.Bytes, F);

    // Of an open map, the copy may read any part of the tensor.
    Access Element = sideOf(Call, {Here.Site, Position++, Here.In, Chosen.Guard},
                            Of.Axes.empty() ? C.constant(power2(40)) : Of.Axes[0].Stride, !Loads);
    Expr Offset = C.constant(0);
    for (const auto &[Number, Axis] : llvm::enumerate(Of.Axes)) {
      const Expr Index =
          Values.asSigned(Call.getArgOperand(SizeOperand + Number), F) + repeat(Element, Axis.Box);
      Element.Guard &= ge0(Index) & lt(Index, Axis.Extent);
      Offset = Offset + Index * Axis.Stride;
    }
    if (!Of.Axes.empty())
      Element.Alignment = Element.Size.value();
    addAccessAt(std::move(Element), Of.Address, nullptr, F, Offset);
  }
}

/// The footprint is rounded out to whole rows of the swizzle's pattern, within which it permutes.
void StepEmitter::visitMatrixOperand(const llvm::CallInst &Call, const Step &Here, const Frame &F) {
  constexpr Int Chunk = 16, Field = 1 << 14;
  const Expr Descriptor = Values.get(Call.getArgOperand(0), F).Value;
  const auto FieldAt = [&](unsigned Bit, Int Size) {
    return assuming(Here.Guard, mod(div(Descriptor, power2(Bit)), Size));
  };
  const Expr Leading = FieldAt(16, Field) * Chunk, Stride = FieldAt(32, Field) * Chunk;
  const Expr Mode = FieldAt(62, 4), Transposed = Values.get(Call.getArgOperand(2), F).Value;
  const Int Groups = vocabulary::selector(Call, 1) / 8;
  for (auto [When, At] : Given.targets(recombine(unmasked(Descriptor, Field) * Chunk))) {
    // A negative constant may have been masked into a large one.
    if (const Range Span = At.Offset.range();
        Span.Hi >= Field * Chunk && Polynomial(At.Offset).Constant > Field * Chunk / 2)
      At.Offset = At.Offset - Field * Chunk;
    const Step Chosen{Here.Site, Here.Position, Here.In, Here.Guard & When};
    Access New{{Here.Site, Position++, Here.In, Chosen.Guard}};
    if (!Mode.isConst() || (!Transposed.isTrue() && !Transposed.isFalse()) ||
        At.In->Where != Space::Shared || At.Owner) {
      Out.Unsupported.emplace_back(Chosen, "a matrix descriptor that is not followed");
      continue;
    }
    // A descriptor keeps 18 bits of its address, so one that is further out would wrap.
    if (!At.Offset.has(HoldsAddress))
      require(Chosen, inRange(At.Offset, {0, Field * Chunk - 1}),
              "a matrix descriptor that may point outside shared memory");
    const Int Width = Mode.isConst(0) ? Chunk : 256 >> Mode.value();
    // A swizzled matrix lies in a variable that is aligned to a row, or at an address rounded so.
    const Expr Skew = mod(At.Offset.has(HoldsAddress) ? At.Base + At.Offset : At.Offset, Width);
    llvm::SmallVector<std::pair<Int, Expr>, 2> Axes{{Groups, Stride}, {2, Leading}};
    Int Used = Chunk;
    if (Width > Chunk && Transposed.isTrue()) {
      Axes = {{2, Stride}, {llvm::divideCeil(int64_t(Groups * Chunk), int64_t(Width)), Leading}};
      Used = std::min(Groups * Chunk, Width);
    } else if (Width > Chunk) {
      Axes.pop_back();
      Used = 2 * Chunk;
    }
    require(Chosen, le(Skew + Used, Width), "a matrix whose rows may cross those of its swizzle");
    Int Bytes = 8 * Width;
    for (unsigned Round = 0; Round < 2; ++Round)
      for (auto &[Count, Step] : Axes)
        if (Step.isConst(Bytes))
          Bytes *= std::exchange(Count, 1);
    New.Size = C.constant(Bytes);
    New.Async = New.AsyncProxy = true;
    New.Completes = Queue::Matrices;
    Expr Shift = -Skew;
    for (const auto &[Count, Step] : Axes)
      Shift = Shift + repeat(New, C.constant(Count)) * Step;
    // The slices of one tile have one footprint, and within one group the first stands for all.
    const Expr Offset = assuming(New.Guard, recombine(At.Offset + Shift));
    const auto Since = llvm::reverse(Out.Accesses);
    if (llvm::none_of(
            llvm::make_range(Since.begin(), llvm::find_if(Since,
                                                          [&](const Access &A) {
                                                            return A.Position <
                                                                   Out.Syncs.back().Position;
                                                          })),
            [&](const Access &A) {
              return A.Completes == Queue::Matrices && A.At.In == At.In && A.At.Offset == Offset &&
                     A.Size == New.Size && A.Guard == New.Guard && A.In == New.In;
            }))
      addAccessAt(std::move(New), At.Base + Offset, nullptr, F);
  }
}

} // namespace gpurace::frontend
