#pragma once

#include <nanobind/ndarray.h>

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/device/held_array.hpp"
#include "python/bindings/session.hpp"

namespace perrin::python {

using Input = nb::ndarray<nb::ro>;

/// Where an array is, and so where the answers to it go.
struct Home {
  int card = kHost;
  bool single = false;  ///< of 32 bits. The host always gets 64
};

/// Throws TypeError unless DLPack gives numbers that the engine reads.
Input input_of(nb::handle object, std::string_view name);
Home home_of(const Input& input);

/// The shape that an array must have: [rows] or [rows, 3], or as a block several of those.
struct Form {
  std::string_view name;
  std::optional<int> rows;  ///< empty for any number
  int width;
  bool may_be_block = false;
};

class Shelf;

/// A new array, on its way to Python.
class Result {
 public:
  Result(std::shared_ptr<std::byte> data, Home home, const HeldArray& held)
      : data_(std::move(data)), home_(home), held_(held) {}

  [[nodiscard]] const HeldArray& held() const { return held_; }
  /// A NumPy array, or on a card itself, which a library takes by the two functions below.
  [[nodiscard]] nb::object to_python() const;
  /// Has the library's stream wait for the card, so that the host need not.
  [[nodiscard]] nb::object dlpack(const nb::kwargs& options) const;
  [[nodiscard]] nb::tuple dlpack_device() const {
    return nb::make_tuple(int{nb::device::cuda::value}, home_.card);
  }

 private:
  template <class Library>
  [[nodiscard]] nb::object as_array(int device_type) const;

  std::shared_ptr<std::byte> data_;  ///< which keeps its device too
  Home home_;
  HeldArray held_;
};

/// A session's arrays, coming and going. These functions are for its jobs.
class Arrays {
 public:
  explicit Arrays(Session& session) : session_(session) {}

  /// Throws InputError for another shape.
  HeldArray hold(const Input& input, const Form& form);
  Result make(Home home, int rows, int width, std::optional<int> columns);
  /// With the home, the rows and the columns of an array that this job holds.
  Result make_like(const Input& input, const HeldArray& held, int width);

 private:
  Result take(Home home, int rows, int width, std::optional<int> columns);

  Session& session_;
  std::map<int, std::shared_ptr<Shelf>> shelves_;
};

template <class T>
nb::object as_numpy(std::vector<T> values, std::initializer_list<std::size_t> shape) {
  using Number = std::conditional_t<std::is_arithmetic_v<T>, T, double>;
  auto* kept = new std::vector<T>(std::move(values));
  const nb::capsule owner(
      kept, [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  return nb::ndarray<nb::numpy, Number>(kept->data(), shape, owner).cast();
}

}  // namespace perrin::python
