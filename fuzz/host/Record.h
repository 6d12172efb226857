// What the stub runtime sees of a launch. It knows no types: a word is a pointer if it holds an
// address inside an allocation.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gpurace::fuzz::host {

struct Address {
  /// An index into `Record::Objects`.
  size_t Object = 0;
  int64_t Offset = 0;
  auto operator<=>(const Address &) const = default;
};

/// An allocation, a device variable, or the bytes of a parameter.
struct Object {
  int64_t Bytes = 0;
  /// Each 32-bit word repeats up to the offset of the next.
  std::map<int64_t, uint32_t> Words;
  std::map<int64_t, Address> Pointers;
  /// A variable that still holds its initialiser.
  bool IsInitial = false;
  auto operator<=>(const Object &) const = default;
};

struct Record {
  /// With its namespace, as are the variables.
  std::string Kernel;
  std::array<uint32_t, 3> Block{}, Grid{};
  uint64_t SharedBytes = 0;
  /// The card would start it.
  bool IsLegal = false;
  size_t Parameters = 0;
  /// The parameters come first, then all that they and the variables lead to.
  std::vector<Object> Objects;
  std::map<std::string, size_t> Variables;
  auto operator<=>(const Record &) const = default;
};

/// A program's `main` gets these as its arguments. It runs on each `X` and `Y` below `InputValues`.
struct Input {
  unsigned Program = 0, X = 0, Y = 0;
};
constexpr unsigned InputValues = 4;

/// A batch prints a row of these.
struct Event {
  Input On;
  /// Missing where the run ended with a signal.
  std::optional<Record> Launch;
};

} // namespace gpurace::fuzz::host
