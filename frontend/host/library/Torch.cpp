// PyTorch's tensors, whether its own headers or the stand-in declare them. A tensor is one pointer.
// Its shape and data lie before the start of what that points to, where no real field does, so they
// are forgotten and linked like any other memory.
#include "frontend/host/library/Library.h"

#include "frontend/host/run/Reach.h"
#include "frontend/host/run/Skipping.h"

#include "llvm/Support/SaveAndRestore.h"

namespace gpurace::frontend::host {
using llvm::StringRef;

namespace {

constexpr int64_t MostRank = 8, UsualRank = 5, Word = 8;
/// The sizes and strides are each listed from the first axis and from the last.
enum Place : int64_t {
  Sizes = -41 * Word,
  SizesFromEnd = Sizes + MostRank * Word,
  Strides = SizesFromEnd + MostRank * Word,
  StridesFromEnd = Strides + MostRank * Word,
  Contiguous = StridesFromEnd + MostRank * Word,
  /// 1 after a transpose.
  Permuted = Contiguous + Word,
  ItemBytes = Permuted + Word,
  Rank = ItemBytes + Word,
  Elements = Rank + Word,
  Data = Elements + Word,
  End = Data + Word,
};
constexpr Shape SizeShape = {Shape::Kind::Integer, Word, false, /*IsSize=*/true};

/// A tensor's shape as it is now.
class Tensor {
public:
  Tensor(LibraryCall &C, Value Handle)
      : Host(C.Host), Pool(C.Pool), Fields(C.pointerAt(Handle, 0)),
        Bytes(Host.snapshot(Host.offset(Fields, Sizes), End - Sizes)) {}

  Term operator[](int64_t At) const {
    const Shape Form =
        At == Contiguous ? Shape{Shape::Kind::Integer, 1, /*IsBool=*/true} : SizeShape;
    return Host.as(Host.extract(Bytes, At - Sizes, Form.Bytes, Form), Form).Number;
  }
  /// Of the axes from `First` to the last of `Count`.
  Term product(int64_t First, int64_t Count) const {
    Term Result = Pool.constant(1);
    for (int64_t Axis = First; Axis < Count; ++Axis)
      Result = Pool.make(Op::Mul, Result, (*this)[Sizes + Axis * Word]);
    return Result;
  }
  Value data() const { return Host.load(Host.offset(Fields, Data), PointerShape); }

