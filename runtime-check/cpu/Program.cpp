#include "runtime-check/cpu/Program.h"

#include "frontend/device/vocabulary/ChildGrids.h"
#include "frontend/device/vocabulary/Sites.h"
#include "runtime-check/cpu/CasSeed.h"
#include "runtime-check/cpu/Library.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace gpurace::runtime {
namespace {

using vocabulary::Op;

/// Such a value can share its registers with those of other blocks.
bool staysInBlock(const Instruction &I) {
  return all_of(I.uses(), [&](const Use &U) {
    const auto *Phi = dyn_cast<PHINode>(U.getUser());
    return I.getParent() ==
           (Phi ? Phi->getIncomingBlock(U) : cast<Instruction>(U.getUser())->getParent());
  });
}

class Decoder {
public:
  Decoder(const Function &Kernel, Memory &Space, const ir::Settings &Rules, bool MarksLoops,
          Program &Out)
      : Kernel(Kernel), Ids(Kernel), Space(Space), LockStep(Rules.WarpSync != 0),
        SeeksWraps(Rules.seeks(ir::FindingKind::IndexOverflow)), MarksLoops(MarksLoops), Out(Out) {}

  void run() {
    for (const Argument &Parameter : Kernel.args())
      Slots[&Parameter] = constant(Space.argument(Parameter, partsOf(Parameter)));
    for (const BasicBlock *Block : Out.Order.blocks())
      for (const Instruction &I : *Block) {
        if (const auto *Local = dyn_cast<AllocaInst>(&I); Local && Local->isStaticAlloca())
          Slots[&I] = constant(
              Space.allocatePrivate(Ids.idOf(I), *Local->getAllocationSize(Space.layout())));
        else if (!staysInBlock(I))
          Slots[&I] = reserve(partsOf(I).size());
        if (isa<PHINode>(I))
          Incoming[&I] = reserve(partsOf(I).size());
      }
    Slot FirstLocal = Next;
    for (const BasicBlock *Block : Out.Order.blocks()) {
      Next = FirstLocal;
      Out.Starts[Block] = Out.Steps.size();
      decode(*Block);
    }
    for (Bytecode &S : Out.Steps) {
      if (S.Does == Code::Jump || S.Does == Code::Branch)
        S.Number = Out.Starts.at(S.Source->getSuccessor(0));
      if (S.Does == Code::Branch)
        S.To = Out.Starts.at(S.Source->getSuccessor(1));
    }
  }

private:
  Scalars partsOf(const Value &V) const { return split(V.getType(), Space.layout()); }

  Slot reserve(unsigned Count) {
    Out.Registers = std::max(Out.Registers, Next + Count);
    return std::exchange(Next, Next + Count);
  }

  Slot constant(ArrayRef<Datum> Values) {
    Slot First = ConstantBit | Out.Constants.size();
    append_range(Out.Constants, Values);
    return First;
  }

  Slot slotOf(const Value *V) {
    if (auto Found = Slots.find(V); Found != Slots.end())
      return Found->second;
    const auto *Fixed = dyn_cast<Constant>(V);
    return Slots[V] = Fixed ? constant(Space.evaluate(*Fixed)) : reserve(partsOf(*V).size());
  }
  Slot operand(unsigned Index) { return slotOf(Now->getOperand(Index)); }

  Bytecode &add(Code Does, Slot To = 0, ArrayRef<Slot> In = {}, Scalar Type = {}) {
    Bytecode &New = Out.Steps.emplace_back();
    New.Does = Does;
    New.To = To;
    New.Type = New.From = Type;
    copy(In, New.In.begin());
    New.Source = Now;
    New.Place = Out.Steps.size() - 1;
    New.Site = Ids.idOf(*Now);
    return New;
  }

  void move(Slot To, Slot From, unsigned Count) {
    for (unsigned I = 0; I < Count; ++I)
      add(Code::Move, To + I, {From + I});
  }

  void pause() {
    if (LockStep)
      add(Code::Pause);
  }

