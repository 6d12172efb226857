#include "frontend/host/memory/Memory.h"

#include "support/Budgets.h"

namespace gpurace::frontend::host {
namespace {

/// Nothing is known of it, and nothing has been read from it.
bool isBlank(const Contents &Held) {
  const Fill &Rest = *Held.Rest;
  return Held.Cells.empty() && !Rest.First && !Rest.Shift && Rest.Kind == Filling::Opaque &&
         Rest.Made.empty() && !Rest.IsCopied && !Rest.IsSet && !Rest.IsInitialiser;
}

/// The bytes that an access may touch. Null stands for any number of them, on either side.
Span spanOf(Term Offset, Term Bytes) {
  if (!Bytes)
    return {};
  const bool IsBounded = Offset->Max < Far / 2 && Bytes->within({0, Far / 2});
  return {std::max(Offset->Min, -Far), IsBounded ? Offset->Max + Bytes->Max : Far};
}

} // namespace

/// A fill for bytes that are forgotten.
Fill *Memory::lost(const std::shared_ptr<Contents> &Old, const Loss &How, const Object *Of) {
  Fill New{.Kind = How.Kind,
           .Before = Old,
           .KeepsPointers = How.KeepsPointers,
           .Stored = How.Stored,
           .IsSet = How.IsSet,
           .LeftBy = How.LeftBy};
  if ((How.KeepsPointers || How.IsSet || How.IsNumbers) && !How.Stored.Base && holdsNumbers(*Old))
    return addFill({.Kind = How.Kind, .IsNumbers = true, .IsSet = How.IsSet, .LeftBy = How.LeftBy});
  // Forgetting twice with no read in between is forgetting once.
  if (const Fill &Last = *Old->Rest;
      isBlank(*Old) && Last.Before && (!Last.Stored.Base || !How.Stored.Base)) {
    New.Before = Last.Before;
    New.KeepsPointers &= Last.KeepsPointers;
    New.Stored = How.Stored.Base ? How.Stored : Last.Stored;
  }
  if (Of && !Of->Sources.empty() && !New.KeepsPointers) {
    New.Owner = Of->Id;
    New.Around = Now;
  }
  return addFill(std::move(New));
}

Contents &Memory::modify(Object &Target) {
  std::shared_ptr<Contents> Current = view(Now, Target);
  std::shared_ptr<Contents> &Held = Now.Written.at(Target.Id);
  Held = std::move(Current);
  if (Held.use_count() > 1) {
    Work.add(Held->Cells.size() / 8);
    Held = std::make_shared<Contents>(*Held);
  }
  Held->Epoch = Now.Epoch;
  return *Held;
}

/// Takes the cells out of some bytes, and lays a fill over them if there is one.
void Memory::cover(Contents &Held, Span Bytes, Fill *With) {
  const auto Cells = overlapping(Held.Cells, Bytes);
  for (const auto &[Start, Cut] : Cells)
    if (const Span Whole{Start, Start + Cut.Bytes}; !Bytes.contains(Whole)) {
      Contents Old{{{Start, Cut}}, Held.Rest};
      Fill *Kept = addFill({.Before = std::make_shared<Contents>(Old), .Shift = Pool.constant(0)});
      Held.Rest = addFill({Filling::Opaque, Kept, Held.Rest, nullptr, Whole});
    }
  Held.Cells.erase(Cells.begin(), Cells.end());
  if (!With)
    return;
  Fill *Below = Held.Rest;
  while (Below->First && !Below->Condition && Bytes.contains(Below->Part))
    Below = Below->Second;
  Held.Rest = Bytes.isWhole() || With == Below
                  ? With
                  : addFill({Filling::Opaque, With, Below, nullptr, Bytes});
}

void Memory::put(Contents &Held, int64_t Offset, int64_t Bytes, Value New) {
  const Span Place{Offset, Offset + Bytes};
  if (!New.Bytes) {
    cover(Held, Place, New.isUndefined() ? addFill({Filling::Undefined}) : nullptr);
    if (!New.isUndefined())
      Held.Cells[Offset] = {New, Bytes};
    return;
  }
  const Contents &From = *New.Bytes->Held;
  int64_t Covered = 0;
  for (const Cell &Each : llvm::make_second_range(From.Cells))
    Covered += Each.Bytes;
  Fill *Rest = From.Rest;
  if (Covered < Bytes && Offset != 0)
    Rest = slice(std::make_shared<Contents>(Contents{{}, Rest}), Pool.constant(-Offset), 0).Rest;
  cover(Held, Place, Covered < Bytes ? Rest : nullptr);
  for (const auto &[Start, Each] : From.Cells)
    Held.Cells[Offset + Start] = Each;
}

void Memory::record(const Write &Made) {
  if (All[Made.Target].Born < Watched)
    Journal.push_back(Made);
}

/// What a store of this value at an unknown place does to the bytes that it may hit.
Loss Memory::lossTo(Value New) {
  llvm::SmallVector<Value> Pointers{New};
  if (New.Bytes)
    survey(*New.Bytes->Held, {0, New.Bytes->Size},
           [&](const Sighting &Seen) { Pointers.push_back(Seen.Pointer); });
  // An integer may be a pointer that has not been looked at yet.
  else if (const Fill *From = New.Base ? nullptr : ReadAt.lookup(New.Number).first;
           From && (From->Before || From->Stored.Base))
    Pointers.push_back(pointerIn(New.Number));
  const Value Stored = anywhereIn(Pointers);
  return {.KeepsPointers = !Stored.Base && !New.Base && !New.Bytes,
          .Stored = Stored,
          .IsNumbers = New.Bytes && holdsNumbers(*New.Bytes->Held)};
}

Fill *Memory::overwrite(Object &Target, Span Bytes, const Loss &How,
                        const std::shared_ptr<Contents> &Also) {
  if (Target.IsConstant || Target.Ended)
    return nullptr;
  // A token only collects what was ever stored in its heirs.
  if (Fill &Rest = *Target.Initial->Rest; Target.Is == Object::Kind::Token) {
    if (How.Stored.Base && !Rest.Stored.Base) {
      Object &Collected = discover(Filling::Opaque);
      Collected.Is = Object::Kind::Pool;
      Rest.Stored = address(Collected);
      Rest.IsNumbers = false;
    }
    for (Object *Collected : All.targets(Rest.Stored))
      All.derive(*Collected, How.Stored, /*IsAligned=*/false);
    return nullptr;
  }
  if (const int64_t Size = Target.knownSize(); Size && Bytes.contains({0, Size}))
    Bytes = {};
  std::shared_ptr<Contents> Old = view(Now, Target);
  record({Target.Id, Bytes, std::nullopt,
          How.KeepsPointers || ((How.IsSet || How.IsNumbers) && holdsNumbers(*Old))});
  Work.add(1);
  if (isBlank(*Old) && How.KeepsPointers && How.Kind == Filling::Opaque && !How.IsSet && !Also &&
      How.LeftBy == Old->Rest->LeftBy)
    return nullptr;
  if (Also)
    Old = join(Pool.symbol(Op::Opaque, Truth, {.IsGuess = true}), *Old, *Also);
  Fill *With = lost(Old, How, &Target);
  Contents &Held = modify(Target);
  // A pointer that stays is kept as a cell, since a launch shows only those.
  const auto Cells = overlapping(Held.Cells, Bytes);
  const auto Kept = llvm::to_vector(llvm::make_filter_range(
      Cells, [&](const auto &Each) { return How.KeepsPointers && Each.second.Held.Base; }));
  cover(Held, Bytes, With);
  Held.Cells.insert(Kept.begin(), Kept.end());
  return With;
}

/// Passes a write on to the objects that its target may be, and to those that may be its target.
void Memory::disturb(Object &Target, Span Bytes, const Loss &How) {
  for (const Source &Each : llvm::to_vector(Target.Sources))
    if (!How.OnDevice || Each.Holder != Source::Silent)
      overwrite(All[Each.Id], Each.At ? Bytes.shifted(*Each.At) : Each.Within, How);
  if (Target.Table && Target.Table->Made.size() < budget::HostTableValues)
    for (const auto &[Key, Made] : llvm::to_vector(Target.Table->Made))
      for (Object *Twin : All.targets(Made))
        if (Twin != &Target && Twin->Table == Target.Table &&
            !Pool.make(Op::Equal, Twin->TableOffset, Target.TableOffset)->is(0))
          overwrite(*Twin, Bytes, How);
  if (Target.Sources.empty() && !Target.HasHeirs)
    return;
  Contents &Own = modify(Target);
  Now.Epoch.Vague = Pool.tick();
  Own.Epoch = Now.Epoch;
}

void Memory::forget(Object &Target, Span Bytes, const Loss &How) {
  if (Target.IsConstant || !Now.Reached)
    return;
  overwrite(Target, Bytes, How);
  disturb(Target, Bytes, How);
}

void Memory::forget(Value Address, Term Bytes, const Loss &How, Span Window) {
  forEachPlace(Address, [&](Object &Target, Term Offset, Term) {
    forget(Target, spanOf(Offset, Bytes).meet(Window), How);
  });
}

void Memory::write(Object &Target, Term Hit, Span Bytes, Value New,
                   llvm::function_ref<void(Contents &)> Change) {
  if (Target.IsConstant)
    return;
  if (!Target.Retained.empty() && (New.Base || New.Bytes))
    Published.push_back(New);
  Contents &Held = modify(Target);
  if (Hit->is(1)) {
    Change(Held);
  } else {
    Contents Changed = Held;
    Change(Changed);
    const Epochs Epoch = Held.Epoch;
    Held = *join(Hit, Changed, Held);
    Held.Epoch = Epoch;
  }
  if (!Target.Sources.empty() || Target.Table)
    disturb(Target, Bytes, lossTo(New));
  else if (Target.HasHeirs)
    disturb(Target, Bytes, {});
}

void Memory::store(Value Address, int64_t Bytes, Value New, Span Window) {
  auto FormOf = [](Value Held, int64_t Size) {
    using enum Shape::Kind;
    return Shape{Held.Base ? Pointer : Held.Divisor ? Real : Integer, Size};
  };
  auto Put = [&](Object &Target, int64_t Offset, Term Hit) {
    const Span Place{Offset, Offset + Bytes};
    if (const int64_t Size = Target.knownSize(); Size && !Place.overlaps({0, Size}))
      return;
    const bool IsNumbers =
        New.Bytes && holdsNumbers(*New.Bytes->Held) && holdsNumbers(*view(Now, Target));
    write(Target, Hit, Place, New, [&](Contents &Held) { put(Held, Offset, Bytes, New); });
    if (!New.Bytes)
      return record({Target.Id, Place, FormOf(New, Bytes)});
    record({.Target = Target.Id, .Bytes = Place, .KeepsPointers = IsNumbers, .IsCopy = true});
    for (const auto &[Start, Each] : New.Bytes->Held->Cells)
      record({Target.Id,
              {Offset + Start, Offset + Start + Each.Bytes},
              FormOf(Each.Held, Each.Bytes)});
  };
  forEachPlace(Address, [&](Object &Target, Term Offset, Term Hit) {
    if (Offset->isConstant())
      return Put(Target, Offset->Min, Hit);
    const int64_t Size = Target.knownSize();
    const Span Inside =
        spanOf(Offset, Pool.constant(Bytes)).meet(Window).meet(Size ? Span{0, Size} : Span());
    // `buffer[t % 2] = p` keeps the two entries apart.
    constexpr int64_t FewPointers = 8;
    if (!New.Base || Inside.End - Inside.Begin > FewPointers * Bytes || Inside.Begin % Bytes != 0)
      return forget(Target, Inside, lossTo(New));
    for (int64_t At = Inside.Begin; At < Inside.End; At += Bytes)
      if (const Term There = Pool.make(Op::And, Hit, Pool.make(Op::Equal, Offset, At));
          !There->is(0))
        Put(Target, At, There);
  });
}

void Memory::copy(Value To, Value From, Term Bytes, Term Copied) {
  if (Bytes->is(0))
    return;
  if (Bytes->isConstant() && Bytes->within({1, Far / 4})) {
    const Value Moved = snapshot(From, Bytes->Min);
    if (Copied)
      for (Cell &Each : llvm::make_second_range(Moved.Bytes->Held->Cells))
        Each.Held.Copied = Each.Held.Base ? Copied : nullptr;
    return store(To, Bytes->Min, Moved);
  }
  const Value Moved = snapshot(From, Far / 4);
  forEachPlace(To, [&](Object &Target, Term Offset, Term) {
    if (holdsNumbers(*Moved.Bytes->Held))
      return forget(Target, spanOf(Offset, Bytes), {.IsNumbers = true});
    if (!Offset->isConstant())
      return forget(Target, spanOf(Offset, Bytes), lossTo(Moved));
    // Each pointer is the one that was there, or the one that is copied there.
    const Value Placed = insert({}, Far / 2, Offset->Min, Far / 4, Moved);
    overwrite(Target, spanOf(Offset, Bytes), {}, Placed.Bytes->Held);
    disturb(Target, spanOf(Offset, Bytes), Target.Sources.empty() ? Loss() : lossTo(Moved));
  });
}

void Memory::clear(Value Address, Term Bytes) {
  forEachPlace(Address, [&](Object &Target, Term Offset, Term Hit) {
    const bool IsAll = Offset->is(0) && Bytes == Target.Size;
    const Span Place = IsAll ? Span() : spanOf(Offset, Bytes);
    if (!IsAll && !(Offset->isConstant() && Bytes->isConstant()))
      return forget(Target, Place, {.IsNumbers = true});
    const bool IsNumbers = holdsNumbers(*view(Now, Target));
    write(Target, Hit, Place, null(),
          [&](Contents &Held) { cover(Held, Place, addFill({Filling::Zero})); });
    record({.Target = Target.Id, .Bytes = Place, .KeepsPointers = IsNumbers});
  });
}

void Memory::retain(Object &Target, Span Bytes) {
  if (Target.IsConstant || !Now.Reached ||
      llvm::any_of(Target.Retained, [&](Span Old) { return Old.contains(Bytes); }))
    return;
  // No such code has had it so far, so it is up to date.
  modify(Target);
  Target.Retained.push_back(Bytes);
  Retentions += Target.Born < Watched;
}

void Memory::end(Object &Variable) {
  Variable.Ended = true;
  if (Now.Reached && Now.Written.find(Variable.Id))
    Now.Written.at(Variable.Id) = nullptr;
}

void Memory::generalise(Object &Made) {
  Made.Initial = std::make_shared<Contents>(Contents{{}, lost(view(Now, Made), {}), Now.Epoch});
}

} // namespace gpurace::frontend::host
