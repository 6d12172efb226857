#include "frontend/clang/HostView.h"

#include "frontend/clang/Dialect.h"
#include "frontend/clang/tokens/Tokens.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringSet.h"

using namespace clang;

namespace gpurace::frontend {
namespace {

/// How many tokens the `__device__` function at the front has, if no directive cuts through it.
/// This also works for text that the preprocessor skipped.
size_t deviceFunctionLength(ArrayRef<TextToken> Tokens) {
  bool OnDevice = false;
  int Depth = 0;
  for (auto [Index, Next] : llvm::enumerate(Tokens)) {
    OnDevice |= Next.Text == "__device__";
    if (Next.InDirective || (Depth == 0 && llvm::is_contained({"__host__", "=", ";"}, Next.Text)) ||
        (!OnDevice && llvm::is_contained({"(", "[", "{", "}"}, Next.Text)))
      break;
    Depth += (Next.Text == "{") - (Next.Text == "}");
    if (Depth == 0 && Next.Text == "}")
      return Index + 1;
  }
  return 0;
}

class SideScan {
public:
  explicit SideScan(const UserCode &Code) {
    Dependent.insert_range(llvm::make_first_range(SideMacros));
    const SourceManager &Sources = Code.Context.getSourceManager();
    for (const FunctionDecl *Function :
         llvm::concat<FunctionDecl *const>(Code.Functions, Code.Patterns)) {
      if (!runsOnDevice(*Function) || Function->hasAttr<CUDAHostAttr>())
        continue;
      CharSourceRange Range = Sources.getExpansionRange(Function->getSourceRange());
      if (Range.isValid() && Sources.isWrittenInSameFile(Range.getBegin(), Range.getEnd()))
        DeviceText.emplace_back(Sources.getCharacterData(Range.getBegin()),
                                Sources.getCharacterData(Range.getEnd()));
    }
  }

  /// True at the first token that only one side may see. Adds the macros that depend on the side.
  bool differs(ArrayRef<TextToken> Tokens) {
    SmallVector<bool> Open = {false};
    auto Depends = [&](const TextToken &T) { return Dependent.contains(T.Text); };
    while (!Tokens.empty()) {
      if (const TextToken &First = Tokens.front(); !First.InDirective) {
        bool IsPlain = !(Open.back() || Depends(First)) || isOnDevice(First);
        size_t Length = IsPlain ? 1 : deviceFunctionLength(Tokens);
        if (Length == 0)
          return true;
        Tokens = Tokens.drop_front(Length);
        continue;
      }
      Tokens.consume_front();
      ArrayRef<TextToken> Line = Tokens.take_until([](const TextToken &T) { return T.StartsLine; });
      Tokens = Tokens.drop_front(Line.size());
      StringRef Name = Line.empty() ? "" : Line[0].Text;
      bool Here = Open.back() || llvm::any_of(Line, Depends);
      if (Name.starts_with("if"))
        Open.push_back(Here);
      else if (Name.starts_with("elif"))
        Open.back() = Here;
      else if (Name == "endif" && Open.size() > 1)
        Open.pop_back();
      else if (Here && (Name == "define" || Name == "undef") && Line.size() > 1)
        Dependent.insert(Line[1].Text);
      else if (Here && Name == "include" && Line.size() > 1 && Line[1].Text != "<")
        return true;
    }
    return false;
  }

  llvm::StringSet<> Dependent;

private:
  bool isOnDevice(const TextToken &T) const {
    return llvm::any_of(DeviceText, [&](const auto &Range) {
      return Range.first <= T.Text.data() && T.Text.data() <= Range.second;
    });
  }

  std::vector<std::pair<const char *, const char *>> DeviceText;
};

} // namespace

bool hostSeesOtherCode(const UserCode &Code, ArrayRef<FileID> Files) {
  llvm::SetVector<StringRef> Texts;
  for (FileID File : Files)
    Texts.insert(Code.Context.getSourceManager().getBufferData(File));
  if (llvm::none_of(Texts, asksForSide))
    return false;
  std::vector<std::vector<TextToken>> Tokens;
  for (StringRef Text : Texts)
    llvm::erase_if(Tokens.emplace_back(tokenise(Text)),
                   [](const TextToken &T) { return T.Is == TextToken::Kind::Comment; });
  SideScan Scan(Code);
  for (size_t Known = 0; Known != Scan.Dependent.size();) {
    Known = Scan.Dependent.size();
    if (llvm::any_of(Tokens, [&](ArrayRef<TextToken> File) { return Scan.differs(File); }))
      return true;
  }
  return false;
}

} // namespace gpurace::frontend
