#include "frontend/compile/Dialect.h"

#include "clang/Basic/LangOptions.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace gpurace::frontend {
namespace {

struct RawToken {
  tok::TokenKind Kind;
  MutableArrayRef<char> Chars;
  bool StartsLine;
  StringRef text() const { return {Chars.data(), Chars.size()}; }
};

std::vector<RawToken> lex(std::string &Text) {
  LangOptions Language;
  Language.CPlusPlus = Language.CPlusPlus11 = Language.CPlusPlus14 = true;
  Language.LineComment = Language.RawStringLiterals = true;
  Lexer Raw({}, Language, Text.data(), Text.data(), Text.data() + Text.size());
  std::vector<RawToken> Tokens;
  Token Next;
  for (Raw.LexFromRawLexer(Next); Next.isNot(tok::eof); Raw.LexFromRawLexer(Next)) {
    char *Start = Text.data() + Raw.getCurrentBufferOffset() - Next.getLength();
    Tokens.push_back({Next.getKind(), {Start, Next.getLength()}, Next.isAtStartOfLine()});
  }
  return Tokens;
}

/// The tokens at the front that together spell `Wanted`, or none.
ArrayRef<RawToken> spelling(ArrayRef<RawToken> Tokens, StringRef Wanted) {
  size_t Count = 0;
  while (Count < Tokens.size() && Wanted.consume_front(Tokens[Count].text()))
    if (++Count; Wanted.empty())
      return Tokens.take_front(Count);
  return {};
}

/// Moves three angle brackets next to each other, where only spaces are between them.
void joinBrackets(ArrayRef<RawToken> Tokens) {
  MutableArrayRef<char> Span(Tokens.front().Chars.begin(), Tokens.back().Chars.end());
  char Bracket = Span.front();
  if (llvm::all_of(Span, [&](char C) { return C == Bracket || C == ' ' || C == '\t'; }))
    std::stable_partition(Span.begin(), Span.end(), [&](char C) { return C == Bracket; });
}

void joinLaunchBrackets(ArrayRef<RawToken> Tokens) {
  bool InLaunch = false;
  for (size_t I = 1; I < Tokens.size(); ++I) {
    ArrayRef<RawToken> Rest = Tokens.drop_front(I);
    ArrayRef<RawToken> Brackets = spelling(Rest, InLaunch ? ">>>(" : "<<<");
    if (!Brackets.empty() && Tokens[I - 1].text() != "operator") {
      joinBrackets(InLaunch ? Brackets.drop_back() : Brackets);
      InLaunch = !InLaunch;
    } else if (Tokens[I].Kind == tok::semi) {
      InLaunch = false;
    }
  }
}

bool startsAsm(const RawToken &T) {
  return llvm::is_contained({"asm", "__asm", "__asm__"}, T.text());
}

/// nvcc knows no operand modifiers, so a letter after a single `%` starts a register's name.
void hideRegisterSigils(ArrayRef<RawToken> Tokens) {
  bool InTemplate = false;
  for (const RawToken &Next : Tokens) {
    if (startsAsm(Next))
      InTemplate = true;
    else if (llvm::is_contained({tok::colon, tok::coloncolon, tok::semi}, Next.Kind))
      InTemplate = false;
    if (!InTemplate || Next.Kind != tok::string_literal)
      continue;
    for (size_t I = 0; I + 1 < Next.Chars.size(); ++I) {
      if (Next.Chars[I] != '%')
        continue;
      if (llvm::isAlpha(Next.Chars[I + 1]) || Next.Chars[I + 1] == '_')
        Next.Chars[I] = RegisterSigil;
      ++I;
    }
  }
}

/// nvcc needs no comma between two operands of an `asm`.
void separateOperands(ArrayRef<RawToken> Tokens) {
  bool InAsm = false;
  for (auto [Last, Next] : llvm::zip(Tokens, Tokens.drop_front(!Tokens.empty()))) {
    InAsm = startsAsm(Last) || (InAsm && Last.Kind != tok::semi);
    char *Gap = Last.Chars.end();
    if (InAsm && Last.Kind == tok::r_paren && Next.Kind == tok::string_literal && *Gap == ' ' &&
        Next.Chars.size() <= 4 && Next.Chars.end()[0] == '(')
      *Gap = ',';
  }
}

/// The user's code is meant for nvcc, unless it knows Clang too. The toolkit's headers must not
/// see this macro, so it cannot simply be defined.
void claimToBeNvcc(ArrayRef<RawToken> Tokens) {
  if (llvm::any_of(Tokens, [](const RawToken &T) { return T.text() == "__clang__"; }))
    return;
  for (const RawToken &Next : Tokens)
    if (Next.text() == "__NVCC__")
      llvm::copy(StringRef("__CUDA__"), Next.Chars.begin());
}

} // namespace

void respellDialect(std::string &Text) {
  std::vector<RawToken> Tokens = lex(Text);
  hideRegisterSigils(Tokens);
  separateOperands(Tokens);
  claimToBeNvcc(Tokens);
  joinLaunchBrackets(Tokens);
}

std::string takeLeadingIncludes(std::string &Text) {
  size_t Annotation = Text.find("gpurace:");
  std::vector<RawToken> Tokens = lex(Text);
  std::string Directives, Taken;
  char *End = Text.data();
  int Depth = 0;
  bool Includes = false;
  for (ArrayRef<RawToken> Rest = Tokens; !Rest.empty() && Rest.front().Kind == tok::hash;) {
    size_t Count = 1 + Rest.drop_front().take_until([](auto &T) { return T.StartsLine; }).size();
    ArrayRef<RawToken> Line = Rest.take_front(Count);
    Rest = Rest.drop_front(Count);
    StringRef Name = Count > 1 ? Line[1].text() : "";
    char *LineEnd = Line.back().Chars.end();
    // These would mean something else in another file, and so would a comment of ours.
    if (Name == "line" || Count == 1 || Line[1].Kind != tok::raw_identifier ||
        static_cast<size_t>(LineEnd - Text.data()) > Annotation)
      break;
    Depth += Name.starts_with("if") - (Name == "endif");
    Includes |= Name == "include";
    Directives.append(Line.front().Chars.begin(), LineEnd) += '\n';
    if (Depth == 0 && std::exchange(Includes, false)) {
      Taken = Directives;
      End = LineEnd;
    }
  }
  std::replace_if(Text.data(), End, [](char C) { return C != '\n' && C != '\r'; }, ' ');
  return Taken;
}

} // namespace gpurace::frontend
