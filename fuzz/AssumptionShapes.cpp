// Kernels at the edge of what the assumptions on wrapping, subscripts and unread axes cover.
#include "fuzz/Shapes.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gpurace::fuzz {
namespace {

/// Sets `$W` to a product such as `($V << $K)`, and `$T` to a test of it that holds for `$V == $C`.
/// The product wraps, so the test holds again for `$V == $C + 2^(32 - Shift)`, unless `HasRoom`.
void testMultiple(Draft &D, unsigned Shift, unsigned First, bool HasRoom) {
  Choices &Choose = D.Choose;
  bool IsLong = HasRoom || Choose.oneIn(5);
  unsigned Zeros = IsLong && !HasRoom ? Shift + 32 : Shift;
  uint64_t Odd = HasRoom ? 1 : Choose.among({1, 1, 1, 3}), Factor = Odd << Zeros;
  uint64_t Wanted = First * Factor & maskTrailingOnes<uint64_t>(IsLong ? 64 : 32);
  StringRef Suffix = IsLong ? "ull" : "u";
  D.let('K', Zeros);
  D.let('F', Twine(Factor) + Suffix);
  D.let('E', Twine(Wanted) + Suffix);
  D.let('Q', Twine(Wanted >> Zeros));
  // A quotient of a small multiple, as in a flat index that is taken apart, is taken to fit.
  D.let('D', Factor > 8192 ? "/ 4" : ">> 2");
  D.let('U', IsLong ? "(unsigned long long)$V" : "$V");
  D.let('W', Odd == 1 && Choose.oneIn(2) ? "($U << $K)" : "($V * $F)");
  if (First == 0 && Choose.oneIn(3))
    return D.let('T',
                 Choose.word({"!$W", "$W < 1", "$W <= 3", "($W | 1) == 1", "__popcll($W) == 0"}));
  D.let('T',
        Choose.word({"$W == $E", "$W == $E", "$W + 3 == $E + 3", "$W - $E == 0", "($W ^ $E) == 0",
                     "$W >> $K == $Q", "$W $D == $E $D", "($W & ~1ull) == $E", "!($W != $E)"}));
  // A product that is tested may wrap even where it is also used as an offset.
  if (!IsLong && Choose.oneIn(4))
    D.let('T', "in[$W] != 99 && $T");
}

void wrapBlockIndex(Draft &D, unsigned First) {
  Choices &Choose = D.Choose;
  Program &P = D.Kernel;
  unsigned Axis = Choose.among({0, 0, 1, 2});
  // The threads along an axis are taken to fit an `int`, and so a smaller factor cannot wrap.
  unsigned Shift = Axis ? 17 + Choose.below(12) : Choose.among({7, 8, 12, 16, 16, 20, 24, 28});
  unsigned Period = 1U << (32 - Shift);
  P.FarBlocks.emplace();
  (*P.FarBlocks)[0][Axis] = First;
  (*P.FarBlocks)[1][Axis] = First + Period;
  P.BlockRank = std::string("blockIdx.") + "xyz"[Axis];
  D.let('V', P.BlockRank);
  D.let('P', Period);
  enum { ByGrid, ByGuard, ByType } Limited = Choose.among({ByGrid, ByGuard, ByType});
  bool Slips = Choose.slips();
  testMultiple(D, Shift, First, Limited == ByType && !Slips);
  P.Grid.Axes[Axis] = Limited != ByGrid ? 2 : Slips ? First + Period + 1 : Period;
  if (Limited != ByGrid) {
    P.HostLaunches = P.Grid.IsPassed[Axis] = Choose.oneIn(4);
    P.Grid.IsOpen = !P.HostLaunches;
  }
  if (Limited == ByGuard)
    D.add(Slips ? "if ($V > $P + $C) return;" : "if ($V >= $P) return;");
  D.add(Choose.word({"if ($T && t == 0) data[0] = b;", "if ($T) data[t] = b;",
                     "if (!($T)) return;\ndata[t] += b;", "bool leads = $T;\nif (leads) data[t]++;",
                     "int *to = $T ? data : out + 64ll * b;\nto[t] = b;",
                     "if ($T) data[t] = 1;\nif (b != $C && $T) y = data[t];"}));
}

/// The value is a size argument or a loop counter, and `$T` should never hold.
void wrapUniformValue(Draft &D, unsigned First) {
  Choices &Choose = D.Choose;
  bool Counts = Choose.oneIn(2);
  unsigned Shift = Counts ? 26 + Choose.below(4) : Choose.among({2, 8, 16, 16, 24, 28});
  unsigned Period = 1U << (32 - Shift);
  D.Kernel.LargeN = First + Period + Counts;
  D.let('V', Counts ? "w" : "unsigned(n)");
  D.let('P', Period);
  bool ByType = Choose.oneIn(2), Slips = Choose.slips();
  testMultiple(D, Shift, First, ByType && !Slips);
  D.add(Counts ? "for (w = $C + 1; w < n; w++) {" : "if (n > $C) {");
  if (!ByType)
    D.add(Slips ? "if ($V > $P + $C) return;" : "if ($V >= $P) return;");
  D.add(Choose.word({"if ($T) s[0] = t;", "s[$T ? t / 2 : t] = t;",
                     "s[t] = t;\nif (!($T)) __syncthreads();\nx = s[t ^ 1];\n__syncthreads();",
                     "if ($T && t == 1) __syncthreads();"}));
  D.add("}");
}

void ticketIntoBucket(Draft &D, bool IsShared) {
  Choices &Choose = D.Choose;
  D.let('R', IsShared ? Choose.word({"t % 2", "t / 16", "in[t] & 3"})
                      : Choose.word({"t % 2", "in[t] & 3", "in[t]", "in[64 * b + t]"}));
  D.let('A', IsShared ? "s" : "counters");
  if (IsShared)
    D.add("s[t] = 0;\n__syncthreads();");
  D.add("const int row = $R;");
  D.add(Choose.word({"const int slot = atomicAdd($A + row, 1);",
                     "const unsigned slot = atomicAdd((unsigned *)$A + row, 1);",
                     "const unsigned slot = atomicInc((unsigned *)$A + row, ~0u);"}));
  D.add(Choose.rightOr({"if (slot < $N) $B = t;", "if (slot >= $N) return;\n$B = t;",
                        "if (slot <= $N - 1) $B = t;", "if (slot + 1 <= $N) $B = t;"},
                       {"if (slot <= $N) $B = t;", "if (slot > $N) return;\n$B = t;",
                        "if (slot < 2 * $N) $B = t;", "if (slot < $N + 1) $B = t;"}));
}

void loadedIntoOwnRow(Draft &D, bool IsShared) {
  Choices &Choose = D.Choose;
  D.add(IsShared ? "const int row = t;" : "const int row = b * blockDim.x + t;");
  D.add("int slot = 0;\n$B = t;");
  D.add(Choose.word({"slot = in[t];", "slot = in[t];", "slot = in[in[t] & 63];",
                     "slot = in[t] + m;", "slot = int(in[t] * 0.5f);",
                     "for (i = 0; i < 20; i++) slot += in[t + i] & 1;"}));
  D.add(Choose.rightOr(
      {"if (slot >= 0 && slot < $N) $B = t;", "if (unsigned(slot) < $N) $B = t;",
       "if (slot < 0 || slot >= $N) return;\n$B = t;", "slot = max(0, min(slot, $N - 1));\n$B = t;",
       "slot = unsigned(slot) % $N;\n$B = t;"},
      {"if (slot >= 0 && slot <= $N) $B = t;", "if (unsigned(slot) <= $N) $B = t;",
       "if (slot < 0 || slot > $N) return;\n$B = t;", "slot = max(0, min(slot, $N));\n$B = t;",
       "slot = unsigned(slot) % ($N + 1);\n$B = t;",
       "slot -= 2;\nif (slot >= -1 && slot < $N && row > 0) $B = t;"}));
}

/// A number for each point of a block or a grid, and a test for its first point.
struct Numbering {
  std::string Rank = "0", Count = "1", IsFirst = "true";
};

/// Gives some axes a size above 1. A slip leaves one of them out, or takes another's size for it.
Numbering spread(Draft &D, Size &Of, const std::string &Index, const std::string &Extent) {
  Choices &Choose = D.Choose;
  bool IsBlock = &Of == &D.Kernel.Block;
  Of.IsOpen = !D.Kernel.HostLaunches && Choose.oneIn(3);
  bool PassesAll = D.Kernel.HostLaunches && Choose.oneIn(IsBlock ? 4 : 2);
  Numbering Made;
  for (unsigned Axis : Choose.among<ir::Dim3>({{2, 1, 0}, {2, 1, 0}, {0, 1, 2}, {1, 2, 0}})) {
    // No assumption makes `blockDim.x` 1.
    if (!PassesAll && !(IsBlock && Axis == 0) && Choose.oneIn(2))
      continue;
    Of.Axes[Axis] = Axis == 1 ? 3 : 2;
    Of.IsPassed[Axis] = PassesAll || (D.Kernel.HostLaunches && Choose.oneIn(2));
    std::string Own = Index + "." + "xyz"[Axis], Radix = Extent + "." + "xyz"[Axis];
    // A second slip would hide a wrong proof of the first.
    if (!Choose.HasSlipped && Choose.oneIn(3) && Choose.slips()) {
      if (!Choose.oneIn(3))
        continue;
      Choose.oneIn(2) ? Own = "0" : Radix = Extent + "." + "yzx"[Axis];
    } else if (Choose.oneIn(6)) {
      D.add("if (" + Own + " != 0) return;");
      continue;
    }
    if (Made.Count == "1")
      Made = {Own, Radix, Own + " == 0"};
    else
      Made = {formatv("({0} * {1} + {2})", Made.Rank, Radix, Own),
              formatv("{0} * {1}", Made.Count, Radix),
              formatv("{0} && {1} == 0", Made.IsFirst, Own)};
  }
  return Made;
}

} // namespace

