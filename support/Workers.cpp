#include "support/Workers.h"

#include "support/Budgets.h"
#include "support/Files.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/thread.h"

#include <csignal>
#include <cstring>
#include <ctime>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace gpurace {
namespace {

constexpr int OutOfMemoryStatus = 70;

/// Repeats `send` or `recv` until all bytes have passed. False when the other side has gone.
template <typename Call, typename Byte>
bool transfer(Call Pass, int Socket, Byte *At, size_t Size) {
  while (Size != 0) {
    ssize_t Passed = sys::RetryAfterSignal(-1, Pass, Socket, At, Size, MSG_NOSIGNAL);
    if (Passed <= 0)
      return false;
    At += Passed;
    Size -= Passed;
  }
  return true;
}

bool sendNumber(int Socket, size_t Number) {
  return transfer(send, Socket, reinterpret_cast<const char *>(&Number), sizeof Number);
}

bool receiveNumber(int Socket, size_t &Number) {
  return transfer(recv, Socket, reinterpret_cast<char *>(&Number), sizeof Number);
}

void sendBytes(int Socket, const std::string &Bytes) {
  sendNumber(Socket, Bytes.size());
  transfer(send, Socket, Bytes.data(), Bytes.size());
}

std::optional<std::string> receiveBytes(int Socket) {
  size_t Size = 0;
  if (!receiveNumber(Socket, Size))
    return std::nullopt;
  std::string Bytes(Size, '\0');
  return transfer(recv, Socket, Bytes.data(), Size) ? std::optional(std::move(Bytes))
                                                    : std::nullopt;
}

/// Forks a child that runs `Body` with one end of a socket. Returns its process id, negative on
/// failure, and the other end.
std::pair<pid_t, int> spawn(function_ref<void(int)> Body) {
  int Ends[2] = {-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends) != 0)
    return {-1, -1};
  pid_t Parent = getpid(), Process = fork();
  if (Process == 0) {
    // SIGTERM lets it remove its temporary files.
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    close(Ends[0]);
    if (getppid() == Parent)
      Body(Ends[1]);
    _exit(0);
  }
  close(Ends[1]);
  if (Process < 0)
    close(std::exchange(Ends[0], -1));
  return {Process, Ends[0]};
}

int reap(pid_t Process, int Socket) {
  close(Socket);
  int Status = 0;
  sys::RetryAfterSignal(-1, waitpid, Process, &Status, 0);
  return Status;
}

void limitMemory() {
  // AddressSanitizer reserves terabytes.
  rlimit Limit{};
  if (LLVM_ADDRESS_SANITIZER_BUILD || getrlimit(RLIMIT_DATA, &Limit) != 0)
    return;
  Limit.rlim_cur = std::min<rlim_t>(Limit.rlim_cur, budget::MemoryGiB << 30);
  setrlimit(RLIMIT_DATA, &Limit);
  std::set_new_handler([] { _exit(OutOfMemoryStatus); });
  remove_bad_alloc_error_handler();
  install_bad_alloc_error_handler([](void *, const char *, bool) { _exit(OutOfMemoryStatus); });
}

class Pool {
public:
  Pool(const WorkerOptions &Options, function_ref<std::string(size_t)> Work,
       function_ref<void(size_t, Expected<std::string>)> Done)
      : Options(Options), Work(Work), Done(Done) {}

  void run(size_t Count) {
    size_t Next = 0;
    while (Next < Count || !Children.empty()) {
      while (Next < Count && Children.size() < Options.Jobs)
        start(Next++);
      std::vector<pollfd> Watched;
      Watched.reserve(Children.size());
      for (const Child &C : Children)
        Watched.push_back({C.Socket, POLLIN, 0});
      if (Children.empty() || poll(Watched.data(), Watched.size(), -1) < 0)
        continue;
      for (size_t I = Children.size(); I-- > 0;) {
        if (Watched[I].revents == 0)
          continue;
        Child &C = Children[I];
        if (collect(C)) {
          if (Options.Reuse && Next < Count) {
            C.Piece = Next++;
            sendNumber(C.Socket, C.Piece);
            continue;
          }
          reap(C.Process, C.Socket);
        }
        Children.erase(Children.begin() + I);
      }
    }
  }

private:
  struct Child {
    pid_t Process;
    int Socket;
    size_t Piece;
  };

  void start(size_t Piece) {
    auto [Process, Socket] = spawn([&](int Parent) {
      for (const Child &Sibling : Children)
        close(Sibling.Socket);
      limitMemory();
      auto Serve = [&] { serve(Parent, Piece); };
      if (Options.Stack != 0)
        llvm::thread(std::optional(Options.Stack), Serve).join();
      Serve();
    });
    if (Process < 0)
      Done(Piece, failure("could not start ({0})", sys::StrError()));
    else
      Children.push_back({Process, Socket, Piece});
  }

  /// The main loop of a child. It frees nothing, since its exit does that faster.
  [[noreturn]] void serve(int Socket, size_t Piece) {
    do {
      itimerval Limit{.it_value = {.tv_sec = static_cast<time_t>(Options.CpuSeconds)}};
      setitimer(ITIMER_PROF, &Limit, nullptr);
      sendBytes(Socket, Work(Piece));
    } while (Options.Reuse && receiveNumber(Socket, Piece));
    _exit(0);
  }

  /// Reports the child's piece. False when the child has died.
  bool collect(const Child &C) {
    if (std::optional<std::string> Result = receiveBytes(C.Socket)) {
      Done(C.Piece, std::move(*Result));
      return true;
    }
    Done(C.Piece, causeOfDeath(reap(C.Process, C.Socket)));
    return false;
  }

  Error causeOfDeath(int Status) const {
    if (WIFEXITED(Status) && WEXITSTATUS(Status) == OutOfMemoryStatus)
      return failure("passed the limit of {0} GiB of memory", budget::MemoryGiB.Value);
    if (WIFEXITED(Status))
      return failure("crashed (exit status {0})", WEXITSTATUS(Status));
    if (WTERMSIG(Status) == SIGPROF)
      return failure("was stopped after {0:f0} s of CPU time", Options.CpuSeconds);
    return failure("crashed ({0})", strsignal(WTERMSIG(Status)));
  }

  const WorkerOptions &Options;
  function_ref<std::string(size_t)> Work;
  function_ref<void(size_t, Expected<std::string>)> Done;
  std::vector<Child> Children;
};

} // namespace

void runInWorkers(size_t Count, const WorkerOptions &Options,
                  function_ref<std::string(size_t)> Work,
                  function_ref<void(size_t, Expected<std::string>)> Done) {
  Pool(Options, Work, Done).run(Count);
}

Background::Background(function_ref<void(Sender)> Work) {
  std::tie(Process, Socket) =
      spawn([&](int Parent) { Work([&](const std::string &Bytes) { sendBytes(Parent, Bytes); }); });
}

Background::~Background() {
  if (Process < 0)
    return;
  kill(Process, SIGTERM);
  reap(Process, Socket);
}

std::optional<std::string> Background::receive() { return receiveBytes(Socket); }

unsigned processCount(unsigned Jobs) { return hardware_concurrency(Jobs).compute_thread_count(); }

double cpuSeconds() { return double(std::clock()) / CLOCKS_PER_SEC; }

} // namespace gpurace
