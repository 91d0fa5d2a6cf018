#include "core/dynamics/electrostatics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/dynamics/advice.hpp"
#include "core/kernels/coulomb.hpp"
#include "core/mobility/placement.hpp"
#include "core/mobility/point_sum.hpp"

namespace perrin {

double coupling_of(const CoulombForce& law, const Fluid& fluid) {
  if (law.bjerrum_length) return *law.bjerrum_length * fluid.kT;
  return 1 / (4 * std::numbers::pi * law.permittivity.value());
}

std::optional<std::string> background_note(const Box& box, const ElectrostaticSettings& settings,
                                           std::span<const double> charges) {
  double total = 0;
  double magnitudes = 0;
  for (const double charge : charges) {
    total += charge;
    magnitudes += std::abs(charge);
  }
  if (box.is_open() || settings.screening_length || std::abs(total) <= 1e-9 * magnitudes) {
    return std::nullopt;
  }
  return fmt::format("the charges add up to {:.6g}, so a uniform background neutralises them",
                     total);
}

Job electrostatic_job(const System& system, const SimulationSettings& settings) {
  ComputeSettings compute = settings.compute;
  compute.product_pins = {};  // they are the mobility's
  Job job =
      job_of_points(system.box, std::make_shared<Coulomb>(settings.electrostatics.screening()),
                    system.positions, settings.electrostatics.tolerance, compute);
  job.windows = static_cast<double>(settings.expected_steps.value_or(kUsualSteps));
  job.motion =
      diffusive_step(settings, std::ranges::min(system.all_radii())) / job.suspension.radius;
  return under_flow(job, settings);
}

std::unique_ptr<Electrostatics> Electrostatics::make(const Machine& machine, Placement placement,
                                                     const System& system,
                                                     const SimulationSettings& settings,
                                                     const Notify& notify) {
  const auto force = std::ranges::find_if(
      settings.forces, [](const Force& f) { return std::holds_alternative<CoulombForce>(f.law); });
  if (force == settings.forces.end()) return nullptr;
  std::vector<double> charges;
  double largest = 0;
  for (std::size_t i = 0; i < system.type_of.size(); ++i) {
    charges.push_back(force->acts_on(system.type_of[i]) ? system.charge_of(i) : 0);
    largest = std::max(largest, std::abs(charges.back()));
  }
  if (largest == 0) {
    notify(fmt::format("warning: no particle that forces.{} acts on has a charge", force->name));
    return nullptr;
  }
  if (const auto note = background_note(system.box, settings.electrostatics, charges))
    notify(*note);

  for (double& charge : charges) charge /= largest;  // which single precision can hold
  Job job = electrostatic_job(system, settings);
  job.compute.placement = placement;
  const std::vector<Vec3d> packed = pack_scalars(charges, job.particles);
  return std::make_unique<Electrostatics>(
      place_engine(machine, job, system.positions, packed, notify), job, packed,
      coupling_of(std::get<CoulombForce>(force->law), settings.fluid) * largest * largest);
}

Electrostatics::Electrostatics(std::unique_ptr<Engine> engine, const Job& job,
                               std::span<const Vec3d> charges, double energy_unit)
    : engine_(std::move(engine)),
      periodic_(!job.suspension.box.is_open()),
      layout_{job.particles},
      charges_(engine_->device().upload(charges)),
      storage_(engine_->device().memory()),
      result_(as_block(storage_, layout_.result_length())) {
  const double energy = energy_unit * job.suspension.interaction.kernel->scale();
  law_ = {&charges_.data()->x, ScalarColumns::fields(result_), layout_.potentials(result_),
          energy / job.suspension.radius, energy};
}

void Electrostatics::update(ConstBlock positions, bool routine, Symmetric* virial) {
  routine ? engine_->set_positions_routinely(positions)
          : engine_->set_positions(positions, charges());
  engine_->apply({charges(), 1, std::nullopt, 1, result_, virial});
}

Symmetric Electrostatics::update_with_virial(ConstBlock positions) {
  Device& device = engine_->device();
  const Buffer<Symmetric> halves = device.upload<Symmetric>(std::vector<Symmetric>(2));
  update(positions, false, periodic_ ? halves.data() : nullptr);
  const std::vector<Symmetric> found = device.download(halves.data(), 2);
  return law_.energy_unit * (found[0] + found[1]);
}

}  // namespace perrin
