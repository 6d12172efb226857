// Most intrinsics are one PTX instruction, so their meaning is written once, with the PTX.
#include "frontend/device/normalise/Intrinsics.h"

#include "llvm/Support/Regex.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

using vocabulary::ValueCall;

/// The name starts with `Prefix`, the regular expression `Rest` matches the rest of it, and `\1` in
/// `Ptx` stands for its first group. The first row that fits counts.
struct PtxRow {
  StringRef Prefix;
  StringRef Rest;
  StringRef Ptx;
};

constexpr PtxRow NvvmRows[] = {
    {"read.ptx.sreg.lanemask.", "(..)", R"(mov.u32 $0, %lanemask_\1;)"},
    {"read.ptx.sreg.cluster.", "(.*)", R"(mov.u32 $0, %cluster_\1;)"},
    {"read.ptx.sreg.warpsize", "", "mov.u32 $0, 32;"},
    {"read.ptx.sreg.globaltimer.lo", "", "mov.u32 $0, %globaltimer_lo;"},
    {"read.ptx.sreg.", "(clock64|globaltimer)", R"(mov.u64 $0, %\1;)"},
    {"read.ptx.sreg.", "(.*)", R"(mov.u32 $0, %\1;)"},
    {"is_explicit_cluster", "", "mov.pred $0, %is_explicit_cluster;"},

    {"barrier.cta.sync", "((.aligned)?).all", R"(barrier.sync\1 $0;)"},
    {"barrier.cta.", "((sync|arrive)(.aligned)?).count", R"(barrier.\1 $0, $1;)"},
    {"barrier.cta.red.", "([a-z]+).*all", R"(bar.red.\1 $0, $1, $2;)"},
    {"barrier.cta.red.", "([a-z]+).*count", R"(bar.red.\1 $0, $1, $2, $3;)"},
    {"barrier.cluster.", "(.*)", R"(barrier.cluster.\1;)"},
    {"bar.warp.sync", "", "bar.warp.sync $0;"},
    {"membar.", "(.*)", R"(membar.\1;)"},
    {"fence.proxy.async.shared_", "(.*)", R"(fence.proxy.async.shared::\1;)"},
    {"fence.", "(.*)", R"(fence.\1;)"},

    {"shfl.sync.", "([a-z]+).[if]32", R"(shfl.sync.\1.b32 $0, $2, $3, $4, $1;)"},
    {"shfl.sync.", "([a-z]+).[if]32p", R"(shfl.sync.\1.b32 $0|$1, $3, $4, $5, $2;)"},
    {"shfl.", "([a-z]+).[if]32", R"(shfl.\1.b32 $0, $1, $2, $3;)"},
    {"vote.", "([a-z]+).sync", R"(vote.sync.\1 $0, $2, $1;)"},
    {"vote.", "([a-z]+)", R"(vote.\1 $0, $1;)"},
    {"match.any.sync.i", "(..)", R"(match.any.sync.b\1 $0, $2, $1;)"},
    {"match.all.sync.i", "(..)p", R"(match.all.sync.b\1 $0|$1, $3, $2;)"},
    {"redux.sync.u", "(min|max)", R"(redux.sync.\1.u32 $0, $1, $2;)"},
    {"redux.sync.", "(add|min|max|and|or|xor)", R"(redux.sync.\1.s32 $0, $1, $2;)"},
    {"elect.sync", "", "elect.sync $0|$1, $2;"},
    {"activemask", "", "activemask.b32 $0;"},

    {"isspacep.shared.cluster", "", "isspacep.shared::cluster $0, $1;"},
    {"isspacep.", "(.*)", R"(isspacep.\1 $0, $1;)"},
    {"mapa", "", "mapa.u64 $0, $1, $2;"},
    {"mapa.shared.cluster", "", "mapa.shared::cluster.u64 $0, $1, $2;"},
    {"getctarank", ".*", "getctarank.u64 $0, $1;"},
    {"ldu.global.", "[if].[if](8|16|32|64).p.", R"(ldu.b\1 $0, [$1];)"},

    {"cp.async.c", "[ag].shared.global.([0-9]+)", R"(cp.async.ca.shared.global [$0], [$1], \1;)"},
    {"cp.async.c", "[ag].shared.global.([0-9]+).s",
     R"(cp.async.ca.shared.global [$0], [$1], \1, $2;)"},
    {"cp.async.commit.group", "", "cp.async.commit_group;"},
    {"cp.async.wait.group", "", "cp.async.wait_group $0;"},
    {"cp.async.wait.all", "", "cp.async.wait_all;"},
    {"cp.async.mbarrier.arrive", "(.*)", R"(cp.async.mbarrier.arrive\1.b64 [$0];)"},
    {"mbarrier.init", "(.shared)?", "mbarrier.init.b64 [$0], $1;"},
    {"mbarrier.inval", "(.shared)?", "mbarrier.inval.b64 [$0];"},
    {"mbarrier.arrive", "(.shared)?", "mbarrier.arrive.b64 $0, [$1];"},
    {"mbarrier.arrive.noComplete", "(.shared)?", "mbarrier.arrive.b64 $0, [$1], $2;"},
    {"mbarrier.arrive.drop", "(.shared)?", "mbarrier.arrive_drop.b64 $0, [$1];"},
    {"mbarrier.arrive.drop.noComplete", "(.shared)?", "mbarrier.arrive_drop.b64 $0, [$1], $2;"},
    {"mbarrier.test.wait", "(.shared)?", "mbarrier.test_wait.b64 $0, [$1], $2;"},

    {"prmt", "", "prmt.b32 $0, $1, $2, $3;"},
    {"mul24.i", "", "mul24.lo.s32 $0, $1, $2;"},
    {"mul24.ui", "", "mul24.lo.u32 $0, $1, $2;"},
    {"mulhi.i", "", "mul.hi.s32 $0, $1, $2;"},
    {"mulhi.ui", "", "mul.hi.u32 $0, $1, $2;"},
    {"griddepcontrol.", ".*", ""},
    {"nanosleep", "", ""},
    {"prefetch", ".*", ""},
    {"exit", "", "exit;"},
};

