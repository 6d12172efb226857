#include "fuzz/host/Trial.h"

#include "fuzz/host/Judge.h"
#include "fuzz/host/Native.h"
#include "fuzz/host/Reader.h"
#include "support/Serialise.h"
#include "support/Workers.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gpurace::fuzz::host {
namespace {

constexpr double ProgramSeconds = 60;
constexpr unsigned ProgramStack = 64U << 20;

using ByKernel = std::map<std::string, Sightings>;

Trial compare(const Sources &Files, const ByKernel &Seen, const std::string &Folder) {
  const auto Start = std::chrono::steady_clock::now();
  const frontend::CompiledFile Compiled = readLaunches(Files, Folder);
  const std::chrono::duration<double> Taken = std::chrono::steady_clock::now() - Start;
  if (!Compiled.Diagnostics.empty())
    return {.Wrong = Compiled.Module ? Fault::Crash : Fault::Invalid,
            .Detail = Compiled.Diagnostics.front().Message,
            .Seconds = Taken.count()};
  Trial Result;
  const Sightings Never;
  for (const frontend::KernelInfo &Kernel : Compiled.Kernels)
    judge(Kernel, *Compiled.Module->getFunction(Kernel.Symbol),
          Seen.contains(Kernel.Name) ? Seen.at(Kernel.Name) : Never, Result);
  for (const std::string &Name : make_first_range(Seen))
    if (none_of(Compiled.Kernels, [&](const auto &Each) { return Each.Name == Name; }))
      Result = {Fault::WrongValues, "", "gpurace has no kernel " + Name};
  Result.Seconds = Taken.count();
  return Result;
}

/// The constructors of all globals in a batch run first, so a launch's input does not say whose it
/// is. Its namespace does.
size_t programOf(StringRef Kernel) {
  size_t Index = 0;
  return Kernel.consume_front("p") && !Kernel.consumeInteger(10, Index) ? Index : 0;
}

std::vector<Trial> compareAll(ArrayRef<Sources> Programs, std::vector<Event> Events,
                              const Workplace &At) {
  std::vector<ByKernel> Seen(Programs.size());
  std::vector<std::optional<Input>> Failed(Programs.size());
  for (const auto &[On, Launch] : std::exchange(Events, {}))
    if (Launch)
      Seen[Programs.size() == 1 ? 0 : programOf(Launch->Kernel)][Launch->Kernel].try_emplace(
          *Launch, On);
    else
      Failed[On.Program] = On;
  std::vector<Trial> Results(Programs.size());
  runInWorkers(
      Programs.size(),
      {.Jobs = At.Jobs, .Reuse = true, .CpuSeconds = ProgramSeconds, .Stack = ProgramStack},
      [&](size_t Index) {
        const std::optional<Input> On = Failed[Index];
        return packed(On ? Trial{Fault::Invalid, "",
                                 formatv("the run with x = {0}, y = {1} failed", On->X, On->Y)}
                         : compare(Programs[Index], Seen[Index], At.Folder));
      },
      [&](size_t Index, Expected<std::string> Bytes) {
        Results[Index] =
            Bytes ? unpacked<Trial>(*Bytes) : Trial{Fault::Crash, "", toString(Bytes.takeError())};
      });
  return Results;
}

} // namespace

std::vector<Trial> tryPrograms(ArrayRef<Program> Programs, const Workplace &At) {
  if (Programs.size() == 1)
    return {trySources(render(Programs), At)};
  if (auto Events = expectedToOptional(runNatively(render(Programs), Programs.size(), At.Folder))) {
    std::vector<Sources> Alone;
    for (const auto [Index, Each] : enumerate(Programs))
      Alone.push_back(render(Each, Index));
    return compareAll(Alone, std::move(*Events), At);
  }
  // Halving finds the program that does not compile.
  std::vector<Trial> Results = tryPrograms(Programs.take_front(Programs.size() / 2), At);
  append_range(Results, tryPrograms(Programs.drop_front(Programs.size() / 2), At));
  return Results;
}

Trial trySources(const Sources &Files, const Workplace &At) {
  Expected<std::vector<Event>> Events = runNatively(Files, 1, At.Folder);
  return Events ? compareAll(Files, std::move(*Events), At).front()
                : Trial{Fault::Invalid, "", toString(Events.takeError())};
}

StringRef name(Fault Wrong) {
  constexpr StringRef Names[] = {"none",         "wrong-values",  "wrong-alias", "wrong-memory",
                                 "missed-alias", "wrong-certain", "crash",       "invalid"};
  return Names[static_cast<unsigned>(Wrong)];
}

void Summary::add(const Trial &Result) {
  ++Count;
  ++Faults[Result.Wrong];
  for (const auto Field :
       {&Counts::Recorded, &Counts::Undecided, &Counts::Covered, &Counts::ExactBlock,
        &Counts::NeedlessAlias, &Counts::Lost, &Counts::Certain, &Counts::Vacuous})
    Launches.*Field += Result.Launches.*Field;
}

void Summary::print(raw_ostream &Out) const {
  auto Share = [&](unsigned Part) { return double(Part) / std::max(Launches.Covered, 1U); };
  Out << formatv("Of the launches called certain, {0} occurred and {1} have contradictory facts.\n",
                 Launches.Certain, Launches.Vacuous);
  Out << formatv("The runs recorded {0} distinct launches: {1} covered, {2} undecided.\n",
                 Launches.Recorded, Launches.Covered, Launches.Undecided);
  Out << formatv("Of those covered: {0:P1} with an exact block size, {1:P1} with a needless "
                 "possible alias, {2:P1} lost\n",
                 Share(Launches.ExactBlock), Share(Launches.NeedlessAlias), Share(Launches.Lost));
  Out << Count << " programs:";
  for (const Fault Wrong : {Fault::WrongValues, Fault::WrongAlias, Fault::WrongMemory,
                            Fault::MissedAlias, Fault::WrongCertain, Fault::Crash, Fault::Invalid})
    Out << ' ' << (Faults.contains(Wrong) ? Faults.at(Wrong) : 0) << ' ' << name(Wrong)
        << (Wrong == Fault::Invalid ? '\n' : ',');
}

} // namespace gpurace::fuzz::host
