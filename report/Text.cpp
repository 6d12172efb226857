// The report for a terminal or a CI log, in the style of a compiler's.
#include "report/Causes.h"
#include "report/Controls.h"
#include "report/Formats.h"
#include "report/Issues.h"
#include "report/NextSteps.h"
#include "report/ShortNames.h"
#include "report/Wording.h"
#include "support/Budgets.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Unicode.h"

#include <set>

using namespace llvm;

namespace gpurace::report {
namespace {

struct Label {
  StringRef Text;
  raw_ostream::Colors Colour;
};
constexpr Label ErrorLabel = {"error", raw_ostream::RED};
constexpr Label WarningLabel = {"warning", raw_ostream::MAGENTA};
constexpr Label NoteLabel = {"note", raw_ostream::CYAN};
constexpr Label VerifiedLabel = {"verified", raw_ostream::GREEN};

std::string shortList(ArrayRef<std::string> Items, size_t Limit = budget::ListedNames) {
  std::string Text = join(Items.take_front(Limit), ", ");
  return Items.size() > Limit ? Text + formatv(" and {0} more", Items.size() - Limit).str() : Text;
}

/// The baseline's notes on kernels that were not checked in full, as one sentence.
std::string partlyCheckedText(const Report &Run) {
  std::vector<std::string> Names;
  for (const File &Input : Run.Files)
    for (const ir::Diagnostic &Note : Input.Diagnostics)
      if (StringRef Name = Note.Message;
          Name.consume_back(AcceptedWhileUnchanged) && !is_contained(Names, Name.rtrim()))
        Names.push_back(Name.rtrim().str());
  if (Names.size() <= 1)
    return Names.empty() ? "" : Names.front() + " " + AcceptedWhileUnchanged.str();
  return shortList(Names) +
         " are not checked in full, so the baseline accepts them only while they are unchanged";
}

/// Source text as a terminal shows it, in cells whose number does not depend on tab stops.
std::string cells(StringRef Text) {
  Text.consume_front(ByteOrderMark);
  return join(split(escapeControls(Text), '\t'), "    ");
}

unsigned width(StringRef Cells) { return sys::unicode::columnWidthUTF8(Cells); }

class Printer {
public:
  Printer(Sources &Text, raw_ostream &Out) : Text(Text), Out(Out) {}

  void message(const ir::Location &Where, Label Kind, const Twine &Message) {
    Out.changeColor(raw_ostream::SAVEDCOLOR, true);
    if (!Where.File.empty()) {
      Out << escapeControls(Where.File) << ':';
      if (Where.Line != 0)
        Out << Where.Line << ':';
      if (Where.Line != 0 && Where.Column != 0)
        Out << Where.Column << ':';
      Out << ' ';
    }
    Out.changeColor(Kind.Colour, true) << Kind.Text << ": ";
    Out.resetColor() << escapeControls(Message.str()) << '\n';
  }

  void snippet(const ir::Location &Where, Span Marked, const std::string &Caption = "") {
    StringRef Line = Text.line(Where);
    if (Line.empty())
      return;
    std::string Before = cells(Line.take_front(Marked.Begin).take_back(budget::ContextBytes));
    std::string Inside = cells(Line.slice(Marked.Begin, Marked.End));
    std::string Gutter = formatv("{0,5}", Where.Line);
    Out << Gutter << " | " << Before << Inside
        << cells(Line.substr(Marked.End, budget::ContextBytes)) << '\n';
    Out.indent(Gutter.size()) << " | ";
    Out.indent(width(Before)).changeColor(raw_ostream::GREEN, true);
    Out << '^' << std::string(std::max(width(Inside), 1U) - 1, '~')
        << (Caption.empty() ? "" : " " + escapeControls(Caption));
    Out.resetColor() << '\n';
  }

  void quote(const ir::Location &Where, Label Kind, const Twine &Message,
             const std::string &Caption = "") {
    message(Text.start(Where), Kind, Message);
    snippet(Where, Text.expression(Where), Caption);
  }

