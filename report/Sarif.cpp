// The report for code scanning services and SARIF viewers.
#include "report/Controls.h"
#include "report/Formats.h"
#include "report/Issues.h"
#include "report/JsonText.h"
#include "report/Wording.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <filesystem>

using namespace llvm;
using json::Array;
using json::Object;
using json::Value;

namespace gpurace::report {
namespace {

constexpr const char *BaseId = "SRCROOT";

struct Rule {
  StringRef Id, Short, Full, Help;
};

/// A kind of finding with no row here is described by its title.
constexpr Rule Explained[] = {
    {"read-write-race", "One thread reads what another writes, with nothing to order them.",
     "A thread reads a byte of shared or global memory that another thread writes, and no barrier "
     "or other synchronisation orders the two. The value that it gets depends on the schedule.",
     "Put a sync that both threads reach between the accesses, such as __syncthreads() within a "
     "block, or correct the index. Shuffles, votes, volatile and being in one warp order nothing."},
    {"write-write-race", "Two threads write one byte, with nothing to order them.",
     "Two threads write the same byte of shared or global memory, and nothing orders them. The "
     "value that stays depends on the schedule, and an update can be lost.",
     "Give each thread its own element, let only one thread write, or use an atomic whose scope "
     "includes both threads."},
    {"barrier-divergence", "Only some threads of a barrier's group reach it.",
     "Some threads wait at a barrier or a warp collective that others of its group skip. The "
     "kernel can hang, or go on without the order that the barrier was to give.",
     "Move the barrier out of the branch or loop that depends on the thread, or sync only the "
     "threads that reach it."},
    {"deadlock", "Threads wait for a phase that never completes.",
     "Threads wait at a named barrier or an mbarrier that gets too few arrivals or bytes, or whose "
     "other threads wait for them in turn. The kernel hangs.",
     "Make the count and the expected bytes match what is sent, and have both sides go the same "
     "number of rounds."},
    {"out-of-bounds", "An access leaves its array.",
     "A thread reads or writes outside a declared array, the dynamic shared memory of its launch, "
     "or an allocation that the host code shows.",
     "Guard the index, or make the array as large as the index can get."},
    {"index-overflow", "An offset does not fit its 32 bits.",
     "The arithmetic behind an address wraps or overflows on the sizes that the host code shows, "
     "so the access goes to another place.",
     "Cast the first factor to a 64-bit type, and keep the result in one."},
    {"uninitialised-read", "Shared memory is read before any thread has written it.",
     "A value from shared memory that no write came before reaches an output, an address or a "
     "branch. It is whatever an earlier block left there.",
     "Write the cell first, with a barrier after that, or keep the read to the cells that are "
     "written."},
    {"invalid-launch", "A launch passes a limit of the card or of the kernel.",
     "The size of a block, a grid, a cluster or shared memory is above its limit. The launch "
     "fails, and the kernel does not run.",
     "Cap the size and let the kernel stride, or opt in to more shared memory with "
     "cudaFuncSetAttribute."},
    {"same-value-write", "Two threads store one value in one cell, with nothing to order them.",
     "Two plain stores race, and are proved to store the same value. The memory model counts this "
     "as a race, though either order leaves the same result.",
     "Let one thread make the store, or use an atomic store."},
    {"exit-before-barrier", "Some threads return while others wait at a barrier.",
     "The threads that skip a barrier have left the kernel by a return statement. This is legal "
     "since Volta, but the barrier does not order what they wrote before.",
     "Guard the work with a branch in the place of the early return, so that every thread reaches "
     "the barrier."},
    {"plain-read-seeds-cas", "A plain read only seeds an atomicCAS loop.",
     "A plain read races with atomic updates, and its value is only the first guess of an "
     "atomicCAS loop on that cell. A stale value costs one more iteration.",
     "Make the first read an atomic load, if the kernel is to be free of races in the strict "
     "sense."},
    {"conditional", "The kernel is right only under a condition.",
     "The kernel is proved free of faults for the inputs that meet a condition, and the host "
     "code does not show that every launch meets it.",
     "Check that the callers meet the condition. Then state it with the assert or the comment that "
     "the message gives."},
    {"unknown", "A limit or an unsupported construct stopped the proof.",
     "The kernel is neither proved free of races nor shown to have one, because a limit or a "
     "construct that is not modelled stopped the proof.",
     "The message names the cause. It can help to state the launch's sizes or facts about the "
     "arguments, or to raise --timeout."},
};

/// In a plain text message, brackets would start a link and braces a placeholder.
Object message(StringRef Text) {
  std::string Escaped;
  for (auto [I, C] : enumerate(Text)) {
    if (C == '{' || C == '}')
      Escaped += C;
    else if (C == ']' && Text.substr(I + 1).starts_with("("))
      Escaped += '\\';
    Escaped += C;
  }
  return Object{{"text", jsonText(Escaped)}};
}

std::string uriOf(StringRef Path) {
  std::string Uri = Path.starts_with("/") ? "file://" : "";
  for (char C : Path)
    if (isAlnum(C) || StringRef("/-._~").contains(C))
      Uri += C;
    else
      Uri += "%" + toHex(StringRef(&C, 1));
  return Uri;
}

/// GitHub shows no result in a file that is named through a link.
Object artifact(const std::string &Path) {
  namespace fs = std::filesystem;
  std::error_code Failed;
  fs::path Real = fs::weakly_canonical(fs::absolute(Path, Failed), Failed);
  if (Failed)
    Real = fs::path(Path).lexically_normal();
  if (fs::path Below = Real.lexically_relative(fs::current_path(Failed));
      !Below.empty() && *Below.begin() != "..")
    Real = Below;
  Object Fields{{"uri", uriOf(Real.string())}};
  if (Real.is_relative())
    Fields["uriBaseId"] = BaseId;
  return Fields;
}

unsigned column(const ir::Location &Line, unsigned Bytes, Sources &Text) {
  return utf16Length(Text.line(Line), Bytes) + 1;
}

Object location(const ir::Location &Where, Sources &Text, StringRef Message = "") {
  // GitHub needs a region with all four fields, so a whole file is shown at its first line.
  ir::Location At = Where.Line != 0 ? Where : ir::Location{Where.File, 1};
  Span Marked = Text.expression(At);
  Object Physical{
      {"artifactLocation", artifact(At.File)},
      {"region", Object{{"startLine", At.Line},
                        {"startColumn", column(At, Marked.Begin, Text)},
                        {"endLine", At.Line},
                        {"endColumn", column(At, std::max(Marked.Begin, Marked.End), Text)}}}};
  Object Fields{{"physicalLocation", std::move(Physical)}};
  if (!Message.empty())
    Fields["message"] = message(Message);
  return Fields;
}

/// One thread's way from the kernel down to its access.
Value flow(const Finding &F, unsigned Site, Sources &Text) {
  std::vector<ir::Note> Steps = {{F.where(Site), siteText(F, Site)}};
  append_range(Steps, callNotes(F.Sites[Site].Frames));
  Array Places;
  for (const ir::Note &Step : reverse(Steps))
    Places.push_back(Object{{"location", location(Step.Where, Text, Step.Message)},
                            {"nestingLevel", Places.size()}});
  return Object{{"id", formatv("{0}: {1}", Site + 1, threadText(F, Site)).str()},
                {"locations", std::move(Places)}};
}

Value fix(const Repair &Fix, Sources &Text) {
  auto Replacement = [&](const Edit &Change) {
    ir::Location End = Text.after(Change.Where, Change.Length);
    return Object{{"deletedRegion",
                   Object{{"startLine", Change.Where.Line},
                          {"startColumn", column(Change.Where, Change.Where.Column - 1, Text)},
                          {"endLine", End.Line},
                          {"endColumn", column(End, End.Column - 1, Text)}}},
                  {"insertedContent", Object{{"text", jsonText(Change.Text)}}}};
  };
  return Object{
      {"description", message(Fix.Title)},
      {"artifactChanges", Array{Object{{"artifactLocation", artifact(Fix.Where.File)},
                                       {"replacements", jsonArray(Fix.Edits, Replacement)}}}}};
}

Value result(const Issue &Item, const Array &Rules, bool HasBaseline, Sources &Text) {
  std::string Whole = Item.Headline + (Item.Detail.empty() ? "" : ": " + Item.Detail);
  Array Related;
  for (const ir::Note &Note : Item.Related) {
    Object Place = location(Note.Where, Text, Note.Message);
    Place["id"] = Related.size() + 1;
    Related.push_back(std::move(Place));
  }
  auto IsItsRule = [&](const Value &R) { return R.getAsObject()->getString("id") == Item.Rule; };
  Object Fields{{"ruleId", Item.Rule},
                {"ruleIndex", find_if(Rules, IsItsRule) - Rules.begin()},
                {"level", Item.IsError ? "error" : "warning"},
                {"message", message(Whole)},
                {"locations", Array{location(Item.Where, Text)}},
                {"relatedLocations", std::move(Related)},
                {"properties", Object{{"kernel", jsonText(Item.In->Name)},
                                      {"verdict", ir::name(Item.In->Outcome)}}}};
  Array Suppressions;
  if (Item.Suppression)
    Suppressions.push_back(
        Object{{"kind", "inSource"}, {"justification", jsonText(*Item.Suppression)}});
  Fields["suppressions"] = std::move(Suppressions);
  if (HasBaseline)
    Fields["baselineState"] = Item.InBaseline ? "unchanged" : "new";
  if (const Finding *F = Item.Found) {
    Fields["partialFingerprints"] = Object{{"gpurace/v1", F->Fingerprint}};
    auto Flow = [&](unsigned Site) { return flow(*F, Site, Text); };
    Fields["codeFlows"] =
        Array{Object{{"message", message(witnessText(*F))},
                     {"threadFlows", jsonArray(seq<unsigned>(F->Sites.size()), Flow)}}};
    Fields["fixes"] = jsonArray(Item.Repairs, [&](const Repair *Fix) { return fix(*Fix, Text); });
  }
  return Fields;
}

Value notification(const ir::Diagnostic &Message, Sources &Text) {
  Object Fields{{"level", name(Message.Weight)}, {"message", message(Message.Message)}};
  if (!Message.Where.File.empty())
    Fields["locations"] = Array{location(Message.Where, Text)};
  return Fields;
}

Value rule(StringRef Id, StringRef Title = "", ir::Severity Level = ir::Severity::Warning) {
  const Rule *Found = find_if(Explained, [&](const Rule &Each) { return Each.Id == Id; });
  const Rule Row = Found != std::end(Explained)
                       ? *Found
                       : Rule{Id, Title, Title, "The message gives the thread and the inputs."};
  return Object{{"id", Row.Id},
                {"shortDescription", message(Row.Short)},
                {"fullDescription", message(Row.Full)},
                {"help", message(formatv("{0} If this is intended, put '// gpurace: ignore({1}): "
                                         "REASON' on the line.",
                                         Row.Help, Row.Id)
                                     .str())},
                {"defaultConfiguration", Object{{"level", ir::name(Level)}}}};
}

} // namespace

void writeSarif(const Report &Run, Sources &Text, raw_ostream &Out) {
  Array Rules;
  for (const ir::KindInfo &Kind : ir::FindingKinds)
    Rules.push_back(rule(Kind.Spelling, Kind.Title, Kind.Level));
  for (ir::Verdict Outcome : {ir::Verdict::Conditional, ir::Verdict::Unknown})
    Rules.push_back(rule(ir::name(Outcome)));
  Array Notifications;
  if (!Run.StoppedBy.empty())
    Notifications.push_back(notification({.Message = stopText(Run.StoppedBy)}, Text));
  for (const File &Input : Run.Files) {
    if (Input.Unfinished)
      Notifications.push_back(notification({ir::Diagnostic::Level::Warning,
                                            {Input.Path},
                                            unfinishedText(Input) + "; " + stopText(Run.StoppedBy)},
                                           Text));
    for (const ir::Diagnostic &Message : Input.Diagnostics)
      Notifications.push_back(notification(Message, Text));
    for (const Kernel &K : Input.Kernels)
      if (std::string Only = checksText(K); !Only.empty())
        Notifications.push_back(notification(
            {ir::Diagnostic::Level::Note, K.Where, "'" + K.Name + "' was checked" + Only}, Text));
  }
  // GitHub reads neither `suppressions` nor `baselineState`: each result is an open alert. That
  // suits what a baseline records, which is still to be fixed and fails no later pull request.
  Array Results, Suppressed;
  for (const Issue &Item : listIssues(Run))
    (Item.Suppression ? Suppressed : Results)
        .push_back(result(Item, Rules, !Run.Baseline.empty(), Text));
  std::error_code Removed;
  std::string Root = (std::filesystem::current_path(Removed) / "").string();
  bool IsComplete = Run.StoppedBy.empty() && none_of(Run.Files, std::mem_fn(&File::Failed));
  Object Only{
      {"tool", Object{{"driver", Object{{"name", "gpurace"},
                                        {"version", GPURACE_VERSION},
                                        {"rules", std::move(Rules)}}}}},
      {"invocations", Array{Object{{"executionSuccessful", IsComplete},
                                   {"toolExecutionNotifications", std::move(Notifications)}}}},
      {"originalUriBaseIds", Object{{BaseId, Object{{"uri", uriOf(Root)}}}}},
      {"columnKind", "utf16CodeUnits"},
      {"results", std::move(Results)},
      {"properties", Object{{"suppressedResults", std::move(Suppressed)}}}};
  Out << printJson(
      Object{{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                         "sarif-schema-2.1.0.json"},
             {"version", "2.1.0"},
             {"runs", Array{std::move(Only)}}});
}

} // namespace gpurace::report
