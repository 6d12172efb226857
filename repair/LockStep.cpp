#include "repair/Candidates.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gpurace {

constexpr StringRef WarpSync = "__syncwarp();";

/// The right side of an assignment that is all of the statement. Empty for any other statement.
static Tokens rightSide(const Statement &S) {
  int Depth = 0;
  size_t Operator = 0;
  for (auto [I, Token] : enumerate(S.All)) {
    Depth += nesting(Token);
    if (Depth != 0)
      continue;
    // Two words in a row start a declaration, whose scope the braces would end.
    bool Declares = Operator == 0 && I != 0 && isWord(S.All[I - 1]) &&
                    (isWord(Token) || is_contained({"*", "&"}, Token.Text));
    if (Declares || Token.Text == "," || (Operator == 0 && Token.Text == "?"))
      return {};
    if (Operator == 0 && isStore(Token.Text) && Token.Text.ends_with("="))
      Operator = I;
  }
  if (Operator == 0 || S.All[Operator + 1].Text == "{")
    return {};
  return S.All.drop_front(Operator + 1).drop_back();
}

std::optional<Candidate> syncWarpRun(ArrayRef<const report::Finding *> Run, Editor &Source) {
  struct Step {
    /// After it, where it stands directly in a block.
    std::optional<Gap> Next;
    bool RacesWithItself = false;
  };
  MapVector<const Statement *, Step> Steps;
  for (const report::Finding *F : Run) {
    std::array Paths = {Source.pathTo(F->where()), Source.pathTo(F->lastWhere())};
    for (const StatementPath &Path : Paths) {
      if (Path.empty() || Path.back()->Is != Statement::Kind::Simple ||
          Path.back()->All.size() < 2 || Path.back()->All.back().Text != ";" ||
          holdsDirective(Path.back()->All))
        return std::nullopt;
      Step &Here = Steps[Path.back()];
      Here.RacesWithItself |= Paths[0] == Paths[1];
      if (std::optional<Gap> At = gapBefore(Path, Path.size() - 1))
        Here.Next = {At->Block, At->Index + 1};
    }
  }
  if (none_of(Steps.values(), [](const Step &Each) { return Each.RacesWithItself; }))
    return std::nullopt;

  auto InOrder = Steps.takeVector();
  sort(InOrder, [](auto &A, auto &B) { return A.first->All.begin() < B.first->All.begin(); });
  Candidate Made{.DependsOnCallers = true};
  // The semicolon stays, by which the line is known again.
  auto Replace = [&](const Statement &S, const std::string &Start) {
    std::string End = formatv(" {0} }", WarpSync);
    Made.Fix.Edits.push_back(Source.replace(textOf(S.All.drop_back()), Start));
    Made.Fix.Edits.push_back(Source.replace(S.All.back().Text.take_back(0), End));
    return Start + ";" + End;
  };
  for (const auto &[S, Each] : InOrder) {
    Made.Assertions.push_back(assertDeviceOnly(*S, Source));
    Tokens Value = Each.RacesWithItself ? rightSide(*S) : Tokens();
    if (Value.empty()) {
      if (Each.RacesWithItself)
        return std::nullopt;
      if (Each.Next)
        Made.Fix.Edits.push_back(Source.insert(*Each.Next, WarpSync));
      else
        Replace(*S, "{ " + textOf(S->All.drop_back()).str());
      continue;
    }
    std::string Name = "value";
    while (any_of(S->All, [&](const TextToken &T) { return T.Text == Name; }))
      Name += '_';
    std::string Code = Replace(*S, formatv("{{ auto {0} = {1}; {2} {3} {0}", Name, textOf(Value),
                                           WarpSync, textOf(S->All.drop_back(Value.size() + 1))));
    if (Made.Fix.Message.empty()) {
      Made.Fix.Where = Source.start(*S);
      Made.Fix.Message = InOrder.size() == 1
                             ? formatv("writing this as '{0}' removes the race", Code).str()
                             : formatv("writing this as '{0}', with syncs in the other steps too, "
                                       "removes the races",
                                       Code)
                                   .str();
    }
  }
  Made.Fix.Title = formatv("Put '{0}' between the warp's reads and writes", WarpSync);
  return Made;
}

} // namespace gpurace
