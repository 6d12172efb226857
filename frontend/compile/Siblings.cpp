#include "frontend/compile/Siblings.h"

#include "frontend/compile/SourceFiles.h"
#include "frontend/compile/Toolchain.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

struct Sibling {
  std::string Path, Text;
  std::optional<CompiledFile> Compiled;
};

bool defines(Sibling &Other, const CompileOptions &Options, StringRef Symbol, StringRef Name) {
  if (!StringRef(Other.Text).contains(Name))
    return false;
  if (!Other.Compiled) {
    CompileOptions Its = Options;
    Its.File = Other.Path;
    Its.Siblings = Its.Instantiate = Its.Assume = {};
    Other.Compiled.emplace(compile(Its));
  }
  const Function *Found =
      Other.Compiled->Module ? Other.Compiled->Module->getFunction(Symbol) : nullptr;
  return Found && !Found->isDeclaration() && !Found->hasLocalLinkage();
}

/// A module moves to another context through its bitcode.
void linkNeeded(Module &Into, const Module &From, StringRef Symbol) {
  SmallString<0> Bitcode;
  raw_svector_ostream Out(Bitcode);
  WriteBitcodeToFile(From, Out);
  std::unique_ptr<Module> Copy = cantFail(parseBitcodeFile({Bitcode, ""}, Into.getContext()));
  // Each missing function has its own turn, since another sibling may define it too.
  for (Function &Theirs : *Copy)
    if (const Function *Ours = Into.getFunction(Theirs.getName());
        Ours && Ours->isDeclaration() && Theirs.getName() != Symbol && Theirs.hasExternalLinkage())
      Theirs.deleteBody();
  // A second definition must neither be an error nor take a static kernel's symbol.
  for (GlobalObject &Theirs : Copy->global_objects())
    if (const GlobalValue *Ours = Into.getNamedValue(Theirs.getName());
        Ours && !Ours->isDeclaration() && !Theirs.isDeclaration() && Theirs.hasExternalLinkage())
      Theirs.setLinkage(Ours->hasLocalLinkage() ? GlobalValue::InternalLinkage
                                                : GlobalValue::LinkOnceODRLinkage);
  Linker::linkModules(Into, std::move(Copy), Linker::LinkOnlyNeeded);
}

} // namespace

void linkSiblings(const CompileOptions &Options, CompiledFile &File) {
  if (!File.Module || File.Undefined.empty())
    return;
  SourceFiles Files(Options, {});
  std::vector<Sibling> Others;
  for (const std::string &Path : Options.Siblings) {
    // Any of them may come to define the function, so the result depends on them all.
    File.Dependencies.push_back(resolvePath(Options, Path));
    if (std::optional<std::string> Text =
            expectedToOptional(Files.readSource(File.Dependencies.back())))
      Others.push_back({Path, *Text});
  }
  std::vector<std::pair<std::string, std::string>> Wanted(File.Undefined.begin(),
                                                          File.Undefined.end());
  for (size_t I = 0; I < Wanted.size(); ++I) {
    auto [Symbol, Name] = Wanted[I];
    const Function *Declared = File.Module->getFunction(Symbol);
    if (!Declared || !Declared->isDeclaration())
      continue;
    SmallVector<const CompiledFile *> Definers;
    for (Sibling &Other : Others)
      if (defines(Other, Options, Symbol, Name))
        Definers.push_back(&*Other.Compiled);
    if (Definers.size() != 1)
      continue;

    linkNeeded(*File.Module, *Definers[0]->Module, Symbol);
    append_range(File.Dependencies, Definers[0]->Dependencies);
    for (const auto &Next : Definers[0]->Undefined)
      if (File.Undefined.insert(Next).second)
        Wanted.emplace_back(Next);
  }
  std::erase_if(File.Undefined, [&](const auto &Entry) {
    const Function *Declared = File.Module->getFunction(Entry.first);
    return !Declared || !Declared->isDeclaration();
  });
}

} // namespace gpurace::frontend
