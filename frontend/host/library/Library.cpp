#include "frontend/host/library/Library.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace gpurace::frontend::host {
using llvm::StringRef;

namespace {

bool lists(StringRef Words, StringRef Wanted) {
  return llvm::is_contained(llvm::split(Words, ' '), Wanted);
}

/// PyTorch's headers are seldom included as a system's.
bool isTorch(const Routine &Callee) {
  return llvm::is_contained({"at", "c10", "torch"}, StringRef(Callee.Scope).split("::").first);
}

const LibraryRow *rowOf(const Routine &Callee) {
  if (!Callee.IsLibrary && !isTorch(Callee))
    return nullptr;
  StringRef Scope = Callee.Scope;
  if (Scope.empty())
    Scope = Callee.Code->getName().starts_with("_Z") ? "::" : "C";
  std::string Name = Callee.Name;
  llvm::erase(Name, ' ');
  for (const llvm::ArrayRef<LibraryRow> Rows :
       {standardRows(), cudaMemoryRows(), cudaLaunchRows(), torchRows()})
    for (const LibraryRow &Row : Rows)
      if (lists(Row.Scopes, Scope) && lists(Row.Names, Name))
        return &Row;
  return nullptr;
}

} // namespace

Value LibraryCall::anyResult() {
  llvm::SaveAndRestore Status(Host.Here.IsStatus, Made.Callee->Name.starts_with("cu"));
  return Made.Site->use_empty() ? Value() : Run.unknown(Made.Site->getType());
}

const llvm::Instruction *LibraryCall::usersCall() const {
  for (const Activation *Frame : llvm::reverse(Run.Frames))
    if (Frame->Body->isUsers() && !isTorch(*Frame->Body))
      return Frame->At;
  return Made.Site;
}

Outcome callLibrary(Interpreter &Run, const Call &Made) {
  Routine &Callee = *Made.Callee;
  LibraryCall Call(Run, Made);
  if (Callee.Code->isIntrinsic())
    return callIntrinsic(Call);
  if (!Callee.Row)
    Callee.Row = rowOf(Callee);
  if (const LibraryRow *Row = *Callee.Row; Row && Call.count() >= Row->Arity)
    if (const Outcome Result = Row->Handle(Call))
      return Result;
  return !Callee.hasBody() && isTorch(Callee) ? callTorch(Call) : std::nullopt;
}

} // namespace gpurace::frontend::host