  void finding(const CauseGroup &Group) {
    const Finding &F = Group.first();
    const Kernel &In = *Group.Members.front().In;
    quote(F.where(0), F.Level == ir::Severity::Error ? ErrorLabel : WarningLabel,
          headline(F, In) + " [" + ir::name(F.Kind) + "]", siteText(F, 0));
    calls(F.Sites[0].Frames);
    for (unsigned Site = 1; Site < F.Sites.size(); ++Site) {
      quote(F.where(Site), NoteLabel, siteText(F, Site));
      if (callNotes(F.Sites[0].Frames) != callNotes(F.Sites[Site].Frames))
        calls(F.Sites[Site].Frames);
    }
    message({}, NoteLabel, witnessText(F));
    for (const ir::Note &Note : F.Notes)
      message(Note.Where, NoteLabel, Note.Message);
    if (F.Kind != ir::FindingKind::InvalidLaunch)
      launchSite(In);
    others(Group);
    if (Group.Members.size() > 1)
      message({}, NoteLabel, causeText(Group));
    for (const ir::Note &Place : otherPlaces(Group))
      message(Text.start(Place.Where), NoteLabel, Place.Message);
    for (const Repair *Fix : repairsOf(Group))
      message(Fix->Where, NoteLabel, Fix->Message);
    if (std::string Step = nextStep(F, In); !Step.empty())
      message({}, NoteLabel, Step);
  }

  /// For a finding that was printed before its repairs were known.
  void repairs(const CauseGroup &Group) {
    std::vector<const Repair *> Repairs = repairsOf(Group);
    if (!Repairs.empty())
      message(Text.start(Group.first().where()), NoteLabel,
              "to repair the " + headline(Group.first(), *Group.Members.front().In) + ":");
    for (const Repair *Fix : Repairs)
      message(Fix->Where, NoteLabel, Fix->Message);
  }

  /// A condition or an obstacle.
  void caveat(const Issue &Item) {
    std::string Headline = Item.Headline + " [" + Item.Rule.str() + "]";
    // The kernel's defect is what its reader has to see.
    if (!Item.Needed && Item.In->activeOutcome() == ir::Verdict::Defect)
      message(Text.start(Item.Where), WarningLabel, Headline);
    else
      quote(Item.Where, WarningLabel, Headline);
    message(Item.Needed ? Item.In->Where : ir::Location(), NoteLabel, Item.Detail);
  }

  void verdict(const Kernel &K, bool Verbose) {
    std::string Name = kernelText(K, /*InFull=*/Verbose);
    if (K.Skipped) {
      message(K.Where, NoteLabel, "skipped " + Name + ": " + *K.Skipped);
      return launchSite(K);
    }
    std::string Scope = launchText(K) + checksText(K);
    if (K.Outcome == ir::Verdict::Verified)
      message(K.Where, VerifiedLabel, Name + ", for " + Scope);
    else
      message(K.Where, NoteLabel,
              formatv("the verdict on {0} is '{1}'{2}, for {3}", Name, ir::name(K.Outcome),
                      K.isSuppressed() ? " (suppressed)" : "", Scope));
    for (const std::string &Limit : K.Limits)
      message({}, NoteLabel, "the analysis reached " + Limit);
    for (const std::string &LeftOut : K.Unchecked)
      message({}, NoteLabel, LeftOut);
    if (!Verbose)
      return;
    launchSite(K);
    for (ir::Assumption Assumed : K.Assumptions)
      Out << "  assumes: " << ir::describe(Assumed) << '\n';
  }

  void sweep(ArrayRef<const Kernel *> Kernels) {
    std::map<ir::Verdict, std::vector<std::string>> Variants;
    for (const Kernel *K : Kernels)
      // A variant with no `=` only names architectures.
      if (StringRef(K->Variant).contains('=') && K->Outcome < ir::Verdict::Verified &&
          !is_contained(Variants[K->Outcome], K->Variant))
        Variants[K->Outcome].push_back(K->Variant);
    for (const auto &[Outcome, Values] : Variants)
      for (const std::string &Value : Values)
        Out << "sweep: " << ir::name(Outcome) << " with " << escapeControls(Value) << '\n';
  }

