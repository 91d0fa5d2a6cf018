#pragma once

#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "core/dynamics/motion.hpp"

// How common types are saved. Here and wherever these macros stand, the members' names are part of
// the checkpoint's format.
namespace perrin {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Vec3d, x, y, z)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Vec3i, x, y, z)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DisplacementSums, displacement, squared)

}  // namespace perrin

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& saved, const std::optional<T>& value) {
    saved = value ? json(*value) : json();
  }
  static void from_json(const json& saved, std::optional<T>& value) {
    value = saved.is_null() ? std::nullopt : std::optional(saved.get<T>());
  }
};

/// As bytes, since there may be millions.
template <>
struct nlohmann::adl_serializer<std::vector<perrin::Vec3d>> {
  static_assert(std::endian::native == std::endian::little);

  static void to_json(json& saved, const std::vector<perrin::Vec3d>& vectors) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(vectors.data());
    saved = json::binary({bytes, bytes + vectors.size() * sizeof(perrin::Vec3d)});
  }
  static void from_json(const json& saved, std::vector<perrin::Vec3d>& vectors) {
    const auto& bytes = saved.get_binary();
    vectors.resize(bytes.size() / sizeof(perrin::Vec3d));
    std::copy_n(bytes.data(), vectors.size() * sizeof(perrin::Vec3d),
                reinterpret_cast<std::uint8_t*>(vectors.data()));
  }
};
