// What a file needs to list a type's fields for cereal.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#define FIELDS(Type, ...)                                                                          \
  template <typename Archive> static void serialize(Archive &Pass, gpurace::Type &X) {             \
    Pass(__VA_ARGS__);                                                                             \
  }

namespace gpurace {

template <typename T> std::string packed(const T &Value) {
  std::ostringstream Bytes;
  cereal::BinaryOutputArchive{Bytes}(Value);
  return std::move(Bytes).str();
}

} // namespace gpurace
