// In the text, `$S` is the number of stages, `$W` the words of one, `$C` the number of consumers,
// `$R` the rounds of a tile, `$L` a producer's lane, and `$X` the scope of the waits.
#include "fuzz/PipelineText.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gpurace::fuzz {
namespace {

using Source = PipelinePlan::Source;
using Reader = PipelinePlan::Reader;
using Handshake = PipelinePlan::Handshake;
using Cursor = PipelinePlan::Cursor;
using FirstLap = PipelinePlan::FirstLap;
using Release = PipelinePlan::Release;
using Expect = PipelinePlan::Expect;
using Issuer = PipelinePlan::Issuer;

/// Where the producer or a consumer is in the ring. `Name` starts the names of its variables.
struct Position {
  std::string Name;
  Cursor Kind;
  /// A counter goes on after its loop, so the loop's own cannot stand for it.
  bool Outlives;
};

class Writer {
public:
  Writer(const PipelinePlan &P, Slips &Slip, Draft &D) : P(P), Slip(Slip), D(D) {}

  void kernel() {
    D.let('S', P.Stages);
    D.let('W', P.Words);
    D.let('C', P.Consumers);
    D.let('R', P.Rounds);
    D.let('L', P.IsSpecialised ? "(t - $C)" : "t");
    D.let('X', P.isClustered() && !Slip("the waits have block scope") ? "InCluster" : "");
    declare();
    initialise();
    if (P.IsSpecialised) {
      D.add("if (" + producerCondition() + ") {");
      producer();
      D.add("} else if (t < $C) {");
    }
    consumers();
    if (P.IsSpecialised)
      D.add("}");
    if (P.isClustered() && !Slip("no closing cluster barrier"))
      D.add("clusterArrive();\nclusterWait();");
  }

private:
  void declare() {
    D.add("__shared__ __align__(" + Twine(P.IsSwizzled ? 1024 : 128) + ") int ring[$S][$W];");
    if (P.Sync != Handshake::NamedBarriers)
      D.add("__shared__ unsigned long long full[$S], empty[$S];");
    if (P.isClustered())
      D.add("const int rank = " + P.ClusterRank + ";");
    if (P.ReadBy == Reader::Wgmma)
      D.add("float4 sum = {0, 0, 0, 0};");
    if (P.InFlight)
      D.add("int held = 0;");
    for (const Position &At : {Put, Get})
      if (At.Kind != Cursor::Counter)
        D.add("int " + At.Name + "Stage = 0, " + At.Name + "Phase = 0;");
      else if (At.Outlives)
        D.add("int " + At.Name + "Count = 0;");
    if (Put.Kind != Cursor::Counter && P.Start == FirstLap::Skipped)
      D.add("bool lapped = false;");
  }

  void initialise() {
    if (P.Sync == Handshake::NamedBarriers)
      return;
    int Full = P.copiesInBulk() && P.Expects == Expect::WithEachCopy ? P.Copies : 1;
    if (P.From == Source::CopyAsync || (P.From == Source::Stores && !P.OneLaneArrives))
      Full = 32;
    int Empty = P.FreedBy == Release::EachThread ? P.Consumers
                : P.FreedBy == Release::EachWarp ? P.Consumers / 32
                                                 : 1;
    Empty *= P.ArrivalCount * (P.From == Source::Multicast ? 2 : 1);
    auto Count = [&](int Right, StringRef High, StringRef Low) {
      return itostr(Slip(High) ? Right + 1 : Right > 1 && Slip(Low) ? Right / 2 : Right);
    };
    D.add("if (t == 0) {\nfor (l = 0; l < $S; l++) {");
    D.add("initPhases(full + l, " + Count(Full, "full counts high", "full counts low") + ");");
    if (P.Sync == Handshake::Mbarriers)
      D.add("initPhases(empty + l, " + Count(Empty, "empty counts high", "empty counts low") +
            ");");
    D.add(P.isClustered() ? "}\nfenceInit();\nfenceProxy();\n}" : "}\nfenceProxy();\n}");
    if (P.isClustered() && !Slip("the opening barrier spans one block"))
      D.add("clusterArrive();\nclusterWait();");
    else if (!Slip("no opening barrier"))
      D.add("__syncthreads();");
  }

