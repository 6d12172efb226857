// A launch that a machine with only a driver can replay: PTX, and a witness in JSON.
#pragma once

#include "ir/Finding.h"

#include "llvm/Support/Error.h"

#include <map>

namespace gpurace::runtime {

constexpr int64_t BundleVersion = 1;
constexpr const char *WitnessFile = "witness.json", *PtxFile = "kernel.ptx";
constexpr uint64_t MaxBundleBytes = uint64_t{1} << 32, MaxSharedBytes = 1 << 20;
constexpr uint32_t MaxTraceEvents = 1 << 22;
/// A larger grid runs only the clusters of the witness's threads. A bundle's PTX depends on this.
constexpr unsigned MaxReplayBlocks = 64;

/// Runs of bytes by their offset.
using ByteRuns = std::map<uint64_t, std::string>;

/// Memory at launch. What it does not list is zero.
struct Image {
  uint64_t Size = 0;
  ByteRuns Bytes;
  /// The eight bytes at `At` point to byte `Offset` of an object, counted as the kernel does.
  struct Pointer {
    uint64_t At = 0;
    uint64_t Object = 0;
    int64_t Offset = 0;
  };
  std::vector<Pointer> Pointers;
};

struct BundleObject {
  enum class Kind { Buffer, Variable, Shared };
  Kind Is = Kind::Buffer;
  /// In source terms, and for a variable in the PTX.
  std::string Name, Symbol;
  /// The image starts this many bytes before the kernel's byte 0.
  int64_t Lead = 0;
  /// Where the image lies in the block's shared memory.
  uint64_t Place = 0;
  Image AtLaunch;
  /// What the run on the CPU left there, where the bundle is to check that.
  ByteRuns Expected;
};

struct Bundle {
  std::string Kernel, Symbol;
  uint64_t PtxHash = 0;
  /// Has only the sizes and the threads.
  ir::Witness Launch;
  uint64_t SharedBytes = 0;
  uint64_t TraceEvents = 0;
  Image Parameters;
  std::vector<BundleObject> Objects;
  /// Without one, any race or divergence counts.
  struct Defect {
    ir::FindingKind Kind = ir::FindingKind::ReadWriteRace;
    std::array<ir::SiteId, 2> Sites{};
  };
  std::optional<Defect> Sought;
  /// The place in the source of each site that can be reported.
  std::map<ir::SiteId, std::string> Places;
};

std::string writeWitness(const Bundle &Written);
/// A bundle that this returns is consistent: each range and each index in it is in bounds.
llvm::Expected<Bundle> readWitness(llvm::StringRef Text);

uint64_t hashPtx(llvm::StringRef Ptx);

} // namespace gpurace::runtime
