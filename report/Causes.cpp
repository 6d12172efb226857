#include "report/Causes.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace gpurace::report {

using Kind = CauseGroup::Kind;

static Kind kindOf(const Finding &F) {
  if (F.Sites.back().Does == ir::Action::Returns)
    return Kind::Return;
  return F.Because.Is == ir::Cause::Kind::LockStep        ? Kind::LockStep
         : F.Because.Is == ir::Cause::Kind::RepeatedIndex ? Kind::RepeatedIndex
                                                          : Kind::Alone;
}

/// Whether they have an access of one object on one line.
static bool touch(const Finding &A, const Finding &B) {
  auto IsInB = [&](const ir::Location &Line) { return is_contained(B.lines(), Line); };
  return A.Object == B.Object && any_of(A.lines(), IsInB);
}

/// Whether the finding is known to be in an instantiation or a launch of the same kernel.
static bool inOneKernel(const FindingGroup &A, const FindingGroup &B) {
  return A.In->Where == B.In->Where && A.In->baseName() == B.In->baseName();
}

static bool mayJoin(const Finding &A, const Finding &B) {
  return A.isActive() && B.isActive() && A.Level == B.Level;
}

static bool haveOneCause(const FindingGroup &X, const FindingGroup &Y) {
  const Finding &A = *X.Shown, &B = *Y.Shown;
  if (!mayJoin(A, B) || kindOf(A) != kindOf(B))
    return false;
  switch (kindOf(A)) {
  case Kind::Return:
    return A.Kind == B.Kind && A.lastWhere() == B.lastWhere();
  case Kind::RepeatedIndex:
    return inOneKernel(X, Y) && A.Because == B.Because;
  case Kind::LockStep:
    // The pairs of one run form a chain, and a sync ends it.
    return touch(A, B);
  default:
    return false;
  }
}

static bool haveOneRepair(const CauseGroup &A, const CauseGroup &B) {
  const Finding &First = A.first();
  auto HasIt = [&](const FindingGroup &Each) {
    return !Each.Shown->Repairs.empty() &&
           Each.Shown->Repairs.front().Edits == First.Repairs.front().Edits;
  };
  return mayJoin(First, B.first()) && all_of(A.Members, HasIt) && all_of(B.Members, HasIt);
}

/// Moves into each group those that it is linked to, also by way of others.
static void join(std::vector<CauseGroup> &Groups,
                 function_ref<bool(const CauseGroup &, const CauseGroup &)> AreLinked,
                 function_ref<Kind(const CauseGroup &)> KindOf) {
  for (size_t Into = 0; Into < Groups.size(); ++Into)
    for (size_t From = Into + 1; From < Groups.size(); ++From)
      if (AreLinked(Groups[Into], Groups[From])) {
        append_range(Groups[Into].Members, Groups[From].Members);
        Groups[Into].Is = KindOf(Groups[Into]);
        Groups.erase(Groups.begin() + ptrdiff_t(From));
        From = Into;
      }
}

/// Takes out each `possible` finding that only echoes a defect.
static void foldEchoes(std::vector<CauseGroup> &Groups) {
  std::vector<bool> IsFolded(Groups.size());
  for (CauseGroup &Defect : Groups) {
    if (Defect.first().Level != ir::Severity::Error || !Defect.first().isActive() ||
        !Defect.first().isRace())
      continue;
    auto IsEcho = [&](const FindingGroup &Guess) {
      return Guess.Shown->Level == ir::Severity::Possible && Guess.Shown->isActive() &&
             any_of(Defect.Members, [&](const FindingGroup &Each) {
               return inOneKernel(Each, Guess) && touch(*Each.Shown, *Guess.Shown);
             });
    };
    for (size_t Index = 0; Index < Groups.size(); ++Index)
      if (!IsFolded[Index] && all_of(Groups[Index].Members, IsEcho)) {
        append_range(Defect.Echoes, Groups[Index].Members);
        IsFolded[Index] = true;
      }
  }
  for (size_t Index = Groups.size(); Index-- > 0;)
    if (IsFolded[Index])
      Groups.erase(Groups.begin() + ptrdiff_t(Index));
}

std::vector<CauseGroup> groupByCause(const Report &Run) {
  std::vector<CauseGroup> Groups;
  for (FindingGroup &Pair : groupFindings(Run))
    Groups.push_back({.Members = {std::move(Pair)}});
  join(
      Groups,
      [](const CauseGroup &A, const CauseGroup &B) {
        return any_of(A.Members,
                      [&](const FindingGroup &Each) { return haveOneCause(Each, B.Members[0]); });
      },
      [](const CauseGroup &Joined) { return kindOf(Joined.first()); });
  join(Groups, haveOneRepair, [](const CauseGroup &) { return Kind::Repair; });
  foldEchoes(Groups);

  for (CauseGroup &Group : Groups)
    stable_sort(Group.Members, [](const FindingGroup &A, const FindingGroup &B) {
      return A.Shown->where() < B.Shown->where();
    });
  auto Rank = [](const CauseGroup &Group) {
    bool IsShared = any_of(Group.Members, [](auto &Each) { return Each.Shown->InSharedMemory; });
    return std::pair(Group.first().Level, Group.first().Level == ir::Severity::Error && !IsShared);
  };
  stable_sort(Groups, [&](const CauseGroup &A, const CauseGroup &B) { return Rank(A) < Rank(B); });
  return Groups;
}

std::vector<const Repair *> repairsOf(const CauseGroup &Group) {
  std::vector<const Repair *> Repairs;
  for (const FindingGroup &Each : Group.Members) {
    if (Group.Is == Kind::LockStep && Each.Shown->Repairs.empty())
      return {};
    for (const Repair &Fix : Each.Shown->Repairs)
      if (none_of(Repairs, [&](const Repair *Old) { return Old->Edits == Fix.Edits; }))
        Repairs.push_back(&Fix);
  }
  return Repairs;
}

} // namespace gpurace::report