  /// Declares `stage` and `parity`. `Round` counts within the tile.
  void locate(const Position &At, StringRef Round) {
    D.let('N', At.Name);
    D.let('K', At.Outlives ? "$NCount" : Round);
    if (At.Kind != Cursor::Counter)
      return D.add("const int stage = $NStage, parity = $NPhase;");
    bool ByRound = &At == &Get && P.Sync != Handshake::NamedBarriers && P.Stages > 1 &&
                   Slip("the parity follows the round");
    D.add("const int stage = $K % $S, parity = $K" + Twine(ByRound ? "" : " / $S") + " & 1;");
  }

  void advance(const Position &At) {
    D.let('N', At.Name);
    if (At.Kind == Cursor::Counter)
      return D.add(At.Outlives ? "$NCount++;" : "");
    bool IsGet = &At == &Get;
    D.let('E', P.Stages - (IsGet && P.Stages > 1 && Slip("the consumers wrap early")));
    D.add(At.Kind == Cursor::CheckFirst ? "if ($NStage == $E - 1) {" : "if (++$NStage == $E) {");
    D.add("$NStage = 0;");
    bool HasParity = IsGet ? P.Sync != Handshake::NamedBarriers : P.Sync == Handshake::Mbarriers;
    if (!HasParity || !Slip(IsGet ? "the consumers never flip" : "the producer never flips"))
      D.add("$NPhase ^= 1;");
    if (!IsGet && P.Start == FirstLap::Skipped)
      D.add("lapped = true;");
    D.add(At.Kind == Cursor::CheckFirst ? "} else {\n$NStage++;\n}" : "}");
  }

  std::string wait(const std::string &Barrier, const std::string &Parity) const {
    std::string Call = "$X(" + Barrier + ", " + Parity + ")";
    if (P.Waits == PipelinePlan::Wait::InSource)
      return "while (!tryParity" + Call + ") {}";
    return (P.Waits == PipelinePlan::Wait::TryFirst ? "if (!tryParity" + Call + ") " : "") +
           "waitParity" + Call + ";";
  }

  void openTile() {
    // The blocks of a cluster must agree on the number of tiles.
    if (P.isPersistent())
      D.add(P.isClustered() ? "for (i = 0; i < " + P.Tiles + "; i++) {"
                            : "for (i = b; i < " + P.Tiles + "; i += (int)gridDim.x) {");
  }
  void closeTile() { D.add(P.isPersistent() ? "}" : ""); }

  std::string producerCondition() const {
    std::string Warp = P.IsSpecialised ? "t >= $C" : "t < 32";
    if (!P.copiesInBulk() || P.IssuedBy == Issuer::ElectedEachRound)
      return Warp;
    if (P.IssuedBy == Issuer::ElectedOnce)
      return Warp + " && electOne()";
    return P.IsSpecialised ? "t == $C" : "t == 0";
  }

  void producer() {
    openTile();
    D.add(Slip("the producer goes one round more") ? "for (k = 0; k <= $R; k++) {"
                                                   : "for (k = 0; k < $R; k++) {");
    produce("k");
    D.add("}");
    closeTile();
    if (P.Drains) {
      D.add("for (k = 0; k < $S; k++) {");
      locate(Put, "k");
      acquire();
      advance(Put);
      D.add("}");
    }
    D.add(P.From == Source::CopyAsync ? "waitAllCopies();" : "");
  }

  void produce(StringRef Round) {
    locate(Put, Round);
    D.add("const int *from = in + (size_t)" + Round + " * $W;");
    D.let('T', P.Stages > 1 && Slip("the next stage is filled") ? "ring[(stage + 1) % $S]"
                                                                : "ring[stage]");
    bool Acquires = P.Sync != Handshake::BlockBarrier && !Slip("no wait for an empty stage");
    bool IsLate = Acquires && Slip("the wait for an empty stage comes after it is filled");
    if (Acquires && !IsLate)
      acquire();
    if (P.copiesInBulk())
      copyInBulk();
    else if (P.From == Source::StoreAsync)
      storeToPeer();
    else
      fillByLanes();
    if (IsLate)
      acquire();
    advance(Put);
  }

