// The PTX instructions in which threads meet, and those that jump.
#include "frontend/device/normalise/Passes.h"
#include "frontend/device/normalise/ptx/InstructionBuilder.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gpurace::frontend::ptx {
namespace {

using vocabulary::Op;
using vocabulary::Reduction;

Value *meet(InstructionBuilder &S, Op Operation, ArrayRef<Value *> Operands) {
  auto *Call = cast<CallInst>(S.op(Operation, Operands));
  if (S.has("barrier") && !S.has("aligned"))
    vocabulary::markUnaligned(*Call);
  return Call;
}

template <Op Operation> void barrier(InstructionBuilder &S) {
  meet(S, Operation, {S.in(0, 32), S.size() == 2 ? S.in(1, 32) : S.getInt32(0)});
}

void reducingBarrier(InstructionBuilder &S) {
  Value *Predicate = S.in(S.size() - 1, 1);
  Value *Count = meet(S, Op::BarrierCount,
                      {S.in(1, 32), S.size() == 4 ? S.in(2, 32) : S.getInt32(0),
                       S.has("and") ? S.CreateNot(Predicate) : Predicate});
  S.out(S.has("popc") ? Count : S.has("and") ? S.CreateIsNull(Count) : S.CreateIsNotNull(Count));
}

/// The intrinsics and inline PTX spell one instruction with and without these words.
constexpr StringRef IdleWords[] = {"sync", "b32", "pred", "u32", "s32"};

Value *collective(InstructionBuilder &S, Op Operation, ArrayRef<Value *> Operands) {
  auto *Call = cast<CallInst>(S.op(Operation, Operands));
  SmallVector<StringRef> Words = S.Words;
  erase_if(Words, [](StringRef Word) { return is_contained(IdleWords, Word); });
  vocabulary::markInstruction(*Call, join(Words, "."));
  return Call;
}

/// The mask comes last. The forms from before Volta have none, and take the lanes that are active.
Value *maskOf(InstructionBuilder &S, unsigned Index) {
  return Index < S.size() ? S.in(Index, 32) : S.op(Op::ActiveMask);
}

void shuffle(InstructionBuilder &S) {
  Value *Lane = S.special(vocabulary::Register::Lane);
  Value *Given = S.CreateAnd(S.in(2, 32), 31), *Control = S.in(3, 32);
  Value *Segment = S.CreateAnd(S.CreateLShr(Control, 8), 31), *Within = S.CreateXor(Segment, 31);
  Value *First = S.CreateAnd(Lane, Segment);
  Value *Bound = S.CreateOr(First, S.CreateAnd(Control, Within));
  Value *Source = S.has("up")     ? S.CreateNSWSub(Lane, Given)
                  : S.has("down") ? S.CreateNSWAdd(Lane, Given)
                  : S.has("bfly") ? S.CreateXor(Lane, Given)
                                  : S.CreateOr(First, S.CreateAnd(Given, Within));
  Value *InRange = S.has("up") ? S.CreateICmpSGE(Source, Bound) : S.CreateICmpSLE(Source, Bound);
  S.out(collective(S, Op::Shuffle,
                   {maskOf(S, 4), S.in(1, 32), S.CreateSelect(InRange, Source, Lane)}),
        InRange);
}

void vote(InstructionBuilder &S) {
  Value *Mask = maskOf(S, 2), *Predicate = S.in(1, 1);
  Value *Lanes =
      collective(S, Op::Ballot, {Mask, S.has("all") ? S.CreateNot(Predicate) : Predicate});
  if (S.has("uni")) {
    Value *Others = collective(S, Op::Ballot, {Mask, S.CreateNot(Predicate)});
    Value *NoneFor = S.CreateIsNull(Lanes);
    return S.out(S.CreateOr(NoneFor, S.CreateIsNull(Others)));
  }
  S.out(S.has("all") ? S.CreateIsNull(Lanes) : S.has("any") ? S.CreateIsNotNull(Lanes) : Lanes);
}

void match(InstructionBuilder &S) {
  Value *Mask = S.in(2, 32);
  Value *Same = collective(S, Op::Match, {Mask, S.convert(S.in(1), S.getInt64Ty())});
  if (S.has("any"))
    return S.out(Same);
  // Lanes that have exited take no part.
  Value *AllSame = S.CreateICmpEQ(Same, collective(S, Op::Ballot, {Mask, S.getTrue()}));
  S.out(S.CreateSelect(AllSame, Same, S.getInt32(0)), AllSame);
}

/// Unsigned, then signed.
constexpr std::pair<StringRef, std::array<Reduction, 2>> Reductions[] = {
    {"add", {Reduction::Add, Reduction::Add}},
    {"min", {Reduction::UnsignedMin, Reduction::SignedMin}},
    {"max", {Reduction::UnsignedMax, Reduction::SignedMax}},
    {"and", {Reduction::And, Reduction::And}},
    {"or", {Reduction::Or, Reduction::Or}},
    {"xor", {Reduction::Xor, Reduction::Xor}},
};

void reduce(InstructionBuilder &S) {
  std::optional<std::array<Reduction, 2>> Row = S.choose(Reductions);
  if (!Row)
    return S.refuse();
  auto Which = static_cast<unsigned>((*Row)[S.type().isSigned()]);
  S.out(collective(S, Op::WarpReduce, {S.in(2, 32), S.getInt32(Which), S.in(1, 32)}));
}

void elect(InstructionBuilder &S) {
  Value *Leader = collective(S, Op::Elect, S.in(1, 32));
  S.out(Leader, S.CreateICmpEQ(Leader, S.special(vocabulary::Register::Lane)));
}

Value *orders(InstructionBuilder &S) { return S.getInt1(!S.has("relaxed")); }

Value *scoped(InstructionBuilder &S, Value *Use) {
  if (S.has("cluster"))
    vocabulary::markClusterScope(*cast<CallInst>(Use));
  return Use;
}

/// The third operand is a number of arrivals, or with `.expect_tx` of bytes.
template <bool Drops> void arrive(InstructionBuilder &S) {
  Value *Barrier = S.pointer(1), *Count = S.size() == 3 ? S.in(2, 32) : S.getInt32(1);
  if (S.has("expect_tx"))
    S.op(Op::MBarrierExpect, {Barrier, std::exchange(Count, S.getInt32(1))});
  S.out(scoped(S, S.op(Op::MBarrierArrive, {Barrier, Count, orders(S), S.getInt1(Drops)})));
}

void poll(InstructionBuilder &S) {
  S.out(scoped(S, emitPoll(S, {S.pointer(1), S.in(2, S.has("parity") ? 32 : 64), orders(S)})));
}

void jump(InstructionBuilder &S) {
  BasicBlock *To = S.Shared.Labels.lookup(S.operand(0).Text);
  if (!To)
    return S.Shared.refuse("a jump out of inline PTX");
  S.CreateBr(To);
  S.startBlock();
}

template <Op Operation> void end(InstructionBuilder &S) {
  S.op(Operation);
  S.CreateUnreachable();
  S.startBlock();
}

constexpr StringRef ArriveWords = "SHARED expect_tx noComplete release relaxed cta cluster b64";
constexpr StringRef PollWords = "SHARED parity acquire relaxed cta cluster b64";
constexpr StringRef CountWords = "popc and or aligned u32 pred";

constexpr Rule Rules[] = {
    {"bar.warp.sync", 1, 1, "", [](InstructionBuilder &S) { S.op(Op::WarpSync, S.in(0, 32)); }},
    {"bar.sync", 1, 2, "aligned", barrier<Op::Barrier>},
    {"bar.arrive", 2, 2, "aligned", barrier<Op::BarrierArrive>},
    {"bar.red", 3, 4, CountWords, reducingBarrier},
    {"barrier.cluster.arrive", 0, 0, "release relaxed aligned",
     [](InstructionBuilder &S) { S.op(Op::ClusterArrive, orders(S)); }},
    {"barrier.cluster.wait", 0, 0, "acquire aligned",
     [](InstructionBuilder &S) { S.op(Op::ClusterWait, S.getTrue()); }},
    {"gpurace.grid.sync", 0, 0, "", [](InstructionBuilder &S) { S.op(Op::GridSync); }},

    {"shfl", 4, 5, "sync up down bfly idx b32", shuffle},
    {"vote", 2, 3, "sync all any uni ballot pred b32", vote},
    {"match", 3, 3, "any all sync b32 b64", match},
    {"redux.sync", 3, 3, "add min max and or xor u32 s32 b32", reduce},
    {"elect.sync", 2, 2, "", elect},
    {"activemask", 1, 1, "b32", [](InstructionBuilder &S) { S.out(S.op(Op::ActiveMask)); }},

    {"mbarrier.init", 2, 2, "SHARED b64",
     [](InstructionBuilder &S) { S.op(Op::MBarrierInit, {S.pointer(0), S.in(1, 32)}); }},
    // Every other use must be over by then, as before a store.
    {"mbarrier.inval", 1, 1, "SHARED b64",
     [](InstructionBuilder &S) { S.CreateStore(S.getInt64(0), S.pointer(0)); }},
    {"mbarrier.arrive", 2, 3, ArriveWords, arrive<false>},
    {"mbarrier.arrive_drop", 2, 3, ArriveWords, arrive<true>},
    {"mbarrier.expect_tx", 2, 2, "SHARED relaxed cta cluster b64",
     [](InstructionBuilder &S) { S.op(Op::MBarrierExpect, {S.pointer(0), S.in(1, 32)}); }},
    {"mbarrier.test_wait", 3, 3, PollWords, poll},
    {"mbarrier.try_wait", 3, 4, PollWords, poll},
    {"mbarrier.pending_count", 2, 2, "b64",
     [](InstructionBuilder &S) { S.keep(vocabulary::ValueCall::Fresh); }},

    {"bra", 1, 1, "uni", jump},
    {"exit", 0, 0, "", end<Op::Return>},
    {"trap", 0, 0, "", end<Op::Trap>},
    // This orders one grid against another.
    {"griddepcontrol", 0, 0, "wait launch_dependents", nothing},
    {"setmaxnreg", 1, 1, "inc dec sync aligned u32",
     [](InstructionBuilder &S) { S.op(Op::WarpgroupSync); }},
    // These change only how fast a kernel runs, or what a tool sees of it.
    {"nanosleep", 1, 1, "u32", nothing},
    {"pmevent", 1, 1, "mask", nothing},
    {"brkpt", 0, 0, "", nothing},
};

} // namespace

ArrayRef<Rule> syncRules() { return Rules; }

} // namespace gpurace::frontend::ptx
