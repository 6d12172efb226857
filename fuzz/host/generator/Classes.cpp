// Classes with constructors, methods and destructors that change state, and their objects.
#include "fuzz/host/generator/Builder.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace gpurace::fuzz::host {
namespace {

using Written = std::optional<Statement>;

/// Writes a class with a field for each parameter of its constructor.
class ClassWriter {
public:
  /// With `Borrows`, fields may be references to what is now in scope.
  ClassWriter(Builder &B, bool Borrows, const char *Base = "")
      : Name(B.name("C")), Parameters(anyParameters(B)), B(B),
        In(B.isUnseen() ? File::Kernels : B.Here.In),
        Code{fill("struct $0$1 {", {Name, Base}), {}, "};", Name} {
    erase_if(Parameters, [](const Parameter &Each) {
      return !Each.Of->IsCopyable || Each.Of->holds(Type::Kind::FunctionPointer);
    });
    for (Parameter &Each : Parameters) {
      Each.IsReference &= Borrows;
      Fields.push_back({B.name("m"), Each.Of});
      Code.Children.push_back(pinned(declarator(Each, Fields.back().Text) + ";"));
    }
  }

  /// With no rights, it only fills the fields.
  void addConstructor(std::optional<Rights> May, bool IsExported = false) {
    std::vector<std::string> Declared, Initialisers;
    for (const auto [Each, Field] : zip(Parameters, Fields)) {
      Declared.push_back(declarator(Each, Field.Text + "_"));
      Initialisers.push_back(fill("$0($0_)", {Field.Text}));
    }
    const SaveAndRestore Inside(B.Here, inside(May.value_or(Rights()), nullptr));
    const std::string Head = fill("$0($1)", {Name, join(Declared, ", ")});
    add({fill("$0 : $1 {", {Head, join(Initialisers, ", ")}),
         May ? body(B) : std::vector<Statement>(), "}", "", true},
        IsExported ? Head : "");
  }

  void addMethod(const Callee &Method, bool IsExported = false, bool Launches = false) {
    const SaveAndRestore Inside(B.Here, inside(Method.Needs, Method.Result));
    const std::string Head = fill("$0($1)", {Method.Text, declareAll(B, Method.Parameters)});
    add({Head + " {", body(B, Launches), "}", IsExported ? Method.Text : "", !IsExported},
        IsExported ? Head : "", declarator({Method.Result}, ""));
  }

  void addDestructor() {
    const SaveAndRestore Inside(B.Here, inside({false, false, B.Here.May.Repeats}, nullptr));
    add({"~" + Name + "() {", body(B), "}"}, "");
  }

  void finish() {
    B.Made.Definitions.push_back({std::move(Code), In});
    for (Statement &Each : Outside)
      B.Made.Definitions.push_back({std::move(Each), In, "", /*IsRoot=*/true});
  }

  /// As `Object(arguments)`.
  std::string construct(const std::string &Object) {
    return fill("$0($1)", {Object, *argumentsFor(B, Parameters)});
  }

  void expose(const std::string &Object) {
    for (const Variable &Each : Fields)
      B.Here.Scope.push_back({Object + "." + Each.Text, Each.Of});
  }

  const std::string Name;

private:
  Context inside(Rights May, const Type *Result) const {
    Context Start = B.functionIn(In, May, Result);
    append_range(Start.Scope, Fields);
    return Start;
  }

  /// With a `Declaration`, it is defined outside the class, so that other files can call it.
  void add(Statement Member, const std::string &Declaration, const std::string &Result = "") {
    Member.Text.insert(0, Declaration.empty() ? Result : Result + Name + "::");
    if (Declaration.empty())
      return Code.Children.push_back(std::move(Member));
    Code.Children.push_back({.Text = Result + Declaration + ";", .IsPinned = Member.IsPinned});
    Outside.push_back(std::move(Member));
  }

