// The one hash, for cache keys, checksums and fingerprints.
#pragma once

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

namespace gpurace {

/// 32 hexadecimal digits. Baselines and SARIF files store them, so the function must not change.
inline std::string hashText(llvm::StringRef Text) {
  llvm::XXH128_hash_t Hash = llvm::xxh3_128bits({Text.bytes_begin(), Text.bytes_end()});
  return llvm::formatv("{0:x-16}{1:x-16}", Hash.high64, Hash.low64);
}

} // namespace gpurace
