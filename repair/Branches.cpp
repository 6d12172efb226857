// Edits that put a barrier outside the `if` that it stands in.
#include "repair/Candidates.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gpurace {
namespace {

/// Words in a condition that name no variable, or one that never changes.
constexpr StringRef FixedWords[] = {"threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize",
                                    "int",       "unsigned", "long",     "size_t"};

/// Calls that only synchronise. A helper with such a word in its name may do more.
constexpr StringRef BarrierWords[] = {
    "__syncthreads", "__syncwarp", "__barrier_sync", "__barrier_sync_count",
    "sync",          "asm",        "barrier",        "work_group_barrier"};

bool endsValue(const TextToken &Token) {
  return isWord(Token) || is_contained({")", "]"}, Token.Text) ||
         isdigit(Token.Text.bytes_begin()[0]);
}

/// Only names, numbers and operators: no call, no load through a pointer and no side effect.
bool isPlain(Tokens Condition) {
  for (auto [I, Token] : enumerate(Condition)) {
    bool AfterValue = I != 0 && endsValue(Condition[I - 1]);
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

/// Whether a pointer, a reference or a lambda in `Code` may reach the variable.
bool mayAlias(Tokens Code, StringRef Name) {
  for (size_t I = 2; I + 2 < Code.size(); ++I) {
    if (Code[I].Text != "&" && Code[I].Text != "&&")
      continue;
    bool IsPrefix = Code[I].Text == "&" && (!endsValue(Code[I - 1]) || Code[I - 1].Text == ")");
    if ((IsPrefix && is_contained({Name, StringRef("]"), StringRef(",")}, Code[I + 1].Text)) ||
        (I + 3 < Code.size() && is_contained({"=", "{"}, Code[I + 2].Text) &&
         Code[I + 3].Text == Name))
      return true;
  }
  return false;
}

/// The names that a statement may declare: each that follows a word, `*`, `&`, `>` or `,` and
/// stands outside brackets and initialisers, before the end of a declarator.
std::vector<Tokens> declaredBy(const Statement &S) {
  std::vector<Tokens> Names;
  int Depth = 0;
  bool InValue = false, InBinding = false;
  for (size_t I = 1; S.Is == Statement::Kind::Simple && I + 1 < S.All.size(); ++I) {
    const TextToken &Before = S.All[I - 1];
    Depth += nesting(Before);
    if (Depth == 0)
      InValue = isStore(Before.Text) || (InValue && Before.Text != ",");
    // As in `auto [a, b] = pair;`.
    InBinding = !InValue && (InBinding || Before.Text == "auto");
    if (!InValue && isWord(S.All[I]) &&
        (InBinding ||
         (Depth == 0 &&
          (isWord(Before) || is_contained({"*", "&", "&&", ">", ">>", ","}, Before.Text)) &&
          is_contained({"=", ";", ",", "[", "(", "{"}, S.All[I + 1].Text))))
      Names.push_back(S.All.slice(I, 1));
  }
  return Names;
}

bool uses(Tokens Code, StringRef Name) {
  return any_of(Code, [&](const TextToken &T) { return T.Text == Name; });
}

/// Whether the function seems to have a parameter or a local variable of this name.
bool declares(const Statement &Body, StringRef Name) {
  for (size_t I = 1; I + 1 < Body.All.size(); ++I)
    if (const TextToken &Before = Body.All[I - 1];
        Body.All[I].Text == Name &&
        (isWord(Before) || (is_contained({",", "*"}, Before.Text) && Body.All[I + 1].Text == "=")))
      return true;
  return uses(Body.Parameters, Name);
}

/// Assertions that only the thread's own statements can change the condition: each name in it is a
/// constant or a local variable. Nothing when something else may reach such a variable.
std::optional<std::string> assertPrivate(Tokens Condition, const Statement &Body) {
  std::string Code, Name;
  for (auto [I, Token] : enumerate(Condition)) {
    if (!(isWord(Token) || Token.Text == "::") || is_contained(FixedWords, Token.Text) ||
        (I != 0 && Condition[I - 1].Text == "."))
      continue;
    Name += Token.Text;
    if (Token.Text == "::" || (I + 1 < Condition.size() && Condition[I + 1].Text == "::"))
      continue;
    if (!declares(Body, Name))
      Code += staticAssert("__builtin_constant_p(" + Name + ")");
    else if (mayAlias(Body.All, Name))
      return std::nullopt;
    else // A lambda cannot capture a shared, static or global variable.
      Code += "(void)[" + Name + "] {}; " + staticAssert("!__is_reference(decltype(" + Name + "))");
    Name.clear();
  }
  return Code;
}

bool onlySynchronises(const Statement &S) {
  return S.isSync() && any_of(BarrierWords, [&](StringRef Word) { return uses(S.All, Word); }) &&
         none_of(S.All, [](const TextToken &T) { return isStore(T.Text); });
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

std::optional<Candidate> splitBranch(const Statement &If, Gap At, StringRef Barrier,
                                     Editor &Source) {
  if (If.All.front().Text != "if" || At.Block != &If.Parts.front() || !isPlain(If.Condition) ||
      If.All[1].Text != "(" || At.Index == 0 || At.Index >= At.Block->Parts.size() ||
      holdsDirective(If.All))
    return std::nullopt;
  std::optional<std::string> Assertions = assertPrivate(If.Condition, *Source.bodyOf(If));
  if (!Assertions)
    return std::nullopt;
  ArrayRef<Statement> Before = ArrayRef(At.Block->Parts).take_front(At.Index);
  Tokens After(At.next().All.begin(), At.Block->All.end());
  for (const Statement &Earlier : Before) {
    if (any_of(If.Condition,
               [&](const TextToken &T) { return isWord(T) && mayChange(Earlier.All, T.Text); }))
      return std::nullopt;
    // The life of these ends at the new brace, which a destructor or a pointer would notice.
    for (Tokens Name : declaredBy(Earlier)) {
      if (uses(After, textOf(Name)) || mayAlias(At.Block->All, textOf(Name)))
        return std::nullopt;
      *Assertions += staticAssert("!__is_array(" + typeOf(Name) +
                                  ") && __is_trivially_destructible(" + typeOf(Name) + ")");
    }
  }
  std::string NewLine = Source.newLineAt(If);
  std::string Lines = formatv("}{0}{1}{0}if ({2}) {{", NewLine, Barrier, textOf(If.Condition));
  report::Edit Change = Source.insert(At, Lines);
  // The closing brace goes under the `if`, and not under its arm.
  if (Change.Where.Column == 1)
    Change.Text = StringRef(NewLine).ltrim("\r\n").str() + StringRef(Change.Text).ltrim().str();
  return Candidate{{.Where = Source.start(At), .Edits = {Change}},
                   {compileAt(At, *Assertions, Source)},
                   /*DependsOnCallers=*/true};
}

std::vector<Candidate> hoists(const StatementPath &Path, Editor &Source) {
  std::vector<Candidate> Found;
  if (Path.size() < 3 || !onlySynchronises(*Path.back()))
    return Found;
  size_t Depth = Path.size() - (Path[Path.size() - 2]->Is == Statement::Kind::Block ? 3 : 2);
  const Statement &If = *Path[Depth];
  std::optional<Gap> Outside = gapBefore(Path, Depth);
  // A barrier that moves up lands after the token before the `if`.
  if (If.All.front().Text != "if" || !Outside ||
      holdsDirective(Tokens(If.All.begin() - 1, If.All.end())))
    return Found;
  for (const Statement &Arm : If.Parts)
    for (const Statement &S : contents(Arm))
      if (any_of(declaredBy(S), [&](Tokens Name) { return uses(Path.back()->All, textOf(Name)); }))
        return Found;

  StringRef Barrier = textOf(Path.back()->All);
  auto IsBarrier = [&](const Statement &S) { return textOf(S.All) == Barrier; };
  auto Add = [&](const ir::Location &Where, std::vector<report::Edit> Edits,
                 std::vector<report::Edit> Assertions = {}) {
    Found.push_back(
        {{Where, formatv("Move '{0}' out of the branch", Barrier),
          formatv("moving '{0}' out of the branch, to here, removes the divergence", Barrier),
          std::move(Edits)},
         std::move(Assertions),
         /*DependsOnCallers=*/true});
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
    std::vector<report::Edit> Edits = {Split->Fix.Edits.front(), Source.remove(*Middle)};
    if (&Else != &Then)
      Edits.push_back(removeFrom(If, Else, contents(Else).front(), Source));
    Add(Source.start(*Middle), Edits, Split->Assertions);
  }
  return Found;
}

} // namespace gpurace
