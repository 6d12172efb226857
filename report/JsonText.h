// Users' text in JSON, which only holds valid UTF-8.
#pragma once

#include "llvm/Support/JSON.h"

namespace gpurace::report {

inline llvm::json::Value jsonText(llvm::StringRef Text) {
  return llvm::json::isUTF8(Text) ? Text.str() : llvm::json::fixUTF8(Text);
}

/// An array of what `Convert` makes of each item.
template <typename Range, typename Function>
llvm::json::Value jsonArray(const Range &Items, Function Convert) {
  llvm::json::Array Values;
  for (const auto &Item : Items)
    Values.push_back(Convert(Item));
  return Values;
}

} // namespace gpurace::report