void wrappedGuard(Draft &D) {
  unsigned First = D.Choose.among({0, 0, 1, 5});
  D.Kernel.Block.Axes[0] = D.Choose.among({2, 8, 32});
  D.let('C', First);
  (D.Choose.oneIn(2) ? wrapBlockIndex : wrapUniformValue)(D, First);
}

void guardedSubscript(Draft &D) {
  Choices &Choose = D.Choose;
  D.Kernel.Block.Axes[0] = Choose.among({32, 64});
  D.Kernel.Grid.Axes[0] = Choose.among({1, 2});
  D.let('N', Choose.among({2, 3, 4, 6, 8}));
  bool IsShared = Choose.oneIn(2), InStruct = Choose.oneIn(3);
  D.add(InStruct ? "struct Row { int items[$N]; };" : "typedef int Row[$N];");
  D.add(IsShared ? "__shared__ Row rows[65];" : "Row *rows = (Row *)data;");
  D.let('B', InStruct ? "rows[row].items[slot]" : "rows[row][slot]");
  (Choose.oneIn(2) ? ticketIntoBucket : loadedIntoOwnRow)(D, IsShared);
}

void launchAxes(Draft &D) {
  Choices &Choose = D.Choose;
  Program &P = D.Kernel;
  P.HostLaunches = !Choose.oneIn(3);
  Numbering Threads = spread(D, P.Block, "threadIdx", "blockDim");
  Numbering Blocks = spread(D, P.Grid, "blockIdx", "gridDim");
  D.let('T', Threads.Rank);
  D.let('N', Threads.Count);
  D.let('L', Threads.IsFirst);
  D.let('B', Blocks.Rank);
  D.let('F', Blocks.IsFirst);
  D.add(Choose.word({"out[$B * ($N) + $T] += 1;", "out[$B * 1024ll + $T] += 1;",
                     "if ($L) out[$B] += 1;", "if ($F) out[$T] += 1;",
                     "s[$T] += 1;\nif ($L && $F) out[0] += 1;"}));
}

} // namespace gpurace::fuzz
