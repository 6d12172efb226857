#include "project/plan/SettingsFile.h"

#include "project/plan/PlacedError.h"
#include "support/Files.h"

#include "llvm/Support/GlobPattern.h"
#include "llvm/Support/Path.h"

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

using namespace llvm;

namespace gpurace {
namespace {

constexpr int64_t SettingsVersion = 1;

// A reader throws what toml++ throws, so that each mistake comes with its line.
[[noreturn]] void reject(const toml::node &Node, const std::string &Why) {
  throw toml::parse_error(Why.c_str(), Node.source());
}

void allowKeys(const toml::table &Table, ArrayRef<StringRef> Keys) {
  for (const auto &[Key, Value] : Table)
    if (!is_contained(Keys, StringRef(Key.str())))
      reject(Value,
             formatv("unknown key '{0}'; expected one of {1}", Key.str(), iterator_range(Keys)));
}

std::string text(const toml::node &Node) {
  if (!Node.is_string())
    reject(Node, "expected a string");
  return Node.as_string()->get();
}

std::string glob(const toml::node &Node) {
  std::string Glob = text(Node);
  if (Error Malformed = GlobPattern::create(Glob).takeError())
    reject(Node, toString(std::move(Malformed)));
  return Glob;
}

template <typename Reader> auto list(const toml::table &Table, StringRef Key, Reader Read) {
  std::vector<std::invoke_result_t<Reader, const toml::node &>> Items;
  if (const toml::node *Node = Table.get(Key)) {
    if (!Node->is_array())
      reject(*Node, formatv("'{0}' must be a list", Key));
    for (const toml::node &Item : *Node->as_array())
      Items.push_back(Read(Item));
  }
  return Items;
}

} // namespace

std::optional<std::string> SettingsFile::find(StringRef File) {
  return findAbove(File, {".gpurace.toml"});
}

Expected<SettingsFile> SettingsFile::load(const std::string &Path) {
  Expected<std::string> Text = readFile(Path);
  if (!Text)
    return Text.takeError();
  SettingsFile Loaded;
  Loaded.Directory = sys::path::parent_path(Path);
  auto FlagsOf = [&](const toml::table &Table) {
    const toml::node *Flags = Table.get("flags");
    return FlagList{FlagList::Source::Settings,
                    list(Table, "flags", text),
                    Loaded.Directory,
                    {Path, Flags ? Flags->source().begin.line : 0}};
  };
  auto ReadRule = [&](const toml::node &Node) {
    if (!Node.is_table())
      reject(Node, "write a rule under '[[rule]]'");
    const toml::table &Table = *Node.as_table();
    allowKeys(Table, {"path", "kernel", "flags"});
    auto Glob = [&](StringRef Key) { return Table.contains(Key) ? glob(Table.at(Key)) : ""; };
    return Rule{Glob("path"), Glob("kernel"), FlagsOf(Table)};
  };
  try {
    toml::table Top = toml::parse(*Text);
    std::optional<int64_t> Version = Top["version"].value_exact<int64_t>();
    if (!Version)
      reject(Top, formatv("the file must start with 'version = {0}'", SettingsVersion));
    if (*Version != SettingsVersion)
      reject(Top.at("version"), formatv("version {0} is not known; this gpurace reads version {1}",
                                        *Version, SettingsVersion));
    allowKeys(Top, {"version", "flags", "exclude", "baseline", "rule"});
    if (const toml::node *Named = Top.get("baseline")) {
      if (text(*Named).empty())
        reject(*Named, "'baseline' must name a file");
      Loaded.Baseline = realPath(text(*Named), Loaded.Directory);
    }
    Loaded.Excluded = list(Top, "exclude", glob);
    Loaded.Rules = {{.Flags = FlagsOf(Top)}};
    append_range(Loaded.Rules, list(Top, "rule", ReadRule));
  } catch (const toml::parse_error &Mistake) {
    return make_error<PlacedError>(ir::Location{Path, Mistake.source().begin.line},
                                   std::string(Mistake.description()));
  }
  return Loaded;
}

bool SettingsFile::matches(StringRef Glob, StringRef File) const {
  Glob.consume_front("./");
  GlobPattern Pattern =
      cantFail(GlobPattern::create(Glob.ends_with("/") ? Glob.drop_back() : Glob));
  // What names a folder covers all below it.
  for (File = File.drop_front(Directory.size()).ltrim('/'); !File.empty();
       File = sys::path::parent_path(File))
    if (Pattern.match(File))
      return true;
  return false;
}

std::vector<SettingsFile::Rule> SettingsFile::rulesFor(StringRef File) const {
  std::vector<Rule> Found;
  copy_if(Rules, std::back_inserter(Found),
          [&](const Rule &R) { return R.Path.empty() || matches(R.Path, File); });
  return Found;
}

bool SettingsFile::excludes(StringRef File) const {
  return any_of(Excluded, [&](StringRef Glob) { return matches(Glob, File); });
}

} // namespace gpurace
