#include "ir/Launch.h"

namespace gpurace::ir {

Term constantTerm(int64_t Value) { return std::make_shared<TermNode>(TermNode{.Value = Value}); }

} // namespace gpurace::ir