  void decode(const BasicBlock &Block) {
    Now = &Block.front();
    if (auto Counter = Out.Order.counterAt(Block))
      add(Code::Trip, Counter->Index).Number = Counter->InnerEnd;
    pause();
    for (const Instruction &I : Block) {
      Now = &I;
      Parts = partsOf(I);
      Result = slotOf(&I);
      if (I.isTerminator())
        leave(Block);
      else
        decode(I);
    }
  }

  void leave(const BasicBlock &Block) {
    for (const BasicBlock *To : successors(&Block))
      for (const PHINode &Phi : To->phis())
        move(Incoming.at(&Phi), slotOf(Phi.getIncomingValueForBlock(&Block)), partsOf(Phi).size());
    if (const BasicBlock *To = MarksLoops ? Block.getSingleSuccessor() : nullptr)
      if (const Loop *L = Out.Order.loopAround(*To); L && L->getLoopPreheader() == &Block)
        add(Code::EnterLoop);
    if (const auto *Branch = dyn_cast<BranchInst>(Now))
      Branch->isConditional() ? add(Code::Branch, 0, {operand(0)}) : add(Code::Jump);
    else if (isa<ReturnInst>(Now))
      add(Code::Exit);
    else
      operation(isa<UnreachableInst>(Now) ? Op::Trap : Op::Unsupported);
  }

  void decode(const Instruction &I) {
    if (isa<PHINode>(I))
      move(Result, Incoming.at(&I), Parts.size());
    else if (isa<BinaryOperator, UnaryOperator, CmpInst>(I))
      arithmetic(I);
    else if (const auto *Cast = dyn_cast<CastInst>(&I))
      convert(*Cast);
    else if (const auto *Element = dyn_cast<GEPOperator>(&I))
      index(*Element);
    else if (isa<SelectInst>(I))
      for (unsigned N = 0, PerLane = I.getOperand(0)->getType()->isVectorTy(); N < Parts.size();
           ++N)
        add(Code::Select, Result + N, {operand(0) + N * PerLane, operand(1) + N, operand(2) + N});
    else if (isa<FreezeInst>(I))
      for (unsigned N = 0; N < Parts.size(); ++N)
        add(isa<UndefValue>(I.getOperand(0)) ? Code::AnyNew : Code::Freeze, Result + N,
            {operand(0) + N}, Parts[N]);
    else if (const auto *Call = dyn_cast<CallInst>(&I))
      call(*Call);
    else if (isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst, FenceInst>(I))
      access(I);
    else if (isa<ExtractValueInst, InsertValueInst>(I))
      field(I);
    else if (isa<ExtractElementInst, InsertElementInst, ShuffleVectorInst>(I))
      lanes(I);
    else if (!(Result & ConstantBit))
      operation(Op::Unsupported);
  }

  /// A register with a hash of `Start` and all the operands.
  Slot digest(Slot Start) {
    Slot Sum = reserve(1);
    add(Code::Hash, Sum, {Start}, Word);
    for (const Use &Operand : isa<CallInst>(Now) ? cast<CallInst>(Now)->args() : Now->operands())
      for (unsigned N = 0, Count = partsOf(*Operand).size(); N < Count; ++N)
        add(Code::Hash, Sum, {Sum, slotOf(Operand) + N}, Word);
    return Sum;
  }

  void derive(Code How, Slot From) {
    for (unsigned N = 0; N < Parts.size(); ++N)
      add(How, Result + N, {From}, Parts[N]).Number = N;
  }
  void leaveUncomputed() { derive(Code::Hash, digest(constant(Datum{Now->getOpcode()}))); }

