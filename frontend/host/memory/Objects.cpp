#include "frontend/host/memory/Objects.h"

#include "frontend/host/memory/Paths.h"

namespace gpurace::frontend::host {
namespace {

auto findSource(auto &Sources, int64_t Id) {
  return llvm::partition_point(Sources, [&](const Source &Each) { return Each.Id < Id; });
}

const Source *sourceOf(const Object &Heir, int64_t Id) {
  const auto *Found = findSource(Heir.Sources, Id);
  return Found != Heir.Sources.end() && Found->Id == Id ? Found : nullptr;
}

} // namespace

Object &Objects::add() {
  const int64_t Id = nextId();
  return All.emplace_back(Object{.Id = Id, .Born = Pool.tick(), .NonNull = Pool.constant(1)});
}

llvm::SmallVector<Object *, 2> Objects::targets(Value Pointer) {
  llvm::SmallVector<Object *, 2> Result;
  if (Pointer.Base)
    for (int64_t Id : Pointer.Base->Table)
      if (Id != 0)
        Result.push_back(&(*this)[Id]);
  return Result;
}

void Objects::addSource(Object &Heir, Source New) {
  if (New.Id == Heir.Id)
    return;
  (*this)[New.Id].HasHeirs = true;
  Source *Old = findSource(Heir.Sources, New.Id);
  if (Old == Heir.Sources.end() || Old->Id != New.Id)
    Heir.Sources.insert(Old, New);
  else
    *Old = {New.Id, Old->At == New.At ? New.At : std::nullopt, Old->Within.hull(New.Within),
            Old->Holder == New.Holder ? New.Holder : 0};
}

void Objects::derive(Object &Heir, Value From, bool IsAligned, Span Within, bool IsSilent) {
  IsAligned &= From.Base && From.Number->isConstant();
  for (const Object *Parent : targets(From)) {
    if (Parent == &Heir)
      continue;
    Work.add(1 + Parent->Sources.size() / 4);
    for (Source Each : Parent->Sources) {
      Each.At = IsAligned && Each.At ? std::optional(*Each.At + From.Number->Min) : std::nullopt;
      Each.Holder = IsSilent ? Source::Silent : Each.Holder;
      addSource(Heir, Each);
    }
    // A vague parent is known by its sources, if it has one that it shares with all its heirs, and
    // no path of its own.
    if (Parent->Is != Object::Kind::Pool &&
        ((Parent->Reached && Parent->Reached->state().second > 0) ||
         llvm::all_of(Parent->Sources, [](const Source &Each) { return Each.Holder != 0; })))
      addSource(Heir, {Parent->Id, IsAligned ? std::optional(From.Number->Min) : std::nullopt,
                       Within, IsSilent ? Source::Silent : 0});
  }
}

bool Objects::isShared(const Object &Vague) {
  return llvm::any_of(Vague.Sources, [&](const Source &Each) {
    return Each.Holder == 0 && !(*this)[Each.Id].IsConstant;
  });
}

Term Objects::overlap(const Object &A, const Object &B) {
  if (A.Id == B.Id || sourceOf(A, B.Id) || sourceOf(B, A.Id))
    return Pool.constant(1);
  Work.add(A.Sources.size() / 8);
  llvm::SmallVector<const Object *, 4> FromTables;
  if (A.Table)
    FromTables.push_back(&A);
  for (const Source &Mine : A.Sources) {
    const Object &Common = (*this)[Mine.Id];
    if (const Source *Theirs = sourceOf(B, Mine.Id);
        Theirs && !Common.IsConstant && (Mine.Holder == 0 || Mine.Holder != Theirs->Holder))
      return Pool.constant(1);
    if (Common.Table && Mine.Holder == 0)
      FromTables.push_back(&Common);
  }
  Term Any = Pool.constant(0);
  for (const Object *Mine : FromTables) {
    auto Compare = [&](const Object &Theirs) {
      if (Theirs.Table == Mine->Table)
        Any = Pool.make(Op::Or, Any, Pool.make(Op::Equal, Mine->TableOffset, Theirs.TableOffset));
    };
    Compare(B);
    for (const Source &Theirs : B.Sources)
      Compare((*this)[Theirs.Id]);
  }
  return Any;
}

Term Objects::overlap(Value A, Value B) {
  Term Any = Pool.constant(0);
  for (const Object *First : targets(A))
    for (const Object *Second : targets(B))
      if (const Term When = overlap(*First, *Second); !When->is(0))
        Any = Pool.make(Op::Or, Any,
                        Pool.all({Pool.make(Op::Equal, A.Base, First->Id),
                                  Pool.make(Op::Equal, B.Base, Second->Id), When}));
  return Any;
}

} // namespace gpurace::frontend::host
