#include "verify/FindingKeys.h"

#include "frontend/device/vocabulary/Names.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallSet.h"

namespace gpurace {
using namespace ir;

static std::optional<Action> eventOf(Action Does) {
  return isAccess(Does) ? std::nullopt : std::optional(Does);
}

/// The line is part of a place because a comment silences one line of a statement.
unsigned FindingKeys::placeOf(SiteId At) {
  unsigned &Place = PlaceOf[At];
  if (Place != 0)
    return Place;
  std::vector<Location> Path = userPath(Ids.stack(At));
  Path.front().Column = User ? User->statementAt(Path.front()) : 0;
  return Place = Places.insert(Path);
}

unsigned FindingKeys::statementOf(SiteId At) {
  unsigned &Statement = StatementOf[At];
  if (Statement != 0)
    return Statement;
  std::vector<Location> Path = Places[placeOf(At)];
  if (User)
    Path.front().Line = 0;
  return Statement = Places.insert(Path);
}

void FindingKeys::indexAccesses() {
  if (BySite.empty())
    for (const Access &A : Lowered.Accesses)
      BySite[A.Site].push_back(&A);
}

void FindingKeys::indexStatements() {
  const auto CellOf = [&](const Access &A, bool Writes) {
    return std::tuple(statementOf(A.Site), A.At.In, A.At.Base, A.At.Offset, unsigned{Writes});
  };
  llvm::DenseMap<std::tuple<unsigned, const Object *, Expr, Expr, unsigned>, const Access *> ByCell;
  for (const Access &A : Lowered.Accesses)
    ByCell.try_emplace(CellOf(A, A.Writes), &A);
  for (const Access &A : Lowered.Accesses)
    if (const Access *Other = ByCell.lookup(CellOf(A, !A.Writes)))
      OtherHalf[&A] = Other;
    else if (!A.Writes)
      PlainReads.insert({statementOf(A.Site), A.At.In});
}

FindingKeys::Traits FindingKeys::traitsOf(const Access &A) {
  if (const auto Known = TraitsOf.find(&A); Known != TraitsOf.end())
    return Known->second;
  if (TraitsOf.empty())
    indexStatements();
  ObjectRef Buffer = A.At.In->Root;
  for (const Expr Offset : A.At.Path)
    Buffer.Path.push_back(Offset.isConst() ? static_cast<int64_t>(Offset.value()) : 0);
  const Access *Other = OtherHalf.lookup(&A);
  return TraitsOf[&A] = {
             Objects.insert(A.At.In->Untraced ? "" : vocabulary::nameObject(Kernel, Buffer)),
             placeOf(Other && !A.Writes ? Other->Site : A.Site), Other != nullptr,
             PlainReads.contains({statementOf(A.Site), A.At.In})};
}

bool FindingKeys::isOneUpdate(const Traits &X, const Traits &Y) {
  return (X.Updates || Y.Updates) && !X.ReadsAnother && !Y.ReadsAnother;
}

FindingKey FindingKeys::of(const Access &A, const Access &B) {
  const Traits X = traitsOf(A), Y = traitsOf(B);
  const bool OnlyWrites = A.Writes && B.Writes && !isOneUpdate(X, Y);
  // By name, so that the choice does not depend on which came first, and a traced object wins.
  const bool IsFirst = X.Object == Y.Object || Objects[X.Object] > Objects[Y.Object];
  return {std::minmax({X.Place, Y.Place}), IsFirst ? X.Object : Y.Object,
          OnlyWrites ? FindingKind::WriteWriteRace : FindingKind::ReadWriteRace};
}

FindingKey FindingKeys::ofBarrier(SiteId At, FindingKind Kind) {
  return {.Places = {placeOf(At), placeOf(At)}, .Kind = Kind};
}

FindingKey FindingKeys::of(const analysis::Candidate &Found) {
  const SiteId First = Found.Events[0].step().Site, Second = Found.Events.back().step().Site;
  if (hangs(Found.Kind))
    return ofBarrier(First, Found.Kind);
  if (!isRace(Found.Kind))
    return {std::minmax({placeOf(First), placeOf(Second)}),
            isAccess(Found.Does[0]) ? traitsOf(Found.Events[0].as<Access>()).Object : 0,
            Found.Kind};
  FindingKey Key = of(Found.Events[0].as<Access>(), Found.Events[1].as<Access>());
  Key.Event = eventOf(Found.Does[1]);
  return Key;
}

llvm::SmallVector<FindingKey, 2> FindingKeys::between(SiteId A, SiteId B) {
  indexAccesses();
  llvm::SmallVector<FindingKey, 2> Keys;
  for (const Access *X : BySite.lookup(A))
    for (const Access *Y : BySite.lookup(B))
      if ((X->Writes || Y->Writes) &&
          (X->At.In == Y->At.In || X->At.In->Untraced || Y->At.In->Untraced))
        Keys.push_back(of(*X, *Y));
  return Keys;
}

bool FindingKeys::hasOtherKeys(SiteId At) const {
  return Lowered.MapsToPeers ||
         llvm::any_of(Lowered.Syncs, [&](const Sync &S) { return S.Site == At; });
}

bool FindingKeys::matches(const FindingKey &Key, FindingKind Kind,
                          const std::array<Site, 2> &Sites) {
  if (!isRace(Key.Kind) || !isRace(Kind))
    return Key.Kind == Kind && Key.Places == std::pair<unsigned, unsigned>(std::minmax(
                                                 {placeOf(Sites[0].Id), placeOf(Sites[1].Id)}));
  if (Key.Event != eventOf(Sites[1].Does))
    return false;
  if (Key.Event)
    return placeOf(Sites[0].Id) == Key.Places.first;
  return llvm::is_contained(between(Sites[0].Id, Sites[1].Id), Key);
}

bool FindingKeys::hasBothKinds(const analysis::Candidate &Found) {
  if (!isRace(Found.Kind))
    return false;
  const Traits X = traitsOf(Found.Events[0].as<Access>()),
               Y = traitsOf(Found.Events[1].as<Access>());
  return isOneUpdate(X, Y);
}

unsigned FindingKeys::barriersBetween(const analysis::Candidate &Found) {
  const Step &A = Found.Events[0].step(), &B = Found.Events.back().step();
  if (!isRace(Found.Kind))
    return 0;
  auto [Begin, End] = std::minmax({A.Position, B.Position});
  for (const Loop *Around = A.In; Around; Around = Around->Parent)
    if (contains(*Around, B))
      std::tie(Begin, End) = std::pair(Around->Begin, Around->End);
  using Kind = Sync::Kind;
  llvm::SmallSet<unsigned, 8> Between;
  // All of a macro has one place, so its finding stands for any two of its accesses.
  llvm::SmallSet<SiteId, 8> InMacro;
  for (const Sync &S : Lowered.Syncs) {
    if (!llvm::is_contained({Kind::Block, Kind::Warp, Kind::Grid, Kind::ClusterWait, Kind::Named},
                            S.Is))
      continue;
    if (placeOf(S.Site) == placeOf(A.Site) && placeOf(S.Site) == placeOf(B.Site))
      InMacro.insert(S.Site);
    else if (A.Site != B.Site && Begin <= S.Position && S.Position < End)
      Between.insert(placeOf(S.Site));
  }
  return Between.size() + InMacro.size();
}

} // namespace gpurace
