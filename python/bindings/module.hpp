#pragma once

#include <nanobind/nanobind.h>

// python/perrin/_engine.pyi describes the module, and the package's classes wrap it.
namespace perrin::python {

void bind_sums(nanobind::module_& module);
void bind_simulation(nanobind::module_& module);

}  // namespace perrin::python
