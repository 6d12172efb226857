// Kernels on who a sync orders, and on who must take part in it.
#include "fuzz/Shapes.h"

using namespace llvm;

namespace gpurace::fuzz {
namespace {

void chooseSizes(Draft &D, std::initializer_list<unsigned> Threads,
                 std::initializer_list<unsigned> Blocks) {
  D.Kernel.Block.Axes[0] = D.Choose.among(Threads);
  D.Kernel.Grid.Axes[0] = D.Choose.among(Blocks);
  D.Kernel.Grid.IsOpen = D.Choose.oneIn(4);
  D.let('N', D.Kernel.Block.Axes[0]);
}

std::string splitsAWarp(Choices &Choose) {
  return Choose.word({"t < 16", "t % 32 < 20", "t & 1", "t != 37 && t != 5", "t < 7 * n",
                      "in[t] & 1", "b * $N + t < 9 * n", "t % 32 == 0"});
}

std::string keepsWarpsWhole(Choices &Choose) {
  return Choose.word({"t < 32", "t / 32 == b", "n > 2", "t / 32 < n", "in[t / 32] & 1",
                      "__any_sync(~0u, in[t] & 1)", "in[b] & 1"});
}

/// Two collectives of different kinds, under the mask `$M`.
std::pair<std::string, std::string> collectives(Choices &Choose) {
  std::vector<std::string> Kinds = {
      Choose.word({"x = __shfl_sync($M, x, t % 32);", "x += __shfl_xor_sync($M, x, 1);",
                   "x += __shfl_down_sync($M, x, 4);", "x += __shfl_up_sync($M, x, 1, 8);"}),
      Choose.word({"x = __ballot_sync($M, x & 2);", "x = __any_sync($M, x & 2);",
                   "x = __all_sync($M, x & 2);"}),
      "x = __match_any_sync($M, x / 4);", "x = __reduce_max_sync($M, x);"};
  int One = Choose.among({0, 0, 1, 2, 3});
  return {Kinds[One], Kinds[(One + 1 + Choose.below(3)) % Kinds.size()]};
}

} // namespace

void sharedSyncObject(Draft &D) {
  Choices &Choose = D.Choose;
  chooseSizes(D, {8, 32, 64}, {2, 3});
  D.let('A', Choose.rightOr({"g", "s"}, {"data", "data", "(data + b / 2 * 1024)"}));
  D.let('F', Choose.word({"__threadfence();", "__threadfence();", "__threadfence_block();"}));
  D.let('O', Choose.word({"&last", "r + 3"}));
  D.add("if (t == 0) *($O) = 0;\n__syncthreads();");
  D.let('W', "$A[0] += 64 * b + t;");
  D.add(Choose.word({
      "if (t < 3) {\nwhile (atomicCAS($O, 0, 1) != 0) {}\n$F\n$W\n$F\natomicExch($O, 0);\n}",
      "if (t % 32 == 1) {\nwhile (atomicExch($O, 1)) {}\n$F\n$W\n$F\natomicExch($O, 0);\n}",
      "if (t < 3) {\nwhile (atomicAdd($O, 0) != t) {}\n$F\n$W\n$F\natomicAdd($O, 1);\n}",
      "if (t == 0) {\nif (b == 0) $W\n$F\natomicExch($O, 1);\n}\n"
      "if (t == 1) {\nwhile (atomicAdd($O, 0) == 0) {}\n$F\ny = $A[0];\n}",
      "$A[atomicAdd($O, 1)] = 64 * b + t;",
      "if (b == 0) $A[t] = t;\n$F\nif (atomicAdd($O, 1) == $N - 1) {\n$F\ny = $A[1];\n}",
      "if (atomicCAS($O, 0, 1) == 0) $W",
      "if (t == 0) initPhases(&phases, $N);\n__syncthreads();\nif (b == 0) $A[t] = t;\n"
      "await(&phases, arrive(&phases));\ny = $A[t ^ 1];",
  }));
  if (!Choose.oneIn(3))
    return;
  // The thread that wins a cell still races with the others' atomics if it rereads it plainly.
  D.let('O', Choose.word({"counters", "counters + (in[t] & 3)", "counters + b"}));
  D.let('R', Choose.rightOr({"atomicAdd($O, 0)", "in[t]"}, {"*($O)"}));
  D.add(
      Choose.word({"if (atomicExch($O, t + 1) == 0) x = $R;", "if (atomicAdd($O, 1) == 0) x = $R;",
                   "if (atomicCAS($O, 0, t + 1) == 0) x = $R;"}));
}

void conditionalCollective(Draft &D) {
  Choices &Choose = D.Choose;
  chooseSizes(D, {32, 64, 64, 48}, {1, 2});
  auto [One, Other] = collectives(Choose);
  D.let('C', splitsAWarp(Choose));
  D.let('M', "~0u");
  D.let('S', Choose.word({"__syncthreads();", "__syncthreads();", "__syncwarp();",
                          "barSync(1, ($N + 31) / 32 * 32);", Other.c_str()}));
  switch (Choose.below(7)) {
  case 0:
    D.add("w = __ballot_sync(~0u, $C);");
    D.let('M',
          Choose.rightOr({"w", "w", "__activemask()"}, {"~0u", "~w", "w | 1 << 21", "w & ~1"}));
    D.add("if ($C) " + One + "\n$S");
    break;
  case 1:
    D.let('C', Choose.slips() ? splitsAWarp(Choose) : keepsWarpsWhole(Choose));
    D.add("if ($C) " + One + "\n$S");
    break;
  case 2: {
    int Lanes = Choose.among({1, 8, 16, 20});
    D.let('L', Lanes);
    D.let('M', Choose.rightOr({"(1u << $L) - 1"}, {"(2u << $L) - 1", "(1u << $L) / 2 - 1", "~0u"}));
    D.add("if (t % 32 < $L) " + One + "\n$S");
    break;
  }
  case 3:
    D.add("if ($C) {\n" + One + "\ny = 1;\n} else {");
    D.let('M', Choose.rightOr({"~0u"}, {"~0u", "~(1u << (t % 32 ^ 2))"}));
    D.add((Choose.slips() ? Other : One) + "\n}\n$S");
    break;
  case 4:
    D.add(Choose.oneIn(2) ? "if (!($C)) return;\n" + One
                          : "if ($C) " + One + Choose.rightOr({""}, {"\n$S"}));
    break;
  case 5:
    D.add(Choose.rightOr({"for (i = 0; i < n; i++)", "for (i = t / 32; i < n; i += 2)",
                          "for (i = t; i - t % 32 < 9 * n; i += 64)"},
                         {"for (i = t; i < 9 * n; i += 64)", "for (i = 0; i < (in[t] & 3); i++)"}) +
          " " + One + "\n$S");
    break;
  default:
    D.let('M', Choose.rightOr({"0xffu << (t & 24)", "0xffffu << (t & 16)", "1u << t % 32"},
                              {"0xff", "0xffffu << (t & 8)", "0xffu << t % 32 / 8"}));
    D.add(One + "\n$S");
  }
  D.add("g[t] = x;");
}

void matrixRows(Draft &D) {
  Choices &Choose = D.Choose;
  chooseSizes(D, {32, 64}, {1});
  auto Sync = [&] {
    return Choose.rightOr({"__syncwarp();", "__syncthreads();"},
                          {"", "__syncwarp(1u << t % 32);", "x = __shfl_sync(~0u, x, 0);"});
  };
  D.let('C', Choose.oneIn(2) && Choose.slips() ? splitsAWarp(Choose) : keepsWarpsWhole(Choose));
  D.let('I', Choose.word({"", "if ($C) "}));
  D.let('P', Choose.word({"4 * t", "4 * t + 3", "4 * (t ^ 5)"}));
  switch (Choose.below(4)) {
  case 0:
    D.add("s[$P] = t;\n" + Sync());
    D.add("$Ix = loadRows(s + 4 * t);");
    break;
  case 1:
    D.add("$Ix = loadRows(s + 4 * t);\n" + Sync());
    D.add("s[$P] = t;");
    break;
  case 2:
    D.let('R', Choose.rightOr({"t", "(t ^ 7)"}, {"(t & ~1)", "(t / 32 * 32)", "(t % 32)"}));
    D.add("$IstoreRows(s + 4 * $R, x);\n" + Sync());
    D.add(Choose.word({"x = s[$P];", "x = loadRows(s + 4 * t);"}));
    break;
  default:
    D.add(Choose.word({"if ($C) x = multiply(x);", "if (!($C)) return;\nx = multiply(x);"}));
  }
  D.add("g[t] = x;");
}

void earlyReturn(Draft &D) {
  Choices &Choose = D.Choose;
  chooseSizes(D, {64, 128}, {1, 2});
  // The threads that stay are closed under `^ 33`, and `^ $X` leads to one that has left.
  auto [Leaves, Gone, Warps, Lanes] = Choose.among<std::tuple<const char *, int, int, int>>({
      {"t % 32 >= 16", 16, 0, 2},
      {"t & 2", 2, 0, 2},
      {"t % 32 >= 8", 8, 0, 4},
      {"t >= 64", 64, 64, 1},
      {"n == 2", 1, 0, 1},
  });
  int Threads = Warps ? Warps : static_cast<int>(D.Kernel.Block.Axes[0]);
  D.let('X', Gone);
  D.let('W', Threads);
  D.let('L', Lanes > 1 ? Threads / Lanes : Threads / 2);
  D.let('R', Twine("if (") + Leaves + ") return;");
  D.add(Choose.word({"$R\ns[t] = t;", "s[t] = t;\n$R"}));
  D.add(Choose.rightOr(
      {"__syncthreads();", "barSync(1, $W);", "barSync(15, $W);", "barSync(14 + t / 64, 64);"},
      {"barSync(1, $L);", "barSync(1, $L);", "barSync(1, 32);", "barSync(1, $W - 16);",
       "barSync(15 + t / 64, 64);", "barSync(16, $W);", "barSync(1 + t / 32, 32);",
       "barArrive(1, $W);"}));
  D.add(Choose.oneIn(2) && Choose.slips() ? "g[t] = s[t ^ $X];" : "g[t] = s[t ^ 33];");
}

void nonCoherentLoad(Draft &D) {
  Choices &Choose = D.Choose;
  chooseSizes(D, {8, 64}, {1, 2});
  bool IsOwn = Choose.oneIn(3);
  D.let('I', IsOwn ? "t" : "(t ^ 1)");
  D.let('S', IsOwn && Choose.oneIn(2) ? "" : Choose.word({"__syncthreads();", "__syncwarp();"}));
  D.let('L', Choose.word({"__ldg", "__ldg", "loadNonCoherent"}));
  D.let('W', Choose.word({"g[t] = x + 1;", "atomicAdd(g + t, x);", "((char *)g)[4 * t + 1] = x;",
                          "if (in[t] & 1) g[t] = x;"}));
  switch (Choose.below(4)) {
  case 0:
    D.add(Choose.rightOr({"x = $L(g + $I);\n$S\n$W"}, {"$W\n$S\nx = $L(g + $I);"}));
    break;
  case 1:
    D.let('O', Choose.rightOr({"$N", "512"}, {"0", "$N - 1"}));
    D.add("$W\n__syncthreads();\nx = $L(g + $O + $I);");
    break;
  case 2:
    D.let('O', Choose.rightOr({"(i + 1) * $N"}, {"i * $N", "max(i - 1, 0) * $N", "0"}));
    D.add("for (i = 0; i < min(n, 8); i++) {\nx += $L(g + $O + $I);\n$S\n"
          "g[i * $N + t] = x;\n$S\n}");
    break;
  default:
    D.let('R', Choose.rightOr({"g[$I]"}, {"$L(g + $I)"}));
    D.add("x = $L(g + $I);\n$S\n$W\n$S\nx += $R;");
  }
  D.add("s[t] = x;");
}

void peerMemory(Draft &D) {
  Choices &Choose = D.Choose;
  Program &P = D.Kernel;
  unsigned Size = Choose.among({2, 2, 4}), Axis = Choose.among({0, 0, 0, 1});
  chooseSizes(D, {4, 32}, {1});
  P.Cluster[Axis] = Size;
  P.Grid.Axes[Axis] = Size * Choose.among({1, 2});
  P.BlockRank = Axis ? "blockIdx.y" : "blockIdx.x";
  D.let('C', Size);
  D.let('S', "clusterArrive();\nclusterWait();");
  D.let('R', "clusterArriveRelaxed();\nclusterWait();");
  if (Choose.oneIn(6)) {
    D.add("g[t] = t;\n" + Choose.rightOr({"$S"}, {"$R", "__syncthreads();"}));
    return D.add(Choose.rightOr({"x = out[(b ^ 1) * 1024 + t];"}, {"x = g[1024 + t];"}));
  }
  D.let('P', Choose.word({"peer(s, (b + 1) % $C)", "peer(s, b % $C ^ 1)"}));
  bool Prepares = Choose.oneIn(2), Repeats = Choose.oneIn(4);
  if (Prepares)
    D.add("s[t] = t;");
  D.add(Choose.slips() ? Choose.word({"", "__syncthreads();", "if (n > 1) {\n$S\n}", "$R"})
                       : Choose.word({"$S", Prepares ? "$S" : "$R"}));
  if (Repeats)
    D.add("for (i = 0; i < n; i++) {");
  D.let('A', Choose.word({"", "", "if (b % $C == 0) ", "if (t == 1) "}));
  D.let('A', "$A" + Choose.word({"x = $P[t];", "x = $P[t ^ 1];", "$P[t] = b;", "atomicAdd($P, 1);",
                                 "atomicAdd(peer(s, 0) + t, 1);"}));
  D.add(Choose.rightOr({"$A\n$S", "$A\nclusterArrive();\ny = in[t];\nclusterWait();"},
                       {"$A", "$A", "$A\n__syncthreads();", "clusterArrive();\n$A\nclusterWait();",
                        "$A\nif (m > 1) {\n$S\n}", "if (b % $C == 1) return;\n$A\n$S"}));
  if (Repeats)
    D.add("}");
  D.add(Choose.word({"g[t] = x;", "g[t] = x;", "g[t] = x + s[t];"}));
}

void gridSync(Draft &D) {
  Choices &Choose = D.Choose;
  chooseSizes(D, {4, 32}, {2, 3});
  D.add("const int id = b * $N + t;");
  D.let('G', "cooperative_groups::this_grid().sync();");
  auto Sync = [&] {
    return Choose.oneIn(2) && Choose.slips()
               ? Choose.word({"", "__syncthreads();", "__threadfence();", "if (b < n) $G",
                              "if (id < 3 * n) $G"})
               : "$G";
  };
  std::string Leaves =
      Choose.rightOr({"", "if (n < 2) return;", "if (in[0] & 1) return;"},
                     {"if (id >= 3 * n) return;", "if (b == 1) return;", "if (b >= n) return;",
                      "if (t == 3) return;", "if (in[b] & 1) return;"});
  bool Repeats = Choose.oneIn(2);
  if (Repeats)
    D.add(Choose.rightOr({"for (i = 0; i < n; i++) {"}, {"for (i = b; i < n; i++) {"}));
  D.add(Leaves);
  D.add(Choose.word({"out[id] = x;\n", "if (id < 40 * n) out[id] = x;\n"}));
  D.add(Sync());
  D.add(Choose.word({"x += out[id + $N];", "x += out[t];", "x += out[in[id] & 63];"}));
  D.add(Repeats ? Sync() + "\n}" : Choose.word({"", "if (b == 1) return;"}));
  D.add("data[id] = x;");
}

} // namespace gpurace::fuzz
