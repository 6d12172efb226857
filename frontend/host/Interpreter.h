// Follows host code on symbolic values, and notes each arrival at a launch.
//
// Both arms of a branch are taken and joined again. A short loop is unrolled, and any other is
// summed up by one round that stands for all. A call is followed into the function's body. What
// cannot be followed gives opaque values, and the functions that it may call are followed later,
// from opaque arguments.
#pragma once

#include "frontend/host/Cases.h"
#include "frontend/host/Survey.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"

namespace gpurace::frontend {
struct ErrorRecovery;
} // namespace gpurace::frontend

namespace gpurace::frontend::launch {

/// A reference, and an object of class type, are passed as their address.
struct Argument {
  Value Held;
  const clang::Expr *Written;
};

struct Call {
  const clang::Expr *Site = nullptr;
  /// Null when it is not known.
  const clang::FunctionDecl *Callee = nullptr;
  Value This;
  llvm::SmallVector<Argument, 4> Arguments;
};

class Interpreter {
public:
  Interpreter(const UserCode &Code, const Survey &Text, const ErrorRecovery &Recovery,
              const llvm::StringMap<std::string> &Symbols);

  // Calls.cpp

  /// Follows a function from arguments that are `Filling::Parameter` or `Filling::Opaque`.
  void start(const clang::FunctionDecl &Function, Filling Arguments);
  /// A global variable's address. Its initialiser runs on the first call.
  Value global(const clang::VarDecl &Variable);

  // Arrivals.cpp

  /// An arrival of which nothing is known.
  void launchSomehow(const clang::FunctionDecl &Kernel, ir::Stack Site);
  std::vector<Slot> slotsOf(const clang::FunctionDecl &Kernel);

  Terms Pool;
  Memory Host;
  std::vector<std::pair<const clang::FunctionDecl *, Arrival>> Arrivals;
  /// Definitions that unknown code may call or launch, and where each was first lost.
  llvm::MapVector<const clang::FunctionDecl *, ir::Stack> Escaped;
  /// Definitions that are bound to another language, which calls them with what it likes.
  llvm::SetVector<const clang::FunctionDecl *> Bindings;
  llvm::DenseSet<const clang::FunctionDecl *> Entered;

private:
  friend class Library;
  friend class LoopSummary;

  /// Where `break`, `continue` or `return` leads.
  struct Exit {
    State Arrived = {.Reached = false};
    /// How many of `Activation::Destructible` outlive it.
    size_t Survivors = 0;
  };
  struct Activation {
    const clang::FunctionDecl *Function = nullptr;
    const clang::Expr *Site = nullptr;
    Value This, Result;
    /// The address of each variable, or of what a reference refers to.
    llvm::MapVector<const clang::ValueDecl *, Value> Locals{};
    std::vector<std::pair<Value, clang::QualType>> Destructible;
    Exit Return;
    Exit *Break = nullptr, *Continue = nullptr;
    /// Paths that wait at a label or a `case`.
    llvm::MapVector<const clang::Stmt *, State> Jumps;
    bool HasErrors = false;
  };
  struct Loop {
    const clang::Stmt *Whole;
    const clang::Expr *Condition;
    /// Before the condition, before the body, the body, and after it.
    const clang::Stmt *Declaration, *Element, *Body, *Step;
    bool TestsFirst = true;
  };
  /// Where the pointer that a call returns may come from.
  struct Clues {
    llvm::SmallVector<Value, 1> Buffers;
    /// The method, its object and its arguments. Empty for a call that looks nothing up.
    std::vector<const void *> Question;
  };
  using Arm = llvm::function_ref<Value()>;

  // Expressions.cpp

  /// The address of a glvalue or of an object of class type; the value of any other.
  Value evaluate(const clang::Expr *E);
  Value evaluateKind(const clang::Expr *E);
  Value evaluateName(const clang::DeclRefExpr &Use);
  Value evaluateCast(const clang::CastExpr &Cast);
  Value pointerFrom(Term Number);
  Value evaluateUnary(const clang::UnaryOperator &Unary);
  Value evaluateBinary(const clang::BinaryOperator &Binary);
  Value evaluateNew(const clang::CXXNewExpr &New);
  Value evaluateUnknown(const clang::Expr &E);
  Term test(const clang::Expr *Condition);
  Value branch(Term Condition, Arm Then, Arm Else);
  void perhaps(Arm Code);
  void initialise(Value Address, clang::QualType Type, const clang::Expr *E);
  void initialiseParts(Value Address, clang::QualType Type, llvm::ArrayRef<clang::Expr *> Parts,
                       const clang::FieldDecl *UnionMember);
  void put(Value Address, clang::QualType Type, Value New);
  Value get(Value Address, clang::QualType Type);
  Value variable(clang::QualType Type, Filling Holds = Filling::Undefined);
  Value unknownOf(const clang::Expr &E, Filling Kind = Filling::Opaque,
                  llvm::ArrayRef<Term> Related = {});
  Value addressOf(const clang::FunctionDecl &Function);
  void name(const clang::Expr &E);
  void nameAfter(const clang::NamedDecl &Variable, Value Held) const;

  // Arithmetic.cpp

