// The server has one thread. A check runs in a child process, and the wait for the editor's next
// message also takes in that child's results. So stale work ends with a signal, and no crash of a
// check reaches the server.
#include "driver/lsp/Server.h"

#include "driver/Archive.h"
#include "driver/Files.h"
#include "driver/Workers.h"
#include "driver/lsp/Document.h"
#include "driver/project/Suppressions.h"
#include "driver/repair/Repairs.h"

#include "llvm/Support/LSP/Transport.h"
#include "llvm/Support/Threading.h"

#include <deque>
#include <poll.h>
#include <unistd.h>

using namespace llvm;
using json::Object;
using json::Value;

namespace gpurace::driver {
namespace {

using Buffers = std::map<std::string, std::string>;

/// Repairs are sought after the diagnostics are out, so they may take longer than on a command
/// line.
constexpr unsigned EditorAttempts = 24;

/// What a check sends, in this order. It skips the first when no kernel was edited.
enum class Stage { EditedKernel, WholeFile, Repairs };

Stage next(Stage Now) { return static_cast<Stage>(static_cast<int>(Now) + 1); }

void check(const FlagList &Flags, const std::string &Path, const std::string &EditedKernel,
           const Buffers &Unsaved, Background::Sender Send) {
  Options Asked;
  std::vector<ir::Diagnostic> SaidAtStart;
  cantFail(applyFlags(Flags, Asked, SaidAtStart));
  ScheduleOptions Schedule{.Jobs = hardware_concurrency(Asked.Jobs).compute_thread_count()};
  Planner Plans(Flags, Unsaved);
  Input In{Path, Path};
  if (Error Failed = Asked.Database.empty() ? Error::success() : Plans.useDatabase(Asked.Database))
    In.Diagnostics = {diagnosticOf(std::move(Failed))};
  else
    In = Plans.plan(Path);
  report::Sources Text;
  for (const auto &[File, Contents] : Unsaved)
    Text.set(File, Contents);

  auto Report = [&](const Input &Part, bool IsWhole) {
    report::Report Run{.Files = checkInputs(Part, Schedule)};
    applySuppressions(Run, Text);
    warnOfComments(Run, Text, IsWhole);
    Send(pack(Run.Files.front()));
    return std::move(Run.Files.front());
  };
  if (!EditedKernel.empty()) {
    Input First = In;
    for (Job &Work : First.Jobs)
      if (Work.OnlyKernels.empty())
        Work.OnlyKernels = {EditedKernel};
    Report(First, false);
  }
  report::File Result = Report(In, checksEverything(In));
  offerRepairs(In, Result, Text, Asked.Repairs.value_or(EditorAttempts), Schedule);
  Send(pack(Result));
}

/// Standard input, read only once `Wait` has returned.
class PatientInput : public lsp::JSONTransportInput {
public:
  explicit PatientInput(std::function<void()> Wait) : Wait(std::move(Wait)) {
    // `poll` cannot see what a buffer holds.
    std::setvbuf(stdin, nullptr, _IONBF, 0);
  }
  bool hasError() const override { return File.hasError(); }
  bool isEndOfInput() const override { return File.isEndOfInput(); }
  LogicalResult readDelimitedMessage(std::string &) override { return llvm::failure(); }
  LogicalResult readStandardMessage(std::string &Json) override {
    Wait();
    return File.readStandardMessage(Json);
  }

private:
  std::function<void()> Wait;
  lsp::JSONTransportInputOverFile File{stdin};
};

struct ClientOffer {
  bool RefreshesLenses = false;
};

bool fromJSON(const Value &Parameters, ClientOffer &Offer, json::Path) {
  const Object *At = Parameters.getAsObject();
  for (StringRef Key : {"capabilities", "workspace", "codeLens"})
    At = At ? At->getObject(Key) : nullptr;
  Offer.RefreshesLenses = At && At->getBoolean("refreshSupport").value_or(false);
  return true;
}

struct Ignored {};

bool fromJSON(const Value &, Ignored &, json::Path) { return true; }

/// Any parameters with a `textDocument`.
using AboutDocument = lsp::DidCloseTextDocumentParams;

class Server {
public:
  explicit Server(FlagList Flags) : Flags(std::move(Flags)) {
    Handler.method("initialize", this, &Server::initialize);
    Handler.method("shutdown", this, &Server::shutdown);
    Handler.method("textDocument/codeLens", this, &Server::codeLens);
    Handler.method("textDocument/codeAction", this, &Server::codeAction);
    Handler.notification("textDocument/didOpen", this, &Server::didOpen);
    Handler.notification("textDocument/didChange", this, &Server::didChange);
    Handler.notification("textDocument/didClose", this, &Server::didClose);
    Handler.notification("workspace/didChangeWatchedFiles", this, &Server::checkAll);
  }

