#include "fuzz/host/generator/Types.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::fuzz::host {

using Kind = Type::Kind;

bool Type::holds(Kind Least) const {
  return Is >= Least || llvm::any_of(Members, [&](const Member &M) { return M.Of->holds(Least); });
}

const Type *Types::add(Type New, unsigned Times) {
  const Type *Added = &Owned.emplace_back(std::move(New));
  All.insert(All.end(), Times, Added);
  return Added;
}

const Type *Types::addList(const std::string &Name, const std::string &Pattern, const Type *Element,
                           bool IsInline) {
  return add({.Name = Name,
              .Pattern = Pattern,
              .Parts = {Element, Element, Element},
              .Members = {{"$0[$1]", Element, IsInline}},
              .IsPlain = false,
              // The reader takes seconds over the recursive copy of a map.
              .IsCopyable = !Name.starts_with("Three<") && !Name.starts_with("std::map")});
}

Types::Types(unsigned Features) {
  auto Times = [&](Feature Needed) { return Features & Needed ? 1U : 0U; };
  Int = add({"int", Kind::Int, IntValues}, 3);
  Cell = add({"int", Kind::Full, {INT32_MIN, INT32_MAX}}, 0);
  Buffer = add({.Name = "int *", .Is = Kind::Buffer, .Members = {{"$0[$1]", Cell, false}}}, 4);
  const Type *Byte = add({"unsigned char", Kind::Wrapping, {0, UINT8_MAX}}, Times(Narrow));
  const Type *Short = add({"short", Kind::Wrapping, {INT16_MIN, INT16_MAX}}, Times(Narrow));
  const Type *Long = add({"long", Kind::Full, {INT64_MIN, INT64_MAX}}, Times(Narrow));
  add({"unsigned", Kind::Wrapping, {0, UINT32_MAX}}, Times(Narrow));
  add({"size_t", Kind::Wrapping, {0, INT64_MAX}}, Times(Narrow));
  Address = add({.Name = "uintptr_t", .Is = Kind::Address, .IsPlain = false}, 2 * Times(Addresses));

  auto AddStruct = [&](const std::string &Name, const std::string &Pattern,
                       std::vector<const Type *> Parts, std::vector<Type::Member> Members) {
    return add({Name, Kind::Composite, {}, Pattern, std::move(Parts), std::move(Members)},
               Times(Structs));
  };
  const Type *View =
      AddStruct("View", "View{$0, $1}", {Buffer, Int}, {{"$0.p", Buffer}, {"$0.n", Int}});
  const Type *Both =
      AddStruct("Both", "Both{$0, $1}", {Buffer, Buffer}, {{"$0.a", Buffer}, {"$0.b", Buffer}});
  AddStruct("Args", "Args{$0, $1, $2, 0, $3, {$4, $5, $6}, $7}",
            {Int, Short, Byte, View, Buffer, Buffer, Buffer, Long},
            {{"$0.n", Int},
             {"$0.s", Short},
             {"$0.c", Byte},
             {"$0.v", View},
             {"$0.out[$1]", Buffer},
             {"$0.l", Long}});
  auto AddOnHost = [&](const std::string &Name, const std::string &Pattern,
                       std::vector<const Type *> Parts, std::vector<Type::Member> Members) {
    add({Name,
         Kind::Composite,
         {},
         Pattern,
         std::move(Parts),
         std::move(Members),
         /*IsPlain=*/false,
         /*IsCopyable=*/!Name.starts_with("std::unique")});
  };
  if (Features & Structs) {
    AddOnHost("Both *", "new Both($0)", {Both}, {{"(*$0)", Both}});
    AddOnHost("std::pair<int *, int>", "std::pair<int *, int>($0, $1)", {Buffer, Int},
              {{"$0.first", Buffer}, {"$0.second", Int}});
  }
  if (Features & SmartPointers) {
    AddOnHost("std::unique_ptr<View>", "std::make_unique<View>($0)", {View},
              {{"(*$0)", View, false}});
    AddOnHost("std::shared_ptr<Both>", "std::make_shared<Both>($0)", {Both},
              {{"(*$0)", Both, false}});
  }

  for (const Type *Each : {Int, Buffer, View}) {
    if (Each == View && !(Features & Structs))
      continue;
    const std::string &Name = Each->Name;
    if (Features & Arrays) {
      addList("Three<" + Name + ">", "{$0, $1, $2}", Each, true);
      addList("std::array<" + Name + ", 3>", "std::array<" + Name + ", 3>{{$0, $1, $2}}", Each,
              true);
    }
    if (Features & Vectors)
      addList("std::vector<" + Name + ">", "std::vector<" + Name + ">{$0, $1, $2}", Each, false);
    if (Features & Maps && Each == Buffer)
      addList("std::map<int, int *>", "std::map<int, int *>{{0, $0}, {1, $1}, {2, $2}}", Each,
              false);
    if (!(Features & Tables))
      continue;
    const Type *Table =
        add({.Name = Each == Buffer ? "int **" : Name + " *",
             .Is = Kind::Table,
             .Pattern = (Features & Managed ? "share<" : "upload<") + Name + ">($0, $1, $2)",
             .Parts = {Each, Each, Each},
             .Members = {{"$0[$1]", Each, false}}},
            Each == Buffer ? 2 : 1);
    if (Each == Buffer)
      AddStruct("Rows", "Rows{$0, $1}", {Table, Int}, {{"$0.rows", Table}, {"$0.n", Int}});
  }

  const Type *Function = add({.Name = "Action *", .Is = Kind::FunctionPointer, .IsPlain = false},
                             2 * Times(FunctionPointers));
  if (Features & FunctionPointers && Features & Arrays)
    addList("Three<Action *>", "{$0, $1, $2}", Function, true);
  add({.Name = "std::function<Action>", .Is = Kind::StdFunction, .IsPlain = false},
      2 * Times(StdFunctions));
  add({.Name = "Task *", .Is = Kind::Virtual, .IsPlain = false}, 2 * Times(Virtuals));
}

} // namespace gpurace::fuzz::host
