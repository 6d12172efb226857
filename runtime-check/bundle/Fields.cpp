#include "runtime-check/bundle/Fields.h"

using namespace llvm;

namespace gpurace::runtime::stored {

/// LLVM's parser recurses, so a file must not choose how deep it goes.
static bool nestsTooDeep(StringRef Text) {
  constexpr int MaxDepth = 32;
  int Depth = 0;
  bool InString = false;
  for (size_t I = 0; I < Text.size() && Depth <= MaxDepth; ++I) {
    char C = Text[I];
    InString ^= C == '"';
    if (InString)
      I += C == '\\';
    else
      Depth += (C == '[' || C == '{') - (C == ']' || C == '}');
  }
  return Depth > MaxDepth;
}

Expected<json::Object> parse(StringRef Text, int64_t Version) {
  Text.consume_front("\xEF\xBB\xBF");
  if (nestsTooDeep(Text))
    return createStringError("it nests too deeply");
  Expected<json::Value> Parsed = json::parse(Text);
  if (!Parsed)
    return createStringError("it is not JSON: " + toString(Parsed.takeError()));
  json::Object *Members = Parsed->getAsObject();
  std::optional<int64_t> Found = Members ? Members->getInteger("version") : std::nullopt;
  if (!Found)
    return createStringError("it has no version");
  if (*Found != Version)
    return createStringError("it has version " + Twine(*Found) +
                             ", and this program reads version " + Twine(Version));
  return std::move(*Members);
}

} // namespace gpurace::runtime::stored
