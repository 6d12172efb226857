// Runs each program of a batch on each input, and prints the launches as `Event`s.
#include "fuzz/host/Record.h"
#include "fuzz/host/stub/cuda_runtime.h"
#include "support/Serialise.h"

#include <cstring>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/// The batch's `main`, renamed.
int programMain(int Count, char **Arguments);

namespace gpurace::fuzz::host {
namespace {

/// Far from the stack, the heap and any integer that a program computes.
constexpr uintptr_t ArenaStart = 0x5a5a'4000'0000, ArenaBytes = 1U << 30;
/// Lies between two allocations, so that a pointer which leaves one is noticed.
constexpr uintptr_t Gap = 1U << 16;
/// Fresh memory is not zero.
constexpr int FreshByte = 0x11;

struct Allocation {
  size_t Size = 0;
  /// Of a variable.
  std::string Name, Initialiser;
};

struct Device {
  std::map<uintptr_t, Allocation> Allocations;
  uintptr_t Free = ArenaStart;
  Record Configured;
  Input Current;
};

/// The constructors of globals use it before `main` starts.
Device &device() {
  static Device State;
  return State;
}

const char *bytesAt(uintptr_t Place) {
  return reinterpret_cast<const char *>(Place); // NOLINT(performance-no-int-to-ptr)
}

/// Zero where no allocation holds these bytes. Ends the run if they have left one.
uintptr_t startOf(uintptr_t Place, size_t Size) {
  const auto &All = device().Allocations;
  if (const auto After = All.upper_bound(Place); After != All.begin())
    if (const auto &[Start, Found] = *std::prev(After); Place - Start + Size <= Found.Size)
      return Start;
  if (Place >= ArenaStart && Place < device().Free)
    abort();
  return 0;
}

void print(std::optional<Record> Launch) {
  const std::string Bytes = packed(Event{device().Current, std::move(Launch)});
  if (write(STDOUT_FILENO, Bytes.data(), Bytes.size()) != std::ssize(Bytes))
    abort();
}

/// Copies memory into a record, with all that it leads to.
class Snapshot {
public:
  explicit Snapshot(Record &Into) : Into(Into) {}

  void add(stub::Bytes Memory) {
    Pending.push_back(Memory);
    Into.Objects.emplace_back().Bytes = Memory.Size;
  }

  size_t objectAt(uintptr_t Start) {
    const auto [Entry, IsNew] = Numbers.try_emplace(Start, Pending.size());
    if (const Allocation &Found = device().Allocations.at(Start); IsNew) {
      add({bytesAt(Start), Found.Size});
      Into.Objects.back().IsInitial =
          Found.Initialiser == std::string_view(bytesAt(Start), Found.Size);
    }
    return Entry->second;
  }

  void finish() {
    for (size_t Index = 0; Index < Pending.size(); ++Index)
      read(Index);
  }

private:
  void read(size_t Index) {
    const auto *Start = static_cast<const char *>(Pending[Index].Start);
    const size_t Size = Pending[Index].Size;
    uint64_t Last = 0;
    for (size_t At = 0; At < Size; At += 8) {
      uint64_t Bits = 0;
      At + 8 <= Size ? memcpy(&Bits, Start + At, 8) : memcpy(&Bits, Start + At, Size - At);
      const uint32_t Low = Bits, High = Bits >> 32;
      if (At != 0 && Bits == Last && Low == High)
        continue;
      Last = Bits;
      Into.Objects[Index].Words.insert({{At, Low}, {At + 4, High}});
      if (const uintptr_t Target = startOf(Bits, 1)) {
        const Address Pointer{objectAt(Target), static_cast<int64_t>(Bits - Target)};
        Into.Objects[Index].Pointers[At] = Pointer;
      }
    }
  }

