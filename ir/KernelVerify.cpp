#include "ir/KernelVerify.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::ir {
namespace {

enum class Type { Integer, Boolean };

class Verifier {
public:
  explicit Verifier(const Kernel &K) : K(K) {}

  llvm::Error run() {
    checkLaunch();
    for (const Loop &Each : K.Loops)
      check(Each);
    // Walking a nest is safe only once the loops are known to be a tree.
    if (Failure.empty()) {
      checkSteps("an access", K.Accesses);
      checkSteps("a local access", K.Locals);
      checkSteps("an index", K.Indices);
      checkSteps("a sync", K.Syncs);
      checkSteps("a fork", K.Forks);
      checkSteps("a fact", K.Facts);
      Subject = "an unsupported step";
      for (const Step &Each : llvm::make_first_range(K.Unsupported))
        checkStep(Each);
    }
    for (const auto &[Id, Each] : K.Unknowns)
      check(Id, Each);
    return Failure.empty() ? llvm::Error::success() : llvm::createStringError(Failure);
  }

private:
  bool require(bool Holds, const llvm::Twine &Otherwise) {
    if (!Holds && Failure.empty())
      Failure = (Subject + " " + Otherwise).str();
    return Holds;
  }

  /// A value that is read inside the loop `In`.
  void value(Expr Value, Type Wanted, const Loop *In, const char *Name) {
    if (require(Value && Value.isBool() == (Wanted == Type::Boolean),
                llvm::Twine("lacks a well-typed ") + Name) &&
        require(!Value.has(Placeholder), llvm::Twine("has a placeholder in its ") + Name))
      checkSymbols(Value, In);
  }

  void optionalValue(Expr Value, Type Wanted, const Loop *In, const char *Name) {
    if (Value)
      value(Value, Wanted, In, Name);
  }

  void checkSymbols(Expr Part, const Loop *In) {
    if (!Part.has(VariesByIteration | NotFollowed) || !Checked.insert({Part, In}).second)
      return;
    if (Part.isVariable() && Part.has(VariesByIteration))
      require(llvm::any_of(nest(In), [&](const Loop *Each) { return Each->Counter == Part; }),
              "uses a counter outside its loop");
    // A constant that is not followed, such as a vector, is a variable with no entry.
    else if (Part.is(ExprKind::Apply) && !Part.isVariable() &&
             (Part.symbol().Traits & NotFollowed) != 0)
      require(K.unknown(Part), "uses an unknown that is not registered");
    for (const Expr Operand : Part.operands())
      checkSymbols(Operand, In);
  }

  void checkLaunch() {
    const Geometry &Shape = K.Shape;
    Subject = "the launch";
    for (const Expr Each : llvm::concat<const Expr>(Shape.ThreadIdx, Shape.BlockIdx))
      require(Each && (Each.isConst(0) || Each.isVariable()), "has an index that is no variable");
    for (const Expr Each : llvm::concat<const Expr>(Shape.BlockDim, Shape.GridDim))
      require(Each && !Each.has(Varying), "has a size that is not uniform");
    value(Shape.Rank, Type::Integer, nullptr, "rank");
    value(Shape.Legal, Type::Boolean, nullptr, "condition");
    for (const Expr Holds : K.LaunchFacts)
      value(Holds, Type::Boolean, nullptr, "fact");
  }

  /// Loops are listed in preorder, so the parent is the one before or lies around that.
  void check(const Loop &L) {
    Subject = "a loop";
    unsigned Earliest = L.Parent ? L.Parent->Begin : 0;
    for (; Latest && Latest != L.Parent; Latest = Latest->Parent)
      Earliest = std::max(Earliest, Latest->End);
    if (!require(Latest == L.Parent && Earliest <= L.Begin && L.Begin <= L.End &&
                     (!L.Parent || L.End <= L.Parent->End),
                 "is not nested in its parent"))
      return;
    Latest = &L;
    require(L.Counter && L.Counter.isVariable() && L.Counter.has(VariesByIteration) &&
                L.Counter.range().Lo == 0 && Counters.insert(L.Counter).second,
            "has no counter of its own");
    optionalValue(L.Last, Type::Integer, L.Parent, "last iteration");
    optionalValue(L.Earlier, Type::Integer, L.Parent, "count of earlier iterations");
    optionalValue(L.Goes, Type::Boolean, &L, "back edge's condition");
    require(!L.Earlier || (L.Parent && L.Goes), "resumes without a parent or a sync");
  }

