#include <libtune/os/process.hpp>

#include <libtune/base/error.hpp>
#include <libtune/base/text.hpp>
#include <libtune/os/interrupt.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <list>
#include <utility>

namespace tune {
namespace {

using SteadyClock = std::chrono::steady_clock;

// A child in a process group of its own, which is killed unless it has ended.
class Child {
 public:
  // The child's standard output and error are pipes. `body` must end the process.
  Child(std::size_t number, double timeout_s, const std::function<void()>& body)
      : index(number), timeout_s_(timeout_s) {
    std::array<std::array<int, 2>, 2> pipes{};
    const pid_t parent = getpid();
    const bool piped = pipe2(pipes[0].data(), O_CLOEXEC | O_NONBLOCK) == 0 &&
                       pipe2(pipes[1].data(), O_CLOEXEC | O_NONBLOCK) == 0;
    pid_ = piped ? fork() : -1;
    if (pid_ < 0) {
      throw Error(std::string("cannot start a process: ") + std::strerror(errno));
    }
    setpgid(pid_, pid_);
    if (pid_ == 0) {
      // Ctrl-C does not reach another process group, so the child has to follow its parent.
      if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(1);
      dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
        fcntl(dup2(pipes[stream - 1][1], stream), F_SETFL, 0);
      body();
    }
    for (std::size_t i = 0; i < pipes.size(); ++i) {
      close(pipes[i][1]);
      streams[i] = pipes[i][0];
    }
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (pid_ > 0) {
      kill(-pid_, SIGKILL);
      waitpid(pid_, nullptr, 0);
    }
    for (const int stream : streams) close(stream);
  }

  // Takes in what it has written. True once it has ended, or has run out of time.
  bool advance() {
    int status = 0;
    const bool ended = waitpid(pid_, &status, WNOHANG) == pid_;
    read_some(streams[0], result.out);
    read_some(streams[1], result.err);
    if (ended) {
      pid_ = 0;
      if (WIFSIGNALED(status))
        result.failure = fmt::format("was killed by signal {} ({})", WTERMSIG(status),
                                     strsignal(WTERMSIG(status)));
      if (WIFEXITED(status) && WEXITSTATUS(status) != 0)
        result.failure = fmt::format("exited with status {}", WEXITSTATUS(status));
    } else if (std::chrono::duration<double>(SteadyClock::now() - started_).count() > timeout_s_) {
      result.failure = "timed out after " + describe_duration(timeout_s_);
    }
    return ended || !result.failure.empty();
  }

  std::size_t index;
  std::array<int, 2> streams{-1, -1};
  ProcessResult result;

 private:
  static void read_some(int& stream, std::string& text) {
    constexpr std::size_t kept_bytes = 1 << 20;
    std::array<char, 1 << 16> piece;
    // Bounded, so that a child that never stops writing still meets its time-out.
    for (std::size_t total = 0; stream >= 0 && total <= kept_bytes;) {
      const ssize_t size = read(stream, piece.data(), piece.size());
      if (size == 0) close(std::exchange(stream, -1));
      if (size <= 0) break;
      text.append(piece.data(), static_cast<std::size_t>(size));
      total += static_cast<std::size_t>(size);
    }
    text.erase(0, text.size() - std::min(text.size(), kept_bytes));
  }

  pid_t pid_ = 0;
  double timeout_s_;
  SteadyClock::time_point started_ = SteadyClock::now();
};

void supervise(std::size_t count, std::size_t at_once, double timeout_s,
               const std::function<void(std::size_t)>& body,
               const std::function<void(std::size_t, ProcessResult)>& done) {
  std::list<Child> children;
  for (std::size_t next = 0; next < count || !children.empty();) {
    for (; next < count && children.size() < at_once; ++next)
      children.emplace_back(next, timeout_s, [&] { body(next); });
    std::vector<pollfd> watched;
    bool exiting = false;
    for (const Child& child : children) {
      for (const int stream : child.streams) watched.push_back({stream, POLLIN, 0});
      exiting = exiting || child.streams == std::array{-1, -1};
    }
    poll(watched.data(), watched.size(), exiting ? 1 : 20);
    check_interrupt();
    children.remove_if([&](Child& child) {
      if (!child.advance()) return false;
      done(child.index, std::move(child.result));
      return true;
    });
  }
}

}  // namespace

std::optional<std::string> find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  for (const std::string& folder : name.find('/') != std::string::npos
                                       ? std::vector<std::string>{"."}
                                       : split(path != nullptr ? path : "", ":")) {
    const std::filesystem::path file = std::filesystem::path(folder) / name;
    std::error_code ignored;
    if (access(file.c_str(), X_OK) == 0 && is_regular_file(file, ignored)) return absolute(file);
  }
  return std::nullopt;
}

void run_programs(const std::vector<std::vector<std::string>>& commands, std::size_t at_once,
                  double timeout_s, const std::function<void(std::size_t, ProcessResult)>& done,
                  const std::string& folder) {
  // The child of a process with threads may not allocate, so all is made ready before it starts.
  std::vector<std::string> programs;
  std::vector<std::vector<char*>> words;
  for (const std::vector<std::string>& arguments : commands) {
    const std::optional<std::string> program = find_program(arguments.at(0));
    if (!program)
      throw Error("cannot run " + quote(arguments[0]) +
                  ": there is no such program, or it is not executable");
    programs.push_back(*program);
    std::vector<char*>& own = words.emplace_back();
    for (const std::string& argument : arguments)
      own.push_back(const_cast<char*>(argument.c_str()));
    own.push_back(nullptr);
  }
  const auto become_program = [&](std::size_t i) {
    if (folder.empty() || chdir(folder.c_str()) == 0) execv(programs[i].c_str(), words[i].data());
    std::perror(programs[i].c_str());
    _exit(127);
  };
  supervise(commands.size(), at_once, timeout_s, become_program, done);
}

ProcessResult run_program(const std::vector<std::string>& arguments, double timeout_s,
                          const std::string& folder) {
  ProcessResult result;
  run_programs(
      {arguments}, 1, timeout_s,
      [&](std::size_t, ProcessResult ended) { result = std::move(ended); }, folder);
  return result;
}

}  // namespace tune
