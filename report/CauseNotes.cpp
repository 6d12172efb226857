// What a report says of the findings that it shows as one.
#include "report/Causes.h"
#include "report/Wording.h"

#include "ir/Terms.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace llvm;

namespace gpurace::report {

std::string causeText(const CauseGroup &Group) {
  const Finding &F = Group.first();
  std::string Start = formatv("{0} findings have one cause: ", Group.Members.size());
  switch (Group.Is) {
  case CauseGroup::Kind::LockStep:
    return Start + "no sync orders the lanes of a " + ir::termsOf(F.Speaks).Warp;
  case CauseGroup::Kind::RepeatedIndex:
    return Start + "'" + F.Because.Array + "' may hold an index twice";
  case CauseGroup::Kind::Return:
    return Start + formatv("the return on line {0}", F.lastWhere().Line).str();
  case CauseGroup::Kind::Repair:
    return formatv("{0} findings have one repair", Group.Members.size());
  case CauseGroup::Kind::Alone:
    break;
  }
  return "";
}

/// `, with lines 2, 3 and 4`. Empty where a line races only with itself.
static std::string partnersText(const ir::Location &From, const std::set<ir::Location> &Lines) {
  std::vector<std::string> Parts;
  Parts.reserve(Lines.size());
  for (const ir::Location &Line : Lines)
    Parts.push_back(utostr(Line.Line) + (Line.File == From.File ? "" : " of " + Line.File));
  if (Parts.empty() || Parts == std::vector{utostr(From.Line)})
    return "";
  if (Parts.size() == 1)
    return ", with line " + Parts.back();
  return ", with lines " + join(drop_end(Parts), ", ") + " and " + Parts.back();
}

std::vector<ir::Note> otherPlaces(const CauseGroup &Group) {
  struct Place {
    ir::Location Where;
    std::set<ir::Location> Partners;
  };
  using Key = std::pair<ir::Location, std::string>;
  MapVector<Key, Place, std::map<Key, unsigned>> Places;
  auto Add = [&](const FindingGroup &Each) {
    const Finding &F = *Each.Shown;
    ir::Location Where = F.where(), Other = F.lastWhere();
    std::string What = F.Level == ir::Severity::Possible ? "possible " : "";
    What += ir::info(F.Kind).Title;
    What += F.Object.empty() ? "" : " on '" + F.Object + "'";
    if (const Kernel &Shown = *Group.Members.front().In;
        Each.In->Name != Shown.Name || Each.In->Variant != Shown.Variant)
      What += " in kernel " + kernelText(*Each.In);
    Place &At = Places.insert({{{Where.File, Where.Line}, What}, {Where}}).first->second;
    if (Group.Is != CauseGroup::Kind::Return)
      At.Partners.insert({Other.File, Other.Line});
  };
  for_each(drop_begin(Group.Members), Add);
  for_each(Group.Echoes, Add);
  std::vector<ir::Note> Notes;
  for (const auto &[What, At] : Places)
    Notes.push_back({At.Where, "also here: " + What.second + partnersText(At.Where, At.Partners)});
  return Notes;
}

} // namespace gpurace::report
