#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <utility>

namespace perrin {

/// Something the user gave is wrong. The message names the cause and the remedy.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An InputError about one setting, raised by code that does not know where it was written.
class SettingError : public InputError {
 public:
  SettingError(std::string key, const std::string& problem)
      : InputError(problem), key_(std::move(key)) {}

  /// The dotted path in the configuration, such as `compute.ewald.cutoff`.
  [[nodiscard]] const std::string& key() const { return key_; }

 private:
  std::string key_;
};

/// A step has taken particles too far, or to no finite place.
class BlowUp : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Receives one line for the user: a note, a warning or a decision that was taken for them.
using Notify = std::function<void(const std::string&)>;

}  // namespace perrin
