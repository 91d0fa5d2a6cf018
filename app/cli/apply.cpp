#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "app/assemble.hpp"
#include "app/cli/commands.hpp"
#include "app/cli/console.hpp"
#include "app/cli/tables.hpp"
#include "app/config/choices.hpp"
#include "app/config/config.hpp"
#include "app/formats.hpp"
#include "app/io/apply_input.hpp"
#include "app/io/hdf5.hpp"
#include "app/io/new_file.hpp"
#include "core/dynamics/electrostatics.hpp"
#include "core/kernels/coulomb.hpp"
#include "core/mobility/mobility.hpp"
#include "core/mobility/point_sum.hpp"

namespace perrin {
namespace {

/// A block shares its pair coefficients and weights; wider ones only cost memory.
constexpr std::size_t kMostColumnsAtOnce = 16;

void write_velocities(hdf5::File& file, Mobility& mobility, const ApplyInput& input) {
  hdf5::Dataset velocities =
      file.create_dataset("/velocities", hdf5::number_type<double>(), input.forces_shape);
  const std::size_t particles = input.positions.size();
  const std::size_t columns = input.forces.size() / particles;
  for (std::size_t first = 0; first < columns; first += kMostColumnsAtOnce) {
    const std::size_t count = std::min(kMostColumnsAtOnce, columns - first);
    velocities.write_rows(
        first,
        mobility.apply(std::span(input.forces).subspan(first * particles, count * particles)));
  }
}

void write_noise(hdf5::File& file, Mobility& mobility, std::size_t columns, std::size_t particles,
                 std::uint64_t seed) {
  hdf5::Dataset noise =
      file.create_dataset("/noise", hdf5::number_type<double>(), {columns, particles, 3});
  for (std::size_t first = 0; first < columns; first += kMostColumnsAtOnce) {
    const std::size_t count = std::min(kMostColumnsAtOnce, columns - first);
    noise.write_rows(
        first, mobility.noise(static_cast<int>(count), {seed, RandomStream::kBrownian, first}));
  }
  file.set_number("/", "seed", seed);
}

void write_potentials(hdf5::File& file, PointSum& coulomb, const ApplyInput& input) {
  hdf5::Shape shape = input.charges_shape;
  std::vector<double> energies;
  hdf5::Dataset potentials = file.create_dataset("/potentials", hdf5::number_type<double>(), shape);
  shape.push_back(3);
  hdf5::Dataset fields = file.create_dataset("/fields", hdf5::number_type<double>(), shape);
  const std::size_t particles = input.positions.size();
  for (std::size_t column = 0; column * particles < input.charges.size(); ++column) {
    const auto charges = std::span(input.charges).subspan(column * particles, particles);
    const Potentials found = coulomb.potentials(charges);
    energies.push_back(
        std::inner_product(charges.begin(), charges.end(), found.potentials.begin(), 0.0) / 2);
    potentials.write_rows(column, found.potentials);
    fields.write_rows(column, found.fields);
  }
  file.create_dataset("/energies", hdf5::number_type<double>(), {energies.size()})
      .write_rows(0, energies);
}

void write_attributes(hdf5::File& file, const ApplyConfig& config, const EngineReport& engine) {
  file.set_number("/", "format_version", kApplyFormat);
  file.set_number("/", "viscosity", config.fluid.viscosity);
  file.set_number("/", "tolerance", config.hydrodynamics.tolerance);
  if (engine.mobility_error) file.set_number("/", "mobility_error", *engine.mobility_error);
  if (engine.electrostatic_error)
    file.set_number("/", "electrostatic_error", *engine.electrostatic_error);
  file.set_text("/", "placement", std::string(choice_name(kPlacementChoices, engine.placement)));
  file.set_text("/", "precision", std::string(choice_name(kPrecisionChoices, engine.precision)));
}

void note_first_net_charge(const ApplyInput& input, const ApplyConfig& config, Console& console) {
  const std::size_t particles = input.positions.size();
  for (std::size_t first = 0; first < input.charges.size(); first += particles) {
    const auto column = std::span(input.charges).subspan(first, particles);
    if (const auto note = background_note(input.box, config.electrostatics, column))
      return console.note(*note);
  }
}

void apply(const ApplyOptions& options, const ApplyConfig& config) {
  const ApplyInput input = read_apply_input(options.input, options.noise_columns > 0);
  const std::size_t particles = input.positions.size();
  const std::size_t noise_columns = options.noise_columns;
  const std::size_t force_columns = input.forces.size() / particles;
  if (force_columns + noise_columns == 0 && input.charges.empty()) {
    throw InputError(fmt::format(
        "{} has no /forces or /charges, so there is nothing to do. Add one, or ask for --noise K.",
        options.input));
  }
  require_creatable(options.output);

  Console console;
  if (input.box.is_open()) console.note("there is no /box, so the particles are in open space");
  const Machine machine =
      assemble_machine(config.compute, CacheAccess::kReadWrite, console.notifier());
  const MobilityUse use{static_cast<int>(std::min(force_columns, kMostColumnsAtOnce)),
                        static_cast<int>(std::min(noise_columns, kMostColumnsAtOnce)),
                        std::span(input.forces).first(force_columns > 0 ? particles : 0)};
  std::optional<Mobility> mobility;
  if (!input.radii.empty()) {
    mobility.emplace(
        machine, Suspension::of_spheres(input.box, input.radii, config.fluid.viscosity),
        input.positions, config.hydrodynamics, config.compute, use, console.notifier());
  }
  std::optional<PointSum> coulomb;
  if (!input.charges.empty()) {
    const auto first = std::span(input.charges).first(particles);
    coulomb.emplace(machine, input.box,
                    std::make_shared<Coulomb>(config.electrostatics.screening()), input.positions,
                    config.compute, PointUse{config.electrostatics.tolerance, 1, first},
                    console.notifier());
    note_first_net_charge(input, config, console);
  }
  console.release_notes();

  hdf5::File file = hdf5::File::create(options.output);
  RemoveUnlessKept unfinished(options.output);
  if (!input.forces.empty()) write_velocities(file, *mobility, input);
  if (noise_columns > 0) write_noise(file, *mobility, noise_columns, particles, config.seed);
  EngineReport engine = mobility ? mobility->report() : EngineReport{};
  if (coulomb) {
    write_potentials(file, *coulomb, input);
    if (!engine.mobility_error) engine.placement = coulomb->report().placement;
    engine.add_electrostatics(coulomb->report());
  }
  write_attributes(file, config, engine);
  file.close();
  unfinished.keep();

  print_row("particles", std::to_string(particles));
  print_engine(engine);
  print_row("output", options.output);
}

}  // namespace

void apply_command(const ApplyOptions& options) {
  const ApplyConfig config = load_apply_config(options.overrides);
  try {
    apply(options, config);
  } catch (const SettingError& error) {
    throw config.origins.locate(error);
  } catch (const hdf5::Error& error) {
    throw write_failure(options.output, error.what());
  }
}

}  // namespace perrin
