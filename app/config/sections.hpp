#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "app/config/config.hpp"
#include "app/config/field.hpp"

namespace perrin {

// One reader for each top-level key. Each checks its keys and fills in their defaults.

/// Short enough to survive tools that read every number as a double.
inline constexpr std::uint64_t kLargestDrawnSeed = 999'999'999'999'999;

/// Call it first, since a newer format may have any keys.
void require_format(const Field& root, int newest);

Fluid read_fluid(const Field& fluid);
Flow read_flow(const Field& flow);
BoxConfig read_box(const Field& box);
/// A relative file is taken from `directory`.
ParticlesConfig read_particles(const Field& particles, const std::filesystem::path& directory,
                               StartFile start_file);
std::vector<Force> read_forces(const Field& forces, const std::vector<TypeConfig>& types,
                               const std::filesystem::path& directory);
HydrodynamicSettings read_hydrodynamics(const Field& hydrodynamics);
/// The tolerance is by default that of the hydrodynamics.
ElectrostaticSettings read_electrostatics(const Field& electrostatics, double default_tolerance);
ComputeSettings read_compute(const Field& compute);
RunConfig read_run(const Field& run);
OutputConfig read_output(const Field& output, std::uint64_t steps);

int read_type_index(const Field& field, const std::vector<TypeConfig>& types);
/// Draws one if it is not given.
std::uint64_t read_seed(const Field& seed);

}  // namespace perrin
