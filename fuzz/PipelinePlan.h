// The design of one Hopper pipeline: a ring of stages in shared memory that a producer fills and
// consumers read. Every plan is correct. The faults come in as PipelineShapes.cpp writes it.
#pragma once

#include "fuzz/Choices.h"

namespace gpurace::fuzz {

struct PipelinePlan {
  /// What fills a stage. The last two cross a cluster of two blocks.
  enum class Source { Bulk, Stores, CopyAsync, Multicast, StoreAsync };
  /// What reads a stage.
  enum class Reader { Loads, Wgmma, BulkStore };
  /// What hands a stage over. With `BlockBarrier`, an mbarrier still says that it is full.
  enum class Handshake { Mbarriers, NamedBarriers, BlockBarrier };
  /// Where stage and parity come from: `k / S & 1`, `if (++stage == S)` or `if (stage == S - 1)`.
  enum class Cursor { Counter, IncrementFirst, CheckFirst };
  /// How the producer gets past the empty barriers on its first lap.
  enum class FirstLap { PreArrived, InvertedParity, Skipped };
  /// Who arrives to free a stage.
  enum class Release { EachThread, EachWarp, OneThread };
  /// When the bytes of bulk copies are expected.
  enum class Expect { Before, After, Separately, WithEachCopy };
  /// Who issues bulk copies: a fixed lane, or one that is elected before or within the loop.
  enum class Issuer { FirstLane, ElectedOnce, ElectedEachRound };
  enum class Wait { InPtx, InSource, TryFirst };

  Source From = Source::Bulk;
  Reader ReadBy = Reader::Loads;
  Handshake Sync = Handshake::Mbarriers;
  Cursor ProducerCursor = Cursor::Counter, ConsumerCursor = Cursor::Counter;
  FirstLap Start = FirstLap::PreArrived;
  Release FreedBy = Release::EachThread;
  Expect Expects = Expect::Before;
  Issuer IssuedBy = Issuer::FirstLane;
  Wait Waits = Wait::InPtx;

  int Stages = 1, Consumers = 32, Blocks = 1;
  /// The 32-bit words of a stage, and the bulk copies that fill it.
  int Words = 32, Copies = 1;
  /// The count of each arrival at an empty mbarrier.
  int ArrivalCount = 1;
  /// The groups of asynchronous reads that stay in flight, each of which holds on to its stage.
  int InFlight = 0;
  /// The multiplications along K in one stage.
  int Multiplies = 1;
  /// The rounds of a tile, and the tiles of a persistent kernel: a constant or a parameter.
  std::string Rounds, Tiles;
  std::string ClusterRank;

  /// The producer is a warp of its own. Otherwise it is the first warp of the consumers.
  bool IsSpecialised = false;
  /// The producer waits at the end until every stage is free.
  bool Drains = false;
  bool IsSwizzled = false, IsGridOpen = false;
  /// Of a producer that stores, one lane arrives for the warp.
  bool OneLaneArrives = false;
  /// A proxy fence follows plain reads, although only writes need one.
  bool FencesReads = false;
  /// The result leaves through shared memory and a bulk store.
  bool StoresResultInBulk = false;
  /// Bulk stores are awaited with `.read`.
  bool WaitsOnlyForReads = false;

  bool isClustered() const { return From == Source::Multicast || From == Source::StoreAsync; }
  bool copiesInBulk() const { return From == Source::Bulk || From == Source::Multicast; }
  bool isPersistent() const { return !Tiles.empty(); }
};

PipelinePlan planPipeline(Choices &Choose);

} // namespace gpurace::fuzz
