#pragma once

namespace tune {

/// From now on, a first SIGINT, SIGTERM or SIGHUP does not end this process. It is noted, and
/// whatever waits for a child or a server then throws Cancelled. A second one does end it.
void defer_interrupts();

/// The signal that has been noted, or zero.
int pending_interrupt();

/// Throws Cancelled if there is one.
void check_interrupt();

}  // namespace tune
