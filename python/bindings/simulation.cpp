#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "app/io/run_directory.hpp"
#include "app/run/driver.hpp"
#include "app/start/initial_system.hpp"
#include "python/bindings/arrays.hpp"
#include "python/bindings/module.hpp"

namespace perrin::python {
namespace {

using Path = std::filesystem::path;

class BoundSimulation {
 public:
  /// From `file`, or else from `yaml`.
  BoundSimulation(const std::optional<Path>& file, const std::string& yaml,
                  const std::vector<std::string>& overrides, const std::optional<Path>& directory,
                  bool resume)
      : config_(file ? load_config(*file, overrides, start_file_for(resume))
                     : parse_config(yaml, overrides, start_file_for(resume))),
        session_(config_.origins) {
    control_.directory = directory;
    control_.averages = true;
    control_.notify = session_.notify();
    control_.should_stop = [this] { return session_.interrupted(); };
    if (directory) config_.output.directory = *directory;
    session_.work([&] {
      std::optional<SavedRun> saved =
          resume ? open_saved_run(directory.value(), config_) : std::nullopt;
      if (directory && !saved) require_no_run_in(*directory);
      session_.open(machine_settings(config_));
      if (saved) {
        driver_.emplace(config_, session_.machine(), control_, std::move(*saved));
      } else {
        driver_.emplace(config_, session_.machine(), control_,
                        make_initial_system(config_, session_.notify()));
      }
      driver_->simulation();
      particles_ = static_cast<int>(driver_->progress().start.positions.size());
      close_if_complete();
    });
  }

  void advance(std::uint64_t steps) {
    session_.work([&] {
      driver_->advance(steps);
      close_if_complete();
    });
  }

  void close() {
    session_.work([&] { driver_->close(); });
  }

  void give_forces(nb::handle object) {
    const Input input = input_of(object, "the force");
    session_.work([&] { driver_->give_forces(arrays_.hold(input, {"the force", particles_, 3})); });
  }

  void set_positions(nb::handle object) {
    const Input input = input_of(object, "positions");
    session_.work([&] {
      driver_->set_positions(take_in(arrays_.hold(input, {"positions", particles_, 3})));
    });
  }

  nb::object positions(nb::handle like) {
    const Home home = like.is_none() ? Home{} : home_of(input_of(like, "like"));
    std::optional<Result> result;
    session_.work([&] {
      result = arrays_.make(home, particles_, 3, std::nullopt);
      driver_->simulation().copy_positions(result->held());
    });
    return result->to_python();
  }

  /// The step, the time, the stage's name, and the steps of the whole run.
  nb::tuple clock() {
    std::uint64_t step = 0;
    const Config* stage = nullptr;
    session_.work([&] {
      step = driver_->simulation().step();
      stage = &driver_->stage_config();
    });
    const Config& last = stages_of(config_).back();
    return nb::make_tuple(stage->first_step + step, stage->time_after(step), stage->stage_name,
                          last.first_step + last.run.steps);
  }

  nb::object box() {
    Box now = Box::open();
    session_.work([&] { now = driver_->simulation().box(); });
    if (now.is_open()) return nb::none();
    const auto& [a, b, c] = now.vectors();
    return as_numpy(std::vector{a, b, c}, {3, 3});
  }

  /// What does not change.
  nb::dict particles() {
    std::optional<System> system;
    session_.work([&] { system = driver_->progress().start; });
    const std::size_t count = particles_;
    std::vector<double> charges(count);
    for (std::size_t i = 0; i < count; ++i) charges[i] = system->charge_of(i);
    const std::vector<int>& ends = system->topology.bonds().members;
    nb::list names;
    for (const ParticleType& type : system->types) names.append(type.name);
    nb::dict found;
    found["radii"] = as_numpy(system->all_radii(), {count});
    found["charges"] = as_numpy(std::move(charges), {count});
    found["types"] = as_numpy(system->type_of, {count});
    found["bonds"] = as_numpy(ends, {ends.size() / 2, 2});
    found["type_names"] = names;
    return found;
  }

  nb::dict observables() {
    std::vector<double> values;
    session_.work([&] {
      values =
          driver_->observables().measure(driver_->simulation(), driver_->stage_config().fluid.kT);
    });
    nb::dict found;
    for (std::size_t i = 0; i < values.size(); ++i)
      found[driver_->observables().names()[i].c_str()] = values[i];
    return found;
  }

  std::optional<std::string> summary() {
    std::optional<std::string> json;
    session_.work([&] {
      if (const auto& stages = driver_->progress().summaries; !stages.empty())
        json = summary_of_run(stages);
    });
    return json;
  }

 private:
  void close_if_complete() {
    if (control_.directory && driver_->complete()) driver_->close();
  }

  Config config_;
  Session session_;
  Arrays arrays_{session_};
  RunControl control_;
  std::optional<Driver> driver_;
  int particles_ = 0;
};

}  // namespace

void bind_simulation(nb::module_& module) {
  using MaybePath = const std::optional<Path>&;
  nb::class_<BoundSimulation>(module, "Simulation")
      .def(nb::init<MaybePath, const std::string&, const std::vector<std::string>&, MaybePath,
                    bool>(),
           nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("advance", &BoundSimulation::advance)
      .def("close", &BoundSimulation::close)
      .def("give_forces", &BoundSimulation::give_forces)
      .def("set_positions", &BoundSimulation::set_positions)
      .def("positions", &BoundSimulation::positions, nb::arg().none())
      .def("clock", &BoundSimulation::clock)
      .def("box", &BoundSimulation::box)
      .def("particles", &BoundSimulation::particles)
      .def("observables", &BoundSimulation::observables)
      .def("summary", &BoundSimulation::summary);
}

}  // namespace perrin::python
