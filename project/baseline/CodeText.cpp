#include "project/baseline/CodeText.h"

#include "frontend/clang/tokens/Statements.h"
#include "support/Hash.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

#include <set>

using namespace llvm;

namespace gpurace {

using frontend::TextToken;

std::string spelling(ArrayRef<TextToken> Tokens) {
  std::string Code;
  StringRef Previous = "(";
  for (const TextToken &Token : Tokens) {
    if (!is_contained({"(", "[", ".", "->", "::"}, Previous) &&
        !is_contained({"(", "[", ".", "->", "::", ")", "]", ",", ";"}, Token.Text))
      Code += ' ';
    Code += Previous = Token.Text;
  }
  return Code;
}

/// The token after the parenthesis that closes the one at `Open`.
static size_t afterParentheses(ArrayRef<TextToken> Tokens, size_t Open) {
  int Depth = 0;
  for (size_t At = Open; At < Tokens.size(); ++At) {
    Depth += (Tokens[At].Text == "(") - (Tokens[At].Text == ")");
    if (Depth <= 0)
      return At + 1;
  }
  return Tokens.size();
}

const SourceStatements::Split &SourceStatements::split(const std::string &File) {
  auto [Entry, IsNew] = Files.try_emplace(File);
  auto &[Tokens, Starts] = Entry->second;
  if (!IsNew)
    return Entry->second;
  Tokens = frontend::codeTokens(Text.text(File));
  std::set<size_t> Cuts = {0, Tokens.size()};
  // A label is `case ...:`, or one word and a colon.
  auto EndsLabel = [&](size_t Colon) {
    size_t Start = *std::prev(Cuts.upper_bound(Colon));
    return Start + 1 == Colon || Entry->second.Tokens[Start].Text == "case";
  };
  for (auto [I, Token] : enumerate(Tokens))
    if (Token.Text == ";" || (Token.Text == ":" && EndsLabel(I)))
      Cuts.insert(I + 1);
    else if (is_contained({"{", "}", "else", "do"}, Token.Text))
      Cuts.insert({I, I + 1});
    else if (is_contained({"if", "for", "while", "switch"}, Token.Text))
      Cuts.insert(
          {I, afterParentheses(
                  Tokens, I + 1 + (I + 1 < Tokens.size() && Tokens[I + 1].Text == "constexpr"))});
  Starts.assign(Cuts.begin(), Cuts.end());
  return Entry->second;
}

size_t SourceStatements::tokenAt(const ir::Location &Where) {
  const char *At = Text.text(Where.File).begin() + Text.offset(Where);
  ArrayRef<TextToken> Tokens = split(Where.File).Tokens;
  return partition_point(Tokens, [&](const TextToken &T) { return T.Text.end() <= At; }) -
         Tokens.begin();
}

unsigned SourceStatements::indexAt(const ir::Location &Where) {
  ArrayRef<size_t> Starts = split(Where.File).Starts;
  return upper_bound(Starts, tokenAt(Where)) - Starts.begin() - 1;
}

std::string SourceStatements::textAt(const ir::Location &Where) {
  const auto &[Tokens, Starts] = split(Where.File);
  size_t At = tokenAt(Where), Index = indexAt(Where);
  if (At == Tokens.size())
    return "";
  size_t End = Starts[Index + 1];
  // All accesses in `REPEAT(a[i] = 0; b[i] = 1;)` are placed at the name, so take the whole call.
  if (At + 1 < Tokens.size() && Tokens[At + 1].Text == "(" && none_of(Tokens[At].Text, isLower))
    End = std::max(End, afterParentheses(Tokens, At + 1));
  return report::printable(spelling(ArrayRef(Tokens).slice(Starts[Index], End - Starts[Index])));
}

std::vector<std::string> SourceStatements::conditionsAround(const ir::Location &Where) {
  std::vector<std::string> Conditions;
  StringRef Code = Text.text(Where.File);
  if (Code.empty())
    return Conditions;
  Statements Functions(Code);
  StatementPath Path = Functions.pathTo(Code.begin() + Text.offset(Where));
  for (auto [Outer, Inner] : zip(Path, drop_begin(Path, !Path.empty())))
    if (!Outer->Condition.empty())
      Conditions.push_back((Inner == &Outer->Parts.front() ? "under " : "unless ") +
                           report::printable(spelling(Outer->Condition)));
  return Conditions;
}

namespace {

/// A macro, or a declaration outside functions and classes.
struct Definition {
  std::vector<StringRef> Tokens, Names;
};

/// The name that tokens such as `void f (` or `int n =` declare: the one before the last token.
std::optional<StringRef> declaredName(ArrayRef<StringRef> Tokens) {
  if (Tokens.size() < 2 || !is_contained({"(", "=", "[", "{", ";", ":", ","}, Tokens.back()))
    return std::nullopt;
  StringRef Name = Tokens.drop_back().back();
  bool IsAttribute = Name.starts_with("__") && Name.ends_with("__");
  return report::isIdentifierByte(Name.front()) && !IsAttribute ? std::optional(Name)
                                                                : std::nullopt;
}

std::vector<Definition> definitionsIn(StringRef Text) {
  std::vector<Definition> Found;
  Definition Open, Directive;
  auto EndDirective = [&] {
    if (Directive.Tokens.size() > 2 && Directive.Tokens[1] == "define")
      Found.push_back({Directive.Tokens, {Directive.Tokens[2]}});
    Directive = {};
  };
  int Depth = 0;
  for (const TextToken &Token : frontend::tokenise(Text)) {
    if (Token.StartsLine)
      EndDirective();
    if (Token.Is == TextToken::Kind::Comment)
      continue;
    if (Token.InDirective) {
      Directive.Tokens.push_back(Token.Text);
      if (Depth > 0)
        Open.Tokens.push_back(Token.Text);
      continue;
    }
    bool OpensScope = Token.Text == "{" && !Open.Tokens.empty() &&
                      (Open.Tokens.back() == "\"C\"" || is_contained(Open.Tokens, "namespace"));
    if (Depth == 0 && (OpensScope || Token.Text == "}")) {
      Open = {};
      continue;
    }
    Open.Tokens.push_back(Token.Text);
    if (Depth == 0 || is_contained(ArrayRef(Open.Tokens).take_front(2), "enum"))
      if (std::optional<StringRef> Name = declaredName(Open.Tokens))
        Open.Names.push_back(*Name);
    Depth = std::max(0, Depth + is_contained({"{", "("}, Token.Text) -
                            is_contained({"}", ")"}, Token.Text));
    if (Depth == 0 && is_contained({";", "}"}, Token.Text))
      Found.push_back(std::exchange(Open, {}));
  }
  EndDirective();
  if (!Open.Tokens.empty())
    Found.push_back(Open);
  return Found;
}

} // namespace

std::string definitionsHash(ArrayRef<ir::Location> Roots, ArrayRef<std::string> Files,
                            report::Sources &Text) {
  std::map<std::string, std::vector<Definition>> ByFile;
  for (const std::string &File : Files)
    ByFile[File];
  for (const ir::Location &Root : Roots)
    ByFile[Root.File];
  StringMap<std::vector<const Definition *>> ByName;
  for (auto &[File, Definitions] : ByFile)
    for (const Definition &Each : Definitions = definitionsIn(Text.text(File)))
      for (StringRef Name : Each.Names)
        ByName[Name].push_back(&Each);

  SetVector<const Definition *> Reached;
  for (const ir::Location &Root : Roots) {
    const char *At = Text.text(Root.File).begin() + Text.offset(Root);
    for (const Definition &Each : ByFile[Root.File])
      if (Each.Tokens.front().begin() <= At && At < Each.Tokens.back().end())
        Reached.insert(&Each);
  }
  std::set<std::string> Codes;
  for (size_t I = 0; I < Reached.size(); ++I) {
    Codes.insert(join(Reached[I]->Tokens, ""));
    for (StringRef Word : Reached[I]->Tokens)
      Reached.insert_range(std::exchange(ByName[Word], {}));
  }
  return hashText(join(Codes, "\n"));
}

} // namespace gpurace