  Memory &Host;
  Terms &Pool;
  Value Fields, Bytes;
};

void addLemma(LibraryCall &C, const Tensor &Of, const std::function<Term(int64_t)> &ForRank) {
  for (int64_t Count = 1; Count <= UsualRank; ++Count)
    C.Run.Lemmas.push_back({Of[Rank], Count, [=] { return ForRank(Count); }});
}

Outcome rank(LibraryCall &C) { return Value{Tensor(C, C.pointer(0))[Rank]}; }

Outcome elements(LibraryCall &C) {
  const Tensor Of(C, C.pointer(0));
  addLemma(C, Of, [Of](int64_t Count) {
    return Of.Pool.make(Op::Equal, Of[Elements], Of.product(0, Count));
  });
  return Value{Of[Elements]};
}

/// A negative index counts from the last axis.
Term along(LibraryCall &C, const Tensor &Of, Place List, int64_t Index) {
  if (Index < 0 && Of[Rank]->isConstant() && Of[Rank]->within({-Index, MostRank}))
    Index += Of[Rank]->Min;
  const Term Result = Of[List + (Index < 0 ? MostRank - Index - 1 : Index) * Word];
  addLemma(C, Of, [Of, List, Index, Result](int64_t Count) {
    Terms &Pool = Of.Pool;
    const int64_t Own = Index < 0 ? Count + Index : Index;
    if (Own < 0 || Own >= Count)
      return Pool.constant(1);
    const Term Same = Pool.make(Op::Equal, Result, Of[List + Own * Word]);
    if (List == Sizes)
      return Same;
    // An axis of one element may have any stride, and so may all of an empty tensor.
    const Term Dense = Of.product(Own + 1, Count);
    const Term Counts =
        Pool.all({Of[Contiguous], Pool.make(Op::Less, Pool.constant(1), Of[Sizes + Own * Word]),
                  Pool.nonZero(Of.product(0, Count))});
    return Pool.make(Op::And, Same,
                     Pool.make(Op::Or, Pool.negate(Counts), Pool.make(Op::Equal, Result, Dense)));
  });
  return Result;
}

template <Place List> Outcome alongAxis(LibraryCall &C) {
  const Term Axis = C.number(1);
  if (!Axis->isConstant() || !Axis->within({-MostRank, MostRank - 1}))
    return Value{C.Pool.symbol(Op::Opaque, SizeShape.range(), C.Host.Here)};
  return Value{along(C, Tensor(C, C.pointer(0)), List, Axis->Min)};
}

template <Place List> Outcome allAxes(LibraryCall &C) {
  const Tensor Of(C, C.pointer(0));
  if (List == Strides)
    for (int64_t Axis = 0; Axis < std::min(UsualRank, Of[Rank]->Max); ++Axis)
      along(C, Of, List, Axis);
  return C.Host.insert(C.Host.insert({}, 2 * Word, 0, Word, C.Host.offset(Of.Fields, List)),
                       2 * Word, Word, Word, {Of[Rank]});
}

/// `a.equals(b)`, and so `a == b`, on two lists of sizes.
Outcome sameSizes(LibraryCall &C) {
  if (!C.Made.Callee->Code->getName().contains("ArrayRefIlE"))
    return std::nullopt;
  const Value Own = C.pointerAt(C.pointer(0), 0);
  const Term Length = C.numberAt(C.pointer(0), Word, SizeShape), Other = C.number(2);
  const auto EndsBefore = [&](int64_t Axis) {
    return C.Pool.make(Op::Less, Other, C.Pool.constant(Axis + 1));
  };
  Term Same =
      C.Pool.make(Op::Or, EndsBefore(UsualRank), C.Pool.symbol(Op::Opaque, {0, 1}, C.Host.Here));
  for (int64_t Axis = std::min({UsualRank, Length->Max, Other->Max}); Axis-- > 0;) {
    const Term Equal = C.Pool.make(Op::Equal, C.numberAt(Own, Axis * Word, LongShape),
                                   C.numberAt(C.pointer(1), Axis * Word, LongShape));
    Same = C.Pool.make(Op::And, C.Pool.make(Op::Or, EndsBefore(Axis), Equal), Same);
  }
  return Value{C.Pool.make(Op::And, C.Pool.make(Op::Equal, Length, Other), Same)};
}

Outcome isContiguous(LibraryCall &C) {
  // The argument, where there is one, is the memory format.
  if (C.count() > 1 && !(C.typeOf(1)->isIntegerTy() && C.number(1)->is(0)))
    return C.anyResult();
  return Value{Tensor(C, C.pointer(0))[Contiguous]};
}

/// The result of a call that makes a tensor.
class NewTensor {
public:
  explicit NewTensor(LibraryCall &C)
      : C(C), Fields(C.Host.address(C.Host.create(Filling::Opaque))) {
    C.Host.All.targets(Fields)[0]->IsHolder = true;
  }

