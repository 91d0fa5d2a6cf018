#include "app/config/sections.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "app/config/number.hpp"

namespace perrin {
namespace {

constexpr int kMostThreads = 4096;
constexpr int kLastGpu = 1023;
constexpr int kLargestMesh = 65536;
constexpr std::uint64_t kDefaultFrames = 100;

int read_int(const Field& field, int least, int most) {
  return static_cast<int>(field.whole(least, most));
}

/// One value for all three axes, or a list of one for each.
std::array<Field, 3> per_axis(const Field& field) {
  if (field.is_list()) return field.triple("one number, or three as [x, y, z]");
  return {field, field, field};
}

Box make_box(const Field& field, const Basis<double>& vectors) {
  try {
    return Box(vectors);
  } catch (const InputError& error) {
    field.fail(error.what());
  }
}

std::filesystem::path read_start_path(const Field& file, const std::filesystem::path& directory) {
  const std::filesystem::path path = directory / file.text("the path of an XYZ file");
  std::error_code error;
  std::filesystem::path resolved = std::filesystem::canonical(path, error);
  if (error) {
    file.fail(fmt::format(
        "cannot open {} ({}); give a path that is absolute, or relative to the configuration file",
        path.string(), error.message()));
  }
  if (!std::filesystem::is_regular_file(resolved)) file.fail_expecting("the path of an XYZ file");
  return resolved;
}

std::int64_t read_frame(const Field& frame) {
  constexpr std::string_view kExpected = "a frame's number: 0 is the first, and -1 the last";
  const double index = frame.real(kExpected);
  if (index != std::floor(index) || std::abs(index) > 0x1p53) frame.fail_expecting(kExpected);
  return static_cast<std::int64_t>(index);
}

TypeConfig read_type(const Field& entry, bool has_start_file) {
  entry.allow_keys({"radius", "count", "charge"});
  TypeConfig type{entry.name(), std::nullopt, std::nullopt};
  if (const Field radius = entry["radius"]; !radius.is_word("file")) {
    type.radius = radius.positive();
  } else if (!has_start_file) {
    radius.fail("there is no start file to take it from; give a number, or particles.file");
  }
  if (entry["charge"].given()) type.charge = entry["charge"].real("a number, such as -1");
  const Field count = entry["count"];
  if (has_start_file) {
    if (count.given())
      count.fail("the start file gives the counts; remove this key or particles.file");
  } else {
    if (!count.given())
      count.fail_expecting("the number of particles, or a start file as particles.file");
    type.count = count.whole(0, kMostParticles);
  }
  return type;
}

std::vector<int> read_type_indices(const Field& field, const std::vector<TypeConfig>& types) {
  if (!field.given()) return {};
  Words names;
  for (const TypeConfig& type : types) names.emplace_back(type.name);
  std::vector<int> indices;
  for (const Field& item : field.items()) {
    const std::string& name = item.text("the name of a particle type");
    const auto index = static_cast<int>(std::ranges::find(names, name) - names.begin());
    if (index == std::ssize(names)) {
      item.fail(fmt::format("no particle type is called {}; {}", in_quotes(name),
                            suggestion(name, names)));
    }
    if (std::ranges::count(indices, index) > 0)
      item.fail(in_quotes(name) + " is listed twice; keep one");
    indices.push_back(index);
  }
  if (indices.empty()) field.fail_expecting("at least one type, or remove the key for all of them");
  return indices;
}

using ForceLaw = decltype(Force::law);

ForceLaw read_repulsion(const Field& entry) {
  entry.allow_keys({"kind", "stiffness", "types"});
  return Repulsion{entry["stiffness"].non_negative()};
}

ForceLaw read_constant_force(const Field& entry) {
  entry.allow_keys({"kind", "force", "types"});
  return ConstantForce{entry["force"].vector()};
}

ForceLaw read_trap(const Field& entry) {
  entry.allow_keys({"kind", "stiffness", "center", "types"});
  const auto [x, y, z] = per_axis(entry["stiffness"]);
  Trap trap{{x.non_negative(), y.non_negative(), z.non_negative()}};
  if (const Field center = entry["center"]; center.given() && !center.is_word("start")) {
    if (!center.is_list())
      center.fail_expecting("a point as [x, y, z], or start for each particle's own");
    trap.center = center.vector();
  }
  return trap;
}

ForceLaw read_hard_spheres(const Field& entry) {
  entry.allow_keys({"kind", "types"});
  return HardSpheres{};
}

ForceLaw read_coulomb(const Field& entry) {
  entry.allow_keys({"kind", "bjerrum_length", "permittivity", "types"});
  const Field length = entry["bjerrum_length"];
  const Field permittivity = entry["permittivity"];
  if (length.given() && permittivity.given()) {
    permittivity.fail("bjerrum_length already gives the strength; keep one of the two");
  }
  if (permittivity.given()) return CoulombForce{.permittivity = permittivity.positive()};
  if (!length.given()) length.fail("missing; give it, or permittivity");
  return CoulombForce{.bjerrum_length = length.positive()};
}

double read_tolerance(const Field& tolerance, double otherwise) {
  if (!tolerance.given()) return otherwise;
  const std::string expected =
      fmt::format("a number from 1e{:.0f} to 1e{:.0f}", std::log10(kTightestTolerance),
                  std::log10(kLoosestTolerance));
  const double value = tolerance.real(expected);
  if (value < kTightestTolerance || value > kLoosestTolerance) tolerance.fail_expecting(expected);
  return value;
}

constexpr std::array<Choice<ForceLaw (*)(const Field&)>, 5> kForceKinds{
    {{"repulsion", read_repulsion},
     {"constant", read_constant_force},
     {"trap", read_trap},
     {"hard_spheres", read_hard_spheres},
     {"coulomb", read_coulomb}}};

std::vector<int> read_gpus(const Field& gpus) {
  const std::vector<Field> items = gpus.items();
  if (items.empty())
    gpus.fail_expecting("a card's number, such as [0]; to use none, set compute.placement to cpu");
  if (items.size() > kMostGpus) gpus.fail(fmt::format("a run can use {} GPUs at most", kMostGpus));
  std::vector<int> cards(items.size());
  std::ranges::transform(items, cards.begin(),
                         [](const Field& item) { return read_int(item, 0, kLastGpu); });
  return cards;
}

std::size_t read_memory(const Field& memory) {
  constexpr std::string_view kExpected = "auto, or a size with its unit, such as 8 GiB or 500 MB";
  if (const auto quantity = parse_quantity(trimmed(memory.text(kExpected)))) {
    for (const auto& [unit, unit_bytes] : kMemoryUnits) {
      const double bytes = std::round(quantity->value * static_cast<double>(unit_bytes));
      if (equal_ignoring_case(quantity->unit, unit) && bytes >= 1 && bytes < 0x1p53)
        return static_cast<std::size_t>(bytes);
    }
  }
  memory.fail_expecting(kExpected);
}

Vec3i read_mesh(const Field& mesh) {
  const auto [x, y, z] = per_axis(mesh);
  return {read_int(x, 1, kLargestMesh), read_int(y, 1, kLargestMesh), read_int(z, 1, kLargestMesh)};
}

int read_order(const Field& order) {
  constexpr std::string_view kExpected = "4, 6, 8 or auto";
  const double value = order.real(kExpected);
  if (value != 4 && value != 6 && value != 8) order.fail_expecting(kExpected);
  return static_cast<int>(value);
}

/// `pins` with the keys of `section` over them. There, `auto` takes a pin away.
PlanPins read_pins(const Field& section, PlanPins pins) {
  const auto update = [&](std::string_view key, auto& pin, auto read) {
    const Field field = section[key];
    if (field.given()) pin.reset();
    if (field.pinned()) pin = read(field);
  };
  const auto read_positive = [](const Field& field) { return field.positive(); };
  update("cutoff", pins.cutoff, read_positive);
  update("shape", pins.shape, read_positive);
  update("mesh", pins.mesh, read_mesh);
  update("order", pins.order, read_order);
  update("interpolation", pins.interpolation,
         [](const Field& field) { return field.choice_or_auto(kInterpolationChoices); });
  return pins;
}

void read_ewald(const Field& ewald, ComputeSettings& settings) {
  const Words pin_keys = {"cutoff", "shape", "mesh", "order", "interpolation"};
  Words keys = pin_keys;
  keys.insert(keys.end(), {"product", "block"});
  ewald.allow_keys(keys);
  ewald["product"].allow_keys(pin_keys);
  ewald["block"].allow_keys(pin_keys);
  const PlanPins both = read_pins(ewald, {});
  settings.product_pins = read_pins(ewald["product"], both);
  settings.block_pins = read_pins(ewald["block"], both);
}

}  // namespace

Fluid read_fluid(const Field& fluid) {
  fluid.allow_keys({"viscosity", "kT"}, {"temperature"});
  Fluid result;
  if (fluid["viscosity"].given()) result.viscosity = fluid["viscosity"].positive();
  if (fluid["kT"].given()) result.kT = fluid["kT"].non_negative();
  return result;
}

BoxConfig read_box(const Field& box) {
  if (box.is_word("open")) return Box::open();
  box.allow_keys({"volume_fraction", "size", "vectors"});
  const std::vector<Field> forms = box.entries();
  if (forms.empty()) return BoxFromStartFile{};
  if (forms.size() > 1) {
    forms[1].fail(
        fmt::format("box.{} already gives the box; keep one of the two", forms[0].name()));
  }
  const Field& form = forms[0];
  if (form.name() == "size") {
    const auto [x, y, z] = per_axis(form);
    return make_box(form, {{x.positive(), 0, 0}, {0, y.positive(), 0}, {0, 0, z.positive()}});
  }
  if (form.name() == "vectors") {
    const auto [a, b, c] =
        form.triple("three lattice vectors, as [[x, y, z], [x, y, z], [x, y, z]]");
    return make_box(form, {a.vector(), b.vector(), c.vector()});
  }
  constexpr std::string_view kExpected = "a fraction above 0 and below 1, such as 0.2";
  const double fraction = form.real(kExpected);
  if (fraction <= 0 || fraction >= 1) form.fail_expecting(kExpected);
  return VolumeFraction{fraction};
}

ParticlesConfig read_particles(const Field& particles, const std::filesystem::path& directory) {
  particles.allow_keys({"file", "frame", "lattice", "types"}, {"length_unit"});
  ParticlesConfig result;
  if (particles["file"].given()) result.file = read_start_path(particles["file"], directory);
  if (const Field frame = particles["frame"]; frame.given()) {
    if (!result.file) frame.fail("there is no start file; remove this key, or give particles.file");
    result.frame = read_frame(frame);
  }
  if (const Field lattice = particles["lattice"]; lattice.given()) {
    if (result.file)
      lattice.fail("particles.file already gives the positions; keep one of the two");
    result.lattice = lattice.choice(kLatticeChoices);
  }

  const Field types = particles["types"];
  std::uint64_t total = 0;
  for (const Field& entry : types.entries()) {
    result.types.push_back(read_type(entry, result.file.has_value()));
    total += result.types.back().count.value_or(0);
  }
  if (result.types.empty()) {
    types.fail(fmt::format("missing; give at least one type, such as colloid: {{radius: 1{}}}",
                           result.file ? "" : ", count: 1000"));
  }
  if (!result.file && (total == 0 || total > kMostParticles)) {
    types.fail(
        fmt::format("the counts add up to {}; give from 1 to {} particles", total, kMostParticles));
  }
  return result;
}

std::vector<Force> read_forces(const Field& forces, const std::vector<TypeConfig>& types) {
  std::vector<Force> result;
  for (const Field& entry : forces.entries()) {
    // A misspelt `kind` is better reported as that than as a missing one.
    if (!entry["kind"].given())
      entry.allow_keys(
          {"kind", "stiffness", "force", "center", "bjerrum_length", "permittivity", "types"});
    const auto read_law = entry["kind"].choice(kForceKinds);
    result.push_back({entry.name(), read_law(entry), read_type_indices(entry["types"], types)});
  }
  return result;
}

HydrodynamicSettings read_hydrodynamics(const Field& hydrodynamics) {
  hydrodynamics.allow_keys({"model", "tolerance", "window", "sampler"});
  HydrodynamicSettings result;
  if (const Field model = hydrodynamics["model"]; model.given())
    result.model = model.choice(kModelChoices);
  result.tolerance = read_tolerance(hydrodynamics["tolerance"], result.tolerance);
  if (const Field window = hydrodynamics["window"]; window.given())
    result.window = read_int(window, 1, kLongestWindow);
  if (const Field sampler = hydrodynamics["sampler"]; sampler.given())
    result.sampler = sampler.choice(kSamplerChoices);
  return result;
}

ElectrostaticSettings read_electrostatics(const Field& electrostatics, double default_tolerance) {
  electrostatics.allow_keys({"tolerance", "screening_length"});
  ElectrostaticSettings result{read_tolerance(electrostatics["tolerance"], default_tolerance)};
  if (const Field length = electrostatics["screening_length"]; length.given()) {
    result.screening_length = length.positive();
  }
  return result;
}

ComputeSettings read_compute(const Field& compute) {
  compute.allow_keys({"placement", "precision", "threads", "gpus", "memory", "ewald"},
                     {"reproducible"});
  ComputeSettings result;
  result.placement = compute["placement"].choice_or_auto(kPlacementChoices);
  result.precision = compute["precision"].choice_or_auto(kPrecisionChoices);
  if (compute["threads"].pinned()) result.threads = read_int(compute["threads"], 1, kMostThreads);
  if (compute["gpus"].given()) result.gpus = read_gpus(compute["gpus"]);
  if (compute["memory"].pinned()) result.memory_bytes = read_memory(compute["memory"]);
  if (compute["ewald"].pinned()) read_ewald(compute["ewald"], result);
  return result;
}

RunConfig read_run(const Field& run) {
  run.allow_keys({"dt", "steps", "seed"});
  return {run["dt"].positive(), run["steps"].whole(1, kMostSteps), read_seed(run["seed"])};
}

OutputConfig read_output(const Field& output, std::uint64_t steps) {
  output.allow_keys({"directory", "trajectory"}, {"checkpoint"});
  output["trajectory"].allow_keys({"every"});
  OutputConfig result;
  if (output["directory"].given())
    result.directory = output["directory"].text("a directory's path");
  const Field every = output["trajectory"]["every"];
  result.trajectory_every =
      every.given() ? every.whole(0, kMostSteps)
                    : std::max<std::uint64_t>(1, (steps + kDefaultFrames / 2) / kDefaultFrames);
  return result;
}

std::uint64_t read_seed(const Field& seed) {
  if (seed.given()) return seed.whole(0, std::numeric_limits<std::uint64_t>::max());
  // Short enough to survive tools that read every number as a double.
  constexpr std::uint64_t kLargestDrawnSeed = 999'999'999'999'999;
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>(0, kLargestDrawnSeed)(entropy);
}

}  // namespace perrin
