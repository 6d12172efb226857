// The report for tools. docs/formats.md lists its fields.
#include "report/Controls.h"
#include "report/Formats.h"
#include "report/JsonText.h"
#include "report/NextSteps.h"
#include "report/Wording.h"

using namespace llvm;
using json::Object;
using json::Value;

namespace gpurace::report {

constexpr int JsonVersion = 1;

static Object at(const ir::Location &Where, std::initializer_list<Object::KV> More) {
  Object Fields(More);
  Fields["file"] = jsonText(Where.File);
  Fields["line"] = Where.Line;
  Fields["column"] = Where.Column;
  return Fields;
}

static Value stack(const ir::Stack &Frames) {
  return jsonArray(Frames, [](const ir::Frame &Frame) {
    return at(Frame.Where, {{"function", jsonText(Frame.Function)}, {"library", Frame.InLibrary}});
  });
}

static Value note(const ir::Note &Note) {
  return at(Note.Where, {{"message", jsonText(Note.Message)}});
}

static Value repair(const Repair &Fix) {
  auto Change = [](const Edit &E) {
    return at(E.Where, {{"length", E.Length}, {"text", jsonText(E.Text)}});
  };
  return Object{{"title", jsonText(Fix.Title)}, {"edits", jsonArray(Fix.Edits, Change)}};
}

static Object finding(const Finding &F, const Kernel &K, Sources &Text) {
  auto Site = [&](const ir::Site &S) {
    ir::Location Where = ir::userLocation(S.Frames);
    return at(Text.start(Where), {{"endColumn", Text.expression(Where).End + 1},
                                  {"action", ir::name(S.Does)},
                                  {"thread", json::Array(S.By.Thread)},
                                  {"block", json::Array(S.By.Block)},
                                  {"stack", stack(S.Frames)}});
  };
  auto Input = [](const ir::Input &I) {
    return Object{{"name", jsonText(I.Name)}, {"value", jsonText(I.Value)}};
  };
  Object Fields{{"kind", ir::name(F.Kind)},
                {"severity", ir::name(F.Level)},
                {"confirmed", ir::name(F.Confirmed)},
                {"message", jsonText(headline(F, K))},
                {"cell", jsonText(F.Cell)},
                {"object", jsonText(F.Object)},
                {"sites", jsonArray(F.Sites, Site)},
                {"witness", Object{{"blockDim", json::Array(F.Replay.BlockDim)},
                                   {"gridDim", json::Array(F.Replay.GridDim)},
                                   {"inputs", jsonArray(F.Inputs, Input)}}},
                {"notes", jsonArray(F.Notes, note)},
                {"fixes", jsonArray(F.Repairs, repair)},
                {"fingerprint", F.Fingerprint},
                {"inBaseline", F.InBaseline}};
  if (std::string Step = nextStep(F, K); !Step.empty())
    Fields["next"] = jsonText(Step);
  if (!F.Device.empty())
    Fields["device"] = jsonText(F.Device);
  if (F.Suppression)
    Fields["suppression"] = jsonText(*F.Suppression);
  return Fields;
}

static Value size(const Size &Set) {
  return Object{{"origin", name(Set.Origin)},
                {"value", Set.Text.empty() ? nullptr : jsonText(Set.Text)}};
}

static Object kernel(const Kernel &K, Sources &Text) {
  Object Fields = at(K.Where, {{"name", jsonText(K.Name)}, {"symbol", jsonText(K.Symbol)}});
  if (!K.Variant.empty())
    Fields["variant"] = jsonText(K.Variant);
  if (K.Skipped) {
    Fields["reason"] = *K.Skipped;
    return Fields;
  }
  Fields["verdict"] = ir::name(K.Outcome);
  Fields["suppressed"] = K.isSuppressed();
  Fields["launch"] = Object{{"blockDim", size(K.Block)},
                            {"gridDim", size(K.Grid)},
                            {"stack", stack(K.LaunchSite)},
                            {"certain", K.IsLaunchCertain}};
  Fields["checks"] = json::Array(checksOf(K));
  Fields["assumptions"] = jsonArray(K.Assumptions, ir::describe);
  Fields["obstacles"] = jsonArray(K.Obstacles, [&](const ir::Note &N) {
    return at(N.Where, {{"message", jsonText(N.Message)}, {"next", jsonText(nextStep(N, K))}});
  });
  Fields["unchecked"] = jsonArray(K.Unchecked, jsonText);
  Fields["limits"] = json::Array(K.Limits);
  Fields["conditions"] = jsonArray(K.Conditions, [](const ir::Condition &C) {
    return at(C.Where, {{"text", jsonText(C.Text)}, {"statement", jsonText(C.Statement)}});
  });
  Fields["findings"] = jsonArray(K.Findings, [&](const Finding &F) { return finding(F, K, Text); });
  return Fields;
}

static Value file(const File &Input) {
  auto Diagnostic = [](const ir::Diagnostic &D) {
    return at(D.Where, {{"severity", name(D.Weight)}, {"message", jsonText(D.Message)}});
  };
  return Object{{"file", jsonText(Input.Path)},
                {"failed", Input.Failed},
                {"unfinished", Input.Unfinished},
                {"cached", Input.FromCache},
                {"diagnostics", jsonArray(Input.Diagnostics, Diagnostic)},
                {"uninstantiated", jsonArray(Input.Uninstantiated, note)}};
}

static Value oldFinding(const OldFinding &Old) {
  return Object{{"status", name(Old.Now)},
                {"kind", jsonText(Old.Kind)},
                {"kernel", jsonText(Old.Kernel)},
                {"file", jsonText(Old.File)},
                {"lines", jsonArray(Old.Lines, jsonText)}};
}

void writeJson(const Report &Run, Sources &Text, raw_ostream &Out) {
  json::Array Kernels, Skipped;
  for (const File &Input : Run.Files)
    for (const Kernel &K : Input.Kernels)
      (K.Skipped ? Skipped : Kernels).push_back(kernel(K, Text));
  Out << printJson(Object{{"version", JsonVersion},
                          {"kernels", std::move(Kernels)},
                          {"skipped", std::move(Skipped)},
                          {"files", jsonArray(Run.Files, file)},
                          {"baseline", jsonArray(Run.Baseline, oldFinding)},
                          {"stopped", Run.StoppedBy.empty() ? nullptr : jsonText(Run.StoppedBy)},
                          {"seconds", Run.Seconds}});
}

} // namespace gpurace::report
