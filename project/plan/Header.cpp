#include "project/plan/Header.h"

#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gpurace {

/// Takes a line off `Text`, and gives what follows its `//`.
static std::optional<StringRef> takeComment(StringRef &Text) {
  StringRef Line = Text.substr(0, Text.find_first_of("\r\n"));
  Text = Text.drop_front(Line.size());
  Text.consume_front("\r");
  Text.consume_front("\n");
  Line = Line.trim();
  return Line.consume_front("//") ? std::optional(Line.ltrim()) : std::nullopt;
}

/// Splits as a shell does, except that a size such as `[16, 16]` is one word.
static std::vector<std::string> splitFlags(StringRef Line) {
  std::vector<std::string> Words;
  for (StringRef Token : splitWords(Line)) {
    if (Token.starts_with("//"))
      break;
    if (!Words.empty() && count(Words.back(), '[') > count(Words.back(), ']'))
      Words.back() += Token;
    else
      Words.push_back(Token.str());
  }
  return Words;
}

std::optional<Header> parseHeader(StringRef Text) {
  Text.consume_front(ByteOrderMark);
  std::optional<StringRef> First = takeComment(Text);
  if (!First)
    return std::nullopt;
  auto [Word, Kind] = First->split(':');
  Header Parsed{First->equals_insensitive("pass"), Kind.trim().upper()};
  if (!Parsed.Passes && !Word.rtrim().equals_insensitive("xfail"))
    return std::nullopt;
  if (std::optional<StringRef> Second = takeComment(Text); Second && Second->starts_with("-"))
    Parsed.Flags = splitFlags(*Second);
  return Parsed;
}

} // namespace gpurace
