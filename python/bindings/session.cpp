#include "python/bindings/session.hpp"

#include <utility>

#include "app/assemble.hpp"
#include "cpu/device.hpp"

namespace perrin::python {
namespace {

void log(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) {
    constexpr std::string_view kWarning = "warning: ";
    const bool warns = note.starts_with(kWarning);
    nb::module_::import_("logging").attr("getLogger")("perrin").attr(warns ? "warning" : "info")(
        "%s", as_text(note.substr(warns ? kWarning.size() : 0)));
  }
}

}  // namespace

Session::Session(Origins origins)
    : origins_(std::move(origins)),
      threads_(cpu::threads()),
      main_thread_(nb::cast<std::uint64_t>(
          nb::module_::import_("threading").attr("main_thread")().attr("ident"))) {}

void Session::work(const std::function<void()>& job) {
  std::exception_ptr failure;
  std::vector<std::string> notes;
  {
    const nb::gil_scoped_release released;
    const std::scoped_lock lock(mutex_);
    // Other libraries share OpenMP's setting.
    const int callers_threads = cpu::threads();
    cpu::set_threads(threads_);
    try {
      job();
    } catch (const SettingError& error) {
      failure = std::make_exception_ptr(origins_.locate(error));
    } catch (...) {
      failure = std::current_exception();
    }
    cpu::set_threads(callers_threads);
    if (interruption_) failure = std::exchange(interruption_, nullptr);
    notes.swap(notes_);
  }
  log(notes);
  if (failure) std::rethrow_exception(failure);
}

void Session::open(const ComputeSettings& compute) {
  machine_ = assemble_machine(compute, CacheAccess::kReadWrite, notify_);
  threads_ = cpu::threads();
  devices_[kHost] = machine_.host;
  if (machine_.accelerator) devices_[compute.gpus.front()] = machine_.accelerator;
}

const std::shared_ptr<Device>& Session::device(int card) {
  if (!devices_.contains(card)) {
    ComputeSettings compute;
    compute.placement = Placement::kGpu;
    compute.gpus = {card};
    try {
      auto opened = assemble_machine(compute, CacheAccess::kReadOnly, notify_).accelerator;
      devices_[card] = std::move(opened);
    } catch (const SettingError&) {
      throw InputError("an array is on a GPU that Perrin cannot use; `perrin info` says why");
    }
  }
  return devices_[card];
}

bool Session::interrupted() {
  constexpr double kMsBetweenLooks = 50;
  // No other thread gets signals, and one that asks for the lock at exit is killed.
  if (PyThread_get_thread_ident() != main_thread_) return false;
  if (!interruption_ && since_signals_.elapsed() >= kMsBetweenLooks) {
    const nb::gil_scoped_acquire acquired;
    try {
      log(std::exchange(notes_, {}));
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    } catch (const nb::python_error&) {
      interruption_ = std::current_exception();
    }
    since_signals_.lap();
  }
  return interruption_ != nullptr;
}

nb::object as_text(std::string_view bytes) {
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "backslashreplace"));
}

}  // namespace perrin::python
