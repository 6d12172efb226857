// A kernel is a row of phases with a sync after each. Within a phase an array is only read, or only
// updated atomically, or each of its slots of four cells belongs to one thread, so any control flow
// is safe there. The flow around the syncs is the same for all the threads that meet in them.
//
// The order of the choices fixes the kernel of a seed. Children are built in braces, which C++
// evaluates from left to right. For the arguments of a call, that order is only Clang's.
#include "fuzz/Patterns.h"
#include "fuzz/Shapes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace gpurace::fuzz {
namespace {

constexpr StringRef LoopCounters = "ijk";

/// How the threads of a group share an array during one phase.
struct Use {
  enum class Kind { Read, Owned, Atomic };
  std::string Array;
  Kind As = Kind::Read;
  Node Slot;
};

class Generator {
public:
  Generator(uint64_t Seed, bool Modern) : Choose(Seed), Modern(Modern) {}

  Program run() {
    if (Choose.below(5) < 2)
      return anyShape(Choose);
    Program P;
    Threads = Group = Modern ? Choose.among({64, 64, 128}) : Choose.among({4, 8, 16, 24, 32, 64});
    if (Choose.oneIn(4)) {
      P.ProbeMiss = Choose.among({0, 0, 0, 1, -7});
      Probing = true;
    } else {
      Choose.SlipRate = Choose.among({0, 3, 4, 6, 8, 12});
    }
    chooseBlock(P);
    chooseGrid(P);
    HasPhases = Modern && Choose.oneIn(6);

    std::vector<Node> &Body = P.Body.Children;
    // Pin `n` and `m`. Otherwise a proof that loses the probed cell could find the race on another
    // input, and the loss would go unseen.
    if (Probing && !Choose.oneIn(4))
      P.ProbedInput = {1 + Choose.below(5), Choose.below(9) - 3};
    if (const auto &Only = P.ProbedInput)
      Body.push_back(text("if (b == 1 && t == 0 && n == " + itostr(Only->first) +
                          " && m == " + itostr(Only->second) + ") probe[p] = 2;"));
    else if (Probing)
      Body.push_back(text("if (b == 1 && t == 0) probe[p] = 2;"));
    if (HasPhases)
      append_values(Body, text("if (t == 0) initPhases(&phases, " + itostr(Threads) + ");"),
                    text("__syncthreads();"));
    if (Choose.slips())
      Body.push_back(
          text("g -= # * b;", {number(Choose.among({1024, 1020, 1024 - 4 * Threads + 1}))}));
    int Patterns = !Probing && isPowerOf2_32(Threads) && Choose.oneIn(Modern ? 2 : 4);
    append_range(Body, region(Patterns ? Choose.below(2) : 1 + Choose.below(3), 2).Children);
    if (Patterns)
      Body.insert(Body.end(), {(Modern ? modernPattern : classicPattern)(Choose, Threads),
                               text("__syncthreads();"), text("#", {phase()})});
    if (Probing)
      Body.push_back(probe());
    P.IsRaceFree = !Choose.HasSlipped && !P.ProbeMiss && !P.Block.IsOpen;
    return P;
  }

private:
  void chooseBlock(Program &P) {
    P.Block.IsOpen = !Modern && Choose.oneIn(12);
    unsigned Rows = Choose.among({1, 1, 1, 2}), Layers = Choose.among({1, 1, 1, 1, 1, 2});
    P.Block.Axes = {Threads / Rows / Layers, Rows, Layers};
    P.ThreadRank = Layers == 1 || Choose.slips()
                       ? "threadIdx.x + blockDim.x * threadIdx.y"
                       : "threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)";
  }

  void chooseGrid(Program &P) {
    unsigned Blocks = Probing ? 2 : Choose.among({1, 2, 2, 3});
    P.Grid.IsOpen = Choose.oneIn(4);
    // The patterns count blocks along x.
    unsigned Axis = Modern ? 0 : Choose.among({0, 0, 0, 0, 1, 2});
    P.Grid.Axes[Axis] = Blocks;
    P.BlockRank = std::string("blockIdx.") + "xyz"[Axis];
    if (P.Grid.IsOpen && !Probing) {
      P.FarBlocks.emplace();
      P.FarBlocks->back()[Axis] =
          Axis ? Choose.among({256, 32768}) : Choose.among({256, 65536, 1 << 20});
    }
  }

