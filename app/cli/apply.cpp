#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "app/assemble.hpp"
#include "app/cli/commands.hpp"
#include "app/cli/console.hpp"
#include "app/cli/tables.hpp"
#include "app/config/choices.hpp"
#include "app/config/config.hpp"
#include "app/io/apply_input.hpp"
#include "app/io/hdf5.hpp"
#include "app/io/new_file.hpp"
#include "core/mobility/mobility.hpp"

namespace perrin {
namespace {

constexpr int kApplyFormat = 1;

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

void write_attributes(hdf5::File& file, const ApplyConfig& config, const EngineReport& engine) {
  file.set_number("/", "format_version", kApplyFormat);
  file.set_number("/", "viscosity", config.fluid.viscosity);
  file.set_number("/", "tolerance", config.hydrodynamics.tolerance);
  if (engine.mobility_error) file.set_number("/", "mobility_error", *engine.mobility_error);
  file.set_text("/", "placement", std::string(choice_name(kPlacementChoices, engine.placement)));
  file.set_text("/", "precision", std::string(choice_name(kPrecisionChoices, engine.precision)));
}

void apply(const ApplyOptions& options, const ApplyConfig& config) {
  const ApplyInput input = read_apply_input(options.input);
  const std::size_t particles = input.positions.size();
  const std::size_t noise_columns = options.noise_columns;
  const std::size_t force_columns = input.forces.size() / particles;
  if (force_columns + noise_columns == 0) {
    throw InputError(fmt::format(
        "{} has no /forces, so there is nothing to do. Add /forces, or ask for --noise K.",
        options.input));
  }
  require_creatable(options.output);

  Console console;
  const Machine machine =
      assemble_machine(config.compute, CacheAccess::kReadWrite, console.notifier());
  const MobilityUse use{static_cast<int>(std::min(force_columns, kMostColumnsAtOnce)),
                        static_cast<int>(std::min(noise_columns, kMostColumnsAtOnce)),
                        std::span(input.forces).first(force_columns > 0 ? particles : 0)};
  Mobility mobility(machine, {input.box, input.radius, config.fluid.viscosity}, input.positions,
                    config.hydrodynamics, config.compute, use, console.notifier());
  console.release_notes();

  hdf5::File file = hdf5::File::create(options.output);
  RemoveUnlessKept unfinished(options.output);
  if (!input.forces.empty()) write_velocities(file, mobility, input);
  if (noise_columns > 0) write_noise(file, mobility, noise_columns, particles, config.seed);
  const EngineReport engine = mobility.report();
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