  void arithmetic(const Instruction &I) {
    Type *Of = I.getOperand(0)->getType();
    Scalars From = partsOf(*I.getOperand(0));
    const auto *Test = dyn_cast<CmpInst>(&I);
    unsigned Width = Of->getScalarSizeInBits();
    bool IsWide = Width > 64;
    if (IsWide && (!Of->isIntegerTy() || Width > 128))
      return leaveUncomputed();
    Code Does = IsWide             ? (Test ? Code::WideCompare : Code::WideInteger)
                : From[0].isReal() ? (Test ? Code::CompareReal : Code::Real)
                                   : (Test ? Code::Compare : Code::Integer);
    if (SeeksWraps && Does == Code::Integer && Width == 32)
      Does = Code::Offset;
    for (unsigned N = 0; N < (IsWide ? 1 : Parts.size()); ++N) {
      Slot A = operand(0) + N, B = operand(I.getNumOperands() - 1) + N;
      Bytecode &New = add(Does, Result + N, {A, B, A + IsWide, B + IsWide}, Parts[N]);
      New.From = From[N];
      New.Number = Width;
      New.Detail = Test ? static_cast<unsigned>(Test->getPredicate()) : I.getOpcode();
      New.NoSignedWrap = isa<OverflowingBinaryOperator>(I) && I.hasNoSignedWrap();
    }
  }

  /// Reads the source's scalars as one string of bits, padded with zeros.
  void regroup(const Scalars &From) {
    for (unsigned N = 0, Source = 0, Used = 0; N < Parts.size(); ++N) {
      if (Source == From.size())
        move(Result + N, ZeroSlot, 1);
      for (unsigned Filled = 0; Filled < Parts[N].Width && Source < From.size();) {
        unsigned Width = std::min(Parts[N].Width - Filled, From[Source].Width - Used);
        add(Code::Splice, Result + N, {Filled ? Result + N : ZeroSlot, operand(0) + Source}).Bits =
            {static_cast<uint8_t>(Used), static_cast<uint8_t>(Filled), static_cast<uint8_t>(Width)};
        Filled += Width;
        Used = (Used + Width) % From[Source].Width;
        Source += Used == 0;
      }
    }
  }

  void convert(const CastInst &Cast) {
    Scalars From = partsOf(*Cast.getOperand(0));
    bool Rounds = !isa<BitCastInst>(Cast) && (From[0].isReal() || Parts[0].isReal());
    bool IsWide = std::max(Cast.getSrcTy()->getScalarSizeInBits(),
                           Cast.getDestTy()->getScalarSizeInBits()) > 64;
    if (isa<BitCastInst>(Cast) || (isa<ZExtInst, TruncInst>(Cast) && !Cast.getType()->isVectorTy()))
      return regroup(From);
    if (isa<SExtInst>(Cast) && IsWide && From.size() == 1 && Parts.size() == 2) {
      add(Code::SignExtend, Result, {operand(0)}, Word).From = From[0];
      add(Code::Integer, Result + 1, {Result, constant(Datum{63})}, Word).Detail =
          Instruction::AShr;
      add(Code::SignExtend, Result + 1, {Result + 1}, Parts[1]).From = Word;
      return;
    }
    if (IsWide)
      return leaveUncomputed();
    for (unsigned N = 0; N < Parts.size(); ++N) {
      Bytecode &New = add(Code::Move, Result + N, {operand(0) + N}, Parts[N]);
      New.From = From[N];
      if (Rounds || isa<SExtInst>(Cast))
        New.Does = Rounds ? Code::Convert : Code::SignExtend;
      if (isa<UIToFPInst, FPToUIInst>(Cast))
        (isa<UIToFPInst>(Cast) ? New.From : New.Type).Is = Scalar::Kind::Unsigned;
      if (New.Does == Code::Move && Parts[N].Width < From[N].Width) {
        New.Does = Code::Splice;
        std::swap(New.In[0], New.In[1]);
        New.Bits = {0, 0, Parts[N].Width};
      }
    }
  }

