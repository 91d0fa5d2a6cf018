#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "cpu/device.hpp"
#include "tests/validation/faulty_device.hpp"
#include "validation/suite.hpp"

namespace perrin::validation {
namespace {

struct Detection {
  Fault fault;
  std::string check;
};

CaseReport run_case(const Case& subject, double length, Fault fault,
                    std::vector<std::string> overrides = {}) {
  SuiteSettings settings;
  settings.overrides = std::move(overrides);
  settings.effort.length = length;
  // Timed plans would turn one seed into another sample on each run.
  settings.overrides.emplace_back("compute.reproducible=true");
  settings.seed = 1;
  settings.workers = cpu::available_cores();
  settings.make_machine = [fault] { return faulty_machine(fault); };
  return run_suite(std::array{&subject}, settings).cases.front();
}

Check find_check(const CaseReport& report, const std::string& name) {
  const auto found = std::ranges::find(report.findings.checks, name, &Check::name);
  if (found == report.findings.checks.end()) {
    throw std::runtime_error(report.failure.value_or("there is no check " + name));
  }
  return *found;
}

/// Runs a share of the quick suite's length. Its bands are wider than the suite's own, so what is
/// caught here is caught there. Each check must pass without the fault and fail with it.
void expect_detected(const Case& subject, double length, const std::vector<Detection>& detections) {
  const CaseReport sound = run_case(subject, length, Fault::kNone);
  std::map<Fault, CaseReport> faulty;
  for (const auto& [fault, name] : detections) {
    if (!faulty.contains(fault)) faulty[fault] = run_case(subject, length, fault);
    const Check without = find_check(sound, name);
    const Check with = find_check(faulty[fault], name);
    EXPECT_LE(std::abs(without.measured.value - without.expected.value), without.band()) << name;
    EXPECT_GT(std::abs(with.measured.value - with.expected.value), with.band()) << name;
    EXPECT_FALSE(faulty[fault].passed());
  }
}

TEST(Faults, FreeDiffusionCatchesAFactorOfTwo) {
  expect_detected(kFreeDiffusion, 0.2,
                  {{Fault::kHalfTheVariance, "short-time D/D0, a = 2.5, no hydrodynamics"},
                   {Fault::kHalfTheVariance, "long-time D/D0, a = 2.5, no hydrodynamics"},
                   {Fault::kHalfTheVariance, "short-time D/D0, a = 2.5, RPY"}});
}

TEST(Faults, BoxSizeCatchesMissingImagesAndAFactorOfTwo) {
  expect_detected(kBoxSize, 0.03,
                  {{Fault::kNoImagesInNoise, "coefficient of a/L"},
                   {Fault::kNoImagesInNoise, "D/D0 at L = 40 a"},
                   {Fault::kHalfTheVariance, "D/D0 extrapolated to an infinite box"}});
}

TEST(Faults, OblongBoxCatchesNoiseThatIgnoresItsShape) {
  expect_detected(kOblongBox, 0.05,
                  {{Fault::kUncorrelatedNoise, "D/D0 along x and y, Lx = 12 a"},
                   {Fault::kNoImagesInNoise, "D/D0 along z, Lx = 12 a"}});
}

TEST(Faults, PairCorrelationCatchesUncorrelatedNoise) {
  expect_detected(kPairCorrelation, 0.05,
                  {{Fault::kUncorrelatedNoise, "along, r/a from 2 to 2.5"},
                   {Fault::kUncorrelatedNoise, "along, r/a from 7 to 7.5"},
                   {Fault::kUncorrelatedNoise, "across, r/a from 1 to 1.5"}});
}

TEST(Faults, LongTimeCatchesUncorrelatedNoiseAndAFactorOfTwo) {
  expect_detected(kLongTime, 0.05,
                  {{Fault::kUncorrelatedNoise, "U/NkT, phi = 0.1, RPY"},
                   {Fault::kHalfTheVariance, "MSD/6t at t = 0.1, phi = 0.3, RPY"},
                   {Fault::kHalfTheVariance, "MSD/6t at t = 0.1, phi = 0.3, no hydrodynamics"}});
}

TEST(Faults, CholeskyCatchesUncorrelatedNoise) {
  expect_detected(kCholesky, 0.05, {{Fault::kUncorrelatedNoise, "U/NkT, split over Cholesky"}});
}

TEST(Faults, WindowCatchesUncorrelatedBlocks) {
  expect_detected(kWindow, 0.16,
                  {{Fault::kUncorrelatedBlocks, "MSD/6t at t = 0.1, window 4 over 1"},
                   {Fault::kUncorrelatedBlocks, "MSD/6t at t = 0.1, window 16 over 1"}});
}

TEST(Faults, TrapCatchesAnyMismatchOfDriftAndNoise) {
  expect_detected(kTrap, 0.12,
                  {{Fault::kUncorrelatedNoise, "k <x^2> / kT, window 1"},
                   {Fault::kUncorrelatedBlocks, "k <x^2> / kT, window 16"},
                   {Fault::kTwiceTheDrift, "k <x^2> / kT, window 1"}});
}

TEST(Faults, ContactValueCatchesUncorrelatedNoiseAndAFactorOfTwo) {
  expect_detected(kContactValue, 0.04,
                  {{Fault::kUncorrelatedNoise, "g(2a) at dt = 0, RPY"},
                   {Fault::kHalfTheVariance, "g(2a) at dt = 0, no hydrodynamics"}});
}

TEST(Faults, LatticeSettlingCatchesAMissingSelfTermAndAFactorOfTwo) {
  expect_detected(kLatticeSettling, 1,
                  {{Fault::kNoSelfTermInDrift, "U/U0, sc, phi = 0.02"},
                   {Fault::kTwiceTheDrift, "U/U0, fcc, phi = 0.45"}});
}

TEST(Faults, HardSphereSettlingCatchesAMissingSelfTerm) {
  expect_detected(kHardSphereSettling, 0.1, {{Fault::kNoSelfTermInDrift, "U/U0, phi = 0.1"}});
}

// The faulty device knows only equal spheres on a mesh, so these get a wrong setting instead.
TEST(Faults, TheOtherCasesCatchAWrongSetting) {
  for (const auto& [subject, wrong] : {std::pair{&kMixture, "box.size=40"},
                                       {&kOpenPair, "box={size: 1e4}"},
                                       {&kMadelung, "electrostatics.screening_length=1e3"},
                                       {&kFourBeads, "hydrodynamics.model=none"},
                                       {&kZimm, "box={size: 12}"},
                                       {&kDumbbellStress, "flow.shear_rate=5"}}) {
    EXPECT_TRUE(run_case(*subject, 0.1, Fault::kNone).passed()) << subject->name;
    const CaseReport report = run_case(*subject, 0.1, Fault::kNone, {wrong});
    EXPECT_FALSE(report.findings.checks.back().passed()) << subject->name;
  }
}

}  // namespace
}  // namespace perrin::validation
