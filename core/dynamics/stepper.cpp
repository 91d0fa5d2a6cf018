#include "core/dynamics/stepper.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/dynamics/advice.hpp"
#include "core/dynamics/force_tables.hpp"
#include "core/dynamics/forces.hpp"
#include "core/dynamics/shear.hpp"
#include "core/dynamics/window_watch.hpp"
#include "core/mobility/dense_mobility.hpp"
#include "core/mobility/placement.hpp"

namespace perrin {
namespace {

/// Below this, a step without hydrodynamics is over before a GPU has been told of it.
constexpr std::size_t kFewestParticlesForGpu = 1000;

Suspension suspension_of(const System& system, const SimulationSettings& settings) {
  return Suspension::of_spheres(system.box, system.all_radii(), settings.fluid.viscosity);
}

NormalSource brownian_source(const SimulationSettings& settings) {
  return {settings.seed, RandomStream::kBrownian, settings.first_step};
}

NormalSource at_step(NormalSource source, std::uint64_t step) {
  source.first_column += step;
  return source;
}

/// Each sphere has its Stokes drag alone.
class FreeStepper final : public Stepper {
 public:
  FreeStepper(Device& device, const System& system, const SimulationSettings& settings)
      : device_(device),
        kT_(settings.fluid.kT),
        by_type_(system.own_radii.empty()),
        source_(brownian_source(settings)),
        mobility_dt_(device.upload<double>(mobilities(system, settings))),
        displacement_(device.memory()) {}

  [[nodiscard]] Device& device() const override { return device_; }

  Displacements displace(Moment now, ConstBlock positions, ConstBlock forces,
                         const int* type_of) override {
    const Block displacement = as_block(displacement_, positions.particles);
    device_.displace_freely({forces, by_type_ ? type_of : nullptr, mobility_dt_.data(), kT_,
                             at_step(source_, now.step)},
                            displacement);
    return {displacement, {}};
  }
  [[nodiscard]] std::uint64_t routine_windows(std::uint64_t /*step*/) const override {
    return UINT64_MAX;
  }

 private:
  static std::vector<double> mobilities(const System& system, const SimulationSettings& settings) {
    std::vector<double> table =
        system.own_radii.empty() ? system.smallest_radii() : system.own_radii;
    for (double& entry : table)
      entry = settings.dt * stokes_mobility(entry, settings.fluid.viscosity);
    return table;
  }

  Device& device_;
  double kT_;
  bool by_type_;
  NormalSource source_;
  Buffer<double> mobility_dt_;
  Buffer<Vec3d> displacement_;
};

/// M F dt + sqrt(2 kT dt M) z, with M frozen for a window. The engine works in radii, so that
/// single precision sees the same numbers whatever the user's units.
class CoupledStepper final : public Stepper {
 public:
  CoupledStepper(const Machine& machine, const System& system, const SimulationSettings& settings,
                 const Notify& notify)
      : job_(job_of(system, settings)),
        watch_(settings, std::ranges::min(system.all_radii()), notify),
        source_(brownian_source(settings)),
        engine_(place_engine(machine, job_, system.positions,
                             initial_forces(machine, system, settings), notify)),
        drift_(device().memory()),
        noise_(device().memory()) {
    const double radius = job_.suspension.radius;
    const double mobility_dt = settings.dt * stokes_mobility(radius, settings.fluid.viscosity);
    force_scale_ = mobility_dt / radius;
    noise_scale_ = std::sqrt(2 * settings.fluid.kT * mobility_dt) / radius;
  }

  [[nodiscard]] Device& device() const override { return engine_->device(); }
  [[nodiscard]] Engine* engine() const override { return engine_.get(); }

  void reshape(const Box& box) override { engine_->reshape(box); }
  void ignore_jump() override { watch_.ignore_jump(); }
  const PairList* lend_pairs(ConstBlock positions) override {
    return job_.together ? engine_->lend_pairs(positions) : nullptr;
  }
  [[nodiscard]] std::uint64_t routine_windows(std::uint64_t step) const override {
    return std::min(engine_->routine_windows(), watch_.windows_unwatched(step));
  }

  Displacements displace(Moment now, ConstBlock positions, ConstBlock forces,
                         const int* /*type_of*/) override {
    const auto column = static_cast<int>(now.step % job_.hydrodynamics.window);
    const Block noise = as_block(noise_, job_.particles, job_.noise_columns);
    const ConstBlock fused =
        job_.together && !noise.empty() ? std::exchange(forces, {}) : ConstBlock{};
    if (column == 0) {
      if (now.routine) {
        engine_->set_positions_routinely(positions);
      } else {
        watch_.observe(now.step, device(), positions);
        const ConstBlock own = fused.empty() ? forces : fused;
        if (now.plans_afresh) engine_->plan_afresh(positions, own);
        engine_->set_positions(positions, own);
      }
      const NormalSource source = at_step(source_, now.step);
      if (!noise.empty()) engine_->apply({fused, force_scale_, source, noise_scale_, noise});
    }
    Block drift;
    if (!forces.empty()) {
      drift = as_block(drift_, job_.particles);
      engine_->apply({forces, force_scale_, std::nullopt, 1, drift});
    }
    return {drift, noise.slice(column), job_.suspension.radius};
  }

