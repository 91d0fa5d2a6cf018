#include <fmt/core.h>

#include <array>
#include <utility>

#include "validation/case.hpp"
#include "validation/known_answers.hpp"

// Spheres that exert no force on each other. Each diffuses as if it were alone, and an Euler step
// of any length has the exact covariance, so the only bias is the mobility's tolerance.
namespace perrin::validation {
namespace {

Measurement short_time(const Readings& readings) {
  return Measurement::of(readings.summaries.front().short_time);
}

namespace free_diffusion {

constexpr double kRadius = 2.5;
constexpr double kOtherRadius = 4;
constexpr double kViscosity = 3;
constexpr double kKT = 0.7;
constexpr double kEdge = 40;  // in radii

double stokes_einstein(double radius) { return kKT / (6 * std::numbers::pi * kViscosity * radius); }

std::vector<Experiment> design(const Effort& effort) {
  const auto yaml = [&](std::string_view model, const std::string& types, double edge) {
    return fmt::format(R"(
fluid: {{viscosity: {}, kT: {}}}
box: {{size: {}}}
particles: {{types: {{{}}}}}
stages: [{{name: measure, hydrodynamics: {{model: {}}}}}]
run: {{dt: 50, steps: {}}})",
                       kViscosity, kKT, edge, types, model, effort.count(8000, 16000));
  };
  const auto type = [](std::string_view name, double radius, int count) {
    return fmt::format("{}: {{radius: {}, count: {}}}, ", name, radius, count);
  };
  return {{"none", yaml("none", type("a", kRadius, 1000) + type("b", kOtherRadius, 1000), 200)},
          {"rpy", yaml("rpy", type("a", kRadius, effort.pick(512, 4096)), kEdge * kRadius)}};
}

Findings judge(const Effort& /*effort*/, const Results& results) {
  Findings findings;
  const auto check = [&](std::string_view what, const Transport& transport, double radius,
                         double expected, double allowance, std::string_view source) {
    const double scale = 1 / stokes_einstein(radius);
    const auto long_time =
        transport.long_time ? Measurement::of(*transport.long_time) : Measurement{};
    findings.check(fmt::format("short-time D/D0, a = {}, {}", radius, what),
                   scale * Measurement::of(transport.short_time), expected, allowance, source);
    if (radius != kRadius) return;
    findings.check(fmt::format("long-time D/D0, a = {}, {}", radius, what), scale * long_time,
                   expected, allowance, source);
  };
  const std::vector<TypeTransport>& types = results.at("none").summaries.front().by_type;
  check("no hydrodynamics", types.at(0), kRadius, 1, 0, "Stokes-Einstein");
  check("no hydrodynamics", types.at(1), kOtherRadius, 1, 0, "Stokes-Einstein");
  const Readings& rpy = results.at("rpy");
  check("RPY", rpy.summaries.front(), kRadius, hasimoto(kEdge), rpy.tolerance, "Hasimoto");
  return findings;
}

}  // namespace free_diffusion

constexpr double kGasStep = 0.01;

std::string ideal_gas(const std::string& box_size, int count, int steps) {
  return fmt::format(R"(
box: {{size: {}}}
particles: {{types: {{sphere: {{radius: 1, count: {}}}}}}}
run: {{dt: {}, steps: {}}})",
                     box_size, count, kGasStep, steps);
}

namespace box_size {

struct Size {
  double edge;
  int count;
  int steps;

  [[nodiscard]] std::string name() const { return fmt::format("L = {} a", edge); }
};

constexpr std::array<Size, 5> kSizes{
    {{5, 8, 20000}, {7, 24, 15000}, {10, 64, 10000}, {20, 256, 5000}, {40, 512, 4000}}};

std::vector<Experiment> design(const Effort& effort) {
  std::vector<Experiment> experiments;
  for (const Size& size : kSizes) {
    experiments.push_back({size.name(), ideal_gas(fmt::format("{}", size.edge), size.count,
                                                  effort.count(size.steps, 1.5 * size.steps))});
  }
  return experiments;
}

Findings judge(const Effort& /*effort*/, const Results& results) {
  Findings findings;
  Series measured{"Perrin"};
  std::vector<Measurement> linear_part;
  const double tolerance = results.begin()->second.tolerance;
  for (const Size& size : kSizes) {
    const Measurement diffusion = short_time(results.at(size.name()));
    findings.check("D/D0 at " + size.name(), diffusion, hasimoto(size.edge), tolerance, "Hasimoto");
    measured.add(1 / size.edge, diffusion);
    linear_part.push_back(diffusion - Measurement::exact(kSphereVolume / std::pow(size.edge, 3)));
  }
  // The fit's weights sum to 1.6 in size for the intercept, and to 14 for the slope.
  const Line line = fit_line(measured.x, linear_part);
  findings.check("D/D0 extrapolated to an infinite box", line.intercept, 1, 1.6 * tolerance,
                 "Stokes-Einstein");
  findings.check("coefficient of a/L", line.slope, -kHasimotoConstant, 14 * tolerance, "Hasimoto");

  const auto theory = [](double inverse_edge) { return hasimoto(1 / inverse_edge); };
  measured.add(0, line.intercept);
  findings.figures.push_back({"box_size",
                              "Diffusion in a cube, and extrapolated to a/L = 0",
                              "a / L",
                              "D / D₀",
                              {Series::curve("Hasimoto", 0, 0, 0.21, theory), measured}});
  return findings;
}

}  // namespace box_size

