#include "driver/repair/Branches.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gpurace::driver {
namespace {

using frontend::TextToken;

bool isWord(const TextToken &Token) { return Token.Is == TextToken::Kind::Word; }

bool isStore(StringRef Text) {
  return Text == "++" || Text == "--" ||
         (Text.ends_with("=") && !is_contained({"==", "!=", "<=", ">="}, Text));
}

/// Only names, numbers and operators: no call, no load through a pointer and no side effect.
bool isPlain(Tokens Condition) {
  for (auto [I, Token] : enumerate(Condition)) {
    bool AfterValue = I != 0 && (isWord(Condition[I - 1]) || Condition[I - 1].Text == ")" ||
                                 isdigit(Condition[I - 1].Text.bytes_begin()[0]));
    if (isStore(Token.Text) || is_contained({"[", "->", ";"}, Token.Text) ||
        Token.Text == (AfterValue ? "(" : "*"))
      return false;
  }
  return !Condition.empty();
}

/// Whether `Code` assigns `Name`, or hands it to something that could.
bool mayChange(Tokens Code, StringRef Name) {
  for (size_t I = 0; I + 1 < Code.size(); ++I) {
    StringRef Before = I == 0 ? ";" : Code[I - 1].Text, After = Code[I + 1].Text;
    if (Code[I].Text == Name &&
        (isStore(After) || is_contained({"++", "--", "&"}, Before) ||
         (After == "." && !Name.ends_with("Idx") && !Name.ends_with("Dim")) ||
         (is_contained({"(", ","}, Before) && is_contained({")", ","}, After))))
      return true;
  }
  return false;
}

/// The names that a statement may declare: each that follows a word, `*`, `&`, `>` or `,` and
/// stands outside brackets before the end of a declarator.
std::vector<StringRef> declaredBy(const Statement &S) {
  std::vector<StringRef> Names;
  int Depth = 0;
  for (size_t I = 1; S.Is == Statement::Kind::Simple && I + 1 < S.All.size(); ++I) {
    const TextToken &Before = S.All[I - 1];
    Depth += is_contained({"(", "["}, Before.Text) - is_contained({")", "]"}, Before.Text);
    if (Depth == 0 && isWord(S.All[I]) &&
        (isWord(Before) || is_contained({"*", "&", "&&", ">", ">>", ","}, Before.Text)) &&
        is_contained({"=", ";", ",", "[", "(", "{"}, S.All[I + 1].Text))
      Names.push_back(S.All[I].Text);
  }
  return Names;
}

/// The statements of an arm, which need not have braces.
ArrayRef<Statement> contents(const Statement &Arm) {
  return Arm.Is == Statement::Kind::Block ? ArrayRef(Arm.Parts) : ArrayRef(Arm);
}

/// Removes one statement of an arm, and an `else` that this leaves with not even a comment.
report::Edit removeFrom(const Statement &If, const Statement &Arm, const Statement &Barrier,
                        Editor &Source) {
  const char *From = textOf(If.Parts.front().All).end();
  if (StringRef Else(From, textOf(Arm.All).end() - From);
      !Else.empty() && contents(Arm).size() == 1 && Else.find_first_of("/#") == StringRef::npos)
    return Source.replace(Else, "");
  return &Arm == &Barrier ? Source.replace(textOf(Arm.All), "{}") : Source.remove(Barrier);
}

} // namespace

std::optional<report::Edit> splitBranch(const Statement &If, Gap At, StringRef Barrier,
                                        Editor &Source) {
  if (If.All.front().Text != "if" || At.Block != &If.Parts.front() || !isPlain(If.Condition) ||
      At.Index == 0 || At.Index >= At.Block->Parts.size())
    return std::nullopt;
  ArrayRef<Statement> Before = ArrayRef(At.Block->Parts).take_front(At.Index);
  Tokens After(At.Block->Parts[At.Index].All.begin(), At.Block->All.end());
  for (const Statement &Earlier : Before) {
    std::vector<StringRef> Declared = declaredBy(Earlier);
    if (any_of(After, [&](const TextToken &T) { return is_contained(Declared, T.Text); }) ||
        any_of(If.Condition,
               [&](const TextToken &T) { return isWord(T) && mayChange(Earlier.All, T.Text); }))
      return std::nullopt;
  }
  std::string NewLine = Source.newLineAt(If);
  std::string Lines = formatv("}{0}{1}{0}if ({2}) {{", NewLine, Barrier, textOf(If.Condition));
  report::Edit Change = Source.insert(At, Lines);
  // The closing brace goes under the `if`, and not under its arm.
  if (Change.Where.Column == 1)
    Change.Text = StringRef(NewLine).ltrim("\r\n").str() + StringRef(Change.Text).ltrim().str();
  return Change;
}

std::vector<report::Repair> hoists(const StatementPath &Path, Editor &Source) {
  std::vector<report::Repair> Found;
  if (Path.size() < 3 || !Path.back()->isSync())
    return Found;
  size_t Depth = Path.size() - (Path[Path.size() - 2]->Is == Statement::Kind::Block ? 3 : 2);
  const Statement &If = *Path[Depth];
  std::optional<Gap> Outside = gapBefore(Path, Depth);
  if (If.All.front().Text != "if" || !Outside)
    return Found;

  StringRef Barrier = textOf(Path.back()->All);
  auto IsBarrier = [&](const Statement &S) { return textOf(S.All) == Barrier; };
  auto Add = [&](const ir::Location &Where, std::vector<report::Edit> Edits) {
    Found.push_back(
        {Where, formatv("Move '{0}' out of the branch", Barrier),
         formatv("moving '{0}' out of the branch, to here, removes the divergence", Barrier),
         std::move(Edits)});
  };
  // Where each arm that has the barrier starts with it, or ends with it.
  for (bool AtEnd : {false, true}) {
    Gap To{Outside->Block, Outside->Index + AtEnd};
    std::vector<report::Edit> Edits = {Source.insert(To, Barrier)};
    bool Fits = true;
    for (const Statement &Arm : If.Parts)
      if (ArrayRef<Statement> Inside = contents(Arm); any_of(Inside, IsBarrier)) {
        const Statement &Edge = AtEnd ? Inside.back() : Inside.front();
        Fits &= IsBarrier(Edge);
        Edits.push_back(removeFrom(If, Arm, Edge, Source));
      }
    if (Fits)
      Add(Source.start(To), Edits);
  }

  const Statement &Then = If.Parts.front(), &Else = If.Parts.back();
  auto Middle = find_if(Then.Parts, IsBarrier);
  bool ElseOnlyWaits = contents(Else).size() == 1 && IsBarrier(contents(Else).front());
  if (Middle == Then.Parts.end() || (&Else != &Then && !ElseOnlyWaits))
    return Found;
  if (auto Split = splitBranch(If, {&Then, size_t(Middle - Then.Parts.begin())}, Barrier, Source)) {
    std::vector<report::Edit> Edits = {*Split, Source.remove(*Middle)};
    if (&Else != &Then)
      Edits.push_back(removeFrom(If, Else, contents(Else).front(), Source));
    Add(Source.start(*Middle), Edits);
  }
  return Found;
}

} // namespace gpurace::driver