  int run() {
    consumeError(Transport.run(Handler));
    Child.reset();
    return ShutDown ? 0 : 1;
  }

private:
  struct Open {
    Document File;
    /// The first stage that has not arrived for today's text.
    Stage Awaited = Stage::WholeFile;
    /// Requests that need a stage which has not arrived.
    std::vector<std::pair<Stage, unique_function<void()>>> Waiting;
  };

  void initialize(const ClientOffer &Offer, lsp::Callback<Value> Reply) {
    if (Offer.RefreshesLenses)
      RefreshLenses = Handler.outgoingRequest<Value, Ignored>(
          "workspace/codeLens/refresh",
          [](const Value &, Expected<Ignored> Answer) { consumeError(Answer.takeError()); });
    Reply(Object{
        {"serverInfo", Object{{"name", "gpurace"}, {"version", GPURACE_VERSION}}},
        {"capabilities",
         Object{{"textDocumentSync",
                 Object{{"openClose", true}, {"change", int(lsp::TextDocumentSyncKind::Full)}}},
                {"codeLensProvider", Object()},
                {"codeActionProvider", Object{{"codeActionKinds", {"quickfix"}}}}}}});
  }

  void shutdown(const Ignored &, lsp::Callback<Value> Reply) {
    ShutDown = true;
    Child.reset();
    Queue.clear();
    for (Open &Doc : make_second_range(Documents))
      reach(Doc, next(Stage::Repairs));
    Reply(nullptr);
  }

  void didOpen(const lsp::DidOpenTextDocumentParams &Opened) {
    const lsp::TextDocumentItem &Item = Opened.textDocument;
    didClose({{Item.uri}});
    changed(Documents.emplace(Item.uri, Open{{Item.uri, Item.text, Item.version}}).first->first);
  }

  void didChange(const lsp::DidChangeTextDocumentParams &Change) {
    auto Found = Documents.find(Change.textDocument.uri);
    if (Found == Documents.end() || Change.contentChanges.empty())
      return;
    // What was asked of the old text gets the answer that there is.
    reach(Found->second, next(Stage::Repairs));
    Found->second.File.edit(Change.contentChanges.back().text, Change.textDocument.version);
    changed(Found->first);
  }

  void didClose(const AboutDocument &Closed) {
    auto Found = Documents.find(Closed.textDocument.uri);
    if (Found == Documents.end())
      return;
    reach(Found->second, next(Stage::Repairs));
    changed(Found->first);
    Queue.pop_front();
    Transport.notify("textDocument/publishDiagnostics",
                     Object{{"uri", Found->first}, {"diagnostics", json::Array()}});
    Documents.erase(Found);
  }

  void checkAll(const Ignored &) {
    for (const lsp::URIForFile &Uri : make_first_range(Documents))
      changed(Uri);
  }

  void codeLens(const AboutDocument &Asked, lsp::Callback<Value> Reply) {
    answer(Asked.textDocument.uri, Stage::WholeFile, std::move(Reply), &Document::codeLenses);
  }

  void codeAction(const lsp::CodeActionParams &Asked, lsp::Callback<Value> Reply) {
    answer(Asked.textDocument.uri, Stage::Repairs, std::move(Reply),
           [Range = Asked.range](Document &File) { return File.codeActions(Range); });
  }

  void answer(const lsp::URIForFile &Uri, Stage Needs, lsp::Callback<Value> Reply,
              std::function<Value(Document &)> Compute) {
    auto Found = Documents.find(Uri);
    if (Found == Documents.end())
      return Reply(json::Array());
    Open &Doc = Found->second;
    Doc.Waiting.emplace_back(Needs,
                             [&Doc, Compute = std::move(Compute),
                              Reply = std::move(Reply)]() mutable { Reply(Compute(Doc.File)); });
    reach(Doc, Doc.Awaited);
  }

  static void reach(Open &Doc, Stage Awaited) {
    Doc.Awaited = Awaited;
    for (auto &[Needs, Answer] : std::exchange(Doc.Waiting, {}))
      if (Needs < Awaited)
        Answer();
      else
        Doc.Waiting.emplace_back(Needs, std::move(Answer));
  }

