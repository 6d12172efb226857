#include "project/run/Picture.h"

#include "frontend/device/vocabulary/Names.h"
#include "frontend/device/vocabulary/Sites.h"
#include "report/Wording.h"
#include "runtime-check/Run.h"
#include "support/Budgets.h"

#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace gpurace {
namespace {

constexpr size_t Around = budget::PictureSteps;

struct Traced : runtime::Event {
  /// The syncs that its thread had passed.
  unsigned Interval = 0;
  bool isSync() const { return Does == ir::Action::ReachesBarrier; }
};

using Trace = std::vector<Traced>;
/// For each of the two threads, the index in its trace of the finding's event.
using Collision = std::array<size_t, 2>;

std::map<ir::ThreadId, Trace> record(const ir::Finding &F, const Function &Kernel,
                                     const ir::Settings &Rules) {
  std::map<ir::ThreadId, Trace> Traces;
  for (const ir::Site &Site : F.Sites)
    for (ir::ThreadId Near = Site.By;
         uint32_t Index : seq<uint32_t>(2 * budget::PictureThreads + 1)) {
      Near.Thread[0] = Site.By.Thread[0] + Index - budget::PictureThreads;
      if (Near.Thread[0] < F.Replay.BlockDim[0])
        Traces[Near];
    }
  auto Watch = [&](const runtime::Event &Seen) {
    auto Found = Traces.find(Seen.By);
    if (Found == Traces.end() || Found->second.size() == budget::PictureEvents)
      return;
    Trace &Own = Found->second;
    Own.push_back({Seen, Own.empty() ? 0 : Own.back().Interval + Own.back().isSync()});
  };
  runtime::run(Kernel, F.Replay, {.Rules = Rules.toShow(F.Kind), .Watch = Watch});
  return Traces;
}

/// The two accesses to one byte that have the fewest syncs between them.
std::optional<Collision> findRace(const ir::Finding &F, const Trace &First, const Trace &Second) {
  std::optional<Collision> Best;
  int Least = INT_MAX;
  for (auto [I, A] : enumerate(First))
    for (auto [J, B] : enumerate(A.Site == F.Sites[0].Id ? ArrayRef(Second) : ArrayRef<Traced>()))
      if (int Apart = std::abs(int(A.Interval - B.Interval));
          B.Site == F.Sites[1].Id && Apart < Least && A.Offset < B.Offset + B.Size &&
          B.Offset < A.Offset + A.Size && A.Object == B.Object) {
        Best = {I, J};
        Least = Apart;
      }
  return Best;
}

/// Where the first thread waits at the barrier, and the second's next sync is another or none.
std::optional<Collision> findDivergence(const ir::Finding &F, const Trace &First,
                                        const Trace &Second) {
  for (auto [I, A] : enumerate(First)) {
    auto B = partition_point(
        Second, [&](const Traced &E) { return E.Interval + E.isSync() <= A.Interval; });
    if (A.Site == F.Sites[0].Id && (B == Second.end() || B->Site != A.Site))
      return Collision{I, size_t(B - Second.begin())};
  }
  return std::nullopt;
}

/// For any other kind of finding: where each thread first comes to its site.
std::optional<Collision> findSites(const ir::Finding &F, const Trace &First, const Trace &Second) {
  const size_t I =
      find_if(First, [&](auto &E) { return E.Site == F.Sites.front().Id; }) - First.begin();
  const size_t J =
      find_if(Second, [&](auto &E) { return E.Site == F.Sites.back().Id; }) - Second.begin();
  return I < First.size() && J < Second.size() ? std::optional(Collision{I, J}) : std::nullopt;
}

} // namespace

report::Picture pictureOf(const ir::Finding &F, const Function &Kernel, const ir::Settings &Rules) {
  report::Finding Shown{F};
  std::map<ir::ThreadId, Trace> Traces = record(F, Kernel, Rules);
  std::array<const Trace *, 2> Own = {&Traces[F.Sites[0].By], &Traces[F.Sites.back().By]};
  auto *Find = Shown.isRace() ? findRace : Shown.isDivergence() ? findDivergence : findSites;
  std::optional<Collision> At = Find(F, *Own[0], *Own[1]);
  report::Picture Drawn;
  if (!At)
    return Drawn;

  vocabulary::Sites Sites(Kernel);
  auto CellOf = [&](const Traced &E) {
    return E.isSync() ? "" : vocabulary::nameCell(Kernel, E.Object, E.Offset, E.Size).Name;
  };
  for (auto [Side, Events, Middle, Steps] : enumerate(Own, *At, Drawn.Steps)) {
    if (Side == F.Sites.size())
      break;
    size_t End = std::min(Events->size(), Middle + 1 + (Shown.isDivergence() ? 0 : Around));
    for (size_t I = Middle - std::min(Middle, Around); I < End; ++I) {
      const Traced &E = (*Events)[I];
      Steps.push_back({ir::userLocation(Sites.stack(E.Site)), E.Does, CellOf(E), I == Middle});
    }
    if (Middle == Events->size())
      Steps.push_back({Shown.where(Side), F.Sites[Side].Does, "", true});
  }
  if (!Shown.isRace())
    return Drawn;

  const Traced &Centre = (*Own[0])[(*At)[0]];
  auto SiteOf = [&](const Traced &E) -> std::optional<unsigned> {
    for (unsigned Side : {0, 1})
      if (const Traced &Like = (*Own[Side])[(*At)[Side]];
          E.Site == Like.Site && E.Interval == Like.Interval && E.Object == Like.Object &&
          (Side == 1 || F.Sites[0].Id != F.Sites[1].Id || E.By != F.Sites[1].By))
        return Side;
    return std::nullopt;
  };
  std::map<int64_t, const Traced *> Cells;
  for (const Trace &Events : make_second_range(Traces))
    for (const Traced &E : Events)
      if (SiteOf(E))
        Cells.try_emplace(E.Offset, &E);
  std::vector<const Traced *> Columns;
  append_range(Columns, make_second_range(Cells));
  size_t Middle = std::distance(Cells.begin(), Cells.find(Centre.Offset));
  ArrayRef<const Traced *> Near = ArrayRef(Columns)
                                      .take_front(Middle + Around + 1)
                                      .drop_front(Middle - std::min(Middle, Around));
  for (const Traced *Column : Near)
    Drawn.Cells.push_back(CellOf(*Column));
  for (const auto &[Thread, Events] : Traces) {
    Shown.Sites[0].By = Thread;
    for (const Traced &E : Events)
      for (auto [Index, Column] : enumerate(Near))
        if (std::optional<unsigned> Side = SiteOf(E);
            Side && E.Offset <= Column->Offset && Column->Offset < E.Offset + E.Size)
          Drawn.Touches.push_back({unsigned(Drawn.Threads.size()), unsigned(Index), *Side});
    Drawn.Threads.push_back(report::threadText(Shown, 0));
  }
  return Drawn;
}

} // namespace gpurace
