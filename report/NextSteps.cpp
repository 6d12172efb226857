#include "report/NextSteps.h"

#include "ir/Explanations.h"
#include "ir/Terms.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gpurace::report {
namespace {

struct Advice {
  /// A part of the message that names the cause. The first row that matches counts.
  StringRef Cause;
  StringRef Step;
};

constexpr StringRef Accept =
    "check it by hand, and accept it with '// gpurace: ignore(unknown): REASON' on this line";
constexpr StringRef MoreTime =
    "raise --timeout, or narrow the proof with --blockDim, --gridDim or --assume";
constexpr StringRef MendError =
    "if your own build compiles this, give gpurace its -I and -D flags, or its database with -p";
constexpr StringRef Narrow =
    "narrow the proof with --blockDim, --gridDim or '// gpurace: assume CONDITION'";
constexpr StringRef OwnBug = "this is a bug in gpurace; until it is fixed, accept the kernel with "
                             "'// gpurace: ignore(unknown): REASON' on this line";
constexpr StringRef FixFirst = "fix or silence the kernel's findings, and run again";
constexpr StringRef ShowDefinition =
    "check it with the file that defines it: give -p the folder of compile_commands.json";

constexpr Advice ForObstacles[] = {
    {"the check crashed", OwnBug},
    {"an internal error", OwnBug},
    {"an error ", MendError},
    {"does not compile", MendError},
    {"which has no body here", ShowDefinition},
    {"whose definition was not found", ShowDefinition},
    {"(--timeout)", MoreTime},
    {"could not start", "run again with fewer processes, such as -j1"},
    {"preconditions that cannot all hold",
     "correct or remove one of these facts, or the flag that contradicts them"},
    {"(--checks=divergence)", "add 'divergence' to --checks"},
    {"in a block of open size", "give the size of the block with --blockDim"},
    {"a cluster whose size nothing states", "state it with '__cluster_dims__', or check the file "
                                            "that launches the kernel"},
    {"a cluster size that is no constant",
     "make that size a constant, or accept this with '// gpurace: ignore(unknown): REASON'"},
    {"looking for more findings", FixFirst},
    {"beside a defect", FixFirst},
    {"instructions in a kernel", Accept},
    {"limit", Narrow},
};

/// The message of the first of `Notes` that holds `Part`. Empty if none does.
StringRef noteWith(ArrayRef<ir::Note> Notes, StringRef Part) {
  for (const ir::Note &Each : Notes)
    if (StringRef(Each.Message).contains(Part))
      return Each.Message;
  return "";
}

/// Advice names no code of the user's, so its words can be exchanged.
std::string inTermsOf(const Kernel &K, std::string Step) {
  const ir::Terms &Words = ir::termsOf(K.Machine.Speaks);
  const std::pair<StringRef, StringRef> Swaps[] = {{"blockDim", Words.BlockSize},
                                                   {"gridDim", Words.GridSize},
                                                   {"thread", Words.Thread},
                                                   {"block", Words.Block}};
  for (const auto &[Cuda, Own] : Swaps)
    if (const size_t At = Step.find(Cuda); At != std::string::npos)
      Step.replace(At, Cuda.size(), Own);
  return Step;
}

std::string stepFor(const Finding &F, const Kernel &K) {
  if (F.Level != ir::Severity::Possible)
    return "";
  std::string Silence =
      formatv("if it is safe, add '// gpurace: ignore({0}): REASON'", ir::name(F.Kind));
  if (!noteWith(F.Notes, "two pointers to overlap").empty())
    return "state how far apart they are, as in '// gpurace: assume b - a >= n'; " + Silence;
  if (!noteWith(F.Notes, ir::explanation::LostLaunch).empty())
    return "give the sizes with --blockDim and --gridDim, or those of a child grid with '// "
           "gpurace: assume CONDITION'; " +
           Silence;
  if (!noteWith(F.Notes, ir::explanation::UnusualInputs).empty())
    return "rule out these inputs with '// gpurace: assume CONDITION'; " + Silence;
  if (!K.IsConfirming)
    return "leave out --confirm=none, so that a run can show it";
  if (!noteWith(F.Notes, "limit on steps").empty())
    return "a smaller --gridDim, or small sizes in --assume, may show it; " + Silence;
  if (!noteWith(F.Notes, "the same value").empty())
    return "let only one thread make the store; " + Silence;
  if (!noteWith(F.Notes, "approximation").empty())
    return "state what is known of that value with '// gpurace: assume CONDITION'; " + Silence;
  if (K.Block.Origin == ir::SizeOrigin::Open)
    return "give the size of the block with --blockDim; " + Silence;
  return "rule out these inputs with '// gpurace: assume CONDITION'; " + Silence;
}

} // namespace

std::string nextStep(const Finding &F, const Kernel &K) { return inTermsOf(K, stepFor(F, K)); }

std::string nextStep(const ir::Note &Obstacle, const Kernel &K) {
  if (K.IsPending)
    return "run again, with more time";
  for (const Advice &Row : ForObstacles)
    if (StringRef(Obstacle.Message).contains(Row.Cause))
      return inTermsOf(K, Row.Step.str());
  return Accept.str();
}

} // namespace gpurace::report
