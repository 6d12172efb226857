// Feeds `// gpurace: assume` and `instantiate` comments, and the options of those names, to the
// parser as tokens. The file's text stays as it is, and so do its lines and columns.
#pragma once

#include "frontend/clang/UserCode.h"

#include "clang/Lex/Pragma.h"
#include "clang/Lex/Preprocessor.h"

namespace gpurace::frontend {

/// Must end the main file: it is where templates are instantiated.
constexpr llvm::StringLiteral Epilogue = "\n\n#pragma gpurace_instantiate\n";

class Annotations : public clang::CommentHandler, public clang::PragmaHandler {
public:
  Annotations(clang::Preprocessor &Lexer, clang::ASTContext &Context,
              const CompileOptions &Options);

  /// Takes each token that the parser gets.
  void watch(const clang::Token &Next);
  bool HandleComment(clang::Preprocessor &, clang::SourceRange Comment) override;
  /// Instantiates the templates, at `Epilogue`.
  void HandlePragma(clang::Preprocessor &, clang::PragmaIntroducer, clang::Token &) override;

  /// Comments and options that had no effect.
  std::vector<ir::Diagnostic> unused() const;
  /// As in `KernelInfo`.
  const std::vector<ir::Location> &liveComments() const { return Live; }
  /// No instantiation, fact or message is left over, which a precompiled header would lose.
  bool leftOnlyCode() const;

private:
  using Tokens = std::vector<clang::Token>;
  struct Scope {
    bool IsCode = false;
    /// For a namespace, the tokens that opened it.
    Tokens Opening;
    unsigned Parentheses = 0;
  };
  struct Option {
    std::string Text;
    bool Used = false;
  };

  Tokens lex(clang::SourceLocation Start, size_t Length) const;
  Tokens lex(llvm::StringRef Text, llvm::StringRef Origin) const;
  void append(Tokens &To, llvm::StringRef Text, clang::SourceLocation Where) const;
  void inject(const Tokens &Code);
  Tokens statementOf(const Tokens &Fact) const;
  void addInstance(const Tokens &Name);
  bool isBetweenStatements(clang::SourceRange Comment) const;
  bool headHasNamesOf(const Tokens &Fact) const;
  void openScope();

  clang::Preprocessor &Lexer;
  clang::ASTContext &Context;
  std::vector<Scope> Scopes = {{}};
  /// The tokens since the last declaration ended, outside functions.
  Tokens Head;
  clang::tok::TokenKind Previous = clang::tok::semi;
  /// Facts written before a function's body, which hold at its start.
  std::vector<Tokens> Pending;
  std::vector<Option> Options;
  std::vector<std::string> Requested;
  Tokens Instances;
  std::vector<ir::Diagnostic> Misplaced;
  std::vector<ir::Location> Live;
};

} // namespace gpurace::frontend
