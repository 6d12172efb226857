// The verdict on a trace, for traces that no card in CI could write.
#include "runtime-check/launch/Judge.h"

#include "runtime-check/detect/Races.h"

#include "llvm/Support/AtomicOrdering.h"
#include "gtest/gtest.h"

namespace gpurace::runtime {
namespace {

using trace::Event;
using trace::Kind;

constexpr uint64_t Global = 0x1000, Flag = Global + 64, Shared = trace::SharedBit;

Event event(unsigned Thread, Kind Does, ir::SiteId Site = 0, uint64_t Address = 0,
            uint64_t Value = 0) {
  return {{.Does = Does, .Site = Site}, Address, Value, 4, Thread};
}

Event atomic(unsigned Thread, Kind Does, llvm::AtomicOrdering Order) {
  Event E = event(Thread, Does, 9, Flag);
  E.Is.Mode = static_cast<uint8_t>(Access::Mode::Atomic);
  E.Is.Reach = static_cast<uint8_t>(ir::Scope::Device);
  E.Is.Order = static_cast<uint8_t>(Order);
  return E;
}

/// Threads 0 and 1 are one block, and 2 and 3 another.
std::string verdict(const std::vector<Event> &Trace, std::optional<Bundle::Defect> Sought = {},
                    bool IsWhole = true) {
  Bundle Launch{
      .Launch = {.BlockDim = {2, 1, 1}, .GridDim = {2, 1, 1}},
      .Objects = {{.AtLaunch = {128}}, {.Is = BundleObject::Kind::Shared, .AtLaunch = {16}}},
      .Sought = Sought};
  std::optional<Observation> Seen = judge(Launch, {Global, 0}, Trace, IsWhole).Sighting;
  return Seen ? ir::name(Seen->Kind).str() : "nothing";
}

TEST(Judge, BarrierOrdersOnlyItsBlock) {
  auto ReadBy = [](unsigned Reader, uint64_t Address) {
    std::vector Trace = {event(0, Kind::Write, 1, Address)};
    for (unsigned Thread = 0; Thread < 4; ++Thread)
      Trace.push_back(event(Thread, Kind::BlockBarrier, 2));
    Trace.push_back(event(Reader, Kind::Read, 3, Address));
    return verdict(Trace);
  };
  EXPECT_EQ(ReadBy(1, Global), "nothing");
  EXPECT_EQ(ReadBy(2, Global), "read-write-race");
  EXPECT_EQ(ReadBy(2, Shared), "nothing");
}

TEST(Judge, NamedBarrierOrdersOnlyOnePhase) {
  auto InPhases = [](uint64_t Writer, uint64_t Reader) {
    return verdict({event(0, Kind::Write, 1, Shared), event(0, Kind::NamedSync, 2, 1, Writer),
                    event(1, Kind::NamedSync, 2, 1, Reader), event(1, Kind::Read, 3, Shared)});
  };
  EXPECT_EQ(InPhases(1, 1), "nothing");
  EXPECT_EQ(InPhases(1, 2), "read-write-race");
  EXPECT_EQ(InPhases(0, 0), "nothing");
}

TEST(Judge, SeesOnlyTheDefectOfTheBundle) {
  std::vector Trace = {event(0, Kind::Write, 1, Shared), event(1, Kind::Write, 3, Shared)};
  EXPECT_EQ(verdict(Trace, {{ir::FindingKind::WriteWriteRace, {3, 1}}}), "write-write-race");
  EXPECT_EQ(verdict(Trace, {{ir::FindingKind::WriteWriteRace, {1, 1}}}), "nothing");
  Trace[1].Address += 4;
  EXPECT_EQ(verdict(Trace), "nothing");
}

TEST(Judge, AtomicAcquiresAReleaseThatWasLoggedAfterIt) {
  using enum llvm::AtomicOrdering;
  auto ReleasedBy = [](llvm::AtomicOrdering Order) {
    return verdict({atomic(2, Kind::Read, Acquire), event(0, Kind::Write, 1, Global),
                    atomic(0, Kind::Write, Order), event(2, Kind::Read, 3, Global)});
  };
  EXPECT_EQ(ReleasedBy(Release), "nothing");
  EXPECT_EQ(ReleasedBy(Monotonic), "read-write-race");
}

TEST(Judge, AtomicThatHasActedAcquiresNoLaterRelease) {
  using enum llvm::AtomicOrdering;
  EXPECT_EQ(verdict({atomic(2, Kind::Read, Acquire), event(2, Kind::Acted),
                     event(0, Kind::Write, 1, Global), atomic(0, Kind::Write, Release),
                     event(2, Kind::Read, 3, Global)}),
            "read-write-race");
  EXPECT_EQ(verdict({event(0, Kind::Write, 1, Global), atomic(0, Kind::Write, Release),
                     atomic(2, Kind::Read, Acquire), event(2, Kind::Acted),
                     event(2, Kind::Read, 3, Global)}),
            "nothing");
}

TEST(Judge, AtomicWhoseValueIsDroppedObservesNothing) {
  auto InBlock = [](unsigned Thread, ir::SiteId Site, bool IsBlind) {
    Event E = atomic(Thread, Kind::Update, llvm::AtomicOrdering::Monotonic);
    E.Is.Reach = static_cast<uint8_t>(ir::Scope::Block);
    E.Is.Site = Site;
    E.Is.IsBlind = IsBlind;
    return E;
  };
  auto LastBeing = [&](bool IsBlind) {
    return verdict({InBlock(0, 1, true), InBlock(2, 2, true), InBlock(2, 3, IsBlind)},
                   {{ir::FindingKind::WriteWriteRace, {1, 3}}});
  };
  EXPECT_EQ(LastBeing(true), "write-write-race");
  EXPECT_EQ(LastBeing(false), "nothing");
}

TEST(Judge, BarrierSplitsByCallByTripAndByExit) {
  Event Waits = event(0, Kind::BlockBarrier, 2);
  for (Event Other : {event(1, Kind::BlockBarrier, 3), event(1, Kind::BlockBarrier, 2, 0, 1),
                      event(1, Kind::Exit, 7), event(1, Kind::Stuck, 4)})
    EXPECT_EQ(verdict({Waits, Other}), "barrier-divergence");
  for (Event Other : {event(1, Kind::BlockBarrier, 2), event(1, Kind::Return, 7),
                      event(1, Kind::Late, 7), event(1, Kind::Stray, 7)})
    EXPECT_EQ(verdict({Waits, Other}), "nothing");
  EXPECT_EQ(verdict({Waits, event(1, Kind::Exit, 7)}, {}, false), "nothing");
}

TEST(Judge, IgnoresEventsOutsideTheLaunch) {
  EXPECT_EQ(verdict({event(0, Kind::Write, 1, Global), event(4, Kind::Write, 1, Global),
                     event(0, Kind::Write, 1, 8), event(1, Kind::Write, 1, 8)}),
            "nothing");
}

} // namespace
} // namespace gpurace::runtime
