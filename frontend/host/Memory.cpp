#include "frontend/host/Memory.h"

#include "llvm/Support/SaveAndRestore.h"

namespace gpurace::frontend::launch {

/// Values are made when they are first read, and kept, so that all paths see the same.
struct Fill {
  Filling Kind = Filling::Opaque;
  /// With `First`, it stands for that fill where `Condition` holds or, if there is no condition,
  /// from `Begin` to `End`; and for `Second` elsewhere.
  Fill *First = nullptr, *Second = nullptr;
  Term Condition = nullptr;
  int64_t Begin = 0, End = 0, Shift = 0;
  unsigned Depth = 0, Born = 0;
  bool InLoop = false;
  Term Anchor = nullptr;
  /// What was forgotten. A pointer that is read here may still be the one that was there.
  std::shared_ptr<Contents> Before{};
  llvm::DenseMap<std::tuple<Term, int64_t, int>, Value> Made{};
};

namespace {

constexpr unsigned MaxFillDepth = 400;

/// The cells that overlap some bytes.
template <typename Cells> auto overlapping(Cells &In, int64_t Offset, int64_t Bytes) {
  auto First = In.lower_bound(Offset);
  if (First != In.begin() && std::prev(First)->first + std::prev(First)->second.Form.Bytes > Offset)
    --First;
  return llvm::make_range(First, In.lower_bound(Offset + Bytes));
}

/// Opaque, and not read so far.
bool isBlank(const Contents &Held) {
  return Held.Cells.empty() && !Held.Rest->First && Held.Rest->Kind == Filling::Opaque &&
         Held.Rest->Made.empty();
}

bool isUndefined(const Fill &F) { return !F.First && F.Kind == Filling::Undefined; }

} // namespace

Memory::Memory(Terms &Pool, std::function<void(const clang::FunctionDecl *)> OnEscape)
    : Pool(Pool), OnEscape(std::move(OnEscape)) {}
Memory::~Memory() = default;

Fill *Memory::addFill(Fill New) {
  if (New.First)
    New.Depth = std::max(New.First->Depth, New.Second->Depth) + 1;
  if (New.Before)
    New.Depth = New.Before->Rest->Depth + 1;
  if (New.Depth > MaxFillDepth)
    New = {};
  New.Born = Pool.tick();
  New.InLoop = Here.InLoop;
  return Fills.emplace_back(std::make_unique<Fill>(std::move(New))).get();
}

Value Memory::create(Filling Holds, int64_t Size) {
  Object &New = Objects.emplace_back();
  New = {FirstId + static_cast<int64_t>(Objects.size()) - 1, Size, Pool.tick(), Pool.constant(1)};
  if (Holds == Filling::Parameter || Holds == Filling::Input)
    New.Anchor = Pool.symbol(Op::Free, {}, Here);
  New.Initial = std::make_shared<Contents>();
  New.Initial->Rest = addFill({.Kind = Holds, .Anchor = New.Anchor});
  return address(New.Id, 0);
}

llvm::SmallVector<Object *, 2> Memory::targets(Value Pointer) {
  llvm::SmallVector<Object *, 2> Result;
  if (Pointer.Base)
    for (int64_t Id : Pointer.Base->Table)
      if (Id != 0)
        Result.push_back(&object(Id));
  return Result;
}

Value Memory::offset(Value Pointer, int64_t Bytes) {
  return Pointer.Base ? Value{Pool.make(Op::Add, Pointer.Number, Bytes), Pointer.Base} : Value{};
}

Term Memory::isNonNull(Value Pointer) {
  Term Result = Pool.nonZero(Pointer.Base);
  for (Object *Target : targets(Pointer))
    Result = Pool.make(Op::Select, Pool.make(Op::Equal, Pointer.Base, Target->Id), Target->NonNull,
                       Result);
  return Result;
}

Value Memory::unknown(Shape Form, Filling Kind, llvm::ArrayRef<Term> Related) {
  bool IsFree = Kind == Filling::Parameter || Kind == Filling::Input;
  Op Symbol = IsFree ? Op::Free : Op::Opaque;
  if (Form.Is == Shape::Kind::Real)
    return {};
  if (Form.Is == Shape::Kind::Integer)
    return {Pool.symbol(Symbol, Form.Range, Here, Related)};
  Value Pointer = create(Kind == Filling::Parameter ? Filling::Input : Filling::Opaque);
  Objects.back().NonNull = Pool.symbol(Symbol, Truth, Here);
  Objects.back().Untraced = !IsFree;
  return Pointer;
}

Value Memory::select(Term Condition, Value Then, Value Else) {
  if (Condition->isConstant() || Then == Else)
    return Condition->is(0) ? Else : Then;
  auto Choose = [&](Term A, Term B) {
    return A && B ? Pool.make(Op::Select, Condition, A, B) : nullptr;
  };
  if (!Then.Number || !Else.Number || !Then.Base != !Else.Base || !Then.Divisor != !Else.Divisor) {
    retain(Then);
    retain(Else);
    return {};
  }
  return {Choose(Then.Number, Else.Number), Choose(Then.Base, Else.Base),
          Choose(Then.Divisor, Else.Divisor)};
}

const Contents &Memory::read(const State &In, int64_t Id) {
  auto Found = In.Changed.find(Id);
  return *(Found == In.Changed.end() ? object(Id).Initial : Found->second);
}

Contents &Memory::modify(Object &Target) {
  std::shared_ptr<Contents> &Held =
      Now.Changed.try_emplace(Target.Id, Target.Initial).first->second;
  if (Held.use_count() > 1)
    Held = std::make_shared<Contents>(*Held);
  return *Held;
}

Value Memory::read(Fill &From, Term Offset, Shape Form) {
  std::tuple Key(Offset, Form.Bytes, static_cast<int>(Form.Is));
  if (auto Found = From.Made.find(Key); Found != From.Made.end())
    return Found->second;
  Value Result;
  if (From.Condition) {
    Result =
        select(From.Condition, read(*From.First, Offset, Form), read(*From.Second, Offset, Form));
  } else if (From.First && Offset->within({From.Begin, From.End - Form.Bytes})) {
    Result = read(*From.First, Pool.make(Op::Add, Offset, From.Shift), Form);
  } else if (From.First && (Offset->Min >= From.End || Offset->Max <= From.Begin - Form.Bytes)) {
    Result = read(*From.Second, Offset, Form);
  } else if (From.Kind == Filling::Zero) {
    Result = Form.Is == Shape::Kind::Pointer ? null() : Value{Pool.constant(0)};
    Result.Divisor = Form.Is == Shape::Kind::Real ? Pool.constant(1) : nullptr;
  } else {
    // What lies at a fixed place is as old as the fill, however late it is read.
    bool IsFixed = Offset->isConstant();
    llvm::SaveAndRestore Backdated(Pool.Backdate, IsFixed ? From.Born : 0);
    llvm::SaveAndRestore InLoop(Here.InLoop, IsFixed ? From.InLoop : Here.InLoop);
    Result = unknown(Form, From.Kind, llvm::ArrayRef(&From.Anchor, From.Anchor != nullptr));
    if (Result.Base && From.Before)
      derive(Result, IsFixed ? read(*From.Before, Offset->Min, Form)
                             : read(*From.Before->Rest, Offset, Form));
  }
  return From.Made[Key] = Result;
}

Value Memory::read(const Contents &From, int64_t Offset, Shape Form) {
  auto Cells = overlapping(From.Cells, Offset, Form.Bytes);
  if (Cells.empty())
    return read(*From.Rest, Pool.constant(Offset), Form);
  const auto &[Start, Found] = *Cells.begin();
  if (Start == Offset && Found.Form.Bytes == Form.Bytes && Found.Form.Is == Form.Is)
    return Found.Held;
  for (const auto &[_, Punned] : Cells)
    retain(Punned.Held);
  return unknown(Form);
}

/// The offset is missing where it is not one of a few constants.
void Memory::forEachPlace(Value Address,
                          llvm::function_ref<void(Object &, std::optional<int64_t>, Term)> Visit) {
  if (!Now.Reached)
    return;
  // No path goes on through a null pointer, so a single target needs no condition.
  llvm::SmallVector<Object *, 2> Targets = targets(Address);
  for (Object *Target : Targets) {
    Term IsTarget =
        Targets.size() == 1 ? Pool.constant(1) : Pool.make(Op::Equal, Address.Base, Target->Id);
    if (Address.Number->Table.empty() ||
        !Address.Number->within({-WholeObject / 4, WholeObject / 4})) {
      Visit(*Target, std::nullopt, IsTarget);
      continue;
    }
    for (int64_t Offset : Address.Number->Table)
      if (Term Hit = Pool.make(Op::And, IsTarget, Pool.make(Op::Equal, Address.Number, Offset));
          !Hit->is(0) && (!Target->Size || Address.Number->isConstant() || Offset < Target->Size))
        Visit(*Target, Offset, Hit);
  }
}

/// A list of sizes to try mostly goes up in equal steps, and an entry then follows from its place.
Value Memory::readTable(const Object &Table, Term Offset, Shape Form) {
  const auto &Cells = read(Now, Table.Id).Cells;
  if (Form.Is != Shape::Kind::Integer || Cells.size() < 2 ||
      static_cast<int64_t>(Cells.size()) * Form.Bytes != Table.Size)
    return unknown(Form);
  llvm::SmallVector<int64_t, 64> Entries;
  for (const auto &[Start, Entry] : Cells) {
    if (Start != static_cast<int64_t>(Entries.size()) * Form.Bytes || Entry.Form.Is != Form.Is ||
        Entry.Form.Bytes != Form.Bytes || !Entry.Held.Number->isConstant() ||
        !Entry.Held.Number->within({0, INT32_MAX}))
      return unknown(Form);
    Entries.push_back(Entry.Held.Number->Min);
  }
  const int64_t Step = Entries[1] - Entries[0];
  for (auto [Index, Entry] : llvm::enumerate(Entries))
    if (Entry != Entries[0] + Step * static_cast<int64_t>(Index) ||
        Entry > llvm::maxIntN(8 * Form.Bytes))
      return unknown(Form);
  Term Index = Pool.make(Op::Div, Offset, Form.Bytes);
  return {Pool.make(Op::Add, Pool.make(Op::Mul, Index, Step), Entries[0])};
}

Value Memory::load(Value Address, Shape Form) {
  std::optional<Value> Result;
  forEachPlace(Address, [&](Object &Target, std::optional<int64_t> Offset, Term Hit) {
    Bounds Span = Address.Number->within({0, INT32_MAX}) ? Bounds(*Address.Number)
                                                         : Bounds{-WholeObject, WholeObject};
    bool HasCells =
        !overlapping(read(Now, Target.Id).Cells, Span.Min, Span.Max - Span.Min + Form.Bytes)
             .empty();
    // Two reads of one pointer must give one buffer, which only a fill can promise.
    if (!Offset && HasCells && Form.Is == Shape::Kind::Pointer) {
      forget(Target, Address.Number, Form.Bytes);
      HasCells = false;
    }
    const Contents &Held = read(Now, Target.Id);
    Value Found = Offset     ? read(Held, *Offset, Form)
                  : HasCells ? readTable(Target, Address.Number, Form)
                             : read(*Held.Rest, Address.Number, Form);
    Result = Result ? select(Hit, Found, *Result) : Found;
  });
  return Result && Result->Number ? *Result : unknown(Form);
}

void Memory::loseTrack(const Contents &In, int64_t Offset, int64_t Bytes) {
  for (const auto &[_, Lost] : overlapping(In.Cells, Offset, Bytes))
    for (Object *Target : targets(Lost.Held)) {
      if (Target->Function)
        OnEscape(Target->Function);
      // A pointer that is read from here later is untraced, and may be this one.
      Retained.insert({Target->Id, 0, WholeObject});
    }
}

void Memory::patch(Object &Target, int64_t Offset, int64_t Bytes, Fill *With, int64_t Shift) {
  Contents &Held = modify(Target);
  auto Cells = overlapping(Held.Cells, Offset, Bytes);
  auto Cover = [&](int64_t Begin, int64_t End, Fill *By, int64_t Moved) {
    bool IsAll = Begin <= 0 && End >= (Target.Size ? Target.Size : WholeObject) && Moved == 0;
    Held.Rest = IsAll ? By : addFill({Filling::Opaque, By, Held.Rest, nullptr, Begin, End, Moved});
  };
  for (const auto &[Start, Cut] : Cells)
    if (Start < Offset || Start + Cut.Form.Bytes > Offset + Bytes)
      Cover(Start, Start + Cut.Form.Bytes, addFill({}), 0);
  Held.Cells.erase(Cells.begin(), Cells.end());
  if (With) {
    Cover(Offset, Offset + Bytes, With, Shift);
    Journal.push_back({Target.Id, Offset, Bytes});
  }
}

void Memory::store(Value Address, Shape Form, Value New) {
  if (!New.Number)
    New = unknown(Form);
  forEachPlace(Address, [&](Object &Target, std::optional<int64_t> Offset, Term Hit) {
    forgetOverlaps(Target);
    if (Target.Untraced || Target.Anchor || !Offset)
      for (Object *Shown : targets(New))
        if (Shown->Function)
          OnEscape(Shown->Function);
    if (!Offset) {
      forget(Target, Address.Number, Form.Bytes);
      retain(New);
      return;
    }
    Value Stored = Hit->is(1) ? New : select(Hit, New, read(read(Now, Target.Id), *Offset, Form));
    patch(Target, *Offset, Form.Bytes, nullptr, 0);
    modify(Target).Cells[*Offset] = {Stored, Form};
    Journal.push_back({Target.Id, *Offset, Form.Bytes, Form});
  });
}

void Memory::fill(Value Address, int64_t Bytes, Filling With) {
  forEachPlace(Address, [&](Object &Target, std::optional<int64_t> Offset, Term Hit) {
    if (!Offset && Bytes < WholeObject)
      return forget(Target, Address.Number, Bytes);
    bool IsExact = Hit->is(1) && Offset;
    bool IsAll = !Offset || Bytes == WholeObject;
    int64_t Begin = IsAll ? -WholeObject : *Offset, Length = IsAll ? 2 * WholeObject : Bytes;
    Fill New{IsExact ? With : Filling::Opaque};
    if (New.Kind != Filling::Zero) {
      loseTrack(read(Now, Target.Id), Begin, Length);
      New.Before = lastKnown(Target);
    }
    patch(Target, Begin, Length, addFill(std::move(New)), 0);
  });
}

std::shared_ptr<Contents> Memory::lastKnown(const Object &Target) {
  auto Found = Now.Changed.find(Target.Id);
  std::shared_ptr<Contents> Held = Found == Now.Changed.end() ? Target.Initial : Found->second;
  return isBlank(*Held) && Held->Rest->Before ? Held->Rest->Before : Held;
}

void Memory::forget(const Object &Target) {
  fill(address(Target.Id, 0), WholeObject, Filling::Opaque);
}

/// Forgets some bytes at an offset of which only the range is known.
void Memory::forget(const Object &Target, Term Offset, int64_t Bytes) {
  bool IsBounded = Offset->within({0, INT32_MAX}) && Bytes != WholeObject;
  fill(address(Target.Id, IsBounded ? Offset->Min : 0),
       IsBounded ? Offset->Max - Offset->Min + Bytes : WholeObject, Filling::Opaque);
}

void Memory::copy(Value To, Value From, int64_t Bytes) {
  llvm::SmallVector<std::tuple<int64_t, std::optional<int64_t>, Term>, 1> Sources;
  forEachPlace(From, [&](Object &Source, std::optional<int64_t> Offset, Term Hit) {
    Sources.emplace_back(Source.Id, Offset, Hit);
  });
  // The bytes, moved to offset zero.
  std::shared_ptr<Contents> Moved;
  for (auto [Id, Offset, Hit] : Sources) {
    auto Part = std::make_shared<Contents>(Contents{{}, addFill({})});
    const Contents &Held = read(Now, Id);
    if (!Offset) {
      loseTrack(Held, -WholeObject, 2 * WholeObject);
    } else {
      Part->Rest =
          *Offset == 0
              ? Held.Rest
              : addFill({Filling::Opaque, Held.Rest, Part->Rest, nullptr, 0, Bytes, *Offset});
      for (const auto &[Start, Found] : overlapping(Held.Cells, *Offset, Bytes)) {
        if (Start < *Offset || Start + Found.Form.Bytes > *Offset + Bytes) {
          retain(Found.Held);
          Part->Rest = addFill({});
        } else {
          Part->Cells[Start - *Offset] = Found;
        }
      }
    }
    Moved = Moved ? join(Hit, *Part, *Moved) : Part;
  }
  forEachPlace(To, [&](Object &Target, std::optional<int64_t> Offset, Term Hit) {
    forgetOverlaps(Target);
    if (Moved && (Target.Untraced || Target.Anchor || !Offset || !Hit->is(1)))
      loseTrack(*Moved, 0, Bytes);
    if (!Moved || !Offset || !Hit->is(1))
      return fill(To, Bytes, Filling::Opaque);
    patch(Target, *Offset, Bytes, Moved->Rest, -*Offset);
    for (const auto &[Start, Found] : Moved->Cells)
      modify(Target).Cells[*Offset + Start] = Found;
  });
}

void Memory::expose(Value Address, int64_t Bytes, bool IsRetained) {
  llvm::SmallSetVector<Object *, 8> Reached;
  auto Follow = [&](Object &From, int64_t Offset, int64_t Length) {
    if (From.Function)
      OnEscape(From.Function);
    for (const auto &[_, Found] : overlapping(read(Now, From.Id).Cells, Offset, Length))
      Reached.insert_range(targets(Found.Held));
  };
  forEachPlace(Address, [&](Object &Target, std::optional<int64_t> Offset, Term) {
    bool IsAll = !Offset || Bytes == WholeObject;
    Follow(Target, IsAll ? -WholeObject : *Offset, IsAll ? 2 * WholeObject : Bytes);
  });
  for (size_t I = 0; I < Reached.size(); ++I)
    Follow(*Reached[I], -WholeObject, 2 * WholeObject);
  for (Object *Target : Reached) {
    forget(*Target);
    if (IsRetained)
      Retained.insert({Target->Id, 0, WholeObject});
  }
}

void Memory::retain(Value Pointer, int64_t Bytes) {
  bool IsPart = Bytes != WholeObject && Pointer.Number->isConstant();
  for (Object *Target : targets(Pointer)) {
    if (Target->Function)
      OnEscape(Target->Function);
    else
      Retained.insert({Target->Id, IsPart ? Pointer.Number->Min : 0, IsPart ? Bytes : WholeObject});
    loseTrack(read(Now, Target->Id), IsPart ? Pointer.Number->Min : -WholeObject,
              IsPart ? Bytes : 2 * WholeObject);
  }
}

void Memory::forgetRetained() {
  Retained.remove_if([&](const auto &Part) { return object(std::get<0>(Part)).Ended; });
  for (size_t I = 0; I < Retained.size(); ++I) {
    auto [Id, Offset, Bytes] = Retained[I];
    forgetAll(Id, Offset, Bytes);
  }
}

/// As `fill`, but spares the work where nothing is known.
void Memory::forgetAll(int64_t Id, int64_t Offset, int64_t Bytes) {
  if (!object(Id).Ended && !isBlank(read(Now, Id)))
    fill(address(Id, Offset), Bytes, Filling::Opaque);
}

void Memory::forgetOverlaps(const Object &Written) {
  if (Written.Untraced)
    forgetRetained();
  for (int64_t Id : Written.Heirs)
    forgetAll(Id, 0, WholeObject);
  for (int64_t Origin : Written.Origins) {
    forgetAll(Origin, 0, WholeObject);
    for (int64_t Id : object(Origin).Heirs)
      if (Id != Written.Id)
        forgetAll(Id, 0, WholeObject);
  }
}

void Memory::derive(Value Pointer, Value From) {
  for (Object *Heir : targets(Pointer))
    for (const Object *Source : targets(From))
      for (int64_t Id : Source->Origins.empty() ? llvm::ArrayRef(Source->Id) : Source->Origins)
        if (Id != Heir->Id && !llvm::is_contained(Heir->Origins, Id)) {
          Heir->Origins.push_back(Id);
          object(Id).Heirs.push_back(Heir->Id);
        }
}

void Memory::inherit(Value Pointer, Value From) {
  derive(Pointer, From);
  for (Object *Heir : targets(Pointer))
    for (const Object *Source : targets(From))
      Heir->Initial->Rest = addFill({.Before = lastKnown(*Source)});
}

bool Memory::mayOverlap(const Object &A, const Object &B) const {
  return A.Id == B.Id || llvm::is_contained(B.Origins, A.Id) ||
         llvm::any_of(A.Origins,
                      [&](int64_t Id) { return Id == B.Id || llvm::is_contained(B.Origins, Id); });
}

llvm::SmallVector<std::pair<int64_t, Value>, 2> Memory::pointersAt(Value Address, int64_t Bytes) {
  llvm::SmallVector<std::pair<int64_t, Value>, 2> Result;
  forEachPlace(Address, [&](Object &Target, std::optional<int64_t> Offset, Term) {
    if (Offset)
      for (const auto &[Start, Found] : overlapping(read(Now, Target.Id).Cells, *Offset, Bytes))
        if (Found.Held.Base)
          Result.emplace_back(Start - *Offset, Found.Held);
  });
  return Result;
}

void Memory::end(Value Variable) {
  Object &Target = object(Variable.Base->Min);
  Target.Ended = true;
  Now.Changed.erase(Target.Id);
}

void Memory::freeze(unsigned Start) {
  for (Object &Made : Objects)
    if (Made.Born > Start) {
      Made.Initial = std::make_shared<Contents>(read(Now, Made.Id));
      Made.Born = 0;
    }
  for (const std::unique_ptr<Fill> &Made : llvm::reverse(Fills)) {
    if (Made->Born < Start && Made->Born > 1)
      break;
    Made->Born = Made->Born > Start ? 1 : Made->Born;
  }
}

Term Memory::decide(Term Condition) {
  if (Condition->isConstant())
    return Condition;
  if (llvm::is_contained(Now.Guard, Condition))
    return Pool.constant(1);
  return llvm::is_contained(Now.Guard, Pool.negate(Condition)) ? Pool.constant(0) : Condition;
}

void Memory::assume(Term Fact) {
  Fact = decide(Fact);
  if (Fact->is(0))
    leave();
  else if (!Fact->is(1) && Now.Reached)
    Now.Guard.push_back(Fact);
}

std::shared_ptr<Contents> Memory::join(Term Condition, const Contents &Then, const Contents &Else) {
  auto Joined = std::make_shared<Contents>();
  if (Then.Rest == Else.Rest || isUndefined(*Then.Rest) || isUndefined(*Else.Rest))
    Joined->Rest = isUndefined(*Then.Rest) ? Else.Rest : Then.Rest;
  else
    Joined->Rest = addFill({Filling::Opaque, Then.Rest, Else.Rest, Condition});
  for (const Contents *Side : {&Then, &Else})
    for (const auto &[Offset, Found] : Side->Cells) {
      const Contents &Other = Side == &Then ? Else : Then;
      auto Taken = overlapping(Joined->Cells, Offset, Found.Form.Bytes);
      if (!Taken.empty()) {
        if (Taken.begin()->first != Offset ||
            Taken.begin()->second.Form.Bytes != Found.Form.Bytes) {
          retain(Found.Held);
          Joined->Rest = addFill({});
        }
        continue;
      }
      Value Held = Found.Held;
      if (!isUndefined(*Other.Rest) || !overlapping(Other.Cells, Offset, Found.Form.Bytes).empty())
        Held = select(Side == &Then ? Condition : Pool.negate(Condition), Held,
                      read(Other, Offset, Found.Form));
      Joined->Cells[Offset] = {Held, Found.Form};
    }
  return Joined;
}

void Memory::join(State Other) {
  if (!Now.Reached || !Other.Reached) {
    if (Other.Reached)
      Now = std::move(Other);
    return;
  }
  size_t Shared = std::ranges::mismatch(Now.Guard, Other.Guard).in1 - Now.Guard.begin();
  llvm::ArrayRef Mine = llvm::ArrayRef(Now.Guard).drop_front(Shared);
  llvm::ArrayRef Theirs = llvm::ArrayRef(Other.Guard).drop_front(Shared);
  // Two paths parted at some branch, so either one's conditions tell them apart.
  bool PartHere = !Mine.empty() && !Theirs.empty() && Mine[0] == Pool.negate(Theirs[0]);
  Term IsMine = PartHere ? Mine[0]
                : Theirs.empty() || (!Mine.empty() && Mine.size() <= Theirs.size())
                    ? Pool.all(Mine)
                    : Pool.negate(Pool.all(Theirs));
  if (IsMine->isConstant())
    IsMine = Pool.symbol(Op::Opaque, Truth, Here);
  Term Either = Pool.make(Op::Or, Pool.all(Mine), Pool.all(Theirs));
  Now.Guard.resize(Shared);
  if (!Either->isConstant())
    Now.Guard.push_back(Either);

  for (const auto &[Id, _] : Other.Changed)
    Now.Changed.try_emplace(Id, object(Id).Initial);
  std::erase_if(Now.Changed, [&](const auto &Entry) { return object(Entry.first).Ended; });
  for (auto &[Id, Held] : Now.Changed)
    if (const Contents &Different = read(Other, Id); Held.get() != &Different)
      Held = join(IsMine, *Held, Different);
}

} // namespace gpurace::frontend::launch