namespace oblong_box {

constexpr std::array kWidths{6.0, 12.0};

std::string name_of(double width) { return fmt::format("Lx = {} a", width); }

Probe watch_axes(const System& start) {
  return [before = start.positions, started = false](const Frame& frame, Samples& samples) mutable {
    if (!std::exchange(started, true)) return;
    Vec3d squares{};
    for (std::size_t i = 0; i < before.size(); ++i) {
      const Vec3d step = frame.positions[i] - std::exchange(before[i], frame.positions[i]);
      squares += {step.x * step.x, step.y * step.y, step.z * step.z};
    }
    const double scale = 1 / (2 * kGasStep * static_cast<double>(before.size()));
    samples["xy"].push_back(scale * (squares.x + squares.y) / 2);
    samples["z"].push_back(scale * squares.z);
  };
}

std::vector<Experiment> design(const Effort& effort) {
  std::vector<Experiment> experiments;
  for (const double width : kWidths) {
    const std::string size = fmt::format("[{0}, {0}, {1}]", width, kMagicAspect * width);
    experiments.push_back(
        {.name = name_of(width),
         .yaml = ideal_gas(size, static_cast<int>(width * width), effort.count(16000, 24000)),
         .observe_every = 1,
         .make_probe = watch_axes});
  }
  return experiments;
}

Findings judge(const Effort& /*effort*/, const Results& results) {
  Findings findings;
  for (const double width : kWidths) {
    const Readings& readings = results.at(name_of(width));
    const std::array<double, 3> expected = mobility_in_magic_box(width);
    findings.check("D/D0 along x and y, " + name_of(width), readings.mean("xy"), expected[0],
                   readings.tolerance, "Ewald sum");
    findings.check("D/D0 along z, " + name_of(width), readings.mean("z"), expected[2],
                   readings.tolerance, "Ewald sum");
  }
  return findings;
}

}  // namespace oblong_box

namespace mixture {

struct Species {
  double radius;
  int count;
};

/// The last is rare and large enough to enter the mesh as a surface.
constexpr std::array<Species, 3> kSpecies{{{0.5, 200}, {1, 100}, {5, 8}}};
constexpr double kEdge = 30;

std::vector<Experiment> design(const Effort& effort) {
  std::string types;
  for (const auto& [radius, count] : kSpecies) {
    types += fmt::format("of_{0}: {{radius: {1}, count: {0}}}, ", count, radius);
  }
  return {{"mixture", fmt::format(R"(
box: {{size: {}}}
particles: {{types: {{{}}}}}
stages: [{{name: measure, hydrodynamics: {{sampler: split}}}}]
run: {{dt: {}, steps: {}}})",
                                  kEdge, types, kGasStep, effort.count(4000, 16000))}};
}

Findings judge(const Effort& /*effort*/, const Results& results) {
  Findings findings;
  const Readings& readings = results.at("mixture");
  for (std::size_t type = 0; type < kSpecies.size(); ++type) {
    const double radius = kSpecies[type].radius;
    findings.check(fmt::format("short-time D/D0, a = {}", radius),
                   radius * Measurement::of(readings.summaries.front().by_type.at(type).short_time),
                   hasimoto(kEdge / radius), readings.tolerance, "Hasimoto");
  }
  return findings;
}

}  // namespace mixture
}  // namespace

const Case kFreeDiffusion{
    "free_diffusion", "Free diffusion in awkward units",
    "Spheres without forces, at viscosity 3 and kT = 0.7, where a misplaced factor cannot hide. "
    "The values and errors are those that a run reports. With RPY the box is 40 radii wide.",
    free_diffusion::design, free_diffusion::judge};

const Case kBoxSize{
    "box_size", "Diffusion against box size",
    "A sphere's periodic images slow it by 2.837 a/L. A straight line through five cubes, less the "
    "term in (a/L)^3, must end at Stokes-Einstein.",
    box_size::design, box_size::judge};

const Case kOblongBox{
    "oblong_box", "The oblong box without a 1/L term",
    "In a box with Lz = 2.793 Lx = 2.793 Ly, diffusion along x and y is that of an infinite fluid "
    "however small the box, while along z it is slowed by 8.171 a/Lz.",
    oblong_box::design, oblong_box::judge};

const Case kMixture{"mixture", "Each species' diffusion in a mixture",
                    "Radii of 0.5, 1 and 5 share a cube of 30. At short times each sphere diffuses "
                    "as it would alone "
                    "in that cube, whatever surrounds it.",
                    mixture::design, mixture::judge};

}  // namespace perrin::validation
