#include "app/start/initial_system.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <numbers>
#include <random>
#include <system_error>

#include "app/config/words.hpp"
#include "app/io/trajectory_reader.hpp"
#include "app/start/chains.hpp"
#include "app/start/lattice.hpp"
#include "app/start/packing.hpp"
#include "app/start/trajectory_frame.hpp"
#include "app/start/xyz.hpp"
#include "core/math/random.hpp"

namespace perrin {
namespace {

std::vector<ParticleType> particle_types(const ParticlesConfig& particles) {
  std::vector<ParticleType> types;
  types.reserve(particles.types.size());
  for (const TypeConfig& type : particles.types)
    types.push_back({type.name, type.radius.value_or(1), type.charge.value_or(0)});
  return types;
}

double solid_volume(const std::vector<double>& radii) {
  // A wide sum keeps the rounding of the volume fraction to a few bits.
  long double cubes = 0;
  for (const double radius : radii) cubes += radius * radius * radius;
  return 4 * std::numbers::pi / 3 * static_cast<double>(cubes);
}

/// A box of the same shape, which `solid` fills to `fraction`.
Box filled_box(const Box& shape, double solid, VolumeFraction fraction) {
  try {
    return shape.scaled(std::cbrt(solid / fraction.value / shape.volume()));
  } catch (const InputError&) {
    throw SettingError("box.volume_fraction",
                       "with these radii the box's volume is out of range; choose a unit of length "
                       "nearer the radii");
  }
}

/// Refuses a count that would only end in swapping or in the process being killed.
void require_memory_for(const ParticlesConfig& particles) {
  constexpr double kLeastBytesPerParticle = 128;
  constexpr double kGiB = 0x1p30;
  const double count = particles.count();
  const double memory =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (count * kLeastBytesPerParticle <= memory) return;
  const TypeConfig& largest = *std::ranges::max_element(particles.types, {}, &TypeConfig::count);
  throw SettingError(
      particles.chains.empty() ? "particles.types." + largest.name + ".count" : "particles.chains",
      fmt::format("{:.0f} particles need at least {:.1f} GiB of memory, and this "
                  "machine has {:.1f} GiB; use fewer",
                  count, count * kLeastBytesPerParticle / kGiB, memory / kGiB));
}

std::vector<Vec3d> lattice_positions(const Config& config, const Box& box,
                                     const std::vector<int>& type_of, double solid,
                                     const Notify& notify) {
  const Lattice lattice = *config.particles.lattice;
  std::vector<Vec3d> sites = lattice_sites(lattice, box, type_of.size(), notify);
  // Particles are numbered type by type, and in order the types would lie in slabs.
  if (type_of.front() != type_of.back()) {
    std::ranges::shuffle(sites, std::mt19937_64(config.run.seed));
  }
  const double fraction = solid / box.volume();
  if (fraction > (1 + 1e-9) * touching_fraction(lattice)) {
    notify(
        fmt::format("the spheres overlap: the volume fraction is {:.4g}, and on this lattice they "
                    "touch at {:.4g}",
                    fraction, touching_fraction(lattice)));
  }
  return sites;
}

Box room_for_cloud(double solid, double longest_piece, const Notify& notify) {
  constexpr VolumeFraction kCloud{0.1};
  const double edge =
      std::max(filled_box(Box::cube(1), solid, kCloud).lengths().x, 2.5 * longest_piece);
  notify(fmt::format(
      "there is no start file, so the particles begin as a cloud in a cube of edge {:.4g}", edge));
  return Box::cube(edge);
}

/// Log-normal, with each type's mean.
std::vector<double> draw_radii(const Config& config, const std::vector<int>& type_of) {
  const NormalSource source{config.run.seed, RandomStream::kRadii};
  std::vector<double> radii(type_of.size());
  for (std::size_t i = 0; i < radii.size(); ++i) {
    const TypeConfig& type = config.particles.types[type_of[i]];
    radii[i] = *type.radius;
    if (type.polydispersity == 0) continue;
    const double variance = std::log1p(type.polydispersity * type.polydispersity);
    radii[i] *= std::exp(std::sqrt(variance) * source.draw<double>(i).a - variance / 2);
  }
  return radii;
}

System generated_system(const Config& config, const Notify& notify) {
  const ParticlesConfig& particles = config.particles;
  require_memory_for(particles);
  System system{Box::open(), particle_types(particles), {}, {}};
  for (int type = 0; const TypeConfig& each : particles.types) {
    system.type_of.insert(system.type_of.end(), *each.count, type++);
  }
  add_chains(particles.chains, system);
  std::vector<double> radii = draw_radii(config, system.type_of);
  const double solid = solid_volume(radii);
  const auto* fraction = std::get_if<VolumeFraction>(&config.box);
  system.box =
      fraction != nullptr ? filled_box(Box::cube(1), solid, *fraction) : std::get<Box>(config.box);
  double longest = 2 * std::ranges::max(radii);
  for (const ChainConfig& chain : particles.chains)
    longest = std::max(longest, chain.spacing.value_or(0));
  const Box room = system.box.is_open() ? room_for_cloud(solid, longest, notify) : system.box;
  if (particles.lattice) {
    system.positions = lattice_positions(config, room, system.type_of, solid, notify);
  } else {
    try {
      system.positions = particles.chains.empty()
                             ? pack_at_random(room, radii, config.run.seed)
                             : grow_chains(room, radii, particles.chains, config.run.seed);
    } catch (const InputError& error) {
      throw SettingError("box", error.what());
    }
  }
  system.set_radii(std::move(radii));
  return system;
}

StartFrame read_start_file(const ParticlesConfig& particles) {
  if (is_trajectory(*particles.file))
    return read_trajectory_frame(*particles.file, particles.frame);
  std::ifstream stream(*particles.file, std::ios::binary);
  if (!stream) {
    const std::string reason = std::generic_category().message(errno);
    throw SettingError("particles.file",
                       fmt::format("cannot open {} ({}); give a file that you may read",
                                   particles.file->string(), reason));
  }
  return read_xyz(stream, particles.file->string(), particles.frame);
}

[[noreturn]] void fail_without_type(const Species& species, const Words& type_names) {
  if (species.name.empty()) {
    fail_at(species.origin, "",
            "this particle has no species, and the configuration has several types; add a species "
            "column, or keep one type");
  }
  const auto closest = closest_word(species.name, type_names);
  fail_at(
      species.origin, "",
      fmt::format(
          "the species {} is not in particles.types, which has {}; {}add it there with its radius",
          in_quotes(species.name), listed(type_names, "and"),
          closest ? fmt::format("rename {} to match, or ", in_quotes(*closest)) : ""));
}

/// For each species, the index of its type.
std::vector<int> match_species(const std::vector<Species>& all_species,
                               const std::vector<TypeConfig>& types, const Notify& notify) {
  if (all_species.size() == 1 && types.size() == 1) {
    const Species& species = all_species[0];
    if (!species.name.empty() && species.name != types[0].name) {
      notify(fmt::format("{}: its only species, {}, is taken as the type {}", species.origin.source,
                         in_quotes(species.name), in_quotes(types[0].name)));
    }
    return {0};
  }
  Words names;
  for (const TypeConfig& type : types) names.emplace_back(type.name);
  std::vector<int> matches;
  for (const Species& species : all_species) {
    const auto match = std::ranges::find(names, species.name);
    if (match == names.end()) fail_without_type(species, names);
    matches.push_back(static_cast<int>(match - names.begin()));
  }
  Words absent;
  for (int type = 0; type < std::ssize(names); ++type) {
    if (std::ranges::count(matches, type) == 0) absent.push_back(names[type]);
  }
  if (!absent.empty()) {
    notify(fmt::format("{}: it has no particles of type {}", all_species[0].origin.source,
                       listed(absent, "or")));
  }
  return matches;
}

/// Another radius for a whole species may be a viewer's, or changed on purpose. A spread of radii
/// is another system than the one that would be run.
void compare_radii(const Species& species, const TypeConfig& type, const Notify& notify) {
  if (!type.radius && !(species.radii && species.radii->smallest > 0)) {
    fail_at(species.origin, "radius",
            fmt::format("the type {} has radius: file, but {}", in_quotes(type.name),
                        species.radii
                            ? "a radius here is not positive; correct it"
                            : "this file gives none; add a column radius:R:1 to its Properties"));
  }
  if (!species.radii || !type.radius) return;
  const auto differ = [](double a, double b) { return std::abs(a - b) > 1e-5 * std::abs(b); };
  const auto [smallest, largest] = *species.radii;
  if (differ(smallest, largest)) {
    fail_at(species.origin, "radius",
            fmt::format("the particles of type {} have radii from {} to {}, but the type has one "
                        "radius; give it radius: file to use them, or rename the column in "
                        "Properties to have it ignored",
                        in_quotes(type.name), smallest, largest));
  }
  if (differ(largest, *type.radius)) {
    notify(fmt::format("{}: the radius of {} is {} as in the configuration, not {} as in this file",
                       species.origin.source, in_quotes(type.name), *type.radius, largest));
  }
}

Box box_of_file(const StartFrame& frame) {
  if (frame.boundaries == Boundaries::kOpen) return Box::open();
  if (!frame.lattice) {
    throw SettingError("box", fmt::format("missing, and line {} of {} has no Lattice=\"...\"; give "
                                          "the box, such as {{size: 40}} or open",
                                          frame.box_origin.line, frame.box_origin.source));
  }
  if (frame.boundaries == Boundaries::kMixed) {
    fail_at(frame.box_origin, "pbc",
            "a box with an open side is not supported in this version; write pbc=\"T T T\" or \"F "
            "F F\", or "
            "give the box in the configuration");
  }
  try {
    return Box::from_input(*frame.lattice);
  } catch (const InputError& error) {
    fail_at(frame.box_origin, "Lattice", error.what());
  }
}

/// The run's box. The positions are scaled with it if a volume fraction resizes the file's own.
Box settle_box(const BoxConfig& wanted, double solid, StartFrame& frame, const Notify& notify) {
  const std::string& file = frame.box_origin.source;
  if (std::holds_alternative<BoxFromStartFile>(wanted)) return box_of_file(frame);
  if (const auto* box = std::get_if<Box>(&wanted)) {
    if (frame.lattice) {
      notify(fmt::format(
          "{}: the configuration's box is used instead of this file's; the positions are unchanged",
          file));
    }
    return *box;
  }
  const auto fraction = std::get<VolumeFraction>(wanted);
  if (!frame.lattice || frame.boundaries == Boundaries::kOpen) {
    const Box cube = filled_box(Box::cube(1), solid, fraction);
    notify(
        fmt::format("{}: it has no box, so box.volume_fraction makes a cube of edge {:.8g}; the "
                    "positions are unchanged",
                    file, cube.lengths().x));
    return cube;
  }
  const Box original = box_of_file(frame);
  const Box box = filled_box(original, solid, fraction);
  const double factor = box.lengths().x / original.lengths().x;
  for (Vec3d& position : frame.positions) position = factor * position;
  notify(
      fmt::format("{}: its box and positions are scaled by {:.6g}, from volume fraction {:.4g} to "
                  "the configuration's {}",
                  file, factor, solid / original.volume(), fraction.value));
  return box;
}

System system_from_file(const Config& config, const Notify& notify) {
  const std::vector<TypeConfig>& types = config.particles.types;
  StartFrame frame = read_start_file(config.particles);
  if (const auto unit = config.particles.length_unit) frame.scale_lengths(*unit);
  const std::vector<int> matches = match_species(frame.species, types, notify);
  for (std::size_t i = 0; i < matches.size(); ++i)
    compare_radii(frame.species[i], types[matches[i]], notify);
  std::vector<int> type_of = std::move(frame.species_of);
  for (int& index : type_of) index = matches[index];

  std::vector<double> radii(type_of.size());
  for (std::size_t i = 0; i < radii.size(); ++i) {
    const std::optional<double>& of_type = types[type_of[i]].radius;
    radii[i] = of_type ? *of_type : frame.radii[i];
  }

  const double solid = solid_volume(radii);
  const Box box = settle_box(config.box, solid, frame, notify);
  try {
    box.require_within_reach(frame.positions);
  } catch (const InputError& error) {
    fail_at({frame.box_origin.source}, "", error.what());
  }
  constexpr double kDensestPacking = 0.7405;
  if (const double fraction = solid / box.volume(); fraction > kDensestPacking) {
    notify(
        fmt::format("{}: the volume fraction is {:.3g}, more than equal spheres reach without "
                    "overlap; check that the radii and the box are in one unit",
                    frame.box_origin.source, fraction));
  }
  System system{box, particle_types(config.particles), std::move(type_of),
                std::move(frame.positions)};
  system.set_radii(std::move(radii));
  system.topology = std::move(frame.topology);
  for (std::size_t i = 0; i < frame.charges.size(); ++i) {
    system.own_charges.push_back(types[system.type_of[i]].charge.value_or(frame.charges[i]));
  }
  return system;
}

}  // namespace

System make_initial_system(const Config& config, const Notify& notify) {
  // Notes wait until the input is known to be good, so that bad input gets one message.
  std::vector<std::string> notes;
  const Notify keep = [&](const std::string& note) { notes.push_back(note); };
  try {
    System system =
        config.particles.file ? system_from_file(config, keep) : generated_system(config, keep);
    for (const std::string& note : notes) notify(note);
    return system;
  } catch (const SettingError& error) {
    throw config.origins.locate(error);
  }
}

}  // namespace perrin
