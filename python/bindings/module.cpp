#include "python/bindings/module.hpp"

#include <pthread.h>

#include "core/device/memory.hpp"
#include "cpu/device.hpp"
#include "python/bindings/arrays.hpp"

namespace perrin::python {
namespace {

void translate(const std::exception_ptr& failure, void* /*payload*/) {
  try {
    std::rethrow_exception(failure);
  } catch (const InputError& error) {
    PyErr_SetObject(PyExc_ValueError, as_text(error.what()).ptr());
  } catch (const OutOfMemory& error) {
    PyErr_SetObject(PyExc_MemoryError, as_text(error.what()).ptr());
  }
}

}  // namespace
}  // namespace perrin::python

NB_MODULE(_engine, module) {
  nanobind::set_leak_warnings(false);  // objects may outlive the interpreter in a traceback
  nanobind::register_exception_translator(perrin::python::translate);
  // A forked child, as of multiprocessing, would wait for ever on threads that it does not have.
  pthread_atfork(perrin::cpu::dismiss_threads, nullptr, nullptr);
  using perrin::python::Result;
  nanobind::class_<Result>(module, "Result")
      .def("__dlpack__", &Result::dlpack)
      .def("__dlpack_device__", &Result::dlpack_device);
  perrin::python::bind_sums(module);
  perrin::python::bind_simulation(module);
}
