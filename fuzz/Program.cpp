#include "fuzz/Program.h"

#include "fuzz/PipelineHelpers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gpurace::fuzz {
namespace {

/// A definition may use those before it.
constexpr Definition Variables[] = {
    {"s", "__shared__ __align__(16) int first[1024]; int *s = first;"},
    {"r", "__shared__ __align__(16) int second[1024]; int *r = second;"},
    {"grid", "__shared__ int grid[16][16];"},
    {"phases", "__shared__ unsigned long long phases;"},
    {"last", "__shared__ int last;"},
    {"g", "int *g = out + b * 1024;"},
    {"at", "char *at = probe + 64;"},
    {"swap", "int *swap;"},
    {"own", "int own[4] = {3, t, n, 0};"},
    {"u", "int u = 1;"},
    {"v", "int v = m;"},
    {"x", "int x = t;"},
    {"y", "int y = 2;"},
    {"w", "unsigned w = 5;"},
    {"c", "uint8_t c = 250;"},
    {"q", "long long q = -1;"},
    {"i", "int i = 0;"},
    {"j", "int j = 0;"},
    {"k", "int k = 0;"},
    {"l", "int l = 0;"},
};

constexpr Definition Helpers[] = {
    {"table", "__device__ const signed char table[8] = {3, -1, 0, 7, 2, 2, 100, 1};"},
    {"address", "__device__ unsigned address(void *p) { return __cvta_generic_to_shared(p); }"},
    {"copyAsync", R"(__device__ void copyAsync(int *to, const int *from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(address(to)), "l"(from));
})"},
    {"commit", R"(__device__ void commit() { asm volatile("cp.async.commit_group;"); })"},
    {"waitGroups", R"(template <int N> __device__ void waitGroups() {
  asm volatile("cp.async.wait_group %0;" ::"n"(N));
})"},
    {"barSync", R"(__device__ void barSync(int id, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads));
})"},
    {"barArrive", R"(__device__ void barArrive(int id, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(threads));
})"},
    {"initPhases", R"(__device__ void initPhases(void *p, int threads) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address(p)), "r"(threads));
})"},
    {"arrive", R"(__device__ long long arrive(void *p) {
  long long token;
  asm volatile("mbarrier.arrive.shared.b64 %0, [%1];" : "=l"(token) : "r"(address(p)));
  return token;
})"},
    {"await", R"(__device__ void await(void *p, long long token) {
  asm volatile("{ .reg .pred p; L: mbarrier.test_wait.shared.b64 p, [%0], %1; @!p bra L; }"
               ::"r"(address(p)), "l"(token));
})"},
    {"storeRelease", R"(__device__ void storeRelease(int *p, int value) {
  asm volatile("st.release.gpu.s32 [%0], %1;" ::"l"(p), "r"(value));
})"},
    {"loadAcquire", R"(__device__ int loadAcquire(int *p) {
  int value;
  asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(value) : "l"(p));
  return value;
})"},
    {"loadNonCoherent", R"(__device__ int loadNonCoherent(const int *p) {
  int value;
  asm volatile("ld.global.nc.s32 %0, [%1];" : "=r"(value) : "l"(p));
  return value;
})"},
    {"loadRows", R"(__device__ int loadRows(int *row) {
  int4 v;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w) : "r"(address(row)));
  return v.x;
})"},
    {"storeRows", R"(__device__ void storeRows(int *row, int value) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %1, %1, %1};"
               ::"r"(address(row)), "r"(value));
})"},
    {"multiply", R"(__device__ int multiply(int value) {
  int2 v;
  asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%2}, {%2, %2};"
               : "=r"(v.x), "=r"(v.y) : "r"(value));
  return v.x;
})"},
    {"peer", R"(__device__ int *peer(int *p, int rank) {
  return (int *)__cluster_map_shared_rank(p, rank);
})"},
    {"clusterArrive",
     R"(__device__ void clusterArrive() { asm volatile("barrier.cluster.arrive;"); })"},
    {"clusterArriveRelaxed", R"(__device__ void clusterArriveRelaxed() {
  asm volatile("barrier.cluster.arrive.relaxed;");
})"},
    {"clusterWait", R"(__device__ void clusterWait() { asm volatile("barrier.cluster.wait;"); })"},
    {"cooperative_groups", "#include <cooperative_groups.h>"},
};

constexpr StringRef Parameters =
    "int *out, const int *in, int *counters, int *data, char *probe, int n, int m, long long p";

bool mentions(StringRef Text, StringRef Name) {
  auto IsInWord = [&](size_t At) {
    return At < Text.size() && (isAlnum(Text[At]) || Text[At] == '.');
  };
  for (size_t At = Text.find(Name); At != StringRef::npos; At = Text.find(Name, At + 1))
    if (!IsInWord(At - 1) && !IsInWord(At + Name.size()))
      return true;
  return false;
}

std::string needed(ArrayRef<Definition> Definitions, StringRef User) {
  std::string Text;
  for (const Definition &D : reverse(Definitions))
    if (mentions(User, D.Name) || mentions(Text, D.Name))
      Text.insert(0, D.Text.str() + "\n");
  return Text;
}

