// The ways from a parameter or a global to a pointer, such as `this->in`, and which of them the
// checked code links. A function that is read apart from its callers, or an entry point that is
// called again, then finds those pointers as ones that may overlap.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace gpurace::frontend::host {

struct Path {
  /// The key of the child for a pointer whose offset is not known.
  static constexpr int64_t Anywhere = INT64_MIN;

  std::map<int64_t, Path> Children;
  /// Leads to the one path that stands for all that are linked. Null for a path with no link.
  Path *Linked = nullptr;

  /// On a leader: all the paths that are linked, with itself.
  std::vector<Path *> Members;
  /// On a leader: all that lies behind the linked paths may overlap too.
  bool IsTangled = false;

  bool hasLinks() const {
    return Linked ||
           std::ranges::any_of(Children, [](const auto &Each) { return Each.second.hasLinks(); });
  }
  /// Changes when it gets a link, or when a path below it gets its first.
  std::pair<Path *, unsigned> state() {
    unsigned Below = 0;
    for (auto &[Offset, Child] : Children)
      Below += Child.state().second + (Child.Linked != nullptr);
    return {leader(), Below};
  }
  Path *leader() {
    while (Linked && Linked->Linked != Linked)
      Linked = Linked->Linked;
    return Linked;
  }
};

class Paths {
public:
  Path &root(const std::string &Name) { return Roots[Name]; }

  /// With one path twice, it says that the pointers of a table may overlap each other.
  void link(Path &A, Path &B) {
    const bool IsNew = !A.Linked || A.leader() != B.leader();
    for (Path *Each : {&A, &B})
      if (!Each->Linked)
        Each->Members = {Each->Linked = Each};
    // A change of leader tells a run that it is out of date, so one that is tangled stays.
    const auto [Old, New] = A.leader()->IsTangled ? std::pair(&B, &A) : std::pair(&A, &B);
    if (Old->leader() != New->leader())
      std::ranges::move(std::exchange(Old->leader()->Members, {}),
                        std::back_inserter(New->leader()->Members));
    Old->leader()->Linked = New->leader();
    Links += IsNew;
  }
  void tangle(Path &Deep) { link(Deep, Tangled); }

  /// Grows with each new link.
  unsigned Links = 0;

private:
  std::map<std::string, Path> Roots;
  Path Tangled{.IsTangled = true};
};

} // namespace gpurace::frontend::host
