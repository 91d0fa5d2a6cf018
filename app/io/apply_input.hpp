#pragma once

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "app/io/hdf5.hpp"
#include "core/math/box.hpp"

namespace perrin {

/// What `perrin apply` reads from its input file.
struct ApplyInput {
  Box box;
  std::vector<Vec3d> positions;
  std::vector<Vec3d> forces;    ///< as [K][N]; empty if the file has none
  hdf5::Shape forces_shape;     ///< [N,3] or [K,N,3]
  std::vector<double> radii;    ///< empty unless there are forces, or noise is wanted
  std::vector<double> charges;  ///< as [K][N]; empty if the file has none
  hdf5::Shape charges_shape;    ///< [N] or [K,N]
};

void require_positive_radii(std::span<const double> radii, std::string_view name);

/// Throws an InputError that names the file and the dataset.
ApplyInput read_apply_input(const std::filesystem::path& path, bool for_noise);

}  // namespace perrin