  void set(Place At, Value New) { C.put(Fields, At, New, At == Contiguous ? 1 : Word); }
  void copy(const Tensor &From, Place First, Place Past) {
    C.put(Fields, First, C.Host.extract(From.Bytes, First - Sizes, Past - First, std::nullopt),
          Past - First);
  }
  void copyShape(const Tensor &From) {
    copy(From, Sizes, Strides);
    copy(From, Rank, Data);
  }
  /// From the list that starts at an argument. In a view, -1 stands for what the others leave.
  void setSizes(size_t Index, bool IsView = false) {
    if (Index + 1 >= C.count() || !C.typeOf(Index)->isPointerTy() ||
        !C.typeOf(Index + 1)->isIntegerTy(64) || !C.number(Index + 1)->isConstant() ||
        !C.number(Index + 1)->within({0, MostRank}))
      return;
    set(Rank, {C.number(Index + 1)});
    Term All = C.Pool.constant(1);
    for (int64_t Axis = 0; Axis < C.number(Index + 1)->Min; ++Axis) {
      Term Size = C.numberAt(C.pointer(Index), Axis * Word, LongShape);
      if (IsView && Size->Min < 0)
        Size = C.Pool.select(C.Host.decide(C.Pool.make(Op::Less, Size, C.Pool.constant(0))),
                             C.Pool.symbol(Op::Opaque, SizeShape.range(), C.Host.Here), Size);
      C.put(Fields, Sizes + Axis * Word, {Size});
      All = C.Pool.make(Op::Mul, All, Size);
    }
    set(Elements, {All});
  }
  Value fresh() const { return C.Host.address(C.Host.create(Filling::Opaque)); }
  /// A buffer with room for just the elements. Their size is known once `data_ptr<T>` is called.
  Value dense() const {
    const Value Start = fresh();
    Object &Buffer = *C.Host.All.targets(Start)[0];
    Buffer.Size = C.Pool.make(Op::Mul, C.numberAt(Fields, Elements, SizeShape),
                              C.numberAt(Fields, ItemBytes, SizeShape));
    Buffer.Made = C.usersCall();
    return Start;
  }
  Outcome give() { return C.put(C.pointer(0), 0, Fields), Value(); }

