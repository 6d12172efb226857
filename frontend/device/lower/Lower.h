// A normalised kernel under one launch to the accesses and syncs of one symbolic thread.
#pragma once

#include "frontend/device/vocabulary/Sites.h"
#include "ir/Kernel.h"
#include "ir/Settings.h"

namespace gpurace::frontend {

struct LowerOptions {
  ir::Settings Rules;
  /// Shuffles and votes at which the lanes may not meet. Their values are not followed.
  std::set<ir::SiteId> Distrusted;
  /// Plain stores whose values are needed.
  std::set<ir::SiteId> StoredValues;
};

/// The result's expressions live in `C`. Throws `ir::LimitReached`.
ir::Kernel lower(ir::Context &C, const llvm::Function &Kernel, const vocabulary::Sites &Ids,
                 const ir::Launch &Launch, const LowerOptions &Options);

} // namespace gpurace::frontend
