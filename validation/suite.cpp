#include "validation/suite.hpp"

#include <fmt/core.h>

#include <array>
#include <atomic>
#include <chrono>
#include <deque>
#include <mutex>
#include <random>
#include <stdexcept>
#include <utility>

#include "app/run/driver.hpp"
#include "app/run/scheduler.hpp"
#include "app/start/initial_system.hpp"

namespace perrin::validation {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// One replica of one experiment.
struct Run {
  CaseReport* report;
  Experiment experiment;
  Config config;
  double work = 0;

  Samples samples = {};
  std::optional<Summary> summary = {};
  std::optional<std::string> failure = {};
  double seconds = 0;
};

/// A case's seeds do not depend on which other cases run.
std::uint32_t derive_seed(std::uint64_t seed, const std::string& purpose) {
  const std::string text = fmt::format("{} {}", seed, purpose);
  std::uint32_t derived = 0;
  std::seed_seq(text.begin(), text.end()).generate(&derived, &derived + 1);
  return derived;
}

void add_runs(CaseReport& report, const SuiteSettings& settings, std::deque<Run>& runs) {
  for (const Experiment& experiment : report.subject->design(settings.effort)) {
    for (int replica = 0; replica < experiment.replicas; ++replica) {
      const std::string purpose =
          fmt::format("{} {} {}", report.subject->name, experiment.name, replica);
      std::vector<std::string> overrides = settings.overrides;
      overrides.push_back(fmt::format("run.seed={}", derive_seed(settings.seed, purpose)));
      Config config = parse_config(experiment.yaml, overrides);
      const double work = expected_work(config, config.particles.count());
      runs.push_back({&report, experiment, std::move(config), work});
    }
  }
}

void simulate(Run& run, const Machine& machine, RunControl control) {
  const Experiment& experiment = run.experiment;
  System start = make_initial_system(run.config, control.notify);
  if (experiment.prepare) experiment.prepare(start, run.config.run.seed);
  if (experiment.make_probe) {
    control.observe_every = experiment.observe_every;
    control.observe = [&run, probe = experiment.make_probe(start)](const Observation& seen) {
      if (seen.stage + 1 < stages_of(run.config).size()) return;
      probe({seen.positions, seen.tally.potential_energy(), seen.tally.virial}, run.samples);
    };
  }
  const RunResult result = run_simulation(run.config, machine, std::move(start), control);
  if (result.complete) run.summary = result.summaries.back();
}

/// Performs the runs side by side, with one account of their progress.
class Workshop {
 public:
  explicit Workshop(const SuiteSettings& settings) : settings_(settings) {}

  void work_off(std::deque<Run>& runs) {
    std::vector<Demand> demands;
    for (const Run& run : runs) {
      demands.push_back({run.work});
      work_ += run.work;
    }
    schedule(demands, {settings_.workers}, [&](std::size_t index, int /*card*/) {
      perform(runs[index], settings_.make_machine());
    });
  }

 private:
  void perform(Run& run, const Machine& machine) {
    double counted = 0;
    const auto count_up_to = [&](double share) {
      const std::scoped_lock lock(progress_);
      done_ += run.work * (share - std::exchange(counted, share));
      settings_.on_progress(done_ / work_);
    };
    RunControl control;
    control.should_stop = [this] { return refused_.load(); };
    report_share(control, run.config, count_up_to);

    const Clock::time_point start = Clock::now();
    try {
      simulate(run, machine, control);
    } catch (const InputError& refusal) {
      refused_ = true;
      throw InputError(
          fmt::format("in the case {}: {}", run.report->subject->name, refusal.what()));
    } catch (const std::exception& failure) {
      run.failure = fmt::format("{}: {}", run.experiment.name, failure.what());
    }
    run.seconds = seconds_since(start);
    count_up_to(1);
  }

  const SuiteSettings& settings_;
  std::atomic<bool> refused_ = false;
  std::mutex progress_;
  double work_ = 0;
  double done_ = 0;
};

void conclude(CaseReport& report, const std::deque<Run>& runs, const Effort& effort) {
  Results results;
  for (const Run& run : runs) {
    if (run.report != &report) continue;
    report.run_seconds += run.seconds;
    if (run.failure) {
      report.failure = run.failure;
      continue;
    }
    Readings& readings = results[run.experiment.name];
    for (const auto& [name, series] : run.samples) {
      readings.samples[name].insert(readings.samples[name].end(), series.begin(), series.end());
    }
    readings.summaries.push_back(run.summary.value().diffusion.value());
    const HydrodynamicSettings& fluid = stages_of(run.config).back().hydrodynamics;
    readings.tolerance = fluid.model == HydrodynamicModel::kRpy ? fluid.tolerance : 0;
    readings.electrostatic_tolerance = stages_of(run.config).back().electrostatics.tolerance;
  }
  if (!report.failure) report.findings = report.subject->judge(effort, results);
}

}  // namespace

std::span<const Case* const> all_cases() {
  static constexpr std::array kCases{&kFreeDiffusion,
                                     &kBoxSize,
                                     &kOblongBox,
                                     &kPairCorrelation,
                                     &kLongTime,
                                     &kCholesky,
                                     &kWindow,
                                     &kTrap,
                                     &kContactValue,
                                     &kLatticeSettling,
                                     &kHardSphereSettling,
                                     &kMixture,
                                     &kOpenPair,
                                     &kMadelung,
                                     &kFourBeads,
                                     &kZimm,
                                     &kDumbbellStress};
  return kCases;
}

bool CaseReport::passed() const {
  return !failure && std::ranges::all_of(findings.checks, &Check::passed);
}

bool SuiteReport::passed() const { return std::ranges::all_of(cases, &CaseReport::passed); }

std::size_t SuiteReport::checks() const {
  std::size_t count = 0;
  for (const CaseReport& report : cases) count += report.findings.checks.size();
  return count;
}

SuiteReport run_suite(std::span<const Case* const> cases, const SuiteSettings& settings) {
  const Clock::time_point start = Clock::now();
  SuiteReport suite;
  for (const Case* subject : cases) suite.cases.emplace_back().subject = subject;
  std::deque<Run> runs;
  for (CaseReport& report : suite.cases) add_runs(report, settings, runs);

  Workshop(settings).work_off(runs);

  for (CaseReport& report : suite.cases) conclude(report, runs, settings.effort);
  if (suite.checks() > kMostChecks)
    throw std::logic_error("the suite would fail by chance too often");
  // Runs without hydrodynamics have little to place, so they count only if there are no others.
  const auto is_coupled = [](const Run& run) {
    return run.summary && run.summary->engine.mobility_error;
  };
  const bool any_coupled = std::ranges::any_of(runs, is_coupled);
  for (const Run& run : runs) {
    if (any_coupled ? is_coupled(run) : run.summary.has_value())
      suite.placements.insert(run.summary.value().engine.placement);
  }
  suite.seconds = seconds_since(start);
  return suite;
}

}  // namespace perrin::validation