constexpr PtxRow LibdeviceRows[] = {
    {"min", "", "min.s32 $0, $1, $2;"},
    {"max", "", "max.s32 $0, $1, $2;"},
    {"um", "(in|ax)", R"(m\1.u32 $0, $1, $2;)"},
    {"llm", "(in|ax)", R"(m\1.s64 $0, $1, $2;)"},
    {"ullm", "(in|ax)", R"(m\1.u64 $0, $1, $2;)"},
    {"abs", "", "abs.s32 $0, $1;"},
    {"llabs", "", "abs.s64 $0, $1;"},
    {"mul24", "", "mul24.lo.s32 $0, $1, $2;"},
    {"umul24", "", "mul24.lo.u32 $0, $1, $2;"},
    {"mulhi", "", "mul.hi.s32 $0, $1, $2;"},
    {"umulhi", "", "mul.hi.u32 $0, $1, $2;"},
    {"mul64hi", "", "mul.hi.s64 $0, $1, $2;"},
    {"umul64hi", "", "mul.hi.u64 $0, $1, $2;"},
    {"sad", "", "sad.s32 $0, $1, $2, $3;"},
    {"usad", "", "sad.u32 $0, $1, $2, $3;"},
    {"popc", "", "popc.b32 $0, $1;"},
    {"popcll", "", "popc.b64 $0, $1;"},
    {"clz", "", "clz.b32 $0, $1;"},
    {"clzll", "", "clz.b64 $0, $1;"},
    {"brev", "", "brev.b32 $0, $1;"},
    {"brevll", "", "brev.b64 $0, $1;"},
    {"ffs", "", "gpurace.ffs.b32 $0, $1;"},
    {"ffsll", "", "gpurace.ffs.b64 $0, $1;"},
    {"hadd", "", "gpurace.average.s32 $0, $1, $2, 0;"},
    {"rhadd", "", "gpurace.average.s32 $0, $1, $2, 1;"},
    {"uhadd", "", "gpurace.average.u32 $0, $1, $2, 0;"},
    {"urhadd", "", "gpurace.average.u32 $0, $1, $2, 1;"},
    {"byte_perm", "", "and.b32 $0, $3, 0x7777; prmt.b32 $0, $1, $2, $0;"},
    {"float_as_", "u?int", "mov.b32 $0, $1;"},
    {"int_as_float", "", "mov.b32 $0, $1;"},
    {"uint_as_float", "", "mov.b32 $0, $1;"},
    {"double_as_longlong", "", "mov.b64 $0, $1;"},
    {"longlong_as_double", "", "mov.b64 $0, $1;"},
    {"double2loint", "", "mov.b64 {$0, _}, $1;"},
    {"double2hiint", "", "mov.b64 {_, $0}, $1;"},
    {"hiloint2double", "", "mov.b64 $0, {$2, $1};"},
};

