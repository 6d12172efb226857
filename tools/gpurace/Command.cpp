#include "tools/gpurace/Command.h"

#include "project/baseline/Accepted.h"
#include "project/baseline/Fingerprints.h"
#include "project/baseline/Suppressions.h"
#include "project/plan/Changes.h"
#include "project/run/Bundles.h"
#include "project/run/Definers.h"
#include "project/run/GpuConfirm.h"
#include "project/run/Outputs.h"
#include "repair/Fix.h"
#include "repair/Repairs.h"
#include "report/Controls.h"
#include "report/Formats.h"
#include "report/Wording.h"
#include "support/Files.h"
#include "support/Workers.h"
#include "tools/gpurace/ExitStatus.h"
#include "tools/gpurace/LeftOut.h"
#include "tools/gpurace/Manual.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Threading.h"

#include <chrono>
#include <csignal>
#include <set>

using namespace llvm;

namespace gpurace {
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
    if (Asked.Print || Asked.Version) {
      if (Asked.Print)
        printManual(*Asked.Print, outs());
      else
        outs() << "gpurace " GPURACE_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
      return flushed(ExitPassed);
    }
    say(Warnings);

    if (Error Failed = refuseClashes())
      return Failed;
    if (Error Failed = plan(std::move(CommandLine)))
      return Failed;
    if (Error Failed = refuseOverwriting(Asked, Inputs))
      return Failed;
    Run.Spent.Seconds["start-up"] = cpuSeconds();
    if (Error Failed = check())
      return Failed;
    if (Error Failed = refuseOverwriting(Asked, Run.Files))
      return Failed;
    Expected<ExitStatus> Status = Asked.ExplainBarrier ? explain() : judge();
    if (!Status)
      return Status;
    if (Error Failed = emitBundles(Run, Asked.Check.EmitRepro))
      return Failed;
    if (Asked.Check.Confirm == ir::Confirmation::Gpu)
      say(confirmOnGpu(Run));
    if (Error Failed = write())
      return Failed;
    return flushed(*Status);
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

  Error refuseClashes() const {
    bool Writes = !Asked.WriteBaseline.empty();
    if (Asked.Fix + Asked.CheckHeader + Asked.ExplainBarrier.has_value() + Writes > 1)
      return failure("give only one of --fix, --check-header, --explain-barrier and "
                     "--write-baseline");
    if (Asked.Fix && is_contained(Asked.Inputs, "-"))
      return failure("--fix needs a file, and cannot change standard input");
    return Error::success();
  }

  Error plan(FlagList CommandLine) {
    std::vector<std::string> Paths = Asked.Inputs;
    std::map<std::string, std::string> Piped;
    if (auto Dash = find(Paths, "-"); Dash != Paths.end()) {
      *Dash = StandardInputName;
      if (Error Failed = readFile("-").moveInto(Piped[absolutePath(*Dash)]))
        return Failed;
      Text.set(realPath(*Dash), Piped.begin()->second);
    }
    Plans = std::make_unique<Planner>(std::move(CommandLine), std::move(Piped));
    if (!Asked.Database.empty())
      if (Error Failed = Plans->useDatabase(Asked.Database))
        return Failed;
    if (Paths.empty() && Asked.ExplainBarrier)
      Paths = {Asked.ExplainBarrier->File};
    if (Paths.empty() && Asked.Database.empty())
      return failure("no file to check; see 'gpurace --help'");
    if (Paths.empty())
      Paths = Plans->projectFiles();
    if (Paths.empty())
      return failure("the database in '{0}' compiles no CUDA file", Asked.Database);
    Run.IsProject = !Asked.Database.empty() || !Asked.ChangedSince.empty();

    std::set<std::string> Seen;
    for (const std::string &Path : Paths)
      if (Seen.insert(realPath(Path)).second && !(Run.IsProject && Plans->isExcluded(Path)))
        Inputs.push_back(Plans->plan(Path));
    Named = Inputs.size();
    if (mayAddFiles())
      addIncluders(Seen);
    if (Error Failed = AcceptedFindings::load(Inputs, Asked, Text).moveInto(Accepted))
      return Failed;
    return Asked.ChangedSince.empty() ? Error::success()
                                      : keepChanged(Inputs, Asked.ChangedSince, Asked.Jobs);
  }

  /// The other modes act on just the files that are named.
  bool mayAddFiles() const { return !Asked.Fix && !Asked.CheckHeader && !Asked.ExplainBarrier; }

  void addIncluders(std::set<std::string> &Seen) {
    std::vector<std::string> Includers;
    for (const Input &In : Inputs)
      append_range(Includers, In.Includers);
    if (Includers.empty())
      return;
    for (const std::string &Path : Includers)
      if (Seen.insert(realPath(Path)).second && !Plans->isExcluded(Path))
        Inputs.push_back(Plans->plan(Path));
    // A header stays only where it is checked in some way that its includers are not.
    auto KeyOf = [](Job Work) {
      Work.OnlyFile.clear();
      forEachCompile(
          Work, [](frontend::CompileOptions &Compile) { Compile.File = realPath(Compile.File); });
      return pack(Work);
    };
    std::set<std::string> Whole;
    for (const Input &In : Inputs)
      for (const Job &Work : In.Jobs)
        if (Work.OnlyFile.empty())
          Whole.insert(KeyOf(Work));
    Named -= std::erase_if(Inputs, [&](const Input &In) {
      return !In.Includers.empty() && !In.Jobs.empty() &&
             all_of(In.Jobs, [&](const Job &Work) { return Whole.contains(KeyOf(Work)); });
    });
  }

