// Puts the launches that gpurace finds in a program beside those that its runs make.
#pragma once

#include "fuzz/host/Sources.h"

#include "llvm/Support/raw_ostream.h"

namespace gpurace::fuzz::host {

enum class Fault {
  None,
  /// No launch has the sizes and arguments of a recorded one.
  WrongValues,
  /// Each that has claims an alias which the run lacks.
  WrongAlias,
  /// Each that is left says something false of a buffer.
  WrongMemory,
  /// Each that is left keeps two pointers apart which share an allocation.
  MissedAlias,
  /// No input leads to a launch that is called certain.
  WrongCertain,
  /// A signal, no end, or host code that gpurace says it could not read.
  Crash,
  /// The generator's fault: the program does not compile, or a run has undefined behaviour.
  Invalid,
};

/// Of the distinct recorded launches with legal sizes.
struct Counts {
  unsigned Recorded = 0, Undecided = 0, Covered = 0;
  /// Of those that are covered.
  unsigned ExactBlock = 0, NeedlessAlias = 0, Lost = 0;
  /// The launches that are called certain, and that a run made or whose facts no input meets.
  unsigned Certain = 0, Vacuous = 0;
};

struct Trial {
  /// The first of the program's faults.
  Fault Wrong = Fault::None;
  /// Without its namespace.
  std::string Kernel;
  /// What was recorded, and what gpurace found.
  std::string Detail;
  Counts Launches;
  /// That gpurace took to compile and read it.
  double Seconds = 0;
};

struct Workplace {
  /// For caches and executables.
  std::string Folder;
  unsigned Jobs = 1;
};

/// The programs share one native build. gpurace reads each alone, so that none uses up another's
/// budgets, and in a child process, so that a crash is a result.
std::vector<Trial> tryPrograms(llvm::ArrayRef<Program> Programs, const Workplace &At);
/// For the files of one program.
Trial trySources(const Sources &Files, const Workplace &At);

class Summary {
public:
  void add(const Trial &Result);
  bool hasFault() const { return Faults.size() > Faults.count(Fault::None); }
  void print(llvm::raw_ostream &Out) const;

private:
  unsigned Count = 0;
  Counts Launches;
  std::map<Fault, unsigned> Faults;
};

llvm::StringRef name(Fault Wrong);

} // namespace gpurace::fuzz::host
