// Writes a run's messages to standard error, and its report to where it was asked for.
#pragma once

#include "project/plan/Plan.h"
#include "report/Report.h"
#include "report/Sources.h"

namespace gpurace {

class Printer {
public:
  Printer(const Options &Asked, report::Sources &Text) : Asked(Asked), Text(Text) {}

  /// Leaves out those that were said before.
  void say(llvm::ArrayRef<ir::Diagnostic> Messages);
  /// Changes the paths in `Run` to those that the user is to see.
  llvm::Error write(llvm::ArrayRef<Input> Inputs, report::Report &Run);

private:
  const Options &Asked;
  report::Sources &Text;
  std::set<ir::Note> Said;
};

} // namespace gpurace
