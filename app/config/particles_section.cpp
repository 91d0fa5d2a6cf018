#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "app/config/sections.hpp"
#include "app/io/new_file.hpp"
#include "app/io/trajectory_reader.hpp"

namespace perrin {
namespace {

std::int64_t read_frame(const Field& frame) {
  constexpr std::string_view kExpected = "a frame's number: 0 is the first, and -1 the last";
  const double index = frame.real(kExpected);
  if (index != std::floor(index) || std::abs(index) > 0x1p53) frame.fail_expecting(kExpected);
  return static_cast<std::int64_t>(index);
}

TypeConfig read_type(const Field& entry, const ParticlesConfig& particles, bool has_chains) {
  entry.allow_keys({"radius", "count", "charge", "polydispersity"});
  TypeConfig type{entry.name(), std::nullopt, std::nullopt};
  if (const Field radius = entry["radius"]; !radius.is_word("file")) {
    type.radius = radius.positive(kLength);
  } else if (!particles.file) {
    radius.fail("there is no start file to take it from; give a number, or particles.file");
  }
  if (const Field charge = entry["charge"];
      particles.file && (!charge.given() || charge.is_word("file"))) {
    type.charge.reset();
  } else if (charge.given()) {
    type.charge = charge.real("a number, such as -1");
  }
  if (const Field spread = entry["polydispersity"]; spread.given()) {
    if (particles.file) spread.fail("radii are drawn only without a start file; use radius: file");
    constexpr std::string_view kExpected =
        "the radii's standard deviation over their mean, from 0 to 1";
    type.polydispersity = spread.real(kExpected);
    if (type.polydispersity < 0 || type.polydispersity > 1) spread.fail_expecting(kExpected);
  }
  const Field count = entry["count"];
  if (particles.file) {
    if (count.given())
      count.fail("the start file gives the counts; remove this key or particles.file");
  } else {
    if (!count.given() && !has_chains)
      count.fail_expecting("the number of particles, or a start file as particles.file");
    type.count = count.given() ? count.whole(0, kMostParticles) : 0;
  }
  return type;
}

ChainConfig read_chain(const Field& entry, const std::vector<TypeConfig>& types) {
  entry.allow_keys({"beads", "repeat", "count", "spacing"});
  ChainConfig chain{entry.name()};
  const Field beads = entry["beads"];
  if (!beads.given() || beads.items().empty())
    beads.fail_expecting("a type, or a list of types in the chain's order");
  for (const Field& bead : beads.items()) chain.beads.push_back(read_type_index(bead, types));
  if (entry["repeat"].given()) chain.repeat = entry["repeat"].whole(1, kMostParticles);
  if (chain.length() < 2)
    entry["repeat"].fail_expecting("2 or more, since a chain needs two beads");
  if (entry["count"].given()) chain.count = entry["count"].whole(0, kMostParticles);
  if (entry["spacing"].given()) chain.spacing = entry["spacing"].positive(kLength);
  return chain;
}

}  // namespace

int read_type_index(const Field& field, const std::vector<TypeConfig>& types) {
  Words names;
  for (const TypeConfig& type : types) names.emplace_back(type.name);
  const std::string& name = field.text("the name of a particle type");
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    field.fail(
        fmt::format("no particle type is called {}; {}", in_quotes(name), suggestion(name, names)));
  }
  return static_cast<int>(found - names.begin());
}

ParticlesConfig read_particles(const Field& particles, const std::filesystem::path& directory,
                               StartFile start_file) {
  particles.allow_keys({"file", "frame", "lattice", "types", "chains", "length_unit"});
  ParticlesConfig result;
  if (const Field file = particles["file"]; file.given()) {
    constexpr std::string_view kExpected = "the path of an XYZ or H5MD file";
    const std::filesystem::path path = std::filesystem::absolute(directory / file.text(kExpected));
    const bool excused = start_file == StartFile::kMayBeGone && !is_taken(path);
    result.file = excused ? path : file.file(directory, kExpected);
  }
  if (const Field frame = particles["frame"]; frame.given()) {
    if (!result.file) frame.fail("there is no start file; remove this key, or give particles.file");
    result.frame = read_frame(frame);
  }
  if (const Field unit = particles["length_unit"]; unit.given()) {
    if (!result.file) unit.fail("there is no start file; remove this key, or give particles.file");
    result.length_unit = unit.unit(kLength);
  } else if (result.file && particles.is_physical()) {
    const std::string own =
        is_trajectory(*result.file) ? TrajectoryReader(*result.file).length_unit() : "";
    if (!own.empty()) result.length_unit = convert(1, own, kLength, 0);
    if (!result.length_unit)
      unit.fail(
          "missing, and the start file names no unit of length; give one, such as nm or Angstrom");
  }
  if (const Field lattice = particles["lattice"]; lattice.given()) {
    if (result.file)
      lattice.fail("particles.file already gives the positions; keep one of the two");
    result.lattice = lattice.choice(kLatticeChoices);
  }
  const std::vector<Field> chains = particles["chains"].entries();
  if (!chains.empty() && (result.file || result.lattice)) {
    particles["chains"].fail(
        fmt::format("particles.{} already gives the positions; keep one of the two",
                    result.file ? "file" : "lattice"));
  }

  const Field types = particles["types"];
  for (const Field& entry : types.entries())
    result.types.push_back(read_type(entry, result, !chains.empty()));
  if (result.types.empty() && result.file && is_trajectory(*result.file)) {
    const TrajectoryReader start(*result.file);
    for (const ParticleType& type : start.types()) {
      result.types.push_back({type.name, std::nullopt, std::nullopt, std::nullopt});
    }
  }
  if (result.types.empty()) {
    types.fail(fmt::format("missing; give at least one type, such as colloid: {{radius: 1{}}}",
                           result.file ? "" : ", count: 1000"));
  }
  for (const Field& entry : chains) result.chains.push_back(read_chain(entry, result.types));
  if (const double total = result.count(); !result.file && (total == 0 || total > kMostParticles)) {
    types.fail(fmt::format("the counts add up to {:.0f}; give from 1 to {} particles", total,
                           kMostParticles));
  }
  return result;
}

double ParticlesConfig::count() const {
  double total = 0;
  for (const TypeConfig& type : types) total += static_cast<double>(type.count.value_or(0));
  for (const ChainConfig& chain : chains)
    total += static_cast<double>(chain.count) * static_cast<double>(chain.length());
  return total;
}

}  // namespace perrin
