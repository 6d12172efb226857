// Kernels at the edge of an array, of 32 bits, of what has been stored, or of a card's limits.
#include "fuzz/Shapes.h"

using namespace llvm;

namespace gpurace::fuzz {
namespace {

void haloTile(Draft &D) {
  Choices &Choose = D.Choose;
  D.let('H', 1 + Choose.below(3));
  D.let('N', Choose.rightOr({"$B + 2 * $H", "$B + 2 * $H + 1"}, {"$B + $H", "$B + 2 * $H - 1"}));
  D.let('G', Choose.rightOr({"t < $H", "$H > t", "t / $H == 0"}, {"t < $H - 1", "t == $H - 2"}));
  D.add("__shared__ int tile[$N];\ntile[t + $H] = in[t];\n"
        "if ($G) tile[t] = 0, tile[t + $B + $H] = 0;\n__syncthreads();");
  D.let('L', Choose.rightOr({"i = -$H; i <= $H", "i = -$H; i < $H + 1"},
                            {"i = -$H - 1; i <= $H", "i = -$H; i <= $H + 2"}));
  D.add("for ($L; i++) y += tile[t + $H + i];\ng[t] = y;");
}

void privateList(Draft &D) {
  Choices &Choose = D.Choose;
  D.let('N', 2 + Choose.below(7));
  D.let('T', Choose.word({"in[i] >= 0", "(i + t) % 5 != 4", "in[i] != 77"}));
  D.let('G',
        Choose.rightOr({"k < $N", "$N > k", "k + 1 <= $N"}, {"k <= $N", "k < $N + 3", "true"}));
  D.add("int list[$N];");
  D.add(Choose.word({"for (i = 0; i < 24; i++) if ($T && $G) list[k++] = i;",
                     "for (i = 0; i < 24 && $G; i++) if ($T) list[k++] = i;",
                     "for (i = 0; i < 24; i++) { if (!($G)) break; if ($T) list[k++] = i; }"}));
  D.add(Choose.rightOr({"if (k > 0) g[t] = list[k - 1];", "g[t] = k ? list[0] : 0;"},
                       {"g[t] = list[k];", "g[t] = list[k - 1 - $N];"}));
}

void statedExtent(Draft &D) {
  Choices &Choose = D.Choose;
  D.Kernel.SizesData = true;
  D.add("// gpurace: assume extent(data) == n\ni = b * $B + t;");
  switch (Choose.below(5)) {
  case 0:
    return D.add(
        Choose.rightOr({"if (i < n) data[i] = 1;", "if (i >= n) return;\ndata[n - 1 - i] = 1;"},
                       {"if (i <= n) data[i] = 1;", "if (i >= n) return;\ndata[n - i] = 1;"}));
  case 1:
    D.let('G', Choose.rightOr({"4 * i + 3 < n", "i < n / 4"}, {"4 * i < n", "i < (n + 3) / 4"}));
    return D.add(Choose.word({"if ($G) ((int4 *)data)[i] = make_int4(1, 2, 3, 4);",
                              "if ($G) memcpy(g + 4 * t, data + 4 * i, 16);"}));
  case 2:
    D.let('G', Choose.rightOr({"i > 0 && i + 1 < n", "i >= 1 && i < n - 1"},
                              {"i + 1 < n", "i > 0 && i < n"}));
    return D.add("if ($G) g[t] = data[i - 1] + data[i + 1];");
  case 3:
    D.let('G', Choose.rightOr({"j < n", "j + 1 <= n"}, {"j <= n", "j - t < n"}));
    return D.add("for (j = t; $G; j += $B) y += data[j];\ng[t] = y;");
  default:
    D.let('I', Choose.rightOr({"min(i, n - 1)", "i % n"}, {"min(i, n)", "i % (n + 1)"}));
    return D.add("if (n > 0) g[t] = data[$I];");
  }
}

void tableLookup(Draft &D) {
  Choices &Choose = D.Choose;
  D.let('V', Choose.word({"t", "in[t]", "(t * 3 + b)", "(t - 2)"}));
  D.let('I',
        Choose.rightOr({"$V & 7", "(unsigned)$V % 8", "max(0, min($V, 7))", "(unsigned)$V >> 29"},
                       {"$V & 15", "(unsigned)$V % 9", "max(0, min($V, 8))", "($V & 7) + 1"}));
  D.add("g[t] = table[$I];");
}

void setBlock(Draft &D, unsigned Threads) {
  D.Kernel.Block.Axes[0] = Threads;
  D.Kernel.Grid.Axes[0] = 2;
  D.let('B', Threads);
}

} // namespace

void arrayEdge(Draft &D) {
  setBlock(D, D.Choose.among({8, 24, 32, 64}));
  D.Choose.among({haloTile, privateList, statedExtent, statedExtent, tableLookup})(D);
}

void wideOffset(Draft &D) {
  Choices &Choose = D.Choose;
  Program &P = D.Kernel;
  setBlock(D, 8);
  const unsigned Shift = 16 + Choose.below(10);
  const bool IsSigned = Choose.oneIn(2), IsWidened = Choose.oneIn(2), Slips = Choose.slips();
  const unsigned Fitting = 1U << ((IsSigned ? 31 : 32) - Shift);
  P.Grid.Axes[0] = Fitting + (IsWidened || Slips ? 1 + Choose.below(3) : 0);
  P.FarBlocks = {{{}, {P.Grid.Axes[0] - 1, 0, 0}}};
  P.HostLaunches = Choose.oneIn(2);
  D.let('V', IsSigned ? "b" : "blockIdx.x");
  D.let('F', 1 << Shift);
  D.let('W', Choose.word({"size_t", "long long"}));
  D.let('I', IsWidened && !Slips ? Choose.word({"($W)$V * $F", "$V * ($W)$F"})
                                 : Choose.word({"$V * $F", "($W)($V * $F)"}));
  D.add(Choose.word({"probe[$I + t] = 1;", "char *row = probe + $I;\nrow[t] = 1;",
                     "$W first = $I;\nfor (i = t; i < 24; i += 8) probe[first + i] = 1;"}));
}

void partlyStored(Draft &D) {
  Choices &Choose = D.Choose;
  const unsigned Threads = Choose.among({8, 24, 32, 48, 64});
  setBlock(D, Threads);
  D.let('P', static_cast<int64_t>(PowerOf2Ceil(Threads + 1)));
  switch (Choose.below(4)) {
  case 0:
    D.let('G', Choose.rightOr({"t < i && t + i < $B"}, {"t < i", "t < i && t + i <= $B"}));
    return D.add("s[t] = in[t];\nfor (i = $P / 2; i > 0; i /= 2) {\n__syncthreads();\nif ($G) s[t] "
                 "+= s[t + i];\n}\nif (t == 0) g[0] = s[0];");
  case 1:
    D.let('L', Choose.rightOr({"i = t; i < $P; i += $B", "i = $P - 1 - t; i >= 0; i -= $B"},
                              {"i = t; i < $P - 1; i += $B", "i = t; i < $P; i += 2 * $B",
                               "i = t + 1; i < $P; i += $B"}));
    return D.add("for ($L) s[i] = 0;\n__syncthreads();\natomicAdd(&s[in[t] & ($P - 1)], "
                 "1);\n__syncthreads();\nfor (i = t; i < $P; i += $B) g[i] = s[i];");
  case 2:
    D.add("if (t < n) s[t] = in[t];\n__syncthreads();\nj = " +
          Choose.word({"$B - 1 - t", "(t + 1) % $B", "t / 2"}) + ";\ny = s[j];");
    return D.add(
        Choose.rightOr({"if (j < n) g[t] = y;", "g[t] = j < n ? y : 0;", "g[t] = 1;"},
                       {"if (j <= n) g[t] = y;", "if (y > 0) g[t] = 1;", "g[t] = in[y & 7];"}));
  default:
    D.let('S', Choose.rightOr({"s[t] = t;", "((short *)s)[2 * t] = 1, ((short *)s)[2 * t + 1] = 2;",
                               "if (in[t] > 0) s[t] = 1; else s[t] = 2;"},
                              {"((short *)s)[2 * t] = 1;", "if (in[t] > 0) s[t] = 1;", "s[t] += 1;",
                               "if (b == 0) s[t] = 1;"}));
    return D.add("$S\n__syncthreads();\ng[t] = s[$B - 1 - t];");
  }
}

void largeLaunch(Draft &D) {
  Choices &Choose = D.Choose;
  Program &P = D.Kernel;
  P.HostLaunches = true;
  P.CannotStart = Choose.slips();
  const unsigned Over = P.CannotStart ? 1 + Choose.below(2) : 0, Axis = Choose.below(3);
  const ir::Dim3 Block = {1024, 1024, 64}, Grid = {INT32_MAX, 65535, 65535};
  if (Choose.oneIn(3))
    P.Block.Axes = {32, 8, 4 + Over};
  else if (Choose.oneIn(2))
    P.Block.Axes[Axis] = Block[Axis] + Over;
  else
    P.Grid.Axes[Axis] = Grid[Axis] + Over;
  D.add("atomicAdd(counters, threadIdx.x + threadIdx.y + threadIdx.z + blockIdx.x + blockIdx.y + "
        "blockIdx.z);");
}

} // namespace gpurace::fuzz