  void checkStep(const Step &S) {
    // The last loop to begin at or before the step, or one around that, is the innermost.
    const auto After =
        llvm::partition_point(K.Loops, [&](const Loop &L) { return L.Begin <= S.Position; });
    const Loop *In = After == K.Loops.begin() ? nullptr : &*std::prev(After);
    while (In && !contains(*In, S))
      In = In->Parent;
    require(S.In == In, "is not in the loop that holds its position");
    value(S.Guard, Type::Boolean, In, "guard");
  }

  template <typename Kind> void checkSteps(const char *Name, const std::vector<Kind> &Steps) {
    Subject = Name;
    require(std::ranges::is_sorted(Steps, {}, &Step::Position), "is out of order");
    for (const Kind &Each : Steps) {
      checkStep(Each);
      check(Each);
    }
  }

  void check(const Place &At, const Loop *In) {
    require(At.In, "has no object");
    value(At.Base, Type::Integer, In, "base");
    value(At.Offset, Type::Integer, In, "offset");
    optionalValue(At.Owner, Type::Integer, In, "owner");
    for (const Expr Offset : At.Path)
      value(Offset, Type::Integer, In, "path");
  }

  void check(const Access &A) {
    check(A.At, A.In);
    value(A.Size, Type::Integer, A.In, "size");
    value(A.InBounds, Type::Boolean, A.In, "assumption on subscripts");
    optionalValue(A.Matters, Type::Boolean, A.In, "use");
    optionalValue(A.SizesFit, Type::Boolean, A.In, "bound on sizes");
    for (const Expr Each : {A.Result, A.Operand, A.Expected, A.Stored})
      optionalValue(Each, Type::Integer, A.In, "value");
    if (A.Absorbs) {
      optionalValue(A.Absorbs->Operand, Type::Integer, A.In, "value");
      optionalValue(A.Absorbs->Changes, Type::Boolean, A.In, "test for a change");
    }
    require(A.isAtomic() ? A.Writes == (A.Atomic != Update::Load) : !A.Result && !A.Operand,
            "does not match its kind of atomic");
    require(!A.Stored || (A.Writes && !A.isAtomic()), "has a stored value but is no plain store");
    for (const Arm &Each : A.Arms)
      require(Each.Fork < K.Forks.size(), "is in an arm of no fork");
  }

  void check(const Sync &S) {
    using enum Sync::Kind;
    const auto Among = [&](std::initializer_list<Sync::Kind> Kinds) {
      return llvm::is_contained(Kinds, S.Is);
    };
    if (S.Operand || Among({Warp, Named, NamedArrive, MBarrierArrive, MBarrierWait,
                            MBarrierWaitParity, CopyWait, Collective, Launch}))
      value(S.Operand, Type::Integer, S.In, "operand");
    if (S.Count || Among({Named, NamedArrive, MBarrierInit, MBarrierArrive, MBarrierExpect,
                          Transfer, CopyArrive}))
      value(S.Count, Type::Integer, S.In, "count");
    if (S.At.In || Among({MBarrierInit, MBarrierArrive, MBarrierWait, MBarrierWaitParity,
                          MBarrierExpect, Transfer, CopyArrive}))
      check(S.At, S.In);
    if (S.Left || S.Is <= NamedArrive || S.Is == Matrix)
      value(S.Left, Type::Boolean, S.In, "exit condition");
    require(S.Is != Collective || !S.Instruction.empty(), "names no instruction");
    for (const Loop *Around = S.In; Around && Failure.empty(); Around = Around->Parent)
      require(!Around->Goes.isNull(), "is in a loop with no back edge's condition");
  }

  void check(const Fork &F) { value(F.Condition, Type::Boolean, F.In, "condition"); }
  void check(const Fact &F) { value(F.Holds, Type::Boolean, F.In, "condition"); }

  void check(unsigned Id, const Unknown &U) {
    Subject = "an unknown";
    if (!require(U.Pattern && U.Pattern.is(ExprKind::Apply) && U.Pattern.symbol().Id == Id,
                 "has no pattern of its own"))
      return;
    const size_t Operands = U.Pattern.operands().size();
    if (U.Is == Unknown::Role::Input || U.Is == Unknown::Role::Load)
      require(U.From && U.PathLength < Operands, "is a load from no place");
    require(!U.Next || U.Along < Operands, "grows along no operand");
    for (const Expr Each : {U.Holds, U.Vote, U.Joins})
      require(!Each || (Each.isBool() && !Each.has(Placeholder)),
              "has a constraint that is no condition, or holds a placeholder");
  }

  const Kernel &K;
  llvm::StringRef Subject;
  std::string Failure;
  const Loop *Latest = nullptr;
  llvm::SmallDenseSet<Expr, 8> Counters;
  llvm::DenseSet<std::pair<Expr, const Loop *>> Checked;
};

} // namespace

llvm::Error verify(const Kernel &K) { return Verifier(K).run(); }

} // namespace gpurace::ir
