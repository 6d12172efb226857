#include "fuzz/Patterns.h"

namespace gpurace::fuzz {
namespace {

class Patterns {
public:
  Patterns(Choices &Choose, int Threads) : Choose(Choose), Threads(Threads) {}

  Node reduction() {
    return text(
        right("for (l = # / 2; l > 0; l >>= 1) {\n#}", "for (l = # / 2; l > 0; l--) {\n#}"),
        {number(Threads),
         block({text("if (#) s[t] += s[t + l];", {either("t < l", "t <= l")}), barrier()})});
  }

  Node interleaved() {
    return text(
        "for (l = 1; l < #; l *= 2) {\n#}",
        {number(Threads),
         block({text("if (t % # == 0) s[t] += s[t + l];", {either("(2 * l)", "l")}), barrier()})});
  }

  Node scan() {
    return text("for (l = 1; l < #; l <<= 1) {\n#}",
                {number(Threads), block({text("x = t >= l ? s[t - l] : 0;"), barrier(),
                                         text("s[t] ^= x;"), barrier()})});
  }

  Node doubleBuffer() {
    return text("for (l = 0; l < n; l++) {\n#}",
                {block({text("s[# * 256 + t] = l;", {either("(l & 1)", "(l >> 1 & 1)")}), barrier(),
                        text("x = s[(l & 1) * 256 + (t ^ 1)];")})});
  }

  Node network() {
    Node Swap = block({text("x = s[t];"), text("s[t] = s[t ^ l];"), text("s[t ^ l] = x;")});
    return text(
        "for (l = # / 2; l > 0; l /= 2) {\n#}",
        {number(Threads),
         block({text("if (#) {\n#}", {either("(t ^ l) > t", "(t ^ l) > l"), Swap}), barrier()})});
  }

  Node strided() {
    return text("for (l = t; l < #; l += #) {\n#}",
                {value(Choose.word({"min(n, 1024)", "200"})),
                 number(Choose.slips() ? Threads - 1 : Threads), block({text("g[l] ^= 1;")})});
  }

  Node transpose() {
    return nested({text("grid[t / #][t % #] = t;", {number(8), either("8", "7")}), barrier(),
                   text("x = grid[t % 8][t / 8];")});
  }

  Node message() {
    bool Fenced = Choose.oneIn(2);
    Node Publish = text(Fenced ? right("atomicExch(counters, 1);", "atomicExch_block(counters, 1);")
                               : right("storeRelease(counters, 1);", "atomicExch(counters, 1);"));
    Node Observe = text(Fenced ? "atomicAdd(counters, 0)"
                               : right("loadAcquire(counters)", "atomicAdd(counters, 0)"));
    Node Write = block({text("data[0] = t;"), Fenced ? fence() : text(""), Publish});
    if (Choose.slips())
      std::swap(Write.Children.front(), Write.Children.back());
    Node Read = block({Fenced ? fence() : text(""), text("y = data[0];")});
    Node Wait = Choose.oneIn(2) ? text("while (# == #) {\n}\n#", {Observe, either("0", "2"), Read})
                                : text("if (# != #) {\n#}", {Observe, either("0", "2"), Read});
    return nested(
        {text("if (b == 0 && t == 0) {\n#}", {Write}),
         text("if (t == #) {\n#}", {number(1 + Choose.below(Threads - 1)), block({Wait})})});
  }

  Node lock() {
    return text("if (#) {\n#}",
                {value(Choose.word({"t == 0", "t % 32 == 1"})),
                 block({text(Choose.rightOr({"while (atomicCAS(counters, 0, 1) != 0) {\n}",
                                             "while (atomicExch(counters, 1)) {\n}"},
                                            {"atomicCAS(counters, 0, 1);",
                                             "while (atomicCAS(counters, 0, 0) != 0) {\n}",
                                             "while (atomicCAS(counters + b, 0, 1)) {\n}"})),
                        fence(), text("data[0] ^= t + 1;"), fence(),
                        text("atomicExch(counters, 0);"), text(right("", "y = data[0];"))})});
  }