  void index(const GEPOperator &Element) {
    unsigned Width = Space.layout().getIndexTypeSizeInBits(Element.getType());
    SmallMapVector<Value *, APInt, 4> Scaled;
    APInt Fixed(Width, 0);
    if (Parts.size() != 1 || !Element.collectOffset(Space.layout(), Width, Scaled, Fixed))
      return leaveUncomputed();
    Slot Sum = operand(0);
    auto Add = [&](Slot Index, Scalar Type, const APInt &Scale) {
      add(Code::Index, Result, {std::exchange(Sum, Result), Index}, Type).Number =
          Scale.getSExtValue();
    };
    for (const auto &[Index, Scale] : Scaled)
      Add(slotOf(Index), partsOf(*Index).front(), Scale);
    if (Scaled.empty() || !Fixed.isZero())
      Add(constant(Datum{1}), Word, Fixed);
  }

  void field(const Instruction &I) {
    const auto *Extract = dyn_cast<ExtractValueInst>(&I);
    Type *Within = I.getOperand(0)->getType();
    unsigned First = 0;
    for (unsigned Index : Extract ? Extract->getIndices() : cast<InsertValueInst>(I).getIndices()) {
      for (unsigned Before = 0; Before < Index; ++Before)
        First += split(ExtractValueInst::getIndexedType(Within, Before), Space.layout()).size();
      Within = ExtractValueInst::getIndexedType(Within, Index);
    }
    move(Result, operand(0) + (Extract ? First : 0), Parts.size());
    if (!Extract)
      move(Result + First, operand(1), partsOf(*I.getOperand(1)).size());
  }

  void lanes(const Instruction &I) {
    unsigned Count = partsOf(*I.getOperand(0)).size();
    if (I.getType()->getScalarSizeInBits() > 64)
      return leaveUncomputed();
    if (const auto *Shuffle = dyn_cast<ShuffleVectorInst>(&I)) {
      for (auto [N, Lane] : enumerate(Shuffle->getShuffleMask()))
        move(Result + N, Lane < 0 ? ZeroSlot : operand(Lane / Count) + Lane % Count, 1);
      return;
    }
    Slot Matches = reserve(1);
    for (unsigned N = 0; N < Count; ++N) {
      add(Code::Compare, Matches, {operand(I.getNumOperands() - 1), constant(Datum{N})}, Word)
          .Detail = CmpInst::ICMP_EQ;
      if (isa<InsertElementInst>(I))
        add(Code::Select, Result + N, {Matches, operand(1), operand(0) + N});
      else
        add(Code::Select, Result, {Matches, operand(0) + N, N ? Result : ZeroSlot});
    }
  }

  template <typename Kind>
  Transfer describe(const Kind &I, const Value &Moved, AtomicOrdering Order) {
    Transfer New{{Ids.idOf(I), !isa<LoadInst>(I)}, partsOf(Moved)};
    New.Size = Space.layout().getTypeStoreSize(Moved.getType());
    New.Alignment = std::min<uint64_t>(I.getAlign().value(), bit_floor(std::max(New.Size, 1U)));
    New.Order = Order;
    New.Looks = !I.use_empty();
    if (I.isVolatile())
      New.Does.By = Access::Mode::Volatile;
    return New;
  }

  void access(const Instruction &I) {
    Transfer New;
    if (const auto *Load = dyn_cast<LoadInst>(&I)) {
      New = describe(*Load, I, Load->getOrdering());
      New.Does.SeedsCas = onlySeedsCas(*Load);
      if (vocabulary::isNonCoherent(I))
        New.Does.By = Access::Mode::NonCoherent;
      add(Code::Load, Result, {operand(0)});
    } else if (const auto *Write = dyn_cast<StoreInst>(&I)) {
      New = describe(*Write, *Write->getValueOperand(), Write->getOrdering());
      add(Code::Store, 0, {operand(1), operand(0)});
    } else if (const auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
      New = describe(*Update, I, Update->getOrdering());
      add(Code::Update, Result, {operand(0), operand(1)}).Detail = Update->getOperation();
    } else if (const auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I)) {
      New = describe(*Swap, *Swap->getNewValOperand(), Swap->getMergedOrdering());
      add(Code::CompareSwap, Result, {operand(0), operand(2), operand(1)});
    } else {
      New.Order = cast<FenceInst>(I).getOrdering();
      add(Code::Fence);
    }
    if (I.isAtomic()) {
      New.Does.By = Access::Mode::Atomic;
      New.Does.Reach = vocabulary::scopeOf(I);
      New.Orders = vocabulary::ordersOf(I);
    }
    Out.Steps.back().Number = Out.Transfers.size();
    Out.Transfers.push_back(std::move(New));
    pause();
  }

