#include "repair/Editor.h"

#include "support/Files.h"

#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace gpurace {

std::optional<Gap> gapBefore(const StatementPath &Path, size_t Depth) {
  if (Depth == 0 || Depth >= Path.size() || Path[Depth - 1]->Is != Statement::Kind::Block)
    return std::nullopt;
  return Gap{Path[Depth - 1], size_t(Path[Depth] - Path[Depth - 1]->Parts.data())};
}

StatementPath Editor::pathTo(const ir::Location &Where) {
  if (Where.File != File || Where.Line == 0)
    return {};
  return Code.pathTo(Text.text(File).begin() + Text.offset(Where));
}

const Statement *Editor::bodyOf(const Statement &S) {
  StatementPath Path = Code.pathTo(S.All.front().Text.end());
  return Path.empty() ? &S : Path.front();
}

const Statement *Editor::functionOf(const Statement &S) {
  const Statement *Body = bodyOf(S);
  while (Body->IsPlainLambda) {
    StatementPath Around = Code.pathTo(Body->All.front().Text.begin());
    if (Around.empty())
      break;
    Body = Around.front();
  }
  return Body;
}

const Statement *Editor::syncOn(unsigned Line) {
  for (unsigned Column = 1; Column <= Text.line({File, Line}).size(); ++Column)
    if (StatementPath Path = pathTo({File, Line, Column});
        !Path.empty() && Path.back()->isSync() && start(*Path.back()).Line == Line)
      return Path.back();
  return nullptr;
}

StringRef Editor::lineEnd() {
  StringRef First = Text.text(File).drop_front(Text.line({File, 1}).size());
  return First.starts_with("\r\n") ? "\r\n" : First.starts_with("\r") ? "\r" : "\n";
}

StringRef Editor::indentationOf(const Statement &S) {
  return report::indentation(Text.line(start(S)));
}

std::string Editor::newLineAt(const Statement &S) { return (lineEnd() + indentationOf(S)).str(); }

std::pair<ir::Location, bool> Editor::endBefore(Gap At) {
  ir::Location End = Text.locate(File, At.tokenBefore().end());
  StringRef Rest = Text.line(End).substr(End.Column - 1).trim();
  bool IsComment =
      Rest.starts_with("//") || (Rest.starts_with("/*") && Rest.find("*/") == Rest.size() - 2);
  return {End, (Rest.empty() || IsComment) && !Rest.ends_with("\\")};
}

std::string Editor::indentationAt(Gap At) {
  if (At.Block->Parts.empty())
    return indentationOf(*At.Block).str() + "  ";
  return indentationOf(At.Block->Parts[std::min(At.Index, At.Block->Parts.size() - 1)]).str();
}

ir::Location Editor::start(Gap At) {
  auto [End, EndsLine] = endBefore(At);
  return EndsLine ? ir::Location{File, End.Line + 1, unsigned(indentationAt(At).size()) + 1} : End;
}

report::Edit Editor::insert(Gap At, StringRef Added) {
  auto [End, EndsLine] = endBefore(At);
  if (!EndsLine)
    return {End, 0, " " + Added.str()};
  return {{File, End.Line + 1, 1}, 0, (indentationAt(At) + Added + lineEnd()).str()};
}

report::Edit Editor::insertLineAbove(unsigned Line, StringRef Added) {
  ir::Location Start{File, Line, 1};
  if (Line == 1 && Text.text(File).starts_with(ByteOrderMark))
    Start.Column += ByteOrderMark.size();
  return {Start, 0, (report::indentation(Text.line(Start)) + Added + lineEnd()).str()};
}

report::Edit Editor::replace(StringRef Old, std::string New) {
  return {Text.locate(File, Old.begin()), unsigned(Old.size()), std::move(New)};
}

report::Edit Editor::remove(const Statement &S) {
  ir::Location Start = start(S);
  if (StringRef Code = textOf(S.All); Text.line(Start).trim() != Code)
    return {Start, unsigned(Code.size() + std::strspn(Code.end(), " \t")), ""};
  Start.Column = 1;
  return {Start, unsigned(Text.offset({File, Start.Line + 1, 1}) - Text.offset(Start)), ""};
}

EditedText Editor::apply(std::vector<report::Edit> Edits) {
  stable_sort(Edits, [](const auto &A, const auto &B) { return A.Where < B.Where; });
  StringRef Old = Text.text(File);
  EditedText New{.OldLines = {0, 0}};
  // A new line counts as the old line of its first copied byte that is no blank.
  auto Add = [&](StringRef Piece, bool IsOld) {
    for (const char &C : Piece) {
      if (C == '\r' || (C == '\n' && !New.Text.ends_with('\r')))
        New.OldLines.push_back(0);
      else if (IsOld && New.OldLines.back() == 0 && !StringRef(" \t\n").contains(C))
        New.OldLines.back() = Text.locate(File, &C).Line;
      New.Text += C;
    }
  };
  size_t Copied = 0;
  for (const report::Edit &Change : Edits) {
    Add(Old.slice(Copied, Text.offset(Change.Where)), true);
    Add(Change.Text, false);
    Copied = Text.offset(Change.Where) + Change.Length;
  }
  Add(Old.substr(Copied), true);
  return New;
}

} // namespace gpurace
