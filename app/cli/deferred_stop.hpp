#pragma once

namespace perrin {

/// From here on SIGINT and SIGTERM are only noted. Schedulers may send SIGTERM twice, so that never
/// ends the process, but a second Ctrl-C does.
void defer_stop_signals();

/// The one that has come, or 0.
int stop_signal();

}  // namespace perrin
