// Reads from host code how each kernel is launched. docs/launches.md has the rules, and
// docs/architecture.md the method.
#pragma once

#include "frontend/host/Unit.h"
#include "ir/Launch.h"

#include "llvm/ADT/ArrayRef.h"

#include <map>
#include <set>

namespace gpurace::frontend::host {

struct KernelLaunches {
  /// As in `KernelSignature`.
  std::string Name, Mangled;
  /// The one file that can name it, if it is `static`.
  std::string File;
  /// A library's kernel that was given no functor of the user's.
  bool IsPlainLibrary = false;
  /// A variable's symbol is its file, if it is `static`, a line end, and its qualified name.
  std::vector<ir::Launch> Launches;
};

struct ProgramLaunches {
  std::vector<KernelLaunches> Kernels;
  /// The launches of a kernel that was not found, such as one from a module that is loaded.
  std::vector<ir::Location> Unresolved;
};

struct ReadOptions {
  /// The units are all of a project that can call what may launch. Otherwise there is one.
  bool IsProject = false;
  /// The symbols that a file which could not be read may call.
  std::set<std::string> Open;
};

ProgramLaunches readLaunches(llvm::ArrayRef<const Unit *> Units, const ReadOptions &Options);

/// What ties a unit to the others of its project.
struct Linkage {
  /// By symbol: the word that a caller's text must have, or nothing for an operator.
  std::map<std::string, std::string> Launchers, Undefined;
  /// The symbols of the launchers that a call through a base class can reach.
  std::set<std::string> Virtual;
  /// The symbols that they define, and all of the user's that they use.
  std::set<std::string> Defined, Used;
  /// Those of `Defined` of which a program has only one copy, and the mangled names of the kernels.
  std::set<std::string> Strong, Kernels;
  /// The mangled names of the kernels that they only declare.
  std::set<std::string> OtherKernels;
};
/// For the units together. `Launchers` are the functions that may launch and that other files can
/// call, and `Undefined` those that the units call and may have to follow.
Linkage linkageOf(llvm::ArrayRef<const Unit *> Units);

} // namespace gpurace::frontend::host
