#pragma once

#include <string>
#include <vector>

#include "core/errors.hpp"

namespace perrin {

/// Standard error, shared between notes and a status line that is redrawn in place.
///
/// Notes are held back until the input has been accepted, so that a refusal is the only message.
class Console {
 public:
  Console();
  ~Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  void note(const std::string& line);
  [[nodiscard]] Notify notifier();
  /// Prints the notes so far, and later ones as they come.
  void release_notes();

  /// Whether a line can be redrawn.
  [[nodiscard]] bool is_terminal() const { return is_terminal_; }
  /// The longest status line that does not wrap.
  [[nodiscard]] static int status_width();
  /// Only for a terminal.
  void show_status(const std::string& line);
  /// Leaves the status line on the screen as it is.
  void end_status();

 private:
  bool is_terminal_;
  bool holding_notes_ = true;
  std::vector<std::string> held_notes_;
  bool showing_status_ = false;
};

}  // namespace perrin
