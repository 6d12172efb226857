#include "tools/gpurace/Printer.h"

#include "report/Controls.h"
#include "report/Formats.h"
#include "report/Wording.h"
#include "support/Files.h"
#include "tools/gpurace/Selection.h"

using namespace llvm;

namespace gpurace {

static bool wantsColour(raw_ostream &Out) {
  return Out.has_colors() && StringRef(std::getenv("NO_COLOR")).empty();
}

/// Spells each input as the user did, and other files from the current folder.
static void shortenPaths(ArrayRef<Input> Inputs, report::Report &Run, report::Sources &Text) {
  std::map<std::string, std::string> Shown;
  for (const Input &In : Inputs) {
    Shown[In.RealPath] = In.Path;
    if (In.Path == StandardInputName)
      Text.set(In.Path, Text.text(In.RealPath).str());
  }
  for (report::File &Result : Run.Files)
    forEachLocation(Result, [&](ir::Location &Where) {
      auto [Entry, IsNew] = Shown.try_emplace(Where.File);
      if (IsNew)
        Entry->second = displayPath(Where.File);
      Where.File = Entry->second;
    });
}

static void writeReport(const Options &Asked, const report::Report &Run, report::Sources &Text,
                        raw_ostream &Out) {
  switch (Asked.Style) {
  case Format::Text:
    return writeText(Run, Text, Asked.Verbose, Out);
  case Format::Json:
    return writeJson(Run, Text, Out);
  case Format::Sarif:
    return writeSarif(Run, Text, Out);
  case Format::Html:
    return writeHtml(Run, Text, Out);
  }
}

void Printer::say(ArrayRef<ir::Diagnostic> Messages) {
  errs().enable_colors(wantsColour(errs()));
  for (const ir::Diagnostic &Message : Messages)
    if (Said.insert({Message.Where, Message.Message}).second)
      report::writeDiagnostic(Message, Text, errs());
}

Error Printer::write(ArrayRef<Input> Inputs, report::Report &Run) {
  shortenPaths(Inputs, Run, Text);
  for (const report::File &Result : Run.Files) {
    for (const ir::Diagnostic &Message : Result.Diagnostics)
      if (Asked.Style != Format::Text || Asked.Verbose ||
          !StringRef(Message.Message).ends_with(report::AcceptedWhileUnchanged))
        say(Message);
    (Asked.Style == Format::Text ? outs() : errs()) << report::escapeControlsInLines(Result.Dump);
  }
  if (Asked.TimeReport)
    report::writeCosts(Run, errs());
  if (Asked.Output.empty() || Asked.Output == "-") {
    outs().enable_colors(wantsColour(outs()));
    writeReport(Asked, Run, Text, outs());
    return Error::success();
  }
  std::string Whole;
  raw_string_ostream Out(Whole);
  writeReport(Asked, Run, Text, Out);
  return writeFile(Asked.Output, Whole);
}

} // namespace gpurace
