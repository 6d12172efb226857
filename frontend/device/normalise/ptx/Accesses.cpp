// The PTX instructions that touch memory, order it, or make addresses.
#include "frontend/device/normalise/Matrix.h"
#include "frontend/device/normalise/ptx/InstructionBuilder.h"

#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace gpurace::frontend::ptx {
namespace {

using vocabulary::Op;
using vocabulary::ValueCall;

constexpr std::pair<StringRef, AtomicOrdering> Orders[] = {
    {"relaxed", AtomicOrdering::Monotonic},         {"acquire", AtomicOrdering::Acquire},
    {"release", AtomicOrdering::Release},           {"acq_rel", AtomicOrdering::AcquireRelease},
    {"sc", AtomicOrdering::SequentiallyConsistent},
};
constexpr std::pair<StringRef, ir::Scope> Scopes[] = {
    {"cta", ir::Scope::Block}, {"cluster", ir::Scope::Cluster}, {"gpu", ir::Scope::Device},
    {"gl", ir::Scope::Device}, {"sys", ir::Scope::System},
};
constexpr std::pair<StringRef, unsigned> VectorLengths[] = {{"v2", 2}, {"v4", 4}, {"v8", 8}};

SyncScope::ID scopeOf(InstructionBuilder &S) {
  return vocabulary::syncScope(S.getContext(), S.choose(Scopes).value_or(ir::Scope::Device));
}

/// The registers of an access, one for each element.
ArrayRef<Operand> elementsOf(InstructionBuilder &S, unsigned Index) {
  ArrayRef<Operand> Elements = S.elements(Index);
  // The elements have no order among themselves, which one release after another would give them.
  const bool Orders = S.has("acquire") || S.has("release") || S.has("acq_rel");
  if (Elements.size() != S.choose(VectorLengths).value_or(1) || S.type().Bits < 8 ||
      (Orders && Elements.size() > 1))
    S.refuse();
  return Elements;
}

Type *elementType(InstructionBuilder &S) {
  DataType Data = S.type();
  if (!Data.isReal())
    return S.getIntNTy(Data.Bits);
  Type *Half = Data.Name.starts_with("bf") ? S.getBFloatTy() : S.getHalfTy();
  if (Data.Name.ends_with("x2"))
    return FixedVectorType::get(Half, 2);
  return Data.Bits == 16 ? Half : Data.Bits == 32 ? S.getFloatTy() : S.getDoubleTy();
}

/// PTX takes a vector as one operation on each element.
void forEachElement(InstructionBuilder &S, Value *Pointer, ArrayRef<Operand> Elements,
                    function_ref<void(Value *, size_t)> Access) {
  for (size_t Index = 0; Index < Elements.size(); ++Index)
    Access(S.CreatePtrAdd(Pointer, S.getInt64(Index * S.type().Bits / 8)), Index);
}

void loadFrom(InstructionBuilder &S, Value *Pointer) {
  ArrayRef<Operand> To = elementsOf(S, 0);
  Type *Element = elementType(S);
  std::optional<AtomicOrdering> Order = S.choose(Orders);
  auto LoadAs = [&](Type *Loaded, Value *Place) {
    LoadInst *Load = S.CreateLoad(Loaded, Place, S.has("volatile"));
    // `ldu` is for read-only data, and the cache of surfaces sees no write of the launch.
    if (S.has("nc") || S.has("ldu") || S.has("suld"))
      vocabulary::markNonCoherent(*Load);
    return Load;
  };
  auto IsSkipped = [](const Operand &Part) { return Part.Text == "_"; };
  if (!Order && To.size() > 1 && none_of(To, IsSkipped)) {
    Value *Whole = LoadAs(FixedVectorType::get(Element, To.size()), Pointer);
    for (auto [Index, Part] : enumerate(To))
      S.write(Part, S.CreateExtractElement(Whole, Index), S.type().isSigned());
    return;
  }
  forEachElement(S, Pointer, To, [&](Value *Place, size_t Index) {
    if (To.size() > 1 && IsSkipped(To[Index]))
      return;
    LoadInst *Load = LoadAs(Element, Place);
    if (Order)
      Load->setAtomic(*Order, scopeOf(S));
    S.write(To[Index], Load, S.type().isSigned());
  });
}

void storeTo(InstructionBuilder &S, Value *Pointer) {
  ArrayRef<Operand> From = elementsOf(S, 1);
  Type *Element = elementType(S);
  auto Read = [&](size_t Index) { return S.convert(S.read(From[Index], S.type().Bits), Element); };
  std::optional<AtomicOrdering> Order = S.choose(Orders);
  if (!Order && From.size() > 1) {
    Value *Whole = PoisonValue::get(FixedVectorType::get(Element, From.size()));
    for (size_t Index = 0; Index < From.size(); ++Index)
      Whole = S.CreateInsertElement(Whole, Read(Index), Index);
    S.CreateStore(Whole, Pointer, S.has("volatile"));
    return;
  }
  forEachElement(S, Pointer, From, [&](Value *Place, size_t Index) {
    StoreInst *Store = S.CreateStore(Read(Index), Place, S.has("volatile"));
    if (Order)
      Store->setAtomic(*Order, scopeOf(S));
  });
}

struct Update {
  AtomicRMWInst::BinOp Unsigned, Signed = Unsigned, Real = AtomicRMWInst::BAD_BINOP;
};
constexpr std::pair<StringRef, Update> Updates[] = {
    {"add", {AtomicRMWInst::Add, AtomicRMWInst::Add, AtomicRMWInst::FAdd}},
    {"min", {AtomicRMWInst::UMin, AtomicRMWInst::Min, AtomicRMWInst::FMin}},
    {"max", {AtomicRMWInst::UMax, AtomicRMWInst::Max, AtomicRMWInst::FMax}},
    {"exch", {AtomicRMWInst::Xchg, AtomicRMWInst::Xchg, AtomicRMWInst::Xchg}},
    {"and", {AtomicRMWInst::And}},
    {"or", {AtomicRMWInst::Or}},
    {"xor", {AtomicRMWInst::Xor}},
    {"inc", {AtomicRMWInst::UIncWrap}},
    {"dec", {AtomicRMWInst::UDecWrap}},
};

AtomicOrdering orderOf(InstructionBuilder &S) {
  return S.choose(Orders).value_or(AtomicOrdering::Monotonic);
}

/// `atom` has a result before its address, and `red` has none.
template <bool HasResult> void update(InstructionBuilder &S) {
  Update Row = S.choose(Updates).value_or(Update{AtomicRMWInst::BAD_BINOP});
  DataType Data = S.type();
  AtomicRMWInst::BinOp Does = Data.isReal()     ? Row.Real
                              : Data.isSigned() ? Row.Signed
                                                : Row.Unsigned;
  ArrayRef<Operand> From = elementsOf(S, HasResult + 1);
  if (Does == AtomicRMWInst::BAD_BINOP || (HasResult && S.elements(0).size() != From.size()))
    return S.refuse();
  forEachElement(S, S.pointer(HasResult), From, [&](Value *Place, size_t Index) {
    Value *By = S.convert(S.read(From[Index], Data.Bits), elementType(S));
    Value *Old = S.CreateAtomicRMW(Does, Place, By, {}, orderOf(S), scopeOf(S));
    if (HasResult)
      S.write(S.elements(0)[Index], Old);
  });
}

void compareAndSwap(InstructionBuilder &S) {
  if (!S.has("cas") || S.type().Bits < 16)
    return S.refuse();
  Value *Place = S.pointer(1), *Expected = S.in(2), *Desired = S.in(3);
  AtomicOrdering Order = orderOf(S);
  S.out(S.CreateExtractValue(
      S.CreateAtomicCmpXchg(Place, Expected, Desired, {}, Order,
                            AtomicCmpXchgInst::getStrongestFailureOrdering(Order), scopeOf(S)),
      0));
}

/// For each geometry, where x, y and z (or the layer) stand among the coordinates.
constexpr int Absent = -1;
constexpr std::pair<StringRef, std::array<int, 3>> Geometries[] = {
    {"1d", {0, Absent, Absent}}, {"2d", {0, 1, Absent}}, {"3d", {0, 1, 2}},
    {"a1d", {1, Absent, 0}},     {"a2d", {1, 2, 0}},
};

/// `.clamp` moves an access that lies outside the surface to the nearest edge.
Value *clamped(InstructionBuilder &S, Value *Coordinate, Value *Handle, unsigned Axis) {
  Value *Last = S.op(Op::SurfaceLast, {Handle, S.getInt32(Axis)});
  if (Axis == 0) {
    uint32_t Bytes = S.choose(VectorLengths).value_or(1) * S.type().Bits / 8;
    Last = S.CreateAnd(Last, S.getInt32(-Bytes));
  }
  return S.pure(Intrinsic::smin, {S.pure(Intrinsic::smax, {Coordinate, S.getInt32(0)}), Last});
}

Value *surfaceCell(InstructionBuilder &S, unsigned Index) {
  const Operand &Place = S.operand(Index);
  std::optional<std::array<int, 3>> Axes = S.choose(Geometries);
  if (Axes && Place.Is == Operand::Kind::Coordinates && Place.Parts.size() == 2) {
    const Operand &At = Place.Parts[1];
    ArrayRef<Operand> Coordinates = At.Parts.empty() ? ArrayRef(At) : ArrayRef(At.Parts);
    if (*max_element(*Axes) < std::ssize(Coordinates)) {
      SmallVector<Value *> Operands = {S.read(Place.Parts[0], 64)};
      for (auto [Axis, Given] : enumerate(*Axes)) {
        Value *Along = Given == Absent ? S.getInt32(0) : S.read(Coordinates[Given], 32);
        Operands.push_back(Given != Absent && S.has("clamp") ? clamped(S, Along, Operands[0], Axis)
                                                             : Along);
      }
      return S.op(Op::SurfaceCell, Operands);
    }
  }
  S.refuse();
  return ConstantPointerNull::get(S.getPtrTy());
}

/// `.zero` drops a store outside the surface. Only its lower edges are known.
void storeToSurface(InstructionBuilder &S) {
  Value *Cell = surfaceCell(S, 0);
  auto *Coordinates = dyn_cast<CallInst>(Cell);
  if (!Coordinates || !S.has("zero"))
    return storeTo(S, Cell);
  Value *Inside = S.getTrue();
  for (Value *Along : drop_begin(Coordinates->args()))
    Inside = S.CreateAnd(S.CreateIsNotNeg(Along), Inside);
  S.when(Inside, [&] { storeTo(S, Cell); });
}

void convertAddress(InstructionBuilder &S) {
  unsigned Named = S.addressSpace(), Generic = NVPTXAS::ADDRESS_SPACE_GENERIC;
  S.out(S.CreateAddrSpaceCast(S.pointer(1, S.has("to") ? Generic : Named),
                              S.getPtrTy(S.has("to") ? Named : Generic)));
}

constexpr std::pair<StringRef, ir::Space> Spaces[] = {
    {"global", ir::Space::Global}, {"const", ir::Space::Constant}, {"local", ir::Space::Private}};

void testSpace(InstructionBuilder &S) {
  auto Asked = static_cast<unsigned>(S.choose(Spaces).value_or(ir::Space::Shared));
  S.out(S.op(Op::InSpace, {S.pointer(1, NVPTXAS::ADDRESS_SPACE_GENERIC), S.getInt32(Asked)}));
}

void mapToBlock(InstructionBuilder &S) {
  Value *Mapped = S.op(Op::MapToBlock, {S.pointer(1), S.in(2, 32)});
  S.out(S.CreateAddrSpaceCast(Mapped, S.getPtrTy(S.addressSpace())));
}

/// A fourth operand is the bytes to read, or a predicate that says to read none.
void copyAsync(InstructionBuilder &S) {
  Value *Size = S.in(2, 32), *Read = Size;
  if (S.size() - S.has("L2::cache_hint") > 3)
    Read =
        S.isPredicate(S.operand(3)) ? S.CreateSelect(S.in(3, 1), S.getInt32(0), Size) : S.in(3, 32);
  S.op(Op::CopyAsync, {S.pointer(0, NVPTXAS::ADDRESS_SPACE_SHARED),
                       S.pointer(1, NVPTXAS::ADDRESS_SPACE_GLOBAL), Size, Read});
}

void commitCopies(InstructionBuilder &S) {
  S.op(Op::CopyCommit, S.getInt32(static_cast<unsigned>(ir::Queue::Copies)));
}

void awaitCopies(InstructionBuilder &S, Value *Pending) {
  S.op(Op::CopyWait, {Pending, S.getInt32(static_cast<unsigned>(ir::Queue::Copies))});
}

/// Each of the first lanes names one row of 16 bytes, and a matrix has eight.
template <bool Loads> void moveRows(InstructionBuilder &S) {
  unsigned Lanes = S.has("x1") ? 8 : S.has("x2") ? 16 : ir::Nvptx.WarpSize;
  S.op(Op::MatrixSync);
  S.when(S.CreateICmpULT(S.special(vocabulary::Register::Lane), S.getInt32(Lanes)),
         [&] { S.op(Loads ? Op::RowRead : Op::RowWrite, S.pointer(Loads)); });
  S.keep(ValueCall::Fresh, Loads);
}

template <bool Loads> void moveMatrix(InstructionBuilder &S) {
  Value *Stride = S.size() == 3 ? S.in(2, 32) : nullptr;
  S.op(Op::MatrixSync);
  if (!emitMatrixFootprint(S, S.Words, S.pointer(Loads), Stride))
    S.refuse();
  S.keep(ValueCall::Fresh, Loads);
}

constexpr StringRef AtomicWords = "INTEGER REAL HALF SPACE ORDER SCOPE VECTOR CACHE noftz "
                                  "add min max exch and or xor inc dec";
constexpr StringRef SurfaceWords = "INTEGER VECTOR CACHE 1d 2d 3d a1d a2d trap clamp zero";
constexpr StringRef MatrixWords = "SHARED sync aligned m8n8 x1 x2 x4 trans b16";
constexpr StringRef FragmentWords = "SPACE INTEGER REAL HALF tf32 s4 u4 b1 a b c d sync aligned "
                                    "row col m16n16k16 m8n32k16 m32n8k16 m16n16k8 m8n8k4 m8n8k32 "
                                    "m8n8k128";

constexpr Rule Rules[] = {
    {"ld", 2, 3, "INTEGER REAL SPACE SCOPE VECTOR CACHE weak volatile mmio relaxed acquire",
     [](InstructionBuilder &S) { loadFrom(S, S.pointer(1)); }},
    {"ldu", 2, 2, "INTEGER REAL VECTOR global",
     [](InstructionBuilder &S) { loadFrom(S, S.pointer(1)); }},
    {"st", 2, 3, "INTEGER REAL SPACE SCOPE VECTOR CACHE weak volatile mmio relaxed release",
     [](InstructionBuilder &S) { storeTo(S, S.pointer(0)); }},
    {"atom", 3, 4, AtomicWords, update<true>},
    {"red", 2, 3, AtomicWords, update<false>},
    {"atom", 4, 4, "INTEGER SPACE ORDER SCOPE cas", compareAndSwap},
    {"suld.b", 2, 2, SurfaceWords, [](InstructionBuilder &S) { loadFrom(S, surfaceCell(S, 1)); }},
    {"sust.b", 2, 2, SurfaceWords, storeToSurface},

    {"membar", 0, 0, "cta gl sys",
     [](InstructionBuilder &S) {
       S.CreateFence(AtomicOrdering::SequentiallyConsistent, scopeOf(S));
     }},
    {"fence", 0, 0, "SCOPE sc acq_rel acquire release",
     [](InstructionBuilder &S) {
       S.CreateFence(S.choose(Orders).value_or(AtomicOrdering::AcquireRelease), scopeOf(S));
     }},

    {"cvta", 2, 2, "SPACE to u32 u64", convertAddress},
    {"isspacep", 2, 2, "SPACE", testSpace},
    {"mapa", 3, 3, "shared::cluster u32 u64", mapToBlock},
    {"prefetch", 1, 1, "SPACE CACHE L1 L2 tensormap param", nothing},
    {"prefetchu.L1", 1, 1, "", nothing},
    {"applypriority", 2, 2, "global CACHE", nothing},

    {"cp.async", 3, 5, "CACHE shared shared::cta global", copyAsync},
    {"cp.async.commit_group", 0, 0, "", commitCopies},
    {"cp.async.wait_group", 1, 1, "", [](InstructionBuilder &S) { awaitCopies(S, S.in(0, 32)); }},
    {"cp.async.wait_all", 0, 0, "",
     [](InstructionBuilder &S) {
       commitCopies(S);
       awaitCopies(S, S.getInt32(0));
     }},
    {"cp.async.mbarrier.arrive", 1, 1, "SHARED noinc b64",
     [](InstructionBuilder &S) {
       S.op(Op::CopyArrive, {S.pointer(0), S.getInt1(S.has("noinc"))});
     }},

    {"ldmatrix", 2, 2, MatrixWords, moveRows<true>},
    {"stmatrix", 2, 2, MatrixWords, moveRows<false>},
    {"wmma.load", 2, 3, FragmentWords, moveMatrix<true>},
    {"wmma.store", 2, 3, FragmentWords, moveMatrix<false>},
    {"wmma.mma", 4, 4, FragmentWords, computeMatrix},
};

} // namespace

ArrayRef<Rule> memoryRules() { return Rules; }

} // namespace gpurace::frontend::ptx
