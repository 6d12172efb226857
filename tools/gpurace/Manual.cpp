#include "tools/gpurace/Manual.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gpurace {
namespace {

constexpr StringRef Purpose =
    "CUDA, HIP and OpenCL kernels free of data races and barrier divergence";
constexpr StringRef Statuses =
    "0 verified or conditional, 1 a defect, 2 bad usage or input, 3 undecided";

std::string replaced(StringRef Text, char Old, StringRef New) {
  return join(split(Text, Old), New);
}

std::string usage(const FlagHelp &Flag) {
  bool Joins = Flag.Spelling.ends_with("=") || Flag.Placeholder.empty();
  return (Flag.Spelling + (Joins ? "" : " ") + Flag.Placeholder).str();
}

bool takesPath(const FlagHelp &Flag) {
  return Flag.Placeholder.starts_with("FILE") || Flag.Placeholder == "DIR";
}

void printBash(raw_ostream &Out) {
  Out << "_gpurace() {\n"
         "  local word=${COMP_WORDS[COMP_CWORD]} flag= choices=\n"
         "  if [[ $word = = ]]; then\n"
         "    word= flag=${COMP_WORDS[COMP_CWORD-1]}\n"
         "  elif [[ ${COMP_WORDS[COMP_CWORD-1]} = = ]]; then\n"
         "    flag=${COMP_WORDS[COMP_CWORD-2]}\n"
         "  fi\n"
         "  case $flag=$word in\n";
  std::string Names;
  for (const FlagHelp &Flag : flagHelp()) {
    Names += " " + Flag.Spelling.str();
    if (!Flag.Values.empty())
      Out << "    " << Flag.Spelling << "*) choices='" << replaced(Flag.Values, ',', " ")
          << "' ;;\n";
  }
  Out << "    =-*) choices='" << Names << "' ;;\n"
      << "  esac\n"
         "  mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$word\")\n"
         "  [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null\n"
         "}\n"
         "complete -o default -F _gpurace gpurace\n";
}

void printZsh(raw_ostream &Out) {
  Out << "#compdef gpurace\n_arguments \\\n";
  for (const FlagHelp &Flag : flagHelp()) {
    std::string Spec = formatv("*{0}{1}[{2}]", Flag.Spelling,
                               Flag.Placeholder.empty() || Flag.Spelling.ends_with("=") ? "" : "+",
                               replaced(Flag.Text, ']', "\\]"));
    if (!Flag.Values.empty())
      Spec += ":value:(" + replaced(Flag.Values, ',', " ") + ")";
    else if (!Flag.Placeholder.empty())
      Spec += takesPath(Flag) ? ":path:_files" : ":value: ";
    Out << "  \"" << Spec << "\" \\\n";
  }
  Out << "  '*:file:_files'\n";
}

void printFish(raw_ostream &Out) {
  for (const FlagHelp &Flag : flagHelp()) {
    Out << "complete -c gpurace " << (Flag.Spelling.starts_with("--") ? "-l " : "-o ")
        << Flag.Spelling.trim("-=") << " -d \"" << Flag.Text << '"';
    if (!Flag.Placeholder.empty())
      Out << (takesPath(Flag) ? " -r" : " -x");
    if (!Flag.Values.empty())
      Out << " -a '" << replaced(Flag.Values, ',', " ") << "'";
    Out << '\n';
  }
}

void printPage(raw_ostream &Out) {
  Out << ".TH GPURACE 1 \"\" \"gpurace " GPURACE_VERSION "\"\n"
      << ".SH NAME\ngpurace \\- prove " << Purpose << "\n"
      << ".SH SYNOPSIS\n.B gpurace\n[flags] FILE...\n.br\n.B gpurace\n[flags] \\-p DIR\n"
         ".SH DESCRIPTION\n"
         "Each kernel gets a verdict for each of its launches:\n"
         ".BR verified ,\n.B conditional\n(proved if a printed condition holds),\n"
         ".B defect\n(two threads collide, and a run has shown it),\n"
         ".B possible\n(no run has shown it) or\n.BR unknown .\n"
         "Sizes come from flags, then from the file's header, then from host code;\n"
         "otherwise every legal size is checked. A FILE of \\- is standard input.\n";
  StringRef Section;
  for (const FlagHelp &Flag : flagHelp()) {
    if (std::exchange(Section, Flag.Section) != Flag.Section)
      Out << ".SH " << Section << '\n';
    Out << ".TP\n.B " << replaced(usage(Flag), '-', "\\-") << '\n'
        << replaced(replaced(Flag.Text, '-', "\\-"), '\'', "\\(aq") << ".\n";
  }
  Out << ".SH EXIT STATUS\n"
      << Statuses << ".\n"
      << ".SH FILES\n.TP\n.I .gpurace.toml\nFlags by path and by kernel, found upwards from each "
         "file.\n.TP\n.I $XDG_CACHE_HOME/gpurace\nPrecompiled headers.\n"
         ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nTurns colour off.\n";
}

void printHelp(raw_ostream &Out) {
  Out << "Proves " << Purpose << ".\n\n"
      << "usage: gpurace [flags] FILE...     ('-' is standard input)\n"
         "       gpurace [flags] -p DIR\n";
  StringRef Section;
  for (const FlagHelp &Flag : flagHelp()) {
    if (std::exchange(Section, Flag.Section) != Flag.Section)
      Out << '\n' << Section << ":\n";
    Out << formatv("  {0,-28} {1}\n", usage(Flag), Flag.Text);
  }
  Out << "\nEXIT STATUS:\n  " << Statuses << '\n';
}

} // namespace

void printManual(Manual Kind, raw_ostream &Out) {
  static constexpr void (*Printers[])(raw_ostream &) = {printHelp, printBash, printZsh, printFish,
                                                        printPage};
  Printers[static_cast<unsigned>(Kind)](Out);
}

} // namespace gpurace
