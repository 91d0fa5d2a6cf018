#include "app/io/apply_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include "core/device/held_array.hpp"

namespace perrin {
namespace {

bool is_finite(double value) { return std::isfinite(value); }
bool is_finite(Vec3d v) { return is_finite(v.x) && is_finite(v.y) && is_finite(v.z); }

/// A dataset of numbers whose faults are reported under its name.
class InputArray {
 public:
  /// `expected` completes "it must be ...".
  InputArray(const hdf5::File& file, std::string name, std::string expected)
      : name_(std::move(name)), expected_(std::move(expected)), dataset_(open(file)) {
    if (!dataset_.holds_numbers()) refuse("holds neither integers nor floating-point numbers");
  }

  [[nodiscard]] hdf5::Shape shape() const { return dataset_.shape(); }

  void require_shape(bool is_right) const {
    if (is_right) return;
    refuse(shape().empty() ? "is not an array"
                           : fmt::format("has shape [{}]", fmt::join(shape(), ",")));
  }

  /// T is a number, or a vector if the last dimension is 3.
  template <class T>
  [[nodiscard]] std::vector<T> read_finite() const {
    std::vector<T> values;
    try {
      values = dataset_.read<T>();
    } catch (const hdf5::Error& error) {
      throw InputError(fmt::format("{} cannot be read: {}", name_, error.what()));
    }
    const auto bad = std::find_if(values.begin(), values.end(), [](T v) { return !is_finite(v); });
    if (bad == values.end()) return values;

    hdf5::Shape index = shape();
    if (std::is_same_v<T, Vec3d>) index.pop_back();
    auto rest = static_cast<hsize_t>(bad - values.begin());
    for (std::size_t axis = index.size(); axis-- > 0;) {
      const hsize_t extent = std::exchange(index[axis], rest % index[axis]);
      rest /= extent;
    }
    throw not_finite(name_, fmt::format("{}", fmt::join(index, ",")));
  }

 private:
  [[nodiscard]] hdf5::Dataset open(const hdf5::File& file) const {
    if (!file.contains(name_)) refuse("is missing");
    try {
      return file.open_dataset(name_);
    } catch (const hdf5::Error&) {
      refuse("is not a dataset");
    }
  }

  [[noreturn]] void refuse(const std::string& problem) const {
    throw InputError(fmt::format("{} {}. It must be {}.", name_, problem, expected_));
  }

  std::string name_;
  std::string expected_;
  hdf5::Dataset dataset_;
};

std::vector<Vec3d> read_positions(const hdf5::File& file) {
  const InputArray positions(file, "/positions", "[N,3], with N from 1 to 2^31 - 1");
  const hdf5::Shape shape = positions.shape();
  positions.require_shape(shape.size() == 2 && shape[1] == 3 && shape[0] >= 1 &&
                          shape[0] <= std::numeric_limits<int>::max());
  return positions.read_finite<Vec3d>();
}

Box read_box(const hdf5::File& file) {
  if (!file.contains("/box")) return Box::open();
  const InputArray box(file, "/box", "[3,3], with the lattice vectors as rows");
  box.require_shape(box.shape() == hdf5::Shape{3, 3});
  const std::vector<Vec3d> rows = box.read_finite<Vec3d>();
  try {
    return Box::from_input({rows[0], rows[1], rows[2]});
  } catch (const InputError& error) {
    throw InputError(fmt::format("/box: {}", error.what()));
  }
}

std::vector<double> read_radii(const hdf5::File& file, hsize_t particles) {
  const InputArray array(file, "/radii", fmt::format("[{}], one for each position", particles));
  array.require_shape(array.shape() == hdf5::Shape{particles});
  std::vector<double> radii = array.read_finite<double>();
  require_positive_radii(radii, "/radii");
  return radii;
}

/// One column of that shape, or several.
template <class T>
std::vector<T> read_columns(const hdf5::File& file, const std::string& name,
                            const hdf5::Shape& column, hdf5::Shape& shape) {
  if (!file.contains(name)) return {};
  const InputArray array(file, name,
                         fmt::format("[{0}] or [K,{0}], to match /positions",
                                     fmt::format("{}", fmt::join(column, ","))));
  shape = array.shape();
  array.require_shape(shape == column || (shape.size() == column.size() + 1 && shape[0] >= 1 &&
                                          std::ranges::equal(std::span(shape).subspan(1), column)));
  return array.read_finite<T>();
}

ApplyInput read_datasets(const hdf5::File& file, bool for_noise) {
  std::vector<Vec3d> positions = read_positions(file);
  const hsize_t particles = positions.size();
  ApplyInput input{read_box(file), std::move(positions), {}, {}, {}, {}, {}};
  input.box.require_within_reach(input.positions);
  if (for_noise || file.contains("/forces")) input.radii = read_radii(file, particles);
  input.forces = read_columns<Vec3d>(file, "/forces", {particles, 3}, input.forces_shape);
  input.charges = read_columns<double>(file, "/charges", {particles}, input.charges_shape);
  return input;
}

}  // namespace

void require_positive_radii(std::span<const double> radii, std::string_view name) {
  for (std::size_t i = 0; i < radii.size(); ++i) {
    if (radii[i] <= 0) {
      throw InputError(fmt::format("{}[{}] is {}. A radius must be positive.", name, i, radii[i]));
    }
  }
}

ApplyInput read_apply_input(const std::filesystem::path& path, bool for_noise) {
  try {
    return read_datasets(hdf5::File::open_to_read(path), for_noise);
  } catch (const hdf5::Error& error) {
    throw InputError(fmt::format("cannot read {} as HDF5: {}", path.string(), error.what()));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace perrin
