#include "fuzz/PipelinePlan.h"

namespace gpurace::fuzz {
namespace {

using Plan = PipelinePlan;

void chooseTransfers(Plan &P, Choices &Choose) {
  using enum Plan::Source;
  using enum Plan::Reader;
  using enum Plan::Expect;
  using enum Plan::Issuer;
  P.From = Choose.among({Bulk, Bulk, Bulk, Bulk, Stores, Stores, CopyAsync, Multicast, StoreAsync});
  P.ReadBy = P.From == StoreAsync ? Loads : Choose.among({Loads, Loads, Wgmma, Wgmma, BulkStore});
  P.Copies = P.From == Bulk ? Choose.among({1, 2}) : 1;
  P.Expects = Choose.among({Before, Before, After, Separately, WithEachCopy});
  P.IssuedBy = Choose.among({FirstLane, FirstLane, ElectedOnce, ElectedEachRound});
  P.OneLaneArrives = P.From == Stores && Choose.oneIn(2);
  P.FencesReads = P.copiesInBulk() && P.ReadBy == Loads && Choose.oneIn(2);
  P.StoresResultInBulk = P.ReadBy != BulkStore && Choose.oneIn(4);
  P.WaitsOnlyForReads = !Choose.oneIn(3);
}

void chooseSizes(Plan &P, Choices &Choose) {
  P.Stages = Choose.among({1, 2, 2, 3, 4});
  if (P.ReadBy == Plan::Reader::Wgmma) {
    // A swizzled stage is large, and filling it word by word would slow the interpreter.
    P.IsSwizzled = P.copiesInBulk() && Choose.oneIn(2);
    P.Multiplies = P.IsSwizzled ? Choose.among({1, 2, 4}) : 1;
    P.Consumers = 128;
    // 64 rows of A and 8 of B.
    P.Words = 72 * (P.IsSwizzled ? 32 : 8);
  } else {
    P.Consumers = Choose.among({32, 64, 64, 128});
    P.Words = P.From == Plan::Source::StoreAsync ? 32 : Choose.among({32, 64, 128});
  }
  P.InFlight = P.ReadBy != Plan::Reader::Loads && P.Stages > 1 ? Choose.below(2) : 0;
  P.Rounds = Choose.word({"n", "n", "n", "n", "3", "4", "9"});
  P.Tiles = Choose.oneIn(3) ? Choose.word({"m", "m", "3"}) : "";
  P.Blocks = P.isClustered() ? 2 : Choose.among({1, 2});
  P.IsGridOpen = Choose.oneIn(4);
  P.ClusterRank = Choose.word({"b % 2", "clusterRank()"});
}

void chooseHandshake(Plan &P, Choices &Choose) {
  using enum Plan::Handshake;
  using enum Plan::Cursor;
  using enum Plan::FirstLap;
  using enum Plan::Release;
  using enum Plan::Wait;
  P.IsSpecialised = !Choose.oneIn(3);
  if (P.IsSpecialised && P.From == Plan::Source::Stores && Choose.oneIn(2))
    P.Sync = NamedBarriers;
  if (!P.IsSpecialised && !P.isClustered() && Choose.oneIn(2))
    P.Sync = BlockBarrier;
  P.ProducerCursor = Choose.among({Counter, Counter, IncrementFirst, CheckFirst});
  P.ConsumerCursor = Choose.oneIn(4) ? Choose.among({Counter, IncrementFirst}) : P.ProducerCursor;
  P.Start = P.Sync == NamedBarriers ? Choose.among({PreArrived, Skipped})
                                    : Choose.among({PreArrived, InvertedParity, Skipped});
  P.FreedBy = Choose.among({EachThread, EachWarp, OneThread});
  P.ArrivalCount = Choose.among({1, 1, 1, 2});
  P.Waits = Choose.among({InPtx, InSource, TryFirst});
  // No arrival at a named barrier is left without its wait.
  P.Drains = P.Sync == NamedBarriers || (P.IsSpecialised && Choose.oneIn(4));
}

} // namespace

PipelinePlan planPipeline(Choices &Choose) {
  Plan P;
  chooseTransfers(P, Choose);
  chooseSizes(P, Choose);
  chooseHandshake(P, Choose);
  return P;
}

} // namespace gpurace::fuzz
