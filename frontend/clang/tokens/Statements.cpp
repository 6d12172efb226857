#include "frontend/clang/tokens/Statements.h"

using namespace llvm;

namespace gpurace {
namespace {

constexpr StringRef ControlWords[] = {"if", "constexpr", "switch", "for", "while", "do"};

/// Each `read` takes at least one token, so it ends on any text.
class Reader {
public:
  explicit Reader(Tokens Rest) : Rest(Rest) {}

  Statement read() {
    Tokens Start = Rest;
    Statement Made;
    if (take("{")) {
      Made.Is = Statement::Kind::Block;
      while (!Rest.empty() && !take("}"))
        Made.Parts.push_back(read());
    } else if (!readSimple()) {
      readControl(Made);
    }
    Made.All = Start.drop_back(Rest.size());
    return Made;
  }

private:
  bool take(StringRef Text) {
    bool Found = !Rest.empty() && Rest.front().Text == Text;
    Rest = Rest.drop_front(Found);
    return Found;
  }

  /// Takes a token, or all that a bracket opens.
  Tokens takeGroup() {
    Tokens Start = Rest;
    for (int Depth = 0; !Rest.empty() && (Depth += nesting(Rest.consume_front())) > 0;)
      ;
    return Start.drop_back(Rest.size());
  }

  /// False when it meets a keyword, after at most a macro such as `UNROLL` or a label.
  bool readSimple() {
    do {
      if (is_contained(ControlWords, Rest.front().Text) && Rest.front().Text != "constexpr")
        return false;
    } while (takeGroup().front().Text != ";" && !Rest.empty() && Rest.front().Text != "}");
    return true;
  }

  void readControl(Statement &Made) {
    StringRef Word = Rest.consume_front().Text;
    Made.Is = Word == "if" || Word == "switch" ? Statement::Kind::If : Statement::Kind::Loop;
    take("constexpr");
    if (Tokens Head = Word == "do" ? Tokens() : takeGroup(); Head.size() > 2)
      Made.Condition = Head.drop_front().drop_back();
    do
      if (!Rest.empty())
        Made.Parts.push_back(read());
    while (Word == "if" && Made.Parts.size() == 1 && take("else"));
    if (Word == "do" && take("while")) {
      std::ignore = takeGroup();
      take(";");
    }
  }

  Tokens Rest;
};

constexpr StringRef Qualifiers[] = {"const", "noexcept", "mutable", "override"};

/// Takes the parentheses that `Before` ends with, if it does.
Tokens takeParentheses(Tokens &Before) {
  Tokens All = Before;
  if (!Before.empty() && Before.back().Text == ")")
    for (int Depth = 0; Before.size() > 1 && (Depth += nesting(Before.consume_back())) < 0;)
      ;
  return All.drop_front(Before.size());
}

/// Whether the brace after `Before` opens a function or a lambda.
bool opensFunction(Tokens Before) {
  if (Before.empty())
    return false;
  if (takeParentheses(Before).empty())
    return Before.back().Text == "]" || is_contained(Qualifiers, Before.back().Text);
  return !is_contained(ControlWords, Before.back().Text);
}

/// `Code[Open]` opens a function.
Statement readFunction(Tokens Code, size_t Open) {
  Statement Body = Reader(Code.drop_front(Open)).read();
  Tokens Before = Code.take_front(Open);
  while (Before.size() > 1 && is_contained(Qualifiers, Before.back().Text))
    Before.consume_back();
  Body.Parameters = takeParentheses(Before);
  Body.IsPlainLambda = Before.back().Text == "]";
  return Body;
}

} // namespace

bool isWord(const TextToken &Token) { return Token.Is == TextToken::Kind::Word; }

bool isStore(StringRef Operator) {
  return Operator == "++" || Operator == "--" ||
         (Operator.ends_with("=") && !is_contained({"==", "!=", "<=", ">="}, Operator));
}

int nesting(const TextToken &Token) {
  return is_contained({"(", "[", "{"}, Token.Text) - is_contained({")", "]", "}"}, Token.Text);
}

bool holdsDirective(Tokens Range) {
  std::string Text = textOf(Range).str();
  std::vector<TextToken> All = frontend::tokenise(Text);
  for (size_t I = 0; I + 1 < All.size(); ++I)
    if (All[I].InDirective && All[I].StartsLine && All[I + 1].Text != "pragma")
      return true;
  return false;
}

bool Statement::isSync() const {
  static constexpr StringRef Words[] = {"sync", "barrier", "wait", "fence"};
  Tokens Callee = All.take_until([](const TextToken &T) { return T.Text == "("; });
  if (Is != Kind::Simple || Callee.empty() || Callee.size() == All.size() ||
      any_of(Callee,
             [](const TextToken &T) { return T.Text.ends_with("=") || T.Text == "return"; }))
    return false;
  std::string Name = textOf(Callee.front().Text == "asm" ? All : Callee.take_back()).lower();
  StringRef Rest = Name;
  return any_of(Words,
                [&](StringRef Word) { return Rest.count(Word) > Rest.count("a" + Word.str()); });
}

bool Statement::mentions(StringRef Part) const {
  return any_of(All, [&](const TextToken &T) { return T.Text.contains(Part); });
}

StringRef textOf(Tokens Range) {
  const char *Begin = Range.front().Text.begin();
  return {Begin, size_t(Range.back().Text.end() - Begin)};
}

StatementPath Statements::pathTo(const char *Byte) {
  size_t Open = partition_point(Code, [&](const TextToken &T) { return T.Text.end() <= Byte; }) -
                Code.begin();
  for (unsigned Closed = 0;;) {
    if (Open-- == 0)
      return {};
    if (Code[Open].Text == "}")
      ++Closed;
    else if (Code[Open].Text == "{" && Closed != 0)
      --Closed;
    else if (Code[Open].Text == "{" && opensFunction(Tokens(Code).take_front(Open)))
      break;
  }
  auto [Entry, IsNew] = Bodies.try_emplace(Open);
  if (IsNew)
    Entry->second = readFunction(Code, Open);
  StatementPath Path = {&Entry->second};
  while (true) {
    auto Holder = find_if(Path.back()->Parts, [&](const Statement &Part) {
      return textOf(Part.All).begin() <= Byte && Byte < textOf(Part.All).end();
    });
    if (Holder == Path.back()->Parts.end())
      return Path;
    Path.push_back(&*Holder);
  }
}

} // namespace gpurace