  Node leaf(bool Uniform) {
    if (Choose.oneIn(3))
      return number(Choose.among({0, 1, 1, 2, 3, 4, 7, 8, -1, 16, 31, 255}));
    if (int Loops = Uniform ? SyncDepth : Depth; Loops > 0 && Choose.oneIn(3))
      return value(LoopCounters.substr(Choose.below(Loops), 1).str());
    if (Uniform && Choose.oneIn(6) && Choose.slips())
      return value("in[t]");
    if (!Uniform || (Choose.oneIn(2) && Choose.slips()))
      return value(
          Choose.word({"t", "t", "t", "x", "x", "y", "y", "w", "c", "q", "n", "u", "in[t]"}));
    if (Group < Threads && Choose.oneIn(2))
      return value("(t / " + itostr(Group) + ")");
    return value(Choose.word(
        {"n", "n", "m", "u", "u", "v", "b", "n", "m", "u", "v", "b", "int(blockDim.x)"}));
  }

  /// `Uniform` is the same for each thread of the group.
  Node expression(bool Uniform, int Height = 2) {
    if (Height == 0 || Choose.oneIn(3))
      return leaf(Uniform);
    auto Part = [&] { return expression(Uniform, Height - 1); };
    // In a loop the product could add up to a probe's offset, which is assumed not to wrap.
    const char *Wrapping = Probing && Depth > 0 ? "(t + #)" : "(unsigned(t) * 0x40000000u + #)";
    switch (Choose.below(9)) {
    case 3:
      if (Choose.oneIn(2))
        return value(Choose.word({"table[# & 7]", "__ffs(#)", "__clz(#)", "(1 << (# & 7))",
                                  "int(int8_t(#) * 0.5f)", "__mul24(#, 3)", "uint16_t(#)"}),
                     {Part()});
      return value(Choose.word({"(# / (1 + (# & 3)))", "(# % (1 + (# & 7)))", "(# >> (# & 3))",
                                "(# % (-2 - int(# & 1)))", "min(unsigned(#), unsigned(#))"}),
                   {Part(), Part()});
    case 0:
      return value(
          Choose.word({"uint8_t(#)", "int8_t(#)", "short(#)", "unsigned(#)", "int(#)", "(~#)",
                       "(0 - #)", "(!#)", "in[# & 63]", "__popc(#)", "abs(int(#))"}),
          {Part()});
    case 1:
      return value(Choose.word({"(# / #)", "(# % #)", "(# >> #)", "(unsigned(#) << #)", "(# * #)"}),
                   {Part(), text(Choose.word({"1", "2", "3", "4", "5", "8", "3u"}))});
    case 2:
      return Choose.oneIn(2) ? value("(# ? # : #)", {condition(Uniform), Part(), Part()})
             : Uniform       ? value("(unsigned(#) * 2654435761u >> 28)", {Part()})
                             : value(Choose.word({"own[# & 3]", Wrapping}), {Part()});
    default:
      return value(
          Choose.word({"(# + #)", "(# + #)", "(# + #)", "(# - #)", "(# - #)", "(# * #)", "(# & #)",
                       "(# | #)", "(# ^ #)", "min(int(#), int(#))", "max(int(#), int(#))"}),
          {Part(), Part()});
    }
  }

  Node condition(bool Uniform) {
    Node Test =
        value(Choose.word({"(# < #)", "(# < #)", "(# >= #)", "(# == #)", "(# != #)", "(# & #)"}),
              {expression(Uniform, 1), expression(Uniform, 1)});
    return Choose.oneIn(6)
               ? value(Choose.word({"(# && #)", "(# || #)"}), {Test, condition(Uniform)})
               : Test;
  }

  Node bits(int Mask, bool Uniform = false) {
    if (Choose.oneIn(2))
      return number(Choose.below(Mask + 1));
    return value("int(# & #)", {expression(Uniform, 1), text(itostr(Mask))});
  }

