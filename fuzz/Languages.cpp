#include "fuzz/Languages.h"

#include "fuzz/Choices.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace gpurace::fuzz {
namespace {

constexpr StringRef BothSpaces = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE";

/// A pattern, and what it becomes in OpenCL C. Each value keeps the type that it has in CUDA. `@`
/// stands for the flags of a sync.
constexpr std::pair<StringRef, StringRef> ToOpenCl[] = {
    {"__global__", "kernel"},
    {R"(\(int \*out, const int \*in, int \*counters, int \*data, char \*probe)",
     "(global int *out, global const int *in, global int *counters, global int *data, "
     "global char *probe"},
    {"__shared__", "local"},
    {R"(__align__\(16\))", "__attribute__((aligned(16)))"},
    {"long long", "long"},
    {"([0-9]u?)ll", R"(\1l)"},
    {R"((^|[^_a-z0-9])(int|unsigned|short|u?int(8|16)_t)\()", R"(\1(\2)()"},
    {R"(threadIdx\.([xyz]))", R"((uint)get_local_id(AXIS_\1))"},
    {R"(blockIdx\.([xyz]))", R"((uint)get_group_id(AXIS_\1))"},
    {R"(blockDim\.([xyz]))", R"((uint)get_local_size(AXIS_\1))"},
    {R"(gridDim\.([xyz]))", R"((uint)get_num_groups(AXIS_\1))"},
    {R"(__syncthreads\(\))", "barrier(@)"},
    {R"(__syncthreads_count\()", "count(@, "},
    {R"(__syncwarp\(\))", "sub_group_barrier(@)"},
    {R"(__threadfence\(\))",
     "atomic_work_item_fence(@, memory_order_seq_cst, memory_scope_device)"},
    {R"(__threadfence_block\(\))", "mem_fence(@)"},
    {R"(__shfl_sync\(~0u, )", "fromLane("},
    {R"(__any_sync\(~0u, )", "anyLane("},
    {R"(__all_sync\(~0u, )", "allLanes("},
    {"make_int4", "(int4)"},
    {"memset", "fillBytes"},
    {"atomic(Add|Sub|Max|Min|Or|And|Xor|Exch)_block", R"(inGroup\1)"},
    {"atomicExch(_system)?", "atomic_xchg"},
    {"atomicCAS", "atomic_cmpxchg"},
    {"atomicAdd(_system)?", "atomic_add"},
    {"atomicSub", "atomic_sub"},
    {"atomicMax(_system)?", "atomic_max"},
    {"atomicMin", "atomic_min"},
    {"atomicOr", "atomic_or"},
    {"atomicAnd", "atomic_and"},
    {"atomicXor", "atomic_xor"},
    {R"((^|[^_a-z])(min|max|abs)\()", R"(\1\2Of()"},
    {R"(__(ffs|clz|popc|mul24)\()", R"(\1Of()"},
};

/// HIP's counts of bits are unsigned.
constexpr StringRef HipHelpers = R"(#include <hip/hip_runtime.h>
#define __ffs(a) int(__ffs(a))
#define __popc(a) int(__popc(a))
#define __popcll(a) int(__popcll(a))
)";

constexpr StringRef OpenClHelpers = R"(typedef char int8_t; typedef uchar uint8_t;
typedef short int16_t; typedef ushort uint16_t;
enum { AXIS_x, AXIS_y, AXIS_z };
constant char table[8] = {3, -1, 0, 7, 2, 2, 100, 1};
#define both(f, a, b) f((__typeof__((a) + (b)))(a), (__typeof__((a) + (b)))(b))
#define minOf(a, b) both(min, a, b)
#define maxOf(a, b) both(max, a, b)
#define absOf(a) ((int)abs(a))
#define anyLane(vote) sub_group_any((vote) != 0)
#define allLanes(vote) sub_group_all((vote) != 0)
#define inGroup(f, p, v) \
  atomic_##f##_explicit((atomic_int *)(p), v, memory_order_relaxed, memory_scope_work_group)
#define inGroupAdd(p, v) inGroup(fetch_add, p, v)
#define inGroupMax(p, v) inGroup(fetch_max, p, v)
#define inGroupExch(p, v) inGroup(exchange, p, v)
int ffsOf(int a) { return a ? ctz(a) + 1 : 0; }
int clzOf(int a) { return clz(a); }
int popcOf(uint a) { return popcount(a); }
int mul24Of(int a, int b) { return (uint)(a << 8 >> 8) * (uint)(b << 8 >> 8); }
void fillBytes(void *to, char value, int bytes) { __builtin_memset(to, value, bytes); }
int count(cl_mem_fence_flags flags, int vote) {
  barrier(flags);
  return work_group_reduce_add(vote != 0 ? 1 : 0);
}
int fromLane(int value, int lane, int width) {
  sub_group_barrier(0);
  return sub_group_shuffle(value, (get_sub_group_local_id() & -width) + (lane & (width - 1)));
}
)";

std::string replaced(StringRef Pattern, StringRef With, std::string Text) {
  const Regex Wanted(Pattern);
  for (std::string Before; Before != Text;)
    Text = Wanted.sub(With, Before = Text);
  return Text;
}

std::string inOpenCl(StringRef Kernel) {
  std::string Text = Kernel.str();
  for (const auto &[Pattern, With] : ToOpenCl)
    Text = replaced(Pattern, With, std::move(Text));
  return Text;
}

} // namespace

bool isPortable(const Program &P) {
  if (P.HostLaunches || P.Cluster != ir::Dim3{1, 1, 1})
    return false;
  // What is left of CUDA's own names, of the helpers in PTX, and of C++.
  const Regex Foreign(
      "(^|[^_a-zA-Z])(__[a-z0-9_]*[a-z0-9][^_a-z0-9]|atomic[A-Z]|inGroup(Sub|Min|Or|And|Xor)|"
      "asm|auto|extern|struct|warpSize|"
      "(copyAsync|commit|waitGroups|bar[SA][a-z]*|initPhases|arrive|await|peer|multiply|"
      "(load|store)[A-Z][A-Za-z]*|address)[(<])|::|_(block|system)\\(|fromLane\\([^,]*,[^,]*;");
  return !Foreign.match(inOpenCl(render(P, "kernel0")));
}

bool keepsMeaning(const Program &P, Spelling As) {
  if (As != Spelling::OpenCl)
    return As != Spelling::OpenClInPart;
  // No `return` excuses a work-item from a barrier or a collective.
  const std::string Text = render(P, "kernel0");
  return !StringRef(Text).contains("return") && !Regex("__(shfl|any|all)_sync").match(Text);
}

std::string preamble(Spelling As, StringRef Kernels) {
  if (As >= Spelling::OpenCl)
    return OpenClHelpers.str();
  return (As == Spelling::Hip ? HipHelpers : "").str() + helpers(Kernels);
}

std::string translate(const Program &P, StringRef Kernel) {
  if (P.Written < Spelling::OpenCl)
    return Kernel.str();
  Choices Choose(P.Seed);
  std::string Text;
  for (const char Letter : inOpenCl(Kernel))
    if (Letter != '@')
      Text += Letter;
    else if (P.Written == Spelling::OpenCl || Choose.oneIn(3))
      Text += BothSpaces;
    else
      Text +=
          Choose.word({"CLK_LOCAL_MEM_FENCE", "CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE", "0"});
  return Text;
}

} // namespace gpurace::fuzz
