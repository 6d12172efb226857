#include "lsp/Connection.h"

using namespace llvm;
using json::Value;
using lsp::ErrorCode;

namespace gpurace {

Connection::Connection() : Transport(stdin, outs()) {
  // `poll` cannot see what a buffer holds.
  std::setvbuf(stdin, nullptr, _IONBF, 0);
}

int Connection::run(function_ref<void()> Wait) {
  lsp::JSONTransportInputOverFile Input(stdin);
  while (!Input.isEndOfInput() && !Input.hasError()) {
    Wait();
    if (std::string Text; succeeded(Input.readMessage(Text)) && !dispatch(Text))
      break;
  }
  return Now == Phase::ShutDown ? 0 : 1;
}

void Connection::request(StringRef Method) {
  std::string Body = formatv(
      "{0}", Value(json::Object{{"jsonrpc", "2.0"}, {"id", ++Requests}, {"method", Method}}));
  outs() << "Content-Length: " << Body.size() << "\r\n\r\n" << Body;
  outs().flush();
}

bool Connection::dispatch(const std::string &Text) {
  Expected<Value> Whole = json::parse(Text);
  if (!Whole) {
    refuse(nullptr, ErrorCode::ParseError, toString(Whole.takeError()));
    return true;
  }
  json::Object Empty, &Message = Whole->getAsObject() ? *Whole->getAsObject() : Empty;
  std::optional<StringRef> Method = Message.getString("method");
  const Value *Id = Message.get("id");
  if (!Method && (Message.get("result") || Message.get("error")))
    return true;
  if (!Method || Message.getString("jsonrpc") != "2.0") {
    refuse(Id ? *Id : nullptr, ErrorCode::InvalidRequest, "this is not a message of JSON-RPC 2.0");
    return true;
  }
  Value Parameters = Message.get("params") ? std::move(*Message.get("params")) : nullptr;
  if (Id)
    call(*Method, std::move(Parameters), *Id);
  else if (*Method == "exit")
    return false;
  else if (Now == Phase::Serving)
    Handler.onNotify(*Method, std::move(Parameters));
  return true;
}

void Connection::call(StringRef Method, Value Parameters, Value Id) {
  bool Starts = Method == "initialize";
  if (Now == Phase::ShutDown)
    return refuse(std::move(Id), ErrorCode::InvalidRequest, "the server has shut down");
  if (Now == Phase::Starting && !Starts)
    return refuse(std::move(Id), ErrorCode::ServerNotInitialized, "'initialize' must come first");
  if (Now == Phase::Serving && Starts)
    return refuse(std::move(Id), ErrorCode::InvalidRequest, "'initialize' may come only once");
  Now = Method == "shutdown" ? Phase::ShutDown : Phase::Serving;
  Handler.onCall(Method, std::move(Parameters), std::move(Id));
}

void Connection::refuse(Value Id, ErrorCode Code, const std::string &Why) {
  Transport.reply(std::move(Id), make_error<lsp::LSPError>(Why, Code));
}

} // namespace gpurace
