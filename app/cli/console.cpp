#include "app/cli/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace perrin {
namespace {

constexpr int kDefaultColumns = 80;
constexpr const char* kEraseLine = "\r\x1b[K";

bool can_redraw_lines() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

}  // namespace

// Nothing here checks its writes: a log that cannot be written is no reason to end a run.

Console::Console() : is_terminal_(can_redraw_lines()) {}

Console::~Console() { end_status(); }

void Console::note(const std::string& line) {
  if (holding_notes_) {
    held_notes_.push_back(line);
    return;
  }
  std::fprintf(stderr, "%sperrin: %s\n", showing_status_ ? kEraseLine : "", line.c_str());
  showing_status_ = false;
}

Notify Console::notifier() {
  return [this](const std::string& line) { note(line); };
}

void Console::release_notes() {
  holding_notes_ = false;
  for (const std::string& line : held_notes_) note(line);
  held_notes_.clear();
}

int Console::status_width() {
  winsize size{};
  const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return (known ? size.ws_col : kDefaultColumns) - 1;
}

void Console::show_status(const std::string& line) {
  std::fprintf(stderr, "%s%.*s", kEraseLine, status_width(), line.c_str());
  showing_status_ = true;
}

void Console::end_status() {
  if (showing_status_) std::fputc('\n', stderr);
  showing_status_ = false;
}

}  // namespace perrin
