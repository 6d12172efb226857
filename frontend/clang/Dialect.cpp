#include "frontend/clang/Dialect.h"

#include "frontend/clang/Macros.h"
#include "frontend/clang/tokens/Tokens.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

/// The pragmas that change no kernel's meaning.
constexpr StringRef Hints[] = {"unroll", "nounroll", "nv_exec_check_disable", "hd_warning_disable"};

/// A token whose characters may be changed.
struct RawToken {
  MutableArrayRef<char> Chars;
  bool StartsLine;
  StringRef text() const { return {Chars.data(), Chars.size()}; }
  bool isString() const { return Chars.front() == '"'; }
};

std::vector<RawToken> lex(std::string &Text) {
  std::vector<RawToken> Tokens;
  bool StartsLine = false;
  for (const TextToken &Next : tokenise(Text)) {
    StartsLine |= Next.StartsLine;
    if (Next.Is != TextToken::Kind::Comment)
      Tokens.push_back({{&Text[Next.Text.data() - Text.data()], Next.Text.size()},
                        std::exchange(StartsLine, false)});
  }
  return Tokens;
}

/// The tokens at the front that together spell `Wanted`, or none.
ArrayRef<RawToken> spelling(ArrayRef<RawToken> Tokens, StringRef Wanted) {
  size_t Count = 0;
  while (Count < Tokens.size() && Wanted.consume_front(Tokens[Count].text()))
    if (++Count; Wanted.empty())
      return Tokens.take_front(Count);
  return {};
}

/// Moves three angle brackets next to each other, where only spaces are between them.
void joinBrackets(ArrayRef<RawToken> Tokens) {
  MutableArrayRef<char> Span(Tokens.front().Chars.begin(), Tokens.back().Chars.end());
  char Bracket = Span.front();
  if (all_of(Span, [&](char C) { return C == Bracket || C == ' ' || C == '\t'; }))
    std::stable_partition(Span.begin(), Span.end(), [&](char C) { return C == Bracket; });
}

void joinLaunchBrackets(ArrayRef<RawToken> Tokens) {
  bool InLaunch = false;
  for (size_t I = 1; I < Tokens.size(); ++I) {
    ArrayRef<RawToken> Rest = Tokens.drop_front(I);
    ArrayRef<RawToken> Brackets = spelling(Rest, InLaunch ? ">>>(" : "<<<");
    if (!Brackets.empty() && Tokens[I - 1].text() != "operator") {
      joinBrackets(InLaunch ? Brackets.drop_back() : Brackets);
      InLaunch = !InLaunch;
    } else if (Tokens[I].text() == ";") {
      InLaunch = false;
    }
  }
}

bool startsAsm(const RawToken &T) { return is_contained({"asm", "__asm", "__asm__"}, T.text()); }

void hideRegisters(ArrayRef<RawToken> Tokens) {
  bool InTemplate = false;
  for (const RawToken &Next : Tokens) {
    if (startsAsm(Next))
      InTemplate = true;
    else if (is_contained({":", "::", ";"}, Next.text()))
      InTemplate = false;
    if (InTemplate && Next.isString())
      hideRegisterSigils(Next.Chars);
  }
}

/// nvcc needs no comma between two operands of an `asm`.
void separateOperands(ArrayRef<RawToken> Tokens) {
  bool InAsm = false;
  for (auto [Last, Next] : zip(Tokens, Tokens.drop_front(!Tokens.empty()))) {
    InAsm = startsAsm(Last) || (InAsm && Last.text() != ";");
    char *Gap = Last.Chars.end();
    if (InAsm && Last.text() == ")" && Next.isString() && *Gap == ' ' && Next.Chars.size() <= 4 &&
        Next.Chars.end()[0] == '(')
      *Gap = ',';
  }
}

/// NVIDIA's target has no constraints for vector and scalar registers.
void hideAmdAssembly(ArrayRef<RawToken> Tokens) {
  for (; !Tokens.empty(); Tokens = Tokens.drop_front()) {
    const auto IsAmds = [](const RawToken &T) {
      return T.isString() && is_contained({"v", "s"}, T.text().trim("\"=+&"));
    };
    if (!startsAsm(Tokens.front()) ||
        none_of(Tokens.take_until([](auto &T) { return T.text() == ";"; }), IsAmds))
      continue;
    for (const RawToken &Word : Tokens.take_until([](auto &T) { return T.text() == "("; }))
      std::ranges::fill(Word.Chars, ' ');
    copy(StringRef("_Ga"), Tokens.front().Chars.begin());
  }
}