  void acquire() {
    if (P.Start == FirstLap::Skipped)
      D.add(Put.Kind != Cursor::Counter            ? "if (lapped) {"
            : Slip("one wait too many is skipped") ? "if ($K > $S) {"
                                                   : "if ($K >= $S) {");
    if (P.Sync == Handshake::NamedBarriers) {
      D.add("barSync(5 + stage, $C + 32);");
    } else {
      bool Inverts = (P.Start != FirstLap::PreArrived) != Slip("the producer has the wrong parity");
      D.add(wait(Slip("the producer waits on full") ? "full + stage" : "empty + stage",
                 Inverts ? "parity ^ 1" : "parity"));
    }
    D.add(P.Start == FirstLap::Skipped ? "}" : "");
  }

  std::string expectedBytes(int Words) {
    return itostr(4 * Words + (Slip("too many bytes are expected")  ? 16
                               : Slip("too few bytes are expected") ? -2 * Words
                                                                    : 0));
  }

  void copyInBulk() {
    // Without the sync, a lane that is not elected could miss a phase of the empty barrier.
    bool Elects = P.IssuedBy == Issuer::ElectedEachRound;
    D.add(!Elects ? "" : Slip("every lane copies") ? "{" : "__syncwarp();\nif (electOne()) {");
    D.let('B', expectedBytes(P.Words / (P.Expects == Expect::WithEachCopy ? P.Copies : 1)));
    D.let('A', "arriveExpecting(full + stage, $B);");
    D.add(P.Expects == Expect::Before       ? "$A"
          : P.Expects == Expect::Separately ? "expectBytes(full + stage, $B);"
                                            : "");
    for (int Copy = 0; Copy < P.Copies; ++Copy) {
      D.add(P.Expects == Expect::WithEachCopy ? "$A" : "");
      D.let('H', P.Words / (P.From == Source::Multicast ? 2 : P.Copies));
      // Each block of a cluster sends its half to both.
      D.let('O', P.From == Source::Multicast ? " + rank * $H" : Copy ? " + $H" : "");
      D.add((P.From == Source::Multicast ? "multicast" : "bulkLoad") +
            Twine("($T$O, from$O, 4 * $H, full + stage);"));
    }
    if (P.Expects == Expect::After)
      D.add("$A");
    if (P.Expects == Expect::Separately && !Slip("the producer does not signal"))
      D.add("arriveAt(full + stage, 1);");
    D.add(Elects ? "}" : "");
  }

  void storeToPeer() {
    D.add("if ($L == 0) arriveExpectingIn(rank ^ 1, full + stage, " + expectedBytes(P.Words) +
          ");");
    D.add("storeAsyncIn(rank ^ 1, $T + $L, from[$L], full + stage);");
  }

  void fillByLanes() {
    bool IsAsync = P.From == Source::CopyAsync;
    std::string Fill = "for (l = $L; l < $W; l += 32) ", Signal = "arriveAt(full + stage, 1);";
    Fill += IsAsync ? "copyAsync($T + l, from + l);" : "$T[l] = from[l];";
    if (!IsAsync && P.ReadBy != Reader::Loads && !Slip("no proxy fence after the stores"))
      Fill = Slip("the proxy fence comes before the stores") ? "fenceProxy();\n" + Fill
                                                             : Fill + "\nfenceProxy();";
    if (P.Sync == Handshake::NamedBarriers)
      Signal = Slip("a named barrier counts too few") ? "barArrive(1 + stage, $C);"
                                                      : "barArrive(1 + stage, $C + 32);";
    else if (IsAsync && !Slip("the signal does not wait for the copies"))
      Signal = "arriveAfterCopies(full + stage);";
    else if (P.OneLaneArrives)
      Signal = (Slip("one lane signals with no sync") ? "if ($L == 0) "
                                                      : "__syncwarp();\nif ($L == 0) ") +
               Signal;
    D.add(Slip("the producer does not signal")           ? Fill
          : Slip("the producer signals before it fills") ? Signal + "\n" + Fill
                                                         : Fill + "\n" + Signal);
  }

