// Replays one bundle on a card.
#pragma once

#include "runtime-check/bundle/Bundle.h"
#include "runtime-check/bundle/Replay.h"
#include "runtime-check/launch/Device.h"

namespace gpurace::runtime {

struct LoadedBundle {
  Bundle Witness;
  std::string Ptx;
  /// The PTX is another build of the kernel, which logs nothing.
  bool IsForeign = false;
};

/// `OtherPtx`, unless empty, is the path of PTX that stands in for the bundle's own.
llvm::Expected<LoadedBundle> loadBundle(llvm::StringRef Folder, llvm::StringRef OtherPtx = "");

/// Adds to `Seen` launch by launch. After an error, the card needs a restart.
llvm::Error replay(Device &Card, const LoadedBundle &Loaded, unsigned Launches, Replay &Seen);

} // namespace gpurace::runtime
