#include "repair/Assertions.h"

#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace gpurace {

std::vector<report::Edit> Candidate::withAssertions() const {
  std::vector<report::Edit> All = Assertions;
  append_range(All, Guarded.empty() ? Fix.Edits : Guarded);
  return All;
}

static std::string neverRun(const Twine &Code) { return ("if (false) { " + Code + " } ").str(); }

report::Edit assertDeviceOnly(const Statement &Inside, Editor &Source) {
  // Overload resolution drops a host function only where the caller has no host side.
  return compileAt({Source.functionOf(Inside), 0},
                   "struct gpurace_side { static __host__ char of(int); "
                   "static __host__ __device__ long of(long); }; " +
                       staticAssert("sizeof(gpurace_side::of(0)) != 1"),
                   Source);
}

report::Edit compileBefore(const Statement &S, const Twine &Code, Editor &Source) {
  // With the `else`, the two are one statement, as an arm without braces needs.
  return {Source.start(S), 0, neverRun(Code) + "else "};
}

report::Edit compileAt(Gap At, const Twine &Code, Editor &Source) {
  return Source.replace(At.tokenBefore().take_back(0), neverRun(Code) + "else {} ");
}

std::string unlessPrivate(const Twine &Address) {
  return ("({ auto *gpurace_at = " + Address +
          "; if (__nvvm_isspacep_local((const void *)gpurace_at)) "
          "asm volatile(\"gpurace.private;\"); gpurace_at; })")
      .str();
}

std::string staticAssert(const Twine &Condition) {
  return ("static_assert(" + Condition + ", \"the repair does not fit\"); ").str();
}

std::string typeOf(Tokens Expression) {
  std::string Type = "__remove_cvref(decltype(";
  for (const TextToken &Token : Expression)
    Type += Token.Text.str() + " ";
  return Type + "))";
}

} // namespace gpurace