  void consumers() {
    if (P.Start == FirstLap::PreArrived && P.Sync != Handshake::BlockBarrier &&
        !Slip("the stages do not start empty")) {
      D.add("for (l = 0; l < $S; l++) {");
      signalEmpty("l");
      D.add("}");
    }
    openTile();
    if (P.isPersistent() && Slip("the consumers start each tile at the first stage"))
      D.add(Get.Kind == Cursor::Counter ? "getCount = 0;" : "getStage = getPhase = 0;");
    D.let('D', P.Stages - P.InFlight + (!P.IsSpecialised && Slip("the producer is too far ahead")));
    if (!P.IsSpecialised) {
      D.add("if (" + producerCondition() + ") {\nfor (k = 0; k < $D && k < $R; k++) {");
      produce("k");
      D.add("}\n}");
    }
    D.add(Slip("the consumers go one round more") ? "for (k = 0; k <= $R; k++) {"
                                                  : "for (k = 0; k < $R; k++) {");
    consume();
    if (!P.IsSpecialised) {
      D.add("if (k + $D < $R && " + producerCondition() + ") {");
      produce("(k + $D)");
      D.add("}");
    }
    D.add("}");
    if (P.InFlight && !Slip("the final reads are not awaited"))
      finishReads(0);
    if (P.InFlight && !((P.isPersistent() || P.Drains) && Slip("the final stage is kept")))
      release("held", "$R > 0");
    storeResult();
    closeTile();
    if (P.StoresResultInBulk && !Slip("the block exits under its bulk store"))
      D.add("if (t == 0) " + waitForStores(0));
    D.add(P.From == Source::CopyAsync && !P.IsSpecialised ? "waitAllCopies();" : "");
  }

  void consume() {
    locate(Get, "k");
    bool Waits = !Slip("no wait for a full stage");
    bool IsLate = Waits && Slip("the wait for a full stage comes after it is read");
    bool Frees = !Slip("the stages are never freed");
    bool FreesEarly =
        Frees && Slip(P.ReadBy == Reader::Loads ? "a stage is freed before it is read"
                                                : "a stage is freed before the wait for its reads");
    auto Free = [&] {
      if (P.InFlight && !Slip("the stage in flight is freed"))
        release("held", "k > 0");
      else
        release("stage");
    };
    if (Waits && !IsLate)
      awaitFull();
    if (FreesEarly && P.ReadBy == Reader::Loads)
      Free();
    read();
    if (IsLate)
      awaitFull();
    if (P.ReadBy != Reader::Loads) {
      if (FreesEarly)
        Free();
      if (!Slip("the reads are not awaited"))
        finishReads(P.InFlight + Slip("one group too many stays in flight"));
    }
    if (Frees && !FreesEarly)
      Free();
    D.add(P.InFlight ? "held = stage;" : "");
    advance(Get);
  }

  void awaitFull() {
    if (P.Sync == Handshake::NamedBarriers)
      return D.add(Slip("the consumers wait on empty") ? "barSync(5 + stage, $C + 32);"
                                                       : "barSync(1 + stage, $C + 32);");
    std::string Barrier = "full + stage";
    if (P.Sync == Handshake::Mbarriers && Slip("the consumers wait on empty"))
      Barrier = "empty + stage";
    else if (P.Stages > 1 && Slip("the consumers wait for the next stage"))
      Barrier = "full + (stage + 1) % $S";
    std::string Parity = Slip("the consumers have the wrong parity") ? "parity ^ 1" : "parity";
    D.add(Slip("the consumers try only once") ? "tryParity$X(" + Barrier + ", " + Parity + ");"
                                              : wait(Barrier, Parity));
    // The producer cannot fence copies that are still in flight.
    if (P.From == Source::CopyAsync && P.ReadBy != Reader::Loads &&
        !Slip("no proxy fence after the copies"))
      D.add("fenceProxy();");
  }