  void undecidedByCause(ArrayRef<const Kernel *> Kernels) {
    std::map<std::string, std::vector<const Kernel *>> ByCause;
    for (const Kernel *K : Kernels)
      if (K->Outcome == ir::Verdict::Possible)
        ByCause["a suspected defect that no run has confirmed"].push_back(K);
      else if (K->Outcome == ir::Verdict::Unknown && !K->Obstacles.empty())
        ByCause[K->Obstacles.front().Message].push_back(K);
    std::vector<decltype(ByCause)::pointer> Causes;
    append_range(Causes, make_pointer_range(ByCause));
    stable_sort(Causes, [](auto *A, auto *B) { return A->second.size() > B->second.size(); });
    if (!Causes.empty())
      Out << "undecided, by cause:\n";
    for (auto *Cause : Causes) {
      std::vector<std::string> Names;
      for (const Kernel *K : Cause->second)
        if (!is_contained(Names, K->baseName()))
          Names.push_back(K->baseName().str());
      Out << formatv("{0,5}  {1} ({2})\n", Cause->second.size(), escapeControls(Cause->first),
                     escapeControls(shortList(Names, 3)));
    }
  }

  /// On a terminal, a long list would push the findings off the screen.
  void unfinished(const Report &Run, bool Verbose) {
    auto Files =
        to_vector(make_pointer_range(make_filter_range(Run.Files, std::mem_fn(&File::Unfinished))));
    if (Files.empty())
      return;
    Out << stopText(Run.StoppedBy) << ", and left out:\n";
    size_t Limit = Out.is_displayed() && !Verbose ? size_t(budget::ListedNames) : Files.size();
    for (const File *Input : ArrayRef(Files).take_front(Limit))
      Out << "  " << escapeControls(Input->Path + ": " + unfinishedText(*Input)) << '\n';
    if (Files.size() > Limit)
      Out << "  and " << counted(Files.size() - Limit, "more file") << '\n';
  }

  void baseline(const Report &Run, bool Verbose) {
    std::map<OldFinding::Fate, size_t> Counts;
    for (const OldFinding &Entry : Run.Baseline) {
      ++Counts[Entry.Now];
      if (Verbose || Entry.Now != OldFinding::Fate::StillThere)
        message({Entry.File}, NoteLabel,
                formatv("{0}: {1} in kernel '{2}'{3}", name(Entry.Now), Entry.Kind,
                        shortName(Entry.Kernel),
                        Entry.Lines.empty() ? "" : ", at '" + Entry.Lines.front() + "'"));
    }
    std::vector<std::string> Parts;
    Parts.reserve(Counts.size());
    for (const auto &[Now, Count] : Counts)
      Parts.push_back(formatv("{0} {1}", Count, name(Now)));
    std::string Partly = Verbose ? "" : partlyCheckedText(Run);
    if (!Parts.empty() || !Partly.empty())
      Out << "baseline: " << join(Parts, ", ") << (Parts.empty() || Partly.empty() ? "" : "; ")
          << escapeControls(Partly) << '\n';
  }

private:
  void calls(const ir::Stack &Frames) {
    for (const ir::Note &Call : callNotes(Frames))
      message(Text.start(Call.Where), NoteLabel, Call.Message);
  }

  void launchSite(const Kernel &K) {
    if (ir::Note Launch = launchNote(K); !K.LaunchSite.empty())
      message(Launch.Where, NoteLabel, Launch.Message);
  }

  void others(const CauseGroup &Group) {
    const Kernel &Shown = *Group.Members.front().In;
    std::set<std::string> Seen = {kernelText(Shown, /*InFull=*/true)};
    std::vector<std::string> Names;
    size_t Alike = 0;
    for (const FindingGroup &Each : Group.Members)
      for (const Kernel *K : Each.Others) {
        if (!Seen.insert(kernelText(*K, /*InFull=*/true)).second)
          continue;
        // Names that differ may be shortened alike.
        if (std::string Name = kernelText(*K);
            Name == kernelText(Shown) || is_contained(Names, Name))
          ++Alike;
        else
          Names.push_back(Name);
      }
    if (Alike != 0)
      message({}, NoteLabel,
              "also in " + shortList(Names) + (Names.empty() ? "" : ", and in ") +
                  counted(Alike, "other instantiation"));
    else if (!Names.empty())
      message({}, NoteLabel, "also in " + shortList(Names));
  }

