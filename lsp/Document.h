// An open file with its latest results, and those results in the protocol's terms.
#pragma once

#include "report/Report.h"
#include "report/Sources.h"

#include "llvm/Support/LSP/Protocol.h"

namespace gpurace {

class Document {
public:
  Document(llvm::lsp::URIForFile Uri, std::string Text, int64_t Version);

  const std::string &realPath() const { return RealPath; }
  std::string text() { return Text.text(RealPath).str(); }
  bool reads(const std::string &Path) const;

  /// Moves the results with the lines, until a check replaces them.
  void edit(std::string NewText, int64_t NewVersion);
  /// The kernel that the last edit was in, when the file has others too. Else empty.
  std::string editedKernel() const;
  /// Takes the results for the whole file, or only for the kernel with this name. `Unsaved` holds
  /// the text of each open file.
  void setResult(report::File Result, llvm::StringRef Kernel,
                 const std::map<std::string, std::string> &Unsaved);

  /// The parameters of `textDocument/publishDiagnostics`.
  llvm::json::Value diagnostics();
  llvm::json::Value codeLenses();
  llvm::json::Value codeActions(const llvm::lsp::Range &Selected);

private:
  llvm::lsp::URIForFile Uri;
  std::string RealPath;
  int64_t Version;
  unsigned EditedLine = 0;
  report::Sources Text;
  /// It holds one file.
  report::Report Run;
};

} // namespace gpurace
