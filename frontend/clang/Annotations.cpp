#include "frontend/clang/Annotations.h"

#include "clang/AST/ASTContext.h"

using namespace clang;

namespace gpurace::frontend {
namespace {

StringRef nameOf(const Token &T) {
  return T.is(tok::identifier) ? T.getIdentifierInfo()->getName() : "";
}

bool statesContents(StringRef Name) {
  return llvm::is_contained<StringRef>({"distinct", "distinct_if_used", "sorted", "disjoint",
                                        "nonoverlapping", "separate", "within", "bounded", "extent",
                                        "box_bytes"},
                                       Name);
}

/// Whether the call at this token must be true for the whole fact to be. A statement such as
/// `distinct(a)` holds as soon as it is evaluated, so it has no meaning anywhere else.
bool isConjunct(ArrayRef<Token> Fact, size_t At) {
  int Depth = 0, Own = 0, Choice = INT_MAX;
  for (auto [Index, Next] : llvm::enumerate(Fact)) {
    Depth += Next.is(tok::l_paren) - Next.is(tok::r_paren);
    Own = Index == At ? Depth : Own;
    if (Next.isOneOf(tok::pipepipe, tok::question))
      Choice = std::min(Choice, Depth);
  }
  while (At > 0 && Fact[At - 1].is(tok::l_paren))
    --At;
  return Choice > Own && (At == 0 || Fact[At - 1].is(tok::ampamp));
}

/// Whether a declaration has a parameter list, so that its braces hold statements.
bool declaresFunction(ArrayRef<Token> Head) {
  int Depth = 0;
  for (auto [Before, Next] : llvm::zip(Head, Head.drop_front(!Head.empty()))) {
    if (Next.is(tok::l_paren) && Depth == 0 &&
        !Before.isOneOf(tok::kw___attribute, tok::kw_alignas, tok::kw_decltype, tok::kw_sizeof))
      return true;
    Depth += Next.is(tok::l_paren) - Next.is(tok::r_paren);
  }
  return false;
}

} // namespace

Annotations::Annotations(Preprocessor &Lexer, ASTContext &Context, const CompileOptions &Given)
    : PragmaHandler("gpurace_instantiate"), Lexer(Lexer), Context(Context),
      Requested(Given.Instantiate) {
  for (const std::string &Text : Given.Assume)
    Options.push_back({Text});
  Lexer.addCommentHandler(this);
}

Annotations::Tokens Annotations::lex(SourceLocation Start, size_t Length) const {
  const SourceManager &Sources = Lexer.getSourceManager();
  std::string Text(Sources.getCharacterData(Start), Length);
  clang::Lexer Raw(Start, Lexer.getLangOpts(), Text.data(), Text.data(), Text.data() + Length);
  Tokens Result;
  Token Next;
  for (Raw.LexFromRawLexer(Next); Next.isNot(tok::eof); Raw.LexFromRawLexer(Next)) {
    if (Next.is(tok::raw_identifier))
      Lexer.LookUpIdentifierInfo(Next);
    else if (Next.isLiteral())
      Next.setLiteralData(Sources.getCharacterData(Next.getLocation()));
    Next.clearFlag(Token::StartOfLine);
    Result.push_back(Next);
  }
  return Result;
}

Annotations::Tokens Annotations::lex(StringRef Text, StringRef Origin) const {
  SourceManager &Sources = Lexer.getSourceManager();
  FileID File =
      Sources.createFileID(llvm::MemoryBuffer::getMemBufferCopy(Text, Origin), SrcMgr::C_User, 0, 0,
                           Sources.getLocForEndOfFile(Sources.getMainFileID()));
  return lex(Sources.getLocForStartOfFile(File), Text.size());
}

/// Appends code of our own, as if a macro at `Where` had expanded to it.
void Annotations::append(Tokens &To, StringRef Text, SourceLocation Where) const {
  Token Scratch;
  Scratch.startToken();
  Lexer.CreateString(Text, Scratch);
  for (Token Next : lex(Scratch.getLocation(), Text.size())) {
    Next.setLocation(Lexer.getSourceManager().createExpansionLoc(Next.getLocation(), Where, Where,
                                                                 Next.getLength()));
    To.push_back(Next);
  }
}

void Annotations::inject(const Tokens &Code) {
  if (!Code.empty())
    Lexer.EnterTokenStream(ArrayRef(Code).copy(Lexer.getPreprocessorAllocator()),
                           /*DisableMacroExpansion=*/false, /*IsReinject=*/false);
}

Annotations::Tokens Annotations::statementOf(const Tokens &Fact) const {
  const auto IsStatement = [&](size_t Index) {
    return statesContents(nameOf(Fact[Index])) && Index + 1 < Fact.size() &&
           Fact[Index + 1].is(tok::l_paren) && isConjunct(Fact, Index);
  };
  const std::string Open =
      Lexer.getLangOpts().CPlusPlus ? "__gpurace_assume(static_cast<bool>(" : "__gpurace_assume((";
  // After `&&`, only some threads would seem to reach a statement.
  const bool Splits = llvm::any_of(llvm::seq(Fact.size()), IsStatement);
  Tokens Code;
  append(Code, Open, Fact.front().getLocation());
  bool InExtent = false;
  int Depth = 0;
  for (auto [Index, Next] : llvm::enumerate(Fact)) {
    Depth += Next.is(tok::l_paren) - Next.is(tok::r_paren);
    // C has no operator by which `extent(p) == n` could state it, so that becomes one call.
    const bool IsCall = !Lexer.getLangOpts().CPlusPlus && nameOf(Next) == "extent";
    if (IsStatement(Index) && IsCall) {
      append(Code, "__gpurace_has_extent", Next.getLocation());
      InExtent = true;
    } else if (InExtent && Depth == 0 && Next.is(tok::r_paren) && Index + 1 < Fact.size() &&
               Fact[Index + 1].is(tok::equalequal)) {
      continue;
    } else if (InExtent && Depth == 0 && Next.isOneOf(tok::equalequal, tok::ampamp)) {
      InExtent = Next.is(tok::equalequal);
      append(Code, InExtent ? "," : ")));" + Open, Next.getLocation());
    } else if (IsStatement(Index))
      append(Code, ("__gpurace_" + nameOf(Next)).str(), Next.getLocation());
    else if (Splits && Depth == 0 && Next.is(tok::ampamp))
      append(Code, "));" + Open, Next.getLocation());
    else
      Code.push_back(Next);
  }
  append(Code, InExtent ? ")));" : "));", Fact.back().getLocation());
  return Code;
}

void Annotations::addInstance(const Tokens &Name) {
  SourceLocation Where = Name.front().getLocation();
  std::string Closing = ";";
  for (const Scope &Around : Scopes) {
    llvm::append_range(Instances, Around.Opening);
    Closing += Around.Opening.empty() ? "" : "}";
  }
  append(Instances, ("auto *" + InstancePrefix + Twine(Instances.size()) + " = &").str(), Where);
  llvm::append_range(Instances, Name);
  append(Instances, Closing, Name.back().getLocation());
}

void Annotations::HandlePragma(Preprocessor &, PragmaIntroducer, Token &) {
  Lexer.DiscardUntilEndOfDirective();
  for (const std::string &Text : Requested)
    if (Tokens Name = lex(Text, "--instantiate"); !Name.empty())
      addInstance(Name);
  inject(std::exchange(Instances, {}));
}

/// A statement put anywhere else would not parse, or would become the body of an `if`.
bool Annotations::isBetweenStatements(SourceRange Comment) const {
  const SourceManager &Sources = Lexer.getSourceManager();
  auto Spelling = [&](const std::optional<Token> &T) { return T ? Lexer.getSpelling(*T) : ""; };
  // The parser has not seen the tokens of a macro's arguments yet, so the text counts too.
  std::string Before = Spelling(
      clang::Lexer::findPreviousToken(Comment.getBegin(), Sources, Lexer.getLangOpts(), false));
  std::string After =
      Spelling(clang::Lexer::findNextToken(Comment.getBegin(), Sources, Lexer.getLangOpts()));
  return Scopes.back().Parentheses == 0 &&
         llvm::is_contained({tok::semi, tok::l_brace, tok::r_brace, tok::colon}, Previous) &&
         !llvm::is_contained({")", "else", "do"}, Before) && After != "else";
}

bool Annotations::HandleComment(Preprocessor &, SourceRange Comment) {
  const SourceManager &Sources = Lexer.getSourceManager();
  const char *Start = Sources.getCharacterData(Comment.getBegin());
  StringRef Text(Start, Comment.getEnd().getRawEncoding() - Comment.getBegin().getRawEncoding());
  if (Text.contains_insensitive("gpurace") && Text.contains_insensitive("ignore"))
    if (auto Next = clang::Lexer::findNextToken(Comment.getBegin(), Sources, Lexer.getLangOpts());
        Next && Next->is(tok::hash))
      Live.push_back(locationOf(Sources, Comment.getBegin()));
  auto Consume = [&](StringRef Word) {
    Text = Text.ltrim();
    return Text.consume_front(Word);
  };
  if (!Consume("//") || !Consume("gpurace") || !Consume(":"))
    return false;
  bool Assumes = Consume("assume");
  if (!Assumes && !Consume("instantiate"))
    return false;

  Tokens Rest = lex(Comment.getBegin().getLocWithOffset(Text.data() - Start), Text.size());
  if (!Rest.empty() && Rest.back().is(tok::semi))
    Rest.pop_back();
  unsigned Column = Sources.getSpellingColumnNumber(Comment.getBegin());
  bool InDirective = StringRef(Start - (Column - 1), Column).ltrim().starts_with("#");
  bool InCode = Assumes && Scopes.back().IsCode;
  if (Rest.empty() || InDirective || (InCode && !isBetweenStatements(Comment))) {
    Misplaced.push_back({ir::Diagnostic::Level::Warning, locationOf(Sources, Comment.getBegin()),
                         Rest.empty() ? "this comment is ignored: it is incomplete"
                                      : "this comment is ignored: put it between two statements"});
    return false;
  }
  if (InCode)
    inject(statementOf(Rest));
  else if (Assumes)
    Pending.push_back(Rest);
  else
    addInstance(Rest);
  return InCode;
}

bool Annotations::headHasNamesOf(const Tokens &Fact) const {
  for (auto [Index, Next] : llvm::enumerate(Fact)) {
    StringRef Name = nameOf(Next);
    bool IsMember = Index > 0 && Fact[Index - 1].isOneOf(tok::period, tok::arrow, tok::coloncolon);
    // OpenCL declares a built-in function only when it is called.
    const bool IsBuiltIn =
        Lexer.getLangOpts().OpenCL && Index + 1 < Fact.size() && Fact[Index + 1].is(tok::l_paren);
    if (Name.empty() || IsMember || IsBuiltIn || statesContents(Name) ||
        Lexer.isMacroDefined(Name) ||
        llvm::any_of(Head, [&](const Token &T) { return nameOf(T) == Name; }))
      continue;
    // A global of that name counts if it is a constant or the device's own, like `blockDim`.
    bool Called = Index + 1 < Fact.size() && Fact[Index + 1].isOneOf(tok::l_paren, tok::coloncolon);
    if (llvm::none_of(Context.getTranslationUnitDecl()->lookup(Next.getIdentifierInfo()),
                      [&](const NamedDecl *D) {
                        const auto *Variable = dyn_cast<VarDecl>(D);
                        if (!Variable)
                          return Called || isa<TypeDecl, EnumConstantDecl>(D);
                        return Variable->getType().isConstQualified() || runsOnDevice(*Variable);
                      }))
      return false;
  }
  return true;
}

void Annotations::openScope() {
  if (Scopes.back().IsCode) {
    Scopes.push_back({.IsCode = true});
    return;
  }
  bool IsNamespace = llvm::any_of(Head, [](const Token &T) { return T.is(tok::kw_namespace); });
  bool IsCode = !IsNamespace && declaresFunction(Head);
  Scopes.push_back({IsCode, IsNamespace ? Head : Tokens()});
  if (IsCode) {
    // `__global__` has become `__attribute__((global))`.
    bool IsKernel = false;
    for (size_t I = 3; I < Head.size(); ++I)
      IsKernel |= Head[I - 3].is(tok::kw___attribute) && nameOf(Head[I]) == "global";
    IsKernel |= llvm::any_of(Head, [](const Token &T) { return T.is(tok::kw___kernel); });
    IsKernel &= !Lexer.getSourceManager().isInSystemHeader(Head.back().getLocation());
    for (Option &Given : Options) {
      Tokens Fact = IsKernel ? lex(Given.Text, "--assume") : Tokens();
      if (!Fact.empty() && headHasNamesOf(Fact)) {
        Given.Used = true;
        Pending.push_back(Fact);
      }
    }
    for (; !Pending.empty(); Pending.pop_back())
      inject(statementOf(Pending.back()));
  }
  Head.clear();
}

void Annotations::watch(const Token &Next) {
  if (Next.isAnnotation())
    return;
  Previous = Next.getKind();
  Scope &Current = Scopes.back();
  if (!Current.IsCode)
    Head.push_back(Next);
  if (Next.is(tok::l_paren))
    ++Current.Parentheses;
  else if (Next.is(tok::r_paren) && Current.Parentheses > 0)
    --Current.Parentheses;
  else if (Next.is(tok::l_brace) && (Current.IsCode || Current.Parentheses == 0))
    openScope();
  else if (Next.is(tok::r_brace) && Current.Parentheses == 0 && Scopes.size() > 1)
    Scopes.pop_back();

  if (Next.isOneOf(tok::semi, tok::r_brace) && !Scopes.back().IsCode &&
      Scopes.back().Parentheses == 0) {
    Head.clear();
    for (const Tokens &Fact : std::exchange(Pending, {}))
      Misplaced.push_back(
          {ir::Diagnostic::Level::Warning,
           locationOf(Lexer.getSourceManager(), Fact.front().getLocation()),
           "this comment is ignored: put it in or just above a function's definition"});
  }
}

std::vector<ir::Diagnostic> Annotations::unused() const {
  std::vector<ir::Diagnostic> Result = Misplaced;
  for (const Option &Given : Options)
    if (!Given.Used)
      Result.push_back(
          {ir::Diagnostic::Level::Warning,
           {},
           "--assume='" + Given.Text + "' applies to no kernel: none has all the names in it"});
  return Result;
}

bool Annotations::leftOnlyCode() const {
  return Misplaced.empty() && Instances.empty() && Pending.empty() && Live.empty() &&
         llvm::none_of(Options, [](const Option &Given) { return Given.Used; });
}

} // namespace gpurace::frontend
