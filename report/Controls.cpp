#include "report/Controls.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Unicode.h"

using namespace llvm;

namespace gpurace::report {

/// `Spell` gets the bytes and the code point of each character that neither prints nor is `Kept`.
static std::string escape(StringRef Text, StringRef Kept,
                          function_ref<std::string(StringRef, UTF32)> Spell) {
  std::string Valid = json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text), Escaped;
  for (StringRef Rest = Valid; !Rest.empty();) {
    StringRef Bytes = Rest.take_front(getNumBytesForUTF8(Rest.front()));
    Rest = Rest.drop_front(Bytes.size());
    const UTF8 *At = Bytes.bytes_begin();
    UTF32 Code = 0;
    convertUTF8Sequence(&At, Bytes.bytes_end(), &Code, strictConversion);
    if (isPrint(Bytes.front()) || Kept.contains(Bytes) || sys::unicode::isPrintable(int(Code)))
      Escaped += Bytes;
    else
      Escaped += Spell(Bytes, Code);
  }
  return Escaped;
}

static std::string codePoint(StringRef, UTF32 Code) { return formatv("<U+{0:X-4}>", Code); }

std::string escapeControls(StringRef Text) { return escape(Text, "\t", codePoint); }

std::string escapeControlsInLines(StringRef Text) { return escape(Text, "\t\n", codePoint); }

std::string escapeControlsInJson(StringRef Text) {
  return escape(Text, "\n", [](StringRef Bytes, UTF32) {
    // The converter would take a leading U+FEFF for a byte order mark.
    SmallVector<UTF16> Units;
    convertUTF8ToUTF16String(" " + Bytes.str(), Units);
    std::string Escapes;
    for (UTF16 Unit : drop_begin(Units))
      Escapes += formatv("\\u{0:x-4}", Unit);
    return Escapes;
  });
}

std::string printJson(const json::Value &Whole) {
  return escapeControlsInJson(formatv("{0:2}\n", Whole).str());
}

} // namespace gpurace::report