/// HIP's launch may be a function, and then takes `k<A, B>` as one argument. Here it is a macro, so
/// such a call gets a form for its number of commas.
void launchByMacro(ArrayRef<RawToken> Tokens) {
  constexpr int MostCommas = 7;
  for (; Tokens.size() > 2; Tokens = Tokens.drop_front()) {
    if (Tokens[0].text() != "hipLaunchKernelGGL" || Tokens[1].text() != "(")
      continue;
    int Angles = 0, Brackets = 0, Commas = 0;

    for (const RawToken &Next : Tokens.drop_front(2)) {
      const StringRef Text = Next.text();
      Brackets += is_contained({"(", "[", "{"}, Text) - is_contained({")", "]", "}"}, Text);
      if (Brackets < 0 || (Brackets == 0 && Angles == 0 && Text == ",")) {
        if (Brackets == 0 && Commas > 0 && Commas <= MostCommas)
          copy("hipLaunchKernel_G" + utostr(Commas), Tokens[0].Chars.begin());
        break;
      }
      if (Brackets == 0) {
        Commas += Text == ",";
        Angles += (Text == "<") - (Text == ">") - 2 * (Text == ">>");
      }
    }
  }
}

/// Code for both vendors has `#define cudaFree hipFree`, and the prelude defines the reverse.
void dropCudaAliases(ArrayRef<RawToken> Tokens) {
  for (; Tokens.size() > 4; Tokens = Tokens.drop_front()) {
    StringRef Name = Tokens[2].text(), Body = Tokens[3].text();
    if (Tokens[0].text() == "#" && Tokens[1].text() == "define" && Tokens[4].StartsLine &&
        Name.consume_front("cuda") && Body.consume_front("hip") && Body.consume_front(Name) &&
        (Body.empty() || Body == "_t"))
      for (const RawToken &Next : Tokens.take_front(4))
        std::ranges::fill(Next.Chars, ' ');
  }
}

void useShadows(ArrayRef<RawToken> Tokens, Compiler Poses, Language Written) {
  bool HidesNvcc = Poses == Compiler::NvccOrClang &&
                   any_of(Tokens, [](const RawToken &T) { return T.text() == "__clang__"; });
  for (const RawToken &Next : Tokens)
    if (!HidesNvcc || Next.text() != "__NVCC__")
      toShadow(Next.Chars, Written);
}

/// Clang refuses some `#pragma unroll` that nvcc lets pass, and none changes a kernel's meaning.
void dropUnrollHints(ArrayRef<RawToken> Tokens) {
  for (auto [Last, Next] : zip(Tokens, Tokens.drop_front(!Tokens.empty())))
    if (Last.text() == "pragma" && Next.text() == "unroll" && !Next.StartsLine)
      Next.Chars.front() = '_';
}

/// nvcc preprocesses twice, so `#define UNROLL #pragma unroll` works.
void dropHintMacros(ArrayRef<RawToken> Tokens) {
  for (; Tokens.size() > 4; Tokens = Tokens.drop_front()) {
    if (Tokens[0].text() != "define" || Tokens[2].text() != "#" || Tokens[2].StartsLine ||
        Tokens[3].text() != "pragma" || !is_contained(Hints, Tokens[4].text()))
      continue;
    for (const RawToken &Next :
         Tokens.drop_front(2).take_until([](auto &T) { return T.StartsLine; }))
      std::ranges::fill(Next.Chars, ' ');
  }
}

} // namespace

void hideRegisterSigils(MutableArrayRef<char> Template) {
  for (size_t I = 0; I + 1 < Template.size(); ++I) {
    if (Template[I] != '%')
      continue;
    if (isAlpha(Template[I + 1]) || Template[I + 1] == '_')
      Template[I] = RegisterSigil;
    ++I;
  }
}

void respellDialect(std::string &Text, Compiler Poses, Language Written) {
  std::vector<RawToken> Tokens = lex(Text);
  hideRegisters(Tokens);
  separateOperands(Tokens);
  useShadows(Tokens, Poses, Written);
  if (Written == Language::Hip) {
    hideAmdAssembly(Tokens);
    dropCudaAliases(Tokens);
    launchByMacro(Tokens);
  }
  dropHintMacros(Tokens);
  dropUnrollHints(Tokens);
  joinLaunchBrackets(Tokens);
}

} // namespace gpurace::frontend
