#include "project/baseline/BaselineFile.h"

#include "report/Controls.h"
#include "report/JsonText.h"
#include "support/Files.h"

#include "llvm/Support/Path.h"

#include <filesystem>

using namespace llvm;

namespace gpurace {

constexpr int64_t BaselineVersion = 2;

static bool readLevel(StringRef Name, ir::Severity &Level, json::Path At) {
  for (ir::Severity Each : {ir::Severity::Error, ir::Severity::Possible, ir::Severity::Warning})
    if (Name == ir::name(Each)) {
      Level = Each;
      return true;
    }
  At.field("severity").report("expected error, possible or warning");
  return false;
}

static bool fromJSON(const json::Value &Value, BaselineEntry &Entry, json::Path At) {
  json::ObjectMapper Fields(Value, At);
  std::string Level = ir::name(Entry.Level).str();
  return Fields && Fields.map("kind", Entry.Kind) && Fields.map("kernel", Entry.Kernel) &&
         Fields.map("lines", Entry.Lines) && Fields.map("file", Entry.File) &&
         Fields.mapOptional("assumed", Entry.Assumed) &&
         Fields.mapOptional("variant", Entry.Variant) &&
         Fields.mapOptional("object", Entry.Object) && Fields.mapOptional("sites", Entry.Sites) &&
         Fields.mapOptional("barriers", Entry.Barriers) && Fields.mapOptional("code", Entry.Code) &&
         Fields.mapOptional("timeout", Entry.Timeout) &&
         Fields.mapOptional("foundIn", Entry.FoundIn) &&
         Fields.mapOptional("architectures", Entry.Architectures) &&
         Fields.mapOptional("absentIn", Entry.AbsentIn) &&
         Fields.mapOptional("absentFor", Entry.AbsentFor) &&
         Fields.mapOptional("requested", Entry.IsRequested) &&
         Fields.mapOptional("fromVersion1", Entry.IsVersion1) &&
         Fields.mapOptional("replacedIn", Entry.ReplacedIn) &&
         Fields.mapOptional("severity", Level) && readLevel(Level, Entry.Level, At);
}

Expected<Baseline> loadBaseline(const std::string &Path) {
  Expected<json::Value> Whole = readJson(Path);
  if (!Whole)
    return Whole.takeError();
  json::Path::Root At("baseline");
  json::ObjectMapper Fields(*Whole, At);
  int64_t Version = 0;
  bool HasVersion = Fields && Fields.map("version", Version);
  if (HasVersion && (Version < 1 || Version > BaselineVersion))
    return failure("the baseline '{0}' has version {1}, and this gpurace reads versions 1 and {2}",
                   Path, Version, BaselineVersion);
  Baseline Entries;
  if (!HasVersion || !Fields.map("findings", Entries))
    return failure("the baseline '{0}' is damaged: {1}", Path, toString(At.getError()));
  std::string Folder = sys::path::parent_path(realPath(Path)).str();
  for (BaselineEntry &Entry : Entries) {
    Entry.IsVersion1 |= Version == 1;
    if (Entry.FoundIn.empty())
      Entry.FoundIn = {Entry.File};
    for (std::string &File : concat<std::string>(MutableArrayRef(Entry.File), Entry.FoundIn,
                                                 Entry.AbsentIn, Entry.ReplacedIn))
      File = realPath(File, Folder);
  }
  return Entries;
}

Error saveBaseline(const std::string &Path, const Baseline &Entries) {
  using namespace report;
  std::filesystem::path Folder = std::filesystem::path(realPath(Path)).parent_path();
  auto Relative = [&](const std::string &File) {
    return jsonText(std::filesystem::path(File).lexically_proximate(Folder).string());
  };
  auto Texts = [](const std::vector<std::string> &List) { return jsonArray(List, jsonText); };
  auto Convert = [&](const BaselineEntry &Entry) {
    json::Object Fields{{"kind", Entry.Kind},
                        {"kernel", jsonText(Entry.Kernel)},
                        {"lines", Texts(Entry.Lines)},
                        {"file", Relative(Entry.File)}};
    auto AddIf = [&](bool Wanted, StringRef Key, json::Value Value) {
      if (Wanted)
        Fields[Key] = std::move(Value);
    };
    AddIf(!Entry.Assumed.empty(), "assumed", Entry.Assumed);
    AddIf(!Entry.Variant.empty(), "variant", jsonText(Entry.Variant));
    AddIf(!Entry.Object.empty(), "object", jsonText(Entry.Object));
    AddIf(!Entry.Sites.empty(), "sites", jsonArray(Entry.Sites, Texts));
    AddIf(!Entry.Sites.empty(), "severity", ir::name(Entry.Level));
    AddIf(Entry.Barriers != 0, "barriers", Entry.Barriers);
    AddIf(!Entry.Code.empty(), "code", Entry.Code);
    AddIf(Entry.Timeout != 0, "timeout", Entry.Timeout);
    AddIf(Entry.FoundIn != std::vector{Entry.File}, "foundIn", jsonArray(Entry.FoundIn, Relative));
    AddIf(!Entry.Architectures.empty(), "architectures", Entry.Architectures);
    AddIf(!Entry.AbsentIn.empty(), "absentIn", jsonArray(Entry.AbsentIn, Relative));
    AddIf(!Entry.AbsentFor.empty(), "absentFor", Entry.AbsentFor);
    AddIf(Entry.IsRequested, "requested", true);
    AddIf(Entry.IsVersion1, "fromVersion1", true);
    AddIf(!Entry.ReplacedIn.empty(), "replacedIn", jsonArray(Entry.ReplacedIn, Relative));
    return Fields;
  };
  json::Value Whole =
      json::Object{{"version", BaselineVersion}, {"findings", jsonArray(Entries, Convert)}};
  return writeFile(Path, printJson(Whole));
}

} // namespace gpurace
