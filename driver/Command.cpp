#include "driver/Command.h"

#include "driver/ExitStatus.h"
#include "driver/Files.h"
#include "driver/Schedule.h"
#include "driver/Workers.h"
#include "report/Formats.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Threading.h"

#include <chrono>
#include <set>

using namespace llvm;

namespace gpurace::driver {
namespace {

using Level = ir::Diagnostic::Level;

constexpr const char *StandardInputName = "<stdin>";

class Command {
public:
  Expected<ExitStatus> run(std::vector<std::string> Arguments) {
    FlagList CommandLine{.Words = std::move(Arguments)};
    std::vector<ir::Diagnostic> Warnings;
    if (Error Failed = applyFlags(CommandLine, Asked, Warnings))
      return Failed;
    if (Asked.Help || Asked.Version) {
      if (Asked.Help)
        printHelp(outs());
      else
        outs() << "gpurace " GPURACE_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
      return flushed(ExitPassed);
    }
    say(Warnings);

    Planner Plans(std::move(CommandLine));
    if (Error Failed = plan(Plans))
      return Failed;
    Run.Spent.Seconds["start-up"] = cpuSeconds();
    Run.Files = checkInputs(Inputs, schedule());
    for (auto [In, Result] : zip(Inputs, Run.Files))
      explainEmpty(In, Result);

    ExitStatus Status = Asked.CheckHeader ? checkHeaders() : exitStatus(Run, Asked.Threshold);
    if (Error Failed = write())
      return Failed;
    return flushed(Status);
  }

  void say(ArrayRef<ir::Diagnostic> Messages) {
    errs().enable_colors(wantsColour(errs()));
    for (const ir::Diagnostic &Message : Messages)
      if (Said.insert({Message.Where, Message.Message}).second)
        report::writeDiagnostic(Message, Text, errs());
  }

private:
  static bool wantsColour(raw_ostream &Out) {
    return Out.has_colors() && StringRef(std::getenv("NO_COLOR")).empty();
  }

  static Expected<ExitStatus> flushed(ExitStatus Status) {
    outs().flush();
    if (outs().has_error())
      return failure("cannot write the report: {0}", outs().error().message());
    return Status;
  }

  Error plan(Planner &Plans) {
    if (Asked.Inputs.empty())
      return failure("no file to check; see 'gpurace --help'");
    for (const std::string &Path : Asked.Inputs) {
      if (Path != "-") {
        Inputs.push_back(Plans.plan(Path));
        continue;
      }
      Expected<std::string> Piped = readFile(Path);
      if (!Piped)
        return Piped.takeError();
      Inputs.push_back(Plans.plan(StandardInputName, *Piped));
      Text.set(StandardInputName, *Piped);
      Text.set(Inputs.back().RealPath, *Piped);
    }
    return Error::success();
  }

  ScheduleOptions schedule() const {
    return {.Jobs = hardware_concurrency(Asked.Jobs).compute_thread_count()};
  }

  void explainEmpty(const Input &In, report::File &Result) const {
    if (Result.Failed || Run.IsProject)
      return;
    for (const ir::Note &Template : Result.Uninstantiated)
      Result.Diagnostics.push_back(
          {Level::Warning,
           {Template.Where.File, Template.Where.Line},
           formatv("nothing instantiates '{0}', so it is not checked; try --instantiate='{0}<...>'",
                   Template.Message)});
    if (Result.hasVerdict())
      return;
    ArrayRef<std::string> Globs = In.Jobs.front().Check.KernelGlobs;
    std::string Why = !Result.Kernels.empty() ? "every kernel always traps, so none has a verdict"
                      : Globs.empty()         ? "no kernel to check"
                                              : "no kernel matches '" + join(Globs, "' or '") + "'";
    Result.Diagnostics.push_back({Level::Warning, {In.Path}, Why});
  }

  ExitStatus checkHeaders() {
    ExitStatus Status = ExitPassed;
    for (auto [In, Result] : zip(Inputs, Run.Files)) {
      auto Fail = [&](ExitStatus With, std::string Why) {
        Result.Diagnostics.push_back({Level::Error, {In.Path, 1}, std::move(Why)});
        Status = worse(Status, With);
      };
      if (Result.Failed)
        Status = worse(Status, ExitBadInput);
      else if (!In.Expects)
        Fail(ExitBadInput, "--check-header needs '//pass' or '//xfail' on line 1");
      else if (Expected<std::string> Difference = mismatch(*In.Expects, Result); !Difference)
        Fail(ExitBadInput, toString(Difference.takeError()));
      else if (!Difference->empty())
        Fail(ExitDefect, *Difference);
    }
    return Status;
  }

  /// Spells each input as the user did, and other files from the current folder.
  void shortenPaths() {
    std::map<std::string, std::string> Shown;
    for (const Input &In : Inputs)
      Shown[In.RealPath] = In.Path;
    for (report::File &Result : Run.Files)
      forEachLocation(Result, [&](ir::Location &Where) {
        auto [Entry, IsNew] = Shown.try_emplace(Where.File);
        if (IsNew)
          Entry->second = displayPath(Where.File);
        Where.File = Entry->second;
      });
  }

  Error write() {
    shortenPaths();
    Run.Seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - Start).count();
    for (const report::File &Result : Run.Files) {
      say(Result.Diagnostics);
      (Asked.Style == Format::Text ? outs() : errs()) << Result.Dump;
    }
    if (Asked.TimeReport)
      report::writeCosts(Run, errs());
    if (Asked.Output.empty() || Asked.Output == "-") {
      outs().enable_colors(wantsColour(outs()));
      format(outs());
      return Error::success();
    }
    std::string Whole;
    raw_string_ostream Out(Whole);
    format(Out);
    return writeFile(Asked.Output, Whole);
  }

  void format(raw_ostream &Out) {
    if (Asked.Style == Format::Text)
      return writeText(Run, Text, Asked.Verbose, Out);
    writeJson(Run, Text, Out);
  }

  std::chrono::steady_clock::time_point Start = std::chrono::steady_clock::now();
  Options Asked;
  std::vector<Input> Inputs;
  report::Report Run;
  report::Sources Text;
  std::set<ir::Note> Said;
};

} // namespace

int runCommand(std::vector<std::string> Arguments) {
  Command Invoked;
  Expected<ExitStatus> Status = Invoked.run(std::move(Arguments));
  if (Status)
    return *Status;
  Invoked.say({{.Message = toString(Status.takeError())}});
  return ExitBadInput;
}

} // namespace gpurace::driver
