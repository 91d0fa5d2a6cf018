#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string_view>

#include "core/settings.hpp"

namespace perrin {

/// A value, and the word for it in a configuration.
template <class T>
struct Choice {
  std::string_view name;
  T value;
};

inline constexpr std::array<Choice<HydrodynamicModel>, 2> kModelChoices{
    {{"rpy", HydrodynamicModel::kRpy}, {"none", HydrodynamicModel::kNone}}};

inline constexpr std::array<Choice<Sampler>, 3> kSamplerChoices{
    {{"split", Sampler::kSplit}, {"lanczos", Sampler::kLanczos}, {"cholesky", Sampler::kCholesky}}};

inline constexpr std::array<Choice<Placement>, 3> kPlacementChoices{
    {{"cpu", Placement::kCpu}, {"hybrid", Placement::kHybrid}, {"gpu", Placement::kGpu}}};

inline constexpr std::array<Choice<Precision>, 2> kPrecisionChoices{
    {{"single", Precision::kSingle}, {"double", Precision::kDouble}}};

inline constexpr std::array<Choice<Interpolation>, 2> kInterpolationChoices{
    {{"stored", Interpolation::kStored}, {"on_the_fly", Interpolation::kOnTheFly}}};

inline constexpr std::array<Choice<bool>, 6> kTruthChoices{
    {{"true", true}, {"false", false}, {"yes", true}, {"no", false}, {"on", true}, {"off", false}}};

enum class Lattice { kSimple, kBodyCentred, kFaceCentred };

inline constexpr std::array<Choice<Lattice>, 3> kLatticeChoices{
    {{"sc", Lattice::kSimple}, {"bcc", Lattice::kBodyCentred}, {"fcc", Lattice::kFaceCentred}}};

/// From the largest down.
inline constexpr std::array<Choice<std::uint64_t>, 9> kMemoryUnits{{{"TiB", 1ULL << 40},
                                                                    {"TB", 1'000'000'000'000},
                                                                    {"GiB", 1ULL << 30},
                                                                    {"GB", 1'000'000'000},
                                                                    {"MiB", 1ULL << 20},
                                                                    {"MB", 1'000'000},
                                                                    {"KiB", 1ULL << 10},
                                                                    {"kB", 1'000},
                                                                    {"B", 1}}};

template <class T, std::size_t N>
std::string_view choice_name(const std::array<Choice<T>, N>& choices, T value) {
  for (const Choice<T>& choice : choices) {
    if (choice.value == value) return choice.name;
  }
  throw std::logic_error("a setting has a value with no name");
}

}  // namespace perrin
