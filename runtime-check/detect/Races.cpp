#include "runtime-check/detect/Races.h"

#include "ir/Explanations.h"

using namespace llvm;

namespace gpurace::runtime {

using Mode = Access::Mode;

/// An access, at one of its words.
struct RaceDetector::Current {
  Timeline &By;
  const Access &Does;
  History &Past;
  int64_t Begin, End;
  int64_t Word = 0;
  uint32_t Bytes = 0;
  Record Mine{};
};

static uint32_t bytesOf(int64_t Word, int64_t Begin, int64_t End) {
  unsigned Low = std::max<int64_t>(Begin - Word, 0), High = std::min<int64_t>(End - Word, 4);
  return maskTrailingOnes<uint32_t>(8 * High) & ~maskTrailingOnes<uint32_t>(8 * Low);
}

static bool isPlainStore(const Access &A) {
  return A.Writes && (A.By == Mode::Plain || A.By == Mode::Volatile || A.By == Mode::Async);
}

static bool isNumbered(const Access &A) { return A.By == Mode::Pending || A.By == Mode::Setup; }

static bool crossesProxies(const Access &Earlier, const Access &Now) {
  return Now.AsyncProxy && Earlier.Writes && !Earlier.AsyncProxy;
}

uint64_t RaceDetector::check(Timeline &By, const Access &Does, Contents &Bytes, History &Past,
                             int64_t Offset, uint64_t Size) {
  constexpr unsigned NewGroupCost = 4, RecordsPerStep = 4;
  Current Now{By, Does, Past, Offset, static_cast<int64_t>(Offset + Size)};
  Now.Mine = Does.By == Mode::Async ? Record{By.copier(), By.CopiesIssued, 0}
                                    : Record{By.Self, By.Now, Does.Turn};
  // No clock reaches this time, so only its turn can order it.
  if (Does.By == Mode::Pending)
    Now.Mine = {By.copier(), UINT32_MAX, Does.Turn};
  uint64_t Work = 0;
  for (Now.Word = Offset & -int64_t{WordBytes}; Now.Word < Now.End; Now.Word += WordBytes) {
    Now.Bytes = bytesOf(Now.Word, Now.Begin, Now.End);
    if (isPlainStore(Does)) {
      Datum Value;
      Bytes.read(Now.Word, WordBytes, Value);
      Now.Mine.Value = Value.Bits & Now.Bytes;
    }
    uint32_t &Head = Past.head(Now.Word);
    Group *Own = nullptr;
    for (uint32_t Link = Head; Link;) {
      Group &Earlier = Past.Groups[Link - 1];
      Link = Earlier.Next;
      if (Earlier.Does.Site == Does.Site && Earlier.Does.Writes == Does.Writes &&
          Earlier.Bytes == Now.Bytes && (!isNumbered(Does) || Earlier.Does.Cell == Does.Cell))
        Own = &Earlier;
      if ((Does.Writes || Earlier.Does.Writes) && mayConflict(Now, Earlier))
        Work += search(Now, Earlier) / RecordsPerStep;
    }
    if (!Own) {
      Own = &Past.Groups.emplace_back(Group{Does, Head, Now.Bytes});
      Head = Past.Groups.size();
      Work += NewGroupCost;
    }
    remember(Now, *Own);
  }
  return Work;
}

bool RaceDetector::mayConflict(const Current &Now, const Group &Earlier) const {
  if (!(Now.Bytes & Earlier.Bytes))
    return false;
  if (Now.Does.By == Mode::NonCoherent || crossesProxies(Earlier.Does, Now.Does))
    return true;
  if (Now.Does.action() == ir::Action::Atomic && Earlier.Does.action() == ir::Action::Atomic &&
      (Now.Does.Reduces || Earlier.Does.Reduces) && Now.Does.AsyncProxy == Earlier.Does.AsyncProxy)
    return false;
  if (Earlier.Settled && Earlier.Settled == Now.By.Sees.Known)
    return false;
  if (Now.Does.By != Mode::Atomic || Earlier.Does.By != Mode::Atomic)
    return true;
  ir::Scope Reach = std::min(Now.Does.Reach, Earlier.Does.Reach);
  return Reach < ir::Scope::Device &&
         !(Earlier.OneBlock && Reach >= ir::Scope::Block &&
           Threads.covers(Reach, Now.By.Self, Earlier.Records.front().Who));
}

bool RaceDetector::lacksProxyFence(const Current &Now, const Group &Earlier,
                                   const Record &Old) const {
  if (!crossesProxies(Earlier.Does, Now.Does) ||
      (Rules.OnlyIntraGroup && Grid::blockOf(Now.By.Self) != Grid::blockOf(Old.Who)))
    return false;
  const bool ByTurn = Earlier.Does.By == Mode::Pending;
  return !Fences.separate(ByTurn ? Earlier.Does.Cell : Old.Who, ByTurn ? Old.Value : Old.Time,
                          Now.By, Now.Does.InShared);
}

/// Whether two accesses race whatever else orders them.
bool RaceDetector::escapesOrder(const Current &Now, const Group &Earlier, const Record &Old) const {
  Agent Self = Now.By.Self;
  if (Now.Does.By == Mode::NonCoherent)
    return !Rules.OnlyIntraGroup || Grid::blockOf(Self) == Grid::blockOf(Old.Who);
  // In `ldmatrix` a lane names a row that other lanes move, so only a warp sync orders its own use.
  return (Now.Does.By == Mode::Row || Earlier.Does.By == Mode::Row) && !Rules.WarpSync &&
         Grid::ownerOf(Old.Who) == Self && Now.By.WarpKnows.at(Old.Who) < Old.Time;
}

/// Whether two accesses that no sync orders are still no race.
bool RaceDetector::isExempt(const Current &Now, const Group &Earlier, const Record &Old) const {
  Agent Self = Now.By.Self;
  View &Sees = Now.By.Sees;
  if (Rules.OnlyIntraGroup && Grid::blockOf(Self) != Grid::blockOf(Old.Who))
    return true;
  if (Now.Does.By == Earlier.Does.By) {
    if (Now.Does.OfBlock && Now.Does.Cell == Earlier.Does.Cell && Now.Does.Turn == Old.Value)
      return true;
    if (Now.Does.By == Mode::Matrix &&
        Self / Rules.Machine.WarpSize == Old.Who / Rules.Machine.WarpSize)
      return true;
    if (Now.Does.By == Mode::Atomic &&
        Threads.covers(std::min(Now.Does.Reach, Earlier.Does.Reach), Self, Old.Who))
      return true;
  }
  if (Earlier.Does.Cell && Sees.Known.at(Earlier.Does.Cell) >= Old.Value)
    return true;
  // After the writer's `x = 1; __threadfence(); atomicInc(&count, n);`, a thread that has seen the
  // count needs no fence for a volatile or atomic read of `x`. That write is then in its past.
  bool GoesToMemory =
      Now.Does.By == Mode::Atomic || (Now.Does.By == Mode::Volatile && !Now.Does.Writes);
  if (GoesToMemory && Earlier.Does.Writes &&
      any_of(Sees.Observed, [&](const Clock &C) { return C.at(Old.Who) >= Old.Time; })) {
    Sees.Known.raise(Old.Who, Old.Time);
    return true;
  }
  return false;
}

unsigned RaceDetector::search(const Current &Now, Group &Earlier) {
  bool MayBeBenign = Rules.BenignTolerance && isPlainStore(Now.Does) && isPlainStore(Earlier.Does);
  // Other threads stop at their first race. One of the witness goes on, to find the other one.
  bool Thorough = Threads.isFavoured(Now.By.Self);
  bool AllKnown = true, SawBenign = false, SawError = false;
  unsigned Visited = 0;
  for (const Record &Old : reverse(Earlier.Records)) {
    ++Visited;
    bool IsOwn = Grid::ownerOf(Old.Who) == Now.By.Self;
    bool IsKnown = !IsOwn && Now.By.Sees.Known.at(Old.Who) >= Old.Time;
    AllKnown &= IsKnown;
    bool IsOrdered =
        IsKnown || (IsOwn && Now.By.follows(Old.Who, Old.Time)) || isExempt(Now, Earlier, Old);
    if (IsOrdered && !escapesOrder(Now, Earlier, Old) && !lacksProxyFence(Now, Earlier, Old))
      continue;
    bool SameValue = MayBeBenign && !((Old.Value ^ Now.Mine.Value) & Now.Bytes & Earlier.Bytes);
    if (!std::exchange(SameValue ? SawBenign : SawError, true) ||
        Threads.isFavoured(Grid::ownerOf(Old.Who)))
      report(Now, Earlier, Old, SameValue, IsOrdered);
    if (!Thorough && (!SameValue || Earlier.OneValue))
      break;
  }
  if (AllKnown && Visited > 2 && !SawError)
    Earlier.Settled = Now.By.Sees.Known;
  return Visited;
}

void RaceDetector::report(const Current &Now, const Group &Earlier, const Record &Old,
                          bool SameValue, bool DespiteOrder) {
  Party First{Now.Does.Site, Now.Does.action(), Now.Mine.Who};
  Party Second{Earlier.Does.Site, Earlier.Does.action(), Old.Who};
  if (!Earlier.Does.Writes)
    std::swap(First, Second);
  using Kind = ir::FindingKind;
  Kind Is = Now.Does.Writes && Earlier.Does.Writes ? Kind::WriteWriteRace : Kind::ReadWriteRace;
  if (SameValue)
    Is = Kind::SameValueWrite;
  else if ((Now.Does.SeedsCas || Earlier.Does.SeedsCas) && Second.Does == ir::Action::Atomic)
    Is = Kind::PlainReadSeedsCas;
  else
    Now.Past.HasRace = true;
  Observation *Race = Seen.add(Is, First, Second);
  if (!Race)
    return;
  auto SharedAt = [&](int64_t Word) {
    uint32_t Theirs = 0;
    for (uint32_t Link = Now.Past.head(Word); Link; Link = Now.Past.Groups[Link - 1].Next)
      if (const Group &G = Now.Past.Groups[Link - 1];
          G.Does.Site == Earlier.Does.Site && G.Does.Writes == Earlier.Does.Writes &&
          any_of(G.Records, [&](const Record &R) { return R.Who == Old.Who; }))
        Theirs |= G.Bytes;
    return Theirs & bytesOf(Word, Now.Begin, Now.End);
  };
  // Two stores can be equal in their first words, and differ in this one.
  int64_t Word = Now.Word;
  while (Word > Now.Begin && SharedAt(Word - WordBytes))
    Word -= WordBytes;
  const bool ByProxy = DespiteOrder && crossesProxies(Earlier.Does, Now.Does);
  Race->DespiteOrder = DespiteOrder && !ByProxy;
  Race->Note = ByProxy ? ir::explanation::ProxyFence : "";
  Race->Object = Now.Past.Object;
  Race->Offset = Word + countr_zero(SharedAt(Word)) / 8;
  for (; Word < Now.End && SharedAt(Word); Word += WordBytes)
    Race->Size += popcount(SharedAt(Word)) / 8;
}

void RaceDetector::remember(const Current &Now, Group &Own) {
  auto &Records = Own.Records;
  const Record &Mine = Now.Mine;
  bool HasValue = isPlainStore(Now.Does);
  if (Own.Settled)
    Own.Settled = {};
  if (!Records.empty()) {
    Record &Last = Records.back();
    // Turns end in order, so the latest stands for all.
    if (Now.Does.By == Mode::Pending) {
      Last = Mine.Value >= Last.Value ? Mine : Last;
      return;
    }
    if (Last.Who == Mine.Who && (!HasValue || Last.Value == Mine.Value)) {
      Last = Mine;
      return;
    }
    // Pruning only when the list is full keeps its cost constant for each access.
    if (Records.size() == Records.capacity()) {
      auto IsReplaced = [&](const Record &Old) { return Now.By.follows(Old.Who, Old.Time); };
      // After `a = 1; a = 2;`, another thread's `a = 2` is benign with the second store only. So
      // the last store of another value stays.
      std::optional<Record> Other;
      erase_if(Records, [&](const Record &Old) {
        if (!IsReplaced(Old))
          return false;
        if (HasValue && Old.Value != Mine.Value)
          Other = Old;
        return true;
      });
      if (Other)
        Records.push_back(*Other);
      Records.reserve(2 * Records.size());
    }
  }
  Own.OneBlock = Records.empty() ||
                 (Own.OneBlock && Grid::blockOf(Records.back().Who) == Grid::blockOf(Mine.Who));
  Own.OneValue = Records.empty() || (Own.OneValue && Records.back().Value == Mine.Value);
  Records.push_back(Mine);
}

} // namespace gpurace::runtime
