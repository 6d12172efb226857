// The random choices behind one kernel.
#pragma once

#include "fuzz/Program.h"

#include <random>

namespace gpurace::fuzz {

/// A kernel is race-free while each choice takes a right form. A slip takes a form that is nearly
/// right, so the racy kernels lie close to the others.
class Choices {
public:
  explicit Choices(uint64_t Seed) : Engine(Seed) {}

  /// The standard's distributions differ between libraries.
  int below(size_t Limit) { return static_cast<int>(Engine() % Limit); }
  bool oneIn(size_t Count) { return below(Count) == 0; }
  template <typename T> T among(std::initializer_list<T> Options) {
    return Options.begin()[below(Options.size())];
  }
  std::string word(std::initializer_list<const char *> Options) { return among(Options); }

  bool slips() {
    bool Slips = SlipRate != 0 && oneIn(SlipRate);
    HasSlipped |= Slips;
    return Slips;
  }
  std::string rightOr(std::initializer_list<const char *> Right,
                      std::initializer_list<const char *> Wrong) {
    return among(slips() ? Wrong : Right);
  }

  /// One choice in this many slips. Zero for none.
  unsigned SlipRate = 0;
  bool HasSlipped = false;

private:
  std::mt19937_64 Engine;
};

} // namespace gpurace::fuzz