constexpr PtxRow OtherRows[] = {
    {"__assertfail", "", "trap;"},
    {"__assert_fail", "", "trap;"},
    {"__cxa_pure_virtual", "", "trap;"},
    // nvcc compiles a function of both sides as if it never threw, nor ended the program.
    {"__cxa_allocate_exception", "", "trap;"},
    {"std::", "(__throw_.*|__glibcxx_assert_fail|terminate)", "trap;"},
    {"llvm.", "(ubsan)?trap", "trap;"},
    {"llvm.debugtrap", "", "brkpt;"},
    // A block group's `sync` is documented as `__syncthreads`, though it ends in `barrier.sync`.
    {"cooperative_groups::__v1::details::cta::sync", "", "bar.sync 0;"},
    // The library builds this from atomics on a workspace that only the driver knows.
    {"cooperative_groups::__v1::grid_group::sync", "", "gpurace.grid.sync;"},
    // The last lane to leave invalidates the mbarriers, relying on its warp having run together.
    // Dropping that hides no race: a later use of that memory races with their other uses too.
    {"cuda::__", "[0-9]+::pipeline<.*>::~pipeline.*", ""},
    // Calls on one handle must not race, so each is a store to what the handle stands for.
    {"cudaGraphSetConditional", "", "sust.b.1d.b32.trap [$0, {0}], {$1};"},
    // The library's own is recursive, and so cannot be inlined.
    {"cooperative_groups::__v1::details::log2", "", "bfind.u32 $0, $1;"},
};

/// Clang's `__iAtomicAdd` and its kin, in which `atomicAdd` ends. Their bodies claim a stronger
/// memory order than CUDA gives, and lose the sign of a scoped minimum.
constexpr std::pair<StringRef, StringRef> AtomicTypes[] = {
    {"__i", "s32"},   {"__u", "u32"},  {"__ill", "s64"}, {"__ll", "s64"},
    {"__ull", "u64"}, {"__us", "u16"}, {"__f", "f32"},   {"__d", "f64"},
};
constexpr std::pair<StringRef, StringRef> AtomicScopes[] = {
    {"", "gpu"}, {"block", "cta"}, {"system", "sys"}};

/// Bodiless functions by the start of their names.
constexpr std::pair<StringRef, ValueCall> ValueFunctions[] = {
    {"vprintf", ValueCall::Fresh},
    {"llvm.nvvm.mma.", ValueCall::Fresh},
    {"llvm.nvvm.wmma.", ValueCall::Fresh},
    {"llvm.nvvm.tex.", ValueCall::Pure},
    {"llvm.nvvm.tld4.", ValueCall::Pure},
    {"llvm.nvvm.txq.", ValueCall::Pure},
    {"llvm.nvvm.suq.", ValueCall::Pure},
    {"__nv_nan", ValueCall::Pure},
    // Those that frontend/clang/opencl leaves open.
    {"opaque.", ValueCall::Pure},
    {"tex.", ValueCall::Pure},
    {"fresh.", ValueCall::Fresh},
};

std::optional<std::string> lookUp(ArrayRef<PtxRow> Rows, StringRef Name) {
  for (const PtxRow &Row : Rows) {
    StringRef Rest = Name;
    if (!Rest.consume_front(Row.Prefix))
      continue;
    if (Regex Pattern(("^" + Row.Rest + "$").str()); Pattern.match(Rest))
      return Pattern.sub(Row.Ptx, Rest);
  }
  return std::nullopt;
}

std::optional<std::string> atomicPtx(StringRef Name) {
  auto [TypeName, Rest] = Name.split("Atomic");
  auto [Operation, ScopeName] = Rest.split('_');
  const auto *Type = find_if(AtomicTypes, [&](auto &Row) { return Row.first == TypeName; });
  const auto *Scope = find_if(AtomicScopes, [&](auto &Row) { return Row.first == ScopeName; });
  if (Operation.empty() || Type == std::end(AtomicTypes) || Scope == std::end(AtomicScopes))
    return std::nullopt;
  return ("atom." + Scope->second + "." + Operation.lower() + "." + Type->second + " $0, [$1], $2" +
          (Operation == "CAS" ? ", $3;" : ";"))
      .str();
}

} // namespace

std::optional<std::string> ptxFor(StringRef Name) {
  if (Name.consume_front("llvm.nvvm."))
    return lookUp(NvvmRows, Name);
  if (Name.consume_front("__nv_"))
    return lookUp(LibdeviceRows, Name);
  if (std::optional<std::string> Ptx = atomicPtx(Name))
    return Ptx;
  return lookUp(OtherRows, Name);
}

std::optional<ValueCall> listedValueCall(const Function &Callee, bool TakesPointer) {
  for (auto [Prefix, Kind] : ValueFunctions)
    if (Callee.getName().starts_with(Prefix))
      return Kind;
  if (Callee.getReturnType()->isVoidTy())
    return std::nullopt;
  // LLVM's own table says which intrinsics are pure; libdevice is arithmetic throughout.
  if (Callee.isIntrinsic() ? Callee.doesNotAccessMemory() && !Callee.isConvergent()
                           : Callee.getName().starts_with("__nv_") && !TakesPointer)
    return ValueCall::Pure;
  return std::nullopt;
}

} // namespace gpurace::frontend