  Record &Into;
  std::vector<stub::Bytes> Pending;
  std::map<uintptr_t, size_t> Numbers;
};

bool isLegal(dim3 Grid, dim3 Block) {
  auto Within = [](unsigned Size, unsigned Most) { return Size >= 1 && Size <= Most; };
  return Within(Block.x, 1024) && Within(Block.y, 1024) && Within(Block.z, 64) &&
         Block.x * Block.y * Block.z <= 1024 && Within(Grid.x, INT32_MAX) &&
         Within(Grid.y, 65535) && Within(Grid.z, 65535);
}

std::string_view namespaceOf(std::string_view Name) { return Name.substr(0, Name.rfind(':') + 1); }

/// In a child, so that each run finds the globals as their constructors left them.
void run(Input On) {
  device().Current = On;
  const pid_t Child = fork();
  if (Child == 0) {
    const rlimit Seconds{2, 2};
    setrlimit(RLIMIT_CPU, &Seconds);
    std::string Words[] = {"program", std::to_string(On.Program), std::to_string(On.X),
                           std::to_string(On.Y)};
    char *Arguments[] = {Words[0].data(), Words[1].data(), Words[2].data(), Words[3].data(),
                         nullptr};
    programMain(std::size(Words), Arguments);
    _exit(0);
  }
  if (int Status = 0; Child < 0 || waitpid(Child, &Status, 0) < 0 || Status != 0)
    print(std::nullopt);
}

} // namespace
} // namespace gpurace::fuzz::host

using namespace gpurace::fuzz::host;

void *stub::allocate(size_t Size) {
  static void *const Arena =
      mmap(const_cast<char *>(bytesAt(ArenaStart)), ArenaBytes, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  const uintptr_t Start = device().Free;
  device().Free += (Size / Gap + 2) * Gap;
  if (Arena != bytesAt(ArenaStart) || device().Free > ArenaStart + ArenaBytes)
    abort();
  device().Allocations[Start].Size = Size;
  return memset(static_cast<char *>(Arena) + (Start - ArenaStart), FreshByte, Size);
}

bool stub::declare(const char *Name, Bytes Variable) {
  device().Allocations[reinterpret_cast<uintptr_t>(Variable.Start)] = {
      Variable.Size, Name, {static_cast<const char *>(Variable.Start), Variable.Size}};
  return true;
}

void stub::configure(dim3 Grid, dim3 Block, size_t SharedBytes) {
  Record &Next = device().Configured;
  Next.Block = {Block.x, Block.y, Block.z};
  Next.Grid = {Grid.x, Grid.y, Grid.z};
  Next.SharedBytes = SharedBytes;
  Next.IsLegal = isLegal(Grid, Block);
}

bool stub::record(const char *Kernel, std::initializer_list<Bytes> Parameters) {
  Record Launch = device().Configured;
  Launch.Kernel = Kernel;
  Launch.Parameters = Parameters.size();
  Snapshot Memory(Launch);
  for (const Bytes &Each : Parameters)
    Memory.add(Each);
  for (const auto &[Start, Each] : device().Allocations)
    if (!Each.Name.empty() && namespaceOf(Each.Name) == namespaceOf(Kernel))
      Launch.Variables[Each.Name] = Memory.objectAt(Start);
  Memory.finish();
  print(std::move(Launch));
  return device().Configured.IsLegal;
}

cudaError_t cudaMemcpy(void *To, const void *From, size_t Size, cudaMemcpyKind) {
  startOf(reinterpret_cast<uintptr_t>(To), Size);
  startOf(reinterpret_cast<uintptr_t>(From), Size);
  memmove(To, From, Size);
  return cudaSuccess;
}

cudaError_t cudaMemset(void *To, int Byte, size_t Size) {
  startOf(reinterpret_cast<uintptr_t>(To), Size);
  memset(To, Byte, Size);
  return cudaSuccess;
}

/// Its argument is the number of programs.
int main(int, char **Arguments) { // NOLINT(bugprone-exception-escape)
  const rlimit NoCore{0, 0};
  setrlimit(RLIMIT_CORE, &NoCore);
  for (unsigned Program = 0; Program < std::stoul(Arguments[1]); ++Program)
    for (unsigned X = 0; X < InputValues; ++X)
      for (unsigned Y = 0; Y < InputValues; ++Y)
        run({Program, X, Y});
  _exit(0);
}
