// Values as bytes, which only the same build can read. A plain struct is taken apart by a
// structured binding, so no list of its fields can fall behind it.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

namespace cereal {

template <typename Archive, typename Struct>
  requires(std::is_aggregate_v<Struct> && !std::ranges::range<Struct>)
void serialize(Archive &Pass, Struct &Whole) {
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wc++26-extensions"
  auto &[... Fields] = Whole;
#pragma clang diagnostic pop
  Pass(Fields...);
}

} // namespace cereal

namespace gpurace {

template <typename T> std::string packed(const T &Value) {
  std::ostringstream Bytes;
  cereal::BinaryOutputArchive{Bytes}(Value);
  return std::move(Bytes).str();
}

template <typename T> T unpacked(const std::string &Bytes) {
  std::istringstream Stream(Bytes);
  T Value;
  cereal::BinaryInputArchive{Stream}(Value);
  return Value;
}

} // namespace gpurace