  Sources &Text;
  raw_ostream &Out;
};

} // namespace

void writeFindings(const Report &Part, Sources &Text, Printed &Earlier, raw_ostream &Out) {
  for (const CauseGroup &Group : groupByCause(Part))
    if (Group.first().isActive() && !Earlier.covers(Group))
      Printer(Text, Out).finding(Group);
  Earlier.add(Part);
}

void writeText(const Report &Run, Sources &Text, bool Verbose, const Printed &Earlier,
               raw_ostream &Out) {
  Printer Print(Text, Out);
  std::vector<const Kernel *> Judged = judgedKernels(Run);
  bool IsSingle = !Run.IsProject && Run.Files.size() == 1;
  if (IsSingle && Run.Files.front().Failed && Judged.empty() && Run.StoppedBy.empty())
    return;

  bool HasError = false;
  for (const CauseGroup &Group : groupByCause(Run)) {
    const Finding &F = Group.first();
    if (F.isActive()) {
      if (Earlier.covers(Group))
        Print.repairs(Group);
      else
        Print.finding(Group);
      HasError |= F.Level == ir::Severity::Error;
    } else if (Verbose && F.Suppression) {
      Print.message(Text.start(F.where()), NoteLabel,
                    "suppressed " + headline(F, *Group.Members.front().In) + ": " + *F.Suppression);
    }
  }
  for (const Issue &Item : listCaveats(Run))
    if (Item.isActive() && !Item.In->IsPending)
      Print.caveat(Item);

  // With a baseline, only what is new is worth a line.
  auto IsListed = [&](const Kernel &K) {
    return !K.IsPending && (Verbose || Run.Baseline.empty() ||
                            (!K.Skipped && K.activeOutcome() != ir::Verdict::Verified));
  };
  erase_if(Judged, [&](const Kernel *K) { return !IsListed(*K); });
  // Beside an error, a list of what is fine would only push it off the screen.
  if (Verbose || (IsSingle && !HasError))
    for (const File &Input : Run.Files)
      for (const Kernel &K : make_filter_range(Input.Kernels, IsListed))
        Print.verdict(K, Verbose);
  Print.sweep(Judged);
  if (!IsSingle)
    Print.undecidedByCause(Judged);
  Print.unfinished(Run, Verbose);
  Print.baseline(Run, Verbose);
  Out << summaryText(Run) << formatv(" ({0:f1} s)\n", Run.Seconds);
}

void writeDiagnostic(const ir::Diagnostic &Message, Sources &Text, raw_ostream &Out) {
  static constexpr Label Labels[] = {ErrorLabel, WarningLabel, NoteLabel};
  Printer Print(Text, Out);
  const ir::Location &Where = Message.Where;
  Print.message(Where.File.empty() ? ir::Location{"gpurace"} : Where,
                Labels[static_cast<unsigned>(Message.Weight)], Message.Message);
  if (Where.Column != 0)
    Print.snippet(Where, {Where.Column - 1, Where.Column - 1});
}

void writeCosts(const Report &Run, raw_ostream &Out) {
  Costs Total = Run.Spent;
  for (const File &Input : Run.Files)
    Total += Input.Spent;
  std::vector<std::pair<std::string, double>> Phases(Total.Seconds.begin(), Total.Seconds.end());
  stable_sort(Phases, [](const auto &A, const auto &B) { return A.second > B.second; });
  Out << "CPU time:\n";
  for (const auto &[Phase, Seconds] : Phases)
    Out << formatv("{0,10:f3} s  {1}\n", Seconds, Phase);
  Out << "Queries, by what settled them:\n";
  for (const auto &[Tier, Count] : Total.Queries)
    Out << formatv("{0,12}  {1}\n", Count, Tier);
}

} // namespace gpurace::report