  /// A slot below 256, distinct for each thread, among those of its group.
  Node ownSlot() {
    std::string Size = itostr(Group);
    Node Rank = value(Group < Threads ? "(t % " + Size + ")" : "t");
    if (Choose.slips())
      Rank = value(Choose.word({"(# / 2)", "(# & ~1)", "(# % 7)", "uint8_t(# * 64)", "max(#, 1)",
                                "(# * 6 & 15)", "(in[#] & 7)", "int(# * 0x40000000u >> 30)",
                                "(# | 2)", "(# ^ (in[t] & 1))", "(# ^ (in[t] & 1))"}),
                   {Rank});
    switch (Choose.below(Group < Threads ? 5 : 9)) {
    case 0:
      return inGroup(value("(# - #)", {number(Group - 1), Rank}));
    case 1:
      return inGroup(value("((# + #) % " + Size + ")", {Rank, bits(7, true)}));
    case 2:
      return inGroup(value("(# ^ #)", {Rank, bits(3, true)}));
    case 5:
      return value("uint8_t(# * # + #)", {Rank, number(Choose.among({1, 3, 37})), bits(255, true)});
    case 6:
      return value("(# % 8 * 16 + # / 8)", {Rank, Rank});
    case 7:
      return value("(# * 2 + #)", {Rank, bits(Choose.slips() ? 3 : 1)});
    case 8:
      return value("(# + #)", {Rank, bits(15, true)});
    default:
      return inGroup(Rank);
    }
  }

  Node inGroup(const Node &Slot) const {
    if (Group == Threads)
      return Slot;
    return value("(t / " + itostr(Group) + " * " + itostr(Group) + " + #)", {Slot});
  }

  Node anySlot() {
    if (Choose.oneIn(2))
      return value("(t ^ #)", {number(Choose.slips() ? Group % Threads : 1 + Choose.below(3))});
    return inGroup(bits(static_cast<int>(bit_ceil<unsigned>(Group)) - 1));
  }

  std::string variable() { return Choose.word({"x", "x", "y", "y", "w", "c", "q"}); }

  Node ownedAccess(const Use &U) {
    Node Slot = Choose.slips() ? ownSlot() : U.Slot;
    std::string Array = Choose.slips() ? "(x & 1 ? " + U.Array + " : s)" : U.Array;
    Node Cell = text(Array + "[4 * # + #]", {Slot, bits(Choose.slips() ? 7 : 3)});
    switch (Choose.below(9)) {
    case 0:
      return text("((char *)" + Array + ")[16 * # + #] = t;",
                  {Slot, bits(Choose.slips() ? 31 : 15)});
    case 1:
      return text("((int4 *)" + Array + ")[#] = make_int4(x, y, t, 0);", {Slot});
    case 2:
      return text("memset(" + Array + " + 4 * #, t, #);", {Slot, number(Choose.slips() ? 17 : 16)});
    case 3:
    case 4:
      return text(variable() + " = #;", {Cell});
    case 5:
      if (Modern && U.Array != "g")
        return text(
            "#", {block({text("copyAsync(&#, in + t);", {Cell}),
                         text(Choose.rightOr({"commit();"}, {""})),
                         text(Choose.rightOr({"waitGroups<0>();"}, {"", "waitGroups<1>();"}))})});
      return text("# ^= #;", {Cell, expression(false, 1)});
    default:
      return text("# = #;", {Cell, expression(false, 1)});
    }
  }

  Node access() {
    const Use &U = Uses[Choose.below(Uses.size())];
    if (U.As == Use::Kind::Owned)
      return ownedAccess(U);
    Node Cell = text(U.Array + "[4 * # + #]", {anySlot(), bits(3)});
    if (Choose.slips())
      return text(Choose.word({"# = t;", "atomicOr(&#, 1);", "y = #;"}), {Cell});
    if (U.As == Use::Kind::Read && U.Array == "g" && Choose.slips())
      return text(variable() + " = __ldg(&#);", {Cell});
    if (U.As == Use::Kind::Read)
      return text(variable() + " = #;", {Cell});
    std::string Update = Choose.word({"atomicAdd", "atomicMax", "atomicExch"});
    return text(Update + (Modern ? Choose.word({"", "_block", "_system"}) : "") + "(&#, 1);",
                {Cell});
  }

  Node probe() {
    return text(
        "if (b == 0 && t == #) " + Choose.word({"probe", "probe", "at"}) + "[int(#)] = 1;",
        {number(Watched), value(Choose.word({"(x + #)", "(y + #)", "(w + c + #)", "(q - #)"}),
                                {expression(false, 1)})});
  }