  Bytecode &operation(Op Does) {
    Bytecode &New = add(Code::Operation, Result);
    New.Detail = static_cast<uint8_t>(Does);
    return New;
  }

  void call(const CallInst &Call) {
    if (isa<MemIntrinsic>(Call)) {
      add(isa<MemSetInst>(Call) ? Code::Fill : Code::Copy, 0, {operand(0), operand(1), operand(2)});
      return pause();
    }
    if (std::optional<vocabulary::ValueCall> Kind = vocabulary::valueCallOf(Call))
      return valueCall(Call, *Kind);
    std::optional<Op> Does = vocabulary::opOf(Call);
    Bytecode &New = operation(Does.value_or(Op::Unsupported));
    New.Number = Out.MoreOperands.size();
    for (unsigned N = 0; Does && N < Call.arg_size(); ++N)
      (N < New.In.size() ? New.In[N] : Out.MoreOperands.emplace_back()) = operand(N);
    if (Does == Op::SurfaceCell)
      if (const auto *Handle = dyn_cast<Argument>(Call.getArgOperand(0)))
        New.In[0] =
            constant(Space.hostPointer({ir::ObjectRef::Kind::Parameter, Handle->getArgNo()}));
    Out.StatesFacts |= Does == Op::Assume || Does == Op::AssumeContents || Does == Op::Trap;
    if (Does >= Op::MatrixRead && Does <= Op::RowWrite)
      pause();
  }

  void valueCall(const CallInst &Call, vocabulary::ValueCall Kind) {
    if (Parts.empty())
      return;
    StringRef Name = nameOf(Call);
    if (vocabulary::startsChild(Call))
      return derive(Code::Move, ZeroSlot);
    if (Kind == vocabulary::ValueCall::Assumed)
      return derive(Code::AnyNew, ZeroSlot);
    if (readsClock(Name))
      return derive(Code::Clock, ZeroSlot);
    if (Kind == vocabulary::ValueCall::Fresh) {
      Slot Unique = reserve(1);
      add(Code::Clock, Unique, {}, Word);
      return derive(Code::Hash, Unique);
    }
    if (std::optional<unsigned> Row = findInLibrary(Call))
      return library(Call, *Row);
    derive(readsTexture(Name) ? Code::AnyOf : Code::Hash, digest(constant(Datum{mix(Name)})));
  }

  void library(const CallInst &Call, unsigned Row) {
    for (unsigned N = 0; N < Parts.size(); ++N) {
      Bytecode &New = add(Code::Library, Result + N, {}, Parts[N]);
      New.From = partsOf(*Call.getArgOperand(0)).front();
      New.Number = Row;
      for (const Use &Operand : Call.args())
        New.In[Operand.getOperandNo()] =
            slotOf(Operand) + (Operand->getType()->isVectorTy() ? N : 0);
      retype(Call, New.Type, New.From);
    }
  }

  static constexpr Scalar Word = {Scalar::Kind::Integer, 64};

  const Function &Kernel;
  vocabulary::Sites Ids;
  Memory &Space;
  bool LockStep, SeeksWraps, MarksLoops;
  Program &Out;
  DenseMap<const Value *, Slot> &Slots = Out.Slots, &Incoming = Out.Incoming;
  Slot Next = 0;
  /// The instruction at hand, its scalars and their first register.
  const Instruction *Now = nullptr;
  Scalars Parts;
  Slot Result = 0;
};

} // namespace

Program::Program(const Function &Kernel, Memory &Space, const ir::Settings &Rules, bool MarksLoops)
    : Order(Kernel, Rules.WarpSync != 0) {
  Decoder(Kernel, Space, Rules, MarksLoops, *this).run();
}

} // namespace gpurace::runtime
