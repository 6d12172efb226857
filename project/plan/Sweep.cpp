#include "project/plan/Sweep.h"

#include "frontend/clang/Preprocess.h"
#include "frontend/clang/host/HostProgram.h"
#include "frontend/clang/tokens/Tokens.h"
#include "project/plan/Formula.h"
#include "project/plan/PlacedError.h"
#include "support/Budgets.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

#include <set>

using namespace llvm;

namespace gpurace {
namespace {

using frontend::TextToken;
using Values = std::map<std::string, std::string>;

struct Combination {
  Values ByName;
  /// Such as `BM=32 BK=8`.
  std::string Text;
};

Expected<std::vector<Combination>> combinations(StringRef Sweep) {
  std::vector<Combination> All(1);
  for (StringRef Axis : split(Sweep.trim("; "), ';')) {
    std::string Name = Axis.split('=').first.trim().str();
    auto Choices = to_vector(split(Axis.split('=').second, ','));
    if (!Regex("^[A-Za-z_][A-Za-z0-9_]*$").match(Name) || All.front().ByName.contains(Name) ||
        Choices.empty() || any_of(Choices, [](StringRef C) { return C.trim().empty(); }))
      return failure("invalid value '{0}' for --sweep: expected distinct names with their values, "
                     "such as 'BM=32,64;BK=8,16'",
                     Sweep);
    if (All.size() * Choices.size() > budget::SweepCombinations)
      return failure("--sweep has more than {0} combinations", budget::SweepCombinations.Value);
    for (const Combination &Shorter : std::exchange(All, {}))
      for (StringRef Choice : Choices) {
        Combination &Longer = All.emplace_back(Shorter);
        Longer.ByName[Name] = Choice.trim();
        Longer.Text += formatv("{0}{1}={2}", Shorter.Text.empty() ? "" : " ", Name, Choice.trim());
      }
  }
  return All;
}

std::string substitute(const std::string &Text, const Values &ByName) {
  std::string Result;
  const char *Copied = Text.data();
  for (const TextToken &Token : frontend::codeTokens(Text))
    if (auto Named = ByName.find(Token.Text.str()); Named != ByName.end()) {
      Result.append(Copied, Token.Text.begin()) += Named->second;
      Copied = Token.Text.end();
    }
  return Result + Copied;
}

/// How the sources use the names of a sweep.
class Uses {
public:
  explicit Uses(const Values &Swept) : Swept(Swept) {}

  void read(const std::string &Path, const std::string &Text) {
    std::vector<TextToken> Tokens = frontend::tokenise(Text);
    erase_if(Tokens, [](const TextToken &T) { return T.Is == TextToken::Kind::Comment; });
    for (auto [I, Token] : enumerate(Tokens)) {
      if (Token.Text == "template")
        readTemplate(ArrayRef(Tokens).drop_front(I + 1));
      if (!Swept.contains(Token.Text.str()))
        continue;
      Seen.insert(Token.Text.str());
      if (Token.InDirective)
        Tested.insert(Token.Text.str());
      // The file's own definition would win over the sweep's, so it becomes a comment.
      if (I >= 2 && Tokens[I - 2].Text == "#" && Tokens[I - 1].Text == "define")
        Edited.try_emplace(Path, Text)
            .first->second.replace(Tokens[I - 1].Text.begin() - Text.data(), 2, "//");
    }
  }

  std::set<std::string> Seen, Parameters;
  /// The names in a directive. With `#if BM > 32`, each value may include other files.
  std::set<std::string> Tested;
  /// Such as `k<BM,BK>`, for each kernel template that the sweep gives all its arguments.
  std::vector<std::string> Templates;
  std::map<std::string, std::string> Edited;

private:
  /// Reads `<int BM, int BK = 8> __global__ void k(`.
  void readTemplate(ArrayRef<TextToken> Rest) {
    if (Rest.empty() || Rest.consume_front().Text != "<")
      return;
    std::vector<std::string> Arguments;
    bool IsComplete = true, Defaults = false;
    for (int Depth = 1; Depth > 0 && Rest.size() > 1;) {
      StringRef Token = Rest.consume_front().Text, Next = Rest.front().Text;
      Depth += Token.count('<') - Token.count('>');
      if (Depth != 1 || !is_contained({",", ">", "="}, Next))
        continue;
      bool IsSwept = Swept.contains(Token.str());
      IsComplete &= IsSwept ? !Defaults : Next == "=";
      Defaults |= !IsSwept;
      if (IsSwept)
        Parameters.insert(Arguments.emplace_back(Token));
      if (Next == "=")
        Rest = Rest.drop_until([](const TextToken &T) { return T.Text == "," || T.Text == ">"; });
    }
    Rest = Rest.take_until([](const TextToken &T) { return T.Text == "{" || T.Text == ";"; });
    if (!IsComplete || Arguments.empty() ||
        none_of(Rest, [](const TextToken &T) { return T.Text == "__global__"; }))
      return;
    for (auto [Name, Next] : zip(Rest, Rest.drop_front()))
      if (Next.Text == "(" && Name.Is == TextToken::Kind::Word && !Name.Text.ends_with("__"))
        return Templates.push_back(formatv("{0}<{1}>", Name.Text, join(Arguments, ",")));
  }