  /// Every form ends, whatever its body does with `break` and `continue`.
  Node loop(bool Uniform, function_ref<Node()> Body) {
    std::string Head = Choose.word(
        {"for (@ = 0; @ < #; @++) {\n#}", "for (@ = 0; @ < #; @++) {\n#}",
         "for (@ = #; @ >= 0; @ -= 2) {\n#}", "for (@ = 1; @ <= #; @ *= 2) {\n#}",
         "for (@ = #; @ > 0; @ >>= 1) {\n#}", "for (@ = -2; @ * @ < # + 5; @ += 1 + (@ & 1)) {\n#}",
         "@ = #;\nwhile (@-- > 0) {\n#}", "@ = #;\ndo {\n#} while (++@ < 4);",
         "for (@ = 0; @ != max(#, 0); @++) {\n#}", "for (@ = b; @ < #; @ += 1 + (m & 3)) {\n#}",
         "for (@ = #; @ > 0; @ &= @ - 1) {\n#}", "for (@ = #; @ + 1u > 1; @ /= 3) {\n#}"});
    replace(Head, '@', LoopCounters[Depth]);
    Node Bound = Choose.oneIn(3) ? value("n") : bits(Choose.among({3, 7}), Uniform);
    SaveAndRestore Deeper(Depth, Depth + 1);
    SaveAndRestore Syncing(SyncDepth, SyncDepth + Uniform);
    return text(Head, {Bound, Body()});
  }

  Node statement(int Height) {
    auto Inner = [&] { return statements(1 + Choose.below(3), Height - 1); };
    switch (Choose.below(Height > 0 ? 10 : 7)) {
    case 0:
      if (Choose.oneIn(2))
        return text(Choose.word({"w <<= 1;", "w = w * 3 + 1;", "w >>= 1;", "c += 100;", "c--;",
                                 "x = 1 - x;", "y = (y + 1) % 3;", "y = y == 2 ? 0 : y + 1;",
                                 "l = x, x = y, y = l;", "x += y, y++;", "q *= -2;", "at += 3;",
                                 "at -= x & 3;"}));
      [[fallthrough]];
    case 1:
      return text(variable() + Choose.word({" = #;", " += #;", " += #;", " ^= #;", " -= #;"}),
                  {expression(false)});
    case 2:
      if (Depth > SyncDepth || (Depth > 0 && Choose.slips()))
        return text(Choose.word({"if (#) break;", "if (#) continue;"}), {condition(false)});
      if (Choose.slips())
        return text(Choose.word({"if (#) return;", "if (#) __syncthreads();"}), {condition(false)});
      return text("own[#] = #;", {bits(3), expression(false, 1)});
    case 3:
      if (Probing)
        return Choose.oneIn(2) ? probe() : text(variable() + " += #;", {number(Choose.below(5))});
      return access();
    case 7:
      if (Choose.oneIn(6))
        return text("switch (# & 3) {\ncase 1:\nx += #;\ncase 2:\n#break;\ndefault:\ny = #;\n}",
                    {expression(false, 1), leaf(false), block({access()}), leaf(false)});
      return Choose.oneIn(2)
                 ? text("if (#) {\n#}", {condition(false), Inner()})
                 : text("if (#) {\n#} else {\n#}", {condition(false), Inner(), Inner()});
    case 8:
    case 9:
      return Depth < std::ssize(LoopCounters) ? loop(false, Inner) : access();
    default:
      return access();
    }
  }

  Node statements(int Count, int Height) {
    Node List;
    while (Count--)
      List.Children.push_back(statement(Height));
    return List;
  }

  Node phase() {
    Uses.clear();
    for (const char *Array : {"s", "r", "g"})
      if (Uses.empty() || Choose.oneIn(3)) {
        Use::Kind As = Choose.among({Use::Kind::Owned, Use::Kind::Owned, Use::Kind::Owned,
                                     Use::Kind::Read, Use::Kind::Read, Use::Kind::Atomic});
        Uses.push_back({Array, As, As == Use::Kind::Owned ? ownSlot() : Node()});
      }
    Node List = statements(Choose.below(3), 2);
    List.Children.insert(List.Children.begin() + Choose.below(List.Children.size() + 1), access());
    return List;
  }