  /// Nothing for a type that is no scalar.
  std::optional<Shape> shapeOf(clang::QualType Type) const;
  int64_t sizeOf(clang::QualType Type) const;
  int64_t offsetOf(const clang::FieldDecl &Field) const;
  int64_t offsetOfBase(const clang::CXXRecordDecl &Derived, clang::QualType Base) const;
  Term truth(Value Of);
  Value convert(Value From, clang::QualType Source, clang::QualType Target);
  Value compute(clang::BinaryOperatorKind Operator, Value Left, Value Right,
                clang::QualType LeftType, clang::QualType RightType);
  Value computeInteger(clang::BinaryOperatorKind Operator, Term A, Term B, clang::QualType Type);
  Value computeReal(clang::BinaryOperatorKind Operator, Value A, Value B, clang::QualType Type);
  Term less(Term A, Term B, clang::QualType Type);
  Term fit(Term Number, clang::QualType Type);
  Term unwrapped(Term Number, clang::QualType Type);
  /// With `Elements`, the pointer is an array of that many, which the result stays in. That keeps
  /// the fields around the array known.
  Value advance(Value Pointer, Term Index, int64_t Stride, int64_t Elements = 0);

  // Statements.cpp

  void execute(const clang::Stmt *S);
  Value executeBlock(const clang::CompoundStmt &Block, bool HasValue);
  void executeSwitch(const clang::SwitchStmt &Switch);
  void executeTry(const clang::Stmt &Try);
  void declare(const clang::VarDecl &Variable);
  void destroy(size_t Survivors);
  /// Unless `IsSure`, the destructors may or may not run.
  void destroy(Value Address, clang::QualType Type, bool IsSure);
  /// Runs a full expression, and then ends its temporaries.
  Value withTemporaries(Arm Code);
  void runDroppedCode();
  void jump(State &To);
  void loseEverything();

  // Loops.cpp

  void executeLoop(const Loop &Code);
  bool unroll(const Loop &Code, unsigned Limit, Exit &Break);
  bool endsWithin(const Loop &Code, unsigned Limit);
  Term testRound(const Loop &Code, Exit &Break);
  void runRound(const Loop &Code, Exit &Break);

  // Calls.cpp

  Value evaluateCall(const clang::CallExpr &E);
  void construct(Value Address, const clang::CXXConstructExpr &E);
  Value forEachCallee(Term Base, llvm::function_ref<Value(const clang::FunctionDecl *)> Run);
  Value invoke(const Call &Made);
  bool isOnTheWay() const;
  bool canFollow(const clang::FunctionDecl &Function) const;
  Value follow(const clang::FunctionDecl &Function, const Call &Made);
  void bindCaptures(const clang::CXXMethodDecl &Operator);
  Value skip(const Call &Made, Filling Gives = Filling::Opaque);
  Clues cluesTo(const Call &Made);
  void hand(const Argument &Given, Filling Gives, bool IsRetained);
  void hand(Value Address, int64_t Bytes, std::optional<Filling> Writes, bool IsRetained);
  void initialiseMembers(const clang::CXXConstructorDecl &Constructor);
  void escapeCallOperators(const clang::CXXRecordDecl &Class);
  bool isLibrary(const clang::Decl &D) const;
  void forgetGlobals(bool Written, bool Exported);
  void escape(const clang::FunctionDecl *Function);
  ir::Stack stackAt(clang::SourceLocation Where) const;
  Activation &frame() { return *Frames.back(); }

  // Arrivals.cpp

  /// `Parameter` gives a value as `evaluate` does.
  void arrive(const clang::FunctionDecl &Kernel, Arrival Reached,
              llvm::function_ref<Value(unsigned, clang::QualType)> Parameter);
  void launch(Value Kernel, const clang::Expr &Site, const std::array<Term, 9> &Sizes,
              llvm::function_ref<Value(unsigned, clang::QualType)> Parameter);
  std::array<Term, 9> sizesAt(Value Grid, Value Block);
  void addSlots(std::vector<Slot> &Slots, unsigned Parameter, int64_t Offset, clang::QualType Type);

  clang::ASTContext &Context;
  const UserCode &Code;
  const Survey &Text;
  const ErrorRecovery &Recovery;
  const llvm::StringMap<std::string> &Symbols;
  llvm::DenseMap<const clang::Decl *, Value> Statics;
  std::vector<Activation *> Frames;
  /// Variables and temporaries of the open blocks.
  std::vector<Value> Living;
  /// Those of the open full expressions that have a destructor.
  std::vector<std::pair<Value, clang::QualType>> Temporaries;
  /// Pointers that were copied to the device, where any kernel may find them.
  std::vector<Value> OnDevice;
  /// The symbols that stand for a pointer as an integer.
  llvm::DenseMap<Term, Value> Addresses;
  /// The last result for each `Clues::Question`.
  std::map<std::vector<const void *>, Value> Answers;
  /// Expressions that were evaluated ahead of their use.
  llvm::DenseMap<const clang::Expr *, Value> Bound;
  std::map<const clang::Stmt *, Mentions> LoopTexts;
  llvm::DenseMap<const clang::Expr *, llvm::StringRef> Spellings;
  /// The host functions that the last call left to unknown code.
  std::vector<const clang::FunctionDecl *> Escapes;
  /// What each loop changed when it was last met, within the outermost one.
  llvm::DenseMap<const clang::Stmt *, std::vector<Write>> LoopWrites;
  /// How many loops around are being summed up, and how many of those are still in a trial.
  unsigned Summaries = 0, Trials = 0;
  /// Loops with no launch in them that were too long to unroll once.
  llvm::DenseSet<const clang::Stmt *> LongLoops;
  llvm::DenseMap<const clang::FunctionDecl *, size_t> LibraryRows;
  /// Expressions evaluated so far, before this entry, and at most before side work is skipped.
  size_t Steps = 0, FirstStep = 0, StepLimit = 0;
  /// The product of the rounds of the unrolled loops around.
  unsigned Copies = 1;
};

/// Library.cpp: the result of a call to a library function whose meaning is known.
std::optional<Value> callLibrary(Interpreter &Run, const Call &Made);

} // namespace gpurace::frontend::launch
