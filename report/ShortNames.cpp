#include "report/ShortNames.h"

#include "report/Sources.h"
#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace gpurace::report {

/// How the character at `At` changes the depth of template arguments.
static int nesting(StringRef Name, size_t At) {
  StringRef Before = Name.take_front(At);
  if (Before.ends_with("-") || Before.rtrim("<>").ends_with("operator"))
    return 0;
  return (Name[At] == '<') - (Name[At] == '>');
}

static std::string withoutScopes(StringRef Name) {
  std::string Text;
  int Depth = 0;
  for (size_t At = 0; At < Name.size(); ++At) {
    Depth += nesting(Name, At);
    if (Depth > 0 && Name.substr(At).starts_with("::") && isIdentifierByte(Text.back())) {
      while (isIdentifierByte(Text.back()))
        Text.pop_back();
      ++At;
    } else {
      Text += Name[At];
    }
  }
  return Text;
}

/// With `...` for each list of arguments that lies deeper than `Kept`.
static std::string cutBelow(StringRef Name, int Kept) {
  std::string Text;
  int Depth = 0;
  for (size_t At = 0; At < Name.size(); ++At) {
    int Change = nesting(Name, At);
    Depth += Change;
    if (Depth <= Kept)
      Text += Name[At];
    else if (Depth == Kept + 1 && Change > 0)
      Text += "<...";
  }
  return Text;
}

std::string shortName(StringRef Name) {
  auto Fits = [](StringRef Text) { return Text.size() <= budget::NameBytes; };
  if (Fits(Name))
    return Name.str();
  std::string Text = withoutScopes(Name);
  for (int Kept = 3; Kept >= 1 && !Fits(Text); --Kept)
    Text = cutBelow(Text, Kept);
  if (Fits(Text))
    return Text;
  // Only a comma between the name's own arguments will do, and not one in a function's type.
  constexpr StringRef Rest = ", ...>";
  size_t Cut = 0;
  int Depth = 0;
  for (size_t At = 0; At + Rest.size() <= budget::NameBytes; ++At) {
    Depth += nesting(Text, At) + (Text[At] == '(') - (Text[At] == ')');
    Cut = Depth == 1 && Text[At] == ',' ? At : Cut;
  }
  return Cut != 0 && Text.ends_with('>') ? Text.substr(0, Cut) + Rest.str() : cutBelow(Text, 0);
}

} // namespace gpurace::report