  Node sync() {
    if (Choose.slips())
      return Modern ? text(Choose.word({"", "__syncwarp(0xffffu << (t & 16));", "__threadfence();",
                                        "y = __shfl_sync(~0u, y, 0);", "__syncwarp(0xffff);"}))
                    : text(Choose.word({"", "", "__threadfence();"}));
    if (Choose.slips())
      return text("if (#) {\n#}", {condition(true), block({sync()})});
    if (Group == Threads)
      return text(HasPhases && Choose.oneIn(2) ? "await(&phases, arrive(&phases));"
                  : Choose.oneIn(8)            ? "u = __syncthreads_count(x & 1) & 3;"
                                               : "__syncthreads();");
    std::string Size = itostr(Group);
    if (Group >= 32)
      return text(Group == 32 && !Choose.oneIn(4) ? "__syncwarp();"
                                                  : "barSync(" + itostr(Group == 32 ? 8 : 1) +
                                                        " + t / " + Size + ", " + Size + ");");
    return text("__syncwarp(" + utostr((1U << Group) - 1) + "u << t % 32 / " + Size + " * " + Size +
                ");");
  }

  /// What the whole block does between phases.
  Node betweenPhases() {
    switch (Choose.below(Modern ? 6 : 4)) {
    case 0:
      return text(Choose.word({"u = #;", "u += #;", "v ^= #;"}), {expression(true)});
    case 1:
      return text("if (#) swap = s, s = r, r = swap;", {condition(true)});
    case 2:
      return text(Depth ? Choose.word({"if (#) break;", "if (#) continue;"}) : "if (#) return;",
                  {condition(true)});
    case 3: {
      Node Cell = text("s[#]", {bits(15, true)}), List;
      if (Choose.oneIn(2))
        List.Children = {text("if (t == 0) # = #;", {Cell, expression(false, 1)}), sync()};
      List.Children.insert(List.Children.end(), {text("v = #;", {Cell}), sync()});
      return text("#", {List});
    }
    default:
      return Choose.oneIn(3) ? text("if (#) #", {condition(true), collective()}) : collective();
    }
  }

  Node collective() {
    if (Choose.oneIn(2))
      return text(
          variable() +
              Choose.word({" = __shfl_sync(~0u, #, #, #);", " = __shfl_xor_sync(~0u, #, #, #);",
                           " = __shfl_up_sync(~0u, #, #, #);",
                           " = __shfl_down_sync(~0u, #, #, #);"}),
          {value("int(#)", {expression(false, 1)}), bits(7), text(Choose.word({"32", "32", "8"}))});
    return text(variable() +
                    Choose.word({" = __ballot_sync(~0u, #);", " = __any_sync(~0u, #);",
                                 " = __all_sync(~0u, #);", " = __reduce_add_sync(~0u, int(#));"}),
                {condition(false)});
  }

  /// Starts and ends where the group has just synced.
  Node region(int Count, int Height) {
    Node List;
    std::vector<Node> &Items = List.Children;
    auto Inner = [&] { return region(1 + Choose.below(2), Height - 1); };
    while (Count--) {
      if (Group == Threads && Choose.oneIn(3))
        Items.push_back(betweenPhases());
      int Form = Height > 0 ? Choose.below(Modern ? 8 : 6) : 0;
      if (Form == 3 || Form == 4) {
        Items.push_back(loop(true, Inner));
        continue;
      }
      if (Form == 5) {
        Items.push_back(text("if (#) {\n#}", {condition(true), Inner()}));
        continue;
      }
      if (Form > 5 && Group > 4) {
        SaveAndRestore Smaller(Group, std::min(Group / 2, Choose.among({64, 32, 32, 16, 4})));
        append_range(Items, Inner().Children);
      } else {
        append_range(Items, phase().Children);
      }
      Items.push_back(sync());
    }
    return List;
  }

  Choices Choose;
  bool Modern;
  int Threads = 0;
  /// The threads that the next sync joins.
  int Group = 0;
  /// The loops around the next statement, and those of them that hold syncs.
  int Depth = 0, SyncDepth = 0;
  bool Probing = false;
  int Watched = Choose.below(4);
  /// The block has an mbarrier.
  bool HasPhases = false;
  std::vector<Use> Uses;
};

} // namespace

Program generate(uint64_t Seed, bool Modern) { return Generator(Seed, Modern).run(); }

} // namespace gpurace::fuzz
