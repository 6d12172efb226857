#include "frontend/host/memory/Memory.h"

#include "frontend/host/memory/Paths.h"
#include "support/Budgets.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

namespace gpurace::frontend::host {
namespace {

/// `{s, r}`, where an offset is `r` plus a multiple of `s`.
std::pair<int64_t, int64_t> strideOf(Term Offset) {
  if (Offset->isConstant())
    return {0, Offset->Min};
  if (Offset->Kind == Op::Mul && Offset->Operands[1]->isConstant() &&
      Offset->Operands[1]->within({-INT32_MAX, INT32_MAX}))
    return {std::abs(Offset->Operands[1]->Min), 0};
  if (Offset->Kind != Op::Add || Offset->Depth > 8)
    return {1, 0};
  const auto [A, B] = std::pair(strideOf(Offset->Operands[0]), strideOf(Offset->Operands[1]));
  return {std::gcd(A.first, B.first), A.second + B.second};
}

Span spanOf(Term Offset, int64_t Bytes) {
  return {std::max(Offset->Min, -Far), Offset->Max >= Far ? Far : Offset->Max + Bytes};
}

} // namespace

void Memory::forEachPlace(Value Address, llvm::function_ref<void(Object &, Term, Term)> Visit) {
  if (!Now.Reached)
    return;
  Address = as(Address, PointerShape);
  // No path goes on through a null pointer, so a single target needs no condition.
  while (Address.Base->Kind == Op::Select &&
         (Address.Base->Operands[1]->is(0) || Address.Base->Operands[2]->is(0))) {
    const bool Holds = Address.Base->Operands[2]->is(0);
    Address.Number =
        Pool.substitute(Address.Number, Address.Base->Operands[0], Pool.constant(Holds));
    Address.Base = Address.Base->Operands[Holds ? 1 : 2];
  }
  const llvm::SmallVector<Object *, 2> Targets = All.targets(Address);
  for (Object *Target : Targets) {
    Work.add(Address.Number->Table.size());
    const Term IsTarget =
        Targets.size() == 1 ? Pool.constant(1) : Pool.make(Op::Equal, Address.Base, Target->Id);
    const auto &Offsets = Address.Number->Table;
    if (Offsets.empty() || Offsets.size() > budget::HostTableValues ||
        !Address.Number->within({-Far / 4, Far / 4})) {
      Visit(*Target,
            Address.Number->isConstant() ? Pool.symbol(Op::Opaque, {}, Here) : Address.Number,
            IsTarget);
      continue;
    }
    for (const int64_t Offset : Offsets)
      if (const Term Hit =
              Pool.make(Op::And, IsTarget, Pool.make(Op::Equal, Address.Number, Offset));
          !Hit->is(0))
        Visit(*Target, Pool.constant(Offset), Hit);
  }
}

std::shared_ptr<Contents> Memory::view(const State &In, const Object &Target) {
  std::shared_ptr<Contents> Held = In.Written.find(Target.Id);
  Held = Held ? Held : Target.Initial;
  const bool SourceChanged = !Target.Sources.empty() && Held->Epoch.Vague != In.Epoch.Vague;
  if (!SourceChanged && (Target.Retained.empty() || Held->Epoch.Retained == In.Epoch.Retained))
    return Held;
  const Epochs Since{In.Epoch.Retained, SourceChanged ? In.Epoch.Vague : 0};
  std::shared_ptr<Contents> &Known = Refreshed[{Held, Since}];
  if (!Known) {
    // The change is as old as its epoch, however late it is noticed.
    llvm::SaveAndRestore Backdated(Pool.Backdate, std::max({Since.Retained, Since.Vague, 1U}));
    auto New = std::make_shared<Contents>(*Held);
    Fill *Rest = lost(Held, {}, &Target);
    Rest->Around = In;
    for (const Span Bytes : SourceChanged ? llvm::SmallVector<Span, 0>(1) : Target.Retained)
      cover(*New, Bytes, Rest);
    New->Epoch = In.Epoch;
    Known = std::move(New);
  }
  return Known;
}

/// A pointer in a vague object may be what one of its sources holds there.
void Memory::readSources(Object &Heir, const Fill &From, Term Offset) {
  const Object &Owner = All[From.Owner];
  for (const Source &Each : llvm::to_vector(Owner.Sources)) {
    Object &Parent = All[Each.Id];
    Work.add(1);
    if (Parent.Is == Object::Kind::Token) {
      if (!Parent.Inner) {
        llvm::SaveAndRestore Old(Pool.Backdate, Parent.Born);
        Parent.Inner = token(/*Tangled=*/false).Id;
      }
      const bool IsTangled = Parent.Inner == Parent.Id;
      All.addSource(Heir, {.Id = Parent.Inner,
                           .Holder = IsTangled     ? 0
                                     : Each.Holder ? Each.Holder
                                                   : Owner.Id});
      if (Parent.Offers && Each.Holder != Parent.Id)
        for (const Source &Offered : All[Parent.Offers].Sources)
          All.addSource(Heir, Offered);
    }
    if (Parent.Ended || Parent.Function)
      continue;
    const std::shared_ptr<Contents> Held = view(From.Around, Parent);
    if (Each.At && Parent.Id < Owner.Id) {
      All.derive(Heir, read(*Held, Pool.make(Op::Add, Offset, *Each.At), PointerShape), true);
      continue;
    }
    if (Parent.Reached && !IsTangled && Parent.Reached->hasLinks())
      addLinks(Heir, *Parent.Reached, unknown(LongShape).Number);
    survey(*Held, Each.Within, [&](const Sighting &Seen) {
      All.derive(Heir, Seen.Pointer, /*IsAligned=*/true, {}, Each.Holder == Source::Silent);
    });
  }
}

/// A pointer may also be the one on another path: at a subscript that is not known, or in a holder
/// that is linked to its own.
void Memory::addLinks(Object &New, Path &Holder, Term Offset) {
  for (Path *Each : Holder.Linked ? Holder.leader()->Members : std::vector{&Holder}) {
    Work.add(1 + Each->Children.size() / 4);
    UsedPaths.push_back(Each);
    for (auto &[At, Other] : Each->Children) {
      if (At != Path::Anywhere && Offset->isConstant() && At != Offset->Min)
        continue;
      if (Other.Linked)
        All.addSource(New, {tokenOf(Other).Id});
      if (&Other != New.Reached && Other.state().second > 0)
        All.derive(New, address(discover(Filling::Opaque, &Other)), /*IsAligned=*/true);
    }
  }
}

Value Memory::readPointer(Fill &From, Term Offset) {
  if (From.KeepsPointers && !From.Owner)
    return read(*From.Before, Offset, PointerShape);
  llvm::SmallVector<Value, 2> Earlier;
  if (From.Before)
    Earlier.push_back(read(*From.Before, Offset, PointerShape));
  if (From.First)
    llvm::append_values(Earlier, read(*From.First, Offset, PointerShape),
                        read(*From.Second, Offset, PointerShape));
  if (From.Kind == Filling::Undefined)
    return null();
  Path *Reached = nullptr;
  if (From.Reached)
    Reached = &From.Reached->Children[Offset->isConstant() ? Offset->Min : Path::Anywhere];
  Object &New =
      discover(From.Kind == Filling::Parameter ? Filling::Input : Filling::Opaque, Reached);
  if (From.Kind == Filling::Input)
    New.NonNull = Pool.symbol(Op::Free, Truth, Here);
  for (const int64_t Token : From.Exposed)
    All.addSource(New, {.Id = Token, .Holder = Token});
  New.Initial->Rest->Exposed = From.Exposed;
  New.Table = &From;
  New.TableOffset = Offset;
  if (From.Reached && !IsTangled)
    addLinks(New, *From.Reached, Offset);
  for (const Value Each : Earlier)
    All.derive(New, Each, /*IsAligned=*/true);
  // The stand-in itself is no memory, so only its sources count.
  for (const Object *Pooled : All.targets(From.Stored))
    for (const Source &Each : Pooled->Sources)
      All.addSource(New, Each);
  if (From.Owner)
    readSources(New, From, Offset);
  Work.add(New.Sources.size() / 4);
  return address(New);
}

Value Memory::read(Fill &From, Term Offset, Shape Form) {
  const std::tuple Key(Offset, Form.Bytes, static_cast<int>(Form.Is));
  if (auto *Found = From.Made.find(Key); Found != From.Made.end())
    return as(Found->second, Form);
  const Span Bytes = spanOf(Offset, Form.Bytes);
  Value Result;
  if (From.Condition) {
    Result =
        select(From.Condition, read(*From.First, Offset, Form), read(*From.Second, Offset, Form));
  } else if (From.First && (From.Part.contains(Bytes) || !From.Part.overlaps(Bytes))) {
    return read(From.Part.contains(Bytes) ? *From.First : *From.Second, Offset, Form);
  } else if (From.Shift) {
    return read(*From.Before, Pool.make(Op::Add, Offset, From.Shift), Form);
  } else if (From.Kind == Filling::Zero) {
    return as({Pool.constant(0)}, Form);
  } else {
    // What lies at a fixed place is as old as the fill, however late it is read.
    const bool IsFixed = Offset->isConstant();
    llvm::SaveAndRestore Backdated(Pool.Backdate, IsFixed ? From.Born : 0);
    llvm::SaveAndRestore InLoop(Here.InLoop, IsFixed ? From.InLoop : Here.InLoop);
    if (Form.isPointer()) {
      Result = readPointer(From, Offset);
    } else {
      Result = unknown(Form, From.Kind, llvm::ArrayRef(&From.Anchor, From.Anchor != nullptr));
      if (Form.Bytes == 8 && Result.Number)
        ReadAt[Result.Number] = {&From, Offset};
      // Code that copies a struct byte by byte copies its pointers too.
      if (Form.Bytes == 1 && !IsFixed && From.Before && From.Depth < 4)
        survey(*From.Before, Bytes, [&](const Sighting &Seen) { leak(Seen.Pointer); });
    }
  }
  return From.Made[Key] = Result;
}

/// For a scalar that is a part of one which was stored, or is made of several.
Value Memory::readParts(const Contents &From, int64_t Offset, Shape Form) {
  const Span Bytes{Offset, Offset + Form.Bytes};
  llvm::APInt Bits(8 * std::max<int64_t>(Form.Bytes, 8), 0);
  int64_t Known = 0;
  for (const auto &[Start, Part] : overlapping(From.Cells, Bytes)) {
    leak(Part.Held);
    if (Part.Held.Base || Part.Held.Divisor || !Part.Held.Number->isConstant() || Part.Bytes > 8)
      continue;
    for (int64_t At = std::max(Start, Offset); At < std::min(Start + Part.Bytes, Bytes.End); ++At) {
      Bits.insertBits(Part.Held.Number->Min >> 8 * (At - Start), 8 * (At - Offset), 8);
      ++Known;
    }
  }
  const Shape Integer{Shape::Kind::Integer, Form.Bytes};
  return as(Known == Form.Bytes && Form.Bytes <= 8
                ? Value{Pool.constant(Bits.trunc(8 * Form.Bytes).getSExtValue())}
                : unknown(Integer),
            Form);
}

/// For an offset that is no constant, in bytes of which some were stored.
Value Memory::readTable(const Contents &From, Term Offset, Shape Form, Span Window) {
  const auto [Stride, Phase] = strideOf(Offset);
  llvm::SmallVector<std::pair<int64_t, Value>, 16> Entries;
  llvm::SmallVector<Value> Pointers;
  bool Fits = true;
  for (const auto &[Start, Entry] : overlapping(From.Cells, Window)) {
    Work.add(1);
    const int64_t Past = ((Start - Phase) % Stride + Stride) % Stride;
    if (Past >= Form.Bytes && Past + Entry.Bytes <= Stride)
      continue;
    Fits &= Past == 0 && Entry.Bytes == Form.Bytes && Stride >= Form.Bytes;
    Entries.emplace_back(Start, Entry.Held);
    Pointers.push_back(Entry.Held);
  }
  if (Entries.empty())
    return read(*From.Rest, Offset, Form);
  const bool IsFull =
      Fits && Entries.front().first - Stride < Window.Begin &&
      Entries.back().first + Stride + Form.Bytes > Window.End &&
      Entries.back().first - Entries.front().first == Stride * (std::ssize(Entries) - 1);
  // A list of sizes to try mostly goes up in equal steps, and an entry then follows from its place.
  auto IsPlain = [](const auto &Entry) {
    const Value &Held = Entry.second;
    return !Held.Base && !Held.Divisor && Held.Number->isConstant() &&
           Held.Number->within({0, INT32_MAX});
  };
  if (IsFull && Entries.size() > budget::HostTableValues / 2 && llvm::all_of(Entries, IsPlain)) {
    const int64_t First = Entries[0].second.Number->Min,
                  Step = Entries[1].second.Number->Min - First;
    if (llvm::all_of(llvm::enumerate(Entries), [&](const auto &Each) {
          return Each.value().second.Number->is(First + Step * static_cast<int64_t>(Each.index()));
        })) {
      const Term Index = Pool.make(Op::Div, Pool.make(Op::Sub, Offset, Entries[0].first), Stride);
      return as({Pool.make(Op::Add, Pool.make(Op::Mul, Index, Step), First)}, Form);
    }
  }
  if (Fits && Entries.size() <= budget::HostTableValues) {
    const bool IsUnset = From.Rest->Kind == Filling::Undefined;
    Value Result = IsFull || IsUnset ? Value() : read(*From.Rest, Offset, Form);
    for (const auto &[Start, Held] : llvm::reverse(Entries))
      Result = select(Pool.make(Op::Equal, Offset, Start), as(Held, Form), Result);
    return Result;
  }
  if (!Form.isPointer()) {
    llvm::for_each(Pointers, [&](Value Each) { leak(Each); });
    return unknown(Form);
  }
  Object &Vague = discover(Filling::Opaque);
  Pointers.push_back(read(*From.Rest, Offset, Form));
  for (const Value Each : Pointers)
    All.derive(Vague, Each, /*IsAligned=*/true);
  return address(Vague);
}

Value Memory::read(const Contents &From, Term Offset, Shape Form, Span Window) {
  if (!Offset->isConstant())
    return readTable(From, Offset, Form, Window.meet(spanOf(Offset, Form.Bytes)));
  const auto Cells = overlapping(From.Cells, spanOf(Offset, Form.Bytes));
  if (Cells.empty())
    return read(*From.Rest, Offset, Form);
  const auto &[Start, Found] = *Cells.begin();
  if (Start != Offset->Min || Found.Bytes != Form.Bytes)
    return readParts(From, Offset->Min, Form);
  return as(Found.Held, Form);
}

Value Memory::load(Value Address, Shape Form, Span Window) {
  Value Result;
  forEachPlace(Address, [&](Object &Target, Term Offset, Term Hit) {
    const int64_t Size = Target.knownSize();
    if (Size && !Span{0, Size}.overlaps(spanOf(Offset, Form.Bytes)))
      return;
    const Span Inside = Size ? Window.meet({0, Size}) : Window;
    Result = select(Result.isUndefined() ? Pool.constant(1) : Hit,
                    read(*view(Now, Target), Offset, Form, Inside), Result);
  });
  return Result.isUndefined() ? unknown(Form) : Result;
}

bool Memory::holdsScalar(Value Address, int64_t Bytes) {
  bool IsScalar = true;
  forEachPlace(Address, [&](Object &Target, Term Offset, Term) {
    if (!Offset->isConstant())
      return;
    const std::shared_ptr<Contents> Held = view(Now, Target);
    for (const auto &[Start, Found] : overlapping(Held->Cells, spanOf(Offset, Bytes)))
      IsScalar &= Start == Offset->Min && Found.Bytes == Bytes;
  });
  return IsScalar;
}

Contents Memory::slice(const std::shared_ptr<Contents> &From, Term Offset, int64_t Bytes) {
  Contents Part;
  bool IsCut = !Offset->isConstant();
  if (!IsCut)
    for (const auto &[Start, Found] : overlapping(From->Cells, spanOf(Offset, Bytes))) {
      if (spanOf(Offset, Bytes).contains({Start, Start + Found.Bytes}))
        Part.Cells.emplace_hint(Part.Cells.end(), Start - Offset->Min, Found);
      else
        IsCut = true;
    }
  Work.add(Part.Cells.size() / 4);
  From->Rest->IsCopied = true;
  const bool IsUniform = !From->Rest->First && !From->Rest->Before &&
                         llvm::is_contained({Filling::Zero, Filling::Undefined}, From->Rest->Kind);
  if (!IsCut && (Offset->is(0) || IsUniform))
    Part.Rest = From->Rest;
  else
    Part.Rest =
        addFill({.Before = IsCut ? From : std::make_shared<Contents>(Contents{{}, From->Rest}),
                 .Shift = Offset});
  return Part;
}

void Memory::revealCopies() {
  const int64_t Word = PointerShape.Bytes;
  for (const auto &[From, Offset, Bytes] : Copied.takeVector())
    if (!Offset->isConstant() || Bytes > static_cast<int64_t>(budget::LaunchCells) * Word)
      read(*From, unknown(LongShape).Number, PointerShape);
    else
      for (int64_t At = llvm::divideCeilSigned(Offset->Min, Word) * Word;
           At + Word <= Offset->Min + Bytes; At += Word)
        read(*From, Pool.constant(At), PointerShape);
}

Value Memory::snapshot(Value Address, int64_t Bytes) {
  Value Result;
  forEachPlace(Address, [&](Object &Target, Term Offset, Term Hit) {
    if (Target.Reached && Bytes >= PointerShape.Bytes)
      Copied.insert({view(Now, Target)->Rest, Offset, Bytes});
    Result = select(Result.isUndefined() ? Pool.constant(1) : Hit,
                    wrap(slice(view(Now, Target), Offset, Bytes), Bytes), Result);
  });
  return Result.isUndefined() ? snapshot(Filling::Opaque, Bytes) : Result;
}

Value Memory::snapshot(Filling Holds, int64_t Bytes, Path *Reached) {
  return wrap({{}, addFill({.Kind = Holds, .Reached = Reached})}, Bytes);
}

Value Memory::extract(Value Whole, int64_t Offset, int64_t Bytes, std::optional<Shape> Form) {
  if (!Whole.Bytes)
    return {};
  const std::shared_ptr<Contents> &Held = Whole.Bytes->Held;
  const auto Cells = overlapping(Held->Cells, {Offset, Offset + Bytes});
  if (Form && !Cells.empty() && Cells.begin()->first == Offset &&
      Cells.begin()->second.Bytes == Bytes)
    return as(Cells.begin()->second.Held, *Form);
  return wrap(slice(Held, Pool.constant(Offset), Bytes), Bytes);
}

Value Memory::insert(Value Whole, int64_t Size, int64_t Offset, int64_t Bytes, Value Part) {
  Contents Held = Whole.Bytes ? *Whole.Bytes->Held : Contents{{}, addFill({Filling::Undefined})};
  put(Held, Offset, Bytes, Part);
  return wrap(std::move(Held), Size);
}

void Memory::survey(const Contents &In, Span Bytes,
                    llvm::function_ref<void(const Sighting &)> Visit) {
  struct Layer {
    const Fill *Rest;
    Span Bytes;
    /// What turns an offset here into one of `In`.
    std::optional<int64_t> Shift;
    bool WasStored;
  };
  llvm::SmallVector<Layer> Layers;
  llvm::SmallVector<Sighting> Found;
  auto Report = [&](const Layer &From, std::optional<int64_t> At, Value Pointer, bool WasStored) {
    if (!Pointer.Base || Pointer.Base->is(0))
      return;
    At = At && From.Shift ? std::optional(*At + *From.Shift) : std::nullopt;
    if (From.Rest == nullptr || !At || overlapping(In.Cells, {*At, *At + 1}).empty())
      Found.push_back({At, Pointer, WasStored || From.WasStored});
  };
  auto Enter = [&](const Contents &Held, Layer From) {
    for (const auto &[Start, Each] : overlapping(Held.Cells, From.Bytes))
      Report(From, Start, pointerIn(Each), true);
    Work.add(Held.Cells.size() / 16);
    From.Rest = Held.Rest;
    Layers.push_back(From);
  };
  Enter(In, {nullptr, Bytes, 0, false});
  llvm::SmallDenseSet<std::tuple<const Fill *, int64_t, int64_t, int64_t>, 8> Seen;
  while (!Layers.empty()) {
    Layer Next = Layers.pop_back_val();
    const Fill &Rest = *Next.Rest;
    if (Rest.IsNumbers || Next.Bytes.Begin >= Next.Bytes.End ||
        !Seen.insert({&Rest, Next.Bytes.Begin, Next.Bytes.End, Next.Shift.value_or(Far)}).second)
      continue;
    Work.add(1);
    Report(Next, std::nullopt, Rest.Stored, true);
    for (const auto &[Key, Made] : Rest.Made)
      if (const Term At = std::get<0>(Key); Next.Bytes.overlaps(spanOf(At, 8)))
        Report(Next, At->isConstant() ? std::optional(At->Min) : std::nullopt, Made, false);
    if (Rest.First) {
      Layers.push_back({Rest.First, Next.Bytes.meet(Rest.Part), Next.Shift, Next.WasStored});
      if (Rest.Condition || !Rest.Part.contains(Next.Bytes))
        Layers.push_back({Rest.Second, Next.Bytes, Next.Shift, Next.WasStored});
    }
    if (Rest.Shift && Rest.Shift->isConstant()) {
      Next.Bytes = Next.Bytes.shifted(Rest.Shift->Min);
      Next.Shift = Next.Shift ? std::optional(*Next.Shift - Rest.Shift->Min) : std::nullopt;
    } else if (Rest.Shift) {
      Next = {&Rest, {}, std::nullopt, true};
    }
    if (Rest.Before)
      Enter(*Rest.Before, Next);
  }
  // A visitor may read, which adds to the fills.
  llvm::for_each(Found, Visit);
}

} // namespace gpurace::frontend::host
