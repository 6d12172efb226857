#include "project/plan/Formula.h"

#include "frontend/clang/tokens/Tokens.h"
#include "support/Budgets.h"
#include "support/Files.h"

#include "llvm/Support/CheckedArithmetic.h"

using namespace llvm;

namespace gpurace {
namespace {

/// Nothing after an overflow or a division by zero, which `&&` and `||` may yet pass over.
using Number = std::optional<int64_t>;

struct Operator {
  StringRef Spelling;
  unsigned Precedence;
  Number (*Apply)(int64_t, int64_t);
};

bool divides(int64_t A, int64_t B) { return B != 0 && (A != INT64_MIN || B != -1); }
bool shifts(int64_t By) { return By >= 0 && By < 63; }

#define ROW(Spelling, Precedence, Result)                                                          \
  {Spelling, Precedence, [](int64_t A, int64_t B) -> Number { return Result; }}
constexpr Operator Operators[] = {
    ROW("||", 1, A != 0 || B != 0),
    ROW("&&", 2, A != 0 && B != 0),
    ROW("|", 3, A | B),
    ROW("^", 4, A ^ B),
    ROW("&", 5, (A & B)),
    ROW("==", 6, A == B),
    ROW("!=", 6, A != B),
    ROW("<", 7, A < B),
    ROW("<=", 7, A <= B),
    ROW(">", 7, A > B),
    ROW(">=", 7, A >= B),
    ROW("<<", 8, shifts(B) ? checkedMul(A, int64_t{1} << B) : std::nullopt),
    ROW(">>", 8, shifts(B) ? Number(A >> B) : std::nullopt),
    ROW("+", 9, checkedAdd(A, B)),
    ROW("-", 9, checkedSub(A, B)),
    ROW("*", 10, checkedMul(A, B)),
    ROW("/", 10, divides(A, B) ? Number(A / B) : std::nullopt),
    ROW("%", 10, divides(A, B) ? Number(A % B) : std::nullopt),
};
#undef ROW

class Evaluator {
public:
  Evaluator(const std::string &Formula, const std::map<std::string, std::string> &Values)
      : Formula(Formula), Values(Values), Tokens(frontend::codeTokens(Formula)), Rest(Tokens) {}

  Expected<int64_t> whole() {
    if (Tokens.size() > budget::FormulaTokens)
      return failure("a formula may have {0} tokens", budget::FormulaTokens.Value);
    Number Result = binary(1);
    if (!Rest.empty())
      reject("'" + Rest.front().Text + "' is not expected");
    if (!Result)
      reject("it overflows or divides by zero");
    if (!Mistake.empty())
      return failure("cannot compute '{0}': {1}", Formula, Mistake);
    return *Result;
  }

private:
  bool take(StringRef Text) {
    bool Found = !Rest.empty() && Rest.front().Text == Text;
    Rest = Rest.drop_front(Found);
    return Found;
  }

  Number reject(const Twine &Why) {
    if (Mistake.empty())
      Mistake = Why.str();
    Rest = {};
    return std::nullopt;
  }

  Number binary(unsigned Lowest) {
    Number Left = operand();
    while (true) {
      const Operator *Next = find_if(
          Operators, [&](const Operator &O) { return O.Precedence >= Lowest && take(O.Spelling); });
      if (Next == std::end(Operators))
        return Left;
      Number Right = binary(Next->Precedence + 1);
      if (Left && Next->Spelling == (*Left != 0 ? "||" : "&&"))
        Right = 0;
      Left = Left && Right ? Next->Apply(*Left, *Right) : std::nullopt;
    }
  }

  Number operand() {
    if (take("!")) {
      Number Value = operand();
      return Value ? Number(*Value == 0) : Value;
    }
    if (take("-")) {
      Number Value = operand();
      return Value ? checkedSub<int64_t>(0, *Value) : Value;
    }
    if (take("(")) {
      Number Value = binary(1);
      return take(")") ? Value : reject("a ')' is missing");
    }
    if (Rest.empty())
      return reject("it ends too early");
    StringRef Word = Rest.consume_front().Text;
    if (int64_t Value = 0; !Word.rtrim("uUlL").getAsInteger(0, Value))
      return Value;
    if (Word == "true" || Word == "false")
      return Word == "true";
    auto Named = Values.find(Word.str());
    if (Named == Values.end())
      return reject("'" + Word + "' is neither a number nor a name of the sweep");
    Number Value = expectedToOptional(evaluate(Named->second, {}));
    return Value ? Value : reject(Word + " is '" + Named->second + "', which is not a number");
  }

  const std::string &Formula;
  const std::map<std::string, std::string> &Values;
  std::vector<frontend::TextToken> Tokens;
  ArrayRef<frontend::TextToken> Rest;
  std::string Mistake;
};

} // namespace

Expected<int64_t> evaluate(const std::string &Formula,
                           const std::map<std::string, std::string> &Values) {
  return Evaluator(Formula, Values).whole();
}

} // namespace gpurace