  LibraryCall &C;
  Value Fields;
};

bool isTensor(LibraryCall &C, unsigned Index) {
  const llvm::Attribute Class =
      C.Made.Callee->Code->getAttributes().getParamAttr(Index, attribute::Class);
  return Class.isValid() &&
         llvm::is_contained({"at::Tensor", "at::TensorBase"}, Class.getValueAsString());
}

bool makesTensor(LibraryCall &C) {
  const auto *Result = C.Made.Site->hasStructRetAttr()
                           ? llvm::dyn_cast<llvm::StructType>(C.Made.Site->getParamStructRetType(0))
                           : nullptr;
  return Result && Result->hasName() &&
         Result->getName().split('.').second.split('.').first == "at::Tensor";
}

Outcome factory(LibraryCall &C) {
  if (!makesTensor(C))
    return std::nullopt;
  NewTensor Made(C);
  Made.setSizes(isTensor(C, 1) ? 2 : 1);
  // Only these take a memory format or strides.
  if (!StringRef(C.Made.Callee->Name).contains("empty"))
    Made.set(Contiguous, {C.Pool.constant(1)});
  Made.set(Data, StringRef(C.Made.Callee->Name).contains("strided") ? Made.fresh() : Made.dense());
  return Made.give();
}

Outcome fromBlob(LibraryCall &C) {
  if (!makesTensor(C))
    return std::nullopt;
  NewTensor Made(C);
  Made.setSizes(2);
  Value Same = C.pointer(1);
  Same.Copied = C.Run.line();
  Made.set(Data, Same);
  return Made.give();
}

/// An operation that only reads its operands, and whose result has a buffer of its own.
Outcome compute(LibraryCall &C) {
  if (!makesTensor(C))
    return std::nullopt;
  NewTensor Made(C);
  Made.set(Data, Made.fresh());
  return Made.give();
}

Outcome like(LibraryCall &C) {
  if (!makesTensor(C) || !isTensor(C, 1))
    return std::nullopt;
  NewTensor Made(C);
  Made.copyShape(Tensor(C, C.pointer(1)));
  Made.set(Data, Made.dense());
  return Made.give();
}

/// A view starts where its tensor does. `contiguous` and `reshape` give one if they can.
Outcome view(LibraryCall &C) {
  if (!makesTensor(C) || !isTensor(C, 1))
    return std::nullopt;
  const StringRef Name = C.Made.Callee->Name;
  const Tensor From(C, C.pointer(1));
  NewTensor Made(C);
  if (Name == "view" || Name == "reshape")
    Made.setSizes(2, /*IsView=*/true);
  if (llvm::is_contained({"transpose", "permute", "t"}, Name))
    Made.set(Permuted, {C.Pool.constant(1)});
  if (Name == "contiguous" || Name == "flatten")
    C.Run.SameTensors.emplace_back(From.Fields, Made.Fields);
  if (llvm::is_contained({"contiguous", "detach", "data"}, Name))
    Made.copyShape(From);
  else if (Name != "view" || C.count() > 3)
    Made.copy(From, Elements, Data);
  // Its argument is the memory format.
  const bool MakesDense = Name == "contiguous" && C.count() == 3 && C.number(2)->is(0);
  if (MakesDense)
    Made.set(Contiguous, {C.Pool.constant(1)});
  Value Same = From.data();
  Same.Copied = C.Run.line();
  const bool MayCopy = llvm::is_contained({"contiguous", "reshape", "reshape_as", "flatten"}, Name);
  // A transpose is dense only for odd shapes, which no run should pick.
  if ((Name == "contiguous" && !MakesDense) || (MayCopy && From[Permuted]->is(1)))
    Same = C.Host.anywhereIn({Same});
  else if (MayCopy)
    Same = C.Host.select(C.Host.decide(From[Contiguous]), Same,
                         MakesDense ? Made.fresh() : C.Host.anywhereIn({Same}));
  Made.set(Data, Same);
  return Made.give();
}

/// The size of `T` in `data_ptr<T>`, by its mangled name. Or 0.
int64_t itemBytesOf(const Routine &Getter) {
  StringRef Type = Getter.Code->getName().split(Getter.Name + "I").second;
  Type.consume_front("K");
  if (Type.starts_with("N3c104Half") || Type.starts_with("N3c108BFloat16"))
    return 2;
  for (const auto &[Letters, Bytes] :
       {std::pair<StringRef, int64_t>("abch", 1), {"st", 2}, {"fij", 4}, {"dlmxy", 8}})
    if (!Type.empty() && Letters.contains(Type.front()))
      return Bytes;
  return 0;
}

/// Without a template's argument, `data` gives a tensor. With the wrong one, it throws.
Outcome data(LibraryCall &C) {
  if (makesTensor(C))
    return view(C);
  const Tensor Of(C, C.pointer(0));
  const Value Start = Of.data();
  const auto Targets = C.Host.All.targets(Start);
  const int64_t Bytes = itemBytesOf(*C.Made.Callee);
  if (Bytes == 0 || Targets.size() != 1 || (Start.Copied && !Start.Copied->is(0)))
    return Start;
  if (!Targets[0]->Size && Targets[0]->Is == Object::Kind::Outside && Start.Number->is(0))
    Targets[0]->Size = C.Pool.select(
        Of[Contiguous], C.Pool.make(Op::Mul, Of[Elements], Of[ItemBytes]), C.Pool.constant(0));
  C.Host.assume(C.Pool.make(Op::Equal, Of[ItemBytes], Bytes));
  return Start;
}

Outcome convert(LibraryCall &C) {
  if (!makesTensor(C) || !isTensor(C, 1))
    return std::nullopt;
  const Tensor From(C, C.pointer(1));
  NewTensor Made(C);
  Made.copyShape(From);
  Made.set(Data, C.Host.anywhereIn({From.data()}));
  C.Run.SameTensors.emplace_back(From.Fields, Made.Fields);
  return Made.give();
}

/// The fields of a tensor and of all that may be the same.
llvm::SmallVector<Value> sameTensors(LibraryCall &C, Value Fields) {
  llvm::SmallVector<Value> All{Fields};
  auto Left = C.Run.SameTensors;
  for (size_t I = 0; I < All.size(); ++I)
    llvm::erase_if(Left, [&](const std::pair<Value, Value> &Pair) {
      const auto Meets = [&](Value Side) { return !C.Host.All.overlap(All[I], Side)->is(0); };
      if (Meets(Pair.first))
        All.push_back(Pair.second);
      else if (Meets(Pair.second))
        All.push_back(Pair.first);
      else
        return false;
      return true;
    });
  return All;
}

Outcome reshapeInPlace(LibraryCall &C) {
  const size_t Self = makesTensor(C);
  const StringRef Name = C.Made.Callee->Name;
  const Value Own = Tensor(C, C.pointer(Self)).Fields;
  llvm::SmallVector<Value> Taken;
  for (size_t Index = Self + 1; Index < C.count(); ++Index)
    if (isTensor(C, Index)) {
      Taken.push_back(Tensor(C, C.pointer(Index)).data());
    } else if (Name == "set_" && Index == Self + 1 && C.typeOf(Index)->isPointerTy()) {
      Reach Storage(C.Host);
      Storage.add(C.pointer(Index), {});
      if (const Value Any = Storage.pool(/*OnlyShown=*/false); Any.Base)
        Taken.push_back(Any);
    }
  NewTensor Changed(C);
  for (const Value Fields : sameTensors(C, Own)) {
    llvm::SmallVector<Value> Buffers{C.pointerAt(Fields, Data)};
    llvm::append_range(Buffers, Taken);
    C.Host.forget(C.Host.offset(Fields, Sizes), C.Pool.constant(Data - Sizes),
                  {.KeepsPointers = true});
    Changed.Fields = Fields;
    Changed.set(Data, C.Host.anywhereIn(Buffers));
  }
  Changed.Fields = Own;
  if (Name == "resize_")
    Changed.setSizes(Self + 1);
  return Self ? Changed.give() : C.pointer(0);
}

Outcome card(LibraryCall &C) {
  const Value Properties = C.Host.address(C.Host.create(Filling::Opaque));
  describeCard(C, Properties);
  return Properties;
}

Outcome nothing(LibraryCall &C) { return C.anyResult(); }

constexpr StringRef Methods = "at::Tensor at::TensorBase",
                    Anywhere = "at torch at::Tensor at::TensorBase";

constexpr LibraryRow Rows[] = {
    {Methods, "data data_ptr const_data_ptr mutable_data_ptr", 1, data},
    {Methods, "dim ndimension", 1, rank},
    {Methods, "numel", 1, elements},
    {Methods, "size", 2, alongAxis<Sizes>},
    {Methods, "stride", 2, alongAxis<Strides>},
    {Methods, "sizes", 1, allAxes<Sizes>},
    {Methods, "strides", 1, allAxes<Strides>},
    {Methods, "is_contiguous", 1, isContiguous},
    {"c10::ArrayRef c10::HeaderOnlyArrayRef", "equals", 3, sameSizes},
    {Anywhere,
     "empty empty_strided zeros ones rand randn full new_empty new_zeros new_ones new_full", 2,
     factory},
    {"at torch", "from_blob", 2, fromBlob},
    {Anywhere,
     "abs add addmm all amax amin any arange argmax argmin argsort baddbmm bincount bitwise_and "
     "bitwise_not bitwise_or bmm cat ceil clamp clamp_max clamp_min cos cumprod cumsum div dot eq "
     "exp eye flip floor floor_divide gather ge gt index_add index_copy index_fill index_select "
     "isfinite isinf isnan le log logical_and logical_not logical_or lt masked_fill masked_select "
     "matmul max maximum mean min minimum mm mul ne neg nonzero norm pow prod randperm reciprocal "
     "relu remainder repeat repeat_interleave roll round rsqrt scatter scatter_add sigmoid sign "
     "sin softmax sqrt square stack sub sum tanh tensor tile tril triu var where operator+ "
     "operator- operator* operator/ operator% operator& operator| operator~ operator== operator!= "
     "operator< operator<= operator> operator>=",
     1, compute},
    {Anywhere, "empty_like zeros_like ones_like full_like rand_like randn_like clone", 2, like},
    {Anywhere,
     "view view_as reshape reshape_as flatten squeeze unsqueeze transpose permute t detach "
     "contiguous",
     2, view},
    {Methods, "to cuda cpu toType type_as", 2, convert},
    {Methods,
     "resize_ resize_as_ set_ set_data squeeze_ unsqueeze_ transpose_ t_ as_strided_ swapdims_ "
     "swapaxes_",
     1, reshapeInPlace},
    {"at::cuda c10::cuda", "getCurrentDeviceProperties getDeviceProperties", 0, card},
    // Counting owners is all that these do to a tensor that is still in use.
    {"c10::intrusive_ptr", "retain_ reset_", 1, nothing},
};

/// These give several tensors, none of them a view.
constexpr StringRef Reductions[] = {"max",     "min",      "sort",       "topk",
                                    "_unique", "_unique2", "unique_dim", "unique_consecutive"};

} // namespace

llvm::ArrayRef<LibraryRow> torchRows() { return Rows; }

Outcome callTorch(LibraryCall &C) {
  const StringRef Name = StringRef(C.Made.Callee->Scope).starts_with("at::_ops")
                             ? StringRef(C.Made.Callee->Scope)
                             : C.Made.Callee->Name;
  const bool Resizes = Name.contains("_out");
  const bool IsInPlace =
      (Name.ends_with("_") || (Name.starts_with("operator") && Name.ends_with("="))) &&
      C.count() > makesTensor(C) && isTensor(C, makesTensor(C));
  const bool GivesPointer = C.Made.Site->getType()->isPointerTy() && !C.Made.Site->use_empty();
  // As from `chunk` or `storage`. The general rule then links the result to the tensors.
  const bool MayHoldViews =
      (C.Made.Site->hasStructRetAttr() ? !makesTensor(C) : GivesPointer && !IsInPlace) &&
      !llvm::is_contained(Reductions, Name);
  Call Others = C.Made;
  llvm::SmallVector<Value> Buffers;
  for (size_t Index = 0; Index < C.count(); ++Index) {
    if (!isTensor(C, Index) || (Index == 0 && C.Made.Site->hasStructRetAttr()))
      continue;
    const Tensor Given(C, C.pointer(Index));
    C.Host.forget(Buffers.emplace_back(Given.data()), nullptr, {.KeepsPointers = true});
    if (Resizes && !C.Made.Site->onlyReadsMemory(Index)) {
      C.Host.forget(C.Host.offset(Given.Fields, Sizes), C.Pool.constant(Data - Sizes),
                    {.KeepsPointers = true});
      for (Object *Target : C.Host.All.targets(Buffers.back()))
        Target->Size = C.Pool.constant(0);
    }
    if (!MayHoldViews)
      Others.Arguments[Index] = C.Host.null();
  }
  llvm::SaveAndRestore AsLibrary(C.Made.Callee->IsLibrary, true);
  const Value Result = skipBodiless(C.Run, Others);
  if (!makesTensor(C))
    return IsInPlace && GivesPointer ? C.pointer(0) : Result;
  // It may have been made from a pointer, or from a tensor in a list.
  if (Buffers.empty())
    return Result;
  NewTensor Made(C);
  if (IsInPlace)
    Made.Fields = C.pointerAt(C.pointer(1), 0);
  else
    Made.set(Data, C.Host.anywhereIn(Buffers));
  return Made.give();
}

} // namespace gpurace::frontend::host
