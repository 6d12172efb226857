#include "ir/Launch.h"

#include "llvm/Support/FormatVariadic.h"

namespace gpurace::ir {

Term constantTerm(int64_t Value) { return std::make_shared<TermNode>(TermNode{.Value = Value}); }

std::string spell(const Term &T, unsigned Depth) {
  using enum TermNode::Kind;
  // In the order of `TermNode::Kind`, from `Add`.
  static constexpr const char *Forms[] = {
      "{0} + {1}",     "{0} - {1}",     "{0} * {1}",  "{0} / {1}",      "{0} % {1}",
      "{0} << {1}",    "{0} >> {1}",    "{0} & {1}",  "{0} | {1}",      "{0} ^ {1}",
      "min({0}, {1})", "max({0}, {1})", "{0} < {1}",  "{0} <= {1}",     "{0} == {1}",
      "!{0}",          "{0} && {1}",    "{0} || {1}", "{0} ? {1} : {2}"};
  if (T->Operands.empty())
    return T->Op == Constant ? std::to_string(T->Value) : T->Name;
  if (Depth == 0)
    return "...";
  auto IsCall = [](const Term &Part) { return Part->Op == Min || Part->Op == Max; };
  std::array<std::string, 3> Parts;
  for (auto [Text, Part] : llvm::zip(Parts, T->Operands)) {
    Text = spell(Part, Depth - 1);
    if (!Part->Operands.empty() && Depth > 1 && Part->Op != Not && !IsCall(Part) && !IsCall(T))
      Text = llvm::formatv("({0})", Text).str();
  }
  return llvm::formatv(/*Validate=*/false, Forms[static_cast<int>(T->Op) - static_cast<int>(Add)],
                       Parts[0], Parts[1], Parts[2]);
}

} // namespace gpurace::ir