std::string print(const Node &N) {
  std::string Text;
  const Node *Child = N.Children.data();
  for (char Letter : N.Format)
    Text += Letter == '#' ? print(*Child++) : std::string(1, Letter);
  if (N.Is == Node::Kind::Block)
    for (const Node &Statement : N.Children)
      Text += print(Statement) + "\n";
  return Text;
}

/// Calls `Keep` while `N` holds each of its smaller forms.
void cut(Node &N, function_ref<void()> Keep) {
  Node Whole = N;
  auto Try = [&](Node Smaller) {
    N = std::move(Smaller);
    Keep();
  };
  if (Whole.Is == Node::Kind::Value && Whole.Format != "0")
    Try(number(0));
  for (auto [Index, Child] : enumerate(Whole.Children)) {
    if (Whole.Is == Node::Kind::Value && Child.Is == Node::Kind::Value)
      Try(Child);
    if (Whole.Is != Node::Kind::Block)
      continue;
    Node Without = Whole;
    Without.Children.erase(Without.Children.begin() + Index);
    Try(Without);
    for (const Node &Inner : Child.Children) {
      std::string Text = Inner.Is == Node::Kind::Block ? print(Inner) : "";
      if (Text.empty() || mentions(Text, "break") || mentions(Text, "continue"))
        continue;
      Node Unwrapped = Without;
      Unwrapped.Children.insert(Unwrapped.Children.begin() + Index, Inner.Children.begin(),
                                Inner.Children.end());
      Try(Unwrapped);
    }
  }
  N = std::move(Whole);
  for (Node &Child : N.Children)
    cut(Child, Keep);
}

std::string launch(const Program &P, StringRef Name) {
  std::string Passed;
  auto Spell = [&](const Size &Of, StringRef Prefix) {
    SmallVector<std::string> Axes;
    for (auto [Letter, Extent, IsPassed] : zip(StringRef("XYZ"), Of.Axes, Of.IsPassed)) {
      Axes.push_back(IsPassed ? Prefix.str() + Letter : utostr(Extent));
      if (IsPassed)
        Passed += ", int " + Axes.back();
    }
    while (Axes.size() > 1 && Axes.back() == "1")
      Axes.pop_back();
    return Axes.size() == 1 ? Axes.front() : "dim3(" + join(Axes, ", ") + ")";
  };
  std::string Grid = Spell(P.Grid, "blocks"), Block = Spell(P.Block, "threads");
  return ("void launch_" + Name + "(" + Parameters + Passed + ") {\n  " + P.HostCode +
          (P.HostCode.empty() ? "" : "\n  ") + Name + "<<<" + Grid + ", " + Block +
          ">>>(out, in, counters, data, probe, n, m, p);\n}\n")
      .str();
}

} // namespace

Node value(std::string Format, std::vector<Node> Children) {
  return {Node::Kind::Value, std::move(Format), std::move(Children)};
}

Node number(int64_t Value) { return value(itostr(Value)); }

Node text(std::string Format, std::vector<Node> Children) {
  return {Node::Kind::Text, std::move(Format), std::move(Children)};
}

Node block(std::vector<Node> Statements) { return {.Children = std::move(Statements)}; }

std::string helpers(StringRef Kernels) {
  std::string OfPipelines = needed(PipelineHelpers, Kernels);
  return needed(Helpers, Kernels.str() + OfPipelines) + OfPipelines;
}

std::string render(const Program &P, StringRef Name, std::optional<int64_t> Cell) {
  std::string Body = print(P.Body);
  Body.insert(0, needed(Variables, Body) + (Cell ? "p = " + itostr(*Cell) + ";\n" : ""));
  Body.insert(0, needed({{"t", "const int t = " + P.ThreadRank + ";"},
                         {"b", "const int b = " + P.BlockRank + ";"}},
                        Body));
  std::string Text = "__global__ void ";
  if (P.Cluster != ir::Dim3{1, 1, 1})
    Text += formatv("__cluster_dims__({0}) ", iterator_range(P.Cluster));
  Text += (Name + "(" + Parameters + ") {\n").str();
  size_t Depth = 1;
  for (StringRef Line : split(Body, '\n')) {
    Depth -= Line.starts_with("}");
    if (!Line.empty())
      Text += std::string(2 * Depth, ' ') + Line.str() + "\n";
    Depth += Line.ends_with("{");
  }
  return Text + "}\n" + (P.HostLaunches ? launch(P, Name) : "");
}

std::vector<Program> smallerThan(const Program &P) {
  std::vector<std::pair<size_t, Program>> Sized;
  Program Work = P;
  Work.IsRaceFree = false;
  cut(Work.Body, [&] { Sized.emplace_back(print(Work.Body).size(), Work); });
  stable_sort(Sized, less_first());
  auto Smaller = make_second_range(Sized);
  return {std::move_iterator(Smaller.begin()), std::move_iterator(Smaller.end())};
}

} // namespace gpurace::fuzz