  Node lastBlock() {
    Node Count = text("last = atomicAdd(counters, 1) # gridDim.x - 1;",
                      {text(Choose.rightOr({"=="}, {"<=", "+ 1 >="}))});
    return nested(
        {text("if (t == 0) {\n#}", {block({text("data[b] = b;"), fence(), Count, fence()})}),
         barrier(), text("if (last && t < gridDim.x) y = data[t];")});
  }

  Node ticket() {
    return nested(
        {text("l = #;",
              {value(Choose.rightOr({"atomicAdd(counters, 2)", "2 * atomicAdd(counters, 1)"},
                                    {"atomicAdd(counters, 1)", "atomicAdd(counters, t & 2)",
                                     "atomicAdd(counters + (t & 1), 2)",
                                     "2 * atomicInc((unsigned *)counters, 40)"}))}),
         text("data[l] = t;"), text("data[l + 1] = t + 1;")});
  }

  Node ring() {
    Node Fetch = text("copyAsync(s + (l + 2) % # * 256 + t, in + t);", {either("3", "2")});
    return nested({text("for (l = 0; l < 2; l++) {\n#}",
                        {block({text("copyAsync(s + l * 256 + t, in + t);"), commit()})}),
                   text("for (l = 0; l < n; l++) {\n#}",
                        {block({text(right("waitGroups<1>();", "waitGroups<2>();")), barrier(),
                                Fetch, commit(), text("x = s[l % 3 * 256 + (t ^ 1)];")})}),
                   text(right("waitGroups<0>();", "waitGroups<1>();"))});
  }

  Node handOver() {
    Node Produce = block({text("s[t] = l;"), text("barArrive(5, 64);"), text("barSync(6, 64);")});
    Node Consume =
        block({text("barSync(5, 64);"), text("x = s[t - 32];"), text("barArrive(6, 64);")});
    for (Node *Side : {&Produce, &Consume})
      if (Choose.slips())
        std::swap(Side->Children[1], Side->Children[Side == &Produce ? 0 : 2]);
    return text("for (l = 0; l < n; l++) {\n#}",
                {block({text("if (t < 32) {\n#} else if (t < 64) {\n#}", {Produce, Consume})})});
  }

  Node compaction() {
    return nested({text("w = __ballot_sync(~0u, in[t] & 1);"),
                   text("if (#) s[t / 32 * 32 + __popc(w & ((1u << t % 32) - 1))] = t;",
                        {either("in[t] & 1", "in[t] & 3")})});
  }

private:
  std::string right(const char *Right, const char *Wrong) {
    return Choose.rightOr({Right}, {Wrong});
  }
  Node either(const char *Right, const char *Wrong) {
    return value("(" + right(Right, Wrong) + ")");
  }
  Node barrier() { return text(right("__syncthreads();", "")); }
  Node commit() { return text(right("commit();", "")); }
  Node fence() {
    return text(Choose.rightOr({"__threadfence();", "__threadfence_system();"},
                               {"", "__threadfence_block();"}));
  }
  static Node nested(std::vector<Node> Statements) {
    return text("#", {block(std::move(Statements))});
  }

  Choices &Choose;
  int Threads;
};

} // namespace

Node classicPattern(Choices &Choose, int Threads) {
  Patterns From(Choose, Threads);
  return (From.*Choose.among({&Patterns::reduction, &Patterns::interleaved, &Patterns::scan,
                              &Patterns::doubleBuffer, &Patterns::network, &Patterns::strided,
                              &Patterns::transpose}))();
}

Node modernPattern(Choices &Choose, int Threads) {
  Patterns From(Choose, Threads);
  return (From.*Choose.among({&Patterns::message, &Patterns::lock, &Patterns::lastBlock,
                              &Patterns::ticket, &Patterns::ring, &Patterns::handOver,
                              &Patterns::compaction}))();
}

} // namespace gpurace::fuzz
