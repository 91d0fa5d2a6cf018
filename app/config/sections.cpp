#include "app/config/sections.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <utility>

#include "app/config/number.hpp"
#include "app/formats.hpp"

namespace perrin {
namespace {

constexpr int kMostThreads = 4096;
constexpr int kLastGpu = 1023;
constexpr int kLargestMesh = 65536;
constexpr std::uint64_t kDefaultFrames = 100;

int read_int(const Field& field, int least, int most) {
  return static_cast<int>(field.whole(least, most));
}

Box make_box(const Field& field, const Basis<double>& vectors) {
  try {
    return Box::from_input(vectors);
  } catch (const InputError& error) {
    field.fail(error.what());
  }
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
  const auto [x, y, z] = mesh.per_axis();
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
  update("cutoff", pins.cutoff, [](const Field& field) { return field.positive(kLength); });
  update("shape", pins.shape, [](const Field& field) { return field.positive(); });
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

void require_format(const Field& root, int newest) {
  const Field format = root["format_version"];
  const std::uint64_t found = format.given() ? format.whole(1, kMostSteps) : 1;
  if (std::cmp_greater(found, newest)) format.fail(too_new(found, newest));
}

Fluid read_fluid(const Field& fluid) {
  fluid.allow_keys({"viscosity", "kT", "temperature"});
  Fluid result;
  if (!fluid["temperature"].given()) {
    if (fluid["viscosity"].given()) result.viscosity = fluid["viscosity"].positive(kViscosity);
    if (fluid["kT"].given()) result.kT = fluid["kT"].non_negative(kEnergy);
    return result;
  }
  if (fluid["kT"].given())
    fluid["kT"].fail("fluid.temperature already gives it; keep one of the two");
  result.temperature = fluid.with_kT(0)["temperature"].non_negative(kTemperature);
  result.kT = kBoltzmann * *result.temperature;
  result.viscosity = fluid.with_kT(result.kT)["viscosity"].positive(kViscosity);
  return result;
}

Flow read_flow(const Field& flow) {
  flow.allow_keys({"shear_rate"});
  return {flow["shear_rate"].given() ? flow["shear_rate"].quantity(kRate) : 0};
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
    const auto [x, y, z] = form.per_axis();
    return make_box(
        form,
        {{x.positive(kLength), 0, 0}, {0, y.positive(kLength), 0}, {0, 0, z.positive(kLength)}});
  }
  if (form.name() == "vectors") {
    const auto [a, b, c] =
        form.triple("three lattice vectors, as [[x, y, z], [x, y, z], [x, y, z]]");
    return make_box(form, {a.vector(kLength), b.vector(kLength), c.vector(kLength)});
  }
  constexpr std::string_view kExpected = "a fraction above 0 and below 1, such as 0.2";
  const double fraction = form.real(kExpected);
  if (fraction <= 0 || fraction >= 1) form.fail_expecting(kExpected);
  return VolumeFraction{fraction};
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
    result.screening_length = length.positive(kLength);
  }
  return result;
}

ComputeSettings read_compute(const Field& compute) {
  compute.allow_keys(
      {"placement", "precision", "threads", "gpus", "memory", "reproducible", "ewald"});
  ComputeSettings result;
  result.placement = compute["placement"].choice_or_auto(kPlacementChoices);
  result.precision = compute["precision"].choice_or_auto(kPrecisionChoices);
  if (compute["threads"].pinned()) result.threads = read_int(compute["threads"], 1, kMostThreads);
  if (compute["gpus"].given()) result.gpus = read_gpus(compute["gpus"]);
  if (compute["memory"].pinned()) result.memory_bytes = read_memory(compute["memory"]);
  if (const Field flag = compute["reproducible"]; flag.given())
    result.reproducible = flag.choice(kTruthChoices);
  if (compute["ewald"].pinned()) read_ewald(compute["ewald"], result);
  return result;
}

RunConfig read_run(const Field& run) {
  run.allow_keys({"dt", "steps", "seed", "max_move", "wall_time"});
  RunConfig result{run["dt"].positive(kTime), run["steps"].whole(1, kMostSteps),
                   read_seed(run["seed"])};
  if (run["max_move"].pinned()) result.max_move = run["max_move"].positive(kLength);
  return result;
}

OutputConfig read_output(const Field& output, std::uint64_t steps) {
  output.allow_keys({"directory", "trajectory", "observables", "checkpoint"});
  OutputConfig result;
  if (output["directory"].given())
    result.directory = output["directory"].text("a directory's path");
  const auto read_interval = [](const Field& file, std::uint64_t otherwise) {
    file.allow_keys({"every"});
    return file["every"].given() ? file["every"].whole(0, kMostSteps) : otherwise;
  };
  const auto usual = std::max<std::uint64_t>(1, (steps + kDefaultFrames / 2) / kDefaultFrames);
  result.trajectory_every = read_interval(output["trajectory"], usual);
  result.observables_every = read_interval(
      output["observables"], result.trajectory_every > 0 ? result.trajectory_every : usual);
  const Field checkpoint = output["checkpoint"];
  checkpoint.allow_keys({"every", "wall_time"});
  if (checkpoint["every"].given())
    result.checkpoint_every = checkpoint["every"].whole(0, kMostSteps);
  if (checkpoint["wall_time"].given())
    result.checkpoint_seconds = checkpoint["wall_time"].duration();
  return result;
}

std::uint64_t read_seed(const Field& seed) {
  if (seed.given()) return seed.whole(0, std::numeric_limits<std::uint64_t>::max());
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>(0, kLargestDrawnSeed)(entropy);
}

}  // namespace perrin
