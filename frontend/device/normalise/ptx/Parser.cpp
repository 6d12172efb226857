#include "frontend/device/normalise/ptx/Parser.h"
#include "support/Budgets.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gpurace::frontend::ptx {
namespace {

class Parser {
public:
  explicit Parser(StringRef Text) : Rest(Text) {}

  Expected<std::vector<Statement>> run() {
    std::vector<Statement> Statements;
    while (skipSpace(), !Rest.empty()) {
      Statement Next;
      if (take(";"))
        continue;
      if (take(".pragma"))
        Rest = Rest.split(';').second;
      else if (statement(Next))
        Statements.push_back(std::move(Next));
      else if (Next.Is == Statement::Kind::Instruction && !Next.Name.empty())
        return createStringError("the PTX instruction '" + Next.Name + "'");
      else
        return createStringError("inline PTX that could not be read");
    }
    return Statements;
  }

private:
  void skipSpace() {
    for (Rest = Rest.ltrim(); Rest.starts_with("//") || Rest.starts_with("/*"); Rest = Rest.ltrim())
      Rest = Rest.drop_front(2).split(Rest[1] == '/' ? "\n" : "*/").second;
  }

  bool take(StringRef Token) {
    skipSpace();
    return Rest.consume_front(Token);
  }

  /// A name or a number. `${0:x}` reads as `$0`, and `${:uid}` as a bare `$`.
  std::string word() {
    skipSpace();
    std::string Word;
    while (!Rest.empty()) {
      if (Rest.consume_front("${")) {
        auto [Inside, After] = Rest.split('}');
        Word += "$" + Inside.split(':').first.str();
        Rest = After;
      } else if (Rest.consume_front("::")) {
        Word += "::";
      } else if (isAlnum(Rest[0]) || StringRef("_$%.").contains(Rest[0])) {
        Word += Rest[0];
        Rest = Rest.drop_front();
      } else {
        break;
      }
    }
    return Word;
  }

  bool statement(Statement &S) {
    if (bool Opens = take("{"); Opens || take("}")) {
      S.Is = Opens ? Statement::Kind::Open : Statement::Kind::Close;
      return true;
    }
    if (take(".reg"))
      return registers(S);
    if (take("@") && !scalar(S.Guard.emplace()))
      return false;
    S.Name = word();
    if (S.Name.empty())
      return false;
    if (!S.Guard && take(":")) {
      S.Is = Statement::Kind::Label;
      return true;
    }
    while (skipSpace(), Rest.starts_with("."))
      S.Name += word();
    if (take(";"))
      return true;
    do {
      if (!operand(S.Operands.emplace_back()))
        return false;
    } while (take(","));
    return take(";");
  }

  bool registers(Statement &S) {
    S.Is = Statement::Kind::Registers;
    if (!take("."))
      return false;
    S.Name = Rest.take_while(isAlnum).str();
    Rest = Rest.drop_front(S.Name.size());
    do {
      std::string Name = word();
      unsigned Count = 0;
      if (Name.empty() || Name[0] == '.')
        return false;
      if (!take("<"))
        S.Operands.push_back({.Text = Name});
      else if (!to_integer(word(), Count) || Count > budget::PtxRegisters || !take(">"))
        return false;
      for (unsigned Number = 0; Number < Count; ++Number)
        S.Operands.push_back({.Text = Name + utostr(Number)});
    } while (take(","));
    return take(";");
  }

  bool scalar(Operand &O) {
    O.Negated = take("!");
    bool Minus = take("-");
    O.Text = word();
    StringRef Digits = O.Text;
    if (Digits.empty() || !isDigit(Digits[0]))
      return !Digits.empty() && !Minus;
    O.Is = Operand::Kind::Number;
    bool IsBits = Digits.consume_front_insensitive("0f") || Digits.consume_front_insensitive("0d");
    Digits.consume_back("U");
    if (double Real = 0; Digits.contains('.') && to_float(Digits, Real))
      O.Is = Operand::Kind::Real;
    else if (Digits.getAsInteger(IsBits ? 16 : 0, O.Value) || (IsBits && Minus))
      return false;
    if (Minus) {
      O.Value = -O.Value;
      O.Text.insert(0, "-");
    }
    return true;
  }

  bool vector(Operand &O) {
    O.Is = Operand::Kind::Vector;
    do {
      if (!scalar(O.Parts.emplace_back()))
        return false;
    } while (take(","));
    return take("}");
  }

  bool address(Operand &O) {
    O.Is = Operand::Kind::Address;
    do {
      if (!scalar(O.Parts.emplace_back()))
        return false;
    } while (take("+") || Rest.starts_with("-"));
    while (take(",")) {
      O.Is = Operand::Kind::Coordinates;
      Operand &Part = O.Parts.emplace_back();
      if (!(take("{") ? vector(Part) : scalar(Part)))
        return false;
    }
    return take("]");
  }

  bool operand(Operand &O) {
    if (take("["))
      return address(O);
    if (!(take("{") ? vector(O) : scalar(O)))
      return false;
    if (!take("|"))
      return true;
    O = {.Is = Operand::Kind::Pair, .Parts = {O, {}}};
    return scalar(O.Parts.back());
  }

  StringRef Rest;
};

} // namespace

Expected<std::vector<Statement>> parse(StringRef Text) { return Parser(Text).run(); }

} // namespace gpurace::frontend::ptx
