// Replays bundles on a GPU, and says what it saw.
#include "report/Controls.h"
#include "runtime-check/launch/Launcher.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>

using namespace llvm;
using namespace gpurace::report;
using namespace gpurace::runtime;

namespace {

enum class Format { Text, Json };
enum ExitCode { NothingSeen, DefectSeen, CouldNotRun };

ReplayReport replayAll(ArrayRef<std::string> Folders, StringRef OtherPtx, unsigned Launches) {
  ReplayReport Report;
  std::optional<Device> Card;
  for (const std::string &Folder : Folders) {
    Replay &Seen = Report.Bundles.emplace_back(Replay{Folder});
    Expected<LoadedBundle> Loaded = loadBundle(Folder, OtherPtx);
    if (!Loaded) {
      Seen.Failure = toString(Loaded.takeError());
      continue;
    }
    if (!Card && !Report.Unavailable)
      if (Error Failure = Device::open().moveInto(Card))
        Report.Unavailable = toString(std::move(Failure));
    if (Report.Unavailable)
      continue;
    Report.Device = Card->Name;
    if (Error Failure = replay(*Card, *Loaded, Launches, Seen)) {
      Seen.Failure = toString(std::move(Failure));
      if (Error Lost = Card->restart())
        Report.Unavailable = toString(std::move(Lost));
    }
  }
  return Report;
}

void printText(const ReplayReport &Report) {
  for (const Replay &Seen : Report.Bundles) {
    if (Seen.Failure)
      errs() << escapeControls(Seen.Path) << ": error: " << escapeControls(*Seen.Failure) << "\n";
    if (Seen.Saw)
      outs() << escapeControls(Seen.Path) << ": defect seen in " << Seen.Sightings << " of ";
    else if (Seen.Launches && !Seen.Failure)
      outs() << escapeControls(Seen.Path) << ": nothing seen in ";
    else
      continue;
    outs() << Seen.Launches << (Seen.Launches == 1 ? " launch on " : " launches on ")
           << Report.Device << "\n";
    std::vector<std::string> Lines = Seen.harm();
    if (Seen.Saw)
      Lines.insert(Lines.begin(), *Seen.Saw);
    if (Seen.MatchesCpu)
      Lines.emplace_back(*Seen.MatchesCpu ? "the outputs are those of the run on the CPU"
                                          : "the outputs differ from those of the run on the CPU");
    if (Seen.Gap)
      Lines.push_back(*Seen.Gap);
    for (const std::string &Line : Lines)
      outs() << "  " << escapeControls(Line) << "\n";
  }
  if (Report.Unavailable)
    errs() << "gpurace-run: error: " << escapeControls(*Report.Unavailable) << "\n";
}

/// LLVM would end with a fatal error of its own on a stream that failed. This runs at exit, since
/// `--help` does not return.
void checkStreams() {
  outs().flush();
  if (outs().has_error()) {
    errs() << "gpurace-run: error: cannot write the report: " << outs().error().message() << "\n";
    std::_Exit(CouldNotRun);
  }
  errs().clear_error();
}

} // namespace

int main(int Count, char **Words) {
  // A write past the limit on file size then fails, as one to a full disk does.
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  // Both streams must be made first, to be destroyed after the check.
  outs().flush();
  errs().flush();
  std::ignore = std::atexit(checkStreams);
  cl::OptionCategory Ours("Options");
  cl::list<std::string> Folders(cl::Positional, cl::OneOrMore, cl::desc("BUNDLE..."),
                                cl::cat(Ours));
  cl::opt<unsigned> Repeat("repeat", cl::desc("Launch each bundle N times (default 3)"),
                           cl::value_desc("N"), cl::init(3), cl::cat(Ours));
  cl::opt<Format> Style("format", cl::desc("How to print what was seen"), cl::cat(Ours),
                        cl::values(clEnumValN(Format::Text, "text", "for people (default)"),
                                   clEnumValN(Format::Json, "json", "for programs")));
  cl::opt<std::string> OtherPtx(
      "ptx", cl::value_desc("FILE"), cl::cat(Ours),
      cl::desc("Launch this build of the kernel instead, with no probes or guards"));
  cl::HideUnrelatedOptions(Ours);
  cl::SetVersionPrinter([](raw_ostream &Out) { Out << "gpurace-run " GPURACE_VERSION "\n"; });
  if (!cl::ParseCommandLineOptions(
          Count, Words,
          "Replays the folders of 'gpurace --emit-repro' on a GPU.\n"
          "Exits with 1 when it saw a defect, 0 when it saw none, and 2 when it could not run.\n",
          &errs()))
    return CouldNotRun;
  if (Repeat == 0) {
    errs() << "gpurace-run: error: --repeat must be at least 1\n";
    return CouldNotRun;
  }

  ReplayReport Report = replayAll(Folders, OtherPtx, Repeat);
  if (Style == Format::Json)
    outs() << escapeControlsInJson(writeReport(Report));
  else
    printText(Report);
  if (any_of(Report.Bundles, [](const Replay &R) { return R.Saw.has_value(); }))
    return DefectSeen;
  return Report.Unavailable ||
                 any_of(Report.Bundles, [](const Replay &R) { return R.Failure.has_value(); })
             ? CouldNotRun
             : NothingSeen;
}
