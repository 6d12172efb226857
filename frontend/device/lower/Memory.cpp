// Where an address points, and what a load from it gives.
#include "frontend/device/lower/Lowering.h"
#include "frontend/device/lower/Subscripts.h"
#include "ir/Polynomial.h"

#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/GlobalVariable.h"

namespace gpurace::frontend {
using namespace ir;
using llvm::dyn_cast;

namespace {

constexpr size_t MaxTargets = 64;
constexpr uint64_t MaxTableEntries = 256;

/// The integer of that size at an offset in a constant. It makes no new constants, since other
/// threads read the same context.
std::optional<Int> readConstant(const llvm::Constant &Data, uint64_t Offset, unsigned Width,
                                const llvm::DataLayout &Layout) {
  llvm::Type *Type = Data.getType();
  if (Offset + Width / 8 > Layout.getTypeAllocSize(Type))
    return std::nullopt;
  if (Data.isNullValue())
    return 0;
  if (const auto *Integer = dyn_cast<llvm::ConstantInt>(&Data))
    return Integer->getBitWidth() == Width ? std::optional<Int>(Integer->getSExtValue())
                                           : std::nullopt;
  if (const auto *Packed = dyn_cast<llvm::ConstantDataSequential>(&Data)) {
    if (!Packed->getElementType()->isIntegerTy(Width) || Offset % (Width / 8) != 0)
      return std::nullopt;
    return llvm::SignExtend64(Packed->getElementAsInteger(Offset / (Width / 8)), Width);
  }
  if (const auto *Record = dyn_cast<llvm::ConstantStruct>(&Data)) {
    const llvm::StructLayout &Fields = *Layout.getStructLayout(Record->getType());
    const unsigned Field = Fields.getElementContainingOffset(Offset);
    return readConstant(*Record->getOperand(Field), Offset - Fields.getElementOffset(Field), Width,
                        Layout);
  }
  if (const auto *Array = dyn_cast<llvm::ConstantArray>(&Data)) {
    const uint64_t Size = Layout.getTypeAllocSize(Type->getArrayElementType());
    return readConstant(*Array->getOperand(Offset / Size), Offset % Size, Width, Layout);
  }
  return std::nullopt;
}

} // namespace

Place Lowering::placeOf(Expr Address) {
  llvm::SmallVector<Expr, 2> Bases;
  Expr Owner;
  for (const Summand &Term : Polynomial(Address).Terms)
    if (Given.namesBlock(Term.Monomial) && Term.Coefficient == 1 && !Owner)
      Owner = Term.Monomial;
  const Expr Own = Owner ? Address - Owner : Address;
  walk(Own, [&](Expr Part) {
    if (Part.is(ExprKind::Apply) && Part.has(HoldsAddress))
      Bases.push_back(Part);
    return Part.has(HoldsAddress) && !Part.is(ExprKind::Apply);
  });
  std::optional<Place> At = Bases.size() == 1 ? Given.bufferAt(Bases.front()) : std::nullopt;
  if (!At)
    return {Given.untraced(), {}, C.constant(0), Address};
  At->Offset = recombine(Own - At->Base);
  At->Owner = Owner ? Owner.operand(0) : Owner;
  return *At;
}

llvm::SmallVector<Lowering::Target, 1> Lowering::targets(Expr Address) {
  llvm::SmallVector<Target, 1> Found;
  llvm::SmallVector<std::pair<Expr, Expr>, 4> Pending{{C.truth(true), Address}};
  for (size_t Steps = 0; !Pending.empty(); ++Steps) {
    if (Steps > 2 * MaxTargets)
      return {{C.truth(true), {Given.untraced(), {}, C.constant(0), Address}}};
    const auto [When, Value] = Pending.pop_back_val();
    const Polynomial Sum(Value);
    const Summand *Choice = llvm::find_if(Sum.Terms, [](const Summand &Term) {
      return Term.Monomial.is(ExprKind::Ite) && Term.Monomial.has(HoldsAddress);
    });
    if (Choice == Sum.Terms.end()) {
      Found.push_back({When, placeOf(Value)});
      continue;
    }
    const Expr Ite = Choice->Monomial, Rest = Value - Ite * Choice->Coefficient;
    for (const auto &[Holds, Arm] : {std::pair(When & ~Ite.operand(0), Ite.operand(2)),
                                     std::pair(When & Ite.operand(0), Ite.operand(1))})
      // Nothing lies at null.
      if (!Holds.isFalse() && (!Arm.isConst(0) || Rest.has(HoldsAddress)))
        Pending.emplace_back(Holds, Rest + Arm * Choice->Coefficient);
  }
  return Found;
}

Number Lowering::load(const llvm::LoadInst &Load, Frame &F) {
  const LoadClass Class = Shared->Loads.lookup(&Load);
  std::optional<Number> Loaded;
  if (Class != LoadClass::Fresh)
    for (const auto &[When, At] : targets(value(Load.getPointerOperand(), F).Value)) {
      if (At.In->Where == Space::Private) {
        Loaded.reset();
        break;
      }
      const bool Fixed = Class == LoadClass::ReadOnly && At.In->Where != Space::Shared;
      const Number Here = Fixed ? readInput(Load, At, F) : readMutable(Load, At, F);
      Loaded = Loaded ? choose(When, Here, *Loaded) : Here;
    }
  return Loaded ? *Loaded : fresh(Load, "the value that is loaded here", F);
}

/// `Epoch` tells apart the times at which a cell can hold different values.
Expr Lowering::readCell(const llvm::LoadInst &Load, const Place &At, const void *Epoch,
                        llvm::SmallVector<Expr, 6> Operands) {
  Operands.append(At.Path);
  Operands.push_back(At.Offset);
  const unsigned Size = Shared->Source.getDataLayout().getTypeStoreSize(Load.getType());
  const Range Bounds = boundsOf(&Load);
  const Symbol *&Cells =
      Functions[{At.In, Epoch, widthOf(&Load) > 64 || Bounds.Lo == 0 ? Load.getType() : nullptr,
                 Size * 64 + Operands.size()}];
  if (!Cells) {
    Cells = &unknown(Load, "the value that is loaded here", Bounds, Operands).symbol();
    Unknown &Value = Out.Unknowns[Cells->Id];
    Value.Is = Epoch ? Unknown::Role::Load : Unknown::Role::Input;
    Value.From = At.In;
    Value.PathLength = At.Path.size();
    Value.Size = Size;
  }
  Out.Unknowns[Cells->Id].Float &= Load.getType()->isFloatingPointTy();
  return C.apply(*Cells, Operands);
}

Number Lowering::readInput(const llvm::LoadInst &Load, const Place &At, Frame &F) {
  const unsigned Width = widthOf(&Load);
  const llvm::GlobalVariable *Global = Given.variableOf(At.In);
  const llvm::Constant *Data =
      Global && Global->hasInitializer() ? Global->getInitializer() : nullptr;
  if (Load.getType()->isPointerTy() && !At.In->Untraced) {
    // A variable may start out pointing at another, which the host did not supply.
    if (Data && Data->needsRelocation())
      return fresh(Load, "the pointer that is loaded here", F);
    return ofType(&Load, Given.pointerAt(At));
  }

  const bool IsTable = Data && Global->isConstant() && !Global->isExternallyInitialized() &&
                       Load.getType()->isIntegerTy() && Width >= 8 && Width <= 64;
  if (IsTable) {
    const llvm::DataLayout &Layout = Shared->Source.getDataLayout();
    const Polynomial Offset(At.Offset);
    const Int Stride = std::max<Int>(Offset.content(), 1),
              Phase = euclidMod(Offset.Constant, Stride);
    const Int Bytes = Layout.getTypeAllocSize(Data->getType()).getFixedValue();
    const Expr Index = div(At.Offset, Stride);
    const Range Indices = Index.range().meet({0, euclidDiv(Bytes - Width / 8 - Phase, Stride)});
    llvm::SmallVector<Expr, 16> Entries;
    for (Int I = Indices.Lo; I <= Indices.Hi && Indices.Hi - Indices.Lo < MaxTableEntries; ++I)
      if (const std::optional<Int> Entry = readConstant(*Data, I * Stride + Phase, Width, Layout))
        Entries.push_back(C.constant(*Entry));
    if (!Entries.empty() && static_cast<Int>(Entries.size()) == Indices.Hi - Indices.Lo + 1)
      return choose(inRange(Index, Indices),
                    signedNumber(lookUp(Index - Indices.Lo, Entries), Width),
                    ofType(&Load, readCell(Load, At, nullptr, {})));
  }
  if (!At.In->Untraced && Width <= 64 && At.Offset.isConst() &&
      llvm::all_of(At.Path, [](Expr Step) { return Step.isConst(); }))
    return Given.field(At, Width, Load);
  return ofType(&Load, readCell(Load, At, nullptr, {}));
}

Number Lowering::readMutable(const llvm::LoadInst &Load, const Place &At, Frame &F) {
  const Anchor Since = Shared->Epochs.of(Load);
  Frame &Then = frameOf(Since.block(), F);
  const bool LockStep = Shared->Options.Rules.WarpSync != 0;
  if (const auto *Store = dyn_cast<llvm::StoreInst>(Since.At);
      Store && !LockStep && !Store->isAtomic() && !At.In->Untraced &&
      Store->getValueOperand()->getType() == Load.getType() &&
      !llvm::isa<llvm::UndefValue>(Store->getValueOperand()) &&
      value(Store->getPointerOperand(), Then).Value == value(Load.getPointerOperand(), F).Value)
    return value(Store->getValueOperand(), Then);

  llvm::SmallVector<Expr, 6> Operands = instance(LockStep ? F : Then);
  if (Since.Agree == Anchor::Group::Warp)
    Operands.append({Out.Shape.warp(),
                     signedValue(llvm::cast<llvm::CallInst>(Since.At)->getArgOperand(0), Then)});
  else if (Since.Agree == Anchor::Group::Thread)
    Operands.push_back(Out.Shape.Rank);
  if (At.Owner)
    return fresh(Load, "the value that is loaded here", F);
  const Expr Value = readCell(Load, At, LockStep ? &Load : Since.At, std::move(Operands));
  if (const auto *Barrier = dyn_cast<llvm::Instruction>(Since.At);
      Barrier && syncsBlock(*Barrier) && At.In->Where == Space::Shared && At.Offset.isConst() &&
      !LockStep && Load.getType()->isIntegerTy() && widthOf(&Load) > 1 && widthOf(&Load) <= 64)
    explainBroadcast(Value, Shared->Ids.idOf(*Barrier), At, Load, Then);
  return ofType(&Load, Value);
}

/// One thread stores to a shared cell, and after a barrier all read what it stored. If threads have
/// added to it since, they read the end of the slots that those additions handed out.
void Lowering::explainBroadcast(Expr Value, SiteId Barrier, const Place &At,
                                const llvm::LoadInst &Load, Frame &F) {
  Unknown &Cells = Out.Unknowns[Value.symbol().Id];
  if (Cells.Pattern != Value)
    return;
  explainLater(Value, F, [=, this, &Load](Unknown &Loaded) {
    const auto After = llvm::find_if(Out.Syncs, [&](const Sync &S) { return S.Site == Barrier; });
    if (After == Out.Syncs.end())
      return;
    Access Cell{{}, At, C.constant(Loaded.Size)};
    const Access *Latest = nullptr;
    llvm::SmallVector<const Access *, 2> Additions;
    for (const Access &A : Out.Accesses) {
      if (!A.Writes || !mayOverlap(A, Cell) || (A.Position > After->Position && !A.Async))
        continue;
      if (A.Atomic == Update::Add && A.Operand && A.Operand.range().Lo >= 0 && A.At.In == At.In &&
          A.At.Offset == At.Offset && A.Size == Cell.Size && !A.At.Owner) {
        Additions.push_back(&A);
        continue;
      }
      Latest = &A;
      Additions.clear();
    }
    if (!Latest || Latest->In != After->In || Latest->Size != Cell.Size || Latest->At.In != At.In ||
        Latest->At.Owner)
      return;
    Substitution ByFirst;
    for (const Expr Index : Out.Shape.ThreadIdx)
      ByFirst.set(Index, C.constant(0));
    const Expr Stores = ByFirst(Latest->Guard & eq(Latest->At.Offset, At.Offset));
    const Expr Stored = Stores.isFalse() ? Expr() : storedBy(*Latest);
    if (!Stored)
      return;
    const Expr Known = Stores & After->Guard, Start = ByFirst(Stored);
    if (Additions.empty()) {
      Loaded.Holds =
          implies(Known, Read.equal(ofType(&Load, Value), signedNumber(Start, widthOf(&Load))));
      return;
    }
    if (widthOf(&Load) < 32 || Out.Shape.Cluster != Dim3{1, 1, 1})
      return;
    Out.Assumed.insert(Assumption::OffsetsFit);
    Loaded.Holds = implies(Known, ge(Value, Start));
    for (const Access *Each : Additions)
      if (Each->Result && Out.unknown(Each->Result))
        Out.Unknowns[Each->Result.symbol().Id].Holds = implies(
            Known & Each->Guard, ge(Each->Result, Start) & le(Each->Result + Each->Operand, Value));
  });
}

void Lowering::addInnerSubscripts(Access &To, const llvm::Value *Pointer, Frame &F) {
  Expr &Holds = To.InBounds;
  const auto Assume = [&](Expr Index, Int Elements) {
    if (!Index.has(NotFollowed))
      return;
    SubscriptTests Tests{To.Guard, C.truth(true)};
    for (const Fact &Stated : Out.Facts)
      if (Stated.Stated && entails(To.Guard, Stated.Guard))
        Tests.Passed &= Stated.Holds;
    for (Frame *Around = &F; Around->Source; Around = Around->Parent)
      Tests.OfLoops &= continues(*Around);
    const SubscriptRange Found = assumedRange(Index, {0, Elements - 1}, Tests);
    Holds &= Found.Assumed;
    To.SizesFit = To.SizesFit ? To.SizesFit & Found.SizesFit : Found.SizesFit;
  };
  while (const auto *Element = dyn_cast<llvm::GEPOperator>(Pointer->stripPointerCasts())) {
    Pointer = Element->getPointerOperand();
    if (const auto *I = dyn_cast<llvm::Instruction>(Element);
        I && frameOf(I->getParent(), F).Source != Control.loopOf(I->getParent()))
      break;
    const llvm::Value *Outer = Pointer;
    while (const auto *Cast = dyn_cast<llvm::AddrSpaceCastOperator>(Outer))
      Outer = Cast->getPointerOperand();
    bool Inner = llvm::isa<llvm::GEPOperator>(Outer);
    const llvm::Type *Indexed = nullptr;
    for (auto Step = llvm::gep_type_begin(Element); Step != llvm::gep_type_end(Element); ++Step) {
      const auto *Fixed = dyn_cast<llvm::ConstantInt>(Step.getOperand());
      if (Inner && !Fixed && Indexed && Indexed->isArrayTy() && Indexed->getArrayNumElements() > 1)
        Assume(signedValue(Step.getOperand(), F), Indexed->getArrayNumElements());
      Inner |= Indexed || !Fixed || !Fixed->isZero();
      Indexed = Step.getIndexedType();
    }
  }
  if (!Holds.isTrue())
    Out.Assumed.insert(Assumption::InnerSubscripts);
  // No surface is so large that a coordinate runs into the next.
  if (vocabulary::opOf(*Pointer) == vocabulary::Op::SurfaceCell) {
    const auto Axis = [&](unsigned I) {
      return signedValue(llvm::cast<llvm::CallInst>(Pointer)->getArgOperand(I), F);
    };
    Holds &= inRange(Axis(1), Range::ofSigned(32)) &
             (Axis(3).isConst(0) ? C.truth(true) : inRange(Axis(2), Range::ofSigned(16)));
  }
}

} // namespace gpurace::frontend
