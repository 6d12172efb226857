#include "fuzz/host/Native.h"

#include "support/Files.h"
#include "support/Hash.h"
#include "support/Serialise.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace gpurace::fuzz::host {
namespace {

#include "Paths.inc"

constexpr unsigned TimeLimit = 120;

/// Undefined behaviour would be the generator's fault, and must not pass for the reader's.
constexpr StringRef CompileFlags[] = {
    "-std=c++17",
    "-w",
    "-include",
    "cuda_runtime.h",
    "-I",
    StubFolder,
    "-fsanitize-trap=all",
    "-fsanitize=signed-integer-overflow,shift,integer-divide-by-zero,array-bounds,return"};

/// The last word of a declaration such as `int *rows[3] = {}`.
std::string declaredBy(StringRef Text) {
  Text = Text.take_front(Text.find_first_of("[=;")).rtrim();
  return Text.substr(Text.find_last_of(" *&") + 1).str();
}

std::string bytesOf(const std::string &Name) { return "{&" + Name + ", sizeof " + Name + "}"; }

std::string rewriteLine(StringRef Line, const std::string &Namespace) {
  if (const auto [Kernel, Rest] = Line.split("<<<"); !Rest.empty()) {
    const auto [Sizes, Arguments] = Rest.split(">>>(");
    return ("stub::configure(" + Sizes + "), " + Kernel + "(" + Arguments).str();
  }
  if (Line.starts_with("__global__") && Line.ends_with("{")) {
    const auto [Head, Rest] = Line.split('(');
    std::string Parameters;
    for (const StringRef Each : split(Rest.rsplit(')').first, ", "))
      Parameters += Each.empty() ? "" : bytesOf(declaredBy(Each)) + ", ";
    return formatv("{0} if (!stub::record(\"{1}{2}\", {3})) return;", Line, Namespace,
                   declaredBy(Head), "{" + Parameters + "}");
  }
  if (Line.starts_with("__device__") || Line.starts_with("__constant__"))
    return formatv("{0} bool {1}_ = stub::declare(\"{2}{1}\", {3});", Line, declaredBy(Line),
                   Namespace, bytesOf(declaredBy(Line)));
  return Line.consume_front("int main(") ? "int programMain(" + Line.str() : Line.str();
}

std::string rewrite(StringRef Text) {
  std::string Plain, Namespace;
  bool InMain = false;
  for (const StringRef Line : split(Text, '\n')) {
    if (Line.starts_with("namespace "))
      Namespace = declaredBy(Line.drop_back()) + "::";
    // Only `main` itself may end with no `return`.
    if (Line == "}" && std::exchange(InMain, false))
      Plain += "return 0; ";
    InMain |= Line.starts_with("int main(");
    Plain += (Line.ltrim().starts_with("//") ? "" : rewriteLine(Line, Namespace)) + '\n';
  }
  return Plain;
}

/// What the command prints goes to `Output`.
Error execute(ArrayRef<StringRef> Command, const std::string &Output) {
  const std::string Errors = Output + ".errors";
  std::ignore = sys::fs::remove(Output);
  if (sys::ExecuteAndWait(Command.front(), Command, std::nullopt, {"", Output, Errors},
                          TimeLimit) == 0)
    return Error::success();
  return failure("'{0}' failed: {1}", Command.front(),
                 expectedToOptional(readFile(Errors)).value_or("").substr(0, 1000));
}

Error compile(ArrayRef<std::string> Arguments, const std::string &Scratch) {
  SmallVector<StringRef> Command = {CompilerPath};
  append_range(Command, CompileFlags);
  append_range(Command, Arguments);
  return execute(Command, Scratch + "/log");
}

Expected<std::string> precompiled(const std::string &Text, const std::string &Folder,
                                  const std::string &Scratch) {
  const std::string Header = Folder + "/" + hashText(Text) + ".h", Image = Header + ".pch";
  if (isFile(Image))
    return Image;
  if (Error Failed = writeFile(Header, Text))
    return Failed;
  if (Error Failed = compile({"-c", "-x", "c++-header", "-fpch-instantiate-templates", "-Xclang",
                              "-fno-pch-timestamp", Header, "-o", Image},
                             Scratch))
    return Failed;
  return Image;
}

Error build(const Sources &Files, const std::string &Folder, const std::string &Scratch) {
  for (const auto &[Name, Text] : Files)
    if (Error Failed = writeFile((Twine(Scratch) + "/" + Name).str(), rewrite(Text)))
      return Failed;
  std::string Whole;
  for (const File Each : {File::Kernels, File::OtherCuda, File::PlainCxx, File::Unseen})
    if (Files.contains(nameOf(Each)))
      Whole += "#include \"" + nameOf(Each) + "\"\n";
  if (Error Failed = writeFile(Scratch + "/batch.cpp", Whole))
    return Failed;
  std::vector<std::string> Arguments = {Scratch + "/batch.cpp", StubLibrary, "-o",
                                        Scratch + "/batch"};
  if (const auto Common = Files.find(CommonHeader.str()); Common != Files.end()) {
    Expected<std::string> Image = precompiled(Common->second, Folder, Scratch);
    if (!Image)
      return Image.takeError();
    append_values(Arguments, "-include-pch", *Image);
  }
  return compile(Arguments, Scratch);
}

} // namespace

Expected<std::vector<Event>> runNatively(const Sources &Files, size_t Count,
                                         const std::string &Folder) {
  SmallString<128> Unique;
  if (const std::error_code Failed = sys::fs::createUniqueDirectory(Folder + "/batch", Unique))
    return errorCodeToError(Failed);
  const std::string Scratch(Unique);
  const scope_exit Tidy([&] { std::ignore = sys::fs::remove_directories(Scratch); });
  if (Error Failed = build(Files, Folder, Scratch))
    return Failed;
  if (Error Failed = execute({Scratch + "/batch", utostr(Count)}, Scratch + "/events"))
    return Failed;
  Expected<std::string> Bytes = readFile(Scratch + "/events");
  if (!Bytes)
    return Bytes.takeError();
  std::vector<Event> Events;
  for (std::istringstream Stream(*Bytes); Stream.peek() != EOF;)
    cereal::BinaryInputArchive{Stream}(Events.emplace_back());
  return Events;
}

} // namespace gpurace::fuzz::host
