#include "frontend/clang/tokens/Tokens.h"

#include "clang/Basic/LangOptions.h"
#include "clang/Lex/Lexer.h"

using namespace clang;

namespace gpurace::frontend {

std::vector<TextToken> tokenise(StringRef Text) {
  LangOptions Language;
  Language.CPlusPlus = Language.CPlusPlus11 = Language.CPlusPlus14 = true;
  Language.LineComment = Language.RawStringLiterals = true;
  Lexer Raw({}, Language, Text.begin(), Text.begin(), Text.end());
  Raw.SetCommentRetentionState(true);
  std::vector<TextToken> Tokens;
  bool InDirective = false;
  Token Next;
  for (Raw.LexFromRawLexer(Next); Next.isNot(tok::eof); Raw.LexFromRawLexer(Next)) {
    if (Next.isAtStartOfLine())
      InDirective = Next.is(tok::hash);
    Tokens.push_back({Next.is(tok::raw_identifier) ? TextToken::Kind::Word
                      : Next.is(tok::comment)      ? TextToken::Kind::Comment
                                                   : TextToken::Kind::Other,
                      {Raw.getBufferLocation() - Next.getLength(), Next.getLength()},
                      Next.isAtStartOfLine(),
                      InDirective});
  }
  return Tokens;
}

std::vector<TextToken> codeTokens(StringRef Text) {
  std::vector<TextToken> Tokens = tokenise(Text);
  llvm::erase_if(
      Tokens, [](const TextToken &T) { return T.InDirective || T.Is == TextToken::Kind::Comment; });
  return Tokens;
}

} // namespace gpurace::frontend
