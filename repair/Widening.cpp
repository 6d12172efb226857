#include "repair/Candidates.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gpurace {
namespace {

constexpr StringRef Wide = "long long";

/// The words of a 32-bit type, in a statement that declares one variable of it. Or none.
Tokens narrowTypeOf(Tokens Code) {
  const Tokens Rest = Code.drop_while([](const TextToken &Each) { return Each.Text == "const"; });
  const Tokens Type = Rest.take_while([](const TextToken &Each) {
    return is_contained({"int", "unsigned", "int32_t", "uint32_t", "uint"}, Each.Text);
  });
  int Depth = 0;
  const bool DeclaresMore = any_of(Code, [&](const TextToken &Each) {
    return (Depth += nesting(Each)) == 0 && Each.Text == ",";
  });
  return !DeclaresMore && Rest.size() > Type.size() + 1 && Rest[Type.size() + 1].Text == "="
             ? Type
             : Tokens();
}

bool endsOperand(const TextToken &Token) {
  return isAlnum(Token.Text.back()) || is_contained({'_', ')', ']'}, Token.Text.back());
}

} // namespace

std::vector<Candidate> widenings(const ir::Location &Where, Editor &Source) {
  const StatementPath Path = Source.pathTo(Where);
  if (Path.empty() || Path.back()->Is != Statement::Kind::Simple ||
      holdsDirective(Path.back()->All))
    return {};
  const Tokens Code = Path.back()->All, Type = narrowTypeOf(Code);
  std::vector<Candidate> Found;
  // One product at a time, and then all. A cast of the right factor binds more tightly than it.
  std::vector<report::Edit> All;
  const auto Propose = [&](std::vector<report::Edit> Casts) {
    report::Repair Fix{Casts.front().Where, "Compute the index in 64 bits",
                       ("a cast to '" + Wide + "' here removes the overflow").str(),
                       std::move(Casts)};
    if (!Type.empty()) {
      Fix.Edits.insert(Fix.Edits.begin(), Source.replace(textOf(Type), Wide.str()));
      Fix.Message += ", with that type for the variable";
    }
    Found.push_back({std::move(Fix)});
  };
  for (const auto [Before, Operator, Factor] :
       zip(Code, Code.drop_front(), Code.drop_front(std::min<size_t>(2, Code.size())))) {
    if (Operator.Text != "*" || !endsOperand(Before))
      continue;
    All.push_back(Source.replace(Factor.Text.take_front(0), ("(" + Wide + ")").str()));
    if (const ir::Location At = Source.replace(Operator.Text, "").Where;
        At.Line == Where.Line && At.Column == Where.Column)
      Propose({All.back()});
  }
  if (!All.empty())
    Propose(std::move(All));
  return Found;
}

} // namespace gpurace
