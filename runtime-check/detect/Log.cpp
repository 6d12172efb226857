#include "runtime-check/detect/Log.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::runtime {

using Kind = ir::FindingKind;

/// An access to a block that is not running has its own site twice. `Other` keeps it apart from
/// a race of that site with itself.
static auto keyOf(Kind Is, ir::SiteId A, ir::SiteId B, ir::Action Other = ir::Action::Read) {
  if (ir::info(Is).Check == "race" && B < A)
    std::swap(A, B);
  return std::tuple(static_cast<unsigned>(Is), A, B,
                    Other >= ir::Action::StartsBlock ? static_cast<unsigned>(Other) : 0);
}

Observation *Log::add(Kind Is, const Party &First, const Party &Second) {
  if (Options.StopAt) {
    auto [A, B] = *Options.StopAt;
    if (Is == Kind::BarrierDivergence || Is == Kind::Deadlock)
      SawTarget |= First.Site == A;
    else if (!ir::info(Is).ByDefault)
      SawTarget |= Threads.isFavoured(First.Who) && (Is == Kind::IndexOverflow || First.Site == A);

    else if (Is == Kind::ReadWriteRace || Is == Kind::WriteWriteRace)
      SawTarget |= keyOf(Is, A, B) == keyOf(Is, First.Site, Second.Site);
  }
  unsigned Favoured =
      Threads.isFavoured(Grid::ownerOf(First.Who)) + Threads.isFavoured(Grid::ownerOf(Second.Who));
  auto [At, IsNew] =
      Index.try_emplace(keyOf(Is, First.Site, Second.Site, Second.Does), Entries.size());
  if (IsNew)
    Entries.emplace_back();
  else if (Favoured <= Entries[At->second].Favoured)
    return nullptr;
  auto SiteOf = [&](const Party &P) { return ir::Site{P.Site, {}, P.Does, Threads.idOf(P.Who)}; };
  Entries[At->second] = {{Is, {SiteOf(First), SiteOf(Second)}}, Favoured};
  return &Entries[At->second].Seen;
}

std::vector<Observation> Log::observations() const {
  std::vector<Entry> Sorted = Entries;
  llvm::stable_sort(Sorted, [](const Entry &A, const Entry &B) { return A.Favoured > B.Favoured; });
  std::vector<Observation> All;
  for (const auto &[Seen, Favoured] : Sorted)
    if (Seen.Kind != Kind::SameValueWrite ||
        !Index.contains(keyOf(Kind::WriteWriteRace, Seen.Sites[0].Id, Seen.Sites[1].Id)))
      All.push_back(Seen);
  return All;
}

} // namespace gpurace::runtime
