// The state of the generator as it writes a program, and the rules of its grammar. A function, a
// class or a kernel is written when a statement first wants one, so nearly all code is reached.
#pragma once

#include "fuzz/Choices.h"
#include "fuzz/host/Program.h"
#include "fuzz/host/generator/Types.h"

#include "llvm/ADT/ArrayRef.h"

#include <optional>

namespace gpurace::fuzz::host {

struct Variable {
  /// Any lvalue, such as `v3`, `(*r4)` or `o5.m6`.
  std::string Text;
  const Type *Of = nullptr;
  /// For an `int` that may only be read.
  std::optional<Interval> Fixed;
};

struct Parameter {
  const Type *Of = nullptr;
  bool IsReference = false;
};

/// What code may do where it stands. A callee may do no more than its caller.
struct Rights {
  bool Throws = false;
  /// It may call an `Action`, or change which one is called. No action may, so none recurses.
  bool Dispatches = true;
  /// How often it may run. This keeps runs short, and pointers inside their buffers.
  int Repeats = 1;
};
/// Code that runs more often than this only computes.
constexpr int MostRepeats = 96;

struct Callee {
  /// What stands before the arguments.
  std::string Text;
  std::vector<Parameter> Parameters;
  /// Null for `void`.
  const Type *Result = nullptr;
  Rights Needs;
  /// The call is safe only if this is true.
  std::string Guard;
};

struct Context {
  File In = File::Kernels;
  Rights May;
  /// In the order in which they are made, so each outlives the later ones.
  std::vector<Variable> Scope;
  /// Lambdas and methods.
  std::vector<Callee> Callees;
  /// The smart pointers to objects with destructors. The flag is set for a shared one.
  std::vector<std::pair<std::string, bool>> Owners;
  const Type *Result = nullptr;
  bool OnDevice = false, InLoop = false;
  int Depth = 0;
};

struct Builder {
  explicit Builder(uint64_t Seed);

  bool has(unsigned Wanted) const { return (Features & Wanted) == Wanted; }
  std::string name(const char *Prefix) { return Prefix + std::to_string(++Names); }
  template <typename T> const T &pick(const std::vector<T> &Options) {
    return Options[Random.below(Options.size())];
  }
  bool isUnseen() const { return Here.In == File::Unseen; }
  /// Whether there is room for a statement that holds others.
  bool mayNest() const { return Fuel > 0 && Here.Depth < 4; }
  /// The start of a function in a file, with only the globals in scope.
  Context functionIn(File In, Rights May, const Type *Result) const;
  /// Where another file may use it, `Declaration` goes to the header. Otherwise it is `static`.
  void defineShared(Statement Code, File In, const std::string &Declaration);

  Choices Random;
  const unsigned Features;
  const Types Known;
  Program Made;
  Context Here;
  /// Statements that are left to write. After that, blocks get as few as they can.
  int Fuel = 0;
  std::vector<Variable> Globals;
  /// Each is an array of three such elements.
  std::vector<Variable> DeviceVariables;
  std::vector<Callee> Functions, Kernels;
  std::vector<std::string> Actions;

private:
  unsigned Names = 0;
};

/// Replaces `$0` by the first piece, and so on. Braces make the pieces be chosen in order.
std::string fill(llvm::StringRef Pattern, llvm::ArrayRef<std::string> Pieces);
/// As in `int *p` or `View &v`.
std::string declarator(Parameter Typed, const std::string &Name);
Statement pinned(std::string Text);

// Values.cpp. An expression has no effect but to allocate, so its order does not matter.

/// A type for a new variable, which this code can make values of.
const Type *anyType(Builder &B, bool IsCopyable = false);
struct Wanted {
  bool IsWritable = true;
  /// A reference to it may be kept while other code runs.
  bool IsStable = false;
};
/// A variable of this type, or such a part of one.
std::optional<std::string> place(Builder &B, const Type *Of, Wanted How = {});
/// A writable one, of any type.
std::optional<Variable> anyPlace(Builder &B, Wanted How = {});
std::string value(Builder &B, const Type *Of, int Depth = 2);
std::string freshBuffer(Builder &B);

// Integers.cpp

/// An `int` in the interval, which starts at 0 or is symmetric.
std::string integer(Builder &B, Interval Within, int Depth = 2);
std::string integerOf(Builder &B, const Type *Of, int Depth);
std::string condition(Builder &B, int Depth = 1);

// Functions.cpp

/// One that gpurace sees.
File anyFile(Builder &B);
/// They start with a buffer and an `int`. This caller can bind each reference.
std::vector<Parameter> anyParameters(Builder &B);
/// Adds the parameters to the scope, and spells them.
std::string declareAll(Builder &B, llvm::ArrayRef<Parameter> Parameters);
/// Missing where there is nothing to bind a reference to.
std::optional<std::string> argumentsFor(Builder &B, llvm::ArrayRef<Parameter> Parameters);
/// The statements of the function that `Here` is at the start of, with its `return`.
std::vector<Statement> body(Builder &B, bool Launches = false);
std::optional<Statement> call(Builder &B, const Callee &Target);
std::optional<Statement> callNew(Builder &B, File In, bool Launches);
/// What all function pointers, `std::function`s and virtual methods have in common.
Callee actionCallee(const Builder &B, std::string Text);
std::string functionPointer(Builder &B);
std::string stdFunction(Builder &B);

// Classes.cpp

/// An expression that makes an object of a new class, derived from `Task`.
std::string newTask(Builder &B);
void addGlobalObject(Builder &B);
/// A class whose constructor and methods are entry points. The result declares an object.
Statement engine(Builder &B, std::vector<Callee> &Entries);

// Statements

struct Rule {
  unsigned Needs;
  int Weight;
  /// Nothing where the rule does not fit.
  std::optional<Statement> (*Write)(Builder &);
};
llvm::ArrayRef<Rule> dataRules(), flowRules(), callRules(), classRules(), deviceRules();

/// Appends up to `Most` statements, whose variables stay in scope.
void addStatements(Builder &B, int Most, std::vector<Statement> &Out);
/// The same, for a nested block.
void addBlock(Builder &B, int Most, std::vector<Statement> &Out);
std::optional<Statement> declare(Builder &B, const Type *Of, const std::string &Prefix = "");
std::optional<Statement> launch(Builder &B);
void addDeviceVariable(Builder &B);

} // namespace gpurace::fuzz::host