  Error check() {
    Run.Files = checkInputs(Inputs, schedule());
    // Outside a project a file with no kernel fails the run, but nobody asked for these.
    bool Prunes = !Run.IsProject && any_of(Run.Files, std::mem_fn(&report::File::hasVerdict));
    for (size_t I = Inputs.size(); Prunes && I-- > Named;)
      if (!Run.Files[I].Failed && !Run.Files[I].hasVerdict()) {
        Inputs.erase(Inputs.begin() + I);
        Run.Files.erase(Run.Files.begin() + I);
      }
    size_t Planned = Inputs.size();
    if (mayAddFiles())
      if (Error Failed = addDefiners(*Plans, Asked, schedule(), Text, Inputs, Run.Files))
        return Failed;
    return Inputs.size() == Planned
               ? Error::success()
               : AcceptedFindings::load(Inputs, Asked, Text).moveInto(Accepted);
  }

  ScheduleOptions schedule() const {
    ScheduleOptions Schedule{.Jobs = hardware_concurrency(Asked.Jobs).compute_thread_count()};
    if (errs().is_displayed())
      Schedule.Progress = [](size_t Done, size_t All) {
        if (All > 1)
          errs() << "\r\033[K"
                 << (Done == All ? "" : formatv("checked {0} of {1}", Done, All).str());
      };
    return Schedule;
  }

  bool isWhole() const { return all_of(Inputs, checksEverything); }

  void silence() { Accepted.mark(Inputs, Run, Text); }

  Expected<ExitStatus> judge() {
    silence();
    if (Asked.Fix)
      if (Error Failed = fixFiles(Inputs, Run.Files, Text, Asked.Repairs.value_or(FixAttempts),
                                  schedule(), [&] { silence(); }))
        return Failed;
    if (!Asked.WriteBaseline.empty()) {
      Expected<size_t> Count = Accepted.record(Inputs, Asked, Run, Text);
      if (!Count)
        return Count.takeError();
      say({{Level::Note, {Asked.WriteBaseline}, "recorded " + report::counted(*Count, "finding")}});
    }
    if (!Asked.Fix && (Asked.Repairs || !Asked.CheckHeader))
      offerRepairs(Inputs, Run.Files, Text, Asked.Repairs, schedule());
    noteLeftOut(Inputs, Run);
    warnOfComments(Run, Text, isWhole());
    if (Asked.Inputs.empty() && Asked.ChangedSince.empty() && Asked.Target.empty() && isWhole())
      warnOfIdleRules();
    return Asked.CheckHeader ? checkHeaders() : exitStatus(Run, Asked.Threshold);
  }

  void warnOfIdleRules() {
    std::vector<const report::Kernel *> Kernels = judgedKernels(Run);
    for (auto [In, Result] : zip(Inputs, Run.Files))
      for (const Job &Work : In.Jobs)
        for (const KernelRule &Rule : Work.Rules)
          if (none_of(Kernels, [&](auto *K) { return nameMatches(Rule.Glob, K->Name); }))
            Result.Diagnostics.push_back(
                {Level::Warning, Rule.Where, "no kernel matches this rule's '" + Rule.Glob + "'"});
  }

  /// A barrier that is needed is an answer, and no failure.
  Expected<ExitStatus> explain() {
    ir::Location Barrier{realPath(Asked.ExplainBarrier->File), Asked.ExplainBarrier->Line};
    if (Error Failed = readFile(Asked.ExplainBarrier->File).takeError())
      return Failed;
    ExitStatus Status = ExitPassed;
    for (auto [In, Result] : zip(Inputs, Run.Files)) {
      Expected<Explanation> Without = withoutBarrier(Barrier, In, Result, Text, schedule());
      if (!Without)
        return Without.takeError();
      Result = std::move(Without->Result);
      if (!Without->IsDecided)
        Status = worse(Status, Result.Failed ? ExitBadInput : ExitUndecided);
    }
    noteLeftOut(Inputs, Run);
    return Status;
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

  Error write() {
    addFingerprints(Run, Text);
    shortenPaths();
    Run.Seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - Start).count();
    for (const report::File &Result : Run.Files) {
      say(Result.Diagnostics);
      (Asked.Style == Format::Text ? outs() : errs()) << report::escapeControlsInLines(Result.Dump);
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

  std::chrono::steady_clock::time_point Start = std::chrono::steady_clock::now();
  Options Asked;
  std::unique_ptr<Planner> Plans;
  std::vector<Input> Inputs;
  /// How many of them were asked for. The includers of headers follow.
  size_t Named = 0;
  AcceptedFindings Accepted;
  report::Report Run;
  report::Sources Text;
  std::set<ir::Note> Said;
};

} // namespace

int runCommand(std::vector<std::string> Arguments) {
  // A write past the limit on file size then fails, as one to a full disk does.
  sigset_t TooLarge;
  sigemptyset(&TooLarge);
  sigaddset(&TooLarge, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &TooLarge, nullptr);
  Command Invoked;
  Expected<ExitStatus> Status = Invoked.run(std::move(Arguments));
  if (Status)
    return *Status;
  ir::Diagnostic Message = diagnosticOf(Status.takeError());
  Message.Where.File = displayPath(Message.Where.File);
  Invoked.say(Message);
  return ExitBadInput;
}

} // namespace gpurace