  std::vector<Parameter> Parameters;
  Builder &B;
  const File In;
  Statement Code;
  std::vector<Variable> Fields;
  std::vector<Statement> Outside;
};

Written localObject(Builder &B) {
  if (!B.mayNest() || B.isUnseen())
    return std::nullopt;
  const bool IsStatic = B.has(Globals) && B.Random.oneIn(3);
  ClassWriter Class(B, !IsStatic);
  Class.addConstructor(IsStatic || B.Random.oneIn(2) ? std::optional(B.Here.May) : std::nullopt);
  const std::string Name = B.name("o");
  if (B.Random.oneIn(2)) {
    Callee Method{"step", anyParameters(B), nullptr, B.Here.May};
    Class.addMethod(Method);
    Method.Text = Name + ".step";
    B.Here.Callees.push_back(Method);
  }
  // A run ends without destroying its statics.
  if (!IsStatic)
    Class.addDestructor();
  Class.finish();
  Statement Code{
      .Text = fill("$0$1 $2;", {IsStatic ? "static " : "", Class.Name, Class.construct(Name)}),
      .Declares = Name};
  Class.expose(Name);
  return Code;
}

Written ownedObject(Builder &B) {
  if (!B.mayNest() || B.isUnseen())
    return std::nullopt;
  const bool IsShared = B.Random.oneIn(2);
  const std::string Name = B.name("o");
  ClassWriter Class(B, /*Borrows=*/true, B.has(Virtuals) ? " : Task" : "");
  Class.addConstructor(std::nullopt);
  Class.addMethod(actionCallee(B, "act"));
  Class.addDestructor();
  Class.finish();
  B.Here.Callees.push_back(actionCallee(B, Name + "->act"));
  B.Here.Callees.back().Guard = Name;
  B.Here.Owners.emplace_back(Name, IsShared);
  return Statement{.Text =
                       fill("std::$0_ptr<$1> $2(new $3);",
                            {IsShared ? "shared" : "unique", B.has(Virtuals) ? "Task" : Class.Name,
                             Name, Class.construct(Class.Name)}),
                   .Declares = Name};
}

/// An object only passes to a later owner, which ends before what the object borrows.
Written passOn(Builder &B) {
  if (B.Here.Owners.empty())
    return std::nullopt;
  const auto [Owner, IsShared] = B.pick(B.Here.Owners);
  if (B.Random.oneIn(2))
    return Statement{Owner + ".reset();"};
  const std::string Name = B.name("o");
  B.Here.Owners.emplace_back(Name, IsShared);
  return Statement{.Text =
                       fill(IsShared ? "auto $0 = $1;" : "auto $0 = std::move($1);", {Name, Owner}),
                   .Declares = Name};
}

constexpr Rule Rules[] = {
    {Classes, 5, localObject}, {SmartPointers, 5, ownedObject}, {SmartPointers, 8, passOn}};

} // namespace

ArrayRef<Rule> classRules() { return Rules; }

std::string newTask(Builder &B) {
  ClassWriter Class(B, /*Borrows=*/false, " : Task");
  Class.addConstructor(std::nullopt);
  Class.addMethod(actionCallee(B, "act"));
  Class.finish();
  return "new " + Class.construct(Class.Name);
}

void addGlobalObject(Builder &B) {
  ClassWriter Class(B, /*Borrows=*/true);
  Class.addConstructor(Rights());
  Class.finish();
  const std::string Name = B.name("o");
  B.Made.Definitions.push_back(
      {{.Text = fill("static $0 $1;", {Class.Name, Class.construct(Name)}), .Declares = Name},
       File::Kernels,
       "",
       /*IsRoot=*/true});
  if (!B.Made.Form.IsProject)
    Class.expose(Name);
  B.Globals = B.Here.Scope;
}

Statement engine(Builder &B, std::vector<Callee> &Entries) {
  const std::string Name = B.name("o");
  ClassWriter Class(B, /*Borrows=*/false);
  Class.addConstructor(Rights(), /*IsExported=*/true);
  for (int Left = 1 + B.Random.below(3); Left > 0; --Left) {
    Callee Method{B.name("entry"), anyParameters(B), nullptr, {B.has(Exceptions), true, 4}};
    Class.addMethod(Method, /*IsExported=*/true, Left == 1 || B.Random.oneIn(2));
    Method.Text = Name + "." + Method.Text;
    Entries.push_back(Method);
  }
  Class.finish();
  return {.Text = fill("$0 $1;", {Class.Name, Class.construct(Name)}), .Declares = Name};
}

} // namespace gpurace::fuzz::host
