#include <libtune/os/interrupt.hpp>

#include <libtune/base/error.hpp>

#include <atomic>
#include <csignal>

namespace tune {
namespace {

std::atomic<int> noted_signal = 0;

}  // namespace

void defer_interrupts() {
  struct sigaction note{};
  note.sa_handler = [](int signal) { noted_signal = signal; };
  note.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before{};
    sigaction(signal, nullptr, &before);
    // As under nohup.
    if (before.sa_handler != SIG_IGN) sigaction(signal, &note, nullptr);
  }
}

int pending_interrupt() { return noted_signal; }

void check_interrupt() {
  if (noted_signal != 0) throw Cancelled("interrupted");
}

}  // namespace tune
