#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <stdexcept>

#include "app/config/sections.hpp"
#include "app/config/yaml.hpp"
#include "app/io/apply_input.hpp"
#include "core/kernels/coulomb.hpp"
#include "core/mobility/mobility.hpp"
#include "core/mobility/point_sum.hpp"
#include "python/bindings/arrays.hpp"
#include "python/bindings/module.hpp"

namespace perrin::python {
namespace {

/// What Mobility and Coulomb share. A Sum is planned when it is first given positions.
template <class Sum>
class BoundSum {
 public:
  BoundSum(const std::string& box, const std::string& settings, int columns, double configurations)
      : box_(std::get<Box>(read_box(Field(parse_yaml(box, {}))["box"]))),
        config_(read_apply_config(parse_yaml(settings, {}))),
        columns_(columns),
        configurations_(configurations),
        session_(config_.origins) {
    session_.work([&] { session_.open(config_.compute); });
  }
  virtual ~BoundSum() = default;

  int set_positions(nb::handle object) {
    const Input input = input_of(object, "positions");
    session_.work([&] {
      const HeldArray positions = arrays_.hold(input, {"positions", particles_, 3});
      if (sum_) {
        sum_->set_positions(positions);
      } else {
        const std::vector<Vec3d> on_host = take_in(positions);
        follow_to(home_of(input).card);
        plan(on_host);
      }
      particles_ = positions.array.rows;
      home_ = home_of(input);
    });
    return *particles_;
  }

  nb::tuple report() {
    EngineReport found;
    session_.work([&] { found = sum().report(); });
    return nb::make_tuple(std::string(choice_name(kPlacementChoices, found.placement)),
                          found.mobility_error);
  }

 protected:
  virtual void plan(std::span<const Vec3d> positions) = 0;

  Sum& sum() {
    if (!sum_) throw std::runtime_error("there are no positions yet; call set_positions first");
    return *sum_;
  }

  /// Calls do_batch(first, count), and looks for Ctrl-C in between.
  template <class DoBatch>
  void in_batches(int columns, DoBatch do_batch) {
    for (int first = 0; first < columns && !(first > 0 && session_.interrupted());
         first += columns_)
      do_batch(first, std::min(columns_, columns - first));
  }

  Box box_;
  ApplyConfig config_;
  int columns_;
  double configurations_;
  Session session_;
  Arrays arrays_{session_};
  std::optional<int> particles_;
  Home home_;  ///< of the positions
  std::optional<Sum> sum_;

 private:
  /// What the user left open goes to the card that has the positions.
  void follow_to(int card) {
    if (card == kHost) return;
    ComputeSettings& compute = config_.compute;
    if (!compute.placement) compute.placement = Placement::kGpu;
    if (!config_.origins.gives("compute.gpus")) compute.gpus = {card};
    session_.open(compute);
  }
};

class BoundMobility final : public BoundSum<Mobility> {
 public:
  /// `radii` has one for each sphere, or with `equal` one for all.
  BoundMobility(const std::string& box, const std::string& settings, int columns,
                double configurations, nb::handle radii, bool equal)
      : BoundSum(box, settings, columns, configurations) {
    const HeldArray held = arrays_.hold(input_of(radii, "radii"), {"radii", std::nullopt, 1});
    const std::vector<Vec3d> packed = take_in(held);
    radii_.assign(&packed[0].x, &packed[0].x + held.array.rows);
    require_positive_radii(radii_, "radii");
    if (!equal) particles_ = held.array.rows;
  }

  nb::object apply(nb::handle object) {
    const Input input = input_of(object, "forces");
    std::optional<Result> velocities;
    session_.work([&] {
      Mobility& mobility = sum();
      const HeldArray forces = arrays_.hold(input, {"forces", particles_, 3, true});
      velocities = arrays_.make_like(input, forces, 3);
      in_batches(forces.array.columns, [&](int first, int count) {
        mobility.apply(forces.slice(first, count), velocities->held().slice(first, count));
      });
    });
    return velocities->to_python();
  }

  nb::object noise(std::optional<int> columns, std::uint64_t seed) {
    std::optional<Result> noise;
    session_.work([&] {
      Mobility& mobility = sum();
      noise = arrays_.make(home_, *particles_, 3, columns);
      in_batches(columns.value_or(1), [&](int first, int count) {
        mobility.noise(NormalSource{seed, RandomStream::kBrownian}.skipping(first),
                       noise->held().slice(first, count));
      });
    });
    return noise->to_python();
  }

 private:
  void plan(std::span<const Vec3d> positions) override {
    radii_.resize(positions.size(), radii_[0]);
    sum_.emplace(session_.machine(), Suspension::of_spheres(box_, radii_, config_.fluid.viscosity),
                 positions, config_.hydrodynamics, config_.compute,
                 MobilityUse{columns_, columns_, {}, configurations_}, session_.notify());
  }

  std::vector<double> radii_;
};

class BoundCoulomb final : public BoundSum<PointSum> {
 public:
  using BoundSum::BoundSum;

  nb::tuple apply(nb::handle object) {
    const Input input = input_of(object, "charges");
    std::optional<Result> potentials;
    std::optional<Result> fields;
    session_.work([&] {
      PointSum& coulomb = sum();
      const HeldArray charges = arrays_.hold(input, {"charges", particles_, 1, true});
      potentials = arrays_.make_like(input, charges, 1);
      fields = arrays_.make_like(input, charges, 3);
      in_batches(charges.array.columns, [&](int first, int count) {
        coulomb.potentials(charges.slice(first, count), potentials->held().slice(first, count),
                           fields->held().slice(first, count));
      });
    });
    return nb::make_tuple(potentials->to_python(), fields->to_python());
  }

 private:
  void plan(std::span<const Vec3d> positions) override {
    const ElectrostaticSettings& settings = config_.electrostatics;
    sum_.emplace(session_.machine(), box_, std::make_shared<Coulomb>(settings.screening()),
                 positions, config_.compute,
                 PointUse{settings.tolerance, columns_, {}, configurations_}, session_.notify());
  }
};

}  // namespace

void bind_sums(nb::module_& module) {
  using Text = const std::string&;
  nb::class_<BoundMobility>(module, "Mobility")
      .def(nb::init<Text, Text, int, double, nb::handle, bool>())
      .def("set_positions", &BoundMobility::set_positions)
      .def("report", &BoundMobility::report)
      .def("apply", &BoundMobility::apply)
      .def("noise", &BoundMobility::noise, nb::arg().none(), nb::arg());
  nb::class_<BoundCoulomb>(module, "Coulomb")
      .def(nb::init<Text, Text, int, double>())
      .def("set_positions", &BoundCoulomb::set_positions)
      .def("report", &BoundCoulomb::report)
      .def("apply", &BoundCoulomb::apply);
}

}  // namespace perrin::python