  /// Puts the file first in the queue, and the open files that include it last.
  void changed(const lsp::URIForFile &Uri) {
    Child.reset();
    std::erase(Queue, Uri);
    Queue.push_front(Uri);
    for (auto &[Other, Doc] : Documents) {
      if (!is_contained(Queue, Other) && Doc.File.reads(Documents.at(Uri).File.realPath()))
        Queue.push_back(Other);
      if (is_contained(Queue, Other))
        Doc.Awaited = Stage::EditedKernel;
    }
  }

  Buffers unsaved() {
    Buffers Texts;
    for (auto &[Uri, Doc] : Documents)
      Texts[Uri.file().str()] = Texts[Doc.File.realPath()] = Doc.File.text();
    return Texts;
  }

  /// Works through the queue until the editor has a message.
  void workUntilInput() {
    while (true) {
      bool CanStart = !Child && !Queue.empty();
      pollfd Watched[] = {{STDIN_FILENO, POLLIN, 0}, {Child ? Child->descriptor() : -1, POLLIN, 0}};
      if (poll(Watched, std::size(Watched), CanStart ? 0 : -1) < 0)
        continue;
      if (Watched[0].revents != 0)
        return;
      Open &Doc = Documents.at(Queue.front());
      if (CanStart)
        start(Doc);
      if (!CanStart || Child->descriptor() < 0)
        receive(Doc);
    }
  }

  void start(Open &Doc) {
    EditedKernel = Doc.File.editedKernel();
    Doc.Awaited = EditedKernel.empty() ? Stage::WholeFile : Stage::EditedKernel;
    Child.emplace([&](Background::Sender Send) {
      // Nothing that a check prints may pass for a message.
      dup2(STDERR_FILENO, STDOUT_FILENO);
      check(Flags, Doc.File.realPath(), EditedKernel, unsaved(), Send);
    });
  }

  void receive(Open &Doc) {
    std::optional<std::string> Bytes = Child->receive();
    Stage Arrived = Doc.Awaited;
    if (Bytes)
      Doc.File.setResult(unpack(*Bytes), Arrived == Stage::EditedKernel ? EditedKernel : "",
                         unsaved());
    else if (Arrived != Stage::Repairs)
      Doc.File.setResult({.Failed = true, .Diagnostics = {{.Message = "the check crashed"}}}, "",
                         unsaved());
    if (Arrived != Stage::Repairs)
      Transport.notify("textDocument/publishDiagnostics", Doc.File.diagnostics());
    if (Arrived == Stage::WholeFile && RefreshLenses)
      RefreshLenses(nullptr, ++Requests);
    reach(Doc, next(Bytes ? Arrived : Stage::Repairs));
    if (Doc.Awaited > Stage::Repairs) {
      Child.reset();
      Queue.pop_front();
    }
  }

  FlagList Flags;
  lsp::JSONTransport Transport{std::make_unique<PatientInput>([this] { workUntilInput(); }),
                               outs()};
  lsp::MessageHandler Handler{Transport};
  lsp::OutgoingRequest<Value> RefreshLenses;
  int Requests = 0;
  std::map<lsp::URIForFile, Open> Documents;
  /// The files whose results are stale. `Child` checks the first.
  std::deque<lsp::URIForFile> Queue;
  std::optional<Background> Child;
  std::string EditedKernel;
  bool ShutDown = false;
};

} // namespace

int runServer(std::vector<std::string> Arguments) {
  // Some clients name the transport.
  erase(Arguments, "--stdio");
  // The text of an edit seldom comes again.
  Arguments.insert(Arguments.begin(), "--no-cache");
  FlagList Flags{.Words = std::move(Arguments)};
  Options Asked;
  std::vector<ir::Diagnostic> Warnings;
  if (Error Failed = applyFlags(Flags, Asked, Warnings)) {
    errs() << "gpurace-lsp: error: " << toString(std::move(Failed)) << '\n';
    return 2;
  }
  if (!Asked.Print && !Asked.Version)
    return Server(std::move(Flags)).run();
  outs() << "gpurace-lsp " GPURACE_VERSION ", a language server on standard input and output.\n"
            "It takes gpurace's flags for analysis and compiling, and -p, -j and --repairs.\n";
  return 0;
}

} // namespace gpurace::driver