  void read() {
    D.let('T', P.Stages > 1 && Slip("the next stage is read") ? "ring[(stage + 1) % $S]"
                                                              : "ring[stage]");
    if (P.ReadBy == Reader::Loads)
      return D.add("w += $T[(t ^ 37) % $W];" + Twine(P.FencesReads ? "\nfenceProxy();" : ""));
    bool Commits = !Slip("the reads are not committed");
    if (P.ReadBy == Reader::BulkStore) {
      D.add("if (t == 0) {\nbulkStore(data + ((size_t)" + Twine(P.isPersistent() ? "j++" : "k") +
            " * gridDim.x + b) * $W, $T, 4 * $W);");
      return D.add(Commits ? "commitStores();\n}" : "}");
    }
    D.let('F', P.IsSwizzled ? "describeSwizzled" : "describe");
    D.let('B', P.Words / 9 * 8);
    D.add("__syncwarp();\nwgmmaFence(sum);");
    for (int Step = 0; Step < P.Multiplies; ++Step) {
      D.let('O', Step ? " + " + itostr(8 * Step) : "");
      D.add("wgmmaAsync(sum, $F($T$O), $F($T + $B$O));");
    }
    D.add(Commits ? "wgmmaCommit();" : "");
  }

  std::string waitForStores(int Left) const {
    return (P.WaitsOnlyForReads ? "waitStoresRead<" : "waitStores<") + itostr(Left) + ">();";
  }

  void finishReads(int Left) {
    D.add(P.ReadBy == Reader::Wgmma ? "__syncwarp();\nwgmmaWait<" + itostr(Left) + ">(sum);"
                                    : "if (t == 0) " + waitForStores(Left));
  }

  void release(StringRef Stage, StringRef Condition = "") {
    if (!Condition.empty())
      D.add("if (" + Condition + ") {");
    // The wait for a `wgmma` speaks for the whole warpgroup.
    if (P.Sync == Handshake::Mbarriers && P.FreedBy != Release::EachThread &&
        P.ReadBy != Reader::Wgmma && !Slip("one thread frees a stage with no sync"))
      D.add(P.FreedBy == Release::EachWarp ? "__syncwarp();" : "barSync(9, $C);");
    signalEmpty(Stage);
    D.add(Condition.empty() ? "" : "}");
  }

  void signalEmpty(StringRef Stage) {
    if (P.Sync == Handshake::BlockBarrier)
      return D.add("__syncthreads();");
    if (P.Sync == Handshake::NamedBarriers)
      return D.add("barArrive(5 + " + Stage + ", $C + 32);");
    D.let('I', P.FreedBy == Release::EachThread ? ""
               : P.FreedBy == Release::EachWarp ? "if (t % 32 == 0) "
                                                : "if (t == 0) ");
    D.let('A', "empty + " + Stage + ", " + Twine(P.ArrivalCount));
    if (!P.isClustered())
      return D.add("$IarriveAt($A);");
    if (P.From == Source::Multicast)
      D.add("$IarriveIn(rank, $A);");
    D.add(Slip("a stage is freed in the wrong block") ? "$IarriveIn(rank, $A);"
                                                      : "$IarriveIn(rank ^ 1, $A);");
  }

  void storeResult() {
    D.let('V', P.ReadBy == Reader::Wgmma ? "__float_as_int(sum.x)" : "w");
    if (!P.StoresResultInBulk)
      return D.add("g[t] = $V;");
    if (P.isPersistent() && !Slip("a result overwrites one that is being stored"))
      D.add("if (t == 0) " + waitForStores(0) + "\nbarSync(10, $C);");
    D.add("r[t] = $V;");
    D.add(Slip("no proxy fence after the result") ? "barSync(10, $C);"
          : Slip("one thread fences the result of all")
              ? "if (t == 0) fenceProxy();\nbarSync(10, $C);"
          : Slip("no barrier after the result") ? "fenceProxy();"
                                                : "fenceProxy();\nbarSync(10, $C);");
    D.let('O', !P.isPersistent() ? "b" : P.isClustered() ? "i * gridDim.x + b" : "i");
    D.add("if (t == 0) {\nbulkStore(data + ((size_t)$O) * $C, r, 4 * $C);");
    D.add(Slip("the result is not committed") ? "}" : "commitStores();\n}");
  }

  const PipelinePlan &P;
  Slips &Slip;
  Draft &D;
  const Position Put{"put", P.ProducerCursor, P.isPersistent() || P.Drains};
  const Position Get{"get", P.ConsumerCursor, P.isPersistent()};
};

} // namespace

void writePipeline(const PipelinePlan &Plan, Slips &Faults, Draft &D) {
  Writer(Plan, Faults, D).kernel();
}

} // namespace gpurace::fuzz
