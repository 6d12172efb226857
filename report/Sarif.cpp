// The report for code scanning services and SARIF viewers.
#include "report/Formats.h"
#include "report/Issues.h"
#include "report/JsonText.h"
#include "report/Wording.h"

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
  StringRef Id, Level, Text;
};

constexpr Rule Rules[] = {
    {"read-write-race", "error", "One thread reads what another writes, in no order."},
    {"write-write-race", "error", "Two threads write one byte, in no order."},
    {"barrier-divergence", "error", "Only some threads of a barrier's group reach it."},
    {"same-value-write", "warning", "Two threads store one value in one cell, in no order."},
    {"exit-before-barrier", "warning", "Some threads return while others wait at a barrier."},
    {"plain-read-seeds-cas", "warning", "A plain read only seeds an atomicCAS loop."},
    {"conditional", "warning", "The kernel is free of races only under a condition."},
    {"unknown", "warning", "A limit or an unsupported construct stopped the proof."},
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

Object artifact(const std::string &Path) {
  Object Fields{{"uri", uriOf(std::filesystem::path(Path).lexically_normal().string())}};
  if (!Path.starts_with('/'))
    Fields["uriBaseId"] = BaseId;
  return Fields;
}

class Writer {
public:
  explicit Writer(Sources &Text) : Text(Text) {}

  Value result(const Issue &Item, bool HasBaseline) {
    std::string Whole = Item.Headline + (Item.Detail.empty() ? "" : ": " + Item.Detail);
    Array Related;
    for (const ir::Note &Note : Item.Related) {
      Object Place = location(Note.Where, Note.Message);
      Place["id"] = Related.size() + 1;
      Related.push_back(std::move(Place));
    }
    Object Fields{
        {"ruleId", Item.Rule},
        {"ruleIndex", find_if(Rules, [&](const Rule &R) { return R.Id == Item.Rule; }) - Rules},
        {"level", Item.IsError ? "error" : "warning"},
        {"message", message(Whole)},
        {"locations", Array{location(Item.Where)}},
        {"relatedLocations", std::move(Related)},
        {"properties",
         Object{{"kernel", jsonText(Item.In->Name)}, {"verdict", ir::name(Item.In->Outcome)}}}};
    Array Suppressions;
    if (Item.Suppression)
      Suppressions.push_back(
          Object{{"kind", "inSource"}, {"justification", jsonText(*Item.Suppression)}});
    Fields["suppressions"] = std::move(Suppressions);
    if (HasBaseline)
      Fields["baselineState"] = Item.InBaseline ? "unchanged" : "new";
    if (const Finding *F = Item.Found) {
      Fields["partialFingerprints"] = Object{{"gpurace/v1", F->Fingerprint}};
      Fields["codeFlows"] = Array{Object{{"message", message(witnessText(*F))},
                                         {"threadFlows", Array{flow(*F, 0), flow(*F, 1)}}}};
      Fields["fixes"] = jsonArray(F->Repairs, [&](const Repair &Fix) { return fix(Fix); });
    }
    return Fields;
  }

  Value notification(const ir::Diagnostic &Message) {
    Object Fields{{"level", name(Message.Weight)}, {"message", message(Message.Message)}};
    if (!Message.Where.File.empty())
      Fields["locations"] = Array{location(Message.Where)};
    return Fields;
  }

private:
  unsigned column(const ir::Location &Line, unsigned Bytes) {
    return utf16Length(Text.line(Line), Bytes) + 1;
  }

  Object location(const ir::Location &Where, StringRef Message = "") {
    Object Physical{{"artifactLocation", artifact(Where.File)}};
    if (Where.Line != 0) {
      Span Marked = Text.expression(Where);
      Physical["region"] = Object{{"startLine", Where.Line},
                                  {"startColumn", column(Where, Marked.Begin)},
                                  {"endColumn", column(Where, Marked.End)}};
    }
    Object Fields{{"physicalLocation", std::move(Physical)}};
    if (!Message.empty())
      Fields["message"] = message(Message);
    return Fields;
  }

  /// One thread's way from the kernel down to its access.
  Value flow(const Finding &F, unsigned Site) {
    std::vector<ir::Note> Steps = {{F.where(Site), siteText(F, Site)}};
    append_range(Steps, callNotes(F.Sites[Site].Frames));
    Array Places;
    for (const ir::Note &Step : reverse(Steps))
      Places.push_back(Object{{"location", location(Step.Where, Step.Message)},
                              {"nestingLevel", Places.size()}});
    return Object{{"id", formatv("{0}: {1}", Site + 1, threadText(F, Site)).str()},
                  {"locations", std::move(Places)}};
  }

  Value fix(const Repair &Fix) {
    auto Replacement = [&](const Edit &Change) {
      ir::Location End = Text.after(Change.Where, Change.Length);
      return Object{
          {"deletedRegion", Object{{"startLine", Change.Where.Line},
                                   {"startColumn", column(Change.Where, Change.Where.Column - 1)},
                                   {"endLine", End.Line},
                                   {"endColumn", column(End, End.Column - 1)}}},
          {"insertedContent", Object{{"text", jsonText(Change.Text)}}}};
    };
    return Object{
        {"description", message(Fix.Title)},
        {"artifactChanges", Array{Object{{"artifactLocation", artifact(Fix.Where.File)},
                                         {"replacements", jsonArray(Fix.Edits, Replacement)}}}}};
  }

  Sources &Text;
};

Value rule(const Rule &Row) {
  return Object{{"id", Row.Id},
                {"shortDescription", message(Row.Text)},
                {"defaultConfiguration", Object{{"level", Row.Level}}}};
}

} // namespace

void writeSarif(const Report &Run, Sources &Text, raw_ostream &Out) {
  Writer Write(Text);
  Array Notifications;
  for (const File &Input : Run.Files)
    for (const ir::Diagnostic &Message : Input.Diagnostics)
      Notifications.push_back(Write.notification(Message));
  auto Result = [&](const Issue &Item) { return Write.result(Item, !Run.Baseline.empty()); };
  std::error_code Removed;
  std::string Root = (std::filesystem::current_path(Removed) / "").string();
  Object Only{
      {"tool", Object{{"driver", Object{{"name", "gpurace"},
                                        {"version", GPURACE_VERSION},
                                        {"rules", jsonArray(Rules, rule)}}}}},
      {"invocations",
       Array{Object{{"executionSuccessful", none_of(Run.Files, [](auto &F) { return F.Failed; })},
                    {"toolExecutionNotifications", std::move(Notifications)}}}},
      {"originalUriBaseIds", Object{{BaseId, Object{{"uri", uriOf(Root)}}}}},
      {"columnKind", "utf16CodeUnits"},
      {"results", jsonArray(listIssues(Run), Result)}};
  Out << formatv(
      "{0:2}\n",
      Value(Object{{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                               "sarif-schema-2.1.0.json"},
                   {"version", "2.1.0"},
                   {"runs", Array{std::move(Only)}}}));
}

} // namespace gpurace::report
