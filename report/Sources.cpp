#include "report/Sources.h"

#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace gpurace::report {

void Sources::set(const std::string &File, std::string Text) {
  Entry &Stored = Entries[File] = {std::move(Text)};
  for (StringRef Rest = Stored.Text; !Rest.empty();) {
    Stored.Lines.push_back(Rest.take_until([](char C) { return C == '\n' || C == '\r'; }));
    Rest = Rest.drop_front(Stored.Lines.back().size());
    Rest.consume_front("\r");
    Rest.consume_front("\n");
  }
}

const Sources::Entry &Sources::entry(const std::string &File) {
  if (!Entries.contains(File)) {
    auto Buffer = MemoryBuffer::getFile(File);
    set(File, Buffer ? (*Buffer)->getBuffer().str() : "");
  }
  return Entries[File];
}

StringRef Sources::line(const ir::Location &Where) {
  ArrayRef<StringRef> Lines = lines(Where.File);
  return Where.Line >= 1 && Where.Line <= Lines.size() ? Lines[Where.Line - 1] : "";
}

ir::Location Sources::locate(const std::string &File, const char *At) {
  ArrayRef<StringRef> Lines = lines(File);
  unsigned Line =
      partition_point(Lines, [&](StringRef L) { return L.begin() <= At; }) - Lines.begin();
  return {File, Line, Line == 0 ? 1 : unsigned(At - Lines[Line - 1].begin()) + 1};
}

size_t Sources::offset(const ir::Location &Where) {
  StringRef Whole = text(Where.File);
  ArrayRef<StringRef> Lines = lines(Where.File);
  if (Where.Line == 0 || Where.Line > Lines.size())
    return Whole.size();
  return std::min<size_t>(Lines[Where.Line - 1].begin() - Whole.begin() + Where.Column -
                              (Where.Column != 0),
                          Whole.size());
}

bool isIdentifierByte(char C) { return isAlnum(C) || C == '_' || !isASCII(C); }

/// The bracket that matches the one at `At`, looking in the direction of `Step`.
static std::optional<size_t> partner(StringRef Line, size_t At, int Step) {
  StringRef Pair = StringRef("()").contains(Line[At])   ? "()"
                   : StringRef("[]").contains(Line[At]) ? "[]"
                                                        : "<>";
  int Depth = 0;
  for (; At < Line.size(); At += Step) {
    Depth += (Line[At] == Pair[0]) - (Line[At] == Pair[1]);
    if (Depth == 0)
      return At;
  }
  return std::nullopt;
}

/// Where the postfix expression that has reached `At` ends.
static size_t postfixEnd(StringRef Line, size_t At) {
  while (At < Line.size()) {
    StringRef Rest = Line.drop_front(At);
    if (isIdentifierByte(Rest[0]) || Rest[0] == '.') {
      ++At;
    } else if (Rest.starts_with("->") || Rest.starts_with("::")) {
      At += 2;
    } else if (Rest[0] == '(' || Rest[0] == '[') {
      At = partner(Line, At, 1).value_or(Line.rtrim().size() - 1) + 1;
    } else if (auto Close = Rest[0] == '<' ? partner(Line, At, 1) : std::nullopt;
               Close && Line.drop_front(*Close).starts_with(">(")) {
      At = *Close + 1;
    } else {
      break;
    }
  }
  return At;
}

/// Where the postfix expression that ends at `At` starts.
static size_t postfixBegin(StringRef Line, size_t At) {
  while (At > 0) {
    StringRef Before = Line.take_front(At);
    char Last = Before.back();
    if (isIdentifierByte(Last) || Last == '.') {
      --At;
    } else if (Before.ends_with("->") || Before.ends_with("::")) {
      At -= 2;
    } else if (Last == ')' || Last == ']' || (Last == '>' && Line.substr(At).starts_with("("))) {
      std::optional<size_t> Open = partner(Line, At - 1, -1);
      if (!Open)
        break;
      At = *Open;
    } else {
      break;
    }
  }
  return At;
}

static bool startsWithStore(StringRef Text) {
  if (Text.starts_with("++") || Text.starts_with("--"))
    return true;
  return Text.ltrim("+-*/%&|^<>").starts_with("=");
}

Span Sources::expression(const ir::Location &Where) {
  StringRef Line = line(Where);
  if (Where.Column == 0 || Where.Column > Line.size())
    return {unsigned(indentation(Line).size()), unsigned(Line.rtrim().size())};
  size_t At = Where.Column - 1;
  StringRef Rest = Line.drop_front(At);
  bool IsPrefix = (Rest.starts_with("++") || Rest.starts_with("--")) &&
                  postfixEnd(Line, At + 2 + Rest.substr(2).starts_with("*")) > At + 2;
  if (startsWithStore(Rest) && !IsPrefix) {
    size_t End = Line.take_front(At).rtrim().size();
    size_t Begin = postfixBegin(Line, End);
    if (Begin < End)
      return {unsigned(Line.take_front(Begin).rtrim('*').size()), unsigned(End)};
  }
  size_t Operand = Line.size() - Rest.ltrim("+-*").size();
  size_t Begin = isIdentifierByte(Rest[0]) && !Line.take_front(At).ends_with(")")
                     ? postfixBegin(Line, At)
                     : At;
  return {unsigned(Begin), unsigned(std::max(postfixEnd(Line, Operand), At + 1))};
}

ir::Location Sources::start(const ir::Location &Where) {
  if (line(Where).empty())
    return Where;
  return {Where.File, Where.Line, expression(Where).Begin + 1};
}

StringRef indentation(StringRef Line) { return Line.drop_back(Line.ltrim(" \t").size()); }

std::string printable(StringRef Text) {
  Text.consume_front(ByteOrderMark);
  std::string Clean = json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
  for (char &C : Clean)
    if (isASCII(C) && !isPrint(C) && C != '\t')
      C = '?';
  return Clean;
}

unsigned utf16Length(StringRef Line, unsigned Bytes) {
  SmallVector<UTF16> Units;
  convertUTF8ToUTF16String(printable(Line.take_front(Bytes)), Units);
  return Units.size();
}

} // namespace gpurace::report