  const Values &Swept;
};

Error computeSize(std::optional<GivenSize> &Size, const Combination &At) {
  if (!Size || Size->Formula.empty())
    return Error::success();
  std::vector<std::string> Axes;
  for (StringRef Part : split(StringRef(Size->Formula).trim("[]"), ',')) {
    Expected<int64_t> Extent = evaluate(Part.str(), At.ByName);
    if (!Extent)
      return Extent.takeError();
    Axes.push_back(itostr(*Extent));
  }
  std::optional<ir::Dim3> Computed = parseSize(join(Axes, ","));
  if (!Computed)
    return failure("'{0}' is {1} with {2}, which is not a size; leave that out with --where",
                   Size->Formula, join(Axes, ","), At.Text);
  Size = {*Computed, Size->Origin};
  return Error::success();
}

/// Reads the files that are reached with no value of the sweep, and with each single one.
void readSources(const CheckOptions &Check, ArrayRef<Combination> All, Uses &Found) {
  frontend::Scanner Scan;
  std::map<std::string, std::string> Unsaved;
  for (const auto &[Path, Text] : Check.Compile.Overlay)
    Unsaved[realPath(Path)] = Text;
  std::set<std::string> Read, Macros;
  auto ReadWith = [&](ArrayRef<std::string> Flags) {
    frontend::CompileOptions Compile = Check.Compile;
    append_range(Compile.PreprocessorFlags, Flags);
    for (const auto &[Path, Text] : Found.Edited)
      replaceText(Compile, Path, Text);
    frontend::Reach Reached = Scan.reach(Compile, Check.Architectures).value_or(frontend::Reach());
    for (const std::string &Spelt : Reached.Files)
      if (std::string Path = realPath(Spelt); Read.insert(Path).second)
        Found.read(Path, Unsaved.contains(Path) ? Unsaved[Path]
                                                : expectedToOptional(readFile(Path)).value_or(""));
  };
  ReadWith({});
  for (const Combination &At : All)
    for (const auto &[Name, Value] : At.ByName)
      if (std::string Flag = formatv("-D{0}={1}", Name, Value);
          Found.Tested.contains(Name) && Macros.insert(Flag).second)
        ReadWith(Flag);
}

Error specialise(CheckOptions &Check, const Combination &At, const Uses &Found) {
  frontend::CompileOptions &Compile = Check.Compile;
  for (const auto &[Path, Text] : Found.Edited)
    replaceText(Compile, Path, Text);
  std::vector<std::string> Macros;
  for (const auto &[Name, Value] : At.ByName)
    if (!Found.Parameters.contains(Name))
      Macros.push_back(formatv("-D{0}={1}", Name, Value));
  append_range(Compile.PreprocessorFlags, Macros);
  if (Compile.Siblings && !Macros.empty()) {
    auto Swept = std::make_shared<frontend::Program>(*Compile.Siblings);
    for (frontend::CompileOptions &Sibling :
         concat<frontend::CompileOptions>(Swept->Files, Swept->HostFiles))
      append_range(Sibling.PreprocessorFlags, Macros);
    Swept->Host = Swept->Host->withFiles(*Swept);
    Compile.Siblings = std::move(Swept);
  }
  for (std::string &Fact : Compile.Assume)
    Fact = substitute(Fact, At.ByName);
  if (Compile.Instantiate.empty())
    Compile.Instantiate = Found.Templates;
  for (std::string &Name : Compile.Instantiate)
    Name = substitute(Name, At.ByName);
  if (Error Failed = computeSize(Check.Block, At))
    return Failed;
  return computeSize(Check.Grid, At);
}

} // namespace

Expected<std::vector<Job>> sweepJobs(const Job &Plain) {
  const CheckOptions &Check = Plain.Check;
  for (const KernelRule &Rule : Plain.Rules)
    if (Rule.Check.Sweep != Check.Sweep || Rule.Check.Where != Check.Where)
      return make_error<PlacedError>(
          Rule.Where, "--sweep and --where apply to a whole file; put them in a rule with a "
                      "'path' and no 'kernel'");
  if (Check.Sweep.empty() && !Check.Where.empty())
    return failure("--where needs --sweep");
  if (Check.Sweep.empty())
    return std::vector{Plain};
  Expected<std::vector<Combination>> All = combinations(Check.Sweep);
  if (!All)
    return All.takeError();

  const Values &Swept = All->front().ByName;
  Uses Found(Swept);
  readSources(Check, *All, Found);
  std::string Flags = join(Check.Compile.Instantiate, " ") + join(Check.Compile.Assume, " ");
  for (const std::optional<GivenSize> &Size : {Check.Block, Check.Grid})
    Flags += Size ? " " + Size->Formula : "";
  Found.read("", Flags);
  for (const std::string &Name : make_first_range(Swept))
    if (!Found.Seen.contains(Name))
      return failure("--sweep: neither the source nor a flag uses '{0}'", Name);
  if (!Found.Parameters.empty() && Found.Templates.empty() && Check.Compile.Instantiate.empty())
    return failure("--sweep: '{0}' is a template parameter; say which kernel takes it, as in "
                   "--instantiate='k<float,{0}>'",
                   *Found.Parameters.begin());

  std::vector<Job> Jobs;
  for (const Combination &At : *All) {
    Expected<int64_t> Passes = Check.Where.empty() ? 1 : evaluate(Check.Where, At.ByName);
    if (!Passes)
      return Passes.takeError();
    if (*Passes == 0)
      continue;
    if (Jobs.size() == budget::SweepJobs)
      return failure("more than {0} combinations pass; narrow them with --where",
                     budget::SweepJobs.Value);
    Job &Work = Jobs.emplace_back(Plain);
    Work.Variant = At.Text;
    for (CheckOptions *Own : Work.options())
      if (Error Failed = specialise(*Own, At, Found))
        return Failed;
    // Check only the swept `k<BM>`, and not a `k<16>` that host code launches.
    if (Work.Check.Compile.Instantiate != Check.Compile.Instantiate)
      Work.OnlyKernels = Work.Check.Compile.Instantiate;
  }
  if (Jobs.empty())
    return failure("no combination of --sweep passes --where='{0}'", Check.Where);
  return Jobs;
}

} // namespace gpurace