 private:
  Job job_;
  WindowWatch watch_;
  NormalSource source_;
  std::unique_ptr<Engine> engine_;
  double force_scale_ = 0;
  double noise_scale_ = 0;
  Buffer<Vec3d> drift_;
  Buffer<Vec3d> noise_;
};

/// The same step by the traditional method: a dense matrix and its Cholesky factor, on the host.
class DenseStepper final : public Stepper {
 public:
  DenseStepper(Device& device, Device& host, const System& system,
               const SimulationSettings& settings, const Notify& notify)
      : device_(device),
        host_(host),
        window_(settings.hydrodynamics.window),
        radius_(system.radius_of(0)),
        mobility_dt_(settings.dt * stokes_mobility(radius_, settings.fluid.viscosity)),
        noise_scale_(std::sqrt(2 * settings.fluid.kT * mobility_dt_)),
        source_(brownian_source(settings)),
        watch_(settings, radius_, notify),
        mobility_(host.memory(), suspension_of(system, settings), system.positions,
                  settings.hydrodynamics.tolerance),
        displacement_(device.memory()) {}

  [[nodiscard]] Device& device() const override { return device_; }
  [[nodiscard]] std::optional<double> mobility_error() const override { return mobility_.error(); }
  [[nodiscard]] std::uint64_t routine_windows(std::uint64_t /*step*/) const override { return 0; }
  void reshape(const Box& box) override { sheared_box_ = box; }
  void ignore_jump() override { watch_.ignore_jump(); }

  Displacements displace(Moment now, ConstBlock positions, ConstBlock forces,
                         const int* /*type_of*/) override {
    if (now.step % window_ == 0) {
      watch_.observe(now.step, device_, positions);
      if (sheared_box_) mobility_.reshape(*sheared_box_);
      mobility_.set_positions(device_.download(positions.data, positions.size()));
    }
    std::vector<Vec3d> sum(positions.size());
    if (!forces.empty()) {
      mobility_.add_product(device_.download(forces.data, forces.size()), mobility_dt_, sum);
    }
    if (noise_scale_ > 0) {
      std::vector<Vec3d> normals(sum.size());
      host_.fill_normal(at_step(source_, now.step), {normals.data(), positions.particles, 1});
      mobility_.add_root_product(normals, noise_scale_, sum);
    }
    const Block displacement = as_block(displacement_, positions.particles);
    device_.copy(displacement.data, sum.data(), displacement.bytes());
    device_.synchronize();
    return {displacement, {}};
  }

 private:
  Device& device_;
  Device& host_;
  int window_;
  double radius_;
  double mobility_dt_;
  double noise_scale_;
  NormalSource source_;
  WindowWatch watch_;
  DenseMobility mobility_;
  std::optional<Box> sheared_box_;
  Buffer<Vec3d> displacement_;
};

}  // namespace

Job under_flow(Job job, const SimulationSettings& settings) {
  if (const Shear shear(job.suspension.box, settings); shear.tilts_box()) {
    job.suspension.box = shear.most_tilted();
    job.sheared_box = shear.box_at(0);
  }
  return job;
}

Job job_of(const System& system, const SimulationSettings& settings) {
  const int window = settings.hydrodynamics.window;
  Job job{suspension_of(system, settings), static_cast<int>(system.positions.size()),
          settings.hydrodynamics, settings.compute};
  job.force_columns = settings.forces.empty() && settings.given_forces.empty() ? 0 : 1;
  job.noise_columns = settings.fluid.kT > 0 ? window : 0;
  job.together = window == 1;
  job.windows = static_cast<double>(settings.expected_steps.value_or(kUsualSteps)) / window;
  job.motion = std::sqrt(window) * diffusive_step(settings, std::ranges::min(system.all_radii())) /
               job.suspension.radius;
  // The positions, the drift and the noise.
  job.callers_bytes = (2.0 + job.noise_columns) * sizeof(Vec3d) * job.particles +
                      Forces::bytes_for(system, settings);
  return under_flow(job, settings);
}

std::vector<Vec3d> initial_forces(const Machine& machine, const System& system,
                                  const SimulationSettings& settings) {
  Forces forces(*machine.host, system, settings);
  const ConstBlock found =
      forces.at({system.positions.data(), static_cast<int>(system.positions.size()), 1});
  for (std::size_t i = 0; !found.empty() && i < found.size(); ++i) {
    if (std::isfinite(norm(found.data[i]))) continue;
    if (settings.first_step > 0) return {};  // a later stage is first tried on other positions
    throw SettingError("forces",
                       fmt::format("that on particle {} (counting from 0) is not finite at the "
                                   "start; look for a FENE bond beyond its max_length, a bond of "
                                   "nearly half the box, or two particles at one point",
                                   i));
  }
  return found.empty() ? std::vector<Vec3d>{} : std::vector(found.data, found.data + found.size());
}

std::unique_ptr<Stepper> make_stepper(const Machine& machine, const System& system,
                                      const SimulationSettings& settings, const Notify& notify) {
  const bool coupled = settings.hydrodynamics.model == HydrodynamicModel::kRpy;
  if (coupled && settings.hydrodynamics.sampler != Sampler::kCholesky) {
    return std::make_unique<CoupledStepper>(machine, system, settings, notify);
  }
  if (has_force<BondedForce>(settings.forces) || has_force<PairForce>(settings.forces)) {
    initial_forces(machine, system, settings);  // which refuses a start that they cannot hold
  }
  if (coupled) {
    Device& device = *halves_of(machine, settings.compute.placement.value_or(Placement::kCpu)).wave;
    return std::make_unique<DenseStepper>(device, *machine.host, system, settings, notify);
  }
  const bool worth_a_gpu = machine.accelerator && system.positions.size() >= kFewestParticlesForGpu;
  const Placement placement =
      settings.compute.placement.value_or(worth_a_gpu ? Placement::kGpu : Placement::kCpu);
  return std::make_unique<FreeStepper>(*halves_of(machine, placement).wave, system, settings);
}

}  // namespace perrin
