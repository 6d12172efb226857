#include "project/run/Outputs.h"

#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace gpurace {
namespace {

constexpr StringRef Source = "a source file", Baseline = "a baseline",
                    Database = "a compilation database";

/// Whole names and extensions, in lower case.
constexpr std::pair<StringRef, StringRef> Names[] = {
    {Source, ".cu .c .cc .cp .cpp .cxx .c++ .cppm .ixx .cl .hip .i .ii .cui .m .mm .s .f .f90 .cuf "
             ".py .pyx .rs .sh"},
    {"a header", ".cuh .h .hh .hp .hpp .hxx .h++ .hu .inl .inc .ipp .tpp .tcc .txx .def .in"},
    {"a build script", "cmakelists.txt makefile gnumakefile meson.build .cmake .mk .ninja .bzl"},
    {"a settings file", ".toml"},
    {Database, "compile_commands.json compile_flags.txt"}};

/// A line of C++ or CUDA. A report in text puts a line's number before it.
constexpr StringRef SourceLine =
    "^[ \t]*(#[ \t]*(include[ \t]*[<\"]|(define|pragma|ifdef|ifndef)[ \t])|template[ \t]*<|"
    "((static|inline|extern|\"C\"|void)[ \t]+)*__(global|device|host|constant)__)";

std::optional<StringRef> kindByName(StringRef Path) {
  std::string Name = sys::path::filename(Path).lower();
  for (auto [Kind, List] : Names)
    if (is_contained(split(List, ' '), Name) ||
        is_contained(split(List, ' '), sys::path::extension(Name)))
      return Kind;
  return std::nullopt;
}

std::optional<StringRef> kindByContents(StringRef Text) {
  Text.consume_front(ByteOrderMark);
  if (std::optional<json::Value> Whole = expectedToOptional(json::parse(Text))) {
    if (const json::Object *Fields = Whole->getAsObject())
      return Fields->get("version") && Fields->get("findings") ? std::optional(Baseline)
                                                               : std::nullopt;
    if (const json::Array *Commands = Whole->getAsArray(); Commands && !Commands->empty())
      if (const json::Object *First = Commands->front().getAsObject(); First && First->get("file"))
        return Database;
  }
  // A report in HTML quotes the source.
  if (!Text.starts_with("<!DOCTYPE html>") && Regex(SourceLine, Regex::Newline).match(Text))
    return Source;
  return std::nullopt;
}

/// What `Path` is to the user. Nothing for a report, for other text, and where no file is replaced.
std::optional<StringRef> kindOf(const std::string &Path) {
  if (!isFile(Path) || isStream(Path))
    return std::nullopt;
  for (const std::string &Spelling : {Path, realPath(Path)})
    if (std::optional<StringRef> Kind = kindByName(Spelling))
      return Kind;
  auto Buffer = MemoryBuffer::getFile(Path);
  return Buffer ? kindByContents((*Buffer)->getBuffer()) : std::nullopt;
}

Error refusal(StringRef Flag, StringRef Path, StringRef Kind) {
  return failure("{0} would replace '{1}', which is {2}", Flag, Path, Kind);
}

/// Each flag that names a file to replace, with that file.
std::vector<std::pair<StringRef, std::string>> outputsOf(const Options &Asked) {
  std::vector<std::pair<StringRef, std::string>> Outputs = {
      {"-o", Asked.Output == "-" ? "" : Asked.Output}, {"--write-baseline", Asked.WriteBaseline}};
  erase_if(Outputs, [](const auto &Out) { return Out.second.empty() || isStream(Out.second); });
  return Outputs;
}

bool isSameFile(const std::string &A, const std::string &B) {
  return !B.empty() && (sys::fs::equivalent(A, B) || realPath(A) == realPath(B));
}

} // namespace

Error refuseUserFile(StringRef Flag, const std::string &Path) {
  std::optional<StringRef> Kind = kindOf(Path);
  return Kind ? refusal(Flag, Path, *Kind) : Error::success();
}

Error refuseOverwriting(const Options &Asked, ArrayRef<Input> Inputs) {
  for (const auto &[Flag, Path] : outputsOf(Asked)) {
    bool IsReport = Flag == "-o";
    if (any_of(Inputs, [&](const Input &In) { return sys::fs::equivalent(Path, In.RealPath); }))
      return refusal(Flag, Path, "a file to check");
    if (isSameFile(Path, Asked.Database))
      return refusal(Flag, Path, Database);
    if (IsReport && (isSameFile(Path, Asked.Baseline) || isSameFile(Path, Asked.WriteBaseline)))
      return refusal(Flag, Path, Baseline);
    if (std::optional<StringRef> Kind = kindOf(Path); Kind && (IsReport || Kind != Baseline))
      return refusal(Flag, Path, *Kind);
  }
  return Error::success();
}

Error refuseOverwriting(const Options &Asked, ArrayRef<report::File> Results) {
  for (const auto &[Flag, Path] : outputsOf(Asked)) {
    auto IsIt = [&](const std::string &Read) { return sys::fs::equivalent(Path, Read); };
    for (const report::File &Result : Results)
      if (isFile(Path) && any_of(Result.Dependencies, IsIt))
        return refusal(Flag, Path, "included by '" + Result.Path + "'");
  }
  return Error::success();
}

} // namespace gpurace
